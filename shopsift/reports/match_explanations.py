"""Explains why the last run put a product's offers together, and kept others out."""

from collections import defaultdict
from collections.abc import Collection

from shopsift.catalogue.product_redirects import current_ids
from shopsift.catalogue.related_products import LIST_NAMES
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.errors import AddressError, InputError, StoreError
from shopsift.records import Row
from shopsift.store.folder import Store
from shopsift.store.runs import Run, latest_run
from shopsift.store.schemas import RELATED_OFFERS
from shopsift.text import as_json

_SHOWN = [
    *("offer_id", "product_id", "shop", "name", "price", "currency", "url"),
    *("is_retired", "state", "last_seen"),
]


def explanations(store: Store, wanted: Collection[str]) -> list[Row]:
    """Return a row for each offer of the products named by product id, offer id or URL.

    A row says which offer it was matched to and why, and has its `rival`, the likeliest offer that
    was refused. A possible match or another pack is listed with the one offer that it concerns.
    """
    run = latest_run(store)
    if run is None:
        raise StoreError("the store has no products yet: run `shopsift dedup` first")
    offers = _offers(run, "product_id", _products_named(run, current_ids(run, wanted)))
    matches = {row["offer_id"]: row for row in run.rows("matches") if row["offer_id"] in offers}
    relations = _relations(run, offers)
    related = {other for its in relations.values() for other in its}
    others = _offers(run, "offer_id", {row["rival"] for row in matches.values()} | related)

    def explained(offer: Row) -> Row:
        stored = matches.get(offer["offer_id"], {})
        rival = others.get(stored.get("rival") or "")
        refused = {"confidence": stored.get("rival_confidence"), "refusal": stored.get("refusal")}
        match = {field: stored.get(field) for field in ("matched_to", "confidence", "reasons")}
        lists = {
            name: [others[key] | why for key, why in relations[offer["offer_id"], kind].items()]
            for kind, name in LIST_NAMES.items()
        }
        return offer | match | {"rival": rival and rival | refused} | lists

    return sorted(map(explained, offers.values()), key=lambda row: (row["product_id"], row["shop"]))


def _relations(run: Run, offer_ids: Collection[str]) -> dict[tuple[str, str], dict[str, Row]]:
    """Return, by an offer's id and a relation, the confidence and reason for each related offer."""
    found = defaultdict[tuple[str, str], dict[str, Row]](dict)
    for row in run.rows("relations", RELATED_OFFERS.names):
        ends = row["offer_id"], row["other_offer_id"]
        for own, other in (ends, ends[::-1]):
            if own in offer_ids:
                found[own, row["relation"]][other] = {n: row[n] for n in ("confidence", "reason")}
    return found


def _products_named(run: Run, wanted: Collection[str]) -> set[str]:
    """Return the ids of the wanted products. Raise `InputError` if a name fits none."""
    keys = {_key(each) if "/" in each else each: each for each in wanted}
    has_urls = any("/" in each for each in wanted)
    products, found = set(), set()
    for row in run.rows("offers", ["offer_id", "product_id", "url"]):
        names = {row["offer_id"], row["product_id"], has_urls and row["url"] and _key(row["url"])}
        if hits := keys.keys() & names:
            products.add(row["product_id"])
            found |= hits
    for missing in sorted(keys.keys() - found):
        raise InputError(f"the last dedup has no product, offer or address {keys[missing][:200]}")
    return products


def _key(url: str) -> str:
    try:
        return canonical_key(url)
    except AddressError:
        return url


def _offers(run: Run, field: str, values: Collection[str]) -> dict[str, Row]:
    """Return, by offer id, the run's offers whose `field` has one of the values."""
    rows = run.rows("offers", _SHOWN)
    return {row["offer_id"]: as_json(row) for row in rows if row[field] in values}
