"""Attributes in which otherwise equal articles differ, such as wearer, flavour or condition."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from shopsift.dedup.products.parsing.colours import colour_of
from shopsift.dedup.products.parsing.quantities import Quantity
from shopsift.dedup.products.parsing.variant_words import USED, WEARERS
from shopsift.dedup.products.parsing.word_forms import form_matcher


class Attribute(NamedTuple):
    """One value of a kind of attribute. Two names with different values name two products."""

    kind: str
    value: str


# This table gives each value's word forms in the notation of `word_forms`.
_KINDS = {
    "wearer": WEARERS,
    "child": {"boys": "boys poiste- malchik-", "girls": "girls tudrukute- devoch-"},
    "side": {"left": "left vasak- levii levaja", "right": "right parem parempoolne pravii pravaja"},
    "time": {"day": "paevakreem- dnevn-", "night": "ookreem- nochn-"},
    "scent": {"eau de parfum": "edp parfuumvesi", "eau de toilette": "edt tualettvesi"},
    "grind": {"beans": "kohvioad kohviuba zernah", "ground": "jahvatatud jahvat molotii"},
    "container": {"bottle": "pudel pudelis butilka", "can": "purk purgis"},
    "condition": {"used": USED},
    "origin": {"imitation": "analoog"},
    "format": {"e-book": "ebook", "audiobook": "audiobook audioraamat audiokniga"},
    "flavour": {
        "cherry": "cherry kirss kirsi- visn-",
        "strawberry": "strawberry maasik- klubni-",
        "raspberry": "raspberry vaarik- malin-",
        "blueberry": "blueberry mustik- chernik- chernich-",
        "peach": "peach virsik- persik-",
        "lemon": "lemon sidrun- limon limonom",
        "mango": "mango-",
        "vanilla": "vanil-",
        "caramel": "caramel karamel-",
        "almond": "almond almonds mandel mandli- mindal-",
        "coconut": "coconut kookos- kokos-",
    },
}
# A shop never leaves these kinds out, so a name without one has the value that is given here.
ALWAYS_STATED = {"condition": "new", "origin": "original", "format": "printed"}
_listed_attribute = form_matcher(
    {
        Attribute(kind, value): forms
        for kind, each in _KINDS.items()
        for value, forms in each.items()
    }
)
_SHADE = re.compile(
    r"\b(?:(?P<dark>dark|tume|temno)|light|hele|svetlo)[ -]?(?P<colour>[a-z]+)|\b(navy|golub\w+)"
)
_USED = re.compile(
    r"\b(?:pre[ -]?owned|second[ -]?hand|open[ -]?box|ex[ -]?demo|b[ -]stock|grade [bc])\b"
    r"|\b(?:avatud|kahjustatud|rikutud) pakend|\b(?:bu|uuendatud)\)?\s*$"
    r"|\bused\b(?! (?:to|for|with|in|on|as|by)\b)"
)
_GRADE = re.compile(r"\bgrade [a-d]\b")
_SIGNED = re.compile(r"([+-])(?<![^\s(].)(\d{1,2}[.,]\d{1,2})\b")
_TEMPERATURE = re.compile(r"([+-])(?<![^\s(].)(\d{1,3}) ?(?:°|c\b)")
# Hair dyes and screw threads are told apart by a ratio such as 7/1.
_RATIO = re.compile(r"(?<!\S)(\d{1,2})/(\d{1,2})(?!\S)")
_TOWARDS = re.compile(" (?:to|na|>|->) ")
_PLUGS = re.compile(rf"\b([a-z]{{3,11}}){_TOWARDS.pattern}([a-z]{{3,11}})\b")
_ESTONIAN_CASE = re.compile(r"([a-z]{3,}[aeiu])(ga|ta)")
_NEGATIONS = ("un", "non", "ne", "bez", "mitte")


def attributes_in(
    text: str, words: tuple[str, ...], quantities: frozenset[Quantity]
) -> frozenset[Attribute]:
    """Return a name's attributes, given its `plain` text without quantities, and what was read."""
    found = [*filter(None, map(attribute_of, words)), *_attributes_of_phrases(text)]
    # With a volume, a tester is a shop's trial bottle of a scent, and not an instrument.
    if "tester" in words and any(each.unit == "ml" for each in quantities):
        found.append(Attribute("condition", "tester"))
    return frozenset(found)


@lru_cache(maxsize=200_000)
def attribute_of(word: str) -> Attribute | None:
    """Return the attribute that a word states, if any.

    Beside the listed words, that is any with the Estonian ending -ga (with) or -ta (without).
    """
    if attribute := _listed_attribute(word):
        return attribute
    case = _ESTONIAN_CASE.fullmatch(word)
    return Attribute(f"with {case[1]}", word) if case else None


def _attributes_of_phrases(text: str) -> Iterator[Attribute]:
    for match in _SHADE.finditer(text):
        if colour := colour_of(match["colour"] or match[3]):
            shade = "dark" if match["dark"] or match[3] == "navy" else "light"
            yield Attribute(f"shade of {colour}", f"{shade} {colour}")
    if _USED.search(text):
        yield Attribute("condition", "used")
    for grade in _GRADE.findall(text) if "grade" in text else ():
        yield Attribute("grade", grade)
    for sign, number in _SIGNED.findall(text):
        yield Attribute("power", f"{sign}{float(number.replace(',', '.')):g}")
    for sign, number in _TEMPERATURE.findall(text):
        yield Attribute("temperature", f"{sign}{number} °C")
    for first, second in _RATIO.findall(text) if "/" in text else ():
        yield Attribute(f"ratio {first}", f"{first}/{second}")
        yield Attribute(f"ratio of {sorted((first, second))}", f"{first}/{second}")
    for start, end in _PLUGS.findall(text) if _TOWARDS.search(text) else ():
        yield Attribute(" ".join(sorted((start, end))), f"{start} to {end}")


def is_comitative(word: str) -> bool:
    """Return whether a word has the Estonian ending -ga, which means "with"."""
    return word.endswith("ga") and _ESTONIAN_CASE.fullmatch(word) is not None


def negations_in(words: tuple[str, ...]) -> list[str]:
    """Return the words that may negate another word, as "unsalted" does."""
    return [word for word in words if word.startswith(_NEGATIONS) and len(word) > 6]


def opposites(ours: tuple[str, ...], theirs: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yield each of our words that negates one of theirs, together with that word."""
    for word in negations_in(ours):
        for plain in map(word.removeprefix, _NEGATIONS):
            is_opposite = len(plain) > 4 and plain in theirs and plain not in ours
            # They may have written "non stick" for "nonstick".
            if is_opposite and word not in (*theirs, *map("".join, pairwise(theirs))):
                yield word, plain
