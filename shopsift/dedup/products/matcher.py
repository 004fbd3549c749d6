"""The default matching method: parse the listings, block, score the pairs, and cluster."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.special import expit

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Pairs, Vocabulary
from shopsift.dedup.offers.identifiers import far_in_price
from shopsift.dedup.products import reasons
from shopsift.dedup.products.blocking.passes import DEFAULT_PASSES, candidates
from shopsift.dedup.products.clustering import ties
from shopsift.dedup.products.clustering.clusters import REVIEWED_APART, UNLIKE, Clusters, Edge
from shopsift.dedup.products.clustering.review_decisions import NONE, Decisions, pair_of
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.conflicts import Conflict, conflicts
from shopsift.dedup.products.parsing.siblings import sibling_evidence
from shopsift.dedup.products.parsing.title import parse_title
from shopsift.dedup.products.record import Link, Listing, Reason, Relation
from shopsift.dedup.products.rules.repeated_listings import link_repeats
from shopsift.dedup.products.scoring.adaptation import adapted_log_odds, calibration_shift, tune
from shopsift.dedup.products.scoring.model import Adaptation, Model
from shopsift.dedup.products.scoring.rounds import ScoredPairs, score

_TIE = "another product fits just as well"
# A pair that is not joined is reported as a rival from this match probability up.
_MIN_RIVAL_PROBABILITY = 0.1
# This confidence is reported for a match by barcode whose offers contradict each other.
_CONTRADICTED_CONFIDENCE = 0.5


class Matcher:
    """Matches one task's listings in memory, starting from the `links` that rules have made.

    The result does not depend on the order of the listings or of the links.
    """

    def __init__(
        self,
        listings: Iterable[Listing],
        links: Iterable[Link],
        model: Model,
        passes: Sequence[str] = DEFAULT_PASSES,
        decisions: Decisions = NONE,
    ) -> None:
        self._model, self._passes, self._decisions = model, passes, decisions
        self._objections: dict[tuple[int, int], str | None] = {}
        # The listings of a partition are compared with each other, so keeping them adjacent keeps
        # them in the processor's cache.
        order = attrgetter("partition", "offer_id", "is_translation", "name")
        ordered = sorted(listings, key=order)
        titles = [parse_title(e.name, e.brand, e.mpn, e.description) for e in ordered]
        self._links = [*links, *link_repeats(ordered, titles)]
        self._by_id = {
            each.offer_id: (each, title)
            for each, title in zip(ordered, titles, strict=True)
            if not each.is_translation
        }
        leaders = self._rule_clusters().leaders()
        # A shop's repeated listings would compete for the same match, so only the first is scored.
        first: dict[tuple[str, str], str] = {}
        rows = [
            row
            for row, (offer_id, shop, *_) in enumerate(ordered)
            if first.setdefault((leaders.get(offer_id, offer_id), shop), offer_id) == offer_id
        ]
        self.corpus = Corpus([ordered[row] for row in rows], [titles[row] for row in rows])
        ids = (each.offer_id for each in self.corpus.listings)
        groups = Vocabulary()
        # A row's group is the number of the cluster that rules have put it in.
        self._group = groups.column(leaders.get(each, each) for each in ids)
        ends = (leaders.get(each, each) for pair in decisions for each in pair)
        self._decided = np.array([groups.numbers.get(each, -1) for each in ends], int)

    @cached_property
    def scored(self) -> ScoredPairs:
        """The candidate pairs, with the log-odds that the model gives them before adaptation."""
        return score(self.corpus, candidates(self.corpus, self._passes), self._model)

    def run(self, adaptation: Adaptation | None = None) -> Clusters:
        """Return the clusters. If no adaptation is given, one is fitted on these listings."""
        log_odds = adapted_log_odds(self.scored, adaptation or self.adaptation())
        clusters = self.clustered(log_odds, self._model.threshold, self._model.repeat_threshold)
        clusters.edges = [
            edge._replace(confidence=_CONTRADICTED_CONFIDENCE)
            if self._contradiction(edge)
            else edge
            for edge in clusters.edges
        ]
        return clusters

    def _contradiction(self, edge: Edge) -> Conflict | str | None:
        """Return the conflict or price gap that speaks against a match by barcode, if any."""
        if edge.reason is not Reason.GTIN:
            return None
        one, other = (self._by_id[each][0] for each in (edge.left, edge.right))
        return next(self._conflicts(edge.left, edge.right), far_in_price(one, other))

    def adaptation(self) -> Adaptation:
        """Fit the model to these listings, with barcodes and review decisions as the labels."""
        (by_code, same_code), (reviewed, same) = self.barcode_labels(), self.review_labels()
        labels = by_code | reviewed, np.where(reviewed, same, same_code)
        tuning = self._model.tuning or tune(self.scored, *labels)
        return Adaptation(calibration_shift(self.scored), tuning)

    def barcode_labels(self) -> tuple[Bools, Bools]:
        """Return two masks of the scored pairs: those that barcodes label, and the matches."""
        left, right = self.scored.pairs
        ours, theirs = self.corpus.gtin[left], self.corpus.gtin[right]
        # A barcode that the rules did not trust is no label.
        same = (ours == theirs) & (self._group[left] == self._group[right])
        return (ours >= 0) & (theirs >= 0) & (same | (ours != theirs)), same

    def review_labels(self) -> tuple[Bools, Bools]:
        """Return two masks of the scored pairs: those that reviews label, and the matches.

        A decision on two offers also holds for all the offers that rules link to them.
        """
        groups = Pairs(*(self._group[side] for side in self.scored.pairs))
        decided = Pairs(self._decided[::2], self._decided[1::2])
        decided = decided.take((decided.left >= 0) & (decided.right >= 0))
        return np.isin(groups.keys(), decided.keys()), groups.left == groups.right

    def clustered(
        self, log_odds: Floats, threshold: float, repeat_threshold: float | None
    ) -> Clusters:
        """Cluster the offers, given the scored pairs' log-odds and a `Model`'s two thresholds."""
        clusters, pairs = self._rule_clusters(), self.scored.pairs
        # Probabilities are rounded, so that a last bit that differs between machines breaks no tie.
        probabilities = np.round(expit(log_odds.astype(float)), 4)
        objections = np.full(len(probabilities), "", object)
        objections[ties.under_one_name(self.corpus, pairs)] = _TIE
        objections[ties.in_one_shop(self.scored) & (repeat_threshold is None)] = _TIE
        apart = self._group[pairs.left] != self._group[pairs.right]
        for row in np.flatnonzero(apart & (probabilities >= _MIN_RIVAL_PROBABILITY)):
            objections[row] = (
                self._objection(int(pairs.left[row]), int(pairs.right[row])) or objections[row]
            )

        # A pair with an objection is treated as if it had never been scored.
        trusted = apart & (objections == "")
        matches = pairs.take(trusted & (probabilities >= threshold))
        has_match = np.zeros(self.corpus.size, bool)
        has_match[self._group[np.concatenate(matches)]] = True
        kept = trusted & has_match[self._group[pairs.left]] & has_match[self._group[pairs.right]]
        records = [each.record for each in self.corpus.listings]
        likely = (
            (records[a], records[b], probability)
            for a, b, probability in self._rows(kept, probabilities)
        )
        clusters.join_by_probability(likely, self._conflicts, threshold, repeat_threshold)
        best = self._is_among_best_two(probabilities * apart)
        for left, right, probability, objection in self._rows(best, probabilities, objections):
            ids = records[left].offer_id, records[right].offer_id
            refusal = str(next(self._conflicts(*ids), objection)) or UNLIKE
            refusal = REVIEWED_APART if clusters.are_reviewed_apart(*ids) else refusal
            is_possible = refusal in (UNLIKE, _TIE) or refusal.startswith("only one says")
            relation = Relation.POSSIBLE if is_possible and probability >= 0.3 else None
            clusters.edges.append(Edge(*ids, Reason.MODEL, probability, refusal, relation))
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

    def _conflicts(self, left: str, right: str) -> Iterator[Conflict]:
        return conflicts(self._by_id[left][1], self._by_id[right][1])

    def _objection(self, left: int, right: int) -> str | None:
        """Return in words why two rows must not be joined on their own score, or None."""
        if (left, right) not in self._objections:
            one, other = self.corpus.listings[left], self.corpus.listings[right]
            self._objections[left, right] = (
                REVIEWED_APART
                if self._decisions.get(pair_of(one.offer_id, other.offer_id)) is False
                else far_in_price(one, other)
                or sibling_evidence(self.corpus.titles[left], self.corpus.titles[right])
            )
        return self._objections[left, right]

    def _rows(self, which: Bools, *columns: Any) -> Iterator[tuple[Any, ...]]:
        """Iterate over the chosen pairs as tuples of the left row, the right row and `columns`."""
        return zip(*(each[which].tolist() for each in (*self.scored.pairs, *columns)), strict=True)

    def _is_among_best_two(self, probabilities: Floats) -> Bools:
        """Return whether each pair is a plausible one among the best two of either offer."""
        best = sparse.ranks(np.concatenate(self.scored.pairs), np.tile(probabilities, 2)) < 2
        is_plausible = probabilities >= _MIN_RIVAL_PROBABILITY
        return np.asarray(best.reshape(2, -1).any(axis=0) & is_plausible)
