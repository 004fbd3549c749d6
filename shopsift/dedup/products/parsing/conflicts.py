"""Conflicts between two titles, which keep their offers apart however similar the rest is."""

import re
from collections.abc import Iterator, Set
from itertools import product
from math import inf, isclose
from typing import NamedTuple

from shopsift.dedup.products.parsing.attributes import ALWAYS_STATED, opposites
from shopsift.dedup.products.parsing.quantities import AMOUNTS, PACK, SIZE, Quantity
from shopsift.dedup.products.parsing.title import ParsedTitle, TermKind, kind_of

# Two shops' figures for one amount may differ by this share, since they round ounces and inches.
_TOLERANCES = {
    "g": 0.012,
    "ml": 0.012,
    "gb": 0.025,
    "mm": 0.02,
    "in": 0.02,
    "%": 0,
    PACK: 0,
    SIZE: 0,
}
_DIGITS = re.compile(r"\d+")
# A code of this length is not shared by accident, and outweighs the other numbers in two names.
DISCRIMINATIVE_CODE_LENGTH = 7

# In these ranges, a quantity beside a long code describes a machine and not its contents.
_OF_AN_APPLIANCE = {"mm": (400, 2200), "ml": (40_000, inf), "g": (30_000, inf)}


class Conflict(NamedTuple):
    # The kind is colour, size, pack, strength, code, model, edition, brand or variant.
    kind: str
    one: str
    other: str

    def __str__(self) -> str:
        return f"{self.kind} {self.one} against {self.other}"


def conflicts(one: ParsedTitle, other: ParsedTitle) -> Iterator[Conflict]:
    """Yield each way in which two titles contradict each other."""
    if one.colours != other.colours:
        yield from _set_conflicts("colour", one.colours, other.colours)
    if one.quantities and other.quantities and one.quantities != other.quantities:
        yield from size_conflicts(one, other)
        yield from _unit_conflicts("strength", "%", one, other)
    longest = longest_shared_code(one, other)
    if one.codes and other.codes and one.codes != other.codes:
        yield from _code_conflicts(one, other, longest)
    if one.attributes != other.attributes or one.negations or other.negations:
        yield from _variant_conflicts(one, other)
    if longest < DISCRIMINATIVE_CODE_LENGTH:
        yield from _model_conflicts(one, other)
        yield from brand_conflicts(one, other)


def brand_conflicts(one: ParsedTitle, other: ParsedTitle) -> Iterator[Conflict]:
    differ = one.brand and other.brand and one.brand != other.brand
    if differ and not (_mentions_brand(one, other) or _mentions_brand(other, one)):
        yield Conflict("brand", " ".join(one.brand), " ".join(other.brand))


def _set_conflicts(kind: str, ours: Set[str], theirs: Set[str]) -> Iterator[Conflict]:
    """Yield a conflict if each side has a value that the other lacks. A subset is no conflict."""
    if not (ours <= theirs or theirs <= ours):
        yield Conflict(kind, min(ours - theirs), min(theirs - ours))


def state_conflicts(one: ParsedTitle, other: ParsedTitle) -> Iterator[Conflict]:
    """Yield the conflicts in what a shop always states, such as that an article is used."""
    for kind in ALWAYS_STATED:
        ours, theirs = (_values(each, kind) or {ALWAYS_STATED[kind]} for each in (one, other))
        yield from _set_conflicts(kind, ours, theirs)


def _values(title: ParsedTitle, kind: str) -> set[str]:
    return {each.value for each in title.attributes if each.kind == kind}


def _variant_conflicts(one: ParsedTitle, other: ParsedTitle) -> Iterator[Conflict]:
    yield from state_conflicts(one, other)
    kinds = {each.kind for each in one.attributes ^ other.attributes}
    for kind in sorted(kinds - ALWAYS_STATED.keys()):
        yield from _set_conflicts("variant", _values(one, kind), _values(other, kind))
    yield from (Conflict("variant", *each) for each in opposites(one.words, other.words))
    yield from (Conflict("variant", b, a) for a, b in opposites(other.words, one.words))


def shared_codes(one: ParsedTitle, other: ParsedTitle) -> list[str]:
    """Return each title's model codes that occur in the other, however they are spaced."""
    ours, theirs = one.unspaced, other.unspaced
    return [c for c in one.codes if c in theirs] + [c for c in other.codes if c in ours]


def longest_shared_code(one: ParsedTitle, other: ParsedTitle) -> int:
    return max(map(len, shared_codes(one, other)), default=0) if one.codes or other.codes else 0


def _mentions_brand(one: ParsedTitle, other: ParsedTitle) -> bool:
    """Return whether `one` has the other's brand in its name or brand field.

    One direction is enough for the brands to agree, since some shops give their supplier as the
    brand.
    """
    text = "".join((*one.brand, *one.words))
    initials = "".join(word[0] for word in one.brand)
    return any(word[:4] in text or word == initials for word in other.brand)


