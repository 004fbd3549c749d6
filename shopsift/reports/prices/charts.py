"""Lines over time, laid out for the `lines` macro of `parts.html`; and a product's as such."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from shopsift.prices.panel import NO_CRAWL, PRICED, Panel

_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 392, 10, 150
# As many as the page has colours.
MOST_LINES = 6


class Line(NamedTuple):
    label: str
    # None breaks the line.
    points: list[tuple[date, float | None]]


class Chart(NamedTuple):
    caption: str
    # Each line's label and SVG path.
    paths: list[tuple[str, str]]
    # Places on the axes, with their labels.
    days: list[tuple[float, str]]
    levels: list[tuple[float, str]]


def charts_of(panel: Panel, product: int) -> Iterator[Chart]:
    name = panel.offers["name"][int(np.searchsorted(panel.product, product))].as_py()
    for currency, lines in lines_of(panel, product).items():
        yield chart(f"{name}, {currency}" if currency else name, lines, in_steps=True)


def lines_of(panel: Panel, product: int) -> dict[str | None, list[Line]]:
    """For each currency, each offer's price on the days when its shop was crawled."""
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
    """Some line must have a value. `in_steps`, a value holds until the next."""
    if len(lines) > MOST_LINES:
        caption, lines = f"{caption} ({MOST_LINES} of {len(lines):,})", lines[:MOST_LINES]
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
            # A stroke of no length shows a lone sighting as a dot.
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
    """A few round numbers that enclose the values."""
    low, high = min(values), max(values)
    if high - low <= high / 1000:
        low, high = low * 0.99, high * 1.01 or 1
    power = 10.0 ** floor(log10((high - low) / 4))
    step = next(power * n for n in (1, 2, 5, 10) if power * n >= (high - low) / 4)
    return [step * n for n in range(floor(low / step), ceil(high / step) + 1)]
