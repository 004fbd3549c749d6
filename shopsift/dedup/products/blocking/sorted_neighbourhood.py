"""Sorted neighbourhood: sort the records on a key, and compare each with the next few.

`snm` is the method of the thesis on deduplicating the microdata of `.ee` shops with Spark. That
leaves "a similar name" open; here it is nine tenths of the characters.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from shopsift.dedup.offers.identifiers import codes_differ, differ, told_apart
from shopsift.dedup.products.parsing.name_similarity import same_but_for_spelling, similar
from shopsift.dedup.products.record import Link, Reason, Record

Rule = Callable[[Record, Record], Reason | None]


class Pass(NamedTuple):
    """One pass of sorted neighbourhood: how to sort the records, and which pairs to link."""

    # These are the fields to sort on, where `start` stands for the start of the name.
    key: tuple[str, ...]
    # The job asks the rule only about pairs that have one shop and name, or one image.
    rule: Rule
    # A record that lacks this field takes no part in the pass.
    needs: str | None = None


def neighbours(count: int, window: int) -> Iterator[tuple[int, int]]:
    """Yield the positions of each two records that some window holds together, once."""
    for left in range(count):
        for right in range(left + 1, min(left + window, count)):
            yield left, right


def link_pairs(pairs: Iterable[tuple[Record, Record]], rule: Rule) -> Iterator[Link]:
    for left, right in pairs:
        if (reason := rule(left, right)) is not None:
            yield Link(reason, left, right)


def thesis_rule(left: Record, right: Record) -> Reason | None:
    """Link two records with one name, price and shop, or with one image and similar names."""
    if (left.name, left.price, left.shop) == (right.name, right.price, right.shop):
        return Reason.SAME_LISTING
    if left.image and left.image == right.image and similar(left.name, right.name):
        return Reason.IMAGE
    return None


def careful_rule(left: Record, right: Record) -> Reason | None:
    """Link as `thesis_rule` does, but not a pair that shows a sign of being sibling products."""
    if differ(left.gtin, right.gtin):
        return None
    same_image = left.image is not None and left.image == right.image
    if left.shop == right.shop:
        # A shop that asks two prices sells two things, even under one picture.
        if codes_differ(left, right) or differ(left.price, right.price):
            return None
        if left.name == right.name:
            if told_apart(left, right):
                return None
            priced = left.price is not None and right.price is not None
            return Reason.SAME_LISTING if priced or same_image else None
    return Reason.IMAGE if same_image and same_but_for_spelling(left.name, right.name) else None


THESIS_PASS = Pass(("start", "price", "shop"), thesis_rule)
CAREFUL_PASSES = (
    Pass(THESIS_PASS.key, careful_rule),
    # This pass brings together the repeats that the first leaves scattered among sibling products
    # whose names begin alike.
    Pass(("shop", "price", "name", "sku", "image"), careful_rule),
    Pass(("image", "name", "shop"), careful_rule, needs="image"),
)
