"""Finding one title's terms in another, despite spacing, compounding and inflection.

For that a term is cut into fragments: character trigrams and whole tokens.
"""

from functools import lru_cache

from rapidfuzz.distance import OSA

from shopsift.dedup.products.parsing.fragments import PIECE, Fragments, trigrams
from shopsift.dedup.products.parsing.sounds import sound_of
from shopsift.dedup.products.parsing.title import ParsedTitle, TermKind, kind_of

# A word is matched by a title that has this share of its trigrams. Other terms need all fragments.
MIN_WORD_COVERAGE = 0.5
_LONGEST_SHORT_WORD = 7
_MIN_COMPOUND_PART = 4


def required_fragments(term: str) -> Fragments:
    """Return the fragments that another title must have to match this term.

    A word needs its trigrams, so it is found whole in a compound and partly in an inflected form. A
    number is needed whole: S10 is not in S100.
    """
    kind = kind_of(term)
    if kind is TermKind.WORD:
        return Fragments(term, "")
    if kind is TermKind.CODE and len(term) > 3:
        return Fragments(term, "\n".join(filter(str.isdigit, PIECE.findall(term))))
    return Fragments("", term)


@lru_cache(maxsize=100_000)
def _searches_for(term: str) -> tuple[list[str], list[str], float]:
    """Return what to look for in a title's letters and in its tokens, and how much to find."""
    letters, tokens = required_fragments(term)
    runs, lines = trigrams(letters), [f"\n{token}\n" for token in tokens.split()]
    share = MIN_WORD_COVERAGE if kind_of(term) is TermKind.WORD else 1
    return runs, lines, share * (len(runs) + len(lines))


def unmatched_terms(title: ParsedTitle, other: ParsedTitle) -> list[str]:
    """Return a title's terms that the other's name and description lack in every form."""
    unmatched, theirs, (letters, tokens) = [], other.terms, other.fragments
    for term in title.terms:
        if term not in theirs and term not in other.description:
            runs, lines, enough = _searches_for(term)
            found = 0
            for run in runs:
                found += run in letters
            for line in lines:
                found += line in tokens
            if found < enough:
                unmatched.append(term)
    return unmatched


def partly_matched_words(title: ParsedTitle, other: ParsedTitle, unmatched: list[str]) -> list[str]:
    """Return the words that pass for matched though the other title has only a part of them.

    An example is "maasikamoos" (strawberry jam) beside "mustikamoos" (blueberry jam).
    """
    text = "".join((*other.words, *other.brand))
    return [
        word
        for word in title.words
        if word not in text and word not in unmatched and kind_of(word) is TermKind.WORD
        if not (word in other.description or is_spelt_in(word, text))
        if not any(_is_misspelling(word, each) for each in other.words)
    ]


def _is_misspelling(word: str, other: str) -> bool:
    """Return whether two words differ by one slip.

    A short word that begins differently is another word, as "kann" (jug) and "pann" (pan) are.
    """
    if OSA.distance(word, other, score_cutoff=1) > 1:
        return False
    is_long = len(word) > _LONGEST_SHORT_WORD
    return is_long or word[:2] == other[:2] or sound_of(word) == sound_of(other)


def is_spelt_in(word: str, text: str) -> bool:
    """Return whether the text has each part of a compound, ignoring linking letters and ending."""
    length = next((n for n in range(len(word), _MIN_COMPOUND_PART - 1, -1) if word[:n] in text), 0)
    if not length or len(word) - length < _MIN_COMPOUND_PART:
        return length > 0
    return any(is_spelt_in(word[length + link :], text) for link in (0, 1, 2))
