"""Each offer's account of its matching: whom it was joined to and why, and whom it was not."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from shopsift.dedup.products.clustering.clusters import Clusters, Edge


class MatchExplanation(NamedTuple):
    offer_id: str
    # The lowest id in its product.
    leader: str
    matched_to: str | None = None
    confidence: float | None = None
    reasons: str | None = None
    # The likeliest offer of another product.
    rival: str | None = None
    rival_confidence: float | None = None
    refusal: str | None = None


def accounts(clusters: Clusters, reasons: Callable[[Edge], str]) -> Iterator[MatchExplanation]:
    """Every link that holds a product together is in the account of one of its offers."""
    leaders = clusters.leaders()
    links, rivals = defaultdict(list), dict[str, tuple[str, Edge]]()
    for edge in clusters.edges:
        for own, other in ((edge.left, edge.right), (edge.right, edge.left)):
            if not edge.refusal:
                links[own].append((other, edge))
            elif leaders.get(own, own) != leaders.get(other, other):
                best, first = rivals.setdefault(own, (other, edge))
                # A pair's first refusal is the one that decided.
                if best != other and edge.confidence > first.confidence:
                    rivals[own] = other, edge
    parents = _parents(links, leaders)
    for offer_id in sorted(parents.keys() | rivals.keys()):
        account = MatchExplanation(offer_id, leaders.get(offer_id, offer_id))
        if offer_id in parents:
            other, edge = parents[offer_id]
            confidence = round(edge.confidence, 3)
            account = account._replace(
                matched_to=other, confidence=confidence, reasons=reasons(edge)
            )
        if offer_id in rivals:
            other, edge = rivals[offer_id]
            confidence = round(edge.confidence, 3)
            account = account._replace(
                rival=other, rival_confidence=confidence, refusal=edge.refusal
            )
        yield account


def _parents(
    links: dict[str, list[tuple[str, Edge]]], leaders: dict[str, str]
) -> dict[str, tuple[str, Edge]]:
    """A product's links are a tree. Hung from the leader, it gives each other offer one link."""
    parents = {leader: links[leader][0] for leader in leaders.values()}
    waiting = list(parents)
    for offer_id in waiting:
        for other, edge in links[offer_id]:
            if other not in parents:
                parents[other] = offer_id, edge
                waiting.append(other)
    return parents
