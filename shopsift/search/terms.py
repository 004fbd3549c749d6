"""Analyses text into search terms: tokenises, transliterates and stems it.

A short name does not show its language, so a word in Latin letters has both its Estonian and its
English stem. Terms are in Latin letters without diacritics, so either spelling finds the other.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from itertools import pairwise
from typing import NamedTuple

import snowballstemmer

from shopsift.dedup.products.parsing.transliteration import plain

# This FTS5 tokenizer splits the terms at the spaces between them, and nowhere else.
TOKENIZER = "ascii tokenchars '._'"
# A term that is a stem ends in the first mark, and a stem without its final vowel in the second. A
# word as it was written has neither.
_STEM_MARK, CUT_MARK = ".", "_"
# A compound's last part has at least the first of these numbers of letters, and what is before it
# the second, as in öösärk.
MIN_PART, _MIN_HEAD = 3, 2
_RUN = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*")
_IGNORED_SIGNS = re.compile("[\u0300-\u036f\u00ad™®©]")
# A trailing plus becomes a word, since an S21+ is not an S21.
_PLUS = re.compile(r"(?<=\w)\+(?!\w)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_CYRILLIC = re.compile("[а-яё]")
_WEAK_GRADE = str.maketrans("kpt", "gbd")
_MAX_TERM_LENGTH, _MIN_BARCODE_LENGTH, _MAX_JOINED_LENGTH = 64, 8, 10
# snowballstemmer hands its work to PyStemmer, which is in C, where that is installed.
STEMMER_VERSION = version("pystemmer" if find_spec("Stemmer") else "snowballstemmer")
_STEMMERS = {name: snowballstemmer.stemmer(name) for name in ("estonian", "english", "russian")}
# A stemmer is not thread-safe: it keeps the word that it is working on.
_STEMMER_LOCK = threading.Lock()


class Word(NamedTuple):
    """A run of letters, or a number."""

    text: str
    # The shortest of its stems.
    stem: str
    # The terms that the word is indexed under, and those that a query with it looks for.
    index_terms: tuple[str, ...]
    query_terms: tuple[str, ...]


class Token(NamedTuple):
    """The text between two spaces. The token `HL-XF51` has three words, and the code `hlxf51`."""

    words: tuple[Word, ...]
    code: str
    terms: tuple[str, ...]


def terms_of(text: str) -> list[str]:
    """Return the terms to index a text under."""
    return [term for token in tokenize(text) for term in token.terms]


def terms_of_name(name: str) -> list[str]:
    """Return the terms to index a name under.

    Each number is also joined to its neighbour, so `s21` finds `S 21`, and `500g` finds `500 g`.
    """
    tokens = tokenize(name)
    joined = [
        one.code + other.code
        for one, other in pairwise(tokens)
        if one.code[-1].isdigit() != other.code[0].isdigit() or _is_mixed(other.code)
        if max(len(one.code), len(other.code)) <= _MAX_JOINED_LENGTH
    ]
    return [term for token in tokens for term in token.terms] + joined


def stems_of(text: str) -> list[str]:
    return [word.stem for token in tokenize(text) for word in token.words]


def code_of(text: str) -> str:
    """Return the text as one term, without spaces, punctuation or a barcode's leading zeros."""
    return _unpadded("".join(word.text for token in tokenize(text) for word in token.words))


def ending_term(ending: str) -> str:
    """Return the prefix of the terms of all the compounds that end so.

    A long word is also indexed backwards, without its first letters, so one prefix query finds
    every such compound, however many there are. No other term begins with the mark.
    """
    return _STEM_MARK + ending[::-1]


def tokenize(text: str) -> list[Token]:
    return [token for token in map(_token, text.split()) if token.words]


@lru_cache(50_000)
def _token(text: str) -> Token:
    if not text.isascii():
        text = _IGNORED_SIGNS.sub("", unicodedata.normalize("NFC", text))
        text = unicodedata.normalize("NFKC", text)
    text = _PLUS.sub(" plus", text)
    words = tuple(word for run in _RUN.findall(text.casefold()) for word in _words(run))
    code = _unpadded("".join(word.text for word in words))
    terms = [term for word in words for term in word.index_terms] + [code] * (len(words) > 1)
    return Token(words, code, tuple(terms))


