"""Puts a variant's choices into its name, and takes them out of its product's."""

import re
from collections.abc import Iterable

_EDGES = " -–—,/|:"


def has_choice(name: str, value: str) -> bool:
    return bool(re.search(_whole(value), name, re.IGNORECASE))


def has_amount_of(name: str, value: str) -> bool:
    """Return whether a name states a choice's amount, whatever words come before that."""
    amount = re.search(r"\d.*", value)
    return amount is not None and has_choice(name, amount[0])


def with_choices(name: str, options: dict[str, str]) -> str:
    """Return the name, followed by the choices that it does not state yet."""
    return " ".join([name, *(each for each in options.values() if not has_choice(name, each))])


def without_choices(name: str, values: Iterable[str]) -> str:
    """Return the product's own name, where the page names it with one variant's choices.

    A word may be a choice and part of a brand too, as in "Black Diamond", so only the last words
    are taken away, and amounts wherever they stand.
    """
    values = sorted(set(values), key=lambda each: (-len(each), each))
    bare = name
    for value in values:
        if re.search(r"\d\D", value):
            bare = " ".join(re.sub(_whole(value), "", bare, flags=re.IGNORECASE).split())
    last = re.compile(rf"(?:[{_EDGES}]+(?:{'|'.join(map(re.escape, values))}))+$", re.IGNORECASE)
    bare = last.sub("", bare[:300].replace("()", "").rstrip(_EDGES)).strip(_EDGES)
    return bare or name


def _whole(value: str) -> str:
    """Return a pattern for a value as a whole, which finds "1l" for "1 l", but not "0,1 l"."""
    parts = re.findall(r"[\d.,]+|[^\d\s.,]+", value)
    return rf"(?<![\w'’])(?<!\d[.,]){' ?'.join(map(re.escape, parts))}(?!\w|[.,]\d)"
