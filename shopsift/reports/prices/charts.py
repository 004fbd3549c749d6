"""Lays out line charts of prices over time, for the `lines` macro of `parts.html` to draw."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from shopsift.prices.panel import NO_CRAWL, PRICED, Panel

# The edges of the plot, within the macro's SVG view box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 392, 10, 150
# The style sheets have this many line colours.
_MAX_LINES = 6


class Line(NamedTuple):
    label: str
    # A value of None breaks the line.
    points: list[tuple[date, float | None]]


class Chart(NamedTuple):
    caption: str
    # Each line's label and SVG path.
    paths: list[tuple[str, str]]
    # The ticks of the x axis and of the y axis, each as its coordinate and its label.
    days: list[tuple[float, str]]
    levels: list[tuple[float, str]]


def charts_of(panel: Panel, product: int) -> Iterator[Chart]:
    """Yield a chart of the product's prices for each of its currencies."""
    name = panel.offers["name"][int(np.searchsorted(panel.product, product))].as_py()
    for currency, lines in lines_of(panel, product).items():
        yield chart(f"{name}, {currency}" if currency else name, lines, in_steps=True)


def lines_of(panel: Panel, product: int) -> dict[str | None, list[Line]]:
    """Return a line for each of the product's offers that has a price, grouped by currency.

    A line has a point for each day on which the offer was seen, gone or missed.
    """
    lines: dict[str | None, list[Line]] = {}
    days = panel.days.astype("datetime64[D]").tolist()
    for row in np.flatnonzero((panel.product == product) & (panel.state == PRICED).any(axis=1)):
        (offer,) = panel.offers.slice(row, 1).to_pylist()
        points = [
            (day, float(price) / 1e6 if state == PRICED else None)
            for day, state, price in zip(days, panel.state[row], panel.price[row], strict=True)
            if state != NO_CRAWL
        ]
        lines.setdefault(offer["currency"], []).append(Line(offer["shop"], points))
    return lines


def chart(caption: str, lines: Sequence[Line], *, in_steps: bool = False) -> Chart:
    """Lay out the lines, of which at least one must have a value.

    With `in_steps`, a value is drawn as holding until the next one.
    """
    if len(lines) > _MAX_LINES:
        caption, lines = f"{caption} ({_MAX_LINES} of {len(lines):,})", lines[:_MAX_LINES]
    days = [day for line in lines for day, _ in line.points]
    first, span = min(days), (max(days) - min(days)).days
    ticks = _ticks([value for line in lines for _, value in line.points if value is not None])

    def x(day: date) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (day - first).days / max(span, 1), 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    def path(line: Line) -> Iterator[str]:
        for _, run in groupby(line.points, lambda point: point[1] is None):
            places = [(x(day), y(value)) for day, value in run if value is not None]
            # A stroke of no length shows a lone observation as a dot.
            yield from (f"M{left} {top}h0" for left, top in places[:1])
            yield from (f"H{a}V{b}" if in_steps else f"L{a} {b}" for a, b in places[1:])

    marked = sorted({first + timedelta(span * half // 2) for half in range(3)})
    return Chart(
        caption,
        [(line.label, "".join(path(line))) for line in lines],
        [(x(day), str(day)) for day in marked],
        [(y(tick), f"{tick:.8g}") for tick in ticks],
    )


def _ticks(values: list[float]) -> list[float]:
    """Return a few evenly spaced round numbers that enclose the values."""
    low, high = min(values), max(values)
    if high - low <= high / 1000:
        low, high = low * 0.99, high * 1.01 or 1
    power = 10.0 ** floor(log10((high - low) / 4))
    step = next(power * n for n in (1, 2, 5, 10) if power * n >= (high - low) / 4)
    return [step * n for n in range(floor(low / step), ceil(high / step) + 1)]
