"""The fragments by which a term is found in a title despite spacing, compounding and inflection."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from shopsift.dedup.products.parsing.quantities import AMOUNTS, Quantity

PIECE = re.compile(r"\d+|[^\W\d_]+")


class Fragments(NamedTuple):
    """Fragments as two texts, which take a twentieth of a set's memory."""

    # Each run of three characters in this is a fragment.
    letters: str
    # This has a whole token on each line.
    tokens: str


def trigrams(text: str) -> list[str]:
    return [text[start : start + 3] for start in range(len(text) - 2)]


def fragments_of(fields: Iterable[tuple[str, ...]], quantities: frozenset[Quantity]) -> Fragments:
    """Return the fragments of a title, given the words of each of its fields."""
    letters, tokens = [], [*_quantity_tokens(quantities)]
    for words in filter(any, fields):
        letters.append("".join(words))
        tokens += _word_tokens(words)
    return Fragments("\n".join(letters), "\n".join(("", *tokens, "")))


def _word_tokens(words: tuple[str, ...]) -> list[str]:
    """Return the words, their runs of letters or of digits, and the short pairs of such runs."""
    pieces = PIECE.findall(" ".join(words))
    short = [a + b for a, b in pairwise(pieces) if len(a) + len(b) < 4 and not (a + b).isdigit()]
    return [*dict.fromkeys((*words, *pieces, *short))]


@lru_cache(maxsize=10_000)
def _quantity_tokens(quantities: frozenset[Quantity]) -> list[str]:
    tokens = list[str]()
    for quantity in quantities:
        # A shop may leave the unit out.
        tokens += quantity.term, f"{quantity.amount:g}"
        # One shop weighs a sauce, another measures it, and a till writes a bare "0.250".
        if quantity.unit in AMOUNTS:
            tokens += (Quantity(unit, quantity.amount).term for unit in AMOUNTS)
            tokens += [f"{quantity.amount / 1000:g}"] if quantity.amount < 1000 else []
    return tokens
