"""Views that take files, show how they would be read, take corrections, and import them."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from shopsift.errors import BusyError, InputError
from shopsift.importers.tables.columns import USER_FIELDS
from shopsift.records import MEGABYTE, as_row
from shopsift.store.own_shop import own_shop
from shopsift.store.shop_names import shop_names
from shopsift.web.advice import for_page
from shopsift.web.jobs.tasks import import_job
from shopsift.web.language import _
from shopsift.web.replies import is_api, notice, posted, reply
from shopsift.web.site import site
from shopsift.web.uploads.preview import options_of, preview_of_part, with_columns
from shopsift.web.uploads.upload import MAX_UPLOAD_BYTES, Part, Upload
from shopsift.web.views.jobs import job_reply

views = Blueprint("uploads", __name__)
_TEXTS, _SWITCHES = ("shop", "currency", "date", "decimal"), ("overrides_shop", "no_prices")


@views.post("/uploads")
def add() -> ResponseReturnValue:
    added = _posted_upload()
    url = url_for(".upload", upload_id=added.id)
    return (_described(added), 201, {"Location": url}) if is_api() else redirect(url, 303)


@views.post("/jobs/import")
def import_at_once() -> ResponseReturnValue:
    added = _posted_upload()
    # Without a preview there are no choices for each file, so one command imports them all.
    first = added.parts[0]
    added.parts = [replace(first, files=added.names)]
    try:
        added.save()
        return job_reply(site().jobs.start(import_job(added)))
    except BaseException:
        site().uploads.delete(added.id)
        raise


@views.get("/uploads/<upload_id>")
def upload(upload_id: str) -> ResponseReturnValue:
    described = _described(_upload_or_404(upload_id))
    shops, mine = shop_names(site().store), own_shop(site().store)
    return reply("upload.html", described, fields=USER_FIELDS, shops=shops, mine=mine)


@views.post("/uploads/<upload_id>")
def correct(upload_id: str) -> ResponseReturnValue:
    found = _corrected(upload_id)
    return _described(found) if is_api() else redirect(url_for(".upload", upload_id=found.id), 303)


@views.post("/uploads/<upload_id>/import")
def import_(upload_id: str) -> ResponseReturnValue:
    found, store = _corrected(upload_id), site().store
    try:
        previews = [preview_of_part(store, found.files, part) for part in found.parts]
        # One bad file among several does not hold the others back.
        if all(each.problem for each in previews):
            raise InputError(previews[0].problem)
        for number, (part, seen) in enumerate(zip(found.parts, previews, strict=True)):
            options_of(store, part)
            # A shop that was typed just now may bring the columns that were last chosen for it.
            if any(seen.columns.get(name, it) != it for name, it in _wanted(number).items()):
                raise InputError(_("the columns have changed, so look at them again"))
        return job_reply(site().jobs.start(import_job(found)))
    except (InputError, BusyError) as error:
        if is_api():
            raise
        notice(_("Nothing was imported: %(reason)s.", reason=for_page(str(error))), "bad")
        return redirect(url_for(".upload", upload_id=found.id), 303)


@views.post("/uploads/<upload_id>/discard")
def discard(upload_id: str) -> ResponseReturnValue:
    found, running = _upload_or_404(upload_id), site().jobs.running
    if running and running.upload == found.id:
        site().jobs.check_idle()
    site().uploads.delete(found.id)
    notice(_("The upload was discarded."))
    return ("", 204) if is_api() else redirect(url_for("web.jobs.jobs"), 303)


def _posted_upload() -> Upload:
    request.max_content_length = MAX_UPLOAD_BYTES + MEGABYTE
    files = [(it.filename, it.stream) for it in request.files.getlist("files") if it.filename]
    if not files:
        raise InputError("choose a file to import")
    given: dict[str, Any] = {name: text for name in _TEXTS if (text := posted(name))}
    options_of(site().store, Part(files=[], **given))
    return site().uploads.add(files, given)


def _upload_or_404(upload_id: str) -> Upload:
    if not site().uploads.has(upload_id):
        abort(404, _("That upload has been imported or discarded."))
    return site().uploads.get(upload_id)


def _described(upload: Upload) -> dict[str, Any]:
    parts = [
        as_row(part) | {"preview": as_row(preview_of_part(site().store, upload.files, part))}
        for part in upload.parts
    ]
    return {"id": upload.id, "parts": parts}


def _corrected(upload_id: str) -> Upload:
    """Return the upload, after saving the choices that the request brings."""
    found = _upload_or_404(upload_id)
    if request.is_json:
        found.parts = _parts_from_json(found)
    else:
        found.parts = [_part_from_form(found, number) for number in range(len(found.parts))]
    found.save()
    return found


def _part_from_form(upload: Upload, number: int) -> Part:
    part, prefix = upload.parts[number], f"{number}."
    if f"{prefix}shop" not in request.form:
        return part
    choices: dict[str, Any] = {name: posted(prefix + name) for name in _TEXTS}
    choices |= {name: prefix + name in request.form for name in _SWITCHES}
    if f"{prefix}is_mine" in request.form:
        choices["shop"] = own_shop(site().store)
    # The columns are compared with those that the form showed, and so before the other choices.
    return replace(with_columns(site().store, upload.files, part, _wanted(number)), **choices)


def _wanted(number: int) -> dict[str, str]:
    """Return the heading that the form has for each field of a part."""
    sent = {name: request.form.get(f"{number}.column.{name}") for name in USER_FIELDS}
    # A browser sends every line break as two characters, and a heading may have one.
    return {name: it.replace("\r\n", "\n") for name, it in sent.items() if it is not None}


def _parts_from_json(upload: Upload) -> list[Part]:
    """Return the parts with the request's changes. A bad one raises `InputError`."""
    posted("")  # This refuses a body that is no JSON object.
    changes = request.get_json().get("parts", [{}] * len(upload.parts))
    if not (isinstance(changes, list) and len(changes) == len(upload.parts)):
        raise InputError(f"parts must be a list of {len(upload.parts)}, one for each of the upload")
    kinds = dict.fromkeys(_TEXTS, str | None) | dict.fromkeys(_SWITCHES, bool) | {"columns": dict}
    for change in changes:
        if not isinstance(change, dict) or not all(
            isinstance(value, kinds.get(name, ())) for name, value in change.items()
        ):
            raise InputError(f"a part is an object of {', '.join(kinds)}, each of its own type")
        if not all(isinstance(heading, str) for heading in change.get("columns", {}).values()):
            raise InputError("a column's heading must be text")
    parts = [replace(part, **change) for part, change in zip(upload.parts, changes, strict=True)]
    for part in parts:
        options_of(site().store, part)
    return parts
