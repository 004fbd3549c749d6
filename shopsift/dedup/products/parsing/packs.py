"""Telling a single article from a pack of several."""

from functools import lru_cache
from math import isclose

from shopsift.dedup.offers.identifiers import HasPrice, have_prices
from shopsift.dedup.products.parsing.conflicts import Conflict
from shopsift.dedup.products.parsing.quantities import AMOUNTS, PACK, Quantity, stated_units
from shopsift.dedup.products.parsing.title import ParsedTitle, spelt_out
from shopsift.dedup.products.record import Listing

PACK_CONFLICT = "pack"
# So many pieces are more often an article's contents, such as tea bags, than a pack of articles.
_MANY_PIECES = 10
_EACH = frozenset(("po", "each"))


def pack_count(title: ParsedTitle) -> int:
    """Return how many pieces a name counts, or 1 if it counts none."""
    return _count_in(title.quantities)


@lru_cache(maxsize=10_000)
def _count_in(quantities: frozenset[Quantity]) -> int:
    return round(max((q.amount for q in quantities if q.unit == PACK), default=1))


def contents(title: ParsedTitle) -> list[float]:
    """Return a name's weights and volumes, from one piece's to the whole pack's."""
    return sorted(q.amount for q in title.quantities if q.unit in ("g", "ml"))


def pack_conflict(
    one: HasPrice, ours: ParsedTitle, other: HasPrice, theirs: ParsedTitle
) -> Conflict | None:
    """Return a conflict if one offer is a pack of several of what the other sells singly."""
    counts = pack_count(ours), pack_count(theirs)
    if min(counts) > 1 or max(counts) <= 1:
        return None
    is_pack = (
        _is_pack_of(one, ours, other, theirs)
        if counts[0] > 1
        else _is_pack_of(other, theirs, one, ours)
    )
    words = (f"of {count}" if count > 1 else "of one" for count in counts)
    return Conflict(PACK_CONFLICT, *words) if is_pack else None


def _is_pack_of(pack: HasPrice, counted: ParsedTitle, single: HasPrice, plain: ParsedTitle) -> bool:
    """Return whether the offer that counts its pieces holds several of the one that does not.

    "Tea, 20 bags, 40 g" is just "Tea 40 g", but "Water 1,5 l, 6 bottles" is six of "Water 1,5 l".
    Where the names leave that open, the prices tell.
    """
    whole, piece = contents(counted), contents(plain)
    if len(whole) > 1 and piece:
        return isclose(whole[0], piece[-1], rel_tol=0.02)
    if pack.amount and single.amount and have_prices(pack, single):
        # A pack is cheaper by the piece, but shops' prices for one thing also differ.
        return pack.amount / single.amount > min(0.8 * pack_count(counted), 2.5)
    return whole == piece and any(q.unit == "ml" for q in plain.quantities)


def unclear_pack(
    one: Listing, ours: ParsedTitle, other: Listing, theirs: ParsedTitle, *, in_large_store: bool
) -> str | None:
    """Report a count that only one name has, if no prices show whether it makes a pack.

    A count after the weight, as in "100 g 5 tk", is always reported. Any other may count the
    contents, as in "20 pk 40 g", and is taken to if it is large, or if a large store's shops
    also word the names differently.
    """
    if (pack_count(ours) > 1) == (pack_count(theirs) > 1) or have_prices(one, other):
        return None
    listing, title = (one, ours) if pack_count(ours) > 1 else (other, theirs)
    units, count = stated_units(spelt_out(listing.name)), pack_count(title)
    # A name that also gives the total has been compared by that.
    if PACK not in units or len(contents(title)) > 1:
        return None
    follows_weight = any(unit in AMOUNTS for unit in units[: units.index(PACK)])
    may_be_contents = not follows_weight and _EACH.isdisjoint(title.words)
    is_reworded = in_large_store and {*ours.words} != {*theirs.words}
    if may_be_contents and (is_reworded or count >= _MANY_PIECES):
        return None
    return f"only one says {count} pieces, and there are no prices to compare"
