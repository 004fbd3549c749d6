"""Ways in which otherwise equal articles come: for men or women, dark or light, with or without."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from shopsift.dedup.products.parsing.colours import colour_of
from shopsift.dedup.products.parsing.variant_words import WEARERS
from shopsift.dedup.products.parsing.word_forms import finder


class Aspect(NamedTuple):
    """Two names that give one kind different values are two products'."""

    kind: str
    value: str


# Each kind -> each value -> its forms, as `plain` spells them. `-` stands for any letters.
_KINDS = {
    "wearer": WEARERS,
    "child": {"boys": "boys poiste- malchik-", "girls": "girls tudrukute- devoch-"},
    "side": {"left": "left vasak- levii levaja", "right": "right parem parempoolne pravii pravaja"},
    "time": {"day": "paevakreem- dnevn-", "night": "ookreem- nochn-"},
    "scent": {"eau de parfum": "edp parfuumvesi", "eau de toilette": "edt tualettvesi"},
    "grind": {"beans": "kohvioad kohviuba zernah", "ground": "jahvatatud jahvat molotii"},
    "container": {"bottle": "pudel pudelis butilka", "can": "purk purgis"},
    "condition": {
        "used": "kasutatud taastatud refurbished renewed restored vosstanovlenn- utsenka"
    },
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
# A shop does not leave these out, so a name without one is another product's.
ALWAYS_SAID = ("condition", "origin", "format")
_listed_aspect = finder(
    {Aspect(kind, value): forms for kind, each in _KINDS.items() for value, forms in each.items()}
)
_SHADE = re.compile(
    r"\b(?:(?P<dark>dark|tume|temno)|light|hele|svetlo)[ -]?(?P<colour>[a-z]+)|\b(navy|golub\w+)"
)
_USED = re.compile(r"\bpre[ -]?owned\b|\bused\b(?! (?:to|for|with|in|on|as|by)\b)")
_SIGNED = re.compile(r"([+-])(?<![^\s(].)(\d{1,2}[.,]\d{1,2})\b")
# Hair dyes and threads.
_RATIO = re.compile(r"(?<!\S)(\d{1,2})/(\d{1,2})(?!\S)")
_TOWARDS = re.compile(" (?:to|na|>|->) ")
_PLUGS = re.compile(rf"\b([a-z]{{3,11}}){_TOWARDS.pattern}([a-z]{{3,11}})\b")
_ESTONIAN_CASE = re.compile(r"([a-z]{3,}[aeiu])(ga|ta)")
_NEGATIONS = ("un", "non", "ne", "bez", "mitte")


def aspects_in(text: str, words: tuple[str, ...]) -> frozenset[Aspect]:
    """From a plain name without its quantities, and its words."""
    return frozenset((*filter(None, map(aspect_of, words)), *_of_phrases(text)))


@lru_cache(maxsize=200_000)
def aspect_of(word: str) -> Aspect | None:
    if aspect := _listed_aspect(word):
        return aspect
    case = _ESTONIAN_CASE.fullmatch(word)
    return Aspect(f"with {case[1]}", word) if case else None


def _of_phrases(text: str) -> Iterator[Aspect]:
    for match in _SHADE.finditer(text):
        if colour := colour_of(match["colour"] or match[3]):
            shade = "dark" if match["dark"] or match[3] == "navy" else "light"
            yield Aspect(f"shade of {colour}", f"{shade} {colour}")
    if "ed" in text and _USED.search(text):
        yield Aspect("condition", "used")
    for sign, number in _SIGNED.findall(text):
        yield Aspect("power", f"{sign}{float(number.replace(',', '.')):g}")
    for first, second in _RATIO.findall(text) if "/" in text else ():
        yield Aspect(f"ratio {first}", f"{first}/{second}")
    for start, end in _PLUGS.findall(text) if _TOWARDS.search(text) else ():
        yield Aspect(" ".join(sorted((start, end))), f"{start} to {end}")


def negations_in(words: tuple[str, ...]) -> list[str]:
    """Those that may negate another word, as "unsalted" does."""
    return [word for word in words if word.startswith(_NEGATIONS) and len(word) > 6]


def opposites(ours: tuple[str, ...], theirs: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Our words that negate one of theirs, each with that word."""
    for word in negations_in(ours):
        for plain in map(word.removeprefix, _NEGATIONS):
            is_rival = len(plain) > 4 and plain in theirs and plain not in ours
            # They may have written "non stick" for "nonstick".
            if is_rival and word not in (*theirs, *map("".join, pairwise(theirs))):
                yield word, plain
