"""The notes in the store's `imports` folder, by which content is imported once for each day.

A note is named by its key. For content that says when it held, the key is its digest. Other content
can be imported again, so its key begins with the day or, if the file's name has a date, with a
digest of that name. That first part of a key is called its edition.
"""

import hashlib
import json
import shutil
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from shopsift.importers.entries import ReadOptions
from shopsift.importers.lists.absences import Gaps
from shopsift.importers.lists.file_names import has_date, stem_of, undated
from shopsift.importers.lists.name_dates import Version
from shopsift.store.folder import Store, new_id, time_of
from shopsift.store.fs.atomic import listing, read_json, write_json
from shopsift.store.removals import read_removals
from shopsift.text import as_text, printable

# Content that says when it held has an edition only if it is imported again, and it begins so.
_AGAIN = "again"


class ImportNotes:
    """The notes of one file, or of the saved pages that are imported together."""

    def __init__(self, store: Store, paths: Sequence[Path], read_options: ReadOptions) -> None:
        self._store, self._path, self._removals = store, paths[0], read_removals(store)
        self._is_given_a_date = read_options.time is not None
        self.name = printable(str(paths[0]))
        self.name += f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
        content, stem = _content_of(paths) + _settings_of(read_options), stem_of(paths[0])
        # The file's name is part of the digest only if it names the shop, which reading will show.
        self._plain, self._named, self._named_in_format_1 = (
            _digest(name, content) for name in ("", undated(stem) or stem, stem)
        )
        # This file has the key of what was last imported from this path, with these options.
        place = _digest(str(paths[0].absolute()), _settings_of(read_options))
        self._last_key_file = store.journals / f".{place}.last"
        today = f"{store.calendar.today():%Y%m%d}"
        self._edition = self._edition_of(_digest(stem)[:8] if has_date(stem) else today)
        self._edition_if_dated = self._edition_of(_AGAIN)
        # The caller sets this to the time that the file's name gives its rows, if it gives any.
        self.held_at: datetime | None = None

    def _edition_of(self, usual: str) -> str:
        """Return the edition of this import, which is `usual` unless the file has been changed.

        A user may import a right file, a wrong one at the same path, and then the right one again.
        The third import must not be taken for a repeat of the first. So whenever the content is not
        what was last imported from this path, a digest of that last key is added to the edition.
        """
        try:
            last_key = self._last_key_file.read_text(encoding="ascii")
        except (OSError, ValueError):
            return usual
        edition, _, digest = last_key.rpartition("-")
        is_comparable = usual == _AGAIN or edition.startswith(usual)
        if not (is_comparable and (edition + digest).isalnum()):
            return usual
        if digest not in (self._plain, self._named, self._named_in_format_1):
            return usual + _digest(last_key)[:8]
        return edition if edition.startswith(usual) else usual

    def is_imported(self) -> bool:
        """Return whether it is plain, without reading the file, that nothing is left to import."""
        if any(self.is_done(f"{self._edition}-{each}") for each in (self._plain, self._named)):
            return True
        if self._edition_if_dated != _AGAIN:
            digests = (self._plain, self._named)
            return any(self.is_done(f"{self._edition_if_dated}-{each}") for each in digests)
        notes = map(self._read, {self._plain, self._named, self._named_in_format_1})
        return any(note.get("done") and self._is_final(note) for note in notes)

    def _is_final(self, note: dict[str, Any]) -> bool:
        """Return whether the note of a bare digest leaves no other day to import the content on."""
        if self._is_given_a_date or note.get("has_dates"):
            return True
        # A note of format 1 does not say whether the content has dates.
        stem = stem_of(self._path)
        if has_date(stem):
            return stem in note.get("file", "")
        calendar = self._store.calendar
        return calendar.day_of(time_of(note["import_id"])) == calendar.today()

    def keys(self, *, has_dates: bool, names_the_shop: bool) -> list[str]:
        """Return the keys of the content's stopped imports, and last the key of this one."""
        digest = self._named if names_the_shop else self._plain
        if names_the_shop and self._read(self._named_in_format_1):
            bare = self._named_in_format_1
        else:
            bare = digest
        note = self._read(bare)
        if has_dates or self._is_given_a_date or (note and self._is_final(note)):
            is_put_back = note.get("done") and self._edition_if_dated != _AGAIN
            return [f"{self._edition_if_dated}-{digest}" if is_put_back else bare]
        key = f"{self._edition}-{digest}"
        folders = listing(self._store.journals, f"import-*{digest}")
        stopped = {each.name.removeprefix("import-") for each in folders} - {key}
        return [*sorted(stopped), key]

    def has_journals(self) -> bool:
        """Return whether this machine has the journals of a stopped import of the content."""
        digests = (self._plain, self._named, self._named_in_format_1)
        return any(listing(self._store.journals, f"import-*{each}/*.sqlite") for each in digests)

    def is_done(self, key: str) -> bool:
        return bool(self._read(key).get("done"))

    def begin(self, key: str) -> str:
        """Return the import's id, which is that of the stopped import if there is one."""
        if not (note := self._read(key)):
            if (path := self._store.imports / f"{key}.json").exists():
                # The note is a removed import's, which needs it to be restored.
                removed = read_json(path, "import_id")
                write_json(self._store.imports / f"{removed['import_id']}.json", removed)
                shutil.rmtree(self._store.journals / f"import-{key}", ignore_errors=True)
            note = {"file": self.name, "import_id": new_id(), "done": False}
            write_json(path, note)
        return str(note["import_id"])

    def finish(self, key: str, *, has_dates: bool, gaps: Gaps) -> None:
        note = self._read(key) | {"done": True, "has_dates": has_dates}
        note["gaps"] = vars(gaps) | {"names": sorted(gaps.names)}
        note["held_at"] = self.held_at.isoformat() if self.held_at and not has_dates else None
        write_json(self._store.imports / f"{key}.json", note)
        self._last_key_file.write_text(key, encoding="ascii")

    def gaps_of(self, import_id: str) -> Gaps:
        """Return the gaps of another import, which are unknown if it did not end."""
        return gaps_in(self._finished.get(import_id, {}))

    def versions(self) -> list[Version]:
        """Return the imported files that have this one's name, but for their dates."""
        name, found = undated(stem_of(self._path)).casefold(), []
        for import_id, note in self._finished.items():
            stem = stem_of(Path(note.get("file", "")))
            # Format 1 dated a file by its import, whatever its name.
            held_at = note.get("held_at", time_of(import_id).isoformat())
            if undated(stem).casefold() == name:
                time = datetime.fromisoformat(held_at) if held_at else None
                found.append(Version(stem, time_of(import_id), time))
        return found

    @cached_property
    def _finished(self) -> dict[str, dict[str, Any]]:
        notes = (self._read(path.stem) for path in listing(self._store.imports, "*.json"))
        return {note["import_id"]: note for note in notes if note.get("done")}

    def _read(self, key: str) -> dict[str, Any]:
        """Return a note, or an empty one if there is none or its import has been removed."""
        path = self._store.imports / f"{key}.json"
        note = read_json(path, "done", "import_id") if path.exists() else {}
        return {} if note and self._removals.has_import(note["import_id"]) else note


def gaps_in(note: dict[str, Any]) -> Gaps:
    """Return the gaps in a finished import's note. Those of an empty note are unknown."""
    if not note:
        return Gaps(are_unknown=True)
    gaps = note.get("gaps", {})
    return Gaps(**gaps | {"names": set(gaps.get("names", ()))})


def _digest(text: str, more: bytes = b"") -> str:
    return hashlib.sha256(text.encode(errors="replace") + more).hexdigest()[:32]


def _content_of(paths: Sequence[Path]) -> bytes:
    parts = []
    for path in paths:
        with path.open("rb") as file:
            parts.append(hashlib.file_digest(file, "sha256").digest())
    return b"".join(parts)


def _settings_of(read_options: ReadOptions) -> bytes:
    settings = [
        read_options.shop,
        read_options.columns,
        read_options.currency,
        read_options.decimal,
        read_options.encoding,
        read_options.time,
        (read_options.signature.name, read_options.signature.distance),
        read_options.languages,
        {shop: each.written for shop, each in read_options.rules.items()},
    ]
    settings += [read_options.default_shop] * bool(read_options.default_shop)
    return json.dumps(settings, default=as_text, sort_keys=True).encode()
