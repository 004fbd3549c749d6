"""The job's last steps: product ids, and one row for each product."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from statistics import mode
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.names import normal_name
from shopsift.records import UNAVAILABLE
from shopsift.spark_batch.offers import UNMATCHED
from shopsift.store.schemas import MATCHES, OFFERS, PRODUCT_OFFER, PRODUCTS, TEXT

_CONFIDENCE = MATCHES.field("confidence")
LED = UNMATCHED.append(pa.field("leader", TEXT)).append(_CONFIDENCE)
MATCHED = OFFERS.append(_CONFIDENCE)


def with_leaders(offers: pa.Table, matches: pa.Table) -> pa.Table:
    """An offer that was linked to none, an invalid one too, is a product of its own."""
    found = matches.take(pc.index_in(offers["offer_id"], matches["offer_id"]))
    led = offers.append_column("leader", found["leader"].fill_null(offers["offer_id"]))
    return led.append_column(_CONFIDENCE, found["confidence"])


def with_product_ids(offers: pa.Table) -> pa.Table:
    """A product is named after its oldest offer, so that new offers do not rename it."""
    offers = offers.sort_by([("first_seen", "ascending"), ("offer_id", "ascending")])
    # `index_in` finds the first row with each leader.
    oldest = offers["offer_id"].take(pc.index_in(offers["leader"], offers["leader"]))
    ids = pc.binary_join_element_wise("p", oldest, "")
    ordered = offers.append_column("product_id", ids).select(MATCHED.names)
    return ordered.sort_by([("product_id", "ascending"), ("offer_id", "ascending")])


def products_of(crawled: Mapping[str, datetime], offers: pa.Table) -> pa.Table:
    """From offers in the order of their product ids. `crawled` has shops' last complete crawls."""
    rows = offers.drop_columns("description").to_pylist()
    for row in rows:
        row["listed"] = row["last_seen"] >= crawled.get(row["shop"], row["last_seen"])
    groups = groupby(rows, itemgetter("product_id"))
    return pa.Table.from_pylist([_product(list(group)) for _, group in groups], PRODUCTS)


def _product(offers: list[dict[str, Any]]) -> dict[str, Any]:
    priced = [offer for offer in offers if offer["price"] is not None and offer["listed"]]
    # Prices in different currencies are never compared.
    currency = _commonest(sorted(offer["currency"] for offer in priced if offer["currency"]))
    comparable = [offer for offer in priced if offer["currency"] == currency]
    for_sale = [offer for offer in comparable if offer["availability"] not in UNAVAILABLE]
    prices = [offer["price"] for offer in for_sale or comparable]
    cheapest = min(for_sale or comparable, key=itemgetter("price", "shop"), default={})
    offers.sort(key=lambda o: (o["price"] is None, o["currency"] or "", o["price"] or 0, o["shop"]))
    typical = _most_typical_first(offers)
    brands = [offer["brand"] for offer in typical]
    # A brand that the name has is no supplier's.
    named = [
        each for each in brands if each and normal_name(each) in normal_name(typical[0]["name"])
    ]
    return {
        "product_id": offers[0]["product_id"],
        "name": typical[0]["name"],
        "brand": _commonest(named or brands),
        **{
            field: _commonest(o[field] for o in typical)
            for field in ("gtin", "category", "image_url")
        },
        "confidence": min((o["confidence"] for o in offers if o["confidence"]), default=None),
        "shop_count": len({offer["shop"] for offer in offers}),
        "offer_count": len(offers),
        "min_price": min(prices, default=None),
        "max_price": max(prices, default=None),
        "currency": currency,
        "cheapest_shop": cheapest.get("shop"),
        "cheapest_url": cheapest.get("url"),
        "last_seen": max(offer["last_seen"] for offer in offers),
        "offers": [{field: offer[field] for field in PRODUCT_OFFER.names} for offer in offers],
    }


def _most_typical_first(offers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """By how many of a name's words the other shops say too, less those that they do not."""
    if len(offers) == 1:
        return offers
    words = {offer["offer_id"]: set(normal_name(offer["name"]).split()) for offer in offers}
    counts = Counter(word for each in words.values() for word in each)

    def oddness(offer: dict[str, Any]) -> tuple[bool, float, str]:
        shares = (counts[word] / len(offers) - 0.45 for word in sorted(words[offer["offer_id"]]))
        return offer["name"].isupper(), -sum(shares), offer["name"]

    return sorted(offers, key=oddness)


def _commonest(values: Iterable[str | None]) -> str | None:
    """Of equally common ones, the first."""
    known = [value for value in values if value is not None]
    return mode(known) if len(known) > 1 else next(iter(known), None)
