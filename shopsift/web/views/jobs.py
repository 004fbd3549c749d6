"""Views that start crawls, imports and dedups, and that show and stop those jobs."""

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
    return reply("jobs.html", {"jobs": rows}, max_bytes=MAX_UPLOAD_BYTES, megabyte=MEGABYTE)


@views.get("/<job_id>")
def job(job_id: str) -> ResponseReturnValue:
    return reply("job.html", _job_or_404(job_id).row())


@views.post("/crawl")
def crawl() -> ResponseReturnValue:
    urls = split_seed_urls(posted("urls") or "")
    if not urls:
        raise InputError("name a shop, such as pood.ee")
    # A bad URL must be refused here, and not in the job.
    for url in urls:
        parse_seed(url)
    return _job_reply(site().jobs.crawl(urls))


@views.post("/import")
def import_() -> ResponseReturnValue:
    request.max_content_length = MAX_UPLOAD_BYTES + MEGABYTE
    files = [(it.filename, it.stream) for it in request.files.getlist("files") if it.filename]
    if not files:
        raise InputError("choose a file to import")
    shop = posted("shop")
    if shop and not (shop.isprintable() and len(shop) <= 200):
        raise InputError("a shop's name is one line of at most 200 characters")
    return _job_reply(site().jobs.import_(files, shop))


@views.post("/dedup")
def dedup() -> ResponseReturnValue:
    return _job_reply(site().jobs.dedup())


@views.post("/<job_id>/stop")
def stop(job_id: str) -> ResponseReturnValue:
    (found := _job_or_404(job_id)).stop()
    return _job_reply(found)


def _job_or_404(job_id: str) -> Job:
    found = next((job for job in list(site().jobs.kept) if job.id == job_id), None)
    return found or abort(404, "There is no such job. Jobs are forgotten when the server stops.")


def _job_reply(job: Job) -> ResponseReturnValue:
    """Answer with the job: as JSON with status 202, or with a redirect to its page."""
    url = url_for(".job", job_id=job.id)
    return (job.row(), 202, {"Location": url}) if is_api() else redirect(url, 303)
