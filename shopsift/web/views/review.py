"""Reviewing pairs of offers."""

import sqlite3
from collections.abc import Callable

from flask import Blueprint, abort, redirect, url_for
from flask.typing import ResponseReturnValue

from shopsift.dedup.products.clustering.review_decisions import pair_of
from shopsift.errors import InputError
from shopsift.records import Row
from shopsift.search.lookups import offer_named
from shopsift.search.review_pairs import OpenPair, questions_in
from shopsift.search.terms import chunks_of
from shopsift.store.review_decisions import decisions_of, obeyed, standing
from shopsift.store.runs import latest_run
from shopsift.web.replies import argument, is_api, number, posted, reply, span
from shopsift.web.site import site

views = Blueprint("review", __name__)
_ANSWERS = {"same": True, "different": False, "undo": None}
_SHOWN = "offer_id product_id shop url name brand category sku mpn gtin price currency image_url"


@views.get("/review")
def review() -> ResponseReturnValue:
    """The page shows one pair: the next, or the one that `left_id` and `right_id` name."""
    events = site().decisions.events()
    decisions = decisions_of(events)
    bound = obeyed(latest_run(site().store))
    waiting = {pair for pair, _ in decisions.items() ^ bound.items()}
    where = span() if is_api() else {"offset": number("offset", 0), "limit": 1}
    with site().products.reading() as index:
        questions = list(questions_in(index, decisions))
        chosen = questions[where["offset"] :][: where["limit"]]
        in_turn = [each[:2] for each in chosen]
        if argument("left_id") or argument("right_id"):
            chosen = [_named(index, argument("left_id"), argument("right_id"))]
        pairs = [_pair(index, each) | {"answer": _word(decisions.get(each[:2]))} for each in chosen]
        joined = (pair for pair, same in bound.items() if same and pair not in waiting)
        overruled = [pair for pair in joined if _are_apart(index, pair)]
    data: Row = {"total": len(questions), "answered": len(decisions), "waiting": len(waiting)}
    return reply(
        "review.html",
        data | where | {"pairs": pairs, "overruled": overruled},
        last=standing(events)[-1] if decisions else None,
        lacking=_lacking,
        # A pair that is shown out of turn must not push the next one past.
        next_offset=where["offset"] + (in_turn == [each[:2] for each in chosen]),
    )


@views.get("/decisions")
def decisions() -> ResponseReturnValue:
    if not is_api():
        return redirect(url_for(".review"))
    return reply("", {"decisions": list(site().decisions.rows())})


@views.post("/decisions")
def decide() -> ResponseReturnValue:
    left, right, answer = posted("left_id") or "", posted("right_id") or "", posted("answer")
    if answer not in _ANSWERS:
        raise InputError("answer must be same, different or undo")
    with site().products.reading() as index:
        _named(index, left, right)
    site().decisions.add(left, right, _ANSWERS[answer])
    if is_api():
        return {"left_id": left, "right_id": right, "answer": answer}, 201
    # What was taken back is asked again.
    again: Row = {"left_id": left, "right_id": right} if answer == "undo" else {}
    return redirect(url_for(".review", offset=number("offset", 0) or None, **again), 303)


def _named(index: sqlite3.Connection, left: str | None, right: str | None) -> OpenPair:
    if not left or not right or left == right:
        raise InputError("left_id and right_id must be the ids of two offers")
    one, other = (_offer(index, each) for each in pair_of(left, right))
    matched = one["product_id"] == other["product_id"]
    for ours, theirs in ((one, other), (other, one)):
        for link, *account in (
            ("matched_to", "confidence", "reasons"),
            ("rival", "rival_confidence", "refusal"),
        ):
            if ours[link] == theirs["offer_id"]:
                return OpenPair(*pair_of(left, right), matched, *map(ours.__getitem__, account))
    return OpenPair(*pair_of(left, right), matched)


def _offer(index: sqlite3.Connection, offer_id: str) -> Row:
    return offer_named(index, offer_id) or abort(404, f"There is no offer {offer_id[:100]}.")


def _are_apart(index: sqlite3.Connection, pair: tuple[str, str]) -> bool:
    offers = (offer_named(index, each) for each in pair)
    return len({offer["product_id"] for offer in offers if offer and offer["listed"]}) > 1


def _pair(index: sqlite3.Connection, question: OpenPair) -> Row:
    offers = (_offer(index, each) for each in question[:2])
    left, right = ({name: it[name] for name in (*_SHOWN.split(), "description")} for it in offers)
    return question._asdict() | {"left": left, "right": right}


def _word(same: bool | None) -> str | None:
    return None if same is None else "same" if same else "different"


def _lacking(other: str | None) -> Callable[[str], bool]:
    """Tells the pieces of a text that the other one does not have, in any spelling."""
    theirs = chunks_of(other or "")
    known = {word.text for chunk in theirs for word in chunk.words} | {c.code for c in theirs}
    return lambda piece: any(
        chunk.code not in known and not known.issuperset(word.text for word in chunk.words)
        for chunk in chunks_of(piece)
    )
