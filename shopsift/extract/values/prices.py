"""Parses amounts and currencies as markup and pages write them, with price-parser."""

import re
from decimal import Decimal
from functools import lru_cache

from price_parser import Price

from shopsift.records import PRICE_LIMIT, PRICE_STEP

_SYMBOLS = {
    "€": "EUR", "euro": "EUR", "eurot": "EUR", "евро": "EUR", "£": "GBP", "$": "USD", "us$": "USD",
    "c$": "CAD", "ca$": "CAD", "a$": "AUD", "au$": "AUD", "nz$": "NZD", "r$": "BRL", "₽": "RUB",
    "руб": "RUB", "р": "RUB", "rur": "RUB", "₴": "UAH", "грн": "UAH", "zł": "PLN", "kč": "CZK",
    "ft": "HUF", "lei": "RON", "лв": "BGN", "₺": "TRY", "₹": "INR", "₸": "KZT", "₾": "GEL",
    "eiro": "EUR", "рублей": "RUB", "tl": "TRY", "kn": "HRK", "б.р": "BYN",
    "₩": "KRW", "원": "KRW", "円": "JPY", "₪": "ILS", "฿": "THB", "₫": "VND", "rs": "INR",
    "nt$": "TWD", "hk$": "HKD", "s$": "SGD", "us $": "USD",
}  # fmt: skip
# These languages write a thousand as 1.000.
POINT_FOR_THOUSANDS = {"de", "es", "it", "nl", "pt", "da", "tr", "el", "ro"}
_DECIMAL_COMMA = {"et", "ru", "uk", "lv", "lt", "fi", "sv", "no", "fr", "pl", "cs"}
_DECIMAL_COMMA |= POINT_FOR_THOUSANDS
_MACHINE = re.compile(r"\d{1,15}(?:\.\d{1,30})?(?:[eE][-+]?\d)?", re.ASCII)
_NUMBER = r"(?<![\d.,])(?:\d{1,3}(?:[ '.,]\d{3}){1,4}|\d{1,12})(?:[.,]\d{1,30})?(?!\d)"
_ANY_NUMBER = re.compile(_NUMBER, re.ASCII)
# A sign that several countries use takes its meaning from the shop's top-level domain.
_LOCAL = {
    "kr": {"se": "SEK", "no": "NOK", "dk": "DKK", "is": "ISK"},
    "$": {
        "ca": "CAD",
        "au": "AUD",
        "nz": "NZD",
        "mx": "MXN",
        "ar": "ARS",
        "tw": "TWD",
        "sg": "SGD",
    },
    "¥": {"jp": "JPY", "cn": "CNY"},
    "元": {"tw": "TWD", "cn": "CNY"},
}
_EURO_DOMAINS = {"ee", "lv", "lt", "fi", "de", "at", "fr", "nl", "be", "it", "es", "pt", "sk", "ie"}
_CODES = (
    "EUR USD GBP RUB UAH BYN SEK NOK DKK PLN CZK HUF RON BGN CHF TRY CAD AUD NZD JPY CNY INR BRL"
)
_SIGNS = sorted({*_SYMBOLS, *_LOCAL, *_CODES.lower().split()}, key=lambda sign: (-len(sign), sign))
# These signs also mean feet, kilonewtons, tubeless tyres and the like, so they count only in their
# exact case or after a number that looks like a price.
_EXACT_CASE = {
    "ft": "(?-i:Ft)",
    "kn": "(?-i:kn)",
    "р": "(?:(?<=\\d{3} )|(?<=\\d{3})|(?<=,\\d\\d ))р",
    "tl": "(?<=[,]\\d\\d )TL",
    "rs": "(?-i:Rs)",
}
_SIGN = "|".join(
    rf"(?<![^\W\d]){_EXACT_CASE.get(sign, re.escape(sign))}(?![^\W\d])\.?"
    if sign[-1].isalpha() and sign < "\u3000"
    else re.escape(sign)
    for sign in _SIGNS
)
_SIGN_SET = frozenset(_SIGNS)
_SIGN_LIKE = re.compile(r"[a-zа-яłč]+|[^\x00-#%-\x7f]")
SIGN = re.compile(_SIGN, re.IGNORECASE)
# This matches an amount or a range, with its currency sign before or after it. In "2 € 5,90" the
# sign belongs to the second number.
MONEY = re.compile(
    rf"(?:(?P<low>{_NUMBER}) ?[-–] ?(?=\d))??{_NUMBER}(?:[.,:][-–])?"
    rf" ?(?:{_SIGN})(?:\d\d(?![\d.,]))?"
    rf"(?! ?\d+[.,]\d\d(?! ?(?:{_SIGN})))|(?:{_SIGN}) ?{_NUMBER}",
    re.IGNORECASE,
)
_BARE_PRICE = re.compile(r"\d[\d ]{0,9}[.,]\d\d")
_THREE_DECIMALS = re.compile(r"(\d+)([.,])\d{3}")
_BOTH_MARKS = re.compile(r"\d{1,3}([.,])\d{3}(?:\1\d{3})*(?!\1)([.,])\d+")
_NOW = re.compile(r"(?i)(?<=\d).{0,5}?\b(?:now|nüüd|сейчас)\b(?=\D{0,6}\d)")
_RANGE = re.compile(rf"({_NUMBER}) (?:to|kuni|до|bis|[-–]) {_NUMBER}", re.IGNORECASE)
_WIDE = str.maketrans("０１２３４５６７８９．，", "0123456789.,")


