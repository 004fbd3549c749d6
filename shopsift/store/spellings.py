"""Uniting the shops of a format-1 store whose names differ only in case.

The segments of each other spelling are copied to one spelling's folder, under its name. The
originals stay where they are, hidden by a final removal.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import pyarrow as pa
from xxhash import xxh32_hexdigest

from shopsift.records import Row
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import read_json, write_json
from shopsift.store.parquet import read_batches, write_batches
from shopsift.store.removals import Removal, changing_removals
from shopsift.store.schemas import SEGMENT_TABLES
from shopsift.store.segments.segment_files import Segment, committed, files_of
from shopsift.store.shop_names import known_names

# Two offers are one if they agree in one of these sets of fields, and each is the only such offer.
_IDENTITIES = [("key", "name", "sku", "gtin"), ("sku",), ("gtin",), ("key",), ("name",)]


def unite_spellings(store: Store) -> None:
    """Make one shop of those whose names differ only in case. It can be killed and repeated."""
    groups = defaultdict(list)
    for shop in known_names(store):
        groups[shop.casefold()].append(shop)
    for first, *others in (sorted(each, key=_best_first) for each in groups.values()):
        for other in others:
            _move(store, other, first)


def _best_first(shop: str) -> tuple[bool, str]:
    """Order spellings so that `Pood` comes before `pood` and that before `POOD`."""
    return shop != shop.title(), shop.swapcase()


def _move(store: Store, other: str, shop: str) -> None:
    # The ending keeps the stems of two spellings apart, which one import may have shared.
    segments, ending = committed(store, other), xxh32_hexdigest(other.encode())
    names = {
        each: f"{file_name(shop)}/{each.stem}{'' if each.is_merged else ending}"
        for each in segments
    }
    own = [each for each in committed(store, shop) if each.name not in names.values()]
    same = _same_offers(segments, own)
    for segment, name in names.items():
        copy = Segment(store, name)
        copy.marker.parent.mkdir(parents=True, exist_ok=True)
        for table in segment.tables:
            write_batches(_renamed(segment, table, shop, same), copy.file(table))
        write_json(copy.marker, read_json(segment.marker))
    with changing_removals(store) as removals:
        crawls: dict[str, list[str] | None] = {file_name(other): None}
        removals.append(Removal(shop=other, crawls=crawls, is_final=True, is_respelled=True))


def _renamed(
    segment: Segment, table: str, shop: str, same: Mapping[str, str]
) -> Iterator[pa.RecordBatch]:
    schema = SEGMENT_TABLES[table]
    for batch in read_batches(segment.file(table), 4096, schema.names):
        columns = {name: batch[name] for name in schema.names}
        columns["shop"] = pa.repeat(shop, len(batch))
        if "offer_id" in columns:
            columns["offer_id"] = [same.get(each, each) for each in batch["offer_id"].to_pylist()]
        yield pa.record_batch({name: columns[name] for name in schema.names}, schema)


def _same_offers(segments: list[Segment], others: list[Segment]) -> dict[str, str]:
    """Map the ids of the offers in `segments` to those that they have in `others`, if any."""
    ours, theirs = _aliases(segments), _aliases(others)
    same: dict[str, str] = {}
    for fields in _IDENTITIES:
        taken = set(same.values())
        known = _unique([each for each in theirs if each["offer_id"] not in taken], fields)
        for key, alias in _unique([a for a in ours if a["offer_id"] not in same], fields).items():
            if (twin := known.get(key)) and not _differ(alias, twin):
                same.setdefault(alias["offer_id"], twin["offer_id"])
    return same


def _aliases(segments: list[Segment]) -> list[Row]:
    files = files_of(segments, "aliases")
    return [row for path in files for batch in read_batches(path) for row in batch.to_pylist()]


def _unique(aliases: list[Row], fields: tuple[str, ...]) -> dict[tuple[str, ...], Row]:
    """Return an alias for each set of values in these fields that only one offer has."""
    found = defaultdict[tuple[str, ...], dict[str, Row]](dict)
    for alias in aliases:
        if any(key := tuple(alias[name] for name in fields)):
            found[key][alias["offer_id"]] = alias
    return {key: offers.popitem()[1] for key, offers in found.items() if len(offers) == 1}


def _differ(one: Row, other: Row) -> bool:
    return any(one[n] and other[n] and one[n] != other[n] for n in ("name", "sku", "gtin"))
