"""What a cell's format adds to its number: a currency, leading zeros, or that it is a date."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Any

from shopsift.importers.tables.heading_words import currency_in
from shopsift.importers.tables.values import Amount

# This is a row's number, from 1, and its cells.
SheetRow = tuple[int, list[Any]]
# Such a function gives the cell that a number is.
NumberFormat = Callable[[float], Any]

# No spreadsheet has more columns.
MOST_COLUMNS = 16_384
_EPOCHS = {False: datetime.fromisoformat("1899-12-30"), True: datetime.fromisoformat("1904-01-01")}
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')


def plain_number(number: float) -> float:
    """Return a number as a spreadsheet shows it, with at most 15 digits and no ".0"."""
    return int(number) if number.is_integer() and abs(number) < 1e15 else float(f"{number:.15g}")


@lru_cache(maxsize=1024)
def number_format(code: str, *, is_from_1904: bool = False) -> NumberFormat:
    """Return the function for a format such as `#,##0.00 "€"`, `0000000000000` or `dd.mm.yyyy`."""
    first = code.split(";")[0]
    bare = _LITERAL.sub("", first).strip()
    shown = _LITERAL.sub(lambda match: match[1] or match[2] or match[3] or "", first)
    if sign := currency_in(re.sub(r"[#0?,]+(?:\.[#0]+)?", " ", shown)):
        return partial(Amount, currency=sign)
    if re.search("[dmyhs]", bare, re.IGNORECASE) and not re.search("[#0?]{2}|General", bare):
        return partial(_date, _EPOCHS[is_from_1904])
    if "%" in bare:
        return percentage
    if re.fullmatch("0{2,}", bare):
        return partial(_padded, len(bare))
    return plain_number


def percentage(number: float) -> str:
    return f"{plain_number(number * 100)}%"


def _padded(width: int, number: float) -> Any:
    whole = plain_number(number)
    return f"{whole:0{width}}" if isinstance(whole, int) and len(str(whole)) < width else whole


def _date(epoch: datetime, days: float) -> Any:
    try:
        return epoch + timedelta(seconds=round(days * 86_400))
    except (OverflowError, ValueError):
        return plain_number(days)
