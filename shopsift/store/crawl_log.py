"""The crawl log, which says what a shop's last crawl did with each URL that it met."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.dedup.urls.policy import Skip
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import PARQUET, StorePath, replacing, writing_to
from shopsift.store.parquet import read_batches
from shopsift.store.schemas import ADDRESSES

_BATCH_ROWS = 10_000


class UrlOutcome(NamedTuple):
    key: str
    url: str
    state: str
    reason: str
    # This is `Skip.cause` if the crawl policy skipped the URL, and otherwise empty.
    cause: str


def write_outcomes(store: Store, shop: str, outcomes: Iterable[UrlOutcome]) -> Counter[Skip]:
    """Replace the shop's crawl log. Return how many URLs each URL rule and each trap skipped."""
    skips, rows = Counter[Skip](), iter(outcomes)
    with writing_to(store.addresses):
        store.addresses.mkdir(exist_ok=True)
        with (
            replacing(_path(store, shop)) as draft,
            pq.ParquetWriter(draft, ADDRESSES, **PARQUET) as writer,
        ):
            while batch := list(islice(rows, _BATCH_ROWS)):
                writer.write_batch(pa.record_batch(list(zip(*batch, strict=True)), ADDRESSES))
                skipped = (Skip(each.reason, each.cause) for each in batch if each.cause)
                skips.update(cause for skip in skipped for cause in skip.causes())
    return skips


def read_outcomes(store: Store, shop: str, keys: list[str]) -> dict[str, UrlOutcome] | None:
    """Return the outcomes of those keys that the last crawl met, or None if there is no log."""
    import pyarrow.compute as pc  # This is slow to import, and a crawl does not need it.

    if not _path(store, shop).exists():
        return None
    found: dict[str, UrlOutcome] = {}
    for batch in read_batches(_path(store, shop)):
        rows = batch.filter(pc.is_in(batch["key"], pa.array(keys))).to_pylist()
        found |= {row["key"]: UrlOutcome(**row) for row in rows}
    return found


def _path(store: Store, shop: str) -> StorePath:
    return store.addresses / f"{file_name(shop)}.parquet"
