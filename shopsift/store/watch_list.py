"""The products and categories that the user watches. Each has a file, so writers never clash."""

import hashlib
from collections.abc import Iterable
from typing import Literal, NamedTuple

from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, listing, read_json, write_json, writing_to

Kind = Literal["product", "category"]


class WatchList(NamedTuple):
    # These are ids as they were when they were watched. A product may have been merged since.
    products: list[str]
    categories: list[str]

    @property
    def is_empty(self) -> bool:
        return not (self.products or self.categories)


def read_watch_list(store: Store) -> WatchList:
    items = [read_json(path, "kind", "name") for path in listing(_folder(store), "*.json")]

    def names(kind: Kind) -> list[str]:
        return sorted(str(item["name"]) for item in items if item["kind"] == kind)

    return WatchList(names("product"), names("category"))


def add_to_watch_list(store: Store, kind: Kind, name: str) -> None:
    with writing_to(folder := _folder(store)):
        folder.mkdir(parents=True, exist_ok=True)
        write_json(_path(store, kind, name), {"kind": kind, "name": name})


def remove_from_watch_list(store: Store, kind: Kind, names: Iterable[str]) -> None:
    with writing_to(_folder(store)):
        for name in names:
            _path(store, kind, name).unlink(missing_ok=True)


def _folder(store: Store) -> StorePath:
    return store.root / "report" / "watched"


def _path(store: Store, kind: Kind, name: str) -> StorePath:
    digest = hashlib.sha256(name.casefold().encode()).hexdigest()[:24]
    return _folder(store) / f"{kind}-{digest}.json"
