"""Whether two names under one barcode share more words than strangers do by chance."""

from itertools import compress, pairwise

import numpy as np

from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.attributes import attribute_of
from shopsift.dedup.products.parsing.extra_words import PARTICLES
from shopsift.dedup.products.parsing.title import ParsedTitle, TermKind, kind_of
from shopsift.dedup.products.parsing.variant_words import marker_of

_RUSSIAN_ADJECTIVE = ("ii", "oi", "aja", "oe", "ee", "ie")


def has_enough_words(corpus: Corpus, own: int, other: int) -> bool:
    """Return whether the `other` listing has a proper name of this one, or enough of its words.

    One ordinary word among several, such as "large", is not enough.
    """
    ours, theirs = corpus.titles[own], corpus.titles[other]
    words = _words_of(ours)

    def are_enough(found: list[str]) -> bool:
        shared, lone = [word for word in found if not _is_quality(word)], len(words) - len(found)
        # Two words side by side, such as "stainless steel", say only one thing.
        is_phrase = "".join(shared).isalpha() and shared in map(list, pairwise(ours.words))
        is_much = len(shared) > min(1 + is_phrase, lone)
        return is_much or any(_is_enough_alone(corpus, word, ours, theirs) for word in shared)

    spelt = [word for word in words if word in theirs.words or word in theirs.brand]
    if are_enough(spelt):
        return True
    in_any_form = {*spelt, *_in_another_form(corpus, words, own, other)}
    return are_enough([word for word in words if word in in_any_form])


def may_begin_with_one_brand(corpus: Corpus, own: int, other: int) -> bool:
    """Return whether two names have the same first word, and nothing shows that it is ordinary."""
    ours, theirs = corpus.titles[own], corpus.titles[other]
    return any(
        word in _words_of(ours)
        and not (_is_quality(word) or corpus.letter_case.is_ordinary(word))
        and not _is_russian_adjective(word, ours)
        for word in {*ours.words[:1]} & {*theirs.words[:1]}
    )


def _is_russian_adjective(word: str, title: ParsedTitle) -> bool:
    return word in title.cyrillic_words and word.endswith(_RUSSIAN_ADJECTIVE)


def _words_of(title: ParsedTitle) -> list[str]:
    """Return a title's words and brand, without colours and particles."""
    names = (*title.brand, *title.capitalised_words)
    return [
        word
        for word in dict.fromkeys((*title.words, *title.brand))
        if len(word) > (1 if word in names else 2)
        if word not in PARTICLES and kind_of(word) is not TermKind.COLOUR
    ]


def _is_quality(word: str) -> bool:
    """Return whether any product may have a word, as it may "men's" or "mini"."""
    return bool(marker_of(word) or attribute_of(word))


def _is_enough_alone(corpus: Corpus, word: str, ours: ParsedTitle, theirs: ParsedTitle) -> bool:
    """Return whether a shared word is a proper name, or a Russian name's noun or Latin word."""
    # Few words carry over from one alphabet to the other, so chance is no explanation there.
    if ours.cyrillic_words and not theirs.cyrillic_words:
        return not _is_russian_adjective(word, ours)
    is_latin = ours.cyrillic_words and word.isalpha() and word not in ours.cyrillic_words
    is_brand = word in (*ours.brand, *theirs.brand) and not corpus.letter_case.is_ordinary(word)
    return bool(is_latin or is_brand or corpus.letter_case.is_name(word))


def _in_another_form(corpus: Corpus, words: list[str], own: int, other: int) -> list[str]:
    """Return those of a listing's words that the other has a stem of, or has in its description."""
    stems, description = corpus.words.stems, corpus.titles[other].description
    asked, owners = stems.numbers_of(words), [w for w in words for _ in stems.of_word(w)]
    by_ear = stems.is_cyrillic[own] != stems.is_cyrillic[other]
    found = corpus.words.forms.found(np.full(len(asked), other), asked, by_ear)
    described = (word for word in words[:3] if len(word) > 5 and word in description)
    return [*compress(owners, (found > 0) & (stems.weight[asked] == 1)), *described]
