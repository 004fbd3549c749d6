"""Starts jobs one at a time, and keeps their records across restarts."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from shopsift.errors import BusyError, InputError, ShopsiftError, first_line
from shopsift.records import now
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import listing, writing_to
from shopsift.text import as_text
from shopsift.web.jobs.execution import Execution
from shopsift.web.jobs.job import Job, saved_jobs
from shopsift.web.jobs.supervisor import SECONDS_TO_STOP
from shopsift.web.uploads.upload import Uploads

_MAX_JOBS = 20


class Jobs:
    """The recent jobs. Starting one while another runs raises `BusyError`.

    `changed` is called when a job ends.
    """

    def __init__(
        self,
        store: Store,
        uploads: Uploads,
        crawl_flags: Sequence[str],
        changed: Callable[[], None],
    ) -> None:
        self._store, self._uploads = store, uploads
        self._crawl_flags, self._changed = crawl_flags, changed
        self._folder = store.server / "jobs"
        self._execution: Execution | None = None
        self._lock = threading.RLock()
        # A server holds this while its job runs. Another server on the same store so tells that
        # job from one whose server has died.
        self._turn = FileLock(self._folder / "turn.lock", thread_local=False)

    @property
    def running(self) -> Job | None:
        """The job that this server is running."""
        execution = self._execution
        return execution.job if execution else None

    def recent(self) -> list[Job]:
        """Return the jobs, newest first."""
        with self._lock:
            jobs, own = list(saved_jobs(self._folder)), self.running
            if not own and any(job.state == "running" for job in jobs):
                with suppress(Timeout), self._turn.acquire(blocking=False):
                    jobs = self._settled()
            return [own if own and own.id == job.id else job for job in jobs]

    def check_idle(self) -> None:
        if job := self.running:
            raise BusyError(f"“{job.title}” is still running: wait for it, or stop it")

    def start(self, job: Job) -> Job:
        """Run a job's remaining steps in a thread."""
        with self._lock, writing_to(self._folder):
            self.check_idle()
            try:
                self._turn.acquire(timeout=1)
            except Timeout:
                raise BusyError("another server is running a job on this store") from None
            try:
                self._settled()
                job.outcome, job.ended_at = "running", None
                self._keep(job)
            except BaseException:
                self._turn.release()
                raise
            self._execution = Execution(job, self._store, self._folder, self._crawl_flags)
            threading.Thread(target=self._work, args=(self._execution,), daemon=True).start()
        return job

    def dedup(self) -> Job:
        return self.start(Job(title="Update the catalogue", steps=[["dedup"]]))

    def can_repeat(self, job: Job) -> bool:
        """Return whether the job has ended, and what it needs is still there."""
        has_files = not job.upload or self._uploads.has(job.upload)
        has_urls = not job.needs_urls or self._urls_of(job.id).exists()
        return job.state != "running" and has_files and has_urls

    def resume(self, job: Job) -> Job:
        """Go on with a stopped job, from the step that it was in."""
        if job.state != "stopped":
            raise InputError("only a stopped job can be continued")
        return self.start(self._with_input(job))

    def repeat(self, job: Job) -> Job:
        """Start a new job with the same addresses, files and options."""
        job = self._with_input(job)
        return self.start(Job(title=job.title, steps=job.steps, urls=job.urls, upload=job.upload))

    def stop(self, job: Job) -> None:
        if (execution := self._execution) and execution.job.id == job.id:
            execution.stop("stopped")
        elif job.state == "running":
            raise BusyError("another server is running a job on this store")

    def wait(self, seconds: float | None = None) -> None:
        """Wait for the running job to end."""
        if execution := self._execution:
            execution.ended.wait(seconds)

    def close(self) -> None:
        if execution := self._execution:
            execution.stop("interrupted")
            self.wait(SECONDS_TO_STOP + 5)

    def _keep(self, job: Job) -> None:
        """Save a job that begins, and forget the oldest."""
        if job.urls:
            (path := self._urls_of(job.id)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.write_text("\n".join(job.urls), encoding="utf-8")
        job.save(self._folder)
        for record in listing(self._folder, "*.json")[:-_MAX_JOBS]:
            self._urls_of(record.stem).unlink(missing_ok=True)
            record.unlink()

    def _urls_of(self, job_id: str) -> Path:
        return self._store.secrets / ".jobs" / f"{job_id}.txt"

    def _with_input(self, job: Job) -> Job:
        self.check_idle()
        if job.state != "running" and not self.can_repeat(job):
            raise InputError("its files or addresses are no longer kept: add them again")
        if job.needs_urls:
            job.urls = self._urls_of(job.id).read_text(encoding="utf-8").split("\n")
        return job

    def _settled(self) -> list[Job]:
        """Return the jobs, after marking those whose server died. The caller has the turn."""
        jobs = list(saved_jobs(self._folder))
        for job in jobs:
            if job.state == "running":
                job.outcome, job.status = "interrupted", ""
                job.save(self._folder)
        return jobs

    def _work(self, execution: Execution) -> None:
        job, outcome = execution.job, "failed"
        try:
            outcome = execution.run(self._uploads)
        except (OSError, ValueError, ShopsiftError) as error:
            job.take_line(f"Error: {first_line(error)}")
        finally:
            self._changed()
            with self._lock:
                job.outcome, job.status, job.ended_at = outcome, "", as_text(now())
                # On a full disk the record stays as it was, and so the job can be continued.
                with suppress(ShopsiftError):
                    job.save(self._folder)
                if job.upload and outcome == "done":
                    self._uploads.delete(job.upload)
                self._execution = None
                self._turn.release()
            execution.ended.set()
