"""Views of the morning report, which is the home page, and of the steps that lead to it."""

from datetime import date, timedelta
from functools import partial
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shopsift.errors import InputError
from shopsift.importers.lists.mending import choose_own_shop
from shopsift.records import Row
from shopsift.reports.morning.files import page_values, rows_of, write_report
from shopsift.reports.morning.report import Report, standing_of
from shopsift.reports.morning.sheets import currency_note, unmatched_note
from shopsift.search.lookups import shops_in, totals_in
from shopsift.store.own_shop import own_shop
from shopsift.store.shop_names import find_shop, shop_names
from shopsift.web.language import _
from shopsift.web.replies import argument, download_of, is_api, number, posted, reply
from shopsift.web.report_wording import PageWording
from shopsift.web.site import site

views = Blueprint("report", __name__)
_PARTS = ("products", "changes", "missing", "watched")
# The home page shows this many rows of each short list, and a page of a long one this many.
_SHOWN, _PAGE_SIZE, _MAX_PAGE_SIZE = 5, 50, 1000
# The home page was once the search, and links to that still lead there.
_SEARCH_ARGUMENTS = {"q", "shop", "sort", "min_price", "max_price", "currency", "in_stock"}


@views.get("/")
def home() -> ResponseReturnValue:
    if is_api():
        with site().products.reading() as index:
            return reply("", totals_in(index) | {"shops": len(shops_in(index))})
    if not _SEARCH_ARGUMENTS.isdisjoint(request.args):
        return redirect(f"/products?{request.query_string.decode(errors='replace')}")
    report = _report()
    if report.time is None:
        return render_template("first_step.html")
    words, show = PageWording(site().store.calendar), argument("show")
    return render_template(
        "home.html",
        **_page_of(_chosen(report.products, show, argument("find"))),
        **_values(report),
        show=show,
        shown=_SHOWN,
        shops=[] if report.mine else shop_names(site().store),
        unmatched_note=unmatched_note(report, words),
        currency_note=currency_note(words),
        watched_products=report.watched_names,
    )


@views.get("/report")
@views.get("/report/<part>")
def part(part: str = "products") -> ResponseReturnValue:
    if part not in _PARTS:
        abort(404, _("There is nothing at this address."))
    if part == "products" and not is_api():
        return redirect(url_for(".home", since=argument("since")))
    report = _report()
    data = {"mine": report.mine, "silent_shops": report.silent_shops}
    data |= _page_of(rows_of(report, part))
    return reply("report_part.html", data, part=part, **_values(report))


@views.get("/report.<ending>")
def file(ending: str) -> ResponseReturnValue:
    report, part = _report(), argument("part") or "products"
    if part not in _PARTS:
        raise InputError(f"part must be one of {', '.join(_PARTS)}")
    if report.time is None or (not report.mine and report.watch_list.is_empty):
        abort(404, _("There is no report until you have chosen your shop."))
    words = PageWording(calendar := site().store.calendar)
    write = partial(write_report, report, words=words, part=part, render=render_template)
    name = f"report-{calendar.day_of(report.time)}" + f"-{part}" * (part != "products")
    return download_of(write, name, ending, also=(".html",))


@views.get("/own-shop")
def choose() -> ResponseReturnValue:
    return reply("own_shop.html", {"mine": _mine()}, shops=shop_names(site().store))


@views.post("/own-shop")
def set_mine() -> ResponseReturnValue:
    if not (typed := posted("shop")):
        raise InputError(_("Choose my shop"))
    choose_own_shop(site().store, shop := find_shop(site().store, typed))
    site().expire()
    return {"mine": shop} if is_api() else redirect(url_for(".home"), 303)


def _mine() -> str | None:
    """Return the own shop, unless it is removed."""
    shop = own_shop(site().store)
    return shop if shop and shop in shop_names(site().store) else None


def _report() -> Report:
    try:
        since = date.fromisoformat(text) if (text := argument("since")) else None
    except ValueError as error:
        raise InputError(_("Write the day as 2026-01-31.")) from error
    return site().report.get(_mine(), since)


def _values(report: Report) -> dict[str, Any]:
    calendar = site().store.calendar
    latest = calendar.day_of(report.time) if report.time else calendar.today()
    return page_values(report, PageWording(calendar)) | {
        "product_url": lambda product_id: url_for("web.product.product", name=product_id),
        "days_ago": lambda days: latest - timedelta(days=days),
    }


def _chosen(rows: list[Row], show: str | None, text: str | None) -> list[Row]:
    """Return the rows of one standing, or the watched ones, that have all the text's words."""
    if show:
        rows = [
            r for r in rows if (r["is_watched"] if show == "watched" else standing_of(r) == show)
        ]
    for word in (text or "").casefold().split()[:20]:
        fields = ("name", "gtin", "sku", "category")
        rows = [row for row in rows if any(word in (row[name] or "").casefold() for name in fields)]
    return rows


def _page_of(rows: list[Row]) -> dict[str, Any]:
    offset, limit = number("offset", 0), number("limit", _PAGE_SIZE, _MAX_PAGE_SIZE)
    return {"total": len(rows), "offset": offset, "limit": limit, "rows": rows[offset:][:limit]}
