"""Chooses the pairs of offers to review, by uncertainty sampling.

They are the last run's matches and near misses whose probability is nearest to 0.5. Pairs that a
rule refused come last, since an answer cannot teach the model what the rule would overrule. Each
product is in at most one pair, so that no answers are spent on nearly the same question.
"""

import sqlite3
from collections.abc import Container, Iterator
from typing import NamedTuple

from shopsift.dedup.products.clustering.clusters import OTHER_BARCODE, REVIEWED_APART, UNLIKE
from shopsift.dedup.products.clustering.review_decisions import pair_of

_MAX_PAIRS = 2000
_CANDIDATES = """
    WITH pairs AS (
        SELECT offer_id, product, matched_to AS other, confidence, reasons AS why, true AS is_soft
        FROM offers WHERE matched_to NOT NULL AND confidence < 1 AND state != 'gone'
        UNION ALL
        SELECT offer_id, product, rival, rival_confidence, refusal, refusal = :unlike
        FROM offers
        WHERE rival NOT NULL AND refusal NOT IN (:barcode, :reviewed) AND state != 'gone'
    )
    SELECT pairs.offer_id, other, pairs.product, offers.product, pairs.confidence, why
    FROM pairs JOIN offers ON offers.offer_id = other WHERE state != 'gone'
    ORDER BY NOT is_soft, abs(pairs.confidence - 0.5), pairs.offer_id, other"""


class ReviewPair(NamedTuple):
    left_id: str
    right_id: str
    # These say whether the last run put the offers in one product, how surely, and why.
    matched: bool
    confidence: float | None = None
    why: str | None = None


def index_review_pairs(index: sqlite3.Connection) -> None:
    """Add the table of pairs to review to a product index that has its offers."""
    refusals = {"unlike": UNLIKE, "barcode": OTHER_BARCODE, "reviewed": REVIEWED_APART}
    used_products, pairs = set[int](), []
    for left, right, ours, theirs, confidence, why in index.execute(_CANDIDATES, refusals):
        if used_products.isdisjoint((ours, theirs)):
            used_products |= {ours, theirs}
            pairs.append(ReviewPair(*pair_of(left, right), ours == theirs, confidence, why))
        if len(pairs) == _MAX_PAIRS:
            break
    index.execute(f"CREATE TABLE questions ({', '.join(ReviewPair._fields)})")
    index.executemany("INSERT INTO questions VALUES (?, ?, ?, ?, ?)", pairs)


def questions_in(
    index: sqlite3.Connection, answered: Container[tuple[str, str]] = ()
) -> Iterator[ReviewPair]:
    """Yield the pairs that have not been answered, the most informative first."""
    for left, right, matched, *rest in index.execute("SELECT * FROM questions ORDER BY rowid"):
        if (left, right) not in answered:
            yield ReviewPair(left, right, bool(matched), *rest)
