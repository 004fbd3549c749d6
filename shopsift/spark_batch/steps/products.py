"""The job's last step, which sums up each product's offers in one row."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.dedup.arrays.sparse import Bools, Ints
from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.spark_batch.engines.arrow_columns import (
    Column,
    codes,
    converted,
    flags,
    values,
    whole,
)
from shopsift.store.offer_states import PRICED_STATES, State, comparable_prices, price_tiers
from shopsift.store.schemas import PRODUCT_OFFER, PRODUCTS, TIME

_OWN = ["product_id", "name", "brand", "gtin", "category", "image_url", "confidence"]
_NEEDED = [*_OWN, *(name for name in PRODUCT_OFFER.names if name != "listed")]


def products_of(currencies: Sequence[str | None], offers: pa.Table) -> pa.Table:
    """Return a row of `PRODUCTS` for each product. The table must have all of its offers.

    `currencies` are the store's, in the order of `currency_order`.
    """
    listed = pc.equal(offers["state"], State.CURRENT.value)
    offers = offers.select(_NEEDED).append_column("listed", listed).combine_chunks()
    product = codes(offers["product_id"])
    keys = [offers[name] for name in ("price", "shop", "offer_id")]
    order = _order(product, keys[0].is_null(), offers["currency"].fill_null(""), *keys)
    offers, groups = offers.take(order), _Groups(product[order])
    listing = pa.StructArray.from_arrays(
        [whole(offers[name]) for name in PRODUCT_OFFER.names], fields=list(PRODUCT_OFFER)
    )
    confidence = np.fmin.reduceat(values(offers["confidence"]), groups.starts)
    last_seen = np.maximum.reduceat(values(offers["last_seen"].cast(pa.int64())), groups.starts)
    columns = {
        "product_id": offers["product_id"].take(groups.starts),
        **_description(offers, groups),
        **_prices(offers, groups, currencies),
        "shop_count": groups.distinct(offers["shop"]),
        "offer_count": groups.sizes,
        "confidence": pa.array(confidence, from_pandas=True),
        "last_seen": pa.array(last_seen, TIME),
        "offers": pa.ListArray.from_arrays(np.append(groups.starts, len(offers)), listing),
    }
    return pa.table(columns, PRODUCTS)


class _Groups:
    """Aggregations over rows that are sorted by product. Products are numbered from 0."""

    def __init__(self, product: Ints) -> None:
        self.product = product.astype(np.int64)
        self.starts, self.sizes = np.flatnonzero(starts(product)), np.bincount(product)

    def first(self, rows: Ints) -> pa.Array:
        """Return each product's first row among `rows`, or null if it has none there."""
        rows = rows[starts(self.product[rows])]
        found = np.full(len(self.sizes), -1)
        found[self.product[rows]] = rows
        return pa.array(found, mask=found < 0)

    def preferring(self, better: Bools, others: Bools) -> Bools:
        """Return the mask `better` for a product that has such rows, and `others` for the rest."""
        has_better = np.bincount(self.product, better) > 0
        return np.where(has_better[self.product], better, others)

    def distinct(self, column: Column) -> Ints:
        """Return each product's number of distinct values in the column."""
        rows = self._counted(column, np.arange(len(column)))[0]
        return np.bincount(self.product[rows], minlength=len(self.sizes))

    def commonest(self, column: Column, rows: Ints) -> Column:
        """Return each product's commonest value among `rows`. In a tie, the first one wins."""
        rows, place, counts = self._counted(column, rows)
        return column.take(self.first(rows[np.lexsort((place, -counts, self.product[rows]))]))

    def _counted(self, column: Column, rows: Ints) -> tuple[Ints, Ints, Ints]:
        """Return for each value of each product its first row, that row's place, and its count."""
        value = codes(column)
        rows = rows[value[rows] >= 0]
        keys = self.product[rows] << 32 | value[rows]
        _, place, counts = np.unique(keys, return_index=True, return_counts=True)
        return rows[place], place, counts


def _prices(
    offers: pa.Table, groups: _Groups, currencies: Sequence[str | None]
) -> dict[str, Column]:
    has_price, states = comparable_prices(offers, groups.product), offers["state"]
    tier = price_tiers(currencies, states, has_price, offers["availability"], offers["currency"])
    is_best = tier == np.minimum.reduceat(tier, groups.starts)[groups.product]
    counts = flags(has_price) & flags(pc.is_in(states, pa.array(PRICED_STATES)))
    rows = np.flatnonzero(is_best & counts)
    keys = (offers[name].take(rows) for name in ("price", "shop", "offer_id"))
    rows = rows[_order(groups.product[rows], *keys)]
    cheapest = offers.select(["price", "currency", "shop", "url", "last_seen", "is_from_price"])
    cheapest = cheapest.take(groups.first(rows))
    return {
        "min_price": cheapest["price"],
        "max_price": offers["price"].take(groups.first(rows[::-1])),
        "currency": cheapest["currency"],
        "cheapest_shop": cheapest["shop"],
        "cheapest_url": cheapest["url"],
        "price_seen": cheapest["last_seen"],
        "is_from_price": cheapest["is_from_price"].fill_null(False),
        "state": states.take(groups.first(np.flatnonzero(is_best))),
    }


def _description(offers: pa.Table, groups: _Groups) -> dict[str, Column]:
    names, brands = offers["name"], offers["brand"]
    has_several_names = (groups.distinct(names) > 1)[groups.product]
    atypicality = _atypicality(names, groups, np.flatnonzero(has_several_names))
    typical = _order(groups.product, pc.utf8_is_upper(names), atypicality, names)
    name = names.take(groups.first(typical))
    # Some shops give the supplier as the brand, so a brand that is in the name is preferred.
    disputed = (groups.distinct(brands) > 1)[groups.product] & flags(brands.is_valid())
    rows, named = np.flatnonzero(disputed), np.zeros(len(offers), bool)
    both = (brands.take(rows), name.take(groups.product[rows]).fill_null(""))
    normal = (values(converted(each, normal_name)) for each in both)
    named[rows] = [brand in text for brand, text in zip(*normal, strict=True)]
    branded = groups.preferring(named, ~named)
    return {
        "name": name,
        "brand": groups.commonest(brands, typical[branded[typical]]),
        **{n: groups.commonest(offers[n], typical) for n in ("gtin", "category", "image_url")},
    }


def _atypicality(names: Column, groups: _Groups, rows: Ints) -> Ints:
    """Return a score for each name, which is lowest for the most typical name of a product.

    Each word that over 45% of the product's names have lowers it, and each other word raises it.
    """
    words = pc.split_pattern(converted(names.take(rows), normal_name), " ")
    row = rows[values(pc.list_parent_indices(words))]
    uses_sorted = np.sort(row << 32 | codes(pc.list_flatten(words)))
    row, word = np.divmod(uses_sorted[starts(uses_sorted)], 1 << 32)
    uses = codes(pa.array(groups.product[row] << 32 | word))
    gains = 20 * np.bincount(uses)[uses] - 9 * groups.sizes[groups.product[row]]
    return -np.bincount(row, gains, len(names)).astype(np.int64)


def _order(*keys: Column) -> Ints:
    table = pa.table({str(number): key for number, key in enumerate(keys)})
    order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    return np.asarray(values(order), np.int64)
