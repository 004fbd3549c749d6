"""Views that take a shop or an import out of every result, put it back, or delete it."""

from typing import Any

from flask import Blueprint, redirect, url_for
from flask.typing import ResponseReturnValue

from shopsift.catalogue.shop_list import list_shops
from shopsift.errors import InputError
from shopsift.spark_batch import removal
from shopsift.store.import_list import Import, list_imports
from shopsift.web.language import _
from shopsift.web.replies import is_api, notice, posted, reply
from shopsift.web.site import site
from shopsift.web.uploads.upload import shown_name

views = Blueprint("removals", __name__)


@views.get("/removed")
def removed() -> ResponseReturnValue:
    store = site().store
    shops = [
        {"shop": each.shop, "removed_at": each.removed_at}
        for each in list_shops(store, removed=True)
    ]
    imports = list(map(import_row, list_imports(store, removed=True)))
    return reply("removed.html", {"shops": shops, "imports": imports})


@views.post("/remove")
def remove() -> ResponseReturnValue:
    removal.remove(site().store, **_named())
    return _changed(_("It is out of every result. You can restore it here."), ".removed")


@views.post("/restore")
def restore() -> ResponseReturnValue:
    removal.restore(site().store, **_named())
    return _changed(_("It is back in the results."), "web.shops.shops")


@views.post("/purge")
def purge() -> ResponseReturnValue:
    removal.remove(site().store, **_named(), purge=True)
    return _changed(_("It has been deleted for good."), ".removed")


def import_row(found: Import) -> dict[str, Any]:
    names = ("import_id", "imported_at", "shops", "is_done", "removed_at")
    return {"file": shown_name(found.file)} | {name: getattr(found, name) for name in names}


def _named() -> dict[str, Any]:
    """Return the posted shop or import, if it may be changed now."""
    shop, import_id = posted("shop"), posted("import")
    if bool(shop) == bool(import_id):
        raise InputError(_("name either a shop or an import"))
    # A running crawl would add the shop again, and a running dedup would lose to the new run.
    site().jobs.check_idle()
    return {"shops": [shop]} if shop else {"imports": [import_id]}


def _changed(said: str, endpoint: str) -> ResponseReturnValue:
    site().expire()
    notice(said)
    return ("", 204) if is_api() else redirect(url_for(endpoint), 303)
