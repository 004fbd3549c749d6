"""What the user has said of pairs of offers. It overrules the rules and the model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from shopsift.dedup.products.record import Link, Reason, Record

# Two offers' ids, the lower first -> whether they are one product.
Decisions = Mapping[tuple[str, str], bool]
NONE: Decisions = {}


def pair_of(one: str, other: str) -> tuple[str, str]:
    return min(one, other), max(one, other)


def decided_links(decisions: Decisions, records: Iterable[Record]) -> Iterator[Link]:
    """For the pairs that are one product, and whose offers are both among the records."""
    found = {each.offer_id: each for each in records}
    for (left, right), same in decisions.items():
        if same and left in found and right in found:
            yield Link(Reason.REVIEW, found[left], found[right])


def kept_apart(decisions: Decisions) -> dict[str, frozenset[str]]:
    """For an offer's id, those that must not be in its product."""
    apart = defaultdict[str, frozenset[str]](frozenset)
    for (left, right), same in decisions.items():
        if not same:
            apart[left] |= {right}
            apart[right] |= {left}
    return dict(apart)


def offers_in(pairs: Iterable[tuple[str, str]]) -> list[str]:
    return sorted({each for pair in pairs for each in pair})
