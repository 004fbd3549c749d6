"""Whether an offer is current, stale or gone, and which of a product's offers is the cheapest.

The nightly job, the exports, search and the price statistics all ask this module, so they agree.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shopsift.records import LIST_SOURCE, UNAVAILABLE
from shopsift.store.calendar import Calendar

Ints = NDArray[np.int64]
# An offer is stale once its source has not shown it for more than this many days.
MAX_AGE, MAX_AGE_IN_A_LIST = 7, 35


class State(StrEnum):
    """What is known of an offer today. An earlier state has the better claim to be the cheapest."""

    CURRENT = "current"
    STALE = "stale"
    # All of its prices are dated in the future.
    UPCOMING = "upcoming"
    GONE = "gone"


# Only an offer in one of these states can give a product its price.
PRICED_STATES = (State.CURRENT.value, State.STALE.value)
_STATES = [each.value for each in State]
_WORDS: dict[str, str] = {
    State.CURRENT: "",
    State.STALE: "last seen {}",
    State.UPCOMING: "from {}",
    State.GONE: "no longer listed, last seen {}",
}


def in_words(state: str, seen: object) -> str:
    """Return what is shown beside the price of an offer that was last seen then, if not current."""
    return _WORDS[state].format(seen)


def max_ages(sources: Any) -> Ints:
    """Return, for each source, for how many days what it showed stays current."""
    is_list = _flags(pc.starts_with(sources, LIST_SOURCE))
    return np.where(is_list, MAX_AGE_IN_A_LIST, MAX_AGE)


@dataclass(frozen=True)
class Today:
    """The day on which states are decided. Nothing that is dated from `cutoff` on counts yet."""

    calendar: Calendar
    cutoff: datetime
    # If this is given, it replaces the `max_ages` of all sources.
    max_age: int | None = None
    # A list of one of these shops holds until it is replaced. The age of its offers is measured
    # from that list's latest version, and not from the store's latest observation.
    own_shops: frozenset[str] = frozenset()

    @classmethod
    def of(cls, calendar: Calendar, own_shops: Iterable[str | None] = ()) -> "Today":
        return cls(calendar, calendar.cutoff(), own_shops=frozenset(filter(None, own_shops)))

    def own_lists(self, shops: Any, sources: Any) -> pa.Array:
        """Return a key for the list that each offer is from, or null if it is no own shop's."""
        is_own = _flags(pc.is_in(shops, pa.array(self.own_shops, pa.string())))
        is_own = is_own & _flags(pc.starts_with(sources, LIST_SOURCE))
        return pc.if_else(is_own, pc.binary_join_element_wise(shops, sources, "\n"), None)

    @property
    def cutoff_ms(self) -> int:
        return int(self.cutoff.timestamp()) * 1000

    def states(self, last_seen: Any, is_gone: Any, sources: Any, latest: Any) -> pa.Array:
        """Return each offer's `State`. The arguments are Arrow columns, with a row for each offer.

        `latest` is the time of the store's latest observation that counts. Age is measured from
        that rather than from the clock, so a store that is no longer added to stays as it was.
        Times are in milliseconds since the epoch.
        """
        seen = _numbers(last_seen)
        age = self.calendar.day_numbers(_numbers(latest)) - self.calendar.day_numbers(seen)
        tests = {
            State.UPCOMING: seen >= self.cutoff_ms,
            State.GONE: _flags(is_gone),
            State.STALE: age > (max_ages(sources) if self.max_age is None else self.max_age),
        }
        numbers = np.select(list(tests.values()), list(map(_STATES.index, tests)))
        return pa.array(_STATES).take(numbers)


def currency_order(offers: Mapping[str | None, int]) -> list[str | None]:
    """Return the store's currencies, from the number of priced offers in each, commonest first."""
    used = (currency for currency, count in offers.items() if count)
    return sorted(used, key=lambda currency: (-offers[currency], not currency, currency or ""))


def price_tiers(
    currencies: Sequence[str | None], states: Any, has_price: Any, availability: Any, currency: Any
) -> Ints:
    """Return a tier for each offer. The cheapest is the lowest price in the lowest tier.

    Tiers put a current offer first, then one with a price, then one that can be bought, and then
    the currency that is first in `currencies`. Prices are compared only within a tier, so never
    across currencies. Where the store knows only one currency, a price that names none is taken to
    be in it. Equal prices are ordered by shop and then by offer id.
    """
    tier = _numbers(pc.index_in(states, pa.array(_STATES)))
    tier = 2 * tier + ~_flags(has_price)
    tier = 2 * tier + _flags(pc.is_in(availability, pa.array(UNAVAILABLE)))
    if len(list(filter(None, currencies))) <= 1:
        return tier
    rank = _numbers(pc.index_in(currency, pa.array(currencies, pa.string())))
    return len(currencies) * tier + rank


def names_one_article(states: Any, is_from_price: Any) -> NDArray[np.bool_]:
    """Return whether each offer shows that its product is one article, such as one size."""
    return _flags(pc.not_equal(states, State.GONE.value)) & ~_flags(is_from_price)


def has_comparable_price(has_price: Any, is_from_price: Any, is_article: Any) -> pa.Array:
    """Return whether each offer's price may stand for its product.

    `is_article` says whether any offer of the product `names_one_article`. A "from" price is then
    that of some other size, for all that is known.
    """
    return pa.array(_flags(has_price) & ~(_flags(is_from_price) & _flags(is_article)))


def comparable_prices(offers: pa.Table, product: Ints) -> pa.Array:
    """Apply `has_comparable_price` to all offers of some products, which are numbered from 0."""
    is_from = offers["is_from_price"]
    is_article = np.bincount(product, names_one_article(offers["state"], is_from)) > 0
    return has_comparable_price(offers["price"].is_valid(), is_from, pa.array(is_article[product]))


def _numbers(column: Any) -> Ints:
    return np.asarray(column.cast(pa.int64()).fill_null(0), np.int64)


def _flags(column: Any) -> NDArray[np.bool_]:
    return np.asarray(column.fill_null(False), bool)
