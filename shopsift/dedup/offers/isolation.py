"""Finds the rows of a list whose ids need none of the rules in `identity`, for all rows at once.

A row is isolated if no rule could name any offer for it but the one that has been shown just so,
and no rule could name that offer for another row. It then has that offer's id, or else a new one.
This is blocking, as in record linkage: the rules still decide every other row. Values are compared
by their hashes, and a collision only leaves a row to the rules.
"""

from collections.abc import Mapping, Sequence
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
    known_as: NDArray[np.intp]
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
    # A label stands for an offer: a known one, or the one that a new alias would make.
    labels = np.concatenate([np.arange(len(firsts), dtype=np.int32), numbered(offers)[1]])
    labels[len(firsts) :] += len(firsts)
    own = labels[: len(firsts)]
    own[known_as >= 0] = labels[len(firsts) + known_as[known_as >= 0]]

    is_contested = np.bincount(own, minlength=len(labels)) > 1
    is_repeated = are_repeated(rows["whole"] + days)
    is_contested[own[alias_of[are_left | is_repeated]]] = True

    def column(name: str) -> NDArray[Any]:
        return np.concatenate([rows[name][firsts], known[name]])

    lacks = {code: column(code) == 0 for code in ("sku", "gtin")}

    def contest(values: NDArray[Any], *unless_all_have: str) -> None:
        """Mark the offers that share a value, unless their codes decide whether they may be one."""
        at = np.flatnonzero(values)
        group_firsts, group = numbered(values[at])
        is_mixed = np.zeros(len(group_firsts), bool)
        is_mixed[group[labels[at] != labels[at[group_firsts]][group]]] = True
        for code in unless_all_have:
            is_mixed &= np.bincount(group[lacks[code][at]], minlength=len(is_mixed)) > 0
        is_contested[labels[at[is_mixed[group]]]] = True

    # No rule joins two SKUs or two barcodes. A name counts with a picture, with a language, or
    # where there is no URL.
    contest(column("sku"))
    contest(column("gtin"), "sku")
    contest(column("key"), "sku", "gtin")
    names, images = column("name"), column("image")
    contest(np.where(images, (names * _MIXER + images) | 1, 0), "sku", "gtin")
    contest(names * column("language"), "sku", "gtin")
    contest(names * ~column("has_url"), "sku", "gtin")

    is_left = is_contested[own]
    is_met = np.zeros(len(labels), bool)
    for name in _LOOKED_UP if is_left.any() else ():
        values = column(name)
        is_met |= (values != 0) & are_among(values, distinct(values[: len(firsts)][is_left]))
    is_new = np.zeros(len(rows), bool)
    is_new[firsts[known_as < 0]] = True
    return Isolation(
        ~is_left[alias_of], known_as[alias_of], is_new, is_met[alias_of], is_met[len(firsts) :]
    )
