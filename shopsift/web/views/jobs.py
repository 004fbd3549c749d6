"""Adding shops and files, and watching the work."""

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from shopsift.crawler.seeds import parse_seed, split_seed_urls
from shopsift.errors import InputError
from shopsift.records import MEGABYTE
from shopsift.web.jobs import MAX_UPLOAD_BYTES, Job
from shopsift.web.replies import is_api, posted, reply
from shopsift.web.site import site

views = Blueprint("jobs", __name__, url_prefix="/jobs")


@views.get("")
def jobs() -> ResponseReturnValue:
    rows = [job.row() for job in list(site().jobs.kept)]
    return reply("jobs.html", {"jobs": rows}, most_bytes=MAX_UPLOAD_BYTES, megabyte=MEGABYTE)


@views.get("/<job_id>")
def job(job_id: str) -> ResponseReturnValue:
    return reply("job.html", _named(job_id).row())


@views.post("/crawl")
def crawl() -> ResponseReturnValue:
    addresses = split_seed_urls(posted("urls") or "")
    if not addresses:
        raise InputError("name a shop, such as pood.ee")
    for address in addresses:
        parse_seed(address)
    return _begun(site().jobs.crawl(addresses))


@views.post("/import")
def import_() -> ResponseReturnValue:
    request.max_content_length = MAX_UPLOAD_BYTES + MEGABYTE
    files = [(it.filename, it.stream) for it in request.files.getlist("files") if it.filename]
    if not files:
        raise InputError("choose a file to import")
    shop = posted("shop")
    if shop and not (shop.isprintable() and len(shop) <= 200):
        raise InputError("a shop's name is one line of at most 200 characters")
    return _begun(site().jobs.import_(files, shop))


@views.post("/dedup")
def dedup() -> ResponseReturnValue:
    return _begun(site().jobs.dedup())


@views.post("/<job_id>/stop")
def stop(job_id: str) -> ResponseReturnValue:
    (found := _named(job_id)).stop()
    return _begun(found)


def _named(job_id: str) -> Job:
    found = next((job for job in list(site().jobs.kept) if job.id == job_id), None)
    return found or abort(404, "There is no such job. Jobs are forgotten when the server stops.")


def _begun(job: Job) -> ResponseReturnValue:
    address = url_for(".job", job_id=job.id)
    return (job.row(), 202, {"Location": address}) if is_api() else redirect(address, 303)
