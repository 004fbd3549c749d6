"""All that matching reads from one offer's text."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise

from rapidfuzz.distance import OSA

from shopsift.dedup.products.parsing.attributes import Aspect, aspects_in, negations_in
from shopsift.dedup.products.parsing.colours import colour_of
from shopsift.dedup.products.parsing.model_codes import codes_in, squashed
from shopsift.dedup.products.parsing.quantities import Quantity, take_quantities
from shopsift.dedup.products.parsing.transliteration import plain, spelt_out
from shopsift.dedup.products.parsing.variant_words import EDITIONS, marker_of

# Enough to tell any product, and a bound on the work for one offer.
MAX_NAME = 300
# The share of its trigrams from which a word counts as said. Other terms need all their atoms.
WORD_IS_SAID = 0.5
# The shortest part of a compound.
_PART = 4
_WORD = re.compile(
    r"\d+(?:[.,]\d+)+(?![a-z\d])|\d+(?=x+l\b)|[^\W_]+|(?<=[a-z\d])\+(?![a-z\d])|(?<=\b[a-g])#(?!\d)"
)
_IDLE_ZEROS = re.compile(r"(\.\d??)0{1,2}$")
_PIECE = re.compile(r"\d+|[^\W\d_]+")
_LEGAL_FORMS = {"as", "ou", "oy", "ab", "sia", "uab", "ooo", "oao", "zao", "gmbh", "ag", "sa"}
_LEGAL_FORMS |= {"inc", "ltd", "llc", "co", "corp", "corporation", "company", "group", "the"}
_NO_BRANDS = {("unknown",), ("generic",), ("noname",), ("no", "name"), ("muu",), ("maaramata",)}


class TermKind(IntEnum):
    WORD = 0
    # Up to three letters, which count only whole.
    SHORT = 1
    NUMBER = 2
    CODE = 3
    QUANTITY = 4
    COLOUR = 5


@dataclass(frozen=True)
class ParsedTitle:
    words: tuple[str, ...]
    brand: tuple[str, ...]
    quantities: frozenset[Quantity]
    colours: frozenset[str]
    aspects: frozenset[Aspect]
    codes: tuple[str, ...]
    fitted_codes: tuple[str, ...]
    mpn: str
    description: tuple[str, ...]

    @cached_property
    def terms(self) -> list[str]:
        """The name's words and its quantities, each once."""
        return [*dict.fromkeys(self.words), *sorted(f"={each}" for each in self.quantities)]

    @cached_property
    def unspaced(self) -> str:
        """Its words without spaces, and then its MPN."""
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
    def atoms(self) -> str:
        """Those that it gives, one on a line, which takes a twentieth of a set's memory."""
        return "\n".join(("", *_atoms_given(self), ""))


def without_quantities(name: str) -> tuple[str, frozenset[Quantity]]:
    """A shop's name for an article in plain spelling, and the quantities that were in it."""
    return take_quantities(spelt_out(plain(name[:MAX_NAME])).strip())


def parse_title(
    name: str, brand: str | None = None, mpn: str | None = None, description: str | None = None
) -> ParsedTitle:
    text, quantities = without_quantities(name)
    words = _words(text)
    codes = codes_in(text)
    maker = tuple(word for word in _words(plain(brand or "")) if word not in _LEGAL_FORMS)
    mpn = squashed(plain(mpn or ""))
    return ParsedTitle(
        words=words,
        brand=() if maker in _NO_BRANDS else maker[:4],
        quantities=quantities,
        colours=frozenset(word for word in words if kind_of(word) is TermKind.COLOUR),
        aspects=aspects_in(text, words),
        codes=tuple(dict.fromkeys((*codes.own, mpn))) if len(mpn) > 2 else codes.own,
        fitted_codes=codes.fitted,
        mpn=mpn if len(mpn) > 2 else "",
        description=_described(plain(description)) if description else (),
    )


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(_usual_form, _WORD.findall(text)))


