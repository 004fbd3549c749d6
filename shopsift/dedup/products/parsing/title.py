"""Parsing an offer's title, brand, MPN and description into the terms that matching compares.

A term is a word, a quantity or a model code.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from shopsift.dedup.products.parsing.attributes import Attribute, attributes_in, negations_in
from shopsift.dedup.products.parsing.colours import COLOURS, colour_of
from shopsift.dedup.products.parsing.fragments import Fragments, fragments_of
from shopsift.dedup.products.parsing.model_codes import codes_in, squashed
from shopsift.dedup.products.parsing.quantities import (
    AMOUNTS,
    Quantity,
    other_readings,
    take_quantities,
    with_units_apart,
)
from shopsift.dedup.products.parsing.transliteration import expand_abbreviations, plain
from shopsift.dedup.products.parsing.variant_words import EDITIONS, marker_of

# This many characters identify any product, and the limit bounds the work for one offer.
MAX_NAME = 300
_WORD = re.compile(
    r"\d+(?:[.,]\d+)+(?![a-z\d])|\d+(?=x+l\b)|[^\W_]+|(?<=[a-z\d])\+(?![a-z\d])|(?<=\b[a-g])#(?!\d)"
)
_CYRILLIC_WORD = re.compile("[А-ЯЁа-яё][а-яё]+|[А-ЯЁ]{2,}")
_CAPITALISED_WORD = re.compile(r"(?<=\W)[A-ZÀ-ÞА-ЯЁŠŽČĀĒĪŪĢĶĻŅ][^\W\d_]*")
_ABBREVIATION = re.compile(r"[^\W\d_]{2,}(?=\.)")
# The shade or the version 7.10 is not 7.1, and so keeps its zero.
_TRAILING_ZEROS = re.compile(r"(?<![1-9](?=\.[1-9]0$))(\.\d??)0{1,2}$")
_LEGAL_FORMS = {"as", "ou", "oy", "ab", "sia", "uab", "ooo", "oao", "zao", "gmbh", "ag", "sa"}
_LEGAL_FORMS |= {"inc", "ltd", "llc", "co", "corp", "corporation", "company", "group", "the"}
_NO_BRANDS = {("unknown",), ("generic",), ("noname",), ("no", "name"), ("muu",), ("maaramata",)}


class TermKind(IntEnum):
    WORD = 0
    # A word of up to three letters is matched only whole.
    SHORT = 1
    NUMBER = 2
    CODE = 3
    QUANTITY = 4
    COLOUR = 5


@dataclass(frozen=True)
class ParsedTitle:
    """What matching reads from one listing's text, in `plain` spelling."""

    words: tuple[str, ...]
    brand: tuple[str, ...]
    quantities: frozenset[Quantity]
    colours: frozenset[str]
    attributes: frozenset[Attribute]
    codes: tuple[str, ...]
    # These are the codes of what the article fits, and not its own.
    fitted_codes: tuple[str, ...]
    mpn: str
    description: tuple[str, ...]
    # These are the words that the shop wrote in Cyrillic, and those that it gave a capital letter
    # after the name's start.
    cyrillic_words: tuple[str, ...] = ()
    capitalised_words: tuple[str, ...] = ()
    # These words end in a full stop.
    abbreviations: tuple[str, ...] = ()
    # These are other readings of quantities whose decimal mark or unit the shop may have left out.
    other_readings: frozenset[Quantity] = frozenset()

    @cached_property
    def terms(self) -> list[str]:
        """The name's words and its quantities, each once. A quantity begins with "="."""
        return [*dict.fromkeys(self.words), *sorted({each.term for each in self.quantities})]

    @property
    def amount(self) -> float | None:
        """The whole weight or volume, in grams or millilitres."""
        amounts = (q.amount for q in self.quantities or self.other_readings if q.unit in AMOUNTS)
        return max(amounts, default=None)

    @property
    def figures(self) -> list[str]:
        """The name's numbers, codes and quantities, with a weight and a volume written alike."""
        readings = self.quantities or self.other_readings
        amounts = (q.term.removesuffix(q.unit if q.unit in AMOUNTS else "") for q in readings)
        return [*(word for word in self.words if not word.isalpha()), *sorted(amounts)]

    @cached_property
    def unspaced(self) -> str:
        """The name's words without spaces, followed by a space and the MPN."""
        return "".join((*self.words, " ", self.mpn))

    @cached_property
    def numbered(self) -> list[tuple[str, str]]:
        """Each word that a number follows, with that number."""
        pairs = pairwise(self.words)
        return [(a, b) for a, b in pairs if kind_of(b) is TermKind.NUMBER and a.isalpha()]

    @cached_property
    def editions(self) -> list[tuple[str, str]]:
        """Each number or code that a word such as "plus" follows, with that word."""
        pairs = ((a, b) for a, b in pairwise(self.words) if marker_of(b) in EDITIONS)
        return [(a, b) for a, b in pairs if kind_of(a) in (TermKind.NUMBER, TermKind.CODE)]

    @cached_property
    def negations(self) -> list[str]:
        return negations_in(self.words)

    @cached_property
    def fragments(self) -> Fragments:
        """The fragments of the name, the brand and the MPN."""
        fields = self.words, self.brand, (self.mpn,)
        return fragments_of(fields, self.quantities | self.other_readings)


