"""Finds each shop's price for each product, and says which of those prices may be compared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import StrEnum

import numpy as np
import pyarrow as pa

from shopsift.records import UNAVAILABLE, Row
from shopsift.store.offer_states import State, comparable_prices, price_tiers
from shopsift.store.schemas import PRICE, TEXT

# This maps a product to its shops, and each shop to the one offer that stands for it.
ShopPrices = dict[str, dict[str, Row]]
_FACTS = pa.schema(
    {"state": TEXT, "price": PRICE, "is_from_price": pa.bool_(), "availability": TEXT}
)


class LeftOut(StrEnum):
    """Why a price enters no comparison."""

    STALE = "stale"
    NO_PRICE = "no_price"
    FROM_PRICE = "from_price"
    SOLD_OUT = "sold_out"
    CURRENCY = "other_currency"


def shop_prices(
    offers: Sequence[Row], currencies: Sequence[str | None], mine: str | None
) -> ShopPrices:
    """Return each shop's cheapest offer of each product, with `left_out` added.

    A product's shops come cheapest first. Prices are compared in the currency of the own shop's
    offer, or without one in that of the cheapest. `currencies` are the store's.
    """
    known = list(filter(None, currencies))
    implied = known[0] if len(known) == 1 else None
    offers = [
        offer | {"currency": offer["currency"] or implied}
        for offer in offers
        if offer["state"] != State.GONE
    ]
    if not offers:
        return {}
    facts = pa.Table.from_pylist(offers, _FACTS)
    numbers = pa.array([offer["product_id"] for offer in offers]).dictionary_encode().indices
    has_price = comparable_prices(facts, np.asarray(numbers, np.int64))

    def cheapest_first(order: Sequence[str | None], currency: Sequence[str | None]) -> list[int]:
        tiers = price_tiers(
            order, facts["state"], has_price, facts["availability"], pa.array(currency, TEXT)
        ).tolist()
        keys = [
            (tier, offer["currency"] or "", offer["price"] or 0, offer["shop"], offer["offer_id"])
            for tier, offer in zip(tiers, offers, strict=True)
        ]
        return sorted(range(len(offers)), key=keys.__getitem__)

    order = cheapest_first(currencies, [offer["currency"] for offer in offers])
    compared_in = _currencies_of([offers[place] for place in order], mine)
    is_alike = [offer["currency"] == compared_in[offer["product_id"]] for offer in offers]
    if not all(is_alike):
        order = cheapest_first(["own", "other"], ["own" if it else "other" for it in is_alike])
    found: ShopPrices = defaultdict(dict)
    is_comparable = has_price.to_pylist()
    for place in order:
        offer = offers[place]
        offer["left_out"] = _left_out(offer, is_comparable[place], is_alike[place])
        found[offer["product_id"]].setdefault(offer["shop"], offer)
    return dict(found)


def own_price_counts(offer: Row | None) -> bool:
    """Return whether an own price is compared. It is even when sold out, as it is still set."""
    return offer is not None and offer["left_out"] in (None, LeftOut.SOLD_OUT)


def _currencies_of(cheapest_first: Sequence[Row], mine: str | None) -> Mapping[str, str | None]:
    own = (offer for offer in cheapest_first if offer["shop"] == mine and offer["price"])
    found: dict[str, str | None] = {}
    for offer in (*own, *cheapest_first):
        found.setdefault(offer["product_id"], offer["currency"])
    return found


def _left_out(offer: Row, is_comparable: bool, is_in_currency: bool) -> str | None:
    if offer["state"] != State.CURRENT:
        return LeftOut.STALE
    if offer["price"] is None:
        return LeftOut.NO_PRICE
    if not is_comparable:
        return LeftOut.FROM_PRICE
    if offer["availability"] in UNAVAILABLE:
        return LeftOut.SOLD_OUT
    return None if is_in_currency else LeftOut.CURRENCY