def _described(text: str) -> tuple[str, ...]:
    codes = (squashed(word) for word in text.split() if "-" in word or "/" in word)
    return tuple(dict.fromkeys(filter(None, (*_words(text), *codes))))


@lru_cache(maxsize=200_000)
def _usual_form(word: str) -> str:
    if word == "+":
        return "plus"
    if word[0].isdigit() and not word.isalnum():
        return _IDLE_ZEROS.sub(r"\1", word.replace(",000", "000").replace(",", ".")).rstrip(".")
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


def trigrams(text: str) -> list[str]:
    return [text[start : start + 3] for start in range(len(text) - 2)]


@lru_cache(maxsize=100_000)
def atoms_needed(term: str) -> list[str]:
    """What another name must have to say this term too.

    A word needs its trigrams, so it is found in a compound and in part in another form. A number
    is needed whole: S10 is not in S100.
    """
    kind = kind_of(term)
    if kind is TermKind.WORD:
        return trigrams(term)
    if kind is TermKind.CODE and len(term) > 3:
        return trigrams(term) + [f" {piece}" for piece in _PIECE.findall(term) if piece.isdigit()]
    return [f" {term}"]


def _atoms_given(meaning: ParsedTitle) -> list[str]:
    atoms = []
    for words in filter(any, (meaning.words, meaning.brand, (meaning.mpn,))):
        atoms += trigrams("".join(words))
        pieces = [
            p for word in words for p in ((word,) if word.isalpha() else _PIECE.findall(word))
        ]
        short = [
            a + b for a, b in pairwise(pieces) if len(a) + len(b) < 4 and not (a + b).isdigit()
        ]
        atoms += [f" {each}" for each in sorted({*words, *pieces, *short}) if _counts_whole(each)]
    for quantity in meaning.quantities:
        # A shop may leave the unit out.
        atoms += f" ={quantity}", f" {quantity.amount:g}"
    return atoms


@lru_cache(maxsize=200_000)
def _counts_whole(word: str) -> bool:
    return len(word) <= 3 or kind_of(word) in (TermKind.NUMBER, TermKind.COLOUR)


@lru_cache(maxsize=100_000)
def _lines_needed(term: str) -> tuple[list[str], float]:
    """Its atoms as `ParsedTitle.atoms` would have them, and how many of them say it."""
    lines = [f"\n{atom}\n" for atom in atoms_needed(term)]
    return lines, len(lines) * (WORD_IS_SAID if kind_of(term) is TermKind.WORD else 1)


def unsaid_terms(meaning: ParsedTitle, other: ParsedTitle) -> list[str]:
    """Those of a name's terms that another offer does not say, in any form."""
    unsaid, theirs, gives = [], other.terms, other.atoms.__contains__
    for term in meaning.terms:
        if term not in theirs and term not in other.description:
            lines, enough = _lines_needed(term)
            if sum(map(gives, lines)) < enough:
                unsaid.append(term)
    return unsaid


def mistaken_words(meaning: ParsedTitle, other: ParsedTitle, unsaid: list[str]) -> list[str]:
    """Those that pass for said, but only for a part: "maasikamoos" beside "mustikamoos"."""
    text = "".join((*other.words, *other.brand))
    return [
        word
        for word in meaning.words
        if word not in text and word not in unsaid and kind_of(word) is TermKind.WORD
        if not (word in other.description or _is_spelt_in(word, text))
        if all(OSA.distance(word, each, score_cutoff=1) > 1 for each in other.words)
    ]


def _is_spelt_in(word: str, text: str) -> bool:
    """Whether the text has each of its parts, leaving out links between them and its ending."""
    length = next((n for n in range(len(word), _PART - 1, -1) if word[:n] in text), 0)
    if not length or len(word) - length < _PART:
        return length > 0
    return any(_is_spelt_in(word[length + link :], text) for link in (0, 1, 2))
