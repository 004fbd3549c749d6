"""The pairs of offers that the matcher would learn most from.

They are the links and near misses of the last run that it was least sure of. Those that a rule
refused come last, since an answer cannot teach the model what the rule would overrule. Each product
is in one pair, so that answers are not spent on a pair's echoes.
"""

import sqlite3
from collections.abc import Container, Iterator
from typing import NamedTuple

from shopsift.dedup.products.clustering.clusters import OTHER_BARCODE, REVIEWED_APART, UNLIKE
from shopsift.dedup.products.clustering.review_decisions import pair_of

MOST_QUESTIONS = 2000
_CANDIDATES = """
    WITH pairs AS (
        SELECT offer_id, product, matched_to AS other, confidence, reasons AS why, true AS is_soft
        FROM offers WHERE matched_to NOT NULL AND confidence < 1 AND listed
        UNION ALL
        SELECT offer_id, product, rival, rival_confidence, refusal, refusal = :unlike
        FROM offers WHERE rival NOT NULL AND refusal NOT IN (:barcode, :reviewed) AND listed
    )
    SELECT pairs.offer_id, other, pairs.product, offers.product, pairs.confidence, why
    FROM pairs JOIN offers ON offers.offer_id = other WHERE listed
    ORDER BY NOT is_soft, abs(pairs.confidence - 0.5), pairs.offer_id, other"""


class OpenPair(NamedTuple):
    left_id: str
    right_id: str
    # What the last run made of them.
    matched: bool
    confidence: float | None = None
    why: str | None = None


def index_questions(index: sqlite3.Connection) -> None:
    refusals = {"unlike": UNLIKE, "barcode": OTHER_BARCODE, "reviewed": REVIEWED_APART}
    asked, questions = set[int](), []
    for left, right, ours, theirs, confidence, why in index.execute(_CANDIDATES, refusals):
        if asked.isdisjoint((ours, theirs)):
            asked |= {ours, theirs}
            questions.append(OpenPair(*pair_of(left, right), ours == theirs, confidence, why))
        if len(questions) == MOST_QUESTIONS:
            break
    index.execute(f"CREATE TABLE questions ({', '.join(OpenPair._fields)})")
    index.executemany("INSERT INTO questions VALUES (?, ?, ?, ?, ?)", questions)


def questions_in(
    index: sqlite3.Connection, answered: Container[tuple[str, str]] = ()
) -> Iterator[OpenPair]:
    """The most telling first."""
    for left, right, matched, *rest in index.execute("SELECT * FROM questions ORDER BY rowid"):
        if (left, right) not in answered:
            yield OpenPair(left, right, bool(matched), *rest)
