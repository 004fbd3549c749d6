"""Gives views and templates the review's answers, which are read once for each request."""

from flask import g

from shopsift.records import Row
from shopsift.search.review_answers import Answers
from shopsift.store.review_decisions import Event
from shopsift.web.site import site


def answers_now() -> Answers:
    if "answers" not in g:
        g.answers = Answers(site().store, site().decisions.events())
    found: Answers = g.answers
    return found


def described(answers: list[Event]) -> list[Row]:
    """Return the answers with their offers, for a page to list."""
    if not answers:
        return []
    with site().products.reading() as index:
        return [answers_now().described(index, each) for each in answers]
