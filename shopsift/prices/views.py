"""The tables of `shopsift prices`: their days, titles and order, and what they leave out."""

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
from shopsift.records import plural

_Tables = Callable[[History, date, str], Iterator[pa.Table]]
# Each one's tables, usual grouping and title.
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
    def __init__(self, history: History, name: str, by: str | None = None) -> None:
        self.history, self.name, question = history, name, history.question
        self._tables, usual, title = _VIEWS[name]
        self.by = by or usual
        self.since = max(question.since or history.first_day, history.first_day)
        if name == "cheapest":
            self.since = history.days_before(history.last_day, question.max_age)
        elif name == "changes" and not question.since:
            self.since = history.days_before(history.last_day, _RECENT_DAYS - 1)
        # From when the history must be loaded.
        self.start = context_start(history, self.since) if name == "changes" else self.since
        period = period_of(history, self.since)
        self.title = title.format(since=self.since, until=history.last_day, period=period)

    def tables(self) -> Iterator[pa.Table]:
        """All rows, in at least one table."""
        return map(self._finished, self._tables(self.history, self.since, self.by))

    def top(self, limit: int | None) -> tuple[pa.Table, int]:
        """The rows that matter most, and how many there are in all."""
        kept, count = [], 0
        for table in self._tables(self.history, self.since, self.by):
            kept.append(table)
            count += len(table)
            if limit:
                kept = [self._ranked(pa.concat_tables(kept))[:limit]]
        return self._finished(self._ranked(pa.concat_tables(kept))), count

    def notes(self) -> Iterator[str]:
        """What a reader must know to trust the figures."""
        history, crawls = self.history, self.history.crawls(self.since)
        faults = [
            (shop, crawl.absence)
            for shop, its_crawls in crawls.items()
            for crawl in its_crawls
            if crawl.absence in (FAILED, PARTIAL)
        ]
        if faults:
            failed, total = sum(why == FAILED for _, why in faults), sum(map(len, crawls.values()))
            worst = [shop for shop, _ in Counter(shop for shop, _ in faults).most_common()]
            yield (
                f"Of {plural(total, 'crawl')}, {failed:,} failed and {len(faults) - failed:,} saw "
                f"only part of a shop ({_some(worst)}). What they missed counts as unknown."
            )
        if stale := [shop for shop, each in crawls.items() if not any(c.files for c in each)]:
            remedy = "a higher --max-age" if self.name == "cheapest" else "an earlier --since"
            yield f"No prices since {self.since} from {_some(stale)}; {remedy} takes them in."
        if loose := history.offers["product_id"].null_count:
            yield f"Not yet matched across shops: {plural(loose, 'offer')}. Run `shopsift dedup`."

    def _finished(self, table: pa.Table) -> pa.Table:
        # Reading names is slow, so it is left until the rows have been chosen.
        return with_unit_prices(table) if "min_price" in table.schema.names else table

    def _ranked(self, table: pa.Table) -> pa.Table:
        if "min_price" in table.schema.names:
            return table.sort_by([("spread_percent", "descending")])
        if "event" in table.schema.names:
            keys = pa.table({"day": table["day"], "size": pc.abs(table["change_percent"])})
            return table.take(pc.sort_indices(keys, [(n, "descending") for n in keys.schema.names]))
        return table


def _some(shops: list[str]) -> str:
    others = len(shops) - _NAMED_SHOPS
    return ", ".join(shops[:_NAMED_SHOPS]) + f" and {others:,} more" * (others > 0)
