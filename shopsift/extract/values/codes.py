"""Parses barcodes (GTINs), article numbers, availability and condition."""

import re
from urllib.parse import unquote, urlsplit

from stdnum import isbn

from shopsift.records import Offer

LONGEST_CODE = 100
_NO_CODE = re.compile(r"\W*|0+|n/?a|none|null|undefined|unknown|false|puudub|нет", re.IGNORECASE)
_LABEL = re.compile(r"^\W*(?:gtin|ean|upc|isbn)(?:-?(?:8|1[0234])\b)?", re.IGNORECASE)
_ID_PARAMETER = re.compile(
    r"(?:^|&)(?:sku(?:_?id)?|pid|(?:products?|prod|item|goods)_?id|id_product)=([\w.-]+)(?:&|$)",
    re.I,
)
_IDS_IN_PATHS = (
    # A long number may end the path, or start its last segment.
    re.compile(
        r"(?<![^\W_])(?:p|id|prod|product)?(\d{5,})(?:-p|/p|\.p|\.product|/[^/\d]*)?$", re.I
    ),
    re.compile(r"/(?:p-?)?(\d{5,})[-_][^/]*$", re.I),
    # A code of capitals and digits may be a whole segment.
    re.compile(r"/((?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{6,20})(?:/|$)"),
)
_SCHEMA_WORDS = (
    "InStock OutOfStock PreOrder PreSale BackOrder Discontinued SoldOut LimitedAvailability"
    " InStoreOnly OnlineOnly MadeToOrder Reserved"
)
_AVAILABILITY = {word.lower(): word for word in _SCHEMA_WORDS.split()} | {
    **dict.fromkeys(("available", "laos", "laosolemas", "saadaval", "вналичии"), "InStock"),
    **dict.fromkeys(("oos", "unavailable", "otsas", "laostotsas", "нетвналичии"), "OutOfStock"),
    **dict.fromkeys(("availablefororder", "tellimisel", "подзаказ"), "BackOrder"),
    "pending": "PreOrder",
}

# "Like new" is used, and "renewed" is not new, so the order matters.
_CONDITIONS = {
    "Refurbished": r"refurb|renewed|recondi|ricondi|reacondi|taastatud|uuendatud|восстановл"
    r"|überholt|kunnostettu|atjaunot|atnaujint|odnowion|repasovan|obnovljen|翻新",
    "Used": r"(?<!un)used|damaged|pre-?owned|second.?hand|like new|as new|\bkasutatud|nagu uus"
    r"|\bб\W?у\b|подерж|как нов|käytetty|\blietot|\bnaudot|\bgebraucht|wie neu|occasion|\busa[dt]"
    r"|\bużywan|\bpoužit|\brabljen|begagnad|二手",
    "New": r"^(?:brand )?(?:new|uus|нов|uusi|jaun|nauj|neu|nuev|nuov|nov|now[aey]|ny\b|全新)",
}


def read_code(text: str) -> str | None:
    """Return an SKU or an MPN as it is, or None if it is a placeholder, such as "n/a"."""
    return None if _NO_CODE.fullmatch(text) or len(text) > LONGEST_CODE else text


def read_gtin(text: str) -> str | None:
    """Return a barcode's digits if its check digit is right. An ISBN-10 becomes its ISBN-13."""
    digits = text if text.isdigit() else re.sub(r"[\s():-]", "", _LABEL.sub("", text))
    # Where a form demands a barcode, people make up one such as 1111111111116 or 1234567890128.
    body = digits[:-1].lstrip("0")
    if not digits.isascii() or len(set(body)) < 2 or (len(body) > 8 and body in "1234567890123"):
        return None
    if len(digits) == 10 and isbn.is_valid(digits):
        return str(isbn.to_isbn13(digits))
    is_gtin = len(digits) in (8, 12, 13, 14) and digits.isdigit()
    return digits if is_gtin and _has_right_check_digit(digits) else None


def _has_right_check_digit(digits: str) -> bool:
    """Apply GS1's weights of 3 and 1. `stdnum.ean` does the same, but twenty times as slowly."""
    codes = digits.zfill(14).encode()
    return (3 * sum(codes[::2]) + sum(codes[1::2]) - 28 * ord("0")) % 10 == 0


def gtin_among(*codes: str | None) -> str | None:
    """Return the first of the codes that is a valid barcode of 12 to 14 digits.

    Shorter ones are not taken, since one number in ten has the right check digit by accident.
    """
    for code in codes:
        if code and 12 <= len(code) <= 14 and code.isdigit() and (gtin := read_gtin(code)):
            return gtin
    return None


def gtin_of(offer: Offer) -> str | None:
    """Return an offer's barcode, also where the shop gives it as the SKU or the MPN."""
    return offer.gtin or gtin_among(offer.sku, offer.mpn)


def code_in_url(url: str, name: str) -> str | None:
    """Return the product code in a URL, unless it is only a part of the product's `name`."""
    parts = urlsplit(url)
    if match := _ID_PARAMETER.search(parts.query):
        return match[1]
    path = re.sub(r"\.[a-z]{2,5}$", "", unquote(parts.path).rstrip("/"))
    found = (match[1] for pattern in _IDS_IN_PATHS if (match := pattern.search(path)))
    in_name = re.sub(r"\W", "", name).lower()
    return next((code for code in found if code.lower() not in in_name), None)


def read_availability(text: str) -> str | None:
    """Return the schema.org availability, such as "InStock", for an IRI or a common word."""
    word = re.split(r"[/:#]", text.rstrip("/"))[-1]
    return _AVAILABILITY.get(re.sub(r"[\W_]", "", word).lower())


def read_condition(text: str) -> str | None:
    """Return "New", "Used" or "Refurbished" for a schema.org IRI or a shop's words."""
    text = text.lower().rpartition("schema.org/")[2]
    return next((name for name, words in _CONDITIONS.items() if re.search(words, text)), None)
