"""Comparing product names."""

import re
import unicodedata
from collections import Counter

from rapidfuzz.distance import OSA, Indel

# A number keeps its decimals and its minus, and `+` is a word: "1,5 l" is not "15 l", a -2.0 lens
# is not a 2.0 one, and "S12+" is not "S12".
_TOKEN = re.compile(r"(?:(?<!\S)-)?\d+(?:[.,]\d+)*|[^\W\d_]+|[+#]")
_TYPOGRAPHY = str.maketrans({"×": "x", "−": "-", "ё": "е", "™": " ", ",": "."})
_SIMILAR = 0.9
_SHORTEST_MISSPELT_WORD = 6


def normal_name(name: str) -> str:
    """The name's words and numbers in lower case, however they were spaced and punctuated."""
    text = unicodedata.normalize("NFKC", name.casefold().translate(_TYPOGRAPHY))
    return " ".join(_TOKEN.findall(text.casefold()))


def similar(left: str, right: str) -> bool:
    """Whether two normal names share nine tenths of their characters."""
    return Indel.normalized_similarity(left, right) >= _SIMILAR


def same_but_for_spelling(left: str, right: str) -> bool:
    """Whether two normal names differ only in word order, spaces, diacritics or one slip.

    Siblings differ in a number or a short word (`128`, `XL`, `Pro`), so those must be equal.
    """
    if left == right:
        return True
    if _numbers(left) != _numbers(right):
        return False
    left, right = _without_diacritics(left), _without_diacritics(right)
    if left.replace(" ", "") == right.replace(" ", ""):
        return True
    ours, theirs = Counter(left.split()), Counter(right.split())
    only_ours, only_theirs = list((ours - theirs).elements()), list((theirs - ours).elements())
    if len(only_ours) == len(only_theirs) == 1:
        one, other = only_ours[0], only_theirs[0]
        long_enough = min(len(one), len(other)) >= _SHORTEST_MISSPELT_WORD
        return long_enough and OSA.distance(one, other) == 1
    return not only_ours and not only_theirs


def could_be_renamed(old: str, new: str) -> bool:
    """Whether one normal name may be an edit of the other: respelt, lengthened or shortened."""
    shorter, longer = sorted((set(old.split()), set(new.split())), key=len)
    return shorter <= longer or same_but_for_spelling(old, new)


def _numbers(name: str) -> list[str]:
    return [word for word in name.split() if word[-1].isdigit()]


def _without_diacritics(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
