"""The default method: understand the offers, propose pairs, score them, and cluster."""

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
from shopsift.dedup.products.parsing.siblings import sibling_sign
from shopsift.dedup.products.parsing.title import parse_title
from shopsift.dedup.products.record import Link, Listing, Reason
from shopsift.dedup.products.rules.repeated_listings import link_repeats
from shopsift.dedup.products.scoring.adaptation import adapted, calibration, tune
from shopsift.dedup.products.scoring.model import Adaptation, Model
from shopsift.dedup.products.scoring.rounds import Scored, score

_TIE = "another product fits just as well"
# A pair that is not joined is worth showing from this chance up.
_NEAR_MISS = 0.1
# Of a rule's match whose offers disagree.
_SUSPECT = 0.5


class Matcher:
    """`links` are the rules'. The result does not depend on the order of either input."""

    def __init__(
        self,
        listings: Iterable[Listing],
        links: Iterable[Link],
        model: Model,
        passes: Sequence[str] = DEFAULT_PASSES,
        decisions: Decisions = NONE,
    ) -> None:
        self._model, self._passes, self._decisions = model, passes, decisions
        self._doubts: dict[tuple[int, int], str | None] = {}
        # Those that will be compared lie together, and so stay in the processor's cache.
        order = attrgetter("neighbourhood", "offer_id", "is_translation", "name")
        ordered = sorted(listings, key=order)
        meanings = [parse_title(e.name, e.brand, e.mpn, e.description) for e in ordered]
        self._links = [*links, *link_repeats(ordered, meanings)]
        self._named = {
            each.offer_id: (each, meaning)
            for each, meaning in zip(ordered, meanings, strict=True)
            if not each.is_translation
        }
        leaders = self._by_rules().leaders()
        # A shop's repeats would be each other's rivals, so one stands for them.
        first: dict[tuple[str, str], str] = {}
        rows = [
            row
            for row, (offer_id, shop, *_) in enumerate(ordered)
            if first.setdefault((leaders.get(offer_id, offer_id), shop), offer_id) == offer_id
        ]
        self.corpus = Corpus([ordered[row] for row in rows], [meanings[row] for row in rows])
        ids = (each.offer_id for each in self.corpus.listings)
        groups = Vocabulary()
        self._group = groups.column(leaders.get(each, each) for each in ids)
        ends = (leaders.get(each, each) for pair in decisions for each in pair)
        self._decided = np.array([groups.numbers.get(each, -1) for each in ends], int)

    @cached_property
    def scored(self) -> Scored:
        return score(self.corpus, candidates(self.corpus, self._passes), self._model)

    def run(self, adaptation: Adaptation | None = None) -> Clusters:
        """Without an adaptation from other offers, it makes its own."""
        model, odds = self._model, adapted(self.scored, adaptation or self.adaptation())
        clusters = self.clustered(odds, model.threshold, model.repeat_threshold)
        clusters.edges = [
            edge._replace(confidence=_SUSPECT) if self._overruled(edge) else edge
            for edge in clusters.edges
        ]
        return clusters

    def _overruled(self, edge: Edge) -> Conflict | str | None:
        """What speaks against a match by barcode."""
        if edge.reason is not Reason.GTIN:
            return None
        one, other = (self._named[each][0] for each in (edge.left, edge.right))
        return next(self._conflicts(edge.left, edge.right), far_in_price(one, other))

    def adaptation(self) -> Adaptation:
        (by_code, same_code), (reviewed, same) = self.barcode_labels(), self.review_labels()
        labels = by_code | reviewed, np.where(reviewed, same, same_code)
        tuning = self._model.tuning or tune(self.scored, *labels)
        return Adaptation(calibration(self.scored), tuning)

    def barcode_labels(self) -> tuple[Bools, Bools]:
        """Which scored pairs barcodes settle, and which of those are matches."""
        left, right = self.scored.pairs
        ours, theirs = self.corpus.gtin[left], self.corpus.gtin[right]
        # A barcode that the rules did not trust is no label.
        same = (ours == theirs) & (self._group[left] == self._group[right])
        return (ours >= 0) & (theirs >= 0) & (same | (ours != theirs)), same

    def review_labels(self) -> tuple[Bools, Bools]:
        """The same for decisions. Each holds for all offers that rules link to its two."""
        groups = Pairs(*(self._group[side] for side in self.scored.pairs))
        decided = Pairs(self._decided[::2], self._decided[1::2])
        decided = decided.take((decided.left >= 0) & (decided.right >= 0))
        return np.isin(groups.keys(), decided.keys()), groups.left == groups.right

    def clustered(self, odds: Floats, threshold: float, repeat_threshold: float | None) -> Clusters:
        clusters, pairs = self._by_rules(), self.scored.pairs
        # Rounded, so that a last bit that differs between machines breaks no tie.
        chances = np.round(expit(odds.astype(float)), 4)
        invalidated = np.full(len(chances), "", object)
        invalidated[ties.under_one_name(self.corpus, pairs)] = _TIE
        invalidated[ties.in_one_shop(self.scored) & (repeat_threshold is None)] = _TIE
        apart = self._group[pairs.left] != self._group[pairs.right]
        for row in np.flatnonzero(apart & (chances >= _NEAR_MISS)):
            invalidated[row] = (
                self._doubt(int(pairs.left[row]), int(pairs.right[row])) or invalidated[row]
            )

        # A doubted pair is as if it had never been scored.
        trusted = apart & (invalidated == "")
        hopeful = np.zeros(self.corpus.size, bool)
        hopeful[self._group[np.concatenate(pairs.take(trusted & (chances >= threshold)))]] = True
        kept = trusted & hopeful[self._group[pairs.left]] & hopeful[self._group[pairs.right]]
        records = [each.record for each in self.corpus.listings]
        likely = ((records[a], records[b], chance) for a, b, chance in self._rows(kept, chances))
        clusters.join_likely(likely, self._conflicts, threshold, repeat_threshold)
        best = self._is_best(chances * apart)
        for left, right, chance, doubt in self._rows(best, chances, invalidated):
            ids = records[left].offer_id, records[right].offer_id
            refusal = str(next(self._conflicts(*ids), doubt)) or UNLIKE
            refusal = REVIEWED_APART if clusters.are_reviewed_apart(*ids) else refusal
            clusters.edges.append(Edge(*ids, Reason.MODEL, chance, refusal))
        return clusters

    def reasons(self, edge: Edge) -> str:
        if edge.reason in reasons.RULES:
            overruled = self._overruled(edge)
            return reasons.RULES[edge.reason] + (f", but {overruled}" if overruled else "")
        return "; ".join(reasons.likeness(*self._named[edge.left], *self._named[edge.right]))

    def _by_rules(self) -> Clusters:
        clusters = Clusters(self._decisions, lambda offer_id: self._named[offer_id][0].name)
        clusters.join_certain(self._links, careful=True)
        return clusters

    def _conflicts(self, left: str, right: str) -> Iterator[Conflict]:
        return conflicts(self._named[left][1], self._named[right][1])

    def _doubt(self, left: int, right: int) -> str | None:
        if (left, right) not in self._doubts:
            one, other = self.corpus.listings[left], self.corpus.listings[right]
            self._doubts[left, right] = (
                REVIEWED_APART
                if self._decisions.get(pair_of(one.offer_id, other.offer_id)) is False
                else far_in_price(one, other)
                or sibling_sign(self.corpus.meanings[left], self.corpus.meanings[right])
            )
        return self._doubts[left, right]

    def _rows(self, which: Bools, *columns: Any) -> Iterator[tuple[Any, ...]]:
        return zip(*(each[which].tolist() for each in (*self.scored.pairs, *columns)), strict=True)

    def _is_best(self, chances: Floats) -> Bools:
        """The pairs that are among the two best of one of their offers."""
        best = sparse.ranks(np.concatenate(self.scored.pairs), np.tile(chances, 2)) < 2
        return np.asarray(best.reshape(2, -1).any(axis=0) & (chances >= _NEAR_MISS))
