"""Constrained clustering of offers: first by the rules' links, then by match probabilities.

The second stage is agglomerative clustering with average linkage. Both stages obey cannot-link
constraints, which come from reviews, from barcodes, and from a shop's listing both offers.
"""

import heapq
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, count, product
from typing import NamedTuple

from shopsift.dedup.offers.identifiers import codes_differ, differ, told_apart
from shopsift.dedup.products.clustering.review_decisions import (
    BY_REVIEW,
    NONE,
    Decisions,
    cannot_link_sets,
    with_alternatives,
)
from shopsift.dedup.products.parsing.conflicts import Conflict
from shopsift.dedup.products.record import Link, Reason, Record, Relation

# A function of this type takes two offers' ids, and gives the conflicts between the offers.
Conflicts = Callable[[str, str], Iterable[Conflict]]
# In average linkage, a pair that was never scored counts as probability 0, with this weight.
_UNSCORED_WEIGHT = 0.3
# A terse name resembles few of its product's other names, so the mean of two clusters' pairs is
# blended with their best pair, which has this weight.
_BEST_PAIR_WEIGHT = 0.2
# The conflicts inside a cluster are looked for among this many of its members.
_MOST_COMPARED = 30
_NOTHING = frozenset[str]()
REVIEWED_APART = "a review keeps their products apart"
OTHER_BARCODE = "another barcode"
SAME_SHOP = "the product has another offer of that shop"
UNLIKE = "not alike enough"


class Edge(NamedTuple):
    """A pair of offers by which two clusters were joined or, with a `refusal`, were not."""

    left: str
    right: str
    reason: Reason
    confidence: float = 1.0
    refusal: str | None = None
    # A refused pair without a relation is simply two different products.
    relation: Relation | None = None


class _Linkage(NamedTuple):
    """The scored pairs between two clusters: their summed probability, count and best edge."""

    total: float
    pairs: int
    best: Edge


@dataclass(eq=False, slots=True)
class _Cluster:
    members: list[str]
    # A cluster has more than one GTIN only where a review has joined them.
    gtins: frozenset[str]
    # For each shop, this record merges the known fields of the shop's offers in the cluster.
    shops: dict[str, Record]
    # A review has said that these offers differ from some member.
    cannot_link: frozenset[str]
    # This is the number of rule-made clusters inside it. Each counts once, whatever its size.
    size: int = 1
    # Rules have overruled these kinds of conflict in it, as one barcode on two colours does.
    overruled_conflicts: set[str] = field(default_factory=set)
    linkages: dict["_Cluster", _Linkage] = field(default_factory=dict)

    def cannot_link_to(self, other: "_Cluster") -> bool:
        both_constrained = bool(self.cannot_link and other.cannot_link)
        return both_constrained and not self.cannot_link.isdisjoint(other.members)

    def refusal_of(self, other: "_Cluster", repeatable: Container[str]) -> str | None:
        """Return in words why the two clusters cannot be joined, or None if they can.

        Both may have an offer of one shop only if it is in `repeatable`, and the SKUs do not
        differ.
        """
        if self.cannot_link_to(other):
            return REVIEWED_APART
        if self.gtins and other.gtins and self.gtins.isdisjoint(other.gtins):
            return OTHER_BARCODE
        for shop in sorted(other.shops.keys() & self.shops.keys()):
            if differ(self.shops[shop].sku, other.shops[shop].sku) or shop not in repeatable:
                return SAME_SHOP
        return None

    def conflict_with(self, other: "_Cluster", conflicts: Conflicts) -> str | None:
        """Return in words the first conflict between two members that no rule has overruled."""
        overruled = self.overruled_conflicts | other.overruled_conflicts
        found = _conflicts_of(conflicts, product(self.members, other.members))
        return next((str(each) for each in found if each.kind not in overruled), None)

    def absorb(self, other: "_Cluster") -> None:
        self.members += other.members
        self.gtins |= other.gtins
        self.cannot_link |= other.cannot_link
        for shop, theirs in other.shops.items():
            both = zip(self.shops.get(shop, theirs), theirs, strict=True)
            self.shops[shop] = Record._make(ours or their for ours, their in both)

    def admits(self, other: "_Cluster", link: Link) -> bool:
        """Return whether a rule's link may join the two clusters.

        Two offers of one shop are joined only by a link within that shop, never by way of another
        shop's offer.
        """
        shop = link.left.shop
        if shop != link.right.shop:
            return not self.refusal_of(other, ())
        # A listing that says little must not join two that differ.
        apart = {Reason.SAME_LISTING: told_apart, Reason.IMAGE: codes_differ}.get(link.reason)
        is_apart = apart is not None and apart(self.shops[shop], other.shops[shop])
        return not (is_apart or self.refusal_of(other, [shop]))

    def absorb_linkages(self, other: "_Cluster") -> None:
        """Take over an absorbed cluster's linkages, adding up those to the same third cluster."""
        self.size, other.size = self.size + other.size, 0
        self.overruled_conflicts |= other.overruled_conflicts
        del self.linkages[other], other.linkages[self]
        for third, linkage in other.linkages.items():
            if ours := self.linkages.get(third):
                best = max(ours.best, linkage.best, key=_strength)
                linkage = _Linkage(ours.total + linkage.total, ours.pairs + linkage.pairs, best)
            self.linkages[third] = third.linkages[self] = linkage
            del third.linkages[other]
        other.linkages = {}

    def match_probability(self, other: "_Cluster") -> float:
        """Return the average linkage of the two clusters, moved a little towards the best pair."""
        total, pairs, best = self.linkages[other]
        mean = total / (pairs + _UNSCORED_WEIGHT * (self.size * other.size - pairs))
        return mean + _BEST_PAIR_WEIGHT * (best.confidence - mean)


