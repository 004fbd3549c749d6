"""What shows that two offers under one barcode are variants of an article.

Shops often give every size, colour or model of an article the barcode of the first. Much that
parts two names without a barcode is only wording, so these signs are the plainest ones alone.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, product
from math import isclose
from typing import NamedTuple

from shopsift.dedup.products.parsing.colours import are_unlike_colours
from shopsift.dedup.products.parsing.conflicts import (
    DISCRIMINATIVE_CODE_LENGTH,
    conflicts,
    longest_shared_code,
)
from shopsift.dedup.products.parsing.title import ParsedTitle, TermKind, kind_of

# Other conflicts are often only wording, such as a supplier given as the brand.
_PLAIN_CONFLICTS = ("edition", "strength", "variant")
# These units rate an article. Sizes and amounts have conflicts of their own.
_RATINGS = ("w", "v", "mah", "mp", "rpm")
# Shops round a rating by up to this share, as 14.7 megapixels to 14, or 220 V for 240.
_ROUNDING = 0.09
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# A long number, a padded one or a year is as often a shop's own note as a part of the name.
_NOTE = re.compile(r"\d{5}|^0\d|^20\d\d$")


class _Figure(NamedTuple):
    # This is a rating's unit, the word before a number, or a code's form without its digits.
    of: str
    text: str


def variant_evidence(one: ParsedTitle, other: ParsedTitle) -> str | None:
    """Return in words what plainly makes two titles those of two variants, or None."""
    for conflict in conflicts(one, other):
        is_colour = conflict.kind == "colour" and are_unlike_colours(one.colours, other.colours)
        if is_colour or conflict.kind in _PLAIN_CONFLICTS:
            return str(conflict)
    if longest_shared_code(one, other) >= DISCRIMINATIVE_CODE_LENGTH:
        return None
    for ours, theirs in product(_own_figures(one, other), _own_figures(other, one)):
        if ours.of == theirs.of:
            return f"{ours.text} against {theirs.text}"
    return None


def _own_figures(title: ParsedTitle, other: ParsedTitle) -> Iterator[_Figure]:
    """Yield a title's ratings, numbers and codes that the other has in no form."""
    amounts = [each.amount for each in other.quantities | other.other_readings]
    known = {*map(float, _NUMBER.findall(" ".join(other.words))), *amounts}
    for each in sorted(title.quantities):
        is_known = any(isclose(each.amount, amount, rel_tol=_ROUNDING) for amount in amounts)
        if each.unit in _RATINGS and not (is_known or each.amount in known):
            yield _Figure(f"={each.unit}", each.in_words())
    for before, word in pairwise(("", *title.words)):
        if known.issuperset(map(float, _NUMBER.findall(word))) or _NOTE.search(word):
            continue
        if kind_of(word) is TermKind.CODE:
            yield _Figure(_NUMBER.sub("#", word), word)
        elif before:
            yield _Figure(before, f"{before} {word}")
