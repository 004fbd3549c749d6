"""Builds the Flask application, and turns errors into pages or JSON."""

import secrets
from datetime import datetime
from decimal import Decimal
from typing import Any

from flask import Blueprint, Flask, current_app, render_template, request
from flask.json.provider import DefaultJSONProvider
from flask.typing import ResponseReturnValue
from jinja2 import ChoiceLoader, PackageLoader, StrictUndefined
from werkzeug.exceptions import HTTPException, NotFound

from shopsift.errors import AddressError, BusyError, InputError, ShopsiftError, first_line
from shopsift.records import MEGABYTE
from shopsift.text import as_text
from shopsift.web.advice import for_page, without_commands
from shopsift.web.language import API, _, is_api, speak_languages
from shopsift.web.security import guard
from shopsift.web.site import Site
from shopsift.web.template_filters import FILTERS
from shopsift.web.uploads.upload import MAX_UPLOAD_BYTES
from shopsift.web.views import (
    jobs,
    join,
    product,
    removals,
    report,
    review,
    search,
    shops,
    uploads,
    watch,
)

_VIEWS = (report, watch, join, search, product, shops, removals, review, jobs, uploads)
_STATUSES = {InputError: 400, AddressError: 400, BusyError: 409}


class _Json(DefaultJSONProvider):
    """Writes prices and times in JSON as exports do."""

    ensure_ascii = sort_keys = False

    @staticmethod
    def default(value: Any) -> str:
        return as_text(value) if isinstance(value, Decimal | datetime) else value.isoformat()


def make_app(site: Site, token: str | None = None) -> Flask:
    """Return the application. With a `token`, every request must bring it or sign in with it."""
    app = Flask("shopsift.web")
    app.extensions["shopsift"], app.json = site, _Json(app)
    # Only the view that takes uploads raises this limit.
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = MEGABYTE
    # The session holds nothing but the notices for the next page.
    app.secret_key = secrets.token_bytes()
    app.config.update(SESSION_COOKIE_NAME="shopsift-notices", SESSION_COOKIE_SAMESITE="Lax")
    app.jinja_options = {
        "loader": ChoiceLoader([PackageLoader(f"shopsift.{it}") for it in ("web", "reports")]),
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters |= FILTERS | {"for_page": for_page}
    app.url_map.converters["shop"] = shops.ShopName
    speak_languages(app)
    app.context_processor(lambda: {"running": site.jobs.running})
    guard(app, token)
    for name, prefix in (("web", None), ("api", API)):
        parent = Blueprint(name, __name__, url_prefix=prefix)
        for module in _VIEWS:
            parent.register_blueprint(module.views)
        app.register_blueprint(parent)
    app.register_error_handler(Exception, _error_reply)
    return app


def _error_reply(error: Exception) -> ResponseReturnValue:
    headers = {}
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or ""
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
        if status == 404 and message == NotFound.description:
            message = _("There is nothing at this address.")
        elif status == 405:
            message = _("This address takes no %(method)s request.", method=request.method)
        elif status == 413:
            message = _(
                "A request's limit is 1 MB. An import's is %(size)s MB, in fewer than 1,000 files.",
                size=MAX_UPLOAD_BYTES // MEGABYTE,
            )
    elif isinstance(error, ShopsiftError | OSError):
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
        message = str(error)
    else:
        current_app.logger.error("A fault in shopsift", exc_info=error)
        cause = f"{type(error).__name__}: {first_line(error)}"
        status, message = 500, _("%(cause)s (a fault in shopsift)", cause=cause)
    if is_api():
        return {"error": without_commands(message)}, status, headers
    page = render_template("error.html", status=status, message=for_page(message))
    return page, status, headers
