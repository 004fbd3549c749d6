"""Finds the offers that may be one article before and after its pack changed in size.

Another size is another offer and another product. So a pack that shrinks is two offers, which are
at one address and differ only in the amount in their names.
"""

from functools import lru_cache
from itertools import combinations, groupby
from operator import itemgetter
from typing import NamedTuple

import pyarrow as pa

from shopsift.catalogue.unit_prices import LARGER_UNITS, content_of, parsed_name
from shopsift.dedup.products.parsing.name_similarity import could_be_renamed, normal_name
from shopsift.dedup.products.parsing.quantities import PACK, Quantity
from shopsift.store.scratch_database import Database

# A pack that is more times larger or smaller than this is another kind of pack, such as a crate.
_MAX_FACTOR = 4
_MAX_OFFERS_AT_A_PLACE = 200
# An offer's place is its address without a variant's id or, in a list without addresses, its code.
# Where all offers came together, or all were last seen together, none has replaced another.
_SHARING_A_PLACE = rf"""
    SELECT offer_id, offer_name, shop || ' ' || coalesce(
        regexp_replace(url, '^\w+://(www\.)?|/?([?&]variant=\d+)?(#.*)?$', '', 'g'), sku, gtin
    ) AS place
    FROM named WHERE place NOT NULL AND is_from_price IS NOT TRUE
    WINDOW here AS (PARTITION BY place)
    QUALIFY min(first_seen) OVER here < max(first_seen) OVER here
        AND min(last_seen) OVER here < max(last_seen) OVER here
        AND count(*) OVER here <= {_MAX_OFFERS_AT_A_PLACE}
    ORDER BY place, offer_id"""


class Resizing(NamedTuple):
    old_quantity: float
    quantity: float
    # This is kg, l or piece.
    unit: str


class _Pack(NamedTuple):
    words: str
    # These are the name's other quantities, such as a share of fat.
    traits: frozenset[Quantity]
    # The amount in each unit that the name gives, the most telling first.
    amounts: dict[str, float]


def resizing(old_name: str, name: str) -> Resizing | None:
    """Return the two amounts if the names are of one article in two sizes, and otherwise None."""
    old, new = _pack_of(old_name), _pack_of(name)
    if not (old and new) or (old.traits - new.traits and new.traits - old.traits):
        return None
    for unit, before in old.amounts.items():
        if (after := new.amounts.get(unit, before)) != before:
            is_near = 1 / _MAX_FACTOR <= after / before <= _MAX_FACTOR
            is_same = is_near and could_be_renamed(old.words, new.words)
            return Resizing(before, after, unit) if is_same else None
    return None


def resizable_offers(database: Database) -> pa.Table:
    """Return the `offer_id` and `place` of the offers that have another size at their place.

    The offers are the database's table `named`. Whether two sizes were sold side by side, only
    their observations can tell.
    """
    found = {}
    rows = database.connection.sql(_SHARING_A_PLACE).fetchall()
    for place, offers in groupby(rows, itemgetter(2)):
        for (one, name, _), (other, other_name, _) in combinations(offers, 2):
            if resizing(name, other_name):
                found[one] = found[other] = place
    columns = {"offer_id": list(found), "place": list(found.values())}
    return pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))


@lru_cache(10_000)
def _pack_of(name: str) -> _Pack | None:
    if not (content := content_of(name)) or not (parsed := parsed_name(name)):
        return None
    (amount, unit), (words, quantities) = content, parsed
    amounts, measured = {unit: amount}, [each for each in quantities if each.unit in LARGER_UNITS]
    # In "10 tk 600 g", the weight may change while the count stays.
    if unit == "piece" and len(measured) == 1 and measured[0].amount:
        amounts[LARGER_UNITS[measured[0].unit]] = measured[0].amount / 1000
    traits = frozenset(each for each in quantities if each.unit not in (PACK, *LARGER_UNITS))
    return _Pack(normal_name(words), traits, amounts)
