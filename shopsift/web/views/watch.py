"""Views that start and stop watching a product or a category."""

from flask import Blueprint, abort
from flask.typing import ResponseReturnValue

from shopsift.errors import InputError
from shopsift.reports.morning.watching import stop_watching_product, watch_category, watched_ids
from shopsift.search.lookups import find_product
from shopsift.store.watch_list import add_to_watch_list, read_watch_list, remove_from_watch_list
from shopsift.web.language import _
from shopsift.web.replies import go_back, is_api, notice, posted
from shopsift.web.site import site

views = Blueprint("watch", __name__, url_prefix="/watch")


@views.get("")
def watch_list() -> ResponseReturnValue:
    return read_watch_list(site().store)._asdict() if is_api() else go_back("/#watched")


@views.post("")
def start() -> ResponseReturnValue:
    product, category = _posted_names()
    if product:
        ids = _ids_of(product) or abort(404, _("There is no such product to watch."))
        add_to_watch_list(site().store, "product", ids[0])
    if category:
        watch_category(site().store, category)
    notice(_("Its changes now show on the report and in the news."))
    return watch_list() if is_api() else go_back()


@views.post("/stop")
def stop() -> ResponseReturnValue:
    product, category = _posted_names()
    if product:
        stop_watching_product(site().store, [product, *_ids_of(product)])
    if category:
        remove_from_watch_list(site().store, "category", [category])
    return watch_list() if is_api() else go_back()


@views.app_template_global()
def watching(product_id: str, category: str | None) -> dict[str, bool]:
    """Return whether the `product` and the `category` are on the watch list."""
    watched = read_watch_list(site().store)
    return {
        "product": bool(watched.products and watched_ids(site().store, _ids_of(product_id))),
        "category": (category or "").casefold() in map(str.casefold, watched.categories),
    }


def _posted_names() -> tuple[str | None, str | None]:
    names = posted("product"), posted("category")
    if not any(names):
        raise InputError(_("Name a product or a category."))
    return names


def _ids_of(name: str) -> list[str]:
    """Return a product's id and its offers'. An offer is watched by its own until it is matched."""
    with site().products.reading() as index:
        found = find_product(index, name)
    return [found["product_id"], *(each["offer_id"] for each in found["offers"])] if found else []