def read_amount(text: str, *, machine: bool = False, language: str | None = None) -> Decimal | None:
    """Return the price in a short text, rounded as it is stored, or None if there is none.

    Zero is no price: it means "ask us". In a `machine` value, such as an attribute or JSON, a lone
    point is the decimal mark. The page's `language` decides whether "1,599" has decimals.
    """
    amount = parse_amount(text, machine=machine, language=language)
    if amount is None or not 0 < amount < PRICE_LIMIT - 1:
        return None
    return amount.quantize(PRICE_STEP) or None


def parse_amount(
    text: str, *, machine: bool = False, language: str | None = None, mark: str | None = None
) -> Decimal | None:
    """Return the amount in a short text, unrounded. `mark` is its decimal mark, if known."""
    text = " ".join(text[:200].translate(_WIDE).split())
    if re.match(r"[-−]\s?\d", text):
        return None
    if machine and _MACHINE.fullmatch(text):
        return Decimal(text)
    if mark:
        return Price.fromstring(text, decimal_separator=mark).amount
    # Cents that were raised leave a space behind, and of "was ... now ..." the second is paid.
    text = re.sub(r"(?<=\d[.,]) (?=\d\d(?!\d))", "", _NOW.split(text)[-1])
    return _written_amount(_beside_currency(text), language)


def has_price(text: str) -> bool:
    """Return whether a text has an amount with a currency, or is all one number with cents."""
    return bool(_BARE_PRICE.fullmatch(text.strip()) or (has_sign(text) and MONEY.search(text)))


def has_sign(text: str) -> bool:
    """Return whether a text may hold a currency sign. This is many times quicker than `SIGN`."""
    return not _SIGN_SET.isdisjoint(_SIGN_LIKE.findall(text.lower()))


def home_currency(host: str) -> str | None:
    """Return the currency of a price that names none, if the shop's domain leaves no doubt."""
    return "EUR" if host.rpartition(".")[2] in _EURO_DOMAINS else None


def read_currency(text: str, host: str = "") -> str | None:
    """Return the ISO 4217 code for a code or a sign, which may stand beside an amount."""
    text = text.strip()[:200]
    plain = text.lower().rstrip(".")
    if known := _LOCAL.get(plain, {}).get(host.rpartition(".")[2]) or _SYMBOLS.get(plain):
        return known
    if len(text) == 3 and text.isascii() and text.isalpha():
        return text.upper()
    symbol = (Price.fromstring(text).currency or text).rstrip(".")
    return _SYMBOLS.get(symbol.lower()) if symbol == text else read_currency(symbol, host)


def shown_numbers(text: str) -> set[Decimal]:
    """Return every value that some number in a page's text may stand for."""
    values = set()
    for number in set(_ANY_NUMBER.findall(text)):
        # "2 129,00" may be a count beside a price, and "1,299" may have thousands or decimals.
        for part in {number, number.rpartition(" ")[2]}:
            whole, _, fraction = part.replace(",", ".").rpartition(".")
            if whole:
                values.add(Decimal(re.sub(r"\D", "", whole) + "." + re.sub(r"\D", "", fraction)))
            if not whole or len(fraction) == 3:
                values.add(Decimal(re.sub(r"\D", "", part)))
    return values


def _beside_currency(text: str) -> str:
    """Return the number beside the currency if a text has several, as "3 paari 8,70 €" does."""
    symbol = len(_ANY_NUMBER.findall(text)) > 1 and Price.fromstring(text).currency
    if not symbol:
        return text
    if (ends := _RANGE.search(text)) and len(_ANY_NUMBER.findall(text)) == 2:
        return ends[1]
    sign = re.escape(symbol)
    if cents_after := re.fullmatch(rf"(\d+) ?{sign} ?(\d\d)", text):
        return ".".join(cents_after.groups())
    match = re.search(rf"({_NUMBER})(?:[.,][-–])? ?{sign}(?!\d)|{sign} ?({_NUMBER})", text)
    return (match[1] or match[2]) if match else text


@lru_cache(maxsize=4096)
def _written_amount(text: str, language: str | None) -> Decimal | None:
    price = Price.fromstring(text)
    if match := _BOTH_MARKS.fullmatch(price.amount_text or ""):
        return Decimal(match[0].replace(match[1], "").replace(match[2], "."))
    # price-parser takes a mark before three digits for thousands, but screws cost 0,085 €.
    if match := _THREE_DECIMALS.fullmatch(price.amount_text or ""):
        whole, mark = match.groups()
        if whole == "0" or len(whole) > 3 or (mark == "," and language in _DECIMAL_COMMA):
            return Decimal(match[0].replace(",", "."))
    return price.amount
