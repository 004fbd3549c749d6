"""The job's last steps: product ids, and one row for each product."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.records import UNAVAILABLE
from shopsift.spark_batch.offers import UNMATCHED
from shopsift.store.schemas import OFFERS, PRODUCT_OFFER, PRODUCTS, TEXT

LED = UNMATCHED.append(pa.field("leader", TEXT))


def with_leaders(offers: pa.Table, leaders: pa.Table) -> pa.Table:
    """An offer that was linked to none, an invalid one too, is a product of its own."""
    found = leaders["leader"].take(pc.index_in(offers["offer_id"], leaders["offer_id"]))
    return offers.append_column("leader", found.fill_null(offers["offer_id"]))


def with_product_ids(offers: pa.Table) -> pa.Table:
    """A product is named after its oldest offer, so that new offers do not rename it."""
    offers = offers.sort_by([("first_seen", "ascending"), ("offer_id", "ascending")])
    # `index_in` finds the first row with each leader.
    oldest = offers["offer_id"].take(pc.index_in(offers["leader"], offers["leader"]))
    ids = pc.binary_join_element_wise("p", oldest, "")
    ordered = offers.append_column("product_id", ids).select(OFFERS.names)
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
    currency = _commonest(offer["currency"] for offer in priced)
    comparable = [offer for offer in priced if offer["currency"] == currency]
    for_sale = [offer for offer in comparable if offer["availability"] not in UNAVAILABLE]
    prices = [offer["price"] for offer in for_sale or comparable]
    cheapest = min(for_sale or comparable, key=itemgetter("price", "shop"), default={})
    offers.sort(key=lambda o: (o["price"] is None, o["currency"] or "", o["price"] or 0, o["shop"]))
    described = ("name", "brand", "gtin", "category", "image_url")
    return {
        "product_id": offers[0]["product_id"],
        **{field: _commonest(offer[field] for offer in offers) for field in described},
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


def _commonest(values: Iterable[str | None]) -> str | None:
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return known[0] if known else None
    counts = Counter(known)
    return min(counts, key=lambda value: (-counts[value], value))
