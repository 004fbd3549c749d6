"""Reading a request, and answering it as a page or as JSON."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from flask import Response, abort, g, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from shopsift.errors import InputError
from shopsift.exports.writers import EXTENSIONS, write_file
from shopsift.records import MEGABYTE
from shopsift.store.fs.atomic import scratch_errors

API = "/api"
_PAGE_SIZE, _MOST_RESULTS, _FURTHEST = 20, 1000, 10**9
_TYPES = {"csv": "text/csv", "tsv": "text/tab-separated-values", "json": "application/json"}


def is_api() -> bool:
    return request.path == API or request.path.startswith(f"{API}/")


def reply(template: str, data: dict[str, Any], **for_page: Any) -> ResponseReturnValue:
    """The API gives `data`. The page shows it, with what else it needs to."""
    if is_api():
        return jsonify(data | {"up_to_date": "behind" not in g})
    return render_template(template, **data, **for_page)


def argument(name: str) -> str | None:
    return request.args.get(name, "").strip() or None


def number(name: str, default: int, most: int = _FURTHEST) -> int:
    text = argument(name) or str(default)
    if not (text.isdecimal() and len(text) < 20 and int(text) <= most):
        raise InputError(f"{name} must be a whole number from 0 to {most:,}")
    return int(text)


def span() -> dict[str, int]:
    return {"offset": number("offset", 0), "limit": number("limit", _PAGE_SIZE, _MOST_RESULTS)}


def posted(name: str) -> str | None:
    """A field of a form or of a JSON object. A list of texts is given as lines."""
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
    return "\n".join(texts).encode(errors="replace").decode().strip() or None


def download(table: pa.RecordBatchReader, name: str, ending: str) -> Response:
    """Written whole before it is sent, so that a failure is an error and not half a file."""
    if f".{ending}" not in EXTENSIONS:
        abort(404, f"The formats are {', '.join(EXTENSIONS)}.")
    separator = argument("separator") or ","
    if separator not in (",", ";"):
        raise InputError("separator must be , or ;")
    with scratch_errors():
        folder = tempfile.TemporaryDirectory(prefix="shopsift-")
    write_file(table, path := Path(folder.name, f"{name}.{ending}"), separator=separator)

    def content() -> Iterator[bytes]:
        with folder, path.open("rb") as file:
            yield from iter(lambda: file.read(MEGABYTE), b"")

    headers = {
        "Content-Disposition": f"attachment; filename={path.name}",
        "Content-Length": str(path.stat().st_size),
    }
    return Response(content(), 200, headers, _TYPES.get(ending, "application/octet-stream"))
