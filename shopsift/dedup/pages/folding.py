"""Folding the pages that a search found beneath those that they repeat.

Texts are alike by Broder's resemblance or containment of shingles, or by the cosine of their
stems. Siblings' pages pass all three, so what pages sell is asked first.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from shopsift.dedup.pages.fingerprints import shingles
from shopsift.dedup.products.sparse import Floats, Matrix, Vocabulary, row_numbers

RESEMBLANCE, COSINE = 0.75, 0.9
# A line or two are contained in every page of a shop.
_FEWEST_CONTAINED = 5
_PRICE = re.compile(r"\d\s?(?:[€$£₽]|eur|руб|евро)|[€$£]\s?\d", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")


class Document(NamedTuple):
    """A page on which no offer was found."""

    title: str
    text: str
    # The products whose pages it links to.
    linked: frozenset[str] = frozenset()


class Fold(NamedTuple):
    leader: int
    reason: str


def fold(pages: Sequence[Document], stems_of: Callable[[str], list[str]]) -> dict[int, Fold]:
    """For each page that repeats one before it, the first such that leads, and why.

    A page is compared with leaders alone, so that no chain of small steps joins unlike pages.
    """
    if len(pages) < 2:
        return {}
    stems = [Counter(stems_of(page.text)) for page in pages]
    shared = _products(Vocabulary().matrix(shingles(page.text) for page in pages))
    sizes = shared.diagonal()
    # By the union: the paper divides by the sum of the sizes, which cannot pass 0.5.
    resemblance = shared / (sizes + sizes[:, None] - shared)
    smaller = np.minimum(sizes, sizes[:, None])
    contained = (shared == smaller) & (smaller >= _FEWEST_CONTAINED)
    cosine = _cosines(stems)
    alike = (resemblance > RESEMBLANCE) | contained | (cosine >= COSINE)
    priced = [_PRICE.search(page.text) is not None for page in pages]

    def may_differ(one: int, other: int) -> bool:
        """Whether they may show different products, which extraction did not find."""
        ours, theirs = pages[one], pages[other]
        if not (ours.linked <= theirs.linked or ours.linked >= theirs.linked):
            return True
        if priced[one] or priced[other]:
            words, others = stems[one].keys(), stems[other].keys()
            is_listing = bool(ours.linked and theirs.linked)
            nested = words <= others or words >= others
            return ours.title != theirs.title or not (is_listing or nested)
        numbers = _NUMBER.findall(ours.title), _NUMBER.findall(theirs.title)
        return ours.text != theirs.text and numbers[0] != numbers[1]

    def reason(one: int, other: int) -> str:
        if resemblance[one, other] > RESEMBLANCE:
            return f"resemblance {resemblance[one, other]:.2f}"
        return "containment" if contained[one, other] else f"cosine {cosine[one, other]:.2f}"

    # Pages without words tell nothing of each other.
    leads, folds = np.array(list(map(bool, stems))), {}
    for page in range(len(pages)):
        for leader in np.flatnonzero(alike[page, :page] & leads[:page] & leads[page]).tolist():
            if not may_differ(page, leader):
                folds[page], leads[page] = Fold(leader, reason(page, leader)), False
                break
    return folds


def _products(rows: Matrix) -> Floats:
    return np.asarray((rows @ rows.T).toarray(), np.float64)


def _cosines(counts: list[Counter[str]]) -> Floats:
    numbers = Vocabulary()
    weights = numbers.matrix(counts).astype(np.float64)
    names = list(numbers.numbers)
    rows = row_numbers(weights).tolist()
    uses = [counts[row][names[at]] for row, at in zip(rows, weights.indices.tolist(), strict=True)]
    # Damped, or the "add to cart" of every tile would make all listings alike.
    weights.data = 1 + np.log(np.array(uses, np.float64))
    products = _products(weights)
    lengths = np.sqrt(np.maximum(products.diagonal(), 1))
    return np.asarray(products / lengths / lengths[:, None])
