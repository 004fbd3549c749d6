"""The views of `shopsift prices`: each one's date range, title, row order and caveats."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.catalogue.crawl_history import FAILED, PARTIAL
from shopsift.prices.change_statistics import frequency, sizes, synchronisation
from shopsift.prices.cheapest import cheapest
from shopsift.prices.events import context_start, events
from shopsift.prices.history import History
from shopsift.prices.price_index import index, period_of
from shopsift.prices.spells import spells
from shopsift.prices.unit_prices import with_unit_prices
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
_RECENT_DAYS = 7
_NAMED_SHOPS = 3


class View:
    """One statistic of a history, in one grouping. Load the history from `start` to read it."""

    def __init__(self, history: History, name: str, by: str | None = None) -> None:
        self.history, self.name, query = history, name, history.query
        self._tables, default_by, title = _VIEWS[name]
        self.by = by or default_by
        self.since = max(query.since or history.first_day, history.first_day)
        if name == "cheapest":
            self.since = history.days_before(history.last_day, query.max_age)
        elif name == "changes" and not query.since:
            self.since = history.days_before(history.last_day, _RECENT_DAYS - 1)
        # This is the first day that the view needs, which may be before the first that it shows.
        self.start = context_start(history, self.since) if name == "changes" else self.since
        period = period_of(history, self.since)
        self.title = title.format(since=self.since, until=history.last_day, period=period)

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
        history, crawls = self.history, self.history.crawls(self.since)
        incomplete = [
            (shop, crawl.absence)
            for shop, its_crawls in crawls.items()
            for crawl in its_crawls
            if crawl.absence in (FAILED, PARTIAL)
        ]
        if incomplete:
            total = sum(map(len, crawls.values()))
            failed = sum(absence == FAILED for _, absence in incomplete)
            worst = [shop for shop, _ in Counter(shop for shop, _ in incomplete).most_common()]
            partial = len(incomplete) - failed
            yield (
                f"Of {plural(total, 'crawl')}, {failed:,} failed and {partial:,} saw "
                f"only part of a shop ({_first_of(worst)}). What they missed counts as unknown."
            )
        if stale := [shop for shop, each in crawls.items() if not any(c.files for c in each)]:
            remedy = "a higher --max-age" if self.name == "cheapest" else "an earlier --since"
            yield f"No prices since {self.since} from {_first_of(stale)}; {remedy} takes them in."
        if unmatched := history.offers["product_id"].null_count:
            count = plural(unmatched, "offer")
            yield f"Not yet matched across shops: {count}. Run `shopsift dedup`."

    def _finished(self, table: pa.Table) -> pa.Table:
        # Parsing names is slow, so unit prices are added only after the rows have been chosen.
        return with_unit_prices(table) if "min_price" in table.schema.names else table

    def _ranked(self, table: pa.Table) -> pa.Table:
        if "min_price" in table.schema.names:
            return table.sort_by([("spread_percent", "descending")])
        if "event" in table.schema.names:
            keys = pa.table({"day": table["day"], "size": pc.abs(table["change_percent"])})
            return table.take(pc.sort_indices(keys, [(n, "descending") for n in keys.schema.names]))
        return table


def _first_of(shops: list[str]) -> str:
    others = len(shops) - _NAMED_SHOPS
    return ", ".join(shops[:_NAMED_SHOPS]) + f" and {others:,} more" * (others > 0)
