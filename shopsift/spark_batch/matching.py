"""The nightly job on rows that are in no store: each row is one offer."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from shopsift.importers.entries import Entry
from shopsift.records import Offer, as_row, as_text, now
from shopsift.spark_batch.engine import Engine
from shopsift.spark_batch.job import Options, run_job
from shopsift.store.files import scratch_errors
from shopsift.store.folder import Store
from shopsift.store.keys import connect
from shopsift.store.runs import latest_run
from shopsift.store.schemas import PRICE, texts
from shopsift.store.segments import Segment, read_batches

MATCHED = pa.schema(
    [*texts("id product_id shop name"), pa.field("price", PRICE), *texts("currency file place")]
)
_BATCH_ROWS = 20_000


@contextmanager
def matched_rows(
    entries: Iterable[tuple[Path, Entry]], engine: Engine, options: Options, folder: Path | None
) -> Iterator[tuple[dict[str, int], pa.RecordBatchReader]]:
    """The job's counts, and the rows in their order. The scratch store is made in `folder`."""
    with (
        tempfile.TemporaryDirectory(prefix=".shopsift-", dir=folder) as scratch,
        closing(connect(None)) as database,
    ):
        store, rows = Store(scratch, create=True), _observations(entries)
        with scratch_errors():
            database.execute("CREATE TABLE rows (number INTEGER PRIMARY KEY, json, product_id)")
            database.execute("BEGIN")
            while batch := list(islice(rows, _BATCH_ROWS)):
                Segment(store, f"rows/{batch[0]['offer_id']}").commit({"observations": batch}, 0)
                shown = (
                    (int(r["offer_id"]), json.dumps(r["shown"], default=as_text)) for r in batch
                )
                database.executemany("INSERT INTO rows VALUES (?, ?, NULL)", shown)
            counts = run_job(store, engine, options)
            run = latest_run(store)
            for path in run.files("offers") if run else ():
                for ids in read_batches(path):
                    pairs = zip(
                        ids["product_id"].to_pylist(), ids["offer_id"].to_pylist(), strict=True
                    )
                    database.executemany("UPDATE rows SET product_id = ? WHERE number = ?", pairs)
        ordered = database.execute("SELECT json, product_id FROM rows ORDER BY number")
        as_written = pa.schema(texts(" ".join(MATCHED.names)))
        batches = (
            pa.RecordBatch.from_pylist(
                [json.loads(text) | {"product_id": product} for text, product in part], as_written
            ).cast(MATCHED)
            for part in iter(lambda: ordered.fetchmany(_BATCH_ROWS), [])
        )
        yield counts, pa.RecordBatchReader.from_batches(MATCHED, batches)


def _observations(entries: Iterable[tuple[Path, Entry]]) -> Iterator[dict[str, Any]]:
    time, number = now(), 0
    for path, entry in entries:
        # A bad row takes no part in matching, but it has its row in the answer.
        for offer in entry.offers or [Offer(url=None, name="")] * entry.is_row:
            number += 1
            row = as_row(offer)
            shown = {field: row[field] for field in ("name", "price", "currency")}
            shown |= {"id": entry.id or str(number), "shop": entry.shop}
            yield row | {
                "offer_id": f"{number:09}",
                # Nothing says that two rows of unknown shops are one shop's.
                "shop": entry.shop or f"?{number}",
                "is_variant": len(entry.offers) > 1,
                "observed_at": time,
                "crawl_id": "",
                "revision": 0,
                "shown": shown | {"file": str(path), "place": entry.place},
            }