def _code_conflicts(
    one: ParsedTitle, other: ParsedTitle, longest_shared: int
) -> Iterator[Conflict]:
    """Yield the pairs of codes that differ only in their digits, as S10 and S100 do."""
    for code, rival in product(_unmatched_codes(one, other), _unmatched_codes(other, one)):
        is_sibling = _DIGITS.sub("0", code) == _DIGITS.sub("0", rival) and not code.isdigit()
        if is_sibling and max(len(code), len(rival)) > longest_shared:
            yield Conflict("code", code, rival)


def _unmatched_codes(one: ParsedTitle, other: ParsedTitle) -> list[str]:
    """Return the codes that the other name lacks in any spacing: "BHWD 129/1" has BHWD129."""
    codes, words = [code for code in one.codes if code not in other.codes], other.words
    if not any(map(other.unspaced.__contains__, codes)):
        return codes
    runs = {"".join(words[at : at + count]) for at in range(len(words)) for count in (1, 2, 3)}
    return [code for code in codes if code not in runs]


def size_conflicts(one: ParsedTitle, other: ParsedTitle) -> Iterator[Conflict]:
    """Yield the conflicts in amount, measure and count."""
    units = {q.unit for q in one.quantities} & {q.unit for q in other.quantities}
    for unit in sorted(units & _TOLERANCES.keys() - {"%"}):
        yield from _unit_conflicts("size", unit, one, other)


def _unit_conflicts(
    kind: str, unit: str, one: ParsedTitle, other: ParsedTitle
) -> Iterator[Conflict]:
    left, right = (sorted(q for q in e.quantities if q.unit == unit) for e in (one, other))
    if not left or not right or left == right:
        return
    only_left, only_right = _unmatched(left, other), _unmatched(right, one)
    is_one_a_pack = len({any(q.unit == PACK for q in e.quantities) for e in (one, other)}) > 1
    if only_left and only_right:
        ours, theirs = only_left[-1], only_right[-1]
    # The name of a pack of six also gives one bottle's size, so the totals are compared.
    elif is_one_a_pack and unit in AMOUNTS and not _near(left[-1], right[-1].amount):
        ours, theirs = left[-1], right[-1]
    else:
        return
    if not _is_outweighed(ours, theirs, one, other):
        yield Conflict(kind, ours.in_words(), theirs.in_words())


def _is_outweighed(ours: Quantity, theirs: Quantity, one: ParsedTitle, other: ParsedTitle) -> bool:
    """Return whether a long shared code shows that two figures are not two sizes of one article.

    A fridge's name may give its height or its width, and its net or its gross volume. But 1 l and
    5 l of one paint, or 1 m and 2 m of one cable, are two products.
    """
    unit, has_long_code = ours.unit, longest_shared_code(one, other) >= DISCRIMINATIVE_CODE_LENGTH
    if not has_long_code or unit not in _OF_AN_APPLIANCE:
        return False
    # The names agree on another such figure, or one of the two may be misread.
    others = (one.quantities & other.quantities) | one.other_readings | other.other_readings
    least, most = _OF_AN_APPLIANCE[unit]
    are_round = unit == "mm" and ours.amount % 500 == theirs.amount % 500 == 0
    return any(each.unit == unit for each in others) or (
        all(least <= each.amount <= most for each in (ours, theirs)) and not are_round
    )


def _unmatched(ours: list[Quantity], other: ParsedTitle) -> list[Quantity]:
    # In "7/4 kg" only the last number has its unit.
    unit = ours[0].unit
    bare = [float(word) for word in other.words if word.isdecimal() and len(word) < 5]
    amounts = [q.amount for q in other.quantities | other.other_readings if q.unit == unit] + bare
    amounts += [number * 1000 for number in bare if unit == "g"]
    # The 8640g of "WDAL 8640G" is a part of the other name's code.
    codes = " ".join(other.codes)
    return [
        each
        for each in ours
        if not any(_near(each, amount) for amount in amounts)
        if not (each.amount >= 100 and str(each) in codes)
    ]


def _near(quantity: Quantity, amount: float) -> bool:
    return isclose(quantity.amount, amount, rel_tol=_TOLERANCES[quantity.unit])


def _model_conflicts(one: ParsedTitle, other: ParsedTitle) -> Iterator[Conflict]:
    """Yield the conflicts such as "iPhone 7" against "iPhone 8" or "iPhone 7 Plus"."""
    for word, number in one.numbered:
        if word in other.words[:-1]:
            rival = other.words[other.words.index(word) + 1]
            is_swapped = number not in other.words and rival not in one.words
            # Numbers of very different lengths are a model and, say, a year.
            if (
                kind_of(rival) is TermKind.NUMBER
                and is_swapped
                and abs(len(rival) - len(number)) < 2
            ):
                yield Conflict("model", f"{word} {number}", f"{word} {rival}")
    for longer, shorter in ((one, other), (other, one)):
        for model, edition in longer.editions:
            if model in shorter.words and not _has_edition(shorter, edition):
                yield Conflict("edition", f"{model} {edition}", model)


def _has_edition(title: ParsedTitle, edition: str) -> bool:
    # An XL at the end of a name has been parsed as a size.
    sizes = [each.in_words().lower() for each in title.quantities]
    return edition in sizes or edition in "".join(title.words)
