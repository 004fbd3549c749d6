"""Today's cheapest offer of each product, and how much more the other shops ask."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sorted_keys import ends, starts
from shopsift.prices.grouping import Groups, Sums, summarise
from shopsift.prices.history import History
from shopsift.prices.panel import OfferBlock, as_days, as_figures, millionths, ratio
from shopsift.records import UNAVAILABLE
from shopsift.store.offer_states import (
    PRICED_STATES,
    State,
    comparable_prices,
    price_tiers,
)
from shopsift.store.schemas import PRICE_NOTES


class _ShopPrices:
    """Each shop's lowest price, sorted by product, currency and price.

    Only offers in one of the `states` count. `offer` and `price` have a value for each shop.
    `first`, `last`, `shops` and `spread` have one for each product and currency.
    """

    def __init__(
        self, block: OfferBlock, currencies: Sequence[str | None], states: Sequence[str]
    ) -> None:
        offers, product, seller = block.offers, block.product, block.seller
        has_price, price = comparable_prices(offers, product), millionths(offers["price"])
        facts = offers["state"], has_price, offers["availability"], offers["currency"]
        # Each currency has its own cheapest offer, so the tier that decides is without currencies.
        tier, tier_in_currency = price_tiers([], *facts), price_tiers(currencies, *facts)
        is_best = tier == np.minimum.reduceat(tier, np.flatnonzero(starts(product)))[product]
        counts = np.asarray(has_price) & np.asarray(pc.is_in(offers["state"], pa.array(states)))
        is_sold_out = np.asarray(pc.is_in(offers["availability"], pa.array(UNAVAILABLE)))
        offer = np.flatnonzero(is_best & counts & ~is_sold_out)
        offer = offer[np.lexsort((price[offer], tier_in_currency[offer], seller[offer]))]
        offer = offer[starts(seller[offer], tier_in_currency[offer])]
        offer = offer[np.lexsort((price[offer], tier_in_currency[offer], product[offer]))]
        self.offer, self.price = offer, price[offer]
        keys = product[offer], tier_in_currency[offer]
        # These are the positions of the cheapest and of the dearest shop.
        self.first, self.last = np.flatnonzero(starts(*keys)), np.flatnonzero(ends(*keys))
        self.shops = self.last - self.first + 1
        # How much more the dearest shop asks than the cheapest, in percent.
        self.spread = 100 * (ratio(self.price[self.last], self.price[self.first]) - 1)


def cheapest(history: History, since: date, by: str) -> Iterator[pa.Table]:
    """Yield each product's cheapest offer or, by another grouping, how groups' prices compare.

    The offers' own states decide, and not `since`. A group's row cannot mark a price as stale, so
    it counts only the current ones.
    """
    currencies = history.currencies
    if by == "product":
        return (_products(b, _ShopPrices(b, currencies, PRICED_STATES)) for b in history.blocks())

    def count(block: OfferBlock, groups: Groups) -> Sums:
        return _count(_ShopPrices(block, currencies, [State.CURRENT.value]), groups)

    return summarise(history, history.blocks(), by, count, _figures)


def _products(block: OfferBlock, market: _ShopPrices) -> pa.Table:
    best, prices = market.offer[market.first], block.offers["price"]
    columns = {
        **block.offer_columns(best, "product_id", "name", "category"),
        "shop_count": market.shops,
        "min_price": prices.take(best),
        "max_price": prices.take(market.offer[market.last]),
        **block.offer_columns(best, "currency"),
        "spread_percent": as_figures(np.where(market.shops > 1, market.spread, np.nan)),
        **block.offer_columns(best, "unit_price", "unit", "shop", "offer_id", "offer_name", "url"),
        "seen_on": as_days(block.offers["last_day"].to_numpy()[best]),
        **block.offer_columns(best, "state", *PRICE_NOTES),
    }
    return pa.table(columns)


def _count(market: _ShopPrices, groups: Groups) -> Sums:
    lowest, spread, shops = (
        each.repeat(market.shops)
        for each in (market.price[market.first], market.spread, market.shops)
    )
    shared, price, lowest = (each[shops > 1] for each in (market.offer, market.price, lowest))
    # A product counts once in a group's spread, however many of its shops are in the group.
    place = np.arange(len(market.shops)).repeat(market.shops)[shops > 1]
    _, once = np.unique(place * len(groups.labels) + groups.of[shared], return_index=True)
    return {
        "prices": groups.total(market.offer),
        "compared": groups.total(shared),
        "cheapest": groups.total(shared[price == lowest]),
        "premium": groups.total(shared, 100 * (ratio(price, lowest) - 1)),
        "products": groups.total(shared[once]),
        "spread": groups.total(shared[once], spread[shops > 1][once]),
    }


def _figures(sums: Sums) -> dict[str, Any]:
    return {
        **{name: sums[name] for name in ("prices", "compared", "cheapest")},
        "mean_premium_percent": as_figures(ratio(sums["premium"], sums["compared"])),
        "mean_spread_percent": as_figures(ratio(sums["spread"], sums["products"])),
    }
