"""Colour words in Estonian, Russian, English and German, as `plain` spells them."""

import re
from collections.abc import Set

_ENDING = "(?:ii|oi|aja|jaja|oe|ee|ie|ogo|ego)"
# The Russian stem comes last in each pattern, so that `_ENDING` is appended to it.
_COLOURS = {
    "black": "blk|must|mustad|schwarz|noir|chern",
    "white": "wht|valge?|valged|weiss|bel",
    "red": "pun|punane|punased|rot|krasn",
    "blue": "navy|(?:tume|hele)?sinine|sinised|blau|golub(?:oi|aja)|sin",
    "green": "(?:tume|hele)?roheline|rohel|rohelised|grun|zelen",
    "yellow": "kollane|kollased|gelb|zelt",
    "grey": "gray|(?:tume|hele)?hall|hallid|grau|ser(?!ie)",  # "Serie 6" is a range, not "серые".
    "brown": "(?:tume|hele)?pruun|pruunid|korichnev",
    "pink": "roosa|roosad|rozov",
    "beige": "beez|bezev",
    "purple": "violet|lilla|lila|fioletov",
    "orange": "oranz|oranzev",
    "silver": "hobedane|silber|serebrist",
    "gold": "kuldne|zolot",
}
COLOURS = frozenset(_COLOURS)
# Two shops may name one article's colour by any two words of one of these families.
_FAMILIES = (
    {"black", "grey", "silver"},
    {"white", "grey", "silver", "beige"},
    {"beige", "brown", "gold", "yellow", "orange"},
    {"red", "pink", "purple"},
    {"red", "orange", "brown"},
    {"blue", "purple"},
    {"blue", "green"},
)
_COLOUR = re.compile(
    "|".join(f"(?P<{name}>{name}|{others}{_ENDING})" for name, others in _COLOURS.items())
)


def colour_of(word: str) -> str | None:
    """Return the English name of the colour that a word names, or None."""
    match = _COLOUR.fullmatch(word)
    return match and match.lastgroup


def are_unlike_colours(ours: Set[str], theirs: Set[str]) -> bool:
    """Return whether both names have colours, and none can be another name for the other's."""
    return bool(ours and theirs) and not any(each & ours and each & theirs for each in _FAMILIES)
