"""The rule that links a shop's repeated listings of an article, whose names differ in wording."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from shopsift.dedup.offers.identifiers import told_apart
from shopsift.dedup.products.parsing.conflicts import conflicts
from shopsift.dedup.products.parsing.name_similarity import normal_name, numbers_in
from shopsift.dedup.products.parsing.title import MAX_NAME, ParsedTitle, without_quantities
from shopsift.dedup.products.parsing.word_order import swapped_roles
from shopsift.dedup.products.record import Link, Listing, Reason

# A shop that words one article in more ways than this is listing different ones.
_MOST_WORDINGS = 20


def link_repeats(listings: Sequence[Listing], titles: Sequence[ParsedTitle]) -> Iterator[Link]:
    """Link a shop's listings that have the same terms and price, and differ in nothing else.

    The rule is strict because a shop seldom lists an article twice.
    """
    groups = defaultdict(list)
    for listing, title in zip(listings, titles, strict=True):
        terms = sorted(title.terms)
        # Without a price or a code, a name such as "Washing machine 8 kg" stands for many articles.
        is_exact = listing.price or (len(terms) > 2 and title.codes)
        if terms and is_exact and len(listing.name) <= MAX_NAME:
            key = listing.shop, listing.price, listing.currency, *terms
            groups[key].append((listing, title))
    for group in (each for each in groups.values() if len(each) > 1):
        distinct = {_comparable(*each): each[1] for each in group}
        pairs = combinations(distinct.items(), 2)
        if len(distinct) <= _MOST_WORDINGS and all(_could_be_one(*a, *b) for a, b in pairs):
            first = group[0][0].record
            yield from (Link(Reason.SAME_LISTING, first, other.record) for other, _ in group[1:])


def _comparable(listing: Listing, title: ParsedTitle) -> Listing:
    """Return the listing without its id, and with its brand and MPN normalised."""
    brand = next(iter(title.brand), None)
    return listing._replace(offer_id="", brand=brand, mpn=title.mpn or None)


def _could_be_one(one: Listing, ours: ParsedTitle, other: Listing, theirs: ParsedTitle) -> bool:
    if told_apart(one, other) or any(conflicts(ours, theirs)) or swapped_roles(ours, theirs):
        return False
    # 40x60 is not 60x40, but 0,5 l is 500 ml.
    left, right = (numbers_in(normal_name(each.name)) for each in (one, other))
    if left != right and sorted(left) == sorted(right):
        return False
    # Words may change places, but not within "eesti-inglise".
    left, right = (_phrases(each.name) for each in (one, other))
    return " ".join(left) == " ".join(right) or sorted(left) == sorted(right)


def _phrases(name: str) -> list[str]:
    """Return the space-separated parts of a name, normalised and without the quantities."""
    text, _ = without_quantities(name)
    return list(filter(None, map(normal_name, text.split())))
