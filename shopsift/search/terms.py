"""The terms that a text is indexed under, and those that a word is looked for under.

A short name does not tell its language, so a word in Latin letters has both its Estonian and its
English stem. Terms are in Latin letters without diacritics, so either spelling finds the other.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from Stemmer import Stemmer

from shopsift.dedup.products.parsing.transliteration import plain

# How FTS5 must part what `terms_of` joins.
TOKENIZER = "ascii tokenchars '._'"
# They end a stem, and a stem that has lost its vowel. A word as it was written has neither.
_STEM, CUT = ".", "_"
_RUN = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*")
_SIGNS = re.compile("[\u0300-\u036f\u00ad™®©]")
# An S21+ is no S21.
_PLUS = re.compile(r"(?<=\w)\+(?!\w)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_CYRILLIC = re.compile("[а-яё]")
_WEAK = str.maketrans("kpt", "gbd")
_LONGEST, _SHORTEST_BARCODE, _LONGEST_JOINED = 64, 8, 10
_STEMMERS = {name: Stemmer(name, 0) for name in ("estonian", "english", "russian")}
# A stemmer keeps the word that it is working on.
_STEMMING = threading.Lock()


class Word(NamedTuple):
    """A run of letters, or a number."""

    text: str
    # The shortest of its stems.
    stem: str
    indexed: tuple[str, ...]
    sought: tuple[str, ...]


class Chunk(NamedTuple):
    """What stands between two spaces: `HL-XF51` has three words, and the code `hlxf51`."""

    words: tuple[Word, ...]
    code: str
    terms: tuple[str, ...]


def terms_of(text: str) -> list[str]:
    return [term for chunk in chunks_of(text) for term in chunk.terms]


def terms_of_name(name: str) -> list[str]:
    """Also each number with its neighbour, so that `s21` finds `S 21`, and `500g` `500 g`."""
    chunks = chunks_of(name)
    joined = [
        one.code + other.code
        for one, other in pairwise(chunks)
        if one.code[-1].isdigit() != other.code[0].isdigit() or _is_mixed(other.code)
        if max(len(one.code), len(other.code)) <= _LONGEST_JOINED
    ]
    return [term for chunk in chunks for term in chunk.terms] + joined


def stems_of(text: str) -> list[str]:
    return [word.stem for chunk in chunks_of(text) for word in chunk.words]


def code_of(text: str) -> str:
    """The same however it is spaced, and with however many zeros a barcode is padded."""
    return _unpadded("".join(word.text for chunk in chunks_of(text) for word in chunk.words))


def chunks_of(text: str) -> list[Chunk]:
    return [chunk for chunk in map(_chunk, text.split()) if chunk.words]


@lru_cache(50_000)
def _chunk(text: str) -> Chunk:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _SIGNS.sub("", unicodedata.normalize("NFC", text)))
    text = _PLUS.sub(" plus", text)
    words = tuple(word for run in _RUN.findall(text.casefold()) for word in _words(run))
    code = _unpadded("".join(word.text for word in words))
    terms = [term for word in words for term in word.indexed] + [code] * (len(words) > 1)
    return Chunk(words, code, tuple(terms))


@lru_cache(50_000)
def _words(run: str) -> tuple[Word, ...]:
    if run[0].isdecimal():
        # 1.500 may be one and a half, or fifteen hundred.
        also = (run[:-4] + run[-3:],) if _THOUSANDS.fullmatch(run) else ()
        return tuple(Word(each, each, (each, *also), (each, *also)) for each in _numbers(run))
    text = _spelt(run)
    if not text:
        return ()
    with _STEMMING:
        if _CYRILLIC.search(run):
            stem = _spelt(_STEMMERS["russian"].stemWord(run)) or text
            return (_word(text, stem, [stem], [], []),)
        stems = [_STEMMERS[language].stemWord(text) for language in ("estonian", "english")]
    forms = [text, *filter(None, stems)]
    # Estonian's stemmer leaves the vowel that other cases add: piim, piima. A word without one
    # finds those with any, and back, but two vowels do not find each other: kala, kali.
    bare = [_weak(each) for each in forms if len(each) > 2 and each[-1] not in "aeiou"]
    cut = [_weak(each[:-1]) for each in forms if len(each) > 3 and each[-1] in "aeiu"]
    # Adjectives: punane, punase.
    bare += [text[:-2] + "s"] * (len(text) > 4 and text.endswith("ne"))
    return (_word(text, min(forms, key=len), forms, bare, cut),)


def _word(text: str, stem: str, forms: list[str], bare: list[str], cut: list[str]) -> Word:
    stems = [each + _STEM for each in (*forms, *bare) if each != text]
    indexed = [text, *stems, *(each + CUT for each in cut)]
    sought = [each + end for each in (text, *forms, *bare, *cut) for end in ("", _STEM)]
    sought += (each + CUT for each in bare)
    return Word(text, stem, tuple(dict.fromkeys(indexed)), tuple(dict.fromkeys(sought)))


def _numbers(run: str) -> Iterator[str]:
    parts = run[:_LONGEST].replace(",", ".").split(".")
    if len(parts) == 2:
        whole, fraction = parts
        yield f"{whole}.{fraction.rstrip('0')}".rstrip(".")
    else:
        yield from map(_unpadded, filter(None, parts))


def _spelt(letters: str) -> str:
    return "".join(filter(str.isalnum, plain(letters[:_LONGEST])))


def _weak(stem: str) -> str:
    """Without the consonant gradation of särk, särgi and klapp, klapi."""
    stem = stem[:-1] if stem[-1] == stem[-2] else stem
    return stem[:-1] + stem[-1].translate(_WEAK)


def _unpadded(code: str) -> str:
    is_barcode = len(code) >= _SHORTEST_BARCODE and code.isdigit()
    return ((is_barcode and code.lstrip("0")) or code)[:_LONGEST]


def _is_mixed(code: str) -> bool:
    return code[0].isalpha() and not code.isalpha()
