"""Chooses the pairs of offers to review: the possible matches, and more by uncertainty sampling.

Those are the last run's matches and near misses whose probability is nearest to 0.5. Pairs that a
rule refused come last, since an answer cannot teach the model what the rule would overrule. None of
them has a product of an earlier pair, so that no answers are spent on nearly the same question.
"""

import sqlite3
from collections.abc import Container, Iterator
from typing import NamedTuple

from shopsift.dedup.products.clustering.clusters import OTHER_BARCODE, REVIEWED_APART, UNLIKE
from shopsift.dedup.products.clustering.review_decisions import pair_of
from shopsift.dedup.products.record import Relation
from shopsift.records import Row

_MAX_PAIRS = 2000
_POSSIBLE = f"""
    SELECT one.offer_id, other.offer_id, one.product, other.product, relations.confidence, reason
    FROM relations JOIN offers AS one ON one.offer_id = relations.offer_id
    JOIN offers AS other ON other.offer_id = other_offer_id
    WHERE relation = '{Relation.POSSIBLE}' AND 'gone' NOT IN (one.state, other.state)
    ORDER BY relations.confidence DESC, 1, 2 LIMIT {_MAX_PAIRS}"""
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
    # This says whether the last run called the two products a possible match.
    possible: bool = False


def index_review_pairs(index: sqlite3.Connection) -> None:
    """Add the table of pairs to review to a product index that has its offers."""
    refusals = {"unlike": UNLIKE, "barcode": OTHER_BARCODE, "reviewed": REVIEWED_APART}
    used_products, pairs = set[int](), []
    for left, right, ours, theirs, confidence, why in index.execute(_POSSIBLE):
        used_products |= {ours, theirs}
        pairs.append(ReviewPair(*pair_of(left, right), False, confidence, why, possible=True))
    for left, right, ours, theirs, confidence, why in index.execute(_CANDIDATES, refusals):
        if len(pairs) == _MAX_PAIRS:
            break
        if used_products.isdisjoint((ours, theirs)):
            used_products |= {ours, theirs}
            pairs.append(ReviewPair(*pair_of(left, right), ours == theirs, confidence, why))
    index.execute(f"CREATE TABLE questions ({', '.join(ReviewPair._fields)})")
    index.executemany("INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?)", pairs)


def questions_in(
    index: sqlite3.Connection, answered: Container[tuple[str, str]] = ()
) -> Iterator[ReviewPair]:
    """Yield the pairs that have not been answered, the most informative first."""
    for pair in map(ReviewPair._make, index.execute("SELECT * FROM questions ORDER BY rowid")):
        if pair[:2] not in answered:
            yield pair._replace(matched=bool(pair.matched), possible=bool(pair.possible))


def related_pair(index: sqlite3.Connection, one: Row, other: Row) -> ReviewPair | None:
    """Return two offers as a pair with the relation between their products, if there is one."""
    found = index.execute(
        "SELECT confidence, reason, relation FROM relations"
        " WHERE product_id = ? AND other_product_id = ?",
        pair_of(one["product_id"], other["product_id"]),
    ).fetchone()
    if found is None:
        return None
    confidence, why, relation = found
    ids = pair_of(one["offer_id"], other["offer_id"])
    return ReviewPair(*ids, False, confidence, why, relation == Relation.POSSIBLE)
