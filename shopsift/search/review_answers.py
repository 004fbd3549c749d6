"""Turns what a user says about the products on the screen into answers about their offers."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from shopsift.dedup.products.clustering.review_decisions import Decisions, pair_of
from shopsift.dedup.products.reasons import RULES
from shopsift.dedup.products.record import Reason
from shopsift.records import Row
from shopsift.search.lookups import find_offer
from shopsift.store.applied_decisions import Changes, changes_since
from shopsift.store.folder import Store, time_of
from shopsift.store.offer_states import State
from shopsift.store.review_decisions import Event, decisions_of, standing
from shopsift.store.runs import latest_run


class Answers:
    """A store's answers at one moment."""

    def __init__(self, store: Store, events: list[Event]) -> None:
        self._store, self._events = store, events

    @cached_property
    def standing(self) -> list[Event]:
        return standing(self._events)

    @cached_property
    def decisions(self) -> Decisions:
        return decisions_of(self._events)

    @cached_property
    def changes(self) -> Changes:
        return changes_since(latest_run(self._store) if self._events else None, self._events)

    @property
    def waiting(self) -> int:
        """The number of answers that were given or taken back since the last run."""
        return len(self.changes.given) + len(self.changes.taken_back)

    def about(self, offers: list[Row]) -> list[Event]:
        """Return the answers that concern any of the offers, the newest first."""
        ids = {each["offer_id"] for each in offers}
        return [each for each in self.standing[::-1] if ids & {*each.sides[0], *each.sides[1]}]

    def leaving(self, offers: list[Row]) -> dict[str, Event]:
        """Return those of a product's offers that wait to be taken out, each with its answer."""
        ids = {each["offer_id"] for each in offers}
        return {
            each.left_id: each
            for each in self.standing
            if each.is_out and each.left_id in ids and not ids.isdisjoint(each.sides[1])
        }

    def representative(self, product: Row, but: str | None = None) -> Row | None:
        """Return the offer that stands for a product: a staying one, with its name if any has."""
        others = {*self.leaving(product["offers"]), but}
        return min(
            (each for each in product["offers"] if each["offer_id"] not in others),
            key=lambda each: (each["state"] != State.CURRENT, each["name"] != product["name"]),
            default=None,
        )

    def comparing(self, left_id: str, left: Row, right_id: str, right: Row, same: bool) -> Event:
        """Return the answer on two offers of these products. "Same" joins the whole products."""
        answer = Event(left_id, right_id, same, were_one=left["product_id"] == right["product_id"])
        # The products on the screen do not show yet what has been taken back.
        for undone in self.changes.taken_back:
            if answer.repeats(undone):
                return undone._replace(id="")
            if {left_id, right_id} <= {*undone.sides[0], *undone.sides[1]}:
                answer = answer._replace(were_one=None)
        leaving = self.leaving(left["offers"])
        if not same or (answer.were_one and (left_id in leaving) == (right_id in leaving)):
            return answer
        (ours, our_pairs), (theirs, their_pairs) = (
            self._staying_with(*each) for each in ((left_id, left), (right_id, right))
        )
        return answer._replace(with_left=ours, with_right=theirs, kept=(*our_pairs, *their_pairs))

    def taking_out(self, offer_id: str, product: Row) -> Event | None:
        """Return the answer that takes an offer out of a product, or None if that is done."""
        ids = [each["offer_id"] for each in product["offers"]]
        stays = self.representative(product, but=offer_id)
        if offer_id not in ids or offer_id in self.leaving(product["offers"]) or stays is None:
            return None
        _, kept = self._staying_with(stays["offer_id"], product, but=offer_id)
        others = tuple(each for each in ids if each not in (offer_id, stays["offer_id"]))
        return Event(
            offer_id, stays["offer_id"], False, (), others, kept, is_out=True, were_one=True
        )

    def described(self, index: sqlite3.Connection, answer: Event) -> Row:
        """Return an answer with its two offers, either of which is None if it has been removed."""
        return {
            "id": answer.id,
            "answer": "out" if answer.is_out else "same" if answer.same else "different",
            "left": find_offer(index, answer.left_id),
            "right": find_offer(index, answer.right_id),
            "decided_at": time_of(answer.id),
            "is_waiting": answer in self.changes.given,
        }

    def _staying_with(
        self, offer_id: str, product: Row, but: str | None = None
    ) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...]]:
        """Return the product's other offers that stay with one, and the pairs that hold them."""
        leaving = self.leaving(product["offers"])
        if offer_id in leaving:
            return (), ()
        ids = (each["offer_id"] for each in product["offers"])
        staying = {each for each in ids if each not in leaving and each != but}
        kept = _holding_pairs(offer_id, product["offers"], staying)
        return tuple(sorted(staying - {offer_id})), tuple(sorted(kept))


def _holding_pairs(first: str, offers: list[Row], staying: set[str]) -> Iterator[tuple[str, str]]:
    """Yield pairs that hold the staying offers together, along the links that matched them.

    Where a link leads through an offer that leaves, its neighbours are paired instead. A link that
    an answer made is left to that answer, so that taking it back still parts the offers.
    """
    links, reviewed = defaultdict[str, list[str]](list), set()
    for offer in offers:
        if other := offer["matched_to"]:
            links[offer["offer_id"]].append(other)
            links[other].append(offer["offer_id"])
            if offer["reasons"] == RULES[Reason.REVIEW]:
                reviewed.add(pair_of(offer["offer_id"], other))
    seen = set()
    for start in (first, *sorted(staying)):
        # Each offer to visit comes with the nearest staying one on the way from the first.
        waiting = [(start, first)]
        for offer_id, nearest in waiting:
            if offer_id not in seen:
                seen.add(offer_id)
                stays, pair = offer_id in staying, pair_of(offer_id, nearest)
                if stays and offer_id != first and pair not in reviewed:
                    yield pair
                waiting += ((each, offer_id if stays else nearest) for each in links[offer_id])
