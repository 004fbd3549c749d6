"""One shop's listings of one article under names that differ only in wording."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from shopsift.dedup.products.names import normal_name, numbers_in
from shopsift.dedup.products.record import Link, Listing, Reason
from shopsift.dedup.products.traits import differ
from shopsift.dedup.products.wording.conflicts import conflicts
from shopsift.dedup.products.wording.meaning import Meaning

# "HDMI to VGA" is not "VGA to HDMI".
_DIRECTIONS = {"to", "na", "v", "auf", "male", "female"}


def link_repeats(listings: Sequence[Listing], meanings: Sequence[Meaning]) -> Iterator[Link]:
    """A shop seldom repeats itself, so they need the same terms, and nothing that differs."""
    groups = defaultdict(list)
    for listing, meaning in zip(listings, meanings, strict=True):
        terms = meaning.terms if _DIRECTIONS & set(meaning.words) else sorted(meaning.terms)
        # Vague names without prices, such as "Washing machine", stand for many articles.
        is_exact = listing.price or (len(terms) > 2 and (meaning.codes or meaning.quantities))
        if terms and is_exact:
            key = listing.shop, listing.price, listing.currency, *terms
            groups[key].append((listing, meaning))
    for group in groups.values():
        if all(_could_be_one(*one, *other) for one, other in pairwise(group)):
            first = group[0][0].record
            yield from (Link(Reason.SAME_LISTING, first, other.record) for other, _ in group[1:])


def _could_be_one(one: Listing, ours: Meaning, other: Listing, theirs: Meaning) -> bool:
    traits = ("sku", "gtin", "image", "description")
    if any(differ(getattr(one, each), getattr(other, each)) for each in traits):
        return False
    if differ(ours.mpn or None, theirs.mpn or None) or any(conflicts(ours, theirs)):
        return False
    # 40x60 is not 60x40, but 0,5 l is 500 ml.
    left, right = (numbers_in(normal_name(each.name)) for each in (one, other))
    return left == right or sorted(left) != sorted(right)
