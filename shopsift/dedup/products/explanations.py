"""An explanation of each offer's matching: the link that joined it, and the pairs refused."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from shopsift.dedup.products.clustering.clusters import Clusters, Edge
from shopsift.dedup.products.clustering.review_decisions import pair_of


class RelatedOffers(NamedTuple):
    """Two offers in different clusters that are a possible match, or packs of one article."""

    offer_id: str
    other_offer_id: str
    relation: str
    confidence: float
    reason: str | None


class MatchExplanation(NamedTuple):
    """One row of a run's `matches` table, with the offer's relations."""

    offer_id: str
    # The leader is the lowest offer id in the cluster, and serves as the cluster's id.
    leader: str
    matched_to: str | None = None
    confidence: float | None = None
    reasons: str | None = None
    # The rival is the most probable match in another cluster. `refusal` says why it is not joined.
    rival: str | None = None
    rival_confidence: float | None = None
    refusal: str | None = None
    # A relation is listed once, with the lower of its two offer ids.
    relations: tuple[RelatedOffers, ...] = ()


def explain_matches(
    clusters: Clusters, reasons: Callable[[Edge], str]
) -> Iterator[MatchExplanation]:
    """Yield an explanation for each offer that was joined to another or has a rival.

    Every link that holds a cluster together appears in the explanation of one of its offers.
    """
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
    parents, relations = _parents(links, leaders), _relations(clusters.edges, leaders)
    for offer_id in sorted(parents.keys() | rivals.keys()):
        explanation = MatchExplanation(offer_id, leaders.get(offer_id, offer_id))
        if offer_id in parents:
            other, edge = parents[offer_id]
            confidence = round(edge.confidence, 3)
            explanation = explanation._replace(
                matched_to=other, confidence=confidence, reasons=reasons(edge)
            )
        if offer_id in rivals:
            other, edge = rivals[offer_id]
            confidence = round(edge.confidence, 3)
            explanation = explanation._replace(
                rival=other, rival_confidence=confidence, refusal=edge.refusal
            )
        yield explanation._replace(relations=tuple(relations.get(offer_id, ())))


def _relations(edges: list[Edge], leaders: dict[str, str]) -> dict[str, list[RelatedOffers]]:
    """Return the relations across clusters, by the lower offer id, each with its first refusal."""
    refusals, found = dict[tuple[str, str], str | None](), defaultdict(list)
    for edge in edges:
        one, other = pair = pair_of(edge.left, edge.right)
        if leaders.get(one, one) != leaders.get(other, other):
            refusal = refusals.setdefault(pair, edge.refusal)
            if edge.relation:
                facts = edge.relation.value, round(edge.confidence, 3), refusal
                found[one].append(RelatedOffers(one, other, *facts))
    return found


def _parents(
    links: dict[str, list[tuple[str, Edge]]], leaders: dict[str, str]
) -> dict[str, tuple[str, Edge]]:
    """Return for each joined offer the other offer, and the link, that explain its membership.

    A cluster's links form a tree, and with the leader as the root each other offer has one parent.
    The leader is given its own first link.
    """
    parents = {leader: links[leader][0] for leader in leaders.values()}
    waiting = list(parents)
    for offer_id in waiting:
        for other, edge in links[offer_id]:
            if other not in parents:
                parents[other] = offer_id, edge
                waiting.append(other)
    return parents
