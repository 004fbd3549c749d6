"""The objections to a match that depend on prices, for telling whether a new price matters."""

from collections.abc import Callable

from shopsift.dedup.offers.identifiers import far_in_price, price_ratio
from shopsift.dedup.products.parsing.extra_words import RATIO_OF_A_PACK, priced_word
from shopsift.dedup.products.parsing.packs import pack_conflict
from shopsift.dedup.products.parsing.title import ParsedTitle
from shopsift.dedup.products.record import Listing
from shopsift.dedup.products.rules.barcodes import SIMILAR_PRICE

Pair = tuple[Listing, Listing]


def objects_more(pair: Pair, before: Pair, title_of: Callable[[str], ParsedTitle]) -> bool:
    """Return whether two offers' prices raise an objection that their prices `before` do not.

    `title_of` takes an offer's id, and is asked only where the prices are far enough apart.
    """
    if price_ratio(*pair) <= RATIO_OF_A_PACK or _in_proportion(pair, before):
        return False
    titles = title_of(pair[0].offer_id), title_of(pair[1].offer_id)
    found = _objections(pair, *titles)
    return bool(found and found - _objections(before, *titles))


def _in_proportion(pair: Pair, before: Pair) -> bool:
    """Return whether the same offer was the dearer one before, and by at least as much."""
    orders = {(one.price or 0) < (other.price or 0) for one, other in (pair, before)}
    return len(orders) == 1 and price_ratio(*pair) <= price_ratio(*before)


def _objections(pair: Pair, ours: ParsedTitle, theirs: ParsedTitle) -> set[str]:
    one, other = pair
    # A barcode may have been trusted only because the two have one size at a like price.
    shared = set(ours.words).intersection(theirs.words)
    are_strangers = one.gtin and other.gtin and len(shared) <= 1 and ours.words != theirs.words
    found = {
        "far": far_in_price(one, other),
        "word": priced_word(one, ours, other, theirs),
        "pack": pack_conflict(one, ours, other, theirs),
        "strangers": are_strangers and price_ratio(one, other) > SIMILAR_PRICE,
    }
    return {kind for kind, holds in found.items() if holds}
