"""Views that ask whether two offers are the same product, and record the answers."""

import sqlite3
from collections.abc import Callable

from flask import Blueprint, abort, redirect, url_for
from flask.typing import ResponseReturnValue

from shopsift.dedup.products.clustering.review_decisions import pair_of
from shopsift.errors import InputError
from shopsift.records import Row
from shopsift.search.lookups import find_offer
from shopsift.search.review_pairs import ReviewPair, questions_in, related_pair
from shopsift.search.terms import tokenize
from shopsift.store.review_decisions import decisions_of, obeyed, standing
from shopsift.store.runs import latest_run
from shopsift.web.replies import argument, is_api, number, pagination, posted, reply
from shopsift.web.site import site

views = Blueprint("review", __name__)
_ANSWERS = {"same": True, "different": False, "undo": None}
_OFFER_FIELDS = (
    *("offer_id", "product_id", "shop", "url", "name", "brand", "category", "sku", "mpn", "gtin"),
    *("price", "currency", "image_url", "description"),
)


@views.get("/review")
def review() -> ResponseReturnValue:
    """List the pairs to review. The page shows the next, or that of `left_id` and `right_id`."""
    events = site().decisions.events()
    decisions = decisions_of(events)
    applied = obeyed(latest_run(site().store))
    # These answers were given or changed since the last run, which has not applied them.
    waiting = {pair for pair, _ in decisions.items() ^ applied.items()}
    page_range = pagination() if is_api() else {"offset": number("offset", 0), "limit": 1}
    with site().products.reading() as index:
        unanswered = list(questions_in(index, decisions))
        chosen = unanswered[page_range["offset"] :][: page_range["limit"]]
        in_turn = [each[:2] for each in chosen]
        if argument("left_id") or argument("right_id"):
            chosen = [_pair_of_ids(index, argument("left_id"), argument("right_id"))]
        pairs = [
            _pair_row(index, each) | {"answer": _answer_text(decisions.get(each[:2]))}
            for each in chosen
        ]
        joined = (pair for pair, same in applied.items() if same and pair not in waiting)
        overruled = [pair for pair in joined if _are_apart(index, pair)]
    data: Row = {"total": len(unanswered), "answered": len(decisions), "waiting": len(waiting)}
    return reply(
        "review.html",
        data | page_range | {"pairs": pairs, "overruled": overruled},
        last=standing(events)[-1] if decisions else None,
        missing_from=_missing_from,
        # "Not sure" must not skip the next pair when the one shown was asked for by its ids.
        next_offset=page_range["offset"] + (in_turn == [each[:2] for each in chosen]),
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
        _pair_of_ids(index, left, right)
    site().decisions.add(left, right, _ANSWERS[answer])
    if is_api():
        return {"left_id": left, "right_id": right, "answer": answer}, 201
    if (shown := posted("shown")) in (left, right):
        # The answer was given on the page of this offer's product.
        return redirect(url_for("web.product.product", name=shown), 303)
    # After an undo, the same pair is asked again.
    again: Row = {"left_id": left, "right_id": right} if answer == "undo" else {}
    return redirect(url_for(".review", offset=number("offset", 0) or None, **again), 303)


def _pair_of_ids(index: sqlite3.Connection, left: str | None, right: str | None) -> ReviewPair:
    """Return the pair of two offers, with what the last run made of it."""
    if not left or not right or left == right:
        raise InputError("left_id and right_id must be the ids of two offers")
    one, other = (_offer_or_404(index, each) for each in pair_of(left, right))
    if related := related_pair(index, one, other):
        return related
    matched = one["product_id"] == other["product_id"]
    for ours, theirs in ((one, other), (other, one)):
        for link, confidence, why in (
            ("matched_to", "confidence", "reasons"),
            ("rival", "rival_confidence", "refusal"),
        ):
            if ours[link] == theirs["offer_id"]:
                return ReviewPair(*pair_of(left, right), matched, ours[confidence], ours[why])
    return ReviewPair(*pair_of(left, right), matched)


def _offer_or_404(index: sqlite3.Connection, offer_id: str) -> Row:
    return find_offer(index, offer_id) or abort(404, f"There is no offer {offer_id[:100]}.")


def _are_apart(index: sqlite3.Connection, pair: tuple[str, str]) -> bool:
    """Return whether both offers are current, and are in different products."""
    offers = (find_offer(index, each) for each in pair)
    return len({offer["product_id"] for offer in offers if offer and offer["listed"]}) > 1


def _pair_row(index: sqlite3.Connection, pair: ReviewPair) -> Row:
    offers = (_offer_or_404(index, each) for each in pair[:2])
    left, right = ({name: offer[name] for name in _OFFER_FIELDS} for offer in offers)
    return pair._asdict() | {"left": left, "right": right}


def _answer_text(same: bool | None) -> str | None:
    return None if same is None else "same" if same else "different"


def _missing_from(other: str | None) -> Callable[[str], bool]:
    """Return a test of whether a token is missing from the other text, in every spelling."""
    theirs = tokenize(other or "")
    known = {word.text for token in theirs for word in token.words} | {c.code for c in theirs}
    return lambda text: any(
        token.code not in known and not known.issuperset(word.text for word in token.words)
        for token in tokenize(text)
    )
