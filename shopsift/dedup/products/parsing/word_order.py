"""Names that have the same two words in opposite roles: "milk chocolate" and "chocolate milk".

Shops reorder words freely, so order alone says little. In Estonian and Russian the endings show
which word names the thing and which describes it. Only in English does the order show that.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, product, starmap

from rapidfuzz.distance import Prefix

from shopsift.dedup.products.parsing.attributes import attribute_of
from shopsift.dedup.products.parsing.title import ParsedTitle, TermKind, kind_of
from shopsift.dedup.products.parsing.variant_words import ACCESSORIES, marker_of

_Phrase = tuple[str, str]
_SHORTEST_ROOT = 3
# Names with more words of their own than this differ in more than order.
_MOST_OWN_WORDS = 3
# A word with one of these endings describes a thing wherever it stands: it is an Estonian genitive,
# adjective or participle, or an English adjective.
_DESCRIBING = re.compile(r"(?:[^e]a|[iuv]|[^o]ne|[^a]d|ik|st|[aeiu]s(?<!ss)|ic|less|ful)$|aa|ii|uu")
_ENDING = re.compile(r"[aeiu]|[aeiu]?(?:ga|st)|.{0,3}(?:ii|oi|oe|ie|ja)")
# A longer word is an Estonian compound.
_LONGEST_NOUN = 9
_PREPOSITIONS = frozenset(("with", "for", "in", "s", "so", "v", "iz", "dlja"))


def swapped_roles(one: ParsedTitle, other: ParsedTitle) -> str | None:
    """Return in words the two words that have changed roles between two titles, or None."""
    ours, theirs = _own_words(one, other), _own_words(other, one)
    if max(len(ours), len(theirs)) > _MOST_OWN_WORDS:
        return None
    return (
        _around_a_preposition(one.words, other.words)
        or _by_endings(ours, theirs)
        or (None if ours and theirs else _by_order(one, other))
    )


def _own_words(title: ParsedTitle, other: ParsedTitle) -> list[str]:
    ignored = (*other.words, *title.abbreviations)
    return [word for word in title.words if word not in ignored and word.isalpha()]


def _are_forms(one: str, other: str) -> bool:
    """Return whether two words differ only in their endings."""
    return Prefix.similarity(one, other) >= max(_SHORTEST_ROOT, min(len(one), len(other)) - 2)


def _describes(word: str, noun: str) -> bool:
    """Return whether a word is a noun with the ending of a genitive or an adjective."""
    return _are_forms(word, noun) and bool(_ENDING.fullmatch(word[len(noun) :]))


def _around_a_preposition(ours: tuple[str, ...], theirs: tuple[str, ...]) -> str | None:
    """Report "coffee with milk" against "milk with coffee"."""
    for word in sorted(_PREPOSITIONS.intersection(ours[1:-1], theirs[1:-1])):
        left, right = (e[e.index(word, 1) - 1 :][:3] for e in (ours, theirs))
        if left[0] != right[0] and _are_forms(left[0], right[2]) and _are_forms(left[2], right[0]):
            return f"{' '.join(left)} against {' '.join(right)}"
    return None


def _by_endings(ours: list[str], theirs: list[str]) -> str | None:
    """Report "piimašokolaad" against "šokolaadipiim", and the same in two words or in Russian."""
    for left, right in product(_phrases(ours, theirs), _phrases(theirs, ours)):
        for match in (right, right[::-1]):
            (a, b), (c, d) = left, match
            are_inflected = (_describes(a, c) and _describes(d, b)) or (
                _describes(c, a) and _describes(b, d)
            )
            # In a compound, the describing part comes first, even if it has no ending.
            are_turned = "".join(left) in ours and "".join(right) in theirs and match != right
            if are_inflected or (are_turned and _are_forms(a, c) and _are_forms(b, d)):
                return f"{' '.join(left)} against {' '.join(right)}"
    return None


def _phrases(words: list[str], others: list[str]) -> Iterator[_Phrase]:
    """Yield each two neighbours, and the halves of each word in which one of `others` begins."""
    yield from pairwise(words)
    for word, other in product(words, others):
        if (at := word.find(other[:_SHORTEST_ROOT], _SHORTEST_ROOT)) > 0:
            yield word[:at], word[at:]


def _by_order(one: ParsedTitle, other: ParsedTitle) -> str | None:
    """Report two neighbouring nouns that have changed places, unless a code names the product."""
    if one.codes or other.codes or one.words == other.words:
        return None
    ours, theirs = list(pairwise(one.words)), list(pairwise(other.words))
    for first, last in ours:
        if (last, first) in theirs and (last, first) not in ours and (first, last) not in theirs:
            are_nouns = all(starmap(_may_be_a_noun, product((first, last), (one, other))))
            # Capitals mark a brand, which may stand anywhere, unless every word has one.
            ordinary = {*_lower_case_words(one), *_lower_case_words(other)}
            if are_nouns and (not ordinary or {first, last} <= ordinary):
                return f"{first} {last} against {last} {first}"
    return None


def _may_be_a_noun(word: str, title: ParsedTitle) -> bool:
    is_word = 2 < len(word) <= _LONGEST_NOUN and kind_of(word) in (TermKind.WORD, TermKind.SHORT)
    is_marker = marker_of(word) not in (None, *ACCESSORIES)
    describes = is_marker or attribute_of(word) or _DESCRIBING.search(word)
    return is_word and not describes and word not in (*title.cyrillic_words, *title.brand)


def _lower_case_words(title: ParsedTitle) -> Iterator[str]:
    return (
        word for word in title.words[1:] if word.isalpha() and word not in title.capitalised_words
    )
