"""Finding the repriced offers whose new price could change a match. Most are merely on sale."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sparse import Bools, Floats, Ints
from shopsift.dedup.offers.identifiers import FORMS
from shopsift.dedup.offers.image_keys import picture_of
from shopsift.dedup.products.parsing.extra_words import RATIO_OF_A_PACK
from shopsift.dedup.products.parsing.title import parse_title
from shopsift.dedup.products.parsing.transliteration import plain
from shopsift.dedup.products.record import Listing
from shopsift.dedup.products.rules.price_objections import objects_more
from shopsift.spark_batch.engines.arrow_columns import (
    HASH,
    Column,
    codes,
    converted,
    flags,
    looked_up,
    mixed,
    repeated_hashes,
    table_of,
    values,
    whole,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.steps.latest_offers import Change
from shopsift.store.runs import Run
from shopsift.store.schemas import texts

_PRICES = ("price", "old_price")
# A guest is an offer that was related to the product in whose rows it stands.
_PRICED = pa.schema(
    [
        *texts("offer_id product_id shop name brand mpn gtin image_url currency"),
        *((name, pa.float64()) for name in _PRICES),
        ("shelf", HASH),
        ("is_guest", pa.bool_()),
    ]
)
_RELATED = pa.schema(texts("offer_id product_id other_offer_id other_product_id"))
_VISITS = pa.schema(texts("offer_id product_id"))
_IDS = pa.schema(texts("offer_id"))
# A price that moves by no more than this factor says nothing of the article: a sale does as much.
_SALE_FACTOR = 2
# In a large product, an offer is compared with this many of the cheapest, and of the dearest.
_MOST_COMPARED = 20
# A picture that more of a shop's offers at one price have is a placeholder.
_MOST_WITH_A_PICTURE = 10
# Shorter words include the units, which a shop's repeats of one article may write differently.
_SHORTEST_WORD = 4


def with_telling_prices(flow: Flow, offers: Dataset, last: Run) -> Dataset:
    """Return the offers, with those marked as changed whose matches a new price puts in doubt.

    Such a price has appeared, gone or leapt, has raised an objection within its product or lifted
    one to a related product, or has come to equal or to differ from that of a shop's like offer.
    """
    priced = flow.keep(flow.map(offers, _priced, _PRICED))
    visits = flow.map(flow.engine.read(last.files("relations"), _RELATED), _visits, _VISITS)
    guests = flow.by("offer_id", [visits, priced], _guests, _PRICED)
    found = [
        flow.by("product_id", [priced, guests], _in_products, _IDS),
        flow.by("shelf", [priced], _new_repeats, _IDS),
    ]
    return flow.keep(flow.by("offer_id", [offers, *found], _marked, offers.schema))


def _priced(offers: pa.Table) -> pa.Table:
    """Return the offers that are unchanged but for their price. A shelf is one shop's price."""
    is_kept = ~flags(offers["is_retired"]) & (values(offers["change"]) != Change.CHANGED)
    offers = offers.select(_PRICED.names[:-2]).filter(is_kept)
    prices = {name: offers[name].cast(pa.float64()).fill_null(0) for name in _PRICES}
    shelf = mixed(repeated_hashes(offers["shop"]), values(prices["price"]).view(np.uint64))
    return with_columns(offers, _PRICED, **prices, shelf=shelf, is_guest=np.zeros(len(shelf), bool))


def _visits(relations: pa.Table) -> pa.Table:
    ends = ["offer_id", "other_product_id"], ["other_offer_id", "product_id"]
    return pa.concat_tables(relations.select(each).rename_columns(_VISITS.names) for each in ends)


def _guests(visits: pa.Table, priced: pa.Table) -> pa.Table:
    found, is_guest = looked_up(visits["offer_id"], priced, "offer_id"), np.ones(len(visits), bool)
    guests = with_columns(found, _PRICED, product_id=visits["product_id"], is_guest=is_guest)
    return guests.filter(found["offer_id"].is_valid())


def _in_products(members: pa.Table, guests: pa.Table) -> pa.Table:
    return pa.concat_tables([_objected(members, guests), _parted_repeats(members)])


def _objected(members: pa.Table, guests: pa.Table) -> pa.Table:
    """Return the offers whose price raises an objection in their product, or lifts a guest's."""
    offers = pa.concat_tables([members, guests])
    product = codes(offers["product_id"])
    new, old = (values(offers[name]) for name in _PRICES)
    has_guests = np.bincount(product, flags(offers["is_guest"])) > 0
    is_wide = _is_wide(product, new) | (has_guests & _is_wide(product, old))
    is_concerned = is_wide & (np.bincount(product, new != old) > 0)
    order = [(name, "ascending") for name in ("product_id", "price", "offer_id")]
    rows = offers.filter(is_concerned[product]).sort_by(order).to_pylist()
    products = (list(its) for _, its in groupby(rows, itemgetter("product_id")))
    return table_of(([found] for each in products for found in _in_product(each)), _IDS)


