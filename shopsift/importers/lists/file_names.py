"""The name of a list, which is its file's name without what changes from version to version."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from shopsift.importers.formats import is_html_name
from shopsift.importers.lists.month_names import month_pattern
from shopsift.text import printable

_GAP = r"[\s._,–—-]"
_YEAR, _MONTH, _DAY = r"20[0-4]\d", r"(?:1[0-2]|0?[1-9])", r"(?:3[01]|[12]\d|0?[1-9])"
_MM, _DD = r"(?:1[0-2]|0[1-9])", r"(?:3[01]|[12]\d|0[1-9])"
_NTH_DAY = rf"{_DAY}(?:st|nd|rd|th)?"
_CLOCK = (
    rf"(?:(?:{_GAP}?t|{_GAP}(?:at|kell|в){_GAP}|{_GAP}*)[0-2]?\d(?:[._:-]?[0-5]\d){{1,2}}"
    rf"(?:\.?\d{{3}})?(?:z|{_GAP}?[ap]m)?)?"
)


def _word(pattern: str) -> str:
    """Return a pattern for a whole word. A capital letter begins a word, as in `HinnadMai`."""
    return rf"(?:(?<![^\W\d_])|(?-i:(?<=[a-zа-я])(?=[A-ZА-Я])))(?:{pattern})(?![^\W\d_])"


_PERIOD = rf"{_word('weeks?|wk?|n[äa]dal|неделя|q|kv|kvartal|кв|квартал')}{_GAP}*[0-5]?\d"
# The longer forms come first.
_DATES = (
    rf"(?:{_YEAR}{_GAP}*)?(?:{_NTH_DAY}{_GAP}*)?{_word(month_pattern())}"
    rf"(?:{_GAP}*{_NTH_DAY}(?!\d))?(?:{_GAP}*(?:{_YEAR}|\d\d){_CLOCK})?",
    rf"(?:{_YEAR}{_GAP}*)?{_PERIOD}(?:{_GAP}+{_YEAR})?",
    rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}{_CLOCK}",
    rf"{_DAY}{_GAP}{_DAY}{_GAP}(?:{_YEAR}|\d\d){_CLOCK}",
    rf"(?:{_YEAR}{_MM}{_DD}|{_DD}{_DD}{_YEAR}|\d\d{_MM}{_DD}|{_DD}{_MM}\d\d){_CLOCK}",
    rf"{_YEAR}(?:{_GAP}{_MONTH}|{_MM})|(?:{_MONTH}{_GAP}|{_MM}){_YEAR}",
    # These are seconds or milliseconds since the epoch.
    r"1[5-9]\d{8}(?:\d{3})?",
    rf"{_DAY}[._-]{_MM}|{_MM}[._-]\d\d",
    # A year that is joined to a word is often part of a name, as in `Auto2000`.
    rf"(?<![^\W\d_]){_YEAR}|20[2-4]\d",
)
_DATE = re.compile(
    rf"(?:{_word('от|на|за|seisuga|alates')}{_GAP}+)?(?:(?<!\d)|(?!\d))(?:{'|'.join(_DATES)})(?!\d)"
    rf"(?:\.? ?{_word('г|года?|a')})?",
    re.IGNORECASE,
)
_COPY = re.compile(
    rf"\(\d{{1,3}}\)|^(?:copy of|koopia failist|копия)\s"
    rf"|{_GAP}\(?{_word('copy|koopia|копия')}(?: \d+)?\)?|{_GAP}v\d{{1,2}}$",
    re.IGNORECASE,
)
_HOST = re.compile(r"^(?:[a-z\d-]+\.)+[a-z]{2,}(?![a-z\d])", re.IGNORECASE)
# No file name has this character, so it can mark the places from which something was taken.
_HOLE = "/"


def stem_of(path: Path) -> str:
    """Return a file's name without its ending or, for a saved page, the name of its folder."""
    stem = re.sub(r"(?:\.[a-zA-Z]+)?(?:\.gz|\.xz)?$", "", path.name)
    return printable((path.absolute().parent.name if is_html_name(path) else stem) or "unknown")


def undated(stem: str) -> str:
    """Return a name without its dates and the marks of a copy. It is empty if it had no more."""
    host, rest = _split(stem)
    marked = host + _DATE.sub(_HOLE, _COPY.sub(_HOLE, rest))
    hole = rf"({_GAP}?){_GAP}*(?:[(\[]?{_HOLE}[)\]]?{_GAP}*)+"
    return re.sub(hole, lambda at: at[1] * (at.start() > 0 and at.end() < len(marked)), marked)


def list_names(paths: Iterable[Path]) -> dict[Path, str]:
    """Name the lists of one command. Those of one name in different folders are FOLDER/NAME."""
    parts = {
        path: [undated(each).casefold() for each in (path.absolute().parent.name, stem_of(path))]
        for path in paths
    }
    folders = Counter(name for _, name in set(map(tuple, parts.values())))
    return {
        path: f"{folder}/{name}" if folders[name] > 1 and not is_html_name(path) else name
        for path, (folder, name) in parts.items()
    }


def has_date(stem: str) -> bool:
    """Return whether a name has a date that says more than the year."""
    return bool(dates_in(stem))


def dates_in(stem: str) -> list[str]:
    """Return the dates in a name that say more than the year, as they are written."""
    dates = (date[0] for date in _DATE.finditer(_split(stem)[1]))
    return [date for date in dates if re.sub(rf"{_YEAR}|\W", "", date)]


def _split(stem: str) -> tuple[str, str]:
    """Return the host with which a name begins, such as `mai.ee`, and the rest."""
    # macOS keeps the dots of an `ä` apart from the letter.
    stem = unicodedata.normalize("NFC", stem)
    host = _HOST.match(stem)
    is_host = host and not _DATE.search(host[0].rpartition(".")[2])
    return (host[0], stem[host.end() :]) if host and is_host else ("", stem)
