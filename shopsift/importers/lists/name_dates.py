"""When a list's prices held, by the date in its file's name."""

import re
from calendar import monthrange
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from shopsift.importers.lists.file_names import dates_in
from shopsift.importers.lists.month_names import months_named
from shopsift.store.calendar import Calendar

# A later date than this is a mistake, or no date of the prices.
_FARTHEST = timedelta(days=90)
# A list that names no year may come this long before its month.
_NOTICE = timedelta(days=31)
# Of two months without a year, one that is this far behind the other is rather ahead of it.
_HALF_A_YEAR = timedelta(days=183)
_DAY_AND_MONTH = re.compile(r"(\d\d?)(\D*)(\d\d?)\2(20\d\d)(?!\d)|(\d\d?)(\.)(\d\d?)\.(\d\d)(?!\d)")


class Period(NamedTuple):
    """The first and the last day that a name may mean."""

    first: date
    last: date
    has_year: bool = True


class Version(NamedTuple):
    """An imported file of the same list."""

    stem: str
    imported_at: datetime
    # This is the time of its rows, unless they had their own dates or one that the user gave.
    held_at: datetime | None


def time_by_name(
    stem: str, versions: Sequence[Version], calendar: Calendar, now: datetime
) -> datetime | None:
    """Return when the prices of a file held, or None if its name does not say.

    That is the last day that the name may mean, and no later than now unless it names one day. The
    time is then moved as far as is needed to keep the list's versions in the order of their names.
    """
    today = calendar.day_of(now)
    day_first = _are_days_first(each.stem for each in versions)
    if not (own := period_of(stem, today, day_first=day_first)):
        return None
    if own.has_year and (own.last < today or today < own.first == own.last):
        time = calendar.start_of(own.last)
    else:
        time = now
    earlier, later = [], []
    for each in versions:
        other = period_of(each.stem, calendar.day_of(each.imported_at), day_first=day_first)
        if other and _is_later(other, own):
            later.append(each.held_at or calendar.start_of(other.first))
        elif other and each.held_at:
            earlier.append(each.held_at)
    if later and time >= min(later):
        time = min(calendar.start_of(own.first), min(later) - timedelta(seconds=1))
    return max([time, *(each for each in earlier if not later or each < min(later))])


def _is_later(one: Period, other: Period) -> bool:
    is_sure = one.has_year or other.has_year or one.first - other.first < _HALF_A_YEAR
    return is_sure and one.first > other.first


def period_of(stem: str, today: date, *, day_first: bool | None = None) -> Period | None:
    """Return the days that a name may mean, or None unless it has just one day or month."""
    found = [each for text in dates_in(stem) if (each := _readings(text, day_first))]
    if len(found) != 1:
        return None
    periods = []
    for year, month, day in found[0]:
        with suppress(ValueError):
            ahead = today + _NOTICE
            full_year = year or ahead.year - (month > ahead.month)
            days = (day, day) if day else (1, monthrange(full_year, month)[1])
            first, last = (date(full_year, month, each) for each in days)
            periods.append(Period(first, last, bool(year)))
    periods = [each for each in periods if each.first <= today] or periods
    if not periods or min(periods).first > today + _FARTHEST:
        return None
    return min(periods)._replace(last=max(periods).last)


def _readings(text: str, day_first: bool | None) -> list[tuple[int, int, int]]:
    """Return each year, month and day that a date may mean, with 0 for what it does not say."""
    months = [month for word in re.findall(r"[^\W\d_]+", text) for month in months_named(word)]
    text = re.sub(r"^\D+", "", text)
    if months:
        numbers = list(map(int, re.findall(r"\d+", text)))
        year = next((each for each in numbers if each >= 2000), 0)
        days = [each for each in numbers if each != year]
        if not year and len(days) > 1:
            year = 2000 + days[1]
        # Without a year, the number in `nov26` may be either the day or the year.
        return [(year, month, days[0] if year and days else 0) for month in months]
    if re.search(r"[^\W\d_tzгa]", text[:10].lower()):
        return []  # It is a week or a quarter.
    if match := re.match(r"(20\d\d)(?:\D(\d\d?)\D(\d\d?)|([01]\d)([0-3]\d))", text):
        year, month, day = map(int, filter(None, match.groups()))
        if month <= 12:
            return [(year, month, day)]
    if re.fullmatch(r"(?:20\d\d\D?\d\d?|\d\d?\D?20\d\d)\D*", text):
        month_text, year_text = sorted(re.findall(r"20[0-4]\d|\d\d?", text), key=len)[:2]
        return [(int(year_text), int(month_text), 0)]
    if not (match := _DAY_AND_MONTH.match(text)):
        return []
    day, month, year = (int(each) for each in match.groups() if each and each.isdigit())
    year = 2000 + year % 2000
    if "." in (match[2], match[6]):
        day_first = month <= 12
    both = [(year, month, day), (year, day, month)]
    return both if day_first is None or max(day, month) > 12 else [both[not day_first]]


def _are_days_first(stems: Iterable[str]) -> bool | None:
    """Return whether names such as `28-11-2026` all start with the day, or None if in doubt."""
    dates = (_DAY_AND_MONTH.match(text) for stem in stems for text in dates_in(stem))
    pairs = [(int(each[1]), int(each[3])) for each in dates if each and each[1]]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None
