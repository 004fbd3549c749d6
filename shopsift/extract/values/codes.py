"""Barcodes, article numbers and availability."""

import re
from urllib.parse import unquote, urlsplit

from stdnum import ean, isbn

from shopsift.records import Offer

_NO_CODE = re.compile(r"\W*|0+|n/?a|none|null|undefined|unknown|false|puudub|нет", re.IGNORECASE)
_LABEL = re.compile(r"^\W*(?:gtin|ean|upc|isbn)(?:-?(?:8|1[0234])\b)?", re.IGNORECASE)
_ID_PARAMETER = re.compile(
    r"(?:^|&)(?:sku(?:_?id)?|pid|(?:products?|prod|item|goods)_?id|id_product)=([\w.-]+)(?:&|$)",
    re.I,
)
_IDS_IN_PATHS = (
    # A long number at the end, or at the start of the last part.
    re.compile(
        r"(?<![^\W_])(?:p|id|prod|product)?(\d{5,})(?:-p|/p|\.p|\.product|/[^/\d]*)?$", re.I
    ),
    re.compile(r"/(?:p-?)?(\d{5,})[-_][^/]*$", re.I),
    # A code in capitals that is a part of the path by itself.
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


def read_code(text: str) -> str | None:
    """An SKU or a maker's number, unless it is a way to say that there is none."""
    return None if _NO_CODE.fullmatch(text) or len(text) > 100 else text


def read_gtin(text: str) -> str | None:
    """The digits of a barcode whose check digit is right. An ISBN-10 becomes its ISBN-13."""
    digits = re.sub(r"[\s():-]", "", _LABEL.sub("", text))
    # Forms that demand a barcode get 1111111111116 and 1234567890128.
    body = digits[:-1].lstrip("0")
    if not digits.isascii() or len(set(body)) < 2 or (len(body) > 8 and body in "1234567890123"):
        return None
    if len(digits) == 10 and isbn.is_valid(digits):
        return str(isbn.to_isbn13(digits))
    return digits if digits.isdigit() and ean.is_valid(digits) else None


def gtin_among(*codes: str | None) -> str | None:
    """A barcode that stands as some other code. One in ten short numbers would pass by chance."""
    long = (code for code in codes if code and re.fullmatch(r"[0-9]{12,14}", code))
    return next(filter(None, map(read_gtin, long)), None)


def gtin_of(offer: Offer) -> str | None:
    """From whichever field holds it."""
    return offer.gtin or gtin_among(offer.sku, offer.mpn)


def code_in_url(url: str, name: str) -> str | None:
    """The number that a shop's address gives a product, unless it is part of the product's name."""
    parts = urlsplit(url)
    if match := _ID_PARAMETER.search(parts.query):
        return match[1]
    path = re.sub(r"\.[a-z]{2,5}$", "", unquote(parts.path).rstrip("/"))
    found = (match[1] for pattern in _IDS_IN_PATHS if (match := pattern.search(path)))
    in_name = re.sub(r"\W", "", name).lower()
    return next((code for code in found if code.lower() not in in_name), None)


def read_availability(text: str) -> str | None:
    """The bare schema.org word."""
    word = re.split(r"[/:#]", text.rstrip("/"))[-1]
    return _AVAILABILITY.get(re.sub(r"[\W_]", "", word).lower())
