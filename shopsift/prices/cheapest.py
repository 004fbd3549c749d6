"""Today's cheapest offer of each product, and how much more the other shops ask."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from shopsift.dedup.arrays.sorted_keys import ends, starts
from shopsift.prices.grouping import Groups, Sums, summarise
from shopsift.prices.history import History
from shopsift.prices.panel import (
    MISSED,
    PRICED,
    Panel,
    as_days,
    as_figures,
    as_prices,
    factorize,
    ratio,
)


class _ShopPrices:
    """Each shop's lowest price today, sorted by product, currency and price.

    `offer`, `price` and `day` have a value for each shop. `first`, `last`, `shops` and `spread`
    have one for each product and currency.
    """

    def __init__(self, panel: Panel) -> None:
        rows = np.arange(len(panel.offers))
        # The last column that says anything of each offer.
        last = len(panel.days) - 1 - np.argmax(panel.state[:, ::-1] > MISSED, axis=1)
        price, currency = panel.price[rows, last], factorize(panel.offers["currency"])
        offer = rows[panel.state[rows, last] == PRICED]
        offer = offer[np.lexsort((price[offer], currency[offer], panel.seller[offer]))]
        offer = offer[starts(panel.seller[offer], currency[offer])]
        offer = offer[np.lexsort((price[offer], currency[offer], panel.product[offer]))]
        self.offer, self.price, self.day = offer, price[offer], panel.days[last[offer]]
        keys = panel.product[offer], currency[offer]
        # These are the positions of the cheapest and of the dearest shop.
        self.first, self.last = np.flatnonzero(starts(*keys)), np.flatnonzero(ends(*keys))
        self.shops = self.last - self.first + 1
        # How much more the dearest shop asks than the cheapest, in percent.
        self.spread = 100 * (self.price[self.last] / self.price[self.first] - 1)


def cheapest(history: History, since: date, by: str) -> Iterator[pa.Table]:
    """Yield each product's cheapest offer or, by another grouping, how groups' prices compare.

    A price that was last seen before `since` is too old to count.
    """
    if by == "product":
        return map(_products, history.panels(since))
    return summarise(history, history.panels(since), by, _count, _figures)


def _products(panel: Panel) -> pa.Table:
    market = _ShopPrices(panel)
    best = market.offer[market.first]
    low, high = market.price[market.first], market.price[market.last]
    columns = {
        **panel.offer_columns(best, "product_id", "name", "category"),
        "shop_count": market.shops,
        "min_price": as_prices(low),
        "max_price": as_prices(high),
        **panel.offer_columns(best, "currency"),
        "spread_percent": as_figures(np.where(market.shops > 1, market.spread, np.nan)),
        **panel.offer_columns(best, "shop", "offer_id", "offer_name", "url"),
        "seen_on": as_days(market.day[market.first]),
    }
    return pa.table(columns)


def _count(panel: Panel, groups: Groups) -> Sums:
    market = _ShopPrices(panel)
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
        "premium": groups.total(shared, 100 * (price / lowest - 1)),
        "products": groups.total(shared[once]),
        "spread": groups.total(shared[once], spread[shops > 1][once]),
    }


def _figures(sums: Sums) -> dict[str, Any]:
    return {
        **{name: sums[name] for name in ("prices", "compared", "cheapest")},
        "mean_premium_percent": as_figures(ratio(sums["premium"], sums["compared"])),
        "mean_spread_percent": as_figures(ratio(sums["spread"], sums["products"])),
    }
