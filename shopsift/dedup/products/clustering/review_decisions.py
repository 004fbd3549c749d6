"""The user's must-link and cannot-link decisions, which overrule the rules and the model."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import combinations
from operator import attrgetter
from typing import Final, Literal

from rapidfuzz import fuzz

from shopsift.dedup.products.parsing.transliteration import plain
from shopsift.dedup.products.record import Link, Reason, Record

# Nobody was asked about a kept pair. It only stays together while its product is being corrected.
KEPT: Final = "kept"
Decision = bool | Literal["kept"]
# Decisions map two offers' ids, the lower first, to whether they are one product.
Decisions = Mapping[tuple[str, str], Decision]
BY_REVIEW = (Reason.REVIEW, Reason.KEPT)
NONE: Decisions = {}
_MOST_RELINKED = 200


def pair_of(one: str, other: str) -> tuple[str, str]:
    """Return two ids as a key of `Decisions`, the lower first."""
    return min(one, other), max(one, other)


def decided_links(decisions: Decisions, records: Iterable[Record]) -> Iterator[Link]:
    """Yield a link for each must-link decision whose offers are both among the records."""
    found = {each.offer_id: each for each in records}
    for (left, right), same in decisions.items():
        if same and left in found and right in found:
            yield Link(Reason.KEPT if same == KEPT else Reason.REVIEW, found[left], found[right])


def cannot_link_sets(decisions: Decisions) -> dict[str, frozenset[str]]:
    """Return for each offer's id the ids of the offers that must not be in its cluster."""
    apart = defaultdict[str, frozenset[str]](frozenset)
    for (left, right), same in decisions.items():
        if not same:
            apart[left] |= {right}
            apart[right] |= {left}
    return dict(apart)


def with_alternatives(
    links: Iterable[Link], apart: Mapping[str, frozenset[str]], name_of: Callable[[str], str]
) -> dict[Link, float]:
    """Return the links, and alternatives to some, each with its preference within its reason.

    A rule links a group as a star, from one offer to the rest. Where a review parts two of the
    group, a link is added for every pair in it, and those with more similar names are preferred.
    The other offers then stay with the one that they resemble.
    """
    found = dict.fromkeys(links, 0.0)
    stars = defaultdict[tuple[Reason, Record], list[Record]](list)
    for link in found if apart else ():
        stars[link.reason, link.left].append(link.right)
    for (reason, hub), others in stars.items():
        members = sorted({hub, *others}, key=attrgetter("offer_id"))
        ids = {each.offer_id for each in members}
        is_parted = any(not ids.isdisjoint(apart.get(each, ())) for each in ids)
        if is_parted and reason not in BY_REVIEW and len(members) <= _MOST_RELINKED:
            for one, other in combinations(members, 2):
                names = (plain(name_of(each.offer_id)) for each in (one, other))
                found[Link(reason, one, other)] = 1 + fuzz.token_set_ratio(*names)
    return found


def offers_in(pairs: Iterable[tuple[str, str]]) -> list[str]:
    return sorted({each for pair in pairs for each in pair})
