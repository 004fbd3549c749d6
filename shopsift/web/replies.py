"""Helpers that read a request's arguments, and answer with a page, JSON or a file."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import pyarrow as pa
from flask import Response, abort, flash, g, jsonify, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.urls import iri_to_uri

from shopsift.errors import InputError
from shopsift.exports.writers import EXTENSIONS, write_file
from shopsift.records import MEGABYTE
from shopsift.store.fs.atomic import scratch_errors
from shopsift.web.language import API as API
from shopsift.web.language import _, whole_number
from shopsift.web.language import is_api as is_api

_PAGE_SIZE, _MAX_RESULTS, _MAX_OFFSET = 20, 1000, 10**9
# A notice travels in a cookie, which holds 4 kB.
_MAX_NOTICE_LENGTH = 500
_TYPES = {"csv": "text/csv", "tsv": "text/tab-separated-values", "json": "application/json"}


def reply(template: str, data: dict[str, Any], **for_page: Any) -> ResponseReturnValue:
    """Answer with `data` as JSON under `/api`, and else with the template.

    The template gets both `data` and `for_page`.
    """
    if is_api():
        return jsonify(data | {"up_to_date": "stale_reason" not in g})
    return render_template(template, **data, **for_page)


def notice(text: str, tone: str = "good") -> None:
    """Show the text once, on the next page. Its tone is "good", "warn" or "bad"."""
    if not is_api():
        flash(text[:_MAX_NOTICE_LENGTH], tone)


def go_back(default: str = "/") -> ResponseReturnValue:
    """Redirect to the form's `back` field, or else to the form's own page, if on this site."""
    origin, _slash, path = (request.referrer or "").partition("://")[2].partition("/")
    places = (request.form.get("back", ""), f"/{path}" if origin == request.host else "")
    return redirect(next(filter(is_local_path, places), default), 303)


def back_argument() -> str | None:
    """Return the page that the request's `back` argument names, if that is on this site."""
    return back if is_local_path(back := argument("back") or "") else None


def this_page(place: str | None = None) -> str:
    """Return the address of the page that is being shown, at the element whose id is `place`."""
    path = iri_to_uri(quote(request.path) + f"?{request.query_string.decode(errors='replace')}")
    return path.rstrip("?") + (f"#{place}" if place else "")


def is_local_path(path: str) -> bool:
    """Return whether the path stays on this site, so that a redirect to it is no open redirect."""
    is_plain = path.isprintable() and "\\" not in path and not path.startswith("//")
    return is_plain and path.startswith("/") and not urlsplit(path).netloc


def argument(name: str) -> str | None:
    return request.args.get(name, "").strip() or None


def number(name: str, default: int, maximum: int = _MAX_OFFSET) -> int:
    """Return a query argument as a whole number. Raise `InputError` if it is none, or too large."""
    text = argument(name) or str(default)
    if not (text.isdecimal() and len(text) < 20 and int(text) <= maximum):
        most = whole_number(maximum)
        raise InputError(
            _("%(name)s must be a whole number from 0 to %(most)s", name=name, most=most)
        )
    return int(text)


def pagination() -> dict[str, int]:
    """Return the request's `offset` and `limit`."""
    return {"offset": number("offset", 0), "limit": number("limit", _PAGE_SIZE, _MAX_RESULTS)}


def posted(name: str) -> str | None:
    """Return a field of the posted form or JSON object. A list of strings is joined as lines."""
    try:
        body = request.get_json(silent=True) if request.is_json else request.form
    except RecursionError:
        body = None
    if not isinstance(body, dict):
        raise InputError("the request's body is not a JSON object")
    value = body.get(name)
    texts = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(each, str) for each in texts):
        raise InputError(f"{name} must be text")
    # JSON may hold lone surrogates, which nothing could store.
    return "\n".join(texts).encode(errors="replace").decode().strip() or None


def download(table: pa.RecordBatchReader, name: str, extension: str) -> Response:
    """Answer with the table as a file."""
    return download_of(partial(write_file, table), name, extension)


def download_of(
    write: Callable[..., object], name: str, extension: str, *, also: tuple[str, ...] = ()
) -> Response:
    """Answer with the file that `write(path, separator=...)` makes. `also` has more extensions.

    The file is written whole before it is sent, so that a failure gives an error and not half a
    file.
    """
    if f".{extension}" not in (endings := (*EXTENSIONS, *also)):
        abort(404, _("The formats are %(formats)s.", formats=", ".join(endings)))
    separator = argument("separator") or ","
    if separator not in (",", ";"):
        raise InputError(_("separator must be , or ;"))
    with scratch_errors():
        folder = tempfile.TemporaryDirectory(prefix="shopsift-")
    write(path := Path(folder.name, f"{name}.{extension}"), separator=separator)

    def content() -> Iterator[bytes]:
        with folder, path.open("rb") as file:
            yield from iter(lambda: file.read(MEGABYTE), b"")

    headers = {
        "Content-Disposition": f"attachment; filename={path.name}",
        "Content-Length": str(path.stat().st_size),
    }
    return Response(content(), 200, headers, _TYPES.get(extension, "application/octet-stream"))
