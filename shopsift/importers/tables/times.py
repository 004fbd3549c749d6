"""Parses a table's dates and periods. One that is in doubt raises `InputError`."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from shopsift.errors import InputError
from shopsift.importers.tables.values import read_text
from shopsift.records import now

_DAY_FIRST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)\b,?\s*(.*)")
_NAMED_MONTH = re.compile(
    r"(?P<before>\d\d?)?[. -]*(?P<month>[^\W\d]{3,})[. -]*"
    r"(?:(?P<after>\d\d?),? )?(?P<year>\d{4}|\d\d)"
)
_MONTHS = """jan|jaan|янв feb|veeb|фев mar|mär|мар apr|апр may|mai|ма jun|juun|июн jul|juul|июл
    aug|авг sep|сен oct|okt|окт nov|ноя dec|dets|дек"""
_SINCE = re.compile(r"(?i)(?:from|alates|с|от|ab|von|no|nuo) ")
_UNTIL = re.compile(r"(?i)\b(?:until|till|to|kuni|до|по|bis|līdz|iki) ")
_EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")


def read_time(cell: Any, *, day_first: bool | None = None, zone: tzinfo = UTC) -> datetime:
    """Return a date or a time in UTC. One that names no zone is in `zone`.

    `day_first` says how to read a date such as 01/02/2026, which is refused without it.
    """
    text = _with_numbered_month(str(cell).strip())
    if re.fullmatch(r"[2-7]\d{4}(?:[.,]\d+)?", text):
        text = (_EXCEL_EPOCH + timedelta(days=float(text.replace(",", ".")))).isoformat()
    elif re.fullmatch(r"\d{14}", text):
        text = f"{text[:8]}T{text[8:]}"
    elif match := _DAY_FIRST.fullmatch(text):
        day, mark, month, year = int(match[1]), match[2], int(match[3]), match[4]
        if mark == "/" and day <= 12 and month <= 12 and day != month and day_first is None:
            raise InputError(
                f"the date {text} may start with the day or the month: write it as {year}-MM-DD"
            )
        if mark == "/" and (month > 12 or day_first is False):
            day, month = month, day
        text = f"{year if len(year) == 4 else '20' + year}-{month:02}-{day:02} {match[5]}".strip()
    text = re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", re.sub(r"[ T](\d:)", r" 0\1", text))
    try:
        time = datetime.fromisoformat(text)
        time = time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"{str(cell)[:40]} is not a date such as 2026-01-31 or 31.01.2026"
        ) from None
    return time.replace(microsecond=0)


def read_sighting(cell: Any, *, day_first: bool | None = None, zone: tzinfo = UTC) -> datetime:
    """Return the time at which a price was observed, refusing one far in the future.

    A mistyped year would otherwise stay the offer's latest observation for ever.
    """
    time = read_time(cell, day_first=day_first, zone=zone)
    if time > now() + timedelta(days=90):
        raise InputError(f"the date {str(cell)[:40]} is over 90 days in the future")
    return time


def ends_of(period: Any) -> tuple[str, str]:
    """Return the start and the end of a period, such as `start/end` or "until end"."""
    # Facebook's template writes a whole day as `2026-01-31T0:00-23:59`.
    text = re.sub(r"T0?0:00-23:59", "", read_text(period) or "")
    text = _UNTIL.sub("/", text)
    if since := _SINCE.match(text):
        text = text[since.end() :] + ("" if "/" in text else "/")
    match = re.fullmatch(r"(.{8,}?)\s*(?:/| [-–] |–|(?<=\.\d{4})-)\s*(\d.{7,}|)", text)
    return (match[1], match[2]) if match else ("", text.lstrip("/"))


def is_within(
    time: datetime, start: Any, end: Any, *, day_first: bool | None = None, zone: tzinfo = UTC
) -> bool:
    """Return whether a time is between two cells, either of which may be empty.

    An end with no time of day includes its whole day. A bad date raises `InputError`.
    """
    if read_text(start) and time < read_time(start, day_first=day_first, zone=zone):
        return False
    if not read_text(end):
        return True
    last = read_time(end, day_first=day_first, zone=zone).astimezone(zone)
    if (last.hour, last.minute) == (0, 0):
        return time.astimezone(zone).date() <= last.date()
    return time <= last


def _with_numbered_month(text: str) -> str:
    """Return "5 Jan 2026", "5. jaanuar 2026" and "Jan 5, 2026" as "5.1.2026"."""
    match = _NAMED_MONTH.match(text)
    name = match["month"].lower() if match else ""
    for number, starts in enumerate(_MONTHS.split(), start=1):
        if match and name.startswith(tuple(starts.split("|"))):
            day = match["before"] or match["after"]
            return f"{day}.{number}.{match['year']}{text[match.end() :]}"
    return text


def days_come_first(cells: Iterable[Any]) -> bool | None:
    """Return whether the unambiguous dates start with the day, or None unless they agree."""
    dates = filter(None, (_DAY_FIRST.fullmatch(str(cell).strip()) for cell in cells))
    orders = {int(date[1]) > 12 for date in dates if max(int(date[1]), int(date[3])) > 12}
    return orders.pop() if len(orders) == 1 else None
