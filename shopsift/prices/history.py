"""Reads a store's observations once, and gives them back as panels of a few products each.

The store keeps observations by shop and night. A scratch file regroups them by product, so that
memory does not grow with the number of nights.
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
from shopsift.prices.panel import Array, Panel, factorize
from shopsift.prices.query import PriceQuery, select_offers
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.segments.segment_files import committed

_PANEL_CELLS = 1_000_000
_EPOCH = date(1970, 1, 1)
# A panel column's sort key has the day above these bits, and the crawl's turn within them.
_TURN_BITS = 20


class _CrawlInfo(NamedTuple):
    """What a panel needs to know of one crawl id."""

    # The shop's position in `History.shops`.
    shop: int
    day: int
    # The number of crawls of the shop earlier that day.
    turn: int
    is_complete: bool


def day_number(day: date) -> int:
    """Return the day counted from 1970, as panels count it."""
    return (day - _EPOCH).days


class History:
    """The price history of the offers that a query selects.

    Call `load` once to choose the first day, and then read `panels` as often as needed.
    """

    def __init__(self, store: Store, query: PriceQuery, scratch: Path) -> None:
        self.query, self._scratch = query, scratch
        self.offers = select_offers(store, query)
        self.shops: list[str] = sorted(self.offers["shop"].unique().to_pylist())
        self._shop_of = np.asarray(pc.index_in(self.offers["shop"], pa.array(self.shops)))
        segments = (each for shop in self.shops for each in committed(store, shop))
        found, until = crawls_by_shop(store, segments), query.until or date.max
        self._crawls = [[c for c in found.get(shop, []) if c.day <= until] for shop in self.shops]
        days = [crawl.day for crawls in self._crawls for crawl in crawls if crawl.files]
        if not days:
            raise InputError(f"these offers have no prices on or before {until}")
        self.first_day, self.last_day = min(days), max(days)
        if query.since and query.since > self.last_day:
            raise InputError(f"the last prices are from {self.last_day}, before {query.since}")

    def days_before(self, day: date, count: int) -> date:
        """Return the day `count` days before `day`, or the history's first day if that is later."""
        return day - timedelta(min(count, (day - self.first_day).days))

    def crawls(self, since: date) -> dict[str, list[Crawl]]:
        """Return each shop's crawls from that day on, oldest first."""
        return {
            shop: [crawl for crawl in crawls if crawl.day >= since]
            for shop, crawls in zip(self.shops, self._crawls, strict=True)
        }

    def load(self, since: date) -> None:
        """Copy the observations from that day on to the scratch file. Older files are not read."""
        infos: list[_CrawlInfo] = []
        numbers, crawls = defaultdict[int, dict[str, int]](dict), self.crawls(since)
        for shop, its_crawls in enumerate(crawls.values()):
            turns = Counter[date]()
            for crawl in (each for each in its_crawls if each.day <= self.last_day):
                for crawl_id in crawl.ids:
                    numbers[shop][crawl_id] = len(infos)
                    day, turn = day_number(crawl.day), turns[crawl.day]
                    infos.append(_CrawlInfo(shop, day, turn, crawl.absence == NOT_SEEN))
                turns[crawl.day] += 1
        self._crawl_infos = _CrawlInfo(*np.array(infos, np.int64).T)
        width = len({(info.day, info.turn) for info in infos})
        block_rows = max(_PANEL_CELLS // width, 1)
        self._block_bounds = _block_bounds(factorize(self.offers["key"]), block_rows)
        by_shop = np.argsort(self._shop_of, kind="stable")
        rows = np.split(by_shop, np.cumsum(np.bincount(self._shop_of))[:-1])
        self._spill = ObservationSpill(self._scratch / "observations.arrow", self._block_bounds)
        with scratch_errors(), self._spill.writing():
            for shop, its_crawls in enumerate(crawls.values()):
                ids = self.offers["offer_id"].take(rows[shop])
                self._spill.add(files_in(its_crawls), ids, rows[shop], numbers[shop])

    def panels(self, since: date, *, every_crawl: bool = False) -> Iterator[Panel]:
        """Yield panels that together hold every offer, from that day on.

        A column has a day as its last crawl left it. With `every_crawl`, each of a shop's crawls on
        one day has a column of its own.
        """
        shop, day, turn, is_complete = map(np.asarray, self._crawl_infos)
        kept = np.flatnonzero(day >= day_number(since))
        keys = day << _TURN_BITS | turn * every_crawl
        slots, places = np.unique(keys[kept], return_inverse=True)
        column = np.full(len(day), -1)
        column[kept] = places
        # For each shop and column, `absence` is the state of an offer that was not found.
        absence = np.full((len(self.shops), len(slots)), panel.NO_CRAWL, np.int8)
        np.maximum.at(absence, (shop[kept], places), panel.MISSED + is_complete[kept])
        # An observation does not count if a later crawl in its column was complete.
        last_complete = np.full(absence.shape, -1)
        np.maximum.at(last_complete, (shop[kept], places), np.where(is_complete, turn, -1)[kept])
        for block, (start, end) in enumerate(pairwise(self._block_bounds)):
            seen, shops = self._spill.read(block), self._shop_of[start:end]
            seen["offer"] = seen["offer"] - start
            seen["column"] = column[seen["crawl"]]
            is_current = turn[seen["crawl"]] >= last_complete[shops[seen["offer"]], seen["column"]]
            seen = _filtered(seen, is_current & (seen["column"] >= 0))
            yield self._panel(self.offers[start:end], slots >> _TURN_BITS, absence[shops], seen)

    def _panel(self, offers: pa.Table, days: Array, state: Array, seen: dict[str, Array]) -> Panel:
        """Return a panel in which each cell with observations in `seen` has the latest of them."""
        seen["cell"] = seen["offer"].astype(np.int64) * len(days) + seen["column"]
        seen["rank"] = seen["crawl"].astype(np.int64) << 31 | seen["revision"]
        seen = _filtered(seen, _is_greatest(seen["cell"], seen["rank"], state.size))
        # An offer keeps only the prices that are in its latest currency.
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
        names = pa.array(self._spill.currencies, pa.string()).take(currency)
        return Panel(offers.append_column("currency", names), days, state, price, regular)


@contextmanager
def open_history(store: Store, query: PriceQuery) -> Iterator[History]:
    with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        yield History(store, query, Path(scratch))


def _block_bounds(products: Array, rows: int) -> Array:
    """Return the bounds of blocks of about `rows` offers, none of which splits a product."""
    firsts = np.flatnonzero(starts(products))
    return np.append(firsts[starts(firsts // rows)], len(products))


def _is_greatest(keys: Array, ranks: Array, size: int) -> Array:
    """Return whether each row has its key's greatest rank. Keys are less than `size`."""
    greatest = np.zeros(size, np.int64)
    np.maximum.at(greatest, keys, ranks)
    return np.asarray(ranks == greatest[keys])


def _filtered(columns: dict[str, Array], kept: Array) -> dict[str, Array]:
    return columns if kept.all() else {name: values[kept] for name, values in columns.items()}
