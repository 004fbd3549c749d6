"""The list of the shops and imports that have been removed, and of the crawls that this hides.

Removing deletes nothing. `committed` and the verdicts' readers leave out what this list names, so
no other reader needs to know of it. The list is one file, and so each change to it is atomic.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from filelock import FileLock

from shopsift.errors import StoreError
from shopsift.store.folder import Store, file_name, new_id, origin_id, time_of
from shopsift.store.fs.atomic import StorePath, read_json, write_json, writing_to


@dataclass(kw_only=True)
class Removal:
    """One shop, or else one import, that has been taken out."""

    id: str = field(default_factory=new_id)
    shop: str | None = None
    # These imports are wholly hidden, so their files can be imported again.
    imports: list[str] = field(default_factory=list)
    # This maps a shop's folder to the ids of its hidden crawls and imports. None hides all of them,
    # and those to come as well.
    crawls: dict[str, list[str] | None]
    # These are the stems of other writers' segments that have rows under those ids.
    stems: list[str] = field(default_factory=list)
    # A final removal cannot be taken back, since its purge has begun or the shop `is_respelled`.
    is_final: bool = False
    # The rows of such a shop have been copied to the shop whose name differs only in case.
    is_respelled: bool = False

    @property
    def removed_at(self) -> datetime:
        return time_of(self.id)

    @property
    def hides_whole_shop(self) -> bool:
        return None in self.crawls.values()


class Hidden(NamedTuple):
    """What is hidden in one shop's folder."""

    is_all: bool = False
    ids: frozenset[str] = frozenset()
    # These are those of the `ids` that were removed with their shop.
    ids_of_shop: frozenset[str] = frozenset()
    stems: frozenset[str] = frozenset()

    def covers(self, name: str) -> bool:
        """Return whether a crawl's id, or an original segment's stem, is hidden."""
        return self.is_all or origin_id(name) in self.ids

    def touches(self, stems: list[str]) -> bool:
        """Return whether a segment with these original stems may have hidden rows."""
        return any(self.covers(stem) or stem in self.stems for stem in stems)

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.is_all, sorted(self.ids))).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Removals:
    """The store's removals as they were at one moment, oldest first."""

    all: list[Removal]

    @cached_property
    def by_folder(self) -> dict[str, Hidden]:
        found: dict[str, Hidden] = {}
        for removal in self.all:
            for folder, ids in removal.crawls.items():
                hidden = found.get(folder, Hidden())
                found[folder] = Hidden(
                    is_all=hidden.is_all or ids is None,
                    ids=hidden.ids.union(ids or ()),
                    ids_of_shop=hidden.ids_of_shop.union(ids if ids and removal.shop else ()),
                    stems=hidden.stems.union(removal.stems),
                )
        return found

    def hidden_in(self, folder: str) -> Hidden:
        return self.by_folder.get(folder, Hidden())

    def has_shop(self, shop: str) -> bool:
        """Return whether the shop is removed, and has not been started anew."""
        return self.hidden_in(file_name(shop)).is_all

    def has_import(self, import_id: str) -> bool:
        return any(import_id in each.imports for each in self.all)

    @property
    def digests(self) -> dict[str, str]:
        """A digest for each folder that has something hidden. A run records them."""
        return {folder: hidden.digest for folder, hidden in self.by_folder.items()}

    @property
    def stamp(self) -> str:
        """A text that changes with what is hidden, for the key of a cache."""
        return " ".join(f"{folder}/{digest}" for folder, digest in sorted(self.digests.items()))

    def changed_since(self, digests: dict[str, str]) -> set[str]:
        """Return the folders in which something has been removed or restored since then."""
        return {folder for folder, _ in self.digests.items() ^ digests.items()}


def removals_path(store: Store) -> StorePath:
    return store.root / "removed.json"


def read_removals(store: Store) -> Removals:
    if not (path := removals_path(store)).exists():
        return Removals([])
    try:
        return Removals([Removal(**each) for each in read_json(path, "removals")["removals"]])
    except TypeError as error:
        raise StoreError(f"{path} is damaged (see `shopsift check`)") from error


@contextmanager
def changing_removals(store: Store) -> Iterator[list[Removal]]:
    """Give the list to change, and save it if the block succeeds. Other writers wait meanwhile."""
    with writing_to(path := removals_path(store)):
        store.journals.mkdir(parents=True, exist_ok=True)
        with FileLock(store.journals / ".removals.lock"):
            removals = read_removals(store).all
            before = list(map(asdict, removals))
            yield removals
            if not removals:
                path.unlink(missing_ok=True)
            elif (after := list(map(asdict, removals))) != before:
                write_json(path, {"removals": after})
