"""Parses amounts and currencies as markup and pages write them, with price-parser."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from price_parser import Price

from shopsift.extract.values.locales import (
    currency_codes,
    currency_of,
    domain_country,
    home_sign,
    language_country,
    number_marks,
    signs_in,
)
from shopsift.records import PRICE_LIMIT, PRICE_STEP

# These languages' countries have signs that are known wherever they are written.
_SIGN_LANGUAGES = ("ru", "uk", "kk", "ka", "hy", "az", "pl", "cs", "hu", "tr", "th")
# Shops also write these words and signs, which CLDR lacks or has dropped with their currencies.
_INFORMAL = {
    "EUR": "euro eurot eiro евро", "RUB": "руб рублей рубля рубль р rur", "UAH": "грн",
    "BYN": "б.р", "KZT": "тг тенге", "RON": "lei", "BGN": "лв", "HRK": "kn", "TRY": "tl",
    "INR": "rs", "KRW": "원", "JPY": "円", "CNY": "rmb", "USD": "$", "CAD": "c$ cdn$", "AUD": "au$",
    "SGD": "s$",
}  # fmt: skip
_SYMBOLS = {sign.lower(): code for sign, code in signs_in("root").items() if len(sign) < 4}
_SYMBOLS |= {
    sign.lower(): code
    for language in _SIGN_LANGUAGES
    for sign, code in signs_in(language).items()
    if code == currency_of(language_country(language))
}
_SYMBOLS |= {sign: code for code, signs in _INFORMAL.items() for sign in signs.split()}
_SYMBOLS = {sign: code for sign, code in _SYMBOLS.items() if sign[-1] not in ".¤"} | {"us $": "USD"}
_MACHINE = re.compile(r"\d{1,15}(?:\.\d{1,30})?(?:[eE][-+]?\d)?", re.ASCII)
_NUMBER = r"(?<![\d.,])(?:\d{1,3}(?:[ '’.,]\d{3}){1,4}|\d{1,12})(?:[.,]\d{1,30})?(?!\d)"
_ANY_NUMBER = re.compile(_NUMBER, re.ASCII)
# A sign that several countries use takes its meaning from the shop's country.
_SHARED_SIGNS = ("kr", "¥", "￥", "元")
_SHARED_WORDS = {
    "元": ("CNY", "TWD", "HKD"), "руб": ("BYN",), "р": ("BYN",), "p": ("RUB", "BYN"),
    "lei": ("MDL",), "din": ("RSD",), "дин": ("RSD",), "сум": ("UZS",),
}  # fmt: skip
# Other codes, such as TOP and AMD, are words too, and count only in a price's own element.
_CODES = "EUR USD GBP RUB UAH BYN SEK NOK DKK PLN CZK HUF RON BGN CHF TRY CAD AUD NZD JPY CNY INR"
_CODES += " BRL HRK RSD KZT"
_SIGNS = sorted(
    {*_SYMBOLS, *_SHARED_SIGNS, *_CODES.lower().split()}, key=lambda sign: (-len(sign), sign)
)
# These signs also mean feet, kilonewtons, tubeless tyres and the like, so they count only in their
# exact case or after a number that looks like a price.
_EXACT_CASE = {
    "ft": "(?-i:Ft)",
    "kn": "(?-i:kn)",
    "р": "(?:(?<=\\d{3} )|(?<=\\d{3})|(?<=,\\d\\d ))р",
    "tl": "(?<=[,]\\d\\d )TL",
    "rs": "(?-i:Rs)",
}
# These are the Latin, Greek and Cyrillic letters. Chinese has no spaces, so it ends no word.
LETTER = "[a-zA-ZÀ-ÖØ-öø-ɏͰ-ԯ]"
_WORD_SIGNS = [sign for sign in _SIGNS if re.match(LETTER, sign[-1])]
_SIGN = "|".join(
    [
        *(re.escape(sign) for sign in _SIGNS if sign not in _WORD_SIGNS),
        f"(?<!{LETTER})(?:{'|'.join(_EXACT_CASE.get(s, re.escape(s)) for s in _WORD_SIGNS)})"
        rf"(?!{LETTER})\.?",
    ]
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
_WIDE = str.maketrans("０１２３４５６７８９．，’", "0123456789.,'")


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
    return "EUR" if currency_of(domain_country(host)) == "EUR" else None


def read_currency(text: str, host: str = "", language: str | None = None) -> str | None:
    """Return the ISO 4217 code for a code or a sign, which may stand beside an amount.

    A sign such as "kr" or "$" is read as in the country of the `host`, or else of the `language`.
    """
    text = text.strip()[:200]
    if known := _currency_of_sign(text, domain_country(host) or language_country(language)):
        return known
    if len(text) == 3 and text.isascii() and text.isalpha():
        return text.upper()
    symbol = (Price.fromstring(text).currency or text).rstrip(".")
    return _SYMBOLS.get(symbol.lower()) if symbol == text else read_currency(symbol, host, language)


def is_currency(word: str, host: str, language: str | None) -> bool:
    """Return whether a word is a currency's code, or a sign that the shop may use."""
    country = domain_country(host) or language_country(language)
    return word in currency_codes() or _currency_of_sign(word, country) is not None


@lru_cache(maxsize=1024)
def _currency_of_sign(sign: str, country: str | None) -> str | None:
    plain, home = _plain_sign(sign), currency_of(country)
    if plain in _SYMBOLS and plain != "$" and plain not in _SHARED_WORDS:
        return _SYMBOLS[plain]
    is_home = home in _SHARED_WORDS.get(plain, ()) or plain == _plain_sign(
        home_sign(country) or "?"
    )
    return home if is_home else _SYMBOLS.get(plain)


def _plain_sign(sign: str) -> str:
    return unicodedata.normalize("NFKC", sign).lower().rstrip(".")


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
        if whole == "0" or len(whole) > 3 or (mark == "," and number_marks(language)[0] == ","):
            return Decimal(match[0].replace(",", "."))
    return price.amount