def without_quantities(name: str) -> tuple[str, frozenset[Quantity]]:
    """Return a name in `plain` spelling without its quantities, and those quantities."""
    return take_quantities(spelt_out(name))


def spelt_out(name: str) -> str:
    """Return a name in the `plain` spelling from which its quantities and words are read."""
    return expand_abbreviations(plain(with_units_apart(name[:MAX_NAME]))).strip()


def parse_title(
    name: str, brand: str | None = None, mpn: str | None = None, description: str | None = None
) -> ParsedTitle:
    text, quantities = take_quantities(spelt := spelt_out(name))
    words = _words(text)
    codes = codes_in(text)
    mpn = squashed(plain(mpn)) if mpn else ""
    return ParsedTitle(
        words=words,
        brand=_brand_words(brand or ""),
        quantities=_shared(quantities),
        colours=_shared(COLOURS.intersection(words)),
        attributes=_shared(attributes_in(text, words, quantities)),
        codes=tuple(dict.fromkeys((*codes.own, mpn))) if len(mpn) > 2 else codes.own,
        fitted_codes=codes.fitted,
        mpn=mpn if len(mpn) > 2 else "",
        description=_description_terms(plain(description)) if description else (),
        cyrillic_words=() if name.isascii() else _written_as(_CYRILLIC_WORD, name, words),
        capitalised_words=_written_as(_CAPITALISED_WORD, name, words),
        abbreviations=_written_as(_ABBREVIATION, name, words) if "." in name else (),
        other_readings=other_readings(spelt),
    )


@lru_cache(maxsize=10_000)
def _brand_words(brand: str) -> tuple[str, ...]:
    words = tuple(word for word in _words(plain(brand)) if word not in _LEGAL_FORMS)
    return () if words in _NO_BRANDS else words[:4]


@lru_cache(maxsize=10_000)
def _shared(values: frozenset[Any]) -> frozenset[Any]:
    """Return one copy of equal sets, since even an empty one takes 200 bytes."""
    return values


def _written_as(pattern: re.Pattern[str], name: str, words: tuple[str, ...]) -> tuple[str, ...]:
    """Return those of a name's `words` whose original spelling matches a pattern."""
    found = set(map(_plain_word, pattern.findall(name[:MAX_NAME])))
    return tuple(filter(str.isalpha, filter(found.__contains__, words))) if found else ()


@lru_cache(maxsize=200_000)
def _plain_word(word: str) -> str:
    return _normal_word(plain(word) or word)


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(_normal_word, _WORD.findall(text)))


def _description_terms(text: str) -> tuple[str, ...]:
    codes = (squashed(word) for word in text.split() if "-" in word or "/" in word)
    return tuple(dict.fromkeys(filter(None, (*_words(text), *codes))))


@lru_cache(maxsize=200_000)
def _normal_word(word: str) -> str:
    if word == "+":
        return "plus"
    if word[0].isdigit() and not word.isalnum():
        return _TRAILING_ZEROS.sub(r"\1", word.replace(",000", "000").replace(",", ".")).rstrip(".")
    return colour_of(word) or word


@lru_cache(maxsize=200_000)
def kind_of(term: str) -> TermKind:
    if term[0] == "=":
        return TermKind.QUANTITY
    if term.isalpha():
        return (
            TermKind.COLOUR
            if colour_of(term)
            else TermKind.WORD
            if len(term) > 3
            else TermKind.SHORT
        )
    return TermKind.NUMBER if term.replace(".", "").isdigit() else TermKind.CODE