class Clusters:
    """The clusters found so far, and the edges that explain them.

    Where review decisions contradict each other, the offers stay apart.
    """

    def __init__(
        self, decisions: Decisions = NONE, name_of: Callable[[str], str] = lambda _: ""
    ) -> None:
        self._cannot_link, self._name_of = cannot_link_sets(decisions), name_of
        self.edges: list[Edge] = []
        self._cluster_of: dict[str, _Cluster] = {}

    def leaders(self) -> dict[str, str]:
        """Return for each offer that is joined to another the lowest offer id in its cluster."""
        lowest = {each: min(each.members) for each in set(self._cluster_of.values())}
        return {
            key: lowest[each] for key, each in self._cluster_of.items() if len(each.members) > 1
        }

    def meet(self, records: Iterable[Record]) -> None:
        """Give each offer that is not yet in a cluster one of its own."""
        for each in records:
            self._cluster(each)

    def are_joined(self, one: Record, other: Record) -> bool:
        return self._cluster(one) is self._cluster(other)

    def refusal_between(self, one: Record, other: Record, conflicts: Conflicts) -> str | None:
        """Return in words what makes two offers' clusters different products, if anything does."""
        ours, theirs = self._cluster(one), self._cluster(other)
        if ours.cannot_link_to(theirs):
            return REVIEWED_APART
        own = next(map(str, conflicts(one.offer_id, other.offer_id)), None)
        return own or ours.refusal_of(theirs, ()) or ours.conflict_with(theirs, conflicts)

    def join_by_rules(self, links: Iterable[Link], *, careful: bool) -> None:
        """Join clusters along the links of rules and reviews, the strongest first.

        With `careful`, no chain of rules' links brings two GTINs, or two SKUs of a shop, together.
        """
        choices = with_alternatives(links, self._cannot_link, self._name_of)
        for link, _ in sorted(choices.items(), key=_link_order):
            ours, theirs = self._cluster(link.left), self._cluster(link.right)
            if ours is theirs or ours.cannot_link_to(theirs):
                continue
            if not careful or link.reason in BY_REVIEW or ours.admits(theirs, link):
                self._join(ours, theirs)
                self.edges.append(Edge(link.left.offer_id, link.right.offer_id, link.reason))

    def join_by_probability(
        self,
        probabilities: Iterable[tuple[Record, Record, float]],
        conflicts: Conflicts,
        threshold: float,
        repeat_threshold: float | None,
        earlier: Sequence[tuple[Record, Record, float]] = (),
    ) -> None:
        """Join clusters by average linkage, the most probable first, down to `threshold`.

        One wrongly scored pair is thus outvoted by the other pairs between the two clusters.
        Clusters that both have an offer of one shop need `repeat_threshold`, and with None are
        never joined. The pairs that an `earlier` run joined come first.
        """
        queue: list[tuple[float, Edge, int, _Cluster, _Cluster]] = []
        tie_breakers = count()

        def propose(one: _Cluster) -> None:
            for other, linkage in one.linkages.items():
                if (probability := one.match_probability(other)) >= threshold:
                    entry = -probability, linkage.best, next(tie_breakers), one, other
                    heapq.heappush(queue, entry)

        for each in (linked := self._add_linkages(chain(probabilities, earlier))):
            inside = combinations(each.members[:_MOST_COMPARED], 2)
            each.overruled_conflicts = {
                conflict.kind for conflict in _conflicts_of(conflicts, inside)
            }
        self._join_again(earlier)
        for each in linked:
            propose(each)
        refused = set()
        while queue:
            negated, best, _, one, other = heapq.heappop(queue)
            if (
                other not in one.linkages
                or one.match_probability(other) != -negated
                or best in refused
            ):
                continue
            may_repeat = repeat_threshold is not None and -negated >= repeat_threshold
            refusal = one.refusal_of(other, one.shops if may_repeat else ())
            refusal = refusal or one.conflict_with(other, conflicts)
            self.edges.append(best._replace(confidence=-negated, refusal=refusal))
            if refusal:
                refused.add(best)
            else:
                larger, smaller = self._join(one, other)
                larger.absorb_linkages(smaller)
                propose(larger)

    def _join_again(self, earlier: Iterable[tuple[Record, Record, float]]) -> None:
        for left, right, confidence in earlier:
            one, other = self._cluster(left), self._cluster(right)
            if one is not other and not one.refusal_of(other, ()):
                self.edges.append(Edge(left.offer_id, right.offer_id, Reason.MODEL, confidence))
                larger, smaller = self._join(one, other)
                larger.absorb_linkages(smaller)

    def _add_linkages(
        self, probabilities: Iterable[tuple[Record, Record, float]]
    ) -> list[_Cluster]:
        """Give each two clusters their best pair as a linkage, and return those that have any."""
        for left, right, probability in probabilities:
            ours, theirs = self._cluster(left), self._cluster(right)
            if ours is not theirs and (
                theirs not in ours.linkages or ours.linkages[theirs].total < probability
            ):
                edge = Edge(left.offer_id, right.offer_id, Reason.MODEL, probability)
                ours.linkages[theirs] = theirs.linkages[ours] = _Linkage(probability, 1, edge)
        return [each for each in dict.fromkeys(self._cluster_of.values()) if each.linkages]

    def _cluster(self, record: Record) -> _Cluster:
        if record.offer_id not in self._cluster_of:
            gtins = frozenset([record.gtin]) if record.gtin else _NOTHING
            cannot_link = self._cannot_link.get(record.offer_id, _NOTHING)
            cluster = _Cluster([record.offer_id], gtins, {record.shop: record}, cannot_link)
            self._cluster_of[record.offer_id] = cluster
        return self._cluster_of[record.offer_id]

    def _join(self, one: _Cluster, other: _Cluster) -> tuple[_Cluster, _Cluster]:
        smaller, larger = sorted((one, other), key=lambda each: len(each.members))
        larger.absorb(smaller)
        self._cluster_of.update(dict.fromkeys(smaller.members, larger))
        return larger, smaller


def _conflicts_of(conflicts: Conflicts, pairs: Iterable[tuple[str, str]]) -> Iterator[Conflict]:
    return (each for pair in pairs for each in conflicts(*pair))


def _strength(edge: Edge) -> tuple[float, str, str]:
    return edge.confidence, edge.left, edge.right


def _link_order(choice: tuple[Link, float]) -> tuple[bool, int, float, str, str]:
    """Return a sort key that puts reviews and links within a shop before links across shops.

    Kept pairs come last, so that a rule which joins them too is given as the reason.
    """
    link, preference = choice
    is_across = link.left.shop != link.right.shop and link.reason is not Reason.REVIEW
    return (
        is_across or link.reason is Reason.KEPT,
        link.reason,
        -preference,
        link.left.offer_id,
        link.right.offer_id,
    )
