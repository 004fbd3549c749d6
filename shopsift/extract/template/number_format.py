"""Tells from many of a shop's amounts whether its "710,000" has thousands or decimals."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

# This maps a kind of number, such as "cents ,", to a few different numbers of that kind. The
# kind's last character is the decimal mark that such a number speaks for.
Examples = dict[str, list[str]]

_OTHER_MARK = {",": ".", ".": ","}
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:(?:\1\d{3})+|(?:\1\d{3})*(?!\1)[.,]\d+)")
_WITH_DECIMALS = re.compile(r"[\d ]+([.,])\d+")
# Prices in these currencies may well have three decimals that all end in zero.
_FINE_CURRENCIES = {"EUR", "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"}
# Grouping proves the format at once. Cents may stand in a sentence that somebody typed by hand.
_WEIGHTS = {"grouped": 3, "cents": 1}
_MIN_WEIGHT, _MIN_LEAD = 3, 4
_MIN_ROUND_NUMBERS = 5
_MOST_EXAMPLES = 20


def is_ambiguous(written: str) -> bool:
    """Return whether a number's only mark may stand before thousands or before decimals."""
    return _AMBIGUOUS.fullmatch(written) is not None


def value_of(written: str, decimal_mark: str) -> Decimal:
    """Return the value of an ambiguous number."""
    return Decimal(written.replace(_OTHER_MARK[decimal_mark], "").replace(decimal_mark, "."))


def kind_of(written: str, currency: str | None, *, is_whole: bool = False) -> str | None:
    """Return what a number says of the format. `is_whole` says that markup has it as thousands."""
    if match := _GROUPED.fullmatch(written):
        return f"grouped {_OTHER_MARK[match[1]]}"
    if match := _AMBIGUOUS.fullmatch(written):
        is_round = written.endswith("0") and currency not in _FINE_CURRENCIES
        kind = "grouped" if is_whole else "round" if is_round else "unclear"
        return f"{kind} {_OTHER_MARK[match[1]]}"
    match = _WITH_DECIMALS.fullmatch(written)
    return match and f"cents {match[1]}"


def add_examples(examples: Examples, numbers: Iterable[tuple[str, str]]) -> bool:
    """Add (kind, number) pairs to the examples, and return whether any was kept."""
    is_changed = False
    for kind, written in numbers:
        kept = examples.setdefault(kind, [])
        if written not in kept and len(kept) < _MOST_EXAMPLES:
            kept.append(written)
            is_changed = True
    return is_changed


def decimal_mark_of(examples: Examples) -> str | None:
    """Return the shop's decimal mark, or None if its numbers do not tell or disagree."""
    weights = Counter[str]()
    for kind, numbers in examples.items():
        weights[kind[-1]] += _WEIGHTS.get(kind[:-2], 0) * len(numbers)
    for mark, other in _OTHER_MARK.items():
        # A third decimal that is always zero is no decimal.
        is_round = len(examples.get(f"round {mark}", ())) >= _MIN_ROUND_NUMBERS
        if is_round and not (weights[other] or examples.get(f"unclear {mark}")):
            return mark
        if weights[mark] >= max(_MIN_WEIGHT, _MIN_LEAD * weights[other]):
            return mark
    return None
