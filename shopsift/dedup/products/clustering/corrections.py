"""Corrects the last run's clusters by new and withdrawn answers, and moves no other offer.

Matching the offers again would not do: an answer shifts the tuned model, and a few offers score
otherwise than a whole store. So the new matches only decide what the answers leave open.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from shopsift.dedup.products.clustering.review_decisions import (
    BY_REVIEW,
    KEPT,
    Decisions,
    cannot_link_sets,
)
from shopsift.dedup.products.explanations import MatchExplanation
from shopsift.dedup.products.reasons import RULES

Matches = Mapping[str, MatchExplanation]
_Pairs = Iterable[tuple[str, str]]
_REVIEWED = {RULES[each] for each in BY_REVIEW}


class Withdrawn(NamedTuple):
    """An answer that was taken back, with what it knows of how things stood before it."""

    left_id: str
    right_id: str
    # This is None where the answer does not say whether the two offers were one product.
    were_one: bool | None
    kept: Sequence[tuple[str, str]] = ()
    is_out: bool = False


class _Groups:
    """Disjoint sets of offers, in which no two that must stay apart are joined."""

    def __init__(self, offers: Iterable[str], decisions: Decisions) -> None:
        self.of = {each: {each} for each in offers}
        self._apart = defaultdict(frozenset[str], cannot_link_sets(decisions))

    def keep_apart(self, one: str, other: str) -> None:
        self._apart[one] |= {other}
        self._apart[other] |= {one}

    def join(self, pairs: _Pairs) -> None:
        for pair in pairs:
            if all(each in self.of for each in pair):
                smaller, larger = sorted((self.of[each] for each in pair), key=len)
                if smaller is not larger and all(
                    self._apart[e].isdisjoint(larger) for e in smaller
                ):
                    larger |= smaller
                    self.of |= dict.fromkeys(smaller, larger)


def corrected(
    old: Matches, new: Matches, decisions: Decisions, withdrawn: Sequence[Withdrawn]
) -> Iterator[MatchExplanation]:
    """Yield the matches of the offers in the clusters that the answers concern.

    `old` and `new` have each of those offers, as the last run and as this one matched it.
    """
    groups = _Groups(old, decisions)
    for kind in (True, KEPT):
        pairs = (pair for pair, same in decisions.items() if same == kind and {*pair} <= new.keys())
        groups.join(sorted(pair for pair in pairs if len({new[e].leader for e in pair}) == 1))
    withdrawn = [each for each in withdrawn if each.left_id in old and each.right_id in old]
    returning = _restore(groups, withdrawn)

    def staying(pairs: _Pairs) -> _Pairs:
        return (pair for pair in pairs if returning.isdisjoint(pair))

    # Only where nothing says how two offers stood may the model join offers across their clusters.
    open_to = _Groups({each.leader for each in old.values()}, {})
    unknown = [
        (old[a].leader, old[b].leader) for a, b, were_one, *_ in withdrawn if were_one is None
    ]
    open_to.join(unknown)
    found = ((a, b) for a, b in _links(new) if old[b].leader in open_to.of[old[a].leader])
    groups.join(staying(found))
    groups.join(staying((a, b) for a, b in _links(old) if old[a].reasons not in _REVIEWED))
    unsettled, first = {leader for pair in unknown for leader in pair}, dict[str, str]()
    rest = (each for each in sorted(old.keys() - returning) if old[each].leader not in unsettled)
    groups.join((first.setdefault(old[each].leader, each), each) for each in rest)
    return (_explained(old[each], new[each], groups.of[each]) for each in sorted(old))


def _restore(groups: _Groups, withdrawn: Sequence[Withdrawn]) -> set[str]:
    """Put the withdrawn answers' offers as they were, and return those that were taken out."""
    returning = {e.left_id for e in withdrawn if e.is_out and len(groups.of[e.left_id]) == 1}
    for each in withdrawn:
        if each.were_one is False:
            groups.keep_apart(each.left_id, each.right_id)
    groups.join(pair for each in withdrawn for pair in each.kept)
    groups.join(
        (each.left_id, each.right_id)
        for each in withdrawn
        if each.were_one and (each.left_id in returning or not each.is_out)
    )
    return returning


def _links(matches: Matches) -> list[tuple[str, str]]:
    """Return each offer with the one that it was matched to, the surest first."""
    ordered = sorted(matches.values(), key=lambda each: (-(each.confidence or 0), each.offer_id))
    return [(e.offer_id, e.matched_to) for e in ordered if e.matched_to and e.matched_to in matches]


def _explained(old: MatchExplanation, new: MatchExplanation, group: set[str]) -> MatchExplanation:
    """Give an offer its cluster, with a link that lies inside it and a rival that does not."""
    row = MatchExplanation(new.offer_id, min(group))
    links = (new,) if old.reasons in _REVIEWED else (new, old)
    if link := next((each for each in links if each.matched_to in group), None):
        row = row._replace(
            matched_to=link.matched_to, confidence=link.confidence, reasons=link.reasons
        )
    if new.rival not in group:
        row = row._replace(
            rival=new.rival, rival_confidence=new.rival_confidence, refusal=new.refusal
        )
    return row
