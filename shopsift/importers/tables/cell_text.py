"""Normalises a cell to a text that is the same however its table was saved.

Privacy-preserving linkage encodes this text, so a change here needs a new version of the file
format in `pprl_encodings`.
"""

import re
import unicodedata
from datetime import time
from decimal import Decimal
from typing import Any

from shopsift.errors import InputError
from shopsift.importers.tables import times, values

_NOTHING = re.compile(r"0+|puudub|нет", re.IGNORECASE)
# These are people's names, which `values.read_text` would take for missing values.
_NAMES = ("Na", "Nan")
_HAS_YEAR = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d.{0,16}|.{4,16}\b(?:1[89]|20)\d\d(?: [\d:]{4,8})?")
_SHORT_ISO = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)")
_AFTER_A_YEAR = re.compile(r"(?<=\d{4})\.? ?[гa]?\.?$")
_DECIMAL = re.compile(r"-?\d+(?:[.,]\d+|(?:[.,]\d+)?[eE][+-]0?\d)")
_GROUPED = re.compile(
    r"-?\d{1,3}(?:( )\d{3}(?: \d{3})*|([.,])\d{3}(?:\2\d{3})*(?!\2)(?=[.,]))(?:[.,]\d+)?"
    r"|\d{1,3}(,)\d{3}(?:,\d{3})+"
)
# This is a barcode or a telephone number, which a spreadsheet keeps as bare digits.
_LONG_NUMBER = re.compile(r"\+?(?:[ ()-]{0,2}\d){7,20}")
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+[1-9]\d")


def id_text(cell: Any) -> str:
    """Return a row's id as text, without the ".0" that a spreadsheet may have added."""
    return re.sub(r"^(\d+)\.0$", r"\1", _unrounded(values.read_text(cell) or ""))


def cell_text(cell: Any, day_first: bool | None) -> str:
    """Return a cell's text, with numbers and dates in one form and "" for a missing value.

    `day_first` says how the table writes dates with slashes, if that is known. An ambiguous date or
    a rounded number raises `InputError`.
    """
    text = cell if cell in _NAMES else values.read_text(cell) or ""
    text = _unrounded(unicodedata.normalize("NFKC", text))
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2] or grouped[3], "")
    if _DECIMAL.fullmatch(text):
        text = f"{Decimal(text.replace(',', '.')).normalize():f}"
    elif day := _date(text, day_first):
        return day
    if _LONG_NUMBER.fullmatch(text):
        return re.sub(r"\D", "", text).lstrip("0")
    return "" if _NOTHING.fullmatch(text) else text


def _unrounded(text: str) -> str:
    """Return a number such as 4.74E+12 in full, or raise `InputError` if it has lost digits."""
    return values.read_number_code(text, "number") or "" if _ROUNDED.fullmatch(text) else text


def _date(text: str, day_first: bool | None) -> str | None:
    """Return a date as YYYYMMDD, with HHMMSS if it has a time, or None if the text is no date."""
    text = _AFTER_A_YEAR.sub("", text)
    if short := _SHORT_ISO.fullmatch(text):
        text = "{}-{:0>2}-{:0>2}".format(*short.groups())
    if not _HAS_YEAR.fullmatch(text):
        return None
    try:
        times.read_time(text, day_first=True)
    except InputError:
        return None  # It is no date, or a mistyped one.
    moment = times.read_time(text, day_first=day_first)
    day = f"{moment.year:04}{moment:%m%d}"
    return day if moment.time() == time() else f"{day} {moment:%H%M%S}"
