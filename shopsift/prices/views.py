"""The views of `shopsift prices`: each one's date range, title, row order and caveats."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.catalogue.crawl_history import FAILED, WHOLE
from shopsift.catalogue.unit_prices import with_unit_prices
from shopsift.importers.class_tables import folded
from shopsift.prices.change_statistics import frequency, sizes, synchronisation
from shopsift.prices.cheapest import cheapest
from shopsift.prices.events import context_start, events
from shopsift.prices.history import History
from shopsift.prices.panel import as_days
from shopsift.prices.price_index import index, period_of, weights_of
from shopsift.prices.spells import spells
from shopsift.store.offer_states import MAX_AGE, State
from shopsift.text import plural

_Tables = Callable[[History, date, str], Iterator[pa.Table]]
# Each view has a function that yields its tables, a default grouping and a title.
_VIEWS: dict[str, tuple[_Tables, str, str]] = {
    "cheapest": (cheapest, "product", "Cheapest offers on {until}"),
    "changes": (events, "offer", "Changes from {since} to {until}"),
    "spells": (spells, "shop", "How long prices lasted, {since} to {until}"),
    "frequency": (frequency, "shop", "How often prices changed, {since} to {until}"),
    "sizes": (sizes, "shop", "By how much prices changed, {since} to {until}"),
    "sync": (synchronisation, "shop", "Shops changing on the same day, {since} to {until}"),
    "index": (index, "all", "Price index by {period}, {since} to {until}"),
}
# These views must know of a sale that began before their first day.
_ABOUT_SALES = ("changes", "frequency", "sizes", "sync")
_RECENT_DAYS = 7
_MAX_NAMES = 3


class View:
    """One statistic of a history, in one grouping.

    To read `cheapest`, open the history with states. To read another, load it from `start`.
    """

    def __init__(self, history: History, name: str, by: str | None = None) -> None:
        self.history, self.name, query = history, name, history.query
        self._tables, default_by, title = _VIEWS[name]
        self.by = by or default_by
        self.since = max(query.since or history.first_day, history.first_day)
        until = str(history.last_day)
        if name == "cheapest":
            max_age = MAX_AGE if query.max_age is None else query.max_age
            self.since = history.days_before(history.last_day, max_age)
            # An offer's age is measured from the store's latest day, whichever shops are chosen.
            until = as_days(history.offers["latest_day"][:1].to_numpy())[0].as_py()
        elif name == "changes" and not query.since:
            self.since = history.days_before(history.last_day, _RECENT_DAYS - 1)
        # This is the first day that the view needs, which may be before the first that it shows.
        self.start = context_start(history, self.since) if name in _ABOUT_SALES else self.since
        period = period_of(history, self.since)
        self.title = title.format(since=self.since, until=until, period=period)
        if name == "index" and query.is_weighted(self.by):
            self.title += f", weighted by {query.stratum}"

    def tables(self) -> Iterator[pa.Table]:
        """Yield all rows, in one or more tables."""
        return map(self._finished, self._tables(self.history, self.since, self.by))

    def top(self, limit: int | None) -> tuple[pa.Table, int]:
        """Return up to `limit` rows, the most notable first, and the number of rows in all."""
        kept, count = [], 0
        for table in self._tables(self.history, self.since, self.by):
            kept.append(table)
            count += len(table)
            if limit:
                kept = [self._ranked(pa.concat_tables(kept))[:limit]]
        return self._finished(self._ranked(pa.concat_tables(kept))), count

    def notes(self) -> Iterator[str]:
        """Yield warnings about missing data, which a reader needs in order to judge the figures."""
        history, days = self.history, self.history.crawl_days(self.since)
        ended = [(shop, d.crawl.outcome) for shop in days for d in days[shop] if d.is_last]
        if incomplete := [(shop, outcome) for shop, outcome in ended if outcome != WHOLE]:
            failed = sum(outcome == FAILED for _, outcome in incomplete)
            worst, partial = _first_of(shop for shop, _ in incomplete), len(incomplete) - failed
            yield (
                f"Of {plural(len(ended), 'crawl')}, {failed:,} failed and {partial:,} saw "
                f"only part of a shop ({worst}). What they missed counts as unknown."
            )
        if self.name == "cheapest":
            yield from self.stale_notes()
        elif silent := [shop for shop in days if not any(d.crawl.has_offers for d in days[shop])]:
            shops = _first_of(silent)
            yield f"No prices since {self.since} from {shops}; an earlier --since takes them in."
        if history.next_day and not history.query.until:
            yield f"Prices from {history.next_day} on do not count yet; --until takes them in."
        if unmatched := history.offers["product_id"].null_count:
            count = plural(unmatched, "offer")
            yield f"Not yet matched across shops: {count}. Run `shopsift dedup`."
        yield from self._class_notes()

    def _class_notes(self) -> Iterator[str]:
        selection, query = self.history.selection, self.history.query
        if selection.unclassified:
            yield f"Left out for want of a class: {plural(selection.unclassified, 'offer')}."
        if unused := [key.value for key in selection.unused_classes]:
            yield f"In the table of classes, no offer fits {_first_of(unused)}."
        if self.name == "index" and query.is_weighted(self.by):
            weights = weights_of(self.history)
            if bare := [name or "(none)" for name, weight in weights.items() if weight is None]:
                yield f"Left out of the weighted index for want of a weight: {_first_of(bare)}."
            found = {folded(name or "") for name in weights}
            if idle := [name for name in query.weights or () if name not in found]:
                yield f"No offers in {_first_of(idle)}, so the other weights are scaled up."

    def stale_notes(self) -> Iterator[str]:
        offers = self.history.offers
        if shops := offers["shop"].filter(pc.equal(offers["state"], State.STALE.value)).to_pylist():
            yield (
                f"Stale: {plural(len(shops), 'offer')} of {_first_of(shops)}. "
                "A stale price counts only for a product that has no current offer."
            )

    def _finished(self, table: pa.Table) -> pa.Table:
        # Parsing names is slow, so unit prices are added only after the rows have been chosen.
        return with_unit_prices(table) if "min_price" in table.schema.names else table

    def _ranked(self, table: pa.Table) -> pa.Table:
        if "min_price" in table.schema.names:
            return table.sort_by([("state", "ascending"), ("spread_percent", "descending")])
        if "event" in table.schema.names:
            keys = pa.table({"day": table["day"], "size": pc.abs(table["change_percent"])})
            return table.take(pc.sort_indices(keys, [(n, "descending") for n in keys.schema.names]))
        return table


def _first_of(mentions: Iterable[str]) -> str:
    """Return the few names that are mentioned most."""
    names = [name for name, _ in Counter(mentions).most_common()]
    others = len(names) - _MAX_NAMES
    return ", ".join(names[:_MAX_NAMES]) + f" and {others:,} more" * (others > 0)
