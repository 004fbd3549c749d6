"""The reasons, in words for the user, why two offers were taken for one product."""

from collections.abc import Iterator

from shopsift.dedup.products.parsing.conflicts import shared_codes
from shopsift.dedup.products.parsing.quantities import Quantity
from shopsift.dedup.products.parsing.term_matching import partly_matched_words, unmatched_terms
from shopsift.dedup.products.parsing.title import ParsedTitle
from shopsift.dedup.products.record import Listing, Reason

_MOST_WORDS = 6
RULES = {
    Reason.REVIEW: "reviewed as the same",
    Reason.KEPT: "kept together by a review",
    Reason.SAME_LISTING: "one shop's repeated listing",
    Reason.GTIN: "same barcode",
    Reason.IMAGE: "same picture and name",
    Reason.NAME: "same name, which each shop has once",
}


def model_reasons(
    one: Listing, ours: ParsedTitle, other: Listing, theirs: ParsedTitle
) -> Iterator[str]:
    """Yield what two listings that the model joined have in common, and where they differ.

    This is not all that the model saw: it also weighs competing pairs and the words' rarity.
    """
    shared = {
        "code": sorted(set(shared_codes(ours, theirs))),
        "size": sorted(map(Quantity.in_words, ours.quantities & theirs.quantities)),
        "colour": sorted(ours.colours & theirs.colours),
    }
    yield from (f"same {kind} {' '.join(values)}" for kind, values in shared.items() if values)
    if one.image and one.image == other.image:
        yield "same picture"
    match list(filter(None, (_unmatched_words(ours, theirs), _unmatched_words(theirs, ours)))):
        case [left, right]:
            yield f"one says {left}, the other {right}"
        case [lone]:
            yield f"only one says {lone}"
        case _:
            yield "same words" if set(ours.terms) == set(theirs.terms) else "like words"
    if one.price and other.price and one.currency == other.currency:
        low, high = sorted((one.price, other.price))
        yield f"prices {high / low - 1:.0%} apart"


def _unmatched_words(title: ParsedTitle, other: ParsedTitle) -> str:
    """Return the first few of a title's terms that the other title lacks, as text."""
    in_words = {each.term: each.in_words() for each in title.quantities}
    unmatched = unmatched_terms(title, other)
    lone = [
        in_words.get(term, term)
        for term in partly_matched_words(title, other, unmatched) + unmatched
    ]
    return " ".join(lone[:_MOST_WORDS]) + " …" * (len(lone) > _MOST_WORDS)
