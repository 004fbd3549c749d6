"""Looks up a product's possible matches and other packs in the product index."""

import sqlite3
from collections.abc import Iterator

from shopsift.catalogue.related_products import unit_gap_percent, with_unit_price
from shopsift.dedup.products.clustering.review_decisions import Decisions, pair_of
from shopsift.dedup.products.record import Relation
from shopsift.records import Row
from shopsift.search.lookups import find_offer, find_product
from shopsift.store.offer_states import State

_RELATED = """
    SELECT offer_id, other_offer_id, confidence, reason FROM relations
    WHERE product_id = :id AND relation = :relation
    UNION ALL
    SELECT other_offer_id, offer_id, confidence, reason FROM relations
    WHERE other_product_id = :id AND relation = :relation
    ORDER BY 3 DESC, 2"""
_OFFER_FIELDS = ("offer_id", "product_id", "shop", "name", "price", "currency", "url")
_PACK_FIELDS = (
    *("product_id", "name", "min_price", "currency", "unit_price", "unit"),
    *("cheapest_shop", "cheapest_url", "state", "price_seen", "is_from_price", "is_sold_out"),
)


def possible_matches(index: sqlite3.Connection, product: Row, decisions: Decisions) -> list[Row]:
    """Return the offer that stands for each product which may be this one, the likeliest first.

    A product that a decision tells apart from this one is left out, even if no run has seen that
    decision yet. `answer` is "same" where the pair waits to be joined.
    """
    found = []
    for own_id, offer, other, why in _related(index, product, Relation.POSSIBLE):
        pairs = (
            pair_of(ours["offer_id"], theirs["offer_id"])
            for ours in product["offers"]
            for theirs in other["offers"]
            if State.GONE not in (ours["state"], theirs["state"])
        )
        answers = set(map(decisions.get, pairs))
        if False not in answers:
            shown = {name: offer[name] for name in _OFFER_FIELDS} | why
            answer = "same" if True in answers else None
            found.append(shown | {"own_offer_id": own_id, "answer": answer})
    return found


def other_packs(index: sqlite3.Connection, product: Row) -> list[Row]:
    """Return the product's other packs, each with its unit price, and its gap to this one's."""
    own = as_pack(product)
    packs = (
        as_pack(other) | why for *_, other, why in _related(index, product, Relation.OTHER_PACK)
    )
    compared = (each | {"unit_gap_percent": unit_gap_percent(own, each)} for each in packs)
    return sorted(compared, key=lambda each: (not each["unit_price"], each["unit_price"] or 0))


def related_ids(index: sqlite3.Connection, product: Row) -> list[str]:
    """Return the ids of all the products that the last run related to this one."""
    query = """SELECT other_product_id FROM relations WHERE product_id = ?1
        UNION ALL SELECT product_id FROM relations WHERE other_product_id = ?1"""
    return [row[0] for row in index.execute(query, (product["product_id"],))]


def as_pack(product: Row) -> Row:
    """Return what a comparison of packs shows of a product: its cheapest offer, by the unit too."""
    place = product["cheapest_shop"], product["min_price"], product["cheapest_url"]
    offers = product["offers"]
    best = next((o for o in offers if (o["shop"], o["price"], o["url"]) == place), offers[0])
    own = {"offer_name": best["name"], "unit_price": best["unit_price"], "unit": best["unit"]}
    pack = with_unit_price(product | own)
    return {name: pack[name] for name in _PACK_FIELDS}


def _related(
    index: sqlite3.Connection, product: Row, relation: Relation
) -> Iterator[tuple[str, Row, Row, Row]]:
    """Yield for each relation this product's offer id, the other offer, its product, and why."""
    asked = {"id": product["product_id"], "relation": relation.value}
    for own_id, other_id, confidence, reason in index.execute(_RELATED, asked).fetchall():
        offer, other = find_offer(index, other_id), find_product(index, other_id)
        if offer and other:
            yield own_id, offer, other, {"confidence": confidence, "reason": reason}
