"""Runs one job's steps.

Each step is the command that a user would type, in a process of its own. A process can start
Twisted's reactor only once, and this way nothing that a step does can end the server.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from shopsift.records import STATUS_MARK
from shopsift.store.folder import Store
from shopsift.store.runs import latest_run
from shopsift.store.segments.segment_files import committed
from shopsift.web.jobs.job import MARK, URLS_FILE, Job
from shopsift.web.uploads.upload import FILES, Uploads, shown_name

_SECONDS_BETWEEN_SAVES = 2


class Execution:
    """A job while this server runs it. Its record is kept in `folder`."""

    def __init__(self, job: Job, store: Store, folder: Path, crawl_flags: Sequence[str]) -> None:
        self.job, self.ended = job, threading.Event()
        self._store, self._folder, self._crawl_flags = store, folder, crawl_flags
        # Every job works at one path, as an import must know what came from that path last time.
        self._workplace = folder / "work"
        self._process: subprocess.Popen[str] | None = None
        self._stopped_as: str | None = None
        self._lock = threading.Lock()

    def stop(self, outcome: str) -> None:
        with self._lock:
            self._stopped_as = self._stopped_as or outcome
            if self._process and self._process.stdin:
                self._process.stdin.close()

    def run(self, uploads: Uploads) -> str:
        """Run the steps that have not ended, and return the job's outcome."""
        shutil.rmtree(self._workplace, ignore_errors=True)
        self._workplace.mkdir(mode=0o700, exist_ok=True)
        try:
            # The URLs go in a file, since Windows allows only a short command line.
            (self._workplace / URLS_FILE).write_text("\n".join(self.job.urls), encoding="utf-8")
            if self.job.upload:
                files = uploads.get(self.job.upload).files
                shutil.copytree(files, self._workplace / FILES, dirs_exist_ok=True)
            return self._run_steps()
        finally:
            shutil.rmtree(self._workplace, ignore_errors=True)

    def _run_steps(self) -> str:
        job, before = self.job, committed(self._store)
        is_continued = job.steps_ended > 0
        for words in job.steps[job.steps_ended :]:
            # After a failure that stored nothing, there is nothing to match.
            is_in_vain = job.has_failed_step and job.steps[job.steps_ended :] == [["dedup"]]
            if is_in_vain and not is_continued and committed(self._store) == before:
                break
            if words[0] == "crawl":
                job.shops = []
            has_succeeded = self._run_step(words)
            if self._stopped_as and not has_succeeded:
                return self._stopped_as
            job.has_failed_step |= not has_succeeded
            job.steps_ended, job.status = job.steps_ended + 1, ""
            job.save(self._folder)
        return job.outcome_at_the_end()

    def _run_step(self, words: list[str]) -> bool:
        command, *rest = words
        flags = [f"--store={self._store.root}", *(self._crawl_flags if command == "crawl" else ())]
        flags += _last_dedup_flags(self._store) if command == "dedup" else ()
        with self._lock:
            if self._stopped_as:
                return False
            self._process = process = self._start([command, *flags, *rest])
        saved_at = 0.0
        with process:
            for line in process.stdout or ():
                self.job.take_line(shown_name(line.rstrip(" \r\n")))
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    self.job.save(self._folder)
                    saved_at = time.monotonic()
            # Leaving the block closes the input, which would stop a command that is just ending.
            return process.wait() == 0

    def _start(self, words: Sequence[str]) -> "subprocess.Popen[str]":
        python = [sys.executable, "-P", "-m"]
        supervisor = [*python, "shopsift.web.jobs.supervisor", str(self._folder / "step.lock")]
        # The first two variables could otherwise make Rich take the pipe for a terminal.
        overrides = {"FORCE_COLOR": "", "TTY_INTERACTIVE": "0", "PYTHONIOENCODING": "utf-8"}
        return subprocess.Popen(
            [*supervisor, *python, "shopsift", *words],
            cwd=self._workplace,
            env=os.environ | overrides | {STATUS_MARK: MARK},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )


def _last_dedup_flags(store: Store) -> list[str]:
    """Return the last run's options.

    With other options, the page would undo what the user's own nightly job does.
    """
    run = latest_run(store)
    options = dict(run.manifest().get("options", {})) if run else {}
    passes = [f"--extra-pass={each}" for each in options.pop("extra_passes", ())]
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value)
    return [*flags, *passes]
