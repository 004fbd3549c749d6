"""Two makers' names beside one code, which is then a part's or a standard's, such as CR2032."""

import re
from itertools import takewhile

from shopsift.dedup.products.parsing.conflicts import longest_shared_code
from shopsift.dedup.products.parsing.extra_words import SHORTEST_MODEL_CODE, lone_words
from shopsift.dedup.products.parsing.title import ParsedTitle
from shopsift.dedup.products.record import Listing
from shopsift.dedup.products.words.letter_case import LetterCase

# A first word of Estonian letters that is long, or has a typical vowel, names a kind of goods.
_ESTONIAN_NOUN = re.compile(
    r"\W*(?=\w{9}|\w*(?:[õäöü]|aa|ii|uu))[abd-pr-všžõäöü]+\b", re.IGNORECASE
)
# In a name of no more words than this, the maker may stand anywhere.
_WORDS_OF_A_TERSE_NAME = 5


def rival_makers(
    one: Listing, ours: ParsedTitle, other: Listing, theirs: ParsedTitle, case: LetterCase
) -> str | None:
    """Report names with one model code that each have a word of their own where a maker stands."""
    if longest_shared_code(ours, theirs) < SHORTEST_MODEL_CODE or not (ours.words and theirs.words):
        return None
    # A part number that both shops give as the maker's own is no part's.
    if ours.mpn and ours.mpn == theirs.mpn:
        return None
    left = _possible_makers(one, ours, theirs, case)
    right = left and _possible_makers(other, theirs, ours, case)
    return f"one says {left[0]}, the other {right[0]}" if right else None


def _possible_makers(
    listing: Listing, title: ParsedTitle, other: ParsedTitle, case: LetterCase
) -> list[str]:
    """Return those of a title's lone words that stand where a maker's name does."""
    lone = [word for word in lone_words(title, other) if word not in "".join(title.codes)]
    is_terse = len(lone) == 1 and len(title.words) <= _WORDS_OF_A_TERSE_NAME
    if is_terse and lone[0] in title.capitalised_words and not case.is_ordinary(lone[0]):
        return lone
    first, *rest = title.words
    # A Russian first word may be a maker's only if the other title begins with another.
    is_russian = first in title.cyrillic_words
    is_kind = (
        case.is_ordinary(first)
        or _ESTONIAN_NOUN.match(listing.name)
        or (is_russian and (first in other.words or other.words[0] not in other.cyrillic_words))
    )
    # The maker is the first word, or the first proper name after the words for the kind of goods.
    start = list(takewhile(str.isalpha, rest))
    name = next((word for word in start if word in title.capitalised_words), None)
    follows_kind = name and (is_kind or start[0] != name)
    makers = [None if is_kind else first, name if follows_kind else None]
    return [word for word in lone if word in makers and word.isalpha()]
