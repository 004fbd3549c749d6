"""Lays out line charts of prices over time, for the `lines` macro of `parts.html` to draw."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import groupby
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from shopsift.prices.panel import Panel
from shopsift.reports.prices.shop_lines import (
    MAX_LINES,
    OfferHistory,
    ShopLine,
    daily_values,
    points_of,
    shop_lines,
)
from shopsift.text import as_text

# The edges of the plot, within the macro's SVG view box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 392, 10, 150


class Line(NamedTuple):
    label: str
    # A value of None breaks the line.
    points: Sequence[tuple[date, float | Decimal | None]]
    is_own: bool = False


class Chart(NamedTuple):
    caption: str
    # Each line's label and SVG path.
    paths: list[tuple[str, str]]
    # The ticks of the x axis and of the y axis, each as its coordinate and its label.
    days: list[tuple[float, str]]
    levels: list[tuple[float, str]]
    # For each line, these are the places at which a price begins, each with its day and price.
    marks: list[list[tuple[float, float, str]]]
    # This is the number of the user's own line, which is dashed and lies over the others.
    own: int | None


def charts_of(panel: Panel, product: int, own_shop: str | None = None) -> Iterator[Chart]:
    """Yield a chart of the product's prices for each of its currencies."""
    start, end = np.searchsorted(panel.product, [product, product + 1])
    offers, values = panel.offers[start:end].to_pylist(), daily_values(panel)[start:end]
    histories = (
        OfferHistory(offer, offer["currency"], points_of(panel.days, its))
        for offer, its in zip(offers, values, strict=True)
    )
    for currency, lines in shop_lines(histories, own_shop).items():
        caption = ", ".join(filter(None, (offers[0]["name"], currency)))
        yield chart(caption, drawn(lines), write_price=as_text)


def drawn(lines: Sequence[ShopLine]) -> list[Line]:
    return [Line(each.shop, each.points, each.is_own) for each in lines]


def chart(
    caption: str,
    lines: Sequence[Line],
    *,
    write_price: Callable[[Decimal], str] | None = None,
    write_day: Callable[[date], str] = str,
) -> Chart:
    """Lay out the lines, of which at least one must have a value.

    With `write_price`, the values are prices: each holds until the next, and has a mark.
    """
    if len(lines) > MAX_LINES:
        caption, lines = f"{caption} ({MAX_LINES} of {len(lines):,})", lines[:MAX_LINES]
    days = [day for line in lines for day, _ in line.points]
    first, span = min(days), (max(days) - min(days)).days
    ticks = _ticks([float(it) for line in lines for _, it in line.points if it is not None])

    def x(day: date) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (day - first).days / max(span, 1), 1)

    def y(value: float | Decimal) -> float:
        share = (float(value) - ticks[0]) / (ticks[-1] - ticks[0])
        return round(_BOTTOM - (_BOTTOM - _TOP) * share, 1)

    def path(line: Line) -> Iterator[str]:
        for _, run in groupby(line.points, lambda point: point[1] is None):
            places = [(x(day), y(value)) for day, value in run if value is not None]
            # A stroke of no length shows a lone observation as a dot.
            yield from (f"M{left} {top}h0" for left, top in places[:1])
            yield from (f"H{a}V{b}" if write_price else f"L{a} {b}" for a, b in places[1:])

    def marks(line: Line) -> Iterator[tuple[float, float, str]]:
        for price, run in groupby(line.points, lambda point: point[1]):
            if write_price and price is not None:
                day, _ = next(run)
                yield x(day), y(price), f"{write_day(day)}: {write_price(Decimal(price))}"

    levels = [f"{tick:.12g}" for tick in ticks]
    levels = [write_price(Decimal(each)) for each in levels] if write_price else levels
    marked = sorted({first + timedelta(span * half // 2) for half in range(3)})
    return Chart(
        caption,
        [(line.label, "".join(path(line))) for line in lines],
        [(x(day), write_day(day)) for day in marked],
        list(zip(map(y, ticks), levels, strict=True)),
        [list(marks(line)) for line in lines],
        next((number for number, line in enumerate(lines) if line.is_own), None),
    )


def _ticks(values: list[float]) -> list[float]:
    """Return a few evenly spaced round numbers that enclose the values."""
    low, high = min(values), max(values)
    if high - low <= high / 1000:
        low, high = low * 0.99, high * 1.01 or 1
    # Steps are whole cents, unless the values themselves are smaller than one.
    power = max(10.0 ** floor(log10((high - low) / 4)), 0.01 * (low >= 0.1))
    step = next(power * n for n in (1, 2, 5, 10) if power * n >= (high - low) / 4)
    return [step * n for n in range(floor(low / step), ceil(high / step) + 1)]
