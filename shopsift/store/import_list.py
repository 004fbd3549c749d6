"""The imports that a store holds, from their notes and the names of their segments."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PureWindowsPath

from shopsift.errors import InputError
from shopsift.store.folder import Store, file_name, origin_id, time_of
from shopsift.store.fs.atomic import StorePath, listing, map_in_threads, read_json
from shopsift.store.removals import read_removals
from shopsift.store.segments.segment_files import listings
from shopsift.store.shop_names import known_names
from shopsift.text import printable


@dataclass(frozen=True)
class Import:
    import_id: str
    # This is the file's path as the user gave it.
    file: str
    imported_at: datetime
    shops: list[str] = field(hash=False)
    # An import that is not done was stopped, or is still running.
    is_done: bool
    removed_at: datetime | None
    note: StorePath


def all_imports(store: Store) -> list[Import]:
    """Return every import that has a note, newest first, with all of its shops."""
    names = {file_name(shop): shop for shop in known_names(store)}
    removals = read_removals(store).all
    removed_at = {i: each.removed_at for each in removals for i in each.imports}
    shops = defaultdict[str, set[str]](set)
    for folder, found in listings(store).items():
        if folder in names:
            for stem in (stem for segment in found.current for stem in segment.stems):
                shops[origin_id(stem)].add(names[folder])

    def read(path: StorePath) -> Import:
        note = read_json(path, "import_id", "file", "done")
        import_id = note["import_id"]
        return Import(
            import_id=import_id,
            file=note["file"],
            imported_at=time_of(import_id),
            shops=sorted(shops.get(import_id, ())),
            is_done=bool(note["done"]),
            removed_at=removed_at.get(import_id),
            note=path,
        )

    imports = map_in_threads(store.root, read, listing(store.imports, "*.json"))
    return sorted(imports, key=lambda each: each.import_id, reverse=True)


def list_imports(store: Store, *, removed: bool = False) -> list[Import]:
    """Return the imports that count, or else those that can be restored, newest first.

    One that went with its shop is in neither list.
    """
    if not removed:
        return [each for each in all_imports(store) if each.shops and not each.removed_at]
    removals = (each for each in read_removals(store).all if not (each.shop or each.is_final))
    ids = {import_id for each in removals for import_id in each.imports}
    return [each for each in all_imports(store) if each.import_id in ids]


def imports_named(typed: str, imports: list[Import]) -> list[Import]:
    """Return those of the imports that a user may mean by an id, a path, or a file's name.

    Raise `InputError` if a bare name fits files in several folders.
    """
    typed = printable(typed)
    name = _name_of(typed)
    if found := [each for each in imports if each.import_id == typed]:
        return found
    namesakes = [each for each in imports if _name_of(each.file) == name]
    place = Path(typed).absolute()
    found = [each for each in namesakes if Path(each.file).absolute() == place] or namesakes
    if len(paths := sorted({str(Path(each.file).absolute()) for each in found})) > 1:
        raise InputError(f"{typed} may be {' or '.join(paths[:3])}: give its path, or its id")
    return found


def _name_of(file: str) -> str:
    # Pages that were imported together are known by the first of them.
    return PureWindowsPath(re.sub(r" and [\d,]+ more$", "", file)).name.casefold()
