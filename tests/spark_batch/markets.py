"""Generated shops, and sizes at which a few hundred offers take the paths of millions."""

from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import combinations

from shopsift.spark_batch.engines.operations import Sizes
from tests import support
from tests.support import offer, rows
from training.markets import market

SMALL = Sizes(whole=50, task=250, sub_block=20)
# A task learns about words from its own offers, and under 200 it counts as a small store. Tests of
# how well offers are matched need tasks well above that: see `benchmarks/partitions.py`.
LEARNING = Sizes(whole=50, task=700, sub_block=50)


dedup = partial(support.dedup, sizes=SMALL)


def market_offers(seed, size):
    """Return generated offers, with the true product in the category, which matching ignores."""
    listings, truth = market(seed, size)
    return [
        replace(
            offer(each.name, url=f"/{number}", shop=f"{each.shop}.ee", brand=each.brand or None),
            price=Decimal(f"{each.price or 1:.2f}"),
            category=str(product),
        )
        for number, (each, product) in enumerate(zip(listings, truth, strict=True))
    ]


def members(store, column="product_id"):
    """Return the offers' URLs, grouped by their value in the column."""
    found = {}
    for row in rows("offers", store):
        found.setdefault(row[column], set()).add(row["url"])
    return found


def pairs(store, column="product_id"):
    return {p for urls in members(store, column).values() for p in combinations(sorted(urls), 2)}
