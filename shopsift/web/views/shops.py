"""Views of shops: how their crawls went, what was skipped, and which rules were learned."""

from itertools import islice
from typing import Any

from flask import Blueprint, abort
from flask.typing import ResponseReturnValue

from shopsift.reports.url_rules import rows_of_learned_rules
from shopsift.search.lookups import shops_in
from shopsift.store.url_rules import read_learned_rules
from shopsift.store.verdicts import last_verdicts, verdicts_of
from shopsift.web.replies import reply
from shopsift.web.site import site

views = Blueprint("shops", __name__, url_prefix="/shops")
_MAX_CRAWLS = 60
_URL_FIELDS = ("failed_urls", "robots_blocked_urls", "action_urls")
_INTERNAL_FIELDS = ("guessed_in_vain",)


@views.get("")
def shops() -> ResponseReturnValue:
    verdicts = last_verdicts(site().store)
    with site().products.reading() as index:
        indexed = shops_in(index)
    rows = [
        _counts(name, indexed)
        | {"last_crawl": _brief(verdicts[name]) if name in verdicts else None}
        for name in sorted(indexed.keys() | verdicts.keys())
    ]
    return reply("shops.html", {"shops": rows})


@views.get("/<path:name>")
def shop(name: str) -> ResponseReturnValue:
    store = site().store
    crawls = [
        _without(each, _INTERNAL_FIELDS) for each in islice(verdicts_of(store, name), _MAX_CRAWLS)
    ]
    rules = list(rows_of_learned_rules(name, read_learned_rules(store, name)))
    with site().products.reading() as index:
        indexed = shops_in(index)
    if not (crawls or rules or name in indexed):
        abort(404, "The store has no shop of that name.")
    rules.sort(key=lambda rule: -rule["saved"])
    crawls[1:] = map(_brief, crawls[1:])
    return reply("shop.html", _counts(name, indexed) | {"crawls": crawls, "rules": rules})


def _counts(name: str, indexed: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return indexed.get(name, {"shop": name, "offers": 0, "listed": 0, "last_seen": None})


def _brief(verdict: dict[str, Any]) -> dict[str, Any]:
    """Return the verdict without its lists of URLs."""
    return _without(verdict, (*_URL_FIELDS, *_INTERNAL_FIELDS))


def _without(verdict: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in verdict.items() if name not in names}
