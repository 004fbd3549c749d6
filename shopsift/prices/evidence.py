"""Fills a panel's cells from the observations and absences of its offers."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from shopsift.prices.crawl_days import Columns
from shopsift.prices.observation_spill import ABSENCE
from shopsift.prices.panel import GONE, MISSED, NO_CRAWL, SOLD_OUT, UNPRICED, Array, Panel

Rows = dict[str, Array]


def panel_of(
    offers: pa.Table,
    sources: Array,
    columns: Columns,
    rows: Rows,
    currencies: Sequence[str | None],
    promotions: Sequence[str | None],
) -> Panel:
    """Return a panel in which each cell that has rows of the spill shows the latest of them.

    `sources` has the number of each offer's source, as `columns` counts them.
    """
    # Only its own source can miss an offer, and only by not finding it on any day of the crawl.
    state = np.where(columns.ended[sources], MISSED, NO_CRAWL).astype(np.int8)
    last_column = columns.last_of[rows["crawl_day"]]
    state[rows["offer"][last_column >= 0], last_column[last_column >= 0]] = NO_CRAWL
    column = columns.of[rows["crawl_day"]]
    went_earlier = rows["offer"][(column < 0) & (rows["revision"] == ABSENCE)]
    rows["cell"] = rows["offer"].astype(np.int64) * len(columns.days) + column
    rows = _latest(_filtered(rows, column >= 0), "cell", state.size)
    # An offer keeps only the prices that are in its latest currency.
    priced = {name: rows[name] for name in ("offer", "time", "tie_break", "revision", "currency")}
    latest = _latest(_filtered(priced, rows["price"] > 0), "offer", len(offers))
    currency = np.zeros(len(offers), np.int64)
    currency[latest["offer"]] = latest["currency"]
    has_price = (rows["price"] > 0) & (rows["currency"] == currency[rows["offer"]])
    matrices = {}
    for name in ("price", "regular_price", "member_price", "promotion"):
        matrices[name] = np.zeros(state.shape, rows[name].dtype)
        np.put(matrices[name], rows["cell"], rows[name] * has_price)
    found = np.where(rows["sold_out"], SOLD_OUT, UNPRICED + has_price)
    np.put(state, rows["cell"], np.where(rows["revision"] == ABSENCE, GONE, found))
    is_out = _is_out(state, offers["first_day"].to_numpy() >= columns.days[0], went_earlier)
    # A whole crawl without an offer confirms that it is still gone, or has not yet come.
    state[(state == MISSED) & columns.was_whole[sources] & is_out] = GONE
    names = pa.array(currencies, pa.string()).take(currency)
    offers = offers.drop_columns("currency").append_column("currency", names)
    return Panel(offers, columns.days, state, **matrices, promotions=promotions)


def _is_out(state: Array, is_new: Array, went_earlier: Array) -> Array:
    """Return for each cell whether the offer was last found to be gone, or was never found.

    `is_new` marks the offers that were first seen within the panel's days.
    """
    places = np.where(state > MISSED, np.arange(state.shape[1], dtype=np.int32), -1)
    last = np.maximum.accumulate(places, axis=1)
    at_first = is_new | np.isin(np.arange(len(state)), went_earlier)
    return np.where(last < 0, at_first[:, None], np.take_along_axis(state, last, axis=1) == GONE)


def _latest(rows: Rows, key: str, size: int) -> Rows:
    """Return the latest row of each value of the column `key`. Those are less than `size`."""
    for name in ("time", "tie_break", "revision"):
        greatest = np.full(size, np.iinfo(rows[name].dtype).min, rows[name].dtype)
        np.maximum.at(greatest, rows[key], rows[name])
        rows = _filtered(rows, rows[name] == greatest[rows[key]])
    return rows


def _filtered(rows: Rows, kept: Array) -> Rows:
    return rows if kept.all() else {name: values[kept] for name, values in rows.items()}
