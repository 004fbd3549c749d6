"""The currency of a list that names none, from its shop's country or the store's other prices."""

from collections.abc import Collection
from itertools import groupby, islice

from shopsift.extract.values.locales import currency_of, domain_country
from shopsift.store.folder import Store
from shopsift.store.parquet import read_batches
from shopsift.store.segments.segment_files import Segment, committed, files_of

_MOST_SHOPS, _SAMPLE_ROWS = 50, 1000


def country_currencies(shops: Collection[str]) -> set[str | None]:
    return {currency_of(domain_country(shop)) for shop in shops}


def stored_currency(store: Store, shop: str) -> str | None:
    """Return the currency of the shop's latest prices or else of all shops', if it is only one."""
    found = _currencies(committed(store, shop))
    if not found:
        shops = groupby(committed(store), lambda each: each.name.partition("/")[0])
        for _, segments in islice(shops, _MOST_SHOPS):
            found |= _currencies(list(segments))
    return found.pop() if len(found) == 1 else None


def _currencies(segments: list[Segment]) -> set[str]:
    """Return the currencies in a sample of one shop's latest observations."""
    latest = (path for each in reversed(segments) for path in files_of([each], "observations"))
    for path in islice(latest, 1):
        for batch in read_batches(path, _SAMPLE_ROWS, ["currency"]):
            return set(filter(None, batch["currency"].to_pylist()))
    return set()
