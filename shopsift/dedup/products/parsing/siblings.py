"""Signs that two names are siblings': nearly the same, but for the one thing that matters.

They are weaker than conflicts. Such a pair is no reason to join its offers, but other pairs may be.
The model needs them where no shop lists both siblings, since it then has no rival to compare with.
"""

import re

from rapidfuzz.distance import Postfix, Prefix

from shopsift.dedup.products.parsing.attributes import aspect_of
from shopsift.dedup.products.parsing.conflicts import TELLING_CODE, longest_shared_code
from shopsift.dedup.products.parsing.title import (
    ParsedTitle,
    TermKind,
    kind_of,
    mistaken_words,
    unsaid_terms,
)
from shopsift.dedup.products.parsing.variant_words import marker_of

_FEW = 2
_DIGITS = re.compile(r"\d+(?:\.\d+)?")


def sibling_sign(one: ParsedTitle, other: ParsedTitle) -> str | None:
    """In words."""
    if longest_shared_code(one, other) >= TELLING_CODE:
        return None
    ours, theirs = unsaid_terms(one, other), unsaid_terms(other, one)
    if ours and theirs and (swapped := _swapped(one.words, other.words, ours + theirs)):
        return swapped
    if sum(map(str.isalpha, ours + theirs)) > _FEW:
        return _bare(one, ours) or _bare(other, theirs)
    if telling := _telling(ours, other) or _telling(theirs, one):
        return f"only one says {telling}"
    rivals = _lone_numbers(theirs, one)
    for shape, term in _lone_numbers(ours, other).items():
        if shape in rivals:
            return f"{term} against {rivals[shape]}".replace("=", "")
    return _rival_compounds(one, other, ours, theirs)


def _bare(meaning: ParsedTitle, unsaid: list[str]) -> str | None:
    """A name such as "T-shirt" is within the names of all its kind."""
    words = [term for term in meaning.terms if len(term) > 1]
    is_bare = len(words) == 1 and words[0].isalpha() and not (unsaid or meaning.brand)
    return f"one says no more than {words[0]}" if is_bare and not meaning.codes else None


def _telling(unsaid: list[str], other: ParsedTitle) -> str | None:
    """The first that is a flavour or a marker, which the other does not have in another form."""
    for word in unsaid:
        aspect, marker = aspect_of(word), marker_of(word)
        if aspect and aspect.kind == "flavour" and aspect not in other.aspects:
            return word
        if (
            marker
            and word not in "".join(other.words)
            and marker not in map(marker_of, other.words)
        ):
            return word
    return None


def _rival_compounds(
    one: ParsedTitle, other: ParsedTitle, ours: list[str], theirs: list[str]
) -> str | None:
    """Each has one word of its own, and the model has taken at least one of those for said."""
    mistaken = mistaken_words(one, other, ours), mistaken_words(other, one, theirs)
    left, right = (
        [*a, *filter(str.isalpha, b)] for a, b in zip(mistaken, (ours, theirs), strict=True)
    )
    is_rival = any(mistaken) and len(left) == len(right) == 1
    return f"{left[0]} against {right[0]}" if is_rival else None


def _swapped(ours: tuple[str, ...], theirs: tuple[str, ...], unsaid: list[str]) -> str | None:
    """The same words in the same order, but for one or two in the same place."""
    before = Prefix.similarity(ours, theirs)
    after = Postfix.similarity(ours[before:], theirs[before:])
    left, right = (words[before : len(words) - after] for words in (ours, theirs))
    is_short = 0 < len(left) == len(right) <= min(_FEW, before + after - 1)
    if is_short and all(word in unsaid for word in left + right):
        return f"{' '.join(left)} against {' '.join(right)}"
    return None


def _lone_numbers(terms: list[str], other: ParsedTitle) -> dict[str, str]:
    """The terms with a number that the other name lacks, by that number's unit or length."""
    known = set(_DIGITS.findall(" ".join(other.terms)))
    return {
        _DIGITS.sub("", term) if kind_of(term) is TermKind.QUANTITY else str(len(number)): term
        for term in terms
        for number in _DIGITS.findall(term)
        if number not in known
    }
