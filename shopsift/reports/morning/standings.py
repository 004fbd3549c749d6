"""Makes the report's rows: where each own product stands, and what the others cost at best."""

from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal

from shopsift.records import Row
from shopsift.reports.morning.market import PRICE_COLUMNS, Market
from shopsift.reports.morning.shop_prices import LeftOut, ShopPrices, own_price_counts

_SHOWN = ("offer_id", "shop", "name", *PRICE_COLUMNS, "url", "last_seen", "state", "left_out")


def own_rows(market: Market) -> list[Row]:
    """Return a row for each own product, the dearest against its rivals first."""
    possible = Counter(product for product, _ in market.possible)
    rows = [
        _own_row(shops, market) | {"possible_matches": possible[product]}
        for product, shops in market.prices.items()
        if market.mine in shops
    ]
    return sorted(
        rows,
        key=lambda row: (row["gap_percent"] is None, -(row["gap_percent"] or 0), *by_name(row)),
    )


def other_rows(market: Market, prices: ShopPrices) -> list[Row]:
    """Return a row for each product that the own shop lacks, those that most shops sell first."""
    possible = {other for _, other in market.possible}
    rows = [
        _other_row(list(shops.values())) | {"may_be_mine": product in possible}
        for product, shops in prices.items()
        if market.mine not in shops
    ]
    return sorted(rows, key=lambda row: (-row["shop_count"], *by_name(row)))


def percent_above(price: Decimal | None, base: Decimal | None) -> float | None:
    return round(100 * float(price / base - 1), 2) if price is not None and base else None


def by_name(row: Row) -> tuple[str, str]:
    return row["name"].casefold(), row["product_id"]


def _own_row(shops: Mapping[str, Row], market: Market) -> Row:
    own = shops[market.mine or ""]
    rivals = [
        _shown(offer) | {"confidence": _confidence(own, offer, market.links)}
        for offer in shops.values()
        if offer is not own
    ]
    compared = [offer for offer in rivals if not offer["left_out"]]
    best: Row = compared[0] if compared else {}
    counts = own_price_counts(own)
    return {
        **{name: own[name] for name in ("product_id", "name", "gtin", "sku", "category")},
        "my_price": own["price"],
        "currency": own["currency"] or best.get("currency"),
        **_best(best),
        "gap_percent": percent_above(own["price"], best.get("price")) if counts else None,
        "rank": 1 + sum(each["price"] < own["price"] for each in compared) if counts else None,
        "prices": _by_shop(compared, "price"),
        "member_prices": _by_shop(compared, "member_price"),
        "confidence": best.get("confidence"),
        "is_watched": own["is_watched"],
        "my_offer": _shown(own),
        "offers": rivals,
    }


def _other_row(offers: list[Row]) -> Row:
    first = offers[0]
    return {
        "product_id": first["product_id"],
        "name": first["name"],
        **{
            name: next(filter(None, (offer[name] for offer in offers)), None)
            for name in ("gtin", "category")
        },
        "shop_count": sum(offer["left_out"] != LeftOut.STALE for offer in offers),
        "currency": first["currency"],
        **_best({} if first["left_out"] else first),
        "is_watched": first["is_watched"],
        "offers": list(map(_shown, offers)),
    }


def _best(offer: Row) -> Row:
    names = {"price": "price", "shop": "shop", "url": "url", "seen": "last_seen"}
    return {f"best_{name}": offer.get(field) for name, field in names.items()}


def _shown(offer: Row) -> Row:
    return {name: offer[name] for name in _SHOWN}


def _by_shop(offers: list[Row], field: str) -> dict[str, Decimal]:
    return dict(sorted((each["shop"], each[field]) for each in offers if each[field] is not None))


def _confidence(one: Row, other: Row, links: Mapping[str, tuple[str, float]]) -> float | None:
    """Return the confidence of the weakest match on the way from one offer to the other.

    A product's matches form a tree, so the way is what the two paths to its root do not share.
    """
    paths = (set(_path(offer["offer_id"], links)) for offer in (one, other))
    return min((links[each][1] for each in set.symmetric_difference(*paths)), default=None)


def _path(offer_id: str, links: Mapping[str, tuple[str, float]]) -> Iterator[str]:
    passed = set()
    while offer_id in links and offer_id not in passed:
        passed.add(offer_id)
        partner = links[offer_id][0]
        # The two offers at the root name each other, and their one match must count only once.
        if offer_id < partner and partner in links and links[partner][0] == offer_id:
            return
        yield offer_id
        offer_id = partner
