"""Parses a table's cells. A cell that is in doubt raises `InputError`, which names the cause."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Any
from urllib.parse import urljoin, urlsplit

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import AddressError, InputError
from shopsift.extract.heuristics.labelled_values import stock_in
from shopsift.extract.heuristics.vocabulary import phrases
from shopsift.extract.values.codes import read_availability, read_code, read_gtin
from shopsift.extract.values.prices import MONEY, read_amount
from shopsift.extract.values.text import PLAIN_CHARACTERS, PLAIN_LETTERS, clean
from shopsift.importers.tables.price_words import one_amount
from shopsift.records import MAX_TEXT, MAX_URL_LENGTH, PRICE_STEP

PLACEHOLDERS = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"}
# Most cells need no reading. Unless it is a placeholder or too long, a cell that matches one of
# these is its own value as a text, an SKU or a link. Arrow matches them with RE2.
TIDY_TEXT = rf"[0-9A-Za-z{PLAIN_LETTERS}][{PLAIN_CHARACTERS}]*(?: [{PLAIN_CHARACTERS}]+)*"
TIDY_CODE = r"[-\w/]*[1-9][-\w/]*"
TIDY_ADDRESS = r"https?://(?:[a-z][a-z0-9-]{0,40}\.){1,4}[a-z]{2,20}/[-\w./%?=]*"
# No word in such an amount says what kind of price it is.
TIDY_AMOUNT = r"[$€£]?[0-9][0-9., ]*(?:€|EUR|USD|RUB)?"
_SCIENTIFIC = re.compile(r"(\d)(?:[.,](\d+))?[eE]\+?(\d{1,2})")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_PLAIN_PRICE = re.compile(r"[$€£]?([0-9]{1,9}(?:[.,][0-9]{1,2})?)(?: ?€| [A-Z]{3})?")
_PRICE_AS_DATE = re.compile(
    r"(?i)(?!.*(?:eur|rub|руб|usd))"
    r"(?:\d+\.\s?[^\W\d]{3,5}\.?|[^\W\d]{3,5}[.-]\d\d|\d\d?\.\d\d?\.\d{4})"
)
_ONE_AMOUNT = re.compile(
    r"(?i)(?:alates|al\.|from|от|[a-z]{3})? ?(?:\d{1,3}(?:[ .,'’]\d{3})+|\d*)(?:[.,]\d+|[.,]-)?"
    r" ?[^\d%]{0,12}"
)
_NUMBER = re.compile(r"\d[\d\s.,'’]*")
_THREE_DIGITS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
# A spreadsheet saves TRUE and FALSE in its own language.
_YES = set(phrases("1, true, yes, y, +, x, jah, tõene, да, есть, истина, jā, taip, kyllä, tosi"))
_YES |= set(phrases("ja, wahr, tak, prawda, ano, pravda"))
_NO = set(phrases("0, false, no, n, ei, väär, нет, ложь, nē, ne, epätosi, nein, falsch, nie"))
_NO |= set(phrases("fałsz, nepravda"))
# A bare word or a street's address is no link.
_RELATIVE_LINK = re.compile(r"\.{0,2}/.*|(?!\w+:)\S*(?:[/?]\S*|\.[a-zA-Z]{3,4})")
_HIGHEST_RATE = 30


class Amount(float):
    """A workbook's number whose format names its currency, by a sign or a code."""

    __slots__ = ("currency",)
    currency: str

    def __new__(cls, number: float, currency: str = "") -> "Amount":
        amount = super().__new__(cls, f"{number:.15g}")
        amount.currency = currency
        return amount


def read_text(cell: Any, limit: int = MAX_TEXT) -> str | None:
    """Return a cell as clean text, or None if it is empty or a placeholder such as "n/a"."""
    if cell is None:
        return None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        cell = int(cell)
    text = clean(_COLOURS.sub("", str(cell)), limit)
    if text.startswith(("'", "=")):
        # Exports guard a cell against Excel with an apostrophe, or with `="..."`.
        text = re.sub(r"""^'(?=[\d=+@-])|^="(.*)"$""", lambda guard: guard[1] or "", text)
    return None if text.lower() in PLACEHOLDERS else text


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """Return the decimal mark that the unambiguous prices use, or None unless they agree."""
    ends = (
        re.search(r"\d([.,])(?:\d\d?|\d{4,})(?!\d|[.,]\d)", c) for c in cells if isinstance(c, str)
    )
    marks = {end[1] for end in ends if end}
    return marks.pop() if len(marks) == 1 else None


