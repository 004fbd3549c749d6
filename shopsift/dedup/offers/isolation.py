"""Finds the rows of a list whose ids need none of the rules in `identity`, for all rows at once.

A row is isolated if no rule could name any offer for it but the one that has been shown just so,
and no rule could name that offer for another row. It then has that offer's id, or else a new one.
This is blocking, as in record linkage: the rules still decide every other row. Values are compared
by their hashes, and a collision only leaves a row to the rules.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shopsift.dedup.offers.hash_arrays import (
    Mask,
    are_among,
    are_repeated,
    distinct,
    hashes_of,
    numbered,
    positions,
)
from shopsift.dedup.offers.sightings import Alias

# The rules look offers up by these fields.
_LOOKED_UP = ("key", "name", "sku", "gtin", "image")
# This is an alias as hashes. A field that the alias lacks is 0.
HASHED = np.dtype(
    [("whole", "i8"), *((name, "i4") for name in _LOOKED_UP), ("has_url", "?"), ("language", "?")]
)
_MIXER = 1_000_003


class Isolation(NamedTuple):
    # These have a value for each row.
    is_isolated: Mask
    # This is the position of a known alias that equals the row's, or -1.
    known_as: NDArray[np.int32]
    # The row is the first with an alias that is not known.
    is_new: Mask
    # The rules may meet the row's alias in a look-up for a row that is not isolated.
    is_met: Mask
    # This says the same of each known alias.
    is_known_met: Mask


def hashed(aliases: Mapping[str, Sequence[Any]]) -> NDArray[np.void]:
    """Return aliases, given as columns, as `HASHED`. A column that is all None may be left out."""
    result = np.zeros(len(aliases["name"]), HASHED)
    for name in Alias._fields:
        result["whole"] *= _MIXER
        if name in aliases:
            hashes = hashes_of(aliases[name])
            result["whole"] += hashes
            if name in (*_LOOKED_UP, "language"):
                result[name] = hashes
    if "key" in aliases:
        result["has_url"] = [bool(key and key.startswith("http")) for key in aliases["key"]]
    return result


def isolate(
    rows: NDArray[np.void],
    days: NDArray[np.int32],
    are_left: Mask,
    known: NDArray[np.void],
    offers: NDArray[np.int64],
) -> Isolation:
    """Find the isolated rows among those of one shop, which are in the order of their `days`.

    Rows that `are_left` go to the rules in any case. `offers` has the hash of each known alias's
    offer id.
    """
    firsts, alias_of = numbered(rows["whole"])
    known_as = positions(rows["whole"][firsts], known["whole"])
    # These are the first rows of the aliases that are not known.
    new = firsts[known_as < 0]

    def column(name: str) -> NDArray[Any]:
        """Return a field of each known alias, and then of each new one."""
        return np.concatenate([known[name], rows[name][new]])

    # A label stands for an offer: a known one, or the one that a new alias would make.
    labels = np.arange(len(known) + len(new), dtype=np.int32)
    labels[: len(known)] = numbered(offers)[1]
    places = known_as.copy()
    places[known_as < 0] = labels[len(known) :]
    own = labels[places]

    is_contested = _linked(column, labels)
    is_contested[own[are_repeated(own)]] = True
    is_contested[own[alias_of[are_left | are_repeated(rows["whole"] + days)]]] = True
    is_left = is_contested[own]

    is_met = np.zeros(len(labels), bool)
    for name in _LOOKED_UP if is_left.any() else ():
        wanted = distinct(rows[name][firsts[is_left]])
        is_met |= are_among(column(name), wanted[wanted != 0])
    is_new = np.zeros(len(rows), bool)
    is_new[new] = True
    return Isolation(
        is_isolated=~is_left[alias_of],
        known_as=known_as[alias_of],
        is_new=is_new,
        is_met=is_met[places][alias_of],
        is_known_met=is_met[: len(known)],
    )


def _linked(column: Callable[[str], NDArray[Any]], labels: NDArray[np.int32]) -> Mask:
    """Return for each label whether a rule may take one of its aliases for another offer's."""
    is_linked = np.zeros(len(labels), bool)
    lacks = {code: column(code) == 0 for code in ("sku", "gtin")}

    def link(values: NDArray[Any], *unless_all_have: str) -> None:
        """Mark the offers that share a value, unless a code decides whether they may be one."""
        if not all(lacks[code].any() for code in unless_all_have):
            return
        is_shared = are_repeated(values) & (values != 0)
        its_labels = labels[is_shared]
        firsts, group = numbered(values[is_shared])
        is_mixed = np.zeros(len(firsts), bool)
        is_mixed[group[its_labels != its_labels[firsts][group]]] = True
        for code in unless_all_have:
            is_mixed &= np.bincount(group[lacks[code][is_shared]], minlength=len(firsts)) > 0
        is_linked[its_labels[is_mixed[group]]] = True

    # No rule joins two SKUs or two barcodes. A name counts with a picture, with a language, or
    # where there is no URL.
    link(column("sku"))
    link(column("gtin"), "sku")
    link(column("key"), "sku", "gtin")
    names, images = column("name"), column("image")
    link(np.where(images, (names * _MIXER + images) | 1, 0), "sku", "gtin")
    link(names * column("language"), "sku", "gtin")
    link(names * ~column("has_url"), "sku", "gtin")
    return is_linked
