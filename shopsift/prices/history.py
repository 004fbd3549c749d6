"""Reading a store's observations once, and giving them back a few whole products at a time.

The store has them by shop and night. A scratch file regroups them, so memory does not grow with
the nights.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.catalogue.crawl_history import NOT_SEEN, Crawl, crawls_by_shop, files_in
from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.errors import InputError
from shopsift.prices import panel
from shopsift.prices.observation_spill import ObservationSpill
from shopsift.prices.panel import Array, Panel, codes
from shopsift.prices.query import PriceQuery, select_offers
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.segments.segment_files import committed

_PANEL_CELLS = 1_000_000
_EPOCH = date(1970, 1, 1)


class HistorySource(NamedTuple):
    """The rows of one crawl id. `turn` counts its shop's earlier crawls of that day."""

    shop: int
    day: int
    turn: int
    is_complete: bool


def day_number(day: date) -> int:
    return (day - _EPOCH).days


class History:
    """Choose the days with `load`, and then read `panels` as often as you like."""

    def __init__(self, store: Store, question: PriceQuery, scratch: Path) -> None:
        self.question, self._scratch = question, scratch
        self.offers = select_offers(store, question)
        self.shops: list[str] = sorted(self.offers["shop"].unique().to_pylist())
        self._shop_of = np.asarray(pc.index_in(self.offers["shop"], pa.array(self.shops)))
        segments = (each for shop in self.shops for each in committed(store, shop))
        found, until = crawls_by_shop(store, segments), question.until or date.max
        self._crawls = [[c for c in found.get(shop, []) if c.day <= until] for shop in self.shops]
        days = [crawl.day for crawls in self._crawls for crawl in crawls if crawl.files]
        if not days:
            raise InputError(f"these offers have no prices on or before {until}")
        self.first_day, self.last_day = min(days), max(days)
        if question.since and question.since > self.last_day:
            raise InputError(f"the last prices are from {self.last_day}, before {question.since}")

    def days_before(self, day: date, count: int) -> date:
        """No further back than the history goes."""
        return day - timedelta(min(count, (day - self.first_day).days))

    def crawls(self, since: date) -> dict[str, list[Crawl]]:
        return {
            shop: [crawl for crawl in crawls if crawl.day >= since]
            for shop, crawls in zip(self.shops, self._crawls, strict=True)
        }

    def load(self, since: date) -> None:
        """Files with only older crawls are not read."""
        sources: list[HistorySource] = []
        numbers, crawls = defaultdict[int, dict[str, int]](dict), self.crawls(since)
        for shop, its_crawls in enumerate(crawls.values()):
            turns = Counter[date]()
            for crawl in (each for each in its_crawls if each.day <= self.last_day):
                for crawl_id in crawl.ids:
                    numbers[shop][crawl_id] = len(sources)
                    day, turn = day_number(crawl.day), turns[crawl.day]
                    sources.append(HistorySource(shop, day, turn, crawl.absence == NOT_SEEN))
                turns[crawl.day] += 1
        self._sources = HistorySource(*np.array(sources, np.int64).T)
        width = len({(source.day, source.turn) for source in sources})
        self._bounds = _bounds(codes(self.offers["key"]), max(_PANEL_CELLS // width, 1))
        by_shop = np.argsort(self._shop_of, kind="stable")
        rows = np.split(by_shop, np.cumsum(np.bincount(self._shop_of))[:-1])
        self._sightings = ObservationSpill(self._scratch / "sightings.arrow", self._bounds)
        with scratch_errors(), self._sightings.writing():
            for shop, its_crawls in enumerate(crawls.values()):
                ids = self.offers["offer_id"].take(rows[shop])
                self._sightings.add(files_in(its_crawls), ids, rows[shop], numbers[shop])

    def panels(self, since: date, *, every_crawl: bool = False) -> Iterator[Panel]:
        """A day is as its last crawl left it, unless `every_crawl` gets a column."""
        shop, day, turn, is_complete = map(np.asarray, self._sources)
        kept = np.flatnonzero(day >= day_number(since))
        slots, places = np.unique((day << 20 | turn * every_crawl)[kept], return_inverse=True)
        column = np.full(len(day), -1)
        column[kept] = places
        # For each shop and column: the state of an offer that was not found, and its last
        # complete crawl there, before which a sighting does not count.
        absence = np.full((len(self.shops), len(slots)), panel.NO_CRAWL, np.int8)
        np.maximum.at(absence, (shop[kept], places), panel.MISSED + is_complete[kept])
        whole = np.full(absence.shape, -1)
        np.maximum.at(whole, (shop[kept], places), np.where(is_complete, turn, -1)[kept])
        for block, (start, end) in enumerate(pairwise(self._bounds)):
            seen, shops = self._sightings.read(block), self._shop_of[start:end]
            seen["offer"] = seen["offer"] - start
            seen["column"] = column[seen["source"]]
            counts = turn[seen["source"]] >= whole[shops[seen["offer"]], seen["column"]]
            seen = _only(seen, counts & (seen["column"] >= 0))
            yield self._panel(self.offers[start:end], slots >> 20, absence[shops], seen)

    def _panel(self, offers: pa.Table, days: Array, state: Array, seen: dict[str, Array]) -> Panel:
        seen["cell"] = seen["offer"].astype(np.int64) * len(days) + seen["column"]
        seen["rank"] = seen["source"].astype(np.int64) << 31 | seen["revision"]
        seen = _only(seen, _is_greatest(seen["cell"], seen["rank"], state.size))
        # An offer's prices are those in its latest currency.
        rank = np.where(seen["price"] > 0, seen["rank"] + 1, 0)
        latest = _is_greatest(seen["offer"], rank, len(offers))
        currency = np.zeros(len(offers), np.int64)
        currency[seen["offer"][latest]] = seen["currency"][latest]
        has_price = (seen["price"] > 0) & (seen["currency"] == currency[seen["offer"]])
        price, regular = np.zeros((2, *state.shape), np.int64)
        np.put(price, seen["cell"], seen["price"] * has_price)
        np.put(regular, seen["cell"], seen["regular_price"] * has_price)
        found = np.where(seen["sold_out"], panel.SOLD_OUT, panel.UNPRICED + has_price)
        np.put(state, seen["cell"], found)
        names = pa.array(self._sightings.currencies, pa.string()).take(currency)
        return Panel(offers.append_column("currency", names), days, state, price, regular)


@contextmanager
def open_history(store: Store, question: PriceQuery) -> Iterator[History]:
    with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        yield History(store, question, Path(scratch))


def _bounds(products: Array, rows: int) -> Array:
    """Cuts about `rows` apart, and never within a product."""
    firsts = np.flatnonzero(starts(products))
    return np.append(firsts[starts(firsts // rows)], len(products))


def _is_greatest(keys: Array, ranks: Array, size: int) -> Array:
    greatest = np.zeros(size, np.int64)
    np.maximum.at(greatest, keys, ranks)
    return np.asarray(ranks == greatest[keys])


def _only(columns: dict[str, Array], kept: Array) -> dict[str, Array]:
    return columns if kept.all() else {name: values[kept] for name, values in columns.items()}
