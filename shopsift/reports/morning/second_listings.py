"""Finds a rival's second listing of an article, such as a new batch beside a sold-out one.

The matcher keeps two offers of one shop apart, so only one of them is in the product. The report
must see both, since either may be what that shop asks today.
"""

from collections import defaultdict
from collections.abc import Iterable

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.records import Row
from shopsift.store.folder import Store
from shopsift.store.review_decisions import DecisionLog, decisions_of

# At a price further off than this ratio, the same name and barcode may stand for a larger pack.
_SIMILAR_PRICE = 2


def second_listings(store: Store, offers: Iterable[Row], others: list[Row]) -> dict[str, Row]:
    """Map the id of each of the `others` that repeats one of the `offers` to that offer.

    It has the offer's shop, barcode and name, and no review has kept it out of a product.
    """
    if not others:
        return {}
    decisions = decisions_of(DecisionLog(store).events())
    parted = {offer_id for pair, same in decisions.items() if same is False for offer_id in pair}
    listed = defaultdict(list)
    for offer in offers:
        listed[offer["shop"], offer["barcode"]].append(offer)
    return {
        other["offer_id"]: offer
        for other in others
        for offer in listed[other["shop"], other["barcode"]]
        if other["offer_id"] not in parted and _are_alike(offer, other)
    }


def _are_alike(one: Row, other: Row) -> bool:
    prices = [each["price"] for each in (one, other) if each["price"]]
    is_near = not prices or max(prices) <= _SIMILAR_PRICE * min(prices)
    return is_near and normal_name(one["name"]) == normal_name(other["name"])
