"""The nightly job on the rows of a table that is in no store. Each row is one offer."""

import json
import pickle
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from shopsift.dedup.products.record import Relation
from shopsift.importers.entries import Entry
from shopsift.importers.lists.one_shop import ShopSigns
from shopsift.records import LIST_SOURCE, Offer, Row, as_row, now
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
        *texts("reasons file place possible_match"),
        pa.field("possible_confidence", pa.float64()),
        *texts("possible_reason"),
    ]
)
# The reasons of a row that took no part in matching are the first, and then why.
NOT_MATCHED, NO_OFFER = "not matched: ", "it is not an offer of its own"
_BATCH_ROWS = 20_000
# Where several rows have one id, a reference to one of them adds its file and place.
_REFERENCE = """CASE WHEN {0}.id IN repeated THEN printf(
    '%s (%s, %s)', {0}.id, json_extract({0}.json, '$.file'), json_extract({0}.json, '$.place')
) ELSE {0}.id END"""
_ORDERED = f"""
    WITH repeated AS MATERIALIZED (SELECT id FROM rows GROUP BY id HAVING count(*) > 1)
    SELECT own.json, own.id, own.product_id, {_REFERENCE.format("other")}, own.confidence,
        own.reasons, {_REFERENCE.format("maybe")}, possible.confidence, possible.reason
    FROM rows AS own
    LEFT JOIN rows AS other ON other.number = CAST(own.matched_to AS INTEGER)
    LEFT JOIN possible ON possible.product_id = own.product_id
    LEFT JOIN rows AS maybe ON maybe.number = possible.number
    ORDER BY own.number"""
_ADDED = (
    *("id", "product_id", "matched_to", "confidence", "reasons"),
    *("possible_match", "possible_confidence", "possible_reason"),
)
# A product keeps only its likeliest possible match, and of equally likely ones the first row.
_ADD_POSSIBLE = """
    INSERT INTO possible VALUES (?, CAST(? AS INTEGER), ?, ?) ON CONFLICT DO UPDATE
    SET (number, confidence, reason) = (excluded.number, excluded.confidence, excluded.reason)
    WHERE (excluded.confidence, -excluded.number) > (confidence, -number)"""


class TableJob:
    """The rows in a scratch store for the job to run on, and in SQLite to keep their order."""

    def __init__(self, store: Store, database: sqlite3.Connection) -> None:
        self.store, self._database = store, database
        # These say how many offers name no shop, and whether they are taken for one shop's list.
        self.without_shop, self.is_one_shop = 0, False
        database.executescript(
            """CREATE TABLE rows (
                number INTEGER PRIMARY KEY, id, json, product_id, matched_to, confidence, reasons
            );
            CREATE TABLE possible (product_id TEXT PRIMARY KEY, number, confidence, reason)"""
        )

    def load(self, entries: Iterable[tuple[str, Entry]]) -> None:
        """Add the entries, each given with the name of its file, as offers numbered from 1."""
        rows = self._with_shops(_observations(entries))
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

    def _with_shops(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Give a shop to each row that names none: one for all, or else one for each."""
        signs, held, named = ShopSigns(), 0, []
        # The rows wait on disk until one names a shop, or until all have been seen.
        with tempfile.TemporaryFile() as waiting:
            for row in rows:
                if row["shop"]:
                    named.append(row)
                    break
                signs.add(row)
                pickle.dump(row, waiting)
                held += 1
            self.is_one_shop = not named and signs.is_one_shop
            waiting.seek(0)
            for row in chain((pickle.load(waiting) for _ in range(held)), named, rows):
                self.without_shop += bool(row["name"] and not row["shop"])
                unknown = unknown_shop(row["offer_id"], is_one_shop=self.is_one_shop)
                yield row | {"shop": row["shop"] or unknown}

    def run(self, engine: Engine, options: Options) -> dict[str, int]:
        """Match the rows, and return the run's counts."""
        return run_job(self.store, engine, options)

    def ids(self) -> Iterator[tuple[str, str]]:
        """Yield each row's own id, with the id of its offer in the scratch store."""
        rows = self._database.execute("SELECT id, number FROM rows ORDER BY number")
        return ((own, offer_id_of(number)) for own, number in rows)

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
            for relation in run.rows("relations") if run else ():
                self._database.executemany(_ADD_POSSIBLE, possible_matches(relation))
        ordered = self._database.execute(_ORDERED)
        as_written = MATCHED.set(MATCHED.get_field_index("price"), *texts("price"))
        batches = (
            pa.RecordBatch.from_pylist(
                [json.loads(text) | dict(zip(_ADDED, rest, strict=True)) for text, *rest in part],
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


def possible_matches(relation: Row) -> Iterator[tuple[str, str, float, str]]:
    """Yield each product of a possible match, with the other's offer, how likely it is, and why."""
    if relation["relation"] == Relation.POSSIBLE:
        why = relation["confidence"], relation["reason"]
        yield relation["product_id"], relation["other_offer_id"], *why
        yield relation["other_product_id"], relation["offer_id"], *why


def offer_id_of(number: int) -> str:
    return f"{number:09}"


def unknown_shop(offer_id: str, *, is_one_shop: bool) -> str:
    """Return the shop of a row that names none."""
    return "?" if is_one_shop else f"?{int(offer_id)}"


def observation(entry: Entry, offer: Offer, number: int, time: datetime) -> dict[str, Any]:
    return as_row(offer) | {
        "offer_id": offer_id_of(number),
        "shop": entry.shop,
        "is_variant": len(entry.offers) > 1,
        "observed_at": time,
        "crawl_id": "",
        "source": LIST_SOURCE,
        "revision": 0,
    }


def _observations(entries: Iterable[tuple[str, Entry]]) -> Iterator[dict[str, Any]]:
    time, number = now(), 0
    for file, entry in entries:
        # A bad row takes no part in matching, but it has its row in the answer.
        for offer in entry.offers or [Offer(url=None, name="")] * entry.is_row:
            row = observation(entry, offer, number := number + 1, time)
            shown = {field: row[field] for field in ("name", "price", "currency", "shop")}
            row["shown"] = shown | {"file": file, "place": entry.place}
            row["id"] = entry.id or str(number)
            yield row
