"""Normalising product names, and telling whether two differ only in spelling."""

import re
import unicodedata
from functools import lru_cache

from rapidfuzz.distance import OSA, Indel

from shopsift.dedup.products.parsing.transliteration import plain
from shopsift.dedup.products.parsing.variant_words import marker_of

# A number keeps its decimals and its minus, and `+` is a word: "1,5 l" is not "15 l", a -2.0 lens
# is not a 2.0 one, and "S12+" is not "S12".
_TOKEN = re.compile(r"(?:(?<!\S)-)?\d+(?:[.,]\d+)*|[^\W\d_]+|[+#]")
_TYPOGRAPHY = (("×", "x"), ("−", "-"), ("ё", "е"), ("™", " "))
_SIBLING_WORDS = {"large", "small", "suur", "väike"}
_ENDING = "(?:ый|ий|ая|яя|ое|ее|ые|ие)"
# Stores keep the colours that this table finds, to recognise offers later. So it must not change,
# and is separate from the longer table in `colours.py`, which may grow.
_COLOURS = {
    "black": "must|ч[её]рн", "white": "valge|бел", "red": "punane|красн", "blue": "sinine|navy|син",
    "green": "roheline|зел[её]н", "yellow": "kollane|ж[её]лт", "grey": "hall|gray|сер",
    "brown": "pruun|коричнев", "pink": "roosa|розов", "beige": "beež|бежев",
    "purple": "lilla|фиолетов", "orange": "oranž|оранжев",
    "silver": "hõbedane|серебрист", "gold": "kuldne|золотой|золот",
}  # fmt: skip
# The Russian stem comes last in each pattern, so that `_ENDING` is appended to it.
_COLOUR = re.compile(
    r"\b(?=[{}])(?:{})\b".format(
        "".join(
            {word[0] for name, others in _COLOURS.items() for word in (name, *others.split("|"))}
        ),
        "|".join(f"(?P<{name}>{name}|{others}{_ENDING})" for name, others in _COLOURS.items()),
    ),
    re.IGNORECASE,
)
_SIMILAR = 0.9
_SHORTEST_MISSPELT_WORD = 6


def normal_name(name: str) -> str:
    """Return a name's words and numbers in lower case, with single spaces between them."""
    text = name.casefold().replace(",", ".")
    if not text.isascii():
        for written, usual in _TYPOGRAPHY:
            text = text.replace(written, usual)
        text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(filter(None, map(_tokens, text.split())))


@lru_cache(maxsize=100_000)
def _tokens(word: str) -> str:
    return word if word.isalpha() else " ".join(_TOKEN.findall(word))


def similar(left: str, right: str) -> bool:
    """Return whether two normalised names share nine tenths of their characters."""
    return Indel.normalized_similarity(left, right) >= _SIMILAR


def same_but_for_spelling(left: str, right: str) -> bool:
    """Return whether two normalised names differ only in spaces, diacritics or one typo.

    Sibling products differ in a number or a short word (`128`, `XL`, `Pro`), so those must be
    equal.
    """
    if left == right:
        return True
    if numbers_in(left) != numbers_in(right):
        return False
    left, right = _without_diacritics(left), _without_diacritics(right)
    if left.replace(" ", "") == right.replace(" ", ""):
        return True
    ours, theirs = left.split(), right.split()
    typos = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if len(ours) != len(theirs) or len(typos) != 1:
        return False
    # In Estonian, -ga is "with" and -ta "without".
    if {word[-2:] for word in typos[0]} == {"ga", "ta"}:
        return False
    return min(map(len, typos[0])) >= _SHORTEST_MISSPELT_WORD and OSA.distance(*typos[0]) == 1


def could_be_renamed(old: str, new: str) -> bool:
    """Return whether one normalised name may be the other respelt, lengthened or shortened.

    An added number, or a word such as `Zero` or `XL`, is no renaming: sibling products are named
    so.
    """
    shorter, longer = sorted((set(old.split()), set(new.split())), key=len)
    added = longer - shorter - {"uus", "new"}
    is_edit = shorter <= longer and not any(map(_may_name_a_sibling, added))
    return is_edit or same_but_for_spelling(old, new)


def _may_name_a_sibling(word: str) -> bool:
    is_long = word.isalpha() and len(word) > 3
    return not is_long or word in _SIBLING_WORDS or bool(marker_of(plain(word)))


def colours_in(text: str) -> list[str]:
    """Return the English names of the colours that a text mentions, sorted."""
    return sorted({str(match.lastgroup) for match in _COLOUR.finditer(text)})


def numbers_in(name: str) -> list[str]:
    return [word for word in name.split() if word[-1].isdigit()]


def _without_diacritics(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
