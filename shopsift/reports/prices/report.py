"""The HTML report of `shopsift prices`, which has all its views, with charts."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.prices.change_statistics import BINS
from shopsift.prices.history import History
from shopsift.prices.panel import PRICED
from shopsift.prices.views import View
from shopsift.reports.html import render
from shopsift.reports.prices.charts import Chart, Line, chart, charts_of
from shopsift.reports.prices.formatting import format_table
from shopsift.store.own_shop import own_shop

_CHARTED_PRODUCTS = 6
_INDICES = {"geks_jevons": "GEKS-Jevons", "jevons": "Jevons", "chained_jevons": "chained Jevons"}


def as_page(history: History, by: str | None, limit: int | None) -> str:
    """Return the report's HTML. `by` groups the statistics, and `limit` caps each table's rows."""
    by, query = by or "shop", history.query
    views = {name: View(history, name) for name in ("cheapest", "changes", "index")}
    views |= {name: View(history, name, by) for name in ("spells", "frequency", "sizes", "sync")}
    if by != "product":
        views["standing"] = View(history, "cheapest", by)
    history.load(min(view.start for view in views.values()))
    tops = {name: view.top(None if name == "index" else limit) for name, view in views.items()}
    overall, _ = tops["index"]
    sizes, _ = View(history, "sizes", "all").top(None)
    filters = [*query.shops, *query.products, *query.categories, query.name]
    return render(
        "prices.html",
        since=views["index"].since,
        history=history,
        filters=list(filter(None, filters)),
        notes=[*views["index"].notes(), *views["cheapest"].stale_notes()],
        by=by,
        titles={name: view.title for name, view in views.items()},
        tables={name: (format_table(table), count) for name, (table, count) in tops.items()},
        indices=list(_index_charts(history, overall, by)),
        products=_product_charts(history, views["index"].since),
        bins=[_bin_label(name) for name in BINS],
        sizes={row["kind"]: [row[name] for name in BINS] for row in sizes.to_pylist()},
    )


def _index_charts(history: History, overall: pa.Table, by: str) -> Iterator[Chart]:
    if not overall:
        return
    rows = overall.to_pylist()
    yield chart("All offers", [_line(label, rows, name) for name, label in _INDICES.items()])
    if by in ("shop", "category", "class"):
        groups = defaultdict(list)
        for table in View(history, "index", by).tables():
            for row in table.to_pylist():
                groups[row[by] or "(none)"].append(row)
        largest = sorted(groups, key=lambda name: -max(row["offers"] for row in groups[name]))
        lines = [_line(name, groups[name], "geks_jevons") for name in largest]
        yield chart(f"GEKS-Jevons by {by}", lines)


def _line(label: str, rows: list[dict[str, Any]], column: str) -> Line:
    return Line(label, [(date.fromisoformat(row["period"]), row[column]) for row in rows])


def _product_charts(history: History, since: date) -> list[Chart]:
    """Return price charts of the products that the most shops have sold."""
    best: list[tuple[int, list[Chart]]] = []
    own = own_shop(history.store)
    for panel in history.panels(since):
        sold = np.flatnonzero((panel.state == PRICED).any(axis=1))
        shops = np.bincount(panel.product[sold[starts(panel.seller[sold])]])
        for product in np.argsort(-shops, kind="stable")[:_CHARTED_PRODUCTS]:
            if len(best) < _CHARTED_PRODUCTS or shops[product] > best[-1][0]:
                best.append((shops[product], list(charts_of(panel, product, own))))
                best = heapq.nlargest(_CHARTED_PRODUCTS, best, key=lambda each: each[0])
    return [each for _, charts in best for each in charts]


def _bin_label(name: str) -> str:
    direction, low, _ = name.split("_")
    return f"{'−' if direction == 'fall' else '+'}{low}"
