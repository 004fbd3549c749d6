"""From links between offers to products: first the rules' links, then the model's chances."""

import heapq
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, count, product
from typing import NamedTuple

from shopsift.dedup.offers.identifiers import codes_differ, differ, told_apart
from shopsift.dedup.products.clustering.review_decisions import (
    NONE,
    Decisions,
    kept_apart,
    with_choices,
)
from shopsift.dedup.products.parsing.conflicts import Conflict
from shopsift.dedup.products.record import Link, Reason, Record

# What keeps two offers apart, from their ids.
Conflicts = Callable[[str, str], Iterable[Conflict]]
# A pair that was no candidate counts as no match, with this weight.
_UNSCORED_WEIGHT = 0.3
# Terse names are like few of their product's others, so the best pair has a say beside the mean.
_BEST_PAIRS_SAY = 0.2
_MOST_COMPARED = 30
_NOTHING = frozenset[str]()
REVIEWED_APART = "a review keeps their products apart"
OTHER_BARCODE = "another barcode"
UNLIKE = "not alike enough"


class Edge(NamedTuple):
    """Why two offers' groups were joined, or why not."""

    left: str
    right: str
    reason: Reason
    confidence: float = 1.0
    refusal: str | None = None


class _Bond(NamedTuple):
    """The scored pairs between two clusters."""

    total: float
    pairs: int
    best: Edge


@dataclass(eq=False, slots=True)
class _Cluster:
    members: list[str]
    # Only a review brings two together.
    gtins: frozenset[str]
    # For each shop with offers here, all that they say.
    shops: dict[str, Record]
    # The offers that a review has told from one of these.
    shunned: frozenset[str]
    # How many groups of the rules' making it holds. Each counts once, whatever its size.
    size: int = 1
    # The kinds of conflict that rules have overruled in it, as one barcode for two colours does.
    waived: set[str] = field(default_factory=set)
    bonds: dict["_Cluster", _Bond] = field(default_factory=dict)

    def shuns(self, other: "_Cluster") -> bool:
        return bool(self.shunned and other.shunned) and not self.shunned.isdisjoint(other.members)

    def clash(self, other: "_Cluster", repeatable: Container[str]) -> str | None:
        if self.shuns(other):
            return REVIEWED_APART
        if self.gtins and other.gtins and self.gtins.isdisjoint(other.gtins):
            return OTHER_BARCODE
        for shop in sorted(other.shops.keys() & self.shops.keys()):
            if differ(self.shops[shop].sku, other.shops[shop].sku) or shop not in repeatable:
                return "the product has another offer of that shop"
        return None

    def absorb(self, other: "_Cluster") -> None:
        self.members += other.members
        self.gtins |= other.gtins
        self.shunned |= other.shunned
        for shop, theirs in other.shops.items():
            both = zip(self.shops.get(shop, theirs), theirs, strict=True)
            self.shops[shop] = Record._make(ours or their for ours, their in both)

    def admits(self, other: "_Cluster", link: Link) -> bool:
        """Two offers of a shop are one on that shop's own evidence, never by way of another's."""
        shop = link.left.shop
        if shop != link.right.shop:
            return not self.clash(other, ())
        # A listing that says little must not join two that differ.
        apart = {Reason.SAME_LISTING: told_apart, Reason.IMAGE: codes_differ}.get(link.reason)
        is_apart = apart is not None and apart(self.shops[shop], other.shops[shop])
        return not (is_apart or self.clash(other, [shop]))

    def take_bonds(self, other: "_Cluster") -> None:
        self.size, other.size = self.size + other.size, 0
        self.waived |= other.waived
        del self.bonds[other], other.bonds[self]
        for third, bond in other.bonds.items():
            if ours := self.bonds.get(third):
                best = max(ours.best, bond.best, key=_strength)
                bond = _Bond(ours.total + bond.total, ours.pairs + bond.pairs, best)
            self.bonds[third] = third.bonds[self] = bond
            del third.bonds[other]
        other.bonds = {}

    def chance(self, other: "_Cluster") -> float:
        total, pairs, best = self.bonds[other]
        mean = total / (pairs + _UNSCORED_WEIGHT * (self.size * other.size - pairs))
        return mean + _BEST_PAIRS_SAY * (best.confidence - mean)


