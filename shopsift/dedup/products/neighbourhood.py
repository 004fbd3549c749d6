"""Sorted neighbourhood: sort the records on a key, and compare each with the next few.

`snm` is the method of the thesis on deduplicating the microdata of `.ee` shops with Spark. That
leaves "a similar name" open; here it is nine tenths of the characters.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from shopsift.dedup.products.names import same_but_for_spelling, similar
from shopsift.dedup.products.record import Link, Reason, Record
from shopsift.dedup.products.traits import codes_differ, differ, told_apart

SortKey = Callable[[Record, int], tuple[str | None, ...] | None]
Rule = Callable[[Record, Record], Reason | None]


class Pass(NamedTuple):
    """A sort key, which is None for a record that takes no part, and a rule for neighbours."""

    key: SortKey
    rule: Rule

    def sort_key(self, record: Record, key_length: int) -> str | None:
        parts = self.key(record, key_length)
        if parts is None:
            return None
        # With the id last, the order is the same however the records are spread over machines.
        return "\x01".join(part or "" for part in (*parts, record.offer_id))


def neighbours(count: int, window: int) -> Iterator[tuple[int, int]]:
    """The positions of each two records that some window holds together, once."""
    for left in range(count):
        for right in range(left + 1, min(left + window, count)):
            yield left, right


def link_neighbours(records: Sequence[Record], window: int, rule: Rule) -> Iterator[Link]:
    for left, right in neighbours(len(records), window):
        if (reason := rule(records[left], records[right])) is not None:
            yield Link(reason, records[left], records[right])


def thesis_rule(left: Record, right: Record) -> Reason | None:
    if (left.name, left.price, left.shop) == (right.name, right.price, right.shop):
        return Reason.SAME_LISTING
    if left.image and left.image == right.image and similar(left.name, right.name):
        return Reason.IMAGE
    return None


def careful_rule(left: Record, right: Record) -> Reason | None:
    """The thesis's rule, less the pairs that show a sign of being siblings."""
    if differ(left.gtin, right.gtin):
        return None
    same_image = left.image is not None and left.image == right.image
    if left.shop == right.shop:
        if codes_differ(left, right):
            return None
        if left.name == right.name:
            if differ(left.price, right.price) or told_apart(left, right):
                return None
            priced = left.price is not None and right.price is not None
            return Reason.SAME_LISTING if priced or same_image else None
    return Reason.IMAGE if same_image and same_but_for_spelling(left.name, right.name) else None


def by_name(record: Record, length: int) -> tuple[str | None, ...]:
    return record.name[:length], record.price, record.shop


def by_listing(record: Record, length: int) -> tuple[str | None, ...]:
    """Brings together what `by_name` leaves among siblings whose names begin alike."""
    return record.shop, record.price, record.name, record.sku, record.image


def by_image(record: Record, length: int) -> tuple[str | None, ...] | None:
    return (record.image, record.name, record.shop) if record.image else None


THESIS_PASSES = (Pass(by_name, thesis_rule),)
CAREFUL_PASSES = tuple(Pass(key, careful_rule) for key in (by_name, by_listing, by_image))