def read_price(cell: Any, mark: str | None) -> Decimal | None:
    """Return a cell's price, or None if it has none. `mark` is the decimal mark, if known."""
    if plain := _PLAIN_PRICE.fullmatch(str(cell)):
        return Decimal(plain[1].replace(",", ".")).quantize(PRICE_STEP) or None
    text = read_text(cell)
    if text is None:
        return None
    if isinstance(cell, date) or _PRICE_AS_DATE.fullmatch(text):
        raise InputError(f"a spreadsheet has turned the price into the date {text[:10]}")
    if re.fullmatch(r"#\D.*[!?]|#+", text):
        raise InputError(f"the price is the spreadsheet error {text[:20]}")
    text = one_amount(unicodedata.normalize("NFKC", text))
    numbers = _NUMBER.findall(text)
    if re.fullmatch(r"\d+(?:[.,]\d+)?[eE][-+]?\d\d?", text):
        text = f"{Decimal(text.replace(',', '.')):f}"
    elif (
        isinstance(cell, str)
        and len(numbers) == 1
        and (three := _THREE_DIGITS.fullmatch(numbers[0].strip()))
    ):
        if mark is None:
            raise InputError(
                f"the price {text} may have thousands or decimals: name the mark with --decimal"
            )
        text = three[0].replace(three[1], "." if three[1] == mark else "")
    elif numbers and not (_ONE_AMOUNT.fullmatch(text) or MONEY.search(text)):
        raise InputError(f"{text[:40]} is not a price")
    amount = read_amount(text.replace("’", "'"), machine=True)
    # Words alone, such as "ask us", are no price and no fault.
    if amount is None and re.search("[1-9]", text):
        raise InputError(f"{text[:40]} is not a price")
    return amount


def read_rate(cell: Any) -> Decimal | None:
    """Return a rate of VAT in per cent, from a cell such as "24%", 24 or 0.24."""
    text = (read_text(cell) or "").replace(",", ".")
    if not (match := re.fullmatch(r"(\d\d?(?:\.\d+)?) ?(%?)", text)):
        return None
    rate = Decimal(match[1]) * (100 if Decimal(match[1]) < 1 and not match[2] else 1)
    return rate if rate <= _HIGHEST_RATE else None


def read_number_code(cell: Any, field: str) -> str | None:
    """Return an SKU or a barcode, mending what a spreadsheet did by taking it for a number.

    If `field` is "gtin", the code must be a valid barcode. Any other `field` is only named in
    messages.
    """
    if field == "gtin" and (digits := str(cell)).isdigit() and (gtin := read_gtin(digits)):
        return gtin
    text = read_text(cell)
    if text and (match := _SCIENTIFIC.fullmatch(text)) and ("+" in text or field == "gtin"):
        digits, length = match[1] + (match[2] or ""), int(match[3]) + 1
        # A spreadsheet leaves out a final zero. It is restored only in a barcode, whose check digit
        # will confirm it.
        if len(digits) < length - (field == "gtin"):
            raise InputError(
                f"a spreadsheet has rounded the {field} to {text}: save that column as text"
            )
        text = digits.ljust(length, "0")
    if text is None:
        return None
    text = re.sub(r"^(\d{6,})[.,]0+$", r"\1", text)
    if field != "gtin":
        return read_code(text)
    if re.fullmatch(r"\d{1,3}(?:[,.]\d{3}){2,4}", text):
        text = re.sub(r"\D", "", text)
    first = re.split(r"[;,|]", text)[0]
    # As a number, a barcode has lost its leading zeros.
    gtin = read_gtin(first) or (read_gtin(first.zfill(12)) if 9 < len(first) < 12 else None)
    if gtin is None and read_code(text):
        raise InputError(f"{text[:40]} is not a valid barcode")
    return gtin


def read_yes(cell: Any) -> bool | None:
    """Return whether a cell says yes, or None if it says neither yes nor no."""
    text = (read_text(cell) or "").lower()
    return text in _YES if text in _YES or text in _NO else None


def read_stock(cell: Any) -> str | None:
    """Return the schema.org availability for a yes or no, a count, or a phrase."""
    if (is_yes := read_yes(cell)) is not None:
        return "InStock" if is_yes else "OutOfStock"
    text = (read_text(cell) or "").lower()
    if count := re.fullmatch(r">?\s?(-?\d+)(?:[.,]\d+)?\+?(?: tk| шт\.?)?", text):
        return "InStock" if int(count[1][:18]) > 0 else "OutOfStock"
    return read_availability(text) or stock_in(text)


def read_address(cell: Any, feed_url: str | None = None) -> str | None:
    """Return a cell's URL, with a scheme added if it lacks one. A feed's may be relative."""
    text = read_text(cell, MAX_URL_LENGTH)
    if text is None:
        return None
    # A cell may list several pictures, of which the first is taken.
    text = re.split(r"[\s,;|]+(?=https?://)", text)[0]
    if re.match(r"(?://)?(?:[\w-]+\.)+[^\W\d]{2,}/", text):
        text = "https://" + text.lstrip("/")
    elif feed_url and _RELATIVE_LINK.fullmatch(text):
        text = _resolved(text, feed_url)
    try:
        canonical_key(text)
    except AddressError:
        raise InputError(f"{text[:60]} is not a web address") from None
    return text


def _resolved(link: str, feed_url: str) -> str:
    """Resolve a link, unless it would take on the feed's password or path, which may be secret."""
    parts = urlsplit(feed_url)
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    try:
        from_the_root, from_the_feed = (urljoin(origin + path, link) for path in ("/", parts.path))
    except ValueError:
        return link
    if from_the_feed != from_the_root:
        raise InputError(f"the link {link[:60]} is relative to the feed's path, which is not kept")
    return from_the_root


def read_shop(text: str) -> str:
    """Return a shop's name as given or, if it is a URL or a host, as a crawl would name it."""
    if re.fullmatch(r"(?:https?://)?(?:[\w-]+\.)+\w+(?::\d+)?(?:/\S*)?", text, re.IGNORECASE):
        try:
            return shop_of(canonical_key(text if "://" in text else f"http://{text}"))
        except AddressError:
            pass
    return text