class Clusters:
    """Where decisions contradict each other, offers stay apart."""

    def __init__(
        self, decisions: Decisions = NONE, name_of: Callable[[str], str] = lambda _: ""
    ) -> None:
        self._apart, self._name_of = kept_apart(decisions), name_of
        self.edges: list[Edge] = []
        self._of: dict[str, _Cluster] = {}

    def leaders(self) -> dict[str, str]:
        """Each joined offer's id -> the lowest id in its product."""
        lowest = {each: min(each.members) for each in set(self._of.values())}
        return {key: lowest[each] for key, each in self._of.items() if len(each.members) > 1}

    def are_reviewed_apart(self, one: str, other: str) -> bool:
        return one in self._of and other in self._of and self._of[one].shuns(self._of[other])

    def join_certain(self, links: Iterable[Link], *, careful: bool) -> None:
        """With `careful`, no chain of links brings two GTINs, or two of a shop's SKUs, together."""
        choices = with_choices(links, self._apart, self._name_of)
        for link, _ in sorted(choices.items(), key=_strongest_first):
            ours, theirs = self._cluster(link.left), self._cluster(link.right)
            if ours is theirs or ours.shuns(theirs):
                continue
            if not careful or link.reason is Reason.REVIEW or ours.admits(theirs, link):
                self._join(ours, theirs)
                self.edges.append(Edge(link.left.offer_id, link.right.offer_id, link.reason))

    def join_likely(
        self,
        chances: Iterable[tuple[Record, Record, float]],
        conflicts: Conflicts,
        threshold: float,
        repeat_threshold: float | None,
    ) -> None:
        """Average linkage, best first: a bad pair is outvoted by the rest between two groups."""
        queue: list[tuple[float, Edge, int, _Cluster, _Cluster]] = []
        turns = count()

        def propose(one: _Cluster) -> None:
            for other, bond in one.bonds.items():
                if (chance := one.chance(other)) >= threshold:
                    heapq.heappush(queue, (-chance, bond.best, next(turns), one, other))

        for each in self._bind(chances):
            inside = combinations(each.members[:_MOST_COMPARED], 2)
            each.waived = {conflict.kind for conflict in _between(conflicts, inside)}
            propose(each)
        refused = set()
        while queue:
            negated, best, _, one, other = heapq.heappop(queue)
            if other not in one.bonds or one.chance(other) != -negated or best in refused:
                continue
            may_repeat = repeat_threshold is not None and -negated >= repeat_threshold
            refusal = one.clash(other, one.shops if may_repeat else ())
            waived = one.waived | other.waived
            found = _between(conflicts, product(one.members, other.members))
            refusal = refusal or next(
                (str(each) for each in found if each.kind not in waived), None
            )
            self.edges.append(best._replace(confidence=-negated, refusal=refusal))
            if refusal:
                refused.add(best)
            else:
                larger, smaller = self._join(one, other)
                larger.take_bonds(smaller)
                propose(larger)

    def _bind(self, chances: Iterable[tuple[Record, Record, float]]) -> list[_Cluster]:
        """Between two of the rules' groups, the best pair speaks for all."""
        for left, right, chance in chances:
            ours, theirs = self._cluster(left), self._cluster(right)
            if ours is not theirs and (
                theirs not in ours.bonds or ours.bonds[theirs].total < chance
            ):
                edge = Edge(left.offer_id, right.offer_id, Reason.MODEL, chance)
                ours.bonds[theirs] = theirs.bonds[ours] = _Bond(chance, 1, edge)
        return [each for each in dict.fromkeys(self._of.values()) if each.bonds]

    def _cluster(self, record: Record) -> _Cluster:
        if record.offer_id not in self._of:
            gtins = frozenset([record.gtin]) if record.gtin else _NOTHING
            shops, shunned = {record.shop: record}, self._apart.get(record.offer_id, _NOTHING)
            self._of[record.offer_id] = _Cluster([record.offer_id], gtins, shops, shunned)
        return self._of[record.offer_id]

    def _join(self, one: _Cluster, other: _Cluster) -> tuple[_Cluster, _Cluster]:
        smaller, larger = sorted((one, other), key=lambda each: len(each.members))
        larger.absorb(smaller)
        self._of.update(dict.fromkeys(smaller.members, larger))
        return larger, smaller


def _between(conflicts: Conflicts, pairs: Iterable[tuple[str, str]]) -> Iterator[Conflict]:
    return (each for pair in pairs for each in conflicts(*pair))


def _strength(edge: Edge) -> tuple[float, str, str]:
    return edge.confidence, edge.left, edge.right


def _strongest_first(choice: tuple[Link, float]) -> tuple[bool, int, float, str, str]:
    link, preference = choice
    is_across = link.left.shop != link.right.shop and link.reason is not Reason.REVIEW
    return is_across, link.reason, -preference, link.left.offer_id, link.right.offer_id