@lru_cache(50_000)
def _words(run: str) -> tuple[Word, ...]:
    """Return the words in a run of letters or of digits. A run such as `1.2.3` has several."""
    if run[0].isdecimal():
        # 1.500 may be one and a half, or fifteen hundred.
        also = (run[:-4] + run[-3:],) if _THOUSANDS.fullmatch(run) else ()
        return tuple(Word(each, each, (each, *also), (each, *also)) for each in _numbers(run))
    text = _transliterated(run)
    if not text:
        return ()
    with _STEMMER_LOCK:
        if _CYRILLIC.search(run):
            stem = _transliterated(_STEMMERS["russian"].stemWord(run)) or text
            return (_word(text, stem, [stem], [], []),)
        stems = [_STEMMERS[language].stemWord(text) for language in ("estonian", "english")]
    forms = [text, *filter(None, stems)]
    # The Estonian stemmer leaves the vowel that some cases add (piim, piima). So a form without a
    # final vowel finds those with any, and they find it, but forms with different vowels do not
    # find each other (kala, kali).
    bare = [_weak_grade(each) for each in forms if len(each) > 2 and each[-1] not in "aeiou"]
    cut = [_weak_grade(each[:-1]) for each in forms if len(each) > 3 and each[-1] in "aeiu"]
    # An Estonian adjective in -ne has -s in its other cases (punane, punase).
    bare += [text[:-2] + "s"] * (len(text) > 4 and text.endswith("ne"))
    return (_word(text, min(forms, key=len), forms, bare, cut),)


def _word(text: str, stem: str, forms: list[str], bare: list[str], cut: list[str]) -> Word:
    """Return a word with its terms.

    `forms` has its stems, `bare` the forms that end in a consonant, and `cut` those whose final
    vowel was removed.
    """
    stems = [each + _STEM_MARK for each in (*forms, *bare) if each != text]
    endings = [text, *(each + CUT_MARK for each in cut)]
    compounds = (each for each in endings if len(each.rstrip(CUT_MARK)) >= _MIN_HEAD + MIN_PART)
    index_terms = [*endings, *stems, *(ending_term(each[_MIN_HEAD:]) for each in compounds)]
    query_terms = [each + end for each in (text, *forms, *bare, *cut) for end in ("", _STEM_MARK)]
    query_terms += (each + CUT_MARK for each in bare)
    return Word(text, stem, tuple(dict.fromkeys(index_terms)), tuple(dict.fromkeys(query_terms)))


def _numbers(run: str) -> Iterator[str]:
    """Yield a decimal without its trailing zeros, or else each group of digits in the run."""
    parts = run[:_MAX_TERM_LENGTH].replace(",", ".").split(".")
    if len(parts) == 2:
        whole, fraction = parts
        yield f"{whole}.{fraction.rstrip('0')}".rstrip(".")
    else:
        yield from map(_unpadded, filter(None, parts))


def _transliterated(letters: str) -> str:
    return "".join(filter(str.isalnum, plain(letters[:_MAX_TERM_LENGTH])))


def _weak_grade(stem: str) -> str:
    """Return the stem without Estonian consonant gradation, as in särk, särgi and klapp, klapi."""
    stem = stem[:-1] if stem[-1] == stem[-2] else stem
    return stem[:-1] + stem[-1].translate(_WEAK_GRADE)


def _unpadded(code: str) -> str:
    is_barcode = len(code) >= _MIN_BARCODE_LENGTH and code.isdigit()
    return ((is_barcode and code.lstrip("0")) or code)[:_MAX_TERM_LENGTH]


def _is_mixed(code: str) -> bool:
    """Return whether the code starts with a letter and also has digits."""
    return code[0].isalpha() and not code.isalpha()
