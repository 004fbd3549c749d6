"""Evidence that two names are of siblings: products that differ in one thing, such as flavour.

This evidence is weaker than a conflict. The pair itself cannot join its offers, but other pairs
still may. The model needs this help where no shop lists both siblings, since it then sees no better
candidate for either offer.
"""

import re

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from shopsift.dedup.products.parsing.attributes import attribute_of
from shopsift.dedup.products.parsing.conflicts import (
    DISCRIMINATIVE_CODE_LENGTH,
    brand_conflicts,
    longest_shared_code,
)
from shopsift.dedup.products.parsing.term_matching import partly_matched_words, unmatched_terms
from shopsift.dedup.products.parsing.title import ParsedTitle, TermKind, kind_of
from shopsift.dedup.products.parsing.variant_words import marker_of

_FEW = 2
_SHORTEST_PART_NUMBER = 5
_DIGITS = re.compile(r"\d+(?:\.\d+)?")


def sibling_evidence(one: ParsedTitle, other: ParsedTitle) -> str | None:
    """Return in words what suggests that two titles name sibling products, or None."""
    if numbers := _rival_part_numbers(one, other) or _rival_part_numbers(other, one):
        return numbers
    if longest_shared_code(one, other) >= DISCRIMINATIVE_CODE_LENGTH:
        # A code that is not the maker's own may be a part's, which several brands use.
        brands = () if one.mpn or other.mpn else brand_conflicts(one, other)
        return next(map(str, brands), None)
    ours, theirs = unmatched_terms(one, other), unmatched_terms(other, one)
    if ours and theirs and (swapped := _swapped_words(one.words, other.words, ours + theirs)):
        return swapped
    if sum(map(str.isalpha, ours + theirs)) > _FEW:
        return _generic_name(one, ours) or _generic_name(other, theirs)
    if word := _discriminative_word(ours, other) or _discriminative_word(theirs, one):
        return f"only one says {word}"
    rivals = _unmatched_numbers(theirs, one)
    for shape, term in _unmatched_numbers(ours, other).items():
        if shape in rivals:
            return f"{term} against {rivals[shape]}".replace("=", "")
    return _differing_compounds(one, other, ours, theirs)


def _rival_part_numbers(one: ParsedTitle, other: ParsedTitle) -> str | None:
    """Report a maker's part number that the other title lacks, if it has one of the same series."""
    mpn = one.mpn
    if len(mpn) < _SHORTEST_PART_NUMBER or mpn in other.unspaced:
        return None
    for code in (other.mpn,) if other.mpn else other.words:
        is_own = len(code) >= _SHORTEST_PART_NUMBER and not (code.isalpha() or code in one.unspaced)
        if is_own and abs(len(code) - len(mpn)) < 2 and Levenshtein.distance(code, mpn) <= _FEW:
            return f"part number {mpn} against {code}"
    return None


def _generic_name(title: ParsedTitle, unmatched: list[str]) -> str | None:
    """Report a name of one word, such as "T-shirt", which is part of all names of its kind."""
    words = [term for term in title.terms if len(term) > 1]
    is_generic = len(words) == 1 and words[0].isalpha() and not (unmatched or title.brand)
    return f"one says no more than {words[0]}" if is_generic and not title.codes else None


def _discriminative_word(unmatched: list[str], other: ParsedTitle) -> str | None:
    """Return the first flavour or variant word that the other title lacks in every form."""
    for word in unmatched:
        attribute, marker = attribute_of(word), marker_of(word)
        if attribute and attribute.kind == "flavour" and attribute not in other.attributes:
            return word
        if (
            marker
            and word not in "".join(other.words)
            and marker not in map(marker_of, other.words)
        ):
            return word
    return None


def _differing_compounds(
    one: ParsedTitle, other: ParsedTitle, ours: list[str], theirs: list[str]
) -> str | None:
    """Report titles that each have one word of their own, where one passed for a match.

    The features miss such a difference, because two compounds share most of their trigrams.
    """
    partly_matched = (
        partly_matched_words(one, other, ours),
        partly_matched_words(other, one, theirs),
    )
    left, right = (
        [*a, *filter(str.isalpha, b)] for a, b in zip(partly_matched, (ours, theirs), strict=True)
    )
    is_rival = any(partly_matched) and len(left) == len(right) == 1
    return f"{left[0]} against {right[0]}" if is_rival else None


def _swapped_words(
    ours: tuple[str, ...], theirs: tuple[str, ...], unmatched: list[str]
) -> str | None:
    """Report titles with the same words in the same order, but for one or two in one place."""
    before = Prefix.similarity(ours, theirs)
    after = Postfix.similarity(ours[before:], theirs[before:])
    left, right = (words[before : len(words) - after] for words in (ours, theirs))
    is_short = 0 < len(left) == len(right) <= min(_FEW, before + after - 1)
    if is_short and all(word in unmatched for word in left + right):
        return f"{' '.join(left)} against {' '.join(right)}"
    return None


def _unmatched_numbers(terms: list[str], other: ParsedTitle) -> dict[str, str]:
    """Return the terms with a number that the other title lacks, keyed by its unit or length."""
    known = set(_DIGITS.findall(" ".join(other.terms)))
    return {
        _DIGITS.sub("", term) if kind_of(term) is TermKind.QUANTITY else str(len(number)): term
        for term in terms
        for number in _DIGITS.findall(term)
        if number not in known
    }