def _is_wide(product: Ints, prices: Floats) -> Bools:
    """Return whether each product has two prices far enough apart for any objection."""
    lowest = np.full(product.max(initial=-1) + 1, np.inf)
    np.minimum.at(lowest, product[prices > 0], prices[prices > 0])
    return np.bincount(product, prices > RATIO_OF_A_PACK * lowest[product]) > 0


def _in_product(rows: list[dict[str, Any]]) -> Iterator[str]:
    """Yield the ids of the offers to match again, given a product's rows in the order of price."""
    by_id = {row["offer_id"]: row for row in rows}
    title_of = cache(lambda each: parse_title(*itemgetter("name", "brand", "mpn")(by_id[each])))
    new, old = ([_listing(row, price) for row in rows] for price in _PRICES)
    compared = {*range(len(rows))[:_MOST_COMPARED], *range(len(rows))[-_MOST_COMPARED:]}

    def is_telling(own: int, other: int) -> bool:
        now, then = (new[own], new[other]), (old[own], old[other])
        match rows[own]["is_guest"] + rows[other]["is_guest"]:
            case 0:
                return objects_more(now, then, title_of)
            case 1:
                return objects_more(then, now, title_of)
        return False

    for own, listing in enumerate(new):
        if listing != old[own] and any(is_telling(own, other) for other in compared):
            yield listing.offer_id


def _listing(row: dict[str, Any], price: str) -> Listing:
    ours = row["offer_id"], row["shop"], row["name"]
    return Listing(*ours, price=row[price], currency=row["currency"], gtin=row["gtin"])


def _parted_repeats(offers: pa.Table) -> pa.Table:
    """Return a shop's offers in one product whose prices were equal, and no longer are."""
    in_shop = mixed(repeated_hashes(offers["shop"]), codes(offers["product_id"]))
    keys = mixed(in_shop, values(offers["old_price"]).view(np.uint64))
    return offers.select(_IDS.names).filter(_differ_in(offers["price"], keys))


def _new_repeats(offers: pa.Table) -> pa.Table:
    """Return a shop's offers that share words, a barcode or a picture, and now also a price."""
    offers = offers.filter(_differ_in(offers["old_price"], values(offers["shelf"])))
    shelf = values(offers["shelf"])
    is_found = _differ_in(offers["old_price"], mixed(shelf, _wordings(offers["name"])))
    gtins, pictures = (converted(offers[FORMS[n][0]], FORMS[n][1]) for n in ("gtin", "image"))
    for column, most in ((gtins, np.inf), (converted(pictures, picture_of), _MOST_WITH_A_PICTURE)):
        value = codes(column)
        key = codes(pa.array(mixed(shelf, value)))
        is_found |= (
            _differ_in(offers["old_price"], key) & (value >= 0) & (np.bincount(key)[key] <= most)
        )
    return offers.select(_IDS.names).filter(is_found)


def _differ_in(prices: Column, keys: Ints) -> Bools:
    """Return whether the offers that have each one's key differ in these prices."""
    key, price = codes(pa.array(keys)), values(prices)
    first = np.unique(key, return_index=True)[1]
    return np.asarray(np.bincount(key, price != price[first][key])[key] > 0)


def _wordings(names: Column) -> Ints:
    """Return a hash of each name's longer words, in any order."""
    split = pc.split_pattern_regex(whole(names), r"\PL+")
    words, rows = pc.list_flatten(split), values(pc.list_parent_indices(split))
    is_long = values(pc.utf8_length(words)) >= _SHORTEST_WORD
    found = np.zeros(len(names), np.uint64)
    np.add.at(found, rows[is_long], repeated_hashes(converted(words.filter(is_long), plain)))
    return found


def _marked(offers: pa.Table, *found: pa.Table) -> pa.Table:
    change = values(offers["change"])
    new, old = (values(offers[name].cast(pa.float64())) for name in _PRICES)
    is_slight = np.maximum(old, new) <= _SALE_FACTOR * np.minimum(old, new)
    has_leapt = (change == Change.REPRICED) & ~is_slight & ~flags(offers["is_retired"])
    is_found = flags(pc.is_in(offers["offer_id"], whole(pa.concat_tables(found)["offer_id"])))
    change = np.where(has_leapt | is_found, Change.CHANGED, change).astype(np.int8)
    return with_columns(offers, offers.schema, change=change)
