"""Records one shop's staged rows in its journal: in bulk if they are isolated, or one by one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.offers.identity import first_id
from shopsift.dedup.offers.sightings import Alias, sighting_of
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.load_plan import plan_of
from shopsift.importers.staged_rows import ShopRows, StagedRow, id_key, traits_key
from shopsift.ingest.recorder import record, record_isolated
from shopsift.store.arrow_tables import values_of
from shopsift.store.folder import time_of
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.outbox import FOLLOWS
from shopsift.store.schemas import OFFER_SCHEMA, TEXT, TIME

_ENTRIES_IN_A_TRANSACTION, _ROWS_IN_A_TRANSACTION = 500, 8192


@dataclass(frozen=True)
class RowRecorder:
    """Records the staged rows of one import, or of one download of a feed."""

    import_id: str
    # This is the source of the offers that come from no page.
    source: str
    read_options: ReadOptions

    def load_shop(self, journal: Journal, rows: ShopRows, *, in_bulk: bool) -> Iterator[int]:
        """Work as `load` does, but for a journal whose index is empty, and in bulk if allowed."""
        plan = plan_of(journal, rows, in_bulk=in_bulk)
        if plan is None:
            yield from self.load(journal, iter(rows))
            return
        end = 0
        for table in rows.tables(_ROWS_IN_A_TRANSACTION):
            done, end = journal.state.imported - end, end + len(table)
            if rest := table.slice(done):
                with journal.transaction():
                    self._record_table(journal, rows, rest, plan.part(end - len(rest), end))
            yield len(table)
        journal.publish()

    def _record_table(
        self, journal: Journal, rows: ShopRows, table: pa.Table, plan: pa.Table
    ) -> None:
        """Record the next of the shop's rows, given their part of its plan."""
        is_isolated, is_new, is_met = (
            plan[name].to_numpy() for name in ("is_isolated", "is_new", "is_met")
        )
        aliases = pa.table({name: table[f"alias_{name}"] for name in Alias._fields})
        aliases = aliases.append_column("offer_id", _ids(journal.shop, aliases, plan["offer_id"]))
        left = np.flatnonzero(~is_isolated)
        others = rows.rows_in(table.take(left), left + journal.state.imported)
        # The rules must meet a new alias just when they would if its row had gone through them.
        is_indexed = is_isolated & is_new & is_met
        indexed = iter(aliases.filter(is_indexed).to_pylist())
        follows = np.full(len(table), journal.last_sent)
        for at in np.flatnonzero(~is_isolated | is_indexed):
            if is_indexed[at]:
                journal.known.load([next(indexed)])
            else:
                self._record(journal, next(others))
                follows[at] = journal.last_sent
        aliases = aliases.append_column(FOLLOWS, pa.array(np.maximum.accumulate(follows)))
        days = table["day"].combine_chunks().dictionary_encode()
        crawl_ids = pa.array(map(self._crawl_id, values_of(days.dictionary)), TEXT)
        offers = table.select(OFFER_SCHEMA.names)
        for name, column in {
            "offer_id": aliases["offer_id"],
            FOLLOWS: aliases[FOLLOWS],
            "observed_at": table["time"].cast(TIME).fill_null(pa.scalar(self._time, TIME)),
            "crawl_id": crawl_ids.take(days.indices),
        }.items():
            offers = offers.append_column(name, column)
        new = aliases.filter(is_isolated & is_new)
        record_isolated(journal, offers.filter(is_isolated), new, self.source)
        _turn_to(journal, days[-1].as_py())
        journal.state.imported += len(table)

    @property
    def _time(self) -> datetime:
        """The time of the rows that have none. The store keeps times to the second."""
        return (self.read_options.time or time_of(self.import_id)).replace(microsecond=0)

    def _crawl_id(self, day: str) -> str:
        return f"{self.import_id}-{day}" if day else self.import_id

    def load(self, journal: Journal, rows: Iterator[StagedRow]) -> Iterator[int]:
        """Record the shop's rows that its journal lacks. Yield how many rows each step covers."""
        yield sum(1 for _ in islice(rows, journal.state.imported))
        while batch := list(islice(rows, _ENTRIES_IN_A_TRANSACTION)):
            with journal.transaction():
                for row in batch:
                    self._record(journal, row)
                journal.state.imported += len(batch)
            yield len(batch)
        journal.publish()

    def _record(self, journal: Journal, row: StagedRow) -> None:
        def key_of(entry: Entry) -> str | None:
            """Return what stands for the URL of a row. Only namesakes need their traits for it."""
            if entry.id or not entry.traits:
                return entry.id and id_key(entry.id)
            key = traits_key(entry.traits)
            return key if row.has_namesakes or journal.known.find(key=key) else None

        _turn_to(journal, row.day)
        entry, page = row.entry, row.entry.page
        if page and entry.features:
            detection = journal.detector(self.read_options.signature).detect(entry.features)
            page = replace(page, fingerprints=detection.marking(page.fingerprints))
        record(
            journal,
            entry.offers,
            page,
            key=key_of(entry),
            detail=entry.digest,
            namesakes=[
                sighting_of(each.offers[0], key=key_of(each), detail=each.digest)
                for each in row.later_namesakes
            ],
            time=entry.time or self._time,
            crawl_id=self._crawl_id(row.day),
            source=None if page else self.source,
            languages=self.read_options.languages,
            replaces=entry.replaces,
        )


def _turn_to(journal: Journal, day: str) -> None:
    if day != journal.state.imported_day:
        journal.next_night()
        journal.state.imported_day = day


def _ids(shop: str, aliases: pa.Table, known: pa.ChunkedArray) -> pa.Array:
    """Return the known ids, and in place of each missing one the id that a new offer would get."""
    is_missing = known.is_null().combine_chunks()
    columns = aliases.select(["key", "name", "sku", "gtin"]).filter(is_missing).columns
    new = pa.array(list(map(partial(first_id, shop), *map(values_of, columns))), TEXT)
    return pc.replace_with_mask(known.combine_chunks(), is_missing, new)
