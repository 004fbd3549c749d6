"""The names of a store's shops. Names that differ only in case are one shop's."""

import re
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import AddressError, InputError
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import listing, read_json
from shopsift.store.moves import read_moves, shops_by_host
from shopsift.store.parquet import read_batches
from shopsift.store.removals import read_removals
from shopsift.store.segments.segment_files import SegmentListing, committed, files_of

# Such a folder has its shop's very name, as nothing in it is escaped and it ends in no digest.
_PLAIN = re.compile(r"[a-z0-9._-]+(?<!-[0-9a-f]{8})")


class Spelling:
    """Gives each shop's name as the store spells it, or else as this object was first given it."""

    def __init__(self, store: Store) -> None:
        self._names = {name.casefold(): name for name in known_names(store)}

    def __call__(self, shop: str) -> str:
        return self._names.setdefault(shop.casefold(), shop)


def known_names(store: Store) -> list[str]:
    """Return the name of each shop that the store has anything of, even if that is removed."""
    folders = {
        *(path.name for each in (store.segments, store.verdicts) for path in listing(each, "*/")),
        *(path.name.removesuffix(".json") for path in listing(store.shops, "*.json")),
    }
    removals = read_removals(store).all
    names = {*(_name_in(store, each) for each in folders), *(each.shop for each in removals)}
    return sorted(filter(None, names - {each.shop for each in removals if each.is_respelled}))


def shop_names(store: Store) -> list[str]:
    """Return the shops that have been added, crawled or imported, and are not removed."""
    removals = read_removals(store)

    def has_anything_left(shop: str) -> bool:
        hidden = removals.hidden_in(folder := file_name(shop))
        if hidden.is_all or not hidden.ids:
            return not hidden.is_all
        verdicts = listing(store.verdicts / folder, "*.json")
        return (
            (store.shops / f"{folder}.json").exists()
            or not all(hidden.covers(path.stem) for path in verdicts)
            or bool(files_of(committed(store, shop), "observations"))
        )

    return sorted(filter(has_anything_left, known_names(store)), key=str.casefold)


def find_shop(store: Store, typed: str) -> str:
    """Return the shop that a user means by a name or an address, or raise `InputError`."""
    names = shop_names(store)
    if found := shop_among(store, typed, names):
        return found
    if found := shop_among(store, typed, known_names(store)):
        raise InputError(f"the shop {found} is removed: restore it first")
    alike = get_close_matches(typed, names, 1)
    advice = f": do you mean {alike[0]}?" if alike else ""
    raise InputError(f"the store has no shop {typed[:200]}{advice}")


def shop_among(store: Store, typed: str, shops: Iterable[str]) -> str | None:
    """Return the one of the shops that a name or an address means, if any."""
    shops, typed = list(shops), typed.strip()
    if typed in shops:
        return typed
    forms = [typed.casefold()]
    with suppress(AddressError):
        host = shop_of(canonical_key(typed if "://" in typed else f"http://{typed}"))
        forms += [host, shops_by_host(read_moves(store).values()).get(host, host)]
    return next((shop for form in forms for shop in shops if shop.casefold() == form), None)


def _name_in(store: Store, folder: str) -> str | None:
    if _PLAIN.fullmatch(folder):
        return folder
    notes = [store.shops / f"{folder}.json", *listing(store.verdicts / folder, "*.json")[-1:]]
    for path in notes:
        if path.exists():
            return str(read_json(path, "shop")["shop"])
    for segment in reversed(SegmentListing(store, folder).current):
        for table in ("observations", "pages"):
            if segment.has(table):
                return str(next(read_batches(segment.file(table), 1, ["shop"]))["shop"][0].as_py())
    return None
