"""The words that go beside a price which is not simply one article's price for everyone."""

from collections.abc import Callable, Iterator
from decimal import Decimal

from shopsift.records import Row
from shopsift.text import as_text


def price_notes(offer: Row, write: Callable[[Decimal], str] = as_text) -> Iterator[str]:
    if offer["is_from_price"]:
        yield "lowest of several variants"
    if offer["is_vat_computed"]:
        yield "VAT added"
    if offer["member_price"] is not None:
        yield f"{write(offer['member_price'])} with a card"
    if offer["promotion"]:
        yield offer["promotion"]
