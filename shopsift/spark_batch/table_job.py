"""The nightly job on the rows of a table that is in no store. Each row is one offer."""

import json
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from shopsift.importers.entries import Entry
from shopsift.records import LIST_SOURCE, Offer, as_row, now
from shopsift.spark_batch.engines.protocol import Engine
from shopsift.spark_batch.job import run_job
from shopsift.spark_batch.options import Options
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.journal.kv import connect
from shopsift.store.runs import latest_run
from shopsift.store.schemas import PRICE, texts
from shopsift.store.segments.segment_files import Segment
from shopsift.text import as_text

MATCHED = pa.schema(
    [
        *texts("id product_id shop name"),
        pa.field("price", PRICE),
        *texts("currency matched_to"),
        pa.field("confidence", pa.float64()),
        *texts("reasons file place"),
    ]
)
_BATCH_ROWS = 20_000


class TableJob:
    """The rows in a scratch store for the job to run on, and in SQLite to keep their order."""

    def __init__(self, store: Store, database: sqlite3.Connection) -> None:
        self.store, self._database = store, database
        database.execute(
            """CREATE TABLE rows (
                number INTEGER PRIMARY KEY, id, json, product_id, matched_to, confidence, reasons
            )"""
        )

    def load(self, entries: Iterable[tuple[str, Entry]]) -> None:
        """Add the entries, each given with the name of its file, as offers numbered from 1."""
        rows = _observations(entries)
        self._database.execute("BEGIN")
        while batch := list(islice(rows, _BATCH_ROWS)):
            Segment(self.store, f"rows/{batch[0]['offer_id']}").commit({"observations": batch}, 0)
            self._database.executemany(
                "INSERT INTO rows (number, id, json) VALUES (?, ?, ?)",
                (
                    (int(r["offer_id"]), r["id"], json.dumps(r["shown"], default=as_text))
                    for r in batch
                ),
            )

    def run(self, engine: Engine, options: Options) -> dict[str, int]:
        """Match the rows, and return the run's counts."""
        return run_job(self.store, engine, options)

    def ids(self) -> Iterator[tuple[str, str]]:
        """Yield each row's own id, with the id of its offer in the scratch store."""
        rows = self._database.execute("SELECT id, number FROM rows ORDER BY number")
        return ((own, _offer_id(number)) for own, number in rows)

    def matched(self) -> pa.RecordBatchReader:
        """Return the rows in their order, with the product ids and matches of the last run."""
        run = latest_run(self.store)
        with scratch_errors():
            for table, fields in (
                ("offers", ["product_id"]),
                ("matches", ["matched_to", "confidence", "reasons"]),
            ):
                changes = ", ".join(f"{field} = :{field}" for field in fields)
                self._database.executemany(
                    f"UPDATE rows SET {changes} WHERE number = CAST(:offer_id AS INTEGER)",
                    run.rows(table, ["offer_id", *fields]) if run else (),
                )
        # Where several rows have one id, `matched_to` adds the row's file and place.
        ordered = self._database.execute(
            """WITH repeated AS MATERIALIZED (SELECT id FROM rows GROUP BY id HAVING count(*) > 1)
            SELECT own.json, own.id, own.product_id,
                CASE WHEN other.id IN repeated THEN printf(
                    '%s (%s, %s)', other.id,
                    json_extract(other.json, '$.file'), json_extract(other.json, '$.place')
                ) ELSE other.id END,
                own.confidence, own.reasons
            FROM rows AS own
            LEFT JOIN rows AS other ON other.number = CAST(own.matched_to AS INTEGER)
            ORDER BY own.number"""
        )
        added = ("id", "product_id", "matched_to", "confidence", "reasons")
        as_written = MATCHED.set(MATCHED.get_field_index("price"), *texts("price"))
        batches = (
            pa.RecordBatch.from_pylist(
                [json.loads(text) | dict(zip(added, rest, strict=True)) for text, *rest in part],
                as_written,
            ).cast(MATCHED)
            for part in iter(lambda: ordered.fetchmany(_BATCH_ROWS), [])
        )
        return pa.RecordBatchReader.from_batches(MATCHED, batches)


@contextmanager
def open_table_job(entries: Iterable[tuple[str, Entry]], folder: Path | None) -> Iterator[TableJob]:
    """Load the entries into a scratch store in `folder`, which is deleted on exit."""
    with (
        tempfile.TemporaryDirectory(prefix=".shopsift-", dir=folder) as scratch,
        closing(connect(None)) as database,
    ):
        with scratch_errors():
            rows = TableJob(Store(scratch, create=True), database)
            rows.load(entries)
        yield rows


def _offer_id(number: int) -> str:
    return f"{number:09}"


def _observations(entries: Iterable[tuple[str, Entry]]) -> Iterator[dict[str, Any]]:
    time, number = now(), 0
    for file, entry in entries:
        # A bad row takes no part in matching, but it has its row in the answer.
        for offer in entry.offers or [Offer(url=None, name="")] * entry.is_row:
            number += 1
            row = as_row(offer)
            shown = {field: row[field] for field in ("name", "price", "currency")}
            yield row | {
                "offer_id": _offer_id(number),
                "id": entry.id or str(number),
                # Nothing says that two rows of unknown shops are one shop's.
                "shop": entry.shop or f"?{number}",
                "is_variant": len(entry.offers) > 1,
                "observed_at": time,
                "crawl_id": "",
                "source": LIST_SOURCE,
                "revision": 0,
                "shown": shown | {"shop": entry.shop, "file": file, "place": entry.place},
            }
