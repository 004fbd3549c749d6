"""The record of each shop that has been added: its addresses, and the options of its crawls.

A store is copied and shared, so what may be a secret is not in it. That is kept in a file on this
machine which only the user can read, and the record has a digest in its place.
"""

import hashlib
import logging
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from shopsift.errors import StoreError, first_line
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import (
    StorePath,
    listing,
    map_in_threads,
    read_json,
    remove_tree,
    replacing,
    write_json,
    writing_to,
)

logger = logging.getLogger(__name__)

_MARK = "…secret-"


@dataclass
class ShopRecord:
    shop: str
    addresses: list[str]
    # This says that only the addresses are fetched, as with `--only`.
    is_selective: bool = False
    options: dict[str, Any] = field(default_factory=dict)


def read_records(store: Store) -> dict[str, ShopRecord]:
    """Return each shop's record, even if the shop has been removed."""
    records = map_in_threads(store.root, read_record_file, listing(store.shops, "*.json"))
    return {each.shop: each for each in records}


def read_record(store: Store, shop: str) -> ShopRecord | None:
    return read_record_file(path) if (path := _path(store, shop)).exists() else None


def read_record_file(path: StorePath) -> ShopRecord:
    content = read_json(path, *(names := list(ShopRecord.__dataclass_fields__)))
    if not all(map(isinstance, map(content.get, names), (str, list, bool, dict))):
        raise StoreError(f"{path} is damaged: delete it, and crawl the shop by its address")
    return ShopRecord(*map(content.__getitem__, names))


def write_record(store: Store, record: ShopRecord) -> None:
    with writing_to(store.shops):
        store.shops.mkdir(parents=True, exist_ok=True)
        write_json(_path(store, record.shop), asdict(record))


def delete_record(store: Store, shop: str) -> None:
    """Delete a shop's record and its secrets."""
    with writing_to(store.shops):
        _path(store, shop).unlink(missing_ok=True)
    remove_tree(_secrets(store, shop))


def conceal(store: Store, shop: str, secret: str, *, name: str, hint: str = "") -> str:
    """Keep a secret of a shop on this machine, and return the text that stands for it.

    It replaces an earlier secret of that `name`.
    """
    digest = hashlib.sha256(f"{store.id} {name}".encode(errors="replace")).hexdigest()[:8]
    folder = _secrets(store, shop)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(folder / digest) as draft:
            draft.touch(mode=0o600)
            draft.write_text(secret, encoding="utf-8", errors="replace")
    except OSError as error:
        # A service may have no home folder, and a crawl that is given its addresses needs none.
        logger.warning("%s: a secret is not kept for later crawls: %s", shop, first_line(error))
    return f"{hint}{_MARK}{digest}"


def reveal(store: Store, shop: str, text: str) -> str | None:
    """Return the secret that a text stands for, or None if it is not on this machine.

    Any other text is returned as it is.
    """
    _, mark, digest = text.rpartition(_MARK)
    if not (mark and digest.isalnum()):
        return text
    with suppress(OSError):
        return (_secrets(store, shop) / digest).read_text(encoding="utf-8")
    return None


def _secrets(store: Store, shop: str) -> Path:
    return store.secrets / file_name(shop)


def _path(store: Store, shop: str) -> StorePath:
    return store.shops / f"{file_name(shop)}.json"
