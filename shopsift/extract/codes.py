"""Barcodes, article numbers and availability."""

import re

from stdnum import ean, isbn

_NO_CODE = re.compile(r"\W*|0+|n/?a|none|null|undefined|unknown|false|puudub|нет", re.IGNORECASE)
_LABEL = re.compile(r"^\W*(?:gtin|ean|upc|isbn)(?:-?(?:8|1[0234])\b)?", re.IGNORECASE)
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
    if not digits.isascii() or len(set(digits)) < 2:
        return None
    if len(digits) == 10 and isbn.is_valid(digits):
        return str(isbn.to_isbn13(digits))
    return digits if digits.isdigit() and ean.is_valid(digits) else None


def read_availability(text: str) -> str | None:
    """The bare schema.org word."""
    word = re.split(r"[/:#]", text.rstrip("/"))[-1]
    return _AVAILABILITY.get(re.sub(r"[\W_]", "", word).lower())
