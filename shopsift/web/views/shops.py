"""Views of shops: their crawls and rules, and refreshing them now or every night."""

import re
from datetime import time
from itertools import islice
from typing import Any
from urllib.parse import quote

from flask import Blueprint, abort, redirect, url_for
from flask.typing import ResponseReturnValue
from werkzeug.routing import BaseConverter

from shopsift.catalogue.shop_list import list_shops
from shopsift.errors import InputError
from shopsift.records import now
from shopsift.reports.morning.notification import wants_news
from shopsift.reports.url_rules import rows_of_learned_rules
from shopsift.search.lookups import shops_in
from shopsift.store.import_list import list_imports
from shopsift.store.shop_addresses import crawlable_shops
from shopsift.store.shop_names import find_shop, shop_names
from shopsift.store.url_rules import read_learned_rules
from shopsift.store.verdicts import last_verdicts, verdicts_of
from shopsift.web.jobs.tasks import NIGHT, refresh_job
from shopsift.web.language import _
from shopsift.web.replies import is_api, notice, posted, reply
from shopsift.web.site import site
from shopsift.web.views.jobs import job_reply
from shopsift.web.views.removals import import_row

views = Blueprint("shops", __name__)
_MAX_CRAWLS = _MAX_IMPORTS = 60
_URL_FIELDS = ("failed_urls", "robots_blocked_urls", "action_urls")
_INTERNAL_FIELDS = ("guessed_in_vain",)
_DOTS = re.compile(r"~*\.\.?")


class ShopName(BaseConverter):
    """Any text as one part of a path. Browsers resolve `.` and `..`, so a `~` goes before them."""

    regex, part_isolating, weight = r"(?s:.+)", False, 200

    def to_url(self, value: str) -> str:
        return f"~{value}" if _DOTS.fullmatch(value) else quote(value, safe=":")

    def to_python(self, value: str) -> str:
        return value.removeprefix("~") if _DOTS.fullmatch(value) else value


@views.get("/shops")
def shops() -> ResponseReturnValue:
    store = site().store
    verdicts = {name: _brief(verdict) for name, verdict in last_verdicts(store).items()}
    rows = [row | {"last_crawl": verdicts.get(row["shop"])} for row in _rows(shop_names(store))]
    if is_api():
        return reply("", {"shops": rows})
    return reply(
        "shops.html",
        {"shops": rows},
        schedule=_schedule(),
        last_night=next((job.row() for job in site().jobs.recent() if job.title == NIGHT), None),
        removed_count=len(list_shops(store, removed=True)) + len(list_imports(store, removed=True)),
    )


@views.get("/shops/<shop:name>", merge_slashes=False)
def shop(name: str) -> ResponseReturnValue:
    store = site().store
    try:
        name = find_shop(store, name)
    except InputError:
        abort(404, _("The store has no shop of that name."))
    crawls = [
        _without(each, _INTERNAL_FIELDS) for each in islice(verdicts_of(store, name), _MAX_CRAWLS)
    ]
    crawls[1:] = map(_brief, crawls[1:])
    rules = list(rows_of_learned_rules(name, read_learned_rules(store, name)))
    rules.sort(key=lambda rule: -rule["saved"])
    imports = (each for each in list_imports(store) if name in each.shops)
    rows = [import_row(each) for each in islice(imports, _MAX_IMPORTS)]
    details = {"crawls": crawls, "rules": rules, "imports": rows}
    return reply("shop.html", _rows([name])[0] | details)


@views.post("/shops/refresh")
def refresh() -> ResponseReturnValue:
    store, typed = site().store, posted("shop")
    return job_reply(site().jobs.start(refresh_job(store, typed and find_shop(store, typed))))


@views.get("/schedule")
def schedule() -> ResponseReturnValue:
    return reply("", _schedule()) if is_api() else redirect(url_for(".shops"))


@views.post("/schedule")
def set_schedule() -> ResponseReturnValue:
    text = None if posted("off") else posted("at")
    clock = re.fullmatch(r"([01]?[0-9]|2[0-3])[:.]([0-5][0-9])", text or "")
    if text and not clock:
        raise InputError(_("a time of day is written as 03:00"))
    site().schedule.set(time(int(clock[1]), int(clock[2])) if clock else None, now())
    notice(_("The schedule is saved.") if clock else _("The schedule is off."))
    return _schedule() if is_api() else redirect(url_for(".shops"), 303)


def _schedule() -> dict[str, Any]:
    kept, store = site().schedule, site().store
    return {
        "at": None if (at := kept.at) is None else f"{at:%H:%M}",
        "time_zone": store.calendar.zone.key,
        "next_night": kept.next_night(now()),
        "sends_news": wants_news(store),
    }


def _rows(names: list[str]) -> list[dict[str, Any]]:
    """Describe shops. The counts are the search index's, as counting anew reads every offer."""
    with site().products.reading() as index:
        indexed = shops_in(index)
    addresses = {name: record.addresses for name, record in crawlable_shops(site().store).items()}
    unseen = {"offers": 0, "listed": 0, "last_seen": None}
    return [
        {"shop": name, **indexed.get(name, unseen), "addresses": addresses.get(name, [])}
        for name in names
    ]


def _brief(verdict: dict[str, Any]) -> dict[str, Any]:
    """Return the verdict without its lists of URLs."""
    return _without(verdict, (*_URL_FIELDS, *_INTERNAL_FIELDS))


def _without(verdict: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in verdict.items() if name not in names}
