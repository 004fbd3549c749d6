"""Views that ask whether two offers are the same product, and that record and list answers."""

import sqlite3
from collections.abc import Callable
from functools import partial

from flask import Blueprint, abort, url_for
from flask.typing import ResponseReturnValue

from shopsift.dedup.products.clustering.review_decisions import Decision, pair_of
from shopsift.errors import InputError
from shopsift.records import Row
from shopsift.search.lookups import find_offer, find_product
from shopsift.search.review_pairs import ReviewPair, questions_in, related_pair
from shopsift.search.terms import tokenize
from shopsift.store.review_decisions import Event
from shopsift.web.answers import answers_now, described
from shopsift.web.language import _
from shopsift.web.replies import (
    argument,
    back_argument,
    go_back,
    is_api,
    notice,
    number,
    pagination,
    posted,
    reply,
    this_page,
)
from shopsift.web.site import site

views = Blueprint("review", __name__)
for each in (answers_now, described, this_page):
    views.add_app_template_global(each)
_OFFER_FIELDS = (
    *("offer_id", "product_id", "shop", "url", "name", "brand", "category", "sku", "mpn", "gtin"),
    *("price", "currency", "image_url", "description"),
)


@views.get("/review")
def review() -> ResponseReturnValue:
    """List the pairs to review. The page shows the next, or that of `left_id` and `right_id`."""
    answers = answers_now()
    page_range = pagination() if is_api() else {"offset": number("offset", 0), "limit": 1}
    with site().products.reading() as index:
        unanswered = list(questions_in(index, answers.decisions))
        chosen = unanswered[page_range["offset"] :][: page_range["limit"]]
        in_turn = [each[:2] for each in chosen]
        if argument("left_id") or argument("right_id"):
            chosen = [_pair_of_ids(index, argument("left_id"), argument("right_id"))]
        pairs = [
            _pair_row(index, each) | {"answer": _answer_text(answers.decisions.get(each[:2]))}
            for each in chosen
        ]
        products = {each: _product_of(index, each) for pair in chosen[:1] for each in pair[:2]}
        joined = (
            e.pair for e in answers.standing if e.same and e.pair not in answers.changes.pairs
        )
        overruled = [pair for pair in joined if _are_apart(index, pair)]
        last = answers.described(index, answers.standing[-1]) if answers.standing else None
    counts = {"total": len(unanswered), "answered": len(answers.standing)}
    return reply(
        "review.html",
        {
            **counts,
            "waiting": answers.waiting,
            **page_range,
            "pairs": pairs,
            "overruled": overruled,
        },
        last=last,
        products=products,
        back=back_argument(),
        missing_from=_missing_from,
        # "Not sure" must not skip the next pair when the one shown was asked for by its ids.
        next_offset=page_range["offset"] + (in_turn == [each[:2] for each in chosen]),
    )


@views.get("/decisions")
def decisions() -> ResponseReturnValue:
    """List the answers that hold. The page has the newest first."""
    if is_api():
        return reply("", {"decisions": list(site().decisions.rows())})
    page_range, answers = pagination(), answers_now().standing[::-1]
    shown = described(answers[page_range["offset"] :][: page_range["limit"]])
    return reply("decisions.html", {**page_range, "given": shown, "total": len(answers)})


@views.post("/decisions")
def decide() -> ResponseReturnValue:
    """Record an answer or take one back. Sending the same again changes nothing."""
    answer = posted("answer")
    if answer not in _ACTIONS:
        raise InputError(_("answer must be same, different, out or undo"))
    event = _ACTIONS[answer]()
    if not is_api():
        return go_back(url_for(".review"))
    ids = event and {"left_id": event.left_id, "right_id": event.right_id, "answer_id": event.id}
    return {**(ids or {}), "answer": answer}, 201


def _compare(same: bool) -> Event:
    with site().products.reading() as index:
        left, right = (_offer_or_404(index, each)["offer_id"] for each in _posted_ids())
        ours, theirs = _product_of(index, left), _product_of(index, right)
    return site().decisions.give(answers_now().comparing(left, ours, right, theirs, same))


def _take_out() -> Event | None:
    offer_id = posted("offer_id") or ""
    with site().products.reading() as index:
        _offer_or_404(index, offer_id)
        # On a page from before the last update, the offer may have left that product already.
        product = _product_of(index, posted("product_id") or offer_id)
    answer = answers_now().taking_out(offer_id, product)
    return answer and site().decisions.give(answer)


def _undo() -> Event | None:
    """Take back the answer `answer_id`, or else the last one on a pair."""
    if not (answer_id := posted("answer_id")):
        pair = pair_of(*_posted_ids())
        answer_id = next((e.id for e in answers_now().standing if e.pair == pair), None)
    if answer_id is None:
        return None
    answer = site().decisions.take_back(answer_id) or abort(404, _("There is no such answer."))
    notice(_("The answer is taken back."))
    return answer


_ACTIONS: dict[str | None, Callable[[], Event | None]] = {
    "same": partial(_compare, True),
    "different": partial(_compare, False),
    "out": _take_out,
    "undo": _undo,
}


def _posted_ids() -> tuple[str, str]:
    return _two_ids(posted("left_id"), posted("right_id"))


def _two_ids(left: str | None, right: str | None) -> tuple[str, str]:
    if not left or not right or left == right:
        raise InputError(_("left_id and right_id must be the ids of two offers"))
    return left, right


def _product_of(index: sqlite3.Connection, name: str) -> Row:
    found = find_product(index, name)
    return found or abort(404, _("The catalogue has no product or offer of that id."))


def _pair_of_ids(index: sqlite3.Connection, left: str | None, right: str | None) -> ReviewPair:
    """Return the pair of two offers, with what the last run made of it."""
    left, right = _two_ids(left, right)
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
    found = find_offer(index, offer_id)
    return found or abort(404, _("There is no offer %(id)s.", id=offer_id[:100]))


def _are_apart(index: sqlite3.Connection, pair: tuple[str, str]) -> bool:
    """Return whether both offers are current, and are in different products."""
    offers = (find_offer(index, each) for each in pair)
    return len({offer["product_id"] for offer in offers if offer and offer["listed"]}) > 1


def _pair_row(index: sqlite3.Connection, pair: ReviewPair) -> Row:
    offers = (_offer_or_404(index, each) for each in pair[:2])
    left, right = ({name: offer[name] for name in _OFFER_FIELDS} for offer in offers)
    return pair._asdict() | {"left": left, "right": right}


def _answer_text(same: Decision | None) -> str | None:
    return "same" if same is True else "different" if same is False else None


def _missing_from(other: str | None) -> Callable[[str], bool]:
    """Return a test of whether a token is missing from the other text, in every spelling."""
    theirs = tokenize(other or "")
    known = {word.text for token in theirs for word in token.words} | {c.code for c in theirs}
    return lambda text: any(
        token.code not in known and not known.issuperset(word.text for word in token.words)
        for token in tokenize(text)
    )
