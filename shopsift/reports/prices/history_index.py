"""An index of each offer's daily prices, from which one product's history is read at once.

The store keeps observations by shop and night, so without it a chart would read them all.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from shopsift.errors import InputError
from shopsift.prices.history import open_history
from shopsift.prices.panel import Panel
from shopsift.prices.query import PriceQuery
from shopsift.records import Row
from shopsift.reports.prices.shop_lines import OfferHistory, daily_values, points_of
from shopsift.search.index_file import Index
from shopsift.store.folder import Store
from shopsift.store.runs import Run
from shopsift.store.segments.segment_files import committed, files_of

# `days` has the days of the store's crawls. An offer has a run wherever its value changes.
_TABLES = """
    CREATE TABLE calendar (days BLOB);
    CREATE TABLE histories (offer_id TEXT, currency TEXT, runs BLOB)"""
_DAY, _RUN = np.dtype("<i4"), np.dtype([("column", "<i4"), ("value", "<i8")])


def history_index(store: Store) -> Index:
    return Index(store, "prices", _fill, needs_run=False)


def histories_of(index: sqlite3.Connection, offers: Iterable[Row], days: int) -> list[OfferHistory]:
    """Return the offers' histories, from so many days before the last day of any of them."""
    (blob,) = index.execute("SELECT coalesce(max(days), x'') FROM calendar").fetchone()
    calendar, found = np.frombuffer(blob, _DAY), []
    for offer in offers:
        statement = "SELECT currency, runs FROM histories WHERE offer_id = ?"
        for currency, blob in index.execute(statement, (offer["offer_id"],)):
            runs = np.frombuffer(blob, _RUN)
            values = runs["value"].repeat(np.diff(runs["column"], append=len(calendar)))
            found.append(OfferHistory(offer, currency, points_of(calendar, values)))
    last_day = max((each.points[-1][0].toordinal() for each in found), default=0)
    recent = (
        each._replace(points=[p for p in each.points if p[0].toordinal() >= last_day - days])
        for each in found
    )
    return [each for each in recent if any(price for _, price in each.points)]


def _fill(index: sqlite3.Connection, store: Store, _: Run | None) -> None:
    index.executescript(_TABLES)
    if files_of(committed(store), "observations"):
        # A store has no history while all of its prices are dated in the future.
        with suppress(InputError), open_history(store, PriceQuery()) as history:
            history.load(history.first_day)
            for panel in history.panels(history.first_day):
                index.executemany("INSERT INTO histories VALUES (?, ?, ?)", _rows(panel))
            index.execute("INSERT INTO calendar VALUES (?)", (panel.days.astype(_DAY).tobytes(),))
    index.execute("CREATE INDEX histories_by_id ON histories (offer_id)")


def _rows(panel: Panel) -> Iterator[tuple[str, str | None, bytes]]:
    """Yield a row for each offer that has had a price."""
    values = daily_values(panel)
    is_new = np.ones(values.shape, bool)
    is_new[:, 1:] = values[:, 1:] != values[:, :-1]
    is_new &= (values > 0).any(axis=1, keepdims=True)
    runs = np.empty(is_new.sum(), _RUN)
    runs["column"], runs["value"] = np.nonzero(is_new)[1], values[is_new]
    blob, ends = runs.tobytes(), np.cumsum(is_new.sum(axis=1)) * _RUN.itemsize
    ids, currencies = (panel.offers[name].to_pylist() for name in ("offer_id", "currency"))
    bounds = pairwise([0, *ends.tolist()])
    for offer_id, currency, (start, end) in zip(ids, currencies, bounds, strict=True):
        if end > start:
            yield offer_id, currency, blob[start:end]
