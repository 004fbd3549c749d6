"""Views that start crawls, imports and dedups, and that show, stop and repeat those jobs."""

from flask import Blueprint, abort, make_response, redirect, request, url_for
from flask.typing import ResponseReturnValue

from shopsift.crawler.seeds import split_seed_urls
from shopsift.errors import AddressError, BusyError, InputError
from shopsift.records import MEGABYTE
from shopsift.web.jobs.job import Job
from shopsift.web.jobs.tasks import crawl_job
from shopsift.web.language import _
from shopsift.web.replies import go_back, is_api, posted, reply
from shopsift.web.site import site
from shopsift.web.uploads.upload import MAX_UPLOAD_BYTES

views = Blueprint("jobs", __name__, url_prefix="/jobs")


@views.get("")
def jobs(urls: str = "", problem: str | None = None) -> ResponseReturnValue:
    recent = site().jobs.recent()
    begun = {job.upload for job in recent}
    return reply(
        "jobs.html",
        {"jobs": [job.row() for job in recent]},
        waiting=[each for each in site().uploads.all() if each.id not in begun],
        max_bytes=MAX_UPLOAD_BYTES,
        megabyte=MEGABYTE,
        urls=urls,
        problem=problem,
    )


@views.get("/<job_id>")
def job(job_id: str) -> ResponseReturnValue:
    found = _job_or_404(job_id)
    return reply("job.html", found.row(), can_repeat=site().jobs.can_repeat(found))


@views.post("/crawl")
def crawl() -> ResponseReturnValue:
    urls = posted("urls") or ""
    try:
        return job_reply(site().jobs.start(crawl_job(split_seed_urls(urls))))
    except (AddressError, InputError, BusyError) as error:
        if is_api():
            raise
        page = make_response(jobs(urls, str(error)))
        return page, 409 if isinstance(error, BusyError) else 400


@views.post("/dedup")
def dedup() -> ResponseReturnValue:
    started = site().jobs.dedup()
    return go_back() if request.form.get("back") and not is_api() else job_reply(started)


@views.post("/<job_id>/stop")
def stop(job_id: str) -> ResponseReturnValue:
    site().jobs.stop(found := _job_or_404(job_id))
    return job_reply(found)


@views.post("/<job_id>/continue")
def continue_(job_id: str) -> ResponseReturnValue:
    return job_reply(site().jobs.resume(_job_or_404(job_id)))


@views.post("/<job_id>/retry")
def retry(job_id: str) -> ResponseReturnValue:
    return job_reply(site().jobs.repeat(_job_or_404(job_id)))


def job_reply(job: Job) -> ResponseReturnValue:
    """Answer with the job: as JSON with status 202, or with a redirect to its page."""
    url = url_for(f"{'api' if is_api() else 'web'}.jobs.job", job_id=job.id)
    return (job.row(), 202, {"Location": url}) if is_api() else redirect(url, 303)


def _job_or_404(job_id: str) -> Job:
    found = next((job for job in site().jobs.recent() if job.id == job_id), None)
    return found or abort(404, _("There is no such job. Only the last 20 are kept."))
