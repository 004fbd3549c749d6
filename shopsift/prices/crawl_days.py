"""The days on which each crawl read its shop, which become the columns of a panel."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from shopsift.catalogue.crawl_history import WHOLE, Crawl
from shopsift.prices.panel import Array
from shopsift.store.calendar import Calendar, day_number

# A column's sort key has the day above these bits, and the crawl's turn within them.
_TURN_BITS = 20


class CrawlDay(NamedTuple):
    """One day of one crawl."""

    crawl: Crawl
    day: date
    # This is the number of the shop's crawls that began their work earlier that day.
    turn: int
    is_last: bool


def crawl_days(crawls: Sequence[Crawl], calendar: Calendar) -> list[CrawlDay]:
    """Return the days of one shop's crawls in order. One that stored nothing has its first day."""
    begun = []
    for crawl in crawls:
        times = sorted((each.began for each in crawl.readings), reverse=True) or [crawl.began]
        days = {calendar.day_of(time): time for time in times}
        begun += [(time, crawl, day, day == max(days)) for day, time in days.items()]
    found, turns = [], Counter[date]()
    for _, crawl, day, is_last in sorted(begun, key=lambda each: each[0]):
        found.append(CrawlDay(crawl, day, turns[day], is_last))
        turns[day] += 1
    return found


class Columns:
    """The columns of the panels that begin on one day, and the crawls that end in each.

    A column is a day or, with `every_crawl`, one of a shop's crawls on that day. `sources` has, for
    each of the `crawl_days`, the number of its shop's source, which is less than `source_count`.
    """

    def __init__(
        self,
        crawl_days: Sequence[CrawlDay],
        sources: Array,
        source_count: int,
        since: date,
        *,
        every_crawl: bool,
    ) -> None:
        day, turn = np.array([(day_number(each.day), each.turn) for each in crawl_days]).T
        kept = day >= day_number(since)
        keys = day << _TURN_BITS | turn * every_crawl
        slots, places = np.unique(keys[kept], return_inverse=True)
        self.days: Array = slots >> _TURN_BITS
        # For each crawl day, these are its column and that of its crawl's last day, or else -1.
        self.of = np.full(len(day), -1)
        self.of[kept] = places
        ends = [n for n, each in enumerate(crawl_days) if each.is_last and kept[n]]
        last_columns = {id(crawl_days[n].crawl): self.of[n] for n in ends}
        self.last_of = np.array([last_columns.get(id(each.crawl), -1) for each in crawl_days])
        # For each source and column, these say whether a crawl ended, and whether a whole one did.
        self.ended, self.was_whole = np.zeros((2, source_count, len(slots)), bool)
        self.ended[sources[ends], self.of[ends]] = True
        whole = [n for n in ends if crawl_days[n].crawl.outcome == WHOLE]
        self.was_whole[sources[whole], self.of[whole]] = True
