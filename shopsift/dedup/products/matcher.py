"""The default matching method: parse the listings, block, score the pairs, and cluster."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import starmap
from operator import attrgetter

import numpy as np

from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Pairs, Vocabulary
from shopsift.dedup.products import reasons
from shopsift.dedup.products.blocking.passes import DEFAULT_PASSES, candidates
from shopsift.dedup.products.clustering.answers import Answers
from shopsift.dedup.products.clustering.clusters import Clusters, Edge
from shopsift.dedup.products.clustering.earlier_joins import NO_JOINS, EarlierJoins
from shopsift.dedup.products.clustering.objections import Objections
from shopsift.dedup.products.clustering.review_decisions import NONE, Decisions
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.conflicts import Conflict
from shopsift.dedup.products.parsing.title import parse_title
from shopsift.dedup.products.record import Link, Listing, Reason, Relation
from shopsift.dedup.products.rules.barcodes import check_barcodes
from shopsift.dedup.products.rules.other_packs import other_packs
from shopsift.dedup.products.rules.repeated_listings import link_repeats
from shopsift.dedup.products.scoring.adaptation import (
    adapted_log_odds,
    count_reworded_offers,
    tune,
)
from shopsift.dedup.products.scoring.model import Adaptation, Model
from shopsift.dedup.products.scoring.rounds import ScoredPairs, score

# This confidence is reported for a match by barcode whose offers contradict each other.
_CONTRADICTED_CONFIDENCE = 0.5
_TEXTS = attrgetter("name", "brand", "mpn", "description")


class Matcher:
    """Matches one task's listings in memory, starting from the `links` that rules have made.

    The result does not depend on the order of the listings or of the links. If they are only some
    of a store's, `store_size` is its number of offers.
    """

    def __init__(
        self,
        listings: Iterable[Listing],
        links: Iterable[Link],
        model: Model,
        passes: Sequence[str] = DEFAULT_PASSES,
        decisions: Decisions = NONE,
        store_size: int = 0,
    ) -> None:
        self._model, self._passes, self._decisions = model, passes, decisions
        order = attrgetter("partition", "offer_id", "is_translation", "name")
        ordered = sorted(listings, key=order)
        titles = list(starmap(cache(parse_title), map(_TEXTS, ordered)))
        self._links = [*links, *link_repeats(ordered, titles)]
        self._by_id = {
            each.offer_id: (each, title)
            for each, title in zip(ordered, titles, strict=True)
            if not each.is_translation
        }
        rows = self._rows_to_score(ordered)
        # Like names of one partition are compared with each other, so keeping them adjacent keeps
        # them in the processor's cache, and lets a chunk of pairs share its lookups.
        rows.sort(key=lambda row: (ordered[row].partition, titles[row].words))
        corpus = Corpus([ordered[row] for row in rows], [titles[row] for row in rows], store_size)
        self._links, self._disputes, doubted = check_barcodes(corpus, self._links)
        leaders, groups = self._rule_clusters().leaders(), Vocabulary()
        ids = (each.offer_id for each in corpus.listings)
        self.corpus = corpus.linked(groups.column(leaders.get(e, e) for e in ids), doubted)
        ends = (leaders.get(each, each) for pair in decisions for each in pair)
        self._decided: Ints = np.array([groups.numbers.get(each, -1) for each in ends], int)
        self._objections = Objections(
            self.corpus, self._by_id, self._disputes, is_trained=model.tuning is not None
        )

    def _rows_to_score(self, listings: Sequence[Listing]) -> list[int]:
        """Return the rows but a shop's repeats, which would compete for the same match."""
        # A repeat's link to another shop must survive, so the offer that has one is preferred.
        across = (e for e in self._links if e.reason is Reason.GTIN and e.left.shop != e.right.shop)
        linked = {record.offer_id for link in across for record in (link.left, link.right)}
        leaders, chosen = self._rule_clusters().leaders(), dict[tuple[str, str], str]()
        keys = [(leaders.get(each.offer_id, each.offer_id), each.shop) for each in listings]
        for key, listing in zip(keys, listings, strict=True):
            if key not in chosen or listing.offer_id in linked:
                chosen[key] = listing.offer_id
        return [row for row, key in enumerate(keys) if chosen[key] == listings[row].offer_id]

    @cached_property
    def scored(self) -> ScoredPairs:
        """The candidate pairs, with the log-odds that the model gives them before adaptation."""
        return score(self.corpus, candidates(self.corpus, self._passes), self._model)

    def run(
        self, adaptation: Adaptation | None = None, earlier: EarlierJoins = NO_JOINS
    ) -> Clusters:
        """Return the clusters. If no adaptation is given, one is fitted on these listings."""
        adaptation, model = adaptation or self.adaptation(), self._model
        log_odds = adapted_log_odds(self.scored, adaptation)
        clusters = self.clustered(
            log_odds, model.threshold, model.repeat_threshold, adaptation, earlier
        )
        clusters.edges = [
            edge._replace(confidence=_CONTRADICTED_CONFIDENCE)
            if self._contradiction(edge)
            else edge
            for edge in clusters.edges
        ]
        clusters.edges = [*self._disputes, *self._other_packs(), *clusters.edges]
        return clusters

    def _other_packs(self) -> Iterator[Edge]:
        for rows in other_packs(self.corpus):
            one, other = (self.corpus.listings[row].offer_id for row in rows)
            if conflict := next(self._objections.conflicts(one, other), None):
                yield Edge(one, other, Reason.NAME, 0, str(conflict), Relation.OTHER_PACK)

    def _contradiction(self, edge: Edge) -> Conflict | None:
        """Return the conflict, such as a colour, that a match by barcode has overruled, if any."""
        is_by_barcode = edge.reason is Reason.GTIN
        return next(self._objections.conflicts(*edge[:2]), None) if is_by_barcode else None

    def adaptation(self) -> Adaptation:
        """Fit the model to these listings, with barcodes and review decisions as the labels."""
        (by_code, same_code), (reviewed, same) = self.barcode_labels(), self.review_labels()
        labels = by_code | reviewed, np.where(reviewed, same, same_code)
        tuning = self._model.tuning or tune(self.scored, *labels)
        return Adaptation(count_reworded_offers(self.scored), tuning)

    def barcode_labels(self) -> tuple[Bools, Bools]:
        """Return two masks of the scored pairs: those that barcodes label, and the matches."""
        corpus, (left, right) = self.corpus, self.scored.pairs
        ours, theirs = corpus.gtin[left], corpus.gtin[right]
        # A barcode that the rules did not trust is no label.
        same = (ours == theirs) & (corpus.group[left] == corpus.group[right])
        is_trusted = ~corpus.repeats_barcode[left] & ~corpus.repeats_barcode[right]
        return (ours >= 0) & (theirs >= 0) & is_trusted & (same | (ours != theirs)), same

    def review_labels(self) -> tuple[Bools, Bools]:
        """Return two masks of the scored pairs: those that reviews label, and the matches.

        A decision on two offers also holds for all the offers that rules link to them.
        """
        groups = Pairs(*(self.corpus.group[side] for side in self.scored.pairs))
        decided = Pairs(self._decided[::2], self._decided[1::2])
        decided = decided.take((decided.left >= 0) & (decided.right >= 0))
        return np.isin(groups.keys(), decided.keys()), groups.left == groups.right

    def clustered(
        self,
        log_odds: Floats,
        threshold: float,
        repeat_threshold: float | None,
        adaptation: Adaptation,
        earlier: EarlierJoins = NO_JOINS,
    ) -> Clusters:
        """Cluster the offers, given the scored pairs' log-odds and a `Model`'s two thresholds."""
        clusters = self._rule_clusters()
        answers = Answers(self.scored, self._objections, self._decisions, adaptation, earlier)
        answers.add_to(clusters, log_odds, threshold, repeat_threshold)
        return clusters

    def reasons(self, edge: Edge) -> str:
        """Return in words why the edge's two offers were joined."""
        if edge.reason in reasons.RULES:
            contradiction = self._contradiction(edge)
            return reasons.RULES[edge.reason] + (f", but {contradiction}" if contradiction else "")
        return "; ".join(reasons.model_reasons(*self._by_id[edge.left], *self._by_id[edge.right]))

    def _rule_clusters(self) -> Clusters:
        clusters = Clusters(self._decisions, lambda offer_id: self._by_id[offer_id][0].name)
        clusters.join_by_rules(self._links, careful=True)
        return clusters
