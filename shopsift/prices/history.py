"""Reads a store's observations once, and gives them back as panels of a few products each.

The store keeps observations by shop and night. A scratch file regroups them by product, so that
memory does not grow with the number of nights.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.catalogue.crawl_history import files_in, shop_histories
from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.errors import InputError
from shopsift.prices.crawl_days import Columns, CrawlDay, crawl_days
from shopsift.prices.evidence import panel_of
from shopsift.prices.observation_spill import ObservationSpill
from shopsift.prices.panel import Array, OfferBlock, Panel, factorize
from shopsift.prices.query import PriceQuery, select_offers
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.scratch_database import scratch_database
from shopsift.store.segments.segment_files import committed

_PANEL_CELLS = 1_000_000
_BLOCK_ROWS = 20_000
_IDS = ["offer_id", "shop", "source"]


class History:
    """The price history of the offers that a query selects, up to today or the query's last day.

    Call `load` once to choose the first day, and then read `panels` as often as needed.
    """

    def __init__(
        self, store: Store, query: PriceQuery, scratch: Path, *, with_states: bool
    ) -> None:
        self.store, self.query, self.calendar, self._scratch = store, query, store.calendar, scratch
        # Finding the states of another day reads every observation, so it is done only on demand.
        as_of = query if with_states else replace(query, until=None)
        self.selection = select_offers(store, as_of)
        self.offers, self.currencies = self.selection.offers, self.selection.currencies
        self.shops: list[str] = sorted(self.offers["shop"].unique().to_pylist())
        segments = (each for shop in self.shops for each in committed(store, shop))
        with scratch_database("prices") as database:
            found = list(shop_histories(database, store, segments))
        self._absences = {each.shop: each.absences for each in found}
        self._days = {each.shop: crawl_days(each.crawls, self.calendar) for each in found}
        self._until = until = query.until or self.calendar.today()
        days = {each.day for each in chain(*self._days.values()) if each.crawl.readings}
        if not (past := {day for day in days if day <= until}):
            raise InputError(f"these offers have no prices on or before {until}")
        self.first_day, self.last_day = min(past), max(past)
        # This is the first day whose prices do not count yet, if there is one.
        self.next_day = min(days - past, default=None)
        if query.since and query.since > self.last_day:
            raise InputError(f"the last prices are from {self.last_day}, before {query.since}")

    def days_before(self, day: date, count: int) -> date:
        """Return the day `count` days before `day`, or the history's first day if that is later."""
        return day - timedelta(min(count, (day - self.first_day).days))

    def crawl_days(self, since: date) -> dict[str, list[CrawlDay]]:
        """Return the days of each shop's crawls from that day on, oldest first."""
        return {
            shop: [each for each in days if since <= each.day <= self._until]
            for shop, days in self._days.items()
        }

    def blocks(self) -> Iterator[OfferBlock]:
        """Yield blocks that together hold every offer. They need no `load`."""
        bounds = _block_bounds(factorize(self.offers["key"]), _BLOCK_ROWS)
        return (OfferBlock(self.offers[start:end]) for start, end in pairwise(bounds))

    def load(self, since: date) -> None:
        """Copy the observations from that day on to the scratch file. Older files are not read.

        Older absences are copied too, since they say which offers were gone on that day.
        """
        loaded = {
            shop: [each for each in days if each.day <= self.last_day]
            for shop, days in self._days.items()
        }
        self._loaded = list(chain(*loaded.values()))
        # In the scratch file, the packs are numbered after the offers and have their own blocks.
        packs, size = self.selection.packs, len(self.offers)
        both = pa.concat_tables(each.select(_IDS) for each in (self.offers, packs))
        self._number_sources(loaded, both)
        width = len({(each.day, each.turn) for each in self._loaded if each.day >= since})
        block_rows = max(_PANEL_CELLS // width, 1)
        self._block_bounds = _block_bounds(factorize(self.offers["key"]), block_rows)
        self._pack_bounds = _block_bounds(factorize(packs["place"]), block_rows)
        bounds = np.append(self._block_bounds, size + self._pack_bounds[1:])
        shop_of = np.asarray(pc.index_in(both["shop"], pa.array(self.shops)))
        by_shop = np.split(np.argsort(shop_of, kind="stable"), np.cumsum(np.bincount(shop_of))[:-1])
        rows, path = dict(zip(self.shops, by_shop, strict=True)), self._scratch / "prices.arrow"
        self._spill, first = ObservationSpill(path, bounds, self.calendar, since), 0
        with scratch_errors(), self._spill.writing():
            for shop, days in filter(lambda each: each[1], loaded.items()):
                files = files_in(
                    reading
                    for each in days
                    for reading in each.crawl.readings
                    if since <= reading.day == each.day
                )
                parts = np.split(rows[shop], [np.searchsorted(rows[shop], size)])
                selections = [(both["offer_id"].take(each), each) for each in parts if len(each)]
                numbered = dict(enumerate(days, first))
                self._spill.add(files, self._absences[shop], selections, numbered)
                first += len(days)

    def panels(self, since: date, *, every_crawl: bool = False) -> Iterator[Panel]:
        """Yield panels that together hold every offer, from that day on.

        A column has a day as it ended. With `every_crawl`, each of a shop's crawls on one day has a
        column of its own.
        """
        return self._panels(self.offers, self._block_bounds, (0, 0), since, every_crawl)

    def pack_panels(self, since: date, *, every_crawl: bool = False) -> Iterator[Panel]:
        """Yield such panels of the selection's `packs`. None of them splits a place."""
        first = len(self._block_bounds) - 1, len(self.offers)
        return self._panels(self.selection.packs, self._pack_bounds, first, since, every_crawl)

    def _panels(
        self, offers: pa.Table, bounds: Array, first: tuple[int, int], since: date, by_crawl: bool
    ) -> Iterator[Panel]:
        """`first` has the numbers of the first block and offer of these in the scratch file."""
        first_block, first_offer = first
        columns = Columns(
            self._loaded, self._crawl_sources, self._source_count, since, every_crawl=by_crawl
        )
        spill, sources = self._spill, self._offer_sources[first_offer:]
        for block, (start, end) in enumerate(pairwise(bounds), first_block):
            rows = spill.read(block)
            rows["offer"] = rows["offer"] - first_offer - start
            its = offers[start:end], sources[start:end]
            yield panel_of(*its, columns, rows, spill.currencies, spill.promotions)

    def _number_sources(self, loaded: dict[str, list[CrawlDay]], offers: pa.Table) -> None:
        """Give each source of each shop a number, and find those of the crawls and the offers."""
        of_crawls = pa.array(f"{shop}\n{d.crawl.source}" for shop in loaded for d in loaded[shop])
        of_offers = pc.binary_join_element_wise(offers["shop"], offers["source"], "\n")
        numbers = factorize(pa.chunked_array([of_crawls, *of_offers.chunks]))
        self._crawl_sources, self._offer_sources = np.split(numbers, [len(of_crawls)])
        self._source_count = int(numbers.max()) + 1


@contextmanager
def open_history(
    store: Store, query: PriceQuery, *, with_states: bool = False
) -> Iterator[History]:
    """Give the history. `with_states` gives its offers as they were on the query's last day."""
    with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        yield History(store, query, Path(scratch), with_states=with_states)


def _block_bounds(products: Array, rows: int) -> Array:
    """Return the bounds of blocks of about `rows` offers, none of which splits a product."""
    firsts = np.flatnonzero(starts(products))
    return np.append(firsts[starts(firsts // rows)], len(products))
