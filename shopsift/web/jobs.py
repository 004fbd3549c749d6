"""Runs the crawls, imports and dedups that are started from the web page.

Each step is the command that a user would type, in a process of its own. A process can start
Twisted's reactor only once, and this way nothing that a step does can end the server.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from shopsift.errors import BusyError, InputError, ShopsiftError, first_line
from shopsift.records import MEGABYTE, STATUS_MARK, now
from shopsift.store.folder import Store, new_id
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.runs import latest_run
from shopsift.store.segments.segment_files import committed
from shopsift.text import plural, printable

MAX_UPLOAD_BYTES = 512 * MEGABYTE
_MAX_JOBS, _MAX_LINES, _SECONDS_TO_STOP = 20, 200, 15
# A step begins each line of progress with this character, to tell it from other output.
_PROGRESS_MARK = "\x1e"
# The uploads' folder has no valid module name, so that Python can never import an uploaded file.
_UPLOADS = "up-loaded"
_STEPS = {"crawl": "Crawling", "import": "Importing", "dedup": "Matching"}


class Job:
    """A few commands that run in turn, with their state and their latest output."""

    def __init__(self, title: str) -> None:
        self.id, self.title, self.started_at = new_id(), title, now()
        # The state is running, done, failed or stopped.
        self.state = "running"
        self.step = self.status = ""
        self.lines = deque[str](maxlen=_MAX_LINES)
        self.ended = threading.Event()
        self._process: subprocess.Popen[str] | None = None
        self._is_stopped, self._lock = False, threading.Lock()

    def row(self) -> dict[str, Any]:
        names = ("id", "title", "started_at", "state", "step", "status")
        return {name: getattr(self, name) for name in names} | {"lines": list(self.lines)}

    def stop(self) -> None:
        with self._lock, suppress(OSError):
            self._is_stopped = True
            if self._process and self._process.poll() is None:
                if sys.platform == "win32":
                    self._process.terminate()
                else:
                    os.killpg(self._process.pid, signal.SIGTERM)  # This ends its workers too.

    def run(self, steps: Sequence[Sequence[str]], folder: Path, store: Store) -> str:
        """Run the steps, and return the state that the job ends in.

        If a step fails after it has stored something, the dedup that follows it still runs.
        """
        state, before = "done", committed(store)
        for words in steps:
            if state == "failed" and committed(store) == before:
                break
            self.step, self.status = _STEPS[words[0]], ""
            with self._lock:
                if self._is_stopped:
                    return "stopped"
                self._process = _start(words, folder)
            with self._process as process:
                for line in process.stdout or ():
                    self._take_line(line.rstrip().replace(f"{_UPLOADS}{os.sep}", ""))
            if process.returncode:
                state = "stopped" if self._is_stopped else "failed"
        return state

    def _take_line(self, line: str) -> None:
        if line.startswith(_PROGRESS_MARK):
            self.status = line.removeprefix(_PROGRESS_MARK)
        elif line:
            self.lines.append(printable(line[:1000]))


class Jobs:
    """The recent jobs, of which one runs at a time.

    Every job ends with a dedup, and then `changed` is called. Starting a job while another runs
    raises `BusyError`.
    """

    def __init__(
        self, store: Store, crawl_flags: Sequence[str], changed: Callable[[], None]
    ) -> None:
        self._store, self._crawl_flags, self._changed = store, crawl_flags, changed
        # The newest job comes first.
        self.kept = deque[Job](maxlen=_MAX_JOBS)
        self._lock = threading.Lock()

    @property
    def running(self) -> Job | None:
        return self.kept[0] if self.kept and self.kept[0].state == "running" else None

    def crawl(self, urls: Sequence[str]) -> Job:
        def prepare(folder: Path) -> list[str]:
            # The URLs go in a file, since Windows allows only a short command line.
            (folder / "shops.txt").write_text("\n".join(urls), encoding="utf-8")
            return ["crawl", *self._crawl_flags, "--file=shops.txt"]

        return self._begin(f"Crawl {_first_of(urls)}", prepare)

    def import_(self, files: Sequence[tuple[str, IO[bytes]]], shop: str | None) -> Job:
        names = [_file_name(name) for name, _ in files]
        if len({name.casefold() for name in names}) < len(names):
            raise InputError("two of the files have one name: rename one")

        def prepare(folder: Path) -> list[str]:
            (folder / _UPLOADS).mkdir()
            for name, (_, content) in zip(names, files, strict=True):
                with (folder / _UPLOADS / name).open("wb") as file:
                    shutil.copyfileobj(content, file)
            paths = (str(Path(_UPLOADS, name)) for name in names)
            return ["import", *[f"--shop={shop}"] * bool(shop), *paths]

        return self._begin(f"Import {_first_of(names)}", prepare)

    def dedup(self) -> Job:
        return self._begin("Update the catalogue", lambda _: [])

    def close(self) -> None:
        if job := self.running:
            job.stop()
            job.ended.wait(_SECONDS_TO_STOP)

    def _begin(self, title: str, prepare: Callable[[Path], list[str]]) -> Job:
        """Start a job in a thread.

        `prepare` writes the job's input into a scratch folder, and returns the command to run
        before the dedup, if any.
        """
        with self._lock, scratch_errors():
            if self.running:
                raise BusyError(f"“{self.running.title}” is still running: wait for it, or stop it")
            folder = tempfile.TemporaryDirectory(prefix="shopsift-", ignore_cleanup_errors=True)
            steps = filter(None, (prepare(Path(folder.name)), _dedup_as_before(self._store)))
            commands = [[*words, f"--store={self._store.root}"] for words in steps]
            self.kept.appendleft(job := Job(title))
        threading.Thread(target=self._work, args=(job, commands, folder), daemon=True).start()
        return job

    def _work(
        self, job: Job, steps: list[list[str]], folder: tempfile.TemporaryDirectory[str]
    ) -> None:
        state = "failed"
        try:
            with folder as path:
                state = job.run(steps, Path(path), self._store)
        except (OSError, ValueError, ShopsiftError) as error:
            job.lines.append(f"Error: {first_line(error)}")
        finally:
            self._changed()
            job.state, job.step, job.status = state, "", ""
            job.ended.set()


def _start(words: Sequence[str], folder: Path) -> "subprocess.Popen[str]":
    # The first two variables could otherwise make Rich take the pipe for a terminal.
    overrides = {"FORCE_COLOR": "", "TTY_INTERACTIVE": "0", "PYTHONIOENCODING": "utf-8"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "shopsift", *words],
        cwd=folder,
        env=os.environ | overrides | {STATUS_MARK: _PROGRESS_MARK},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    )


def _dedup_as_before(store: Store) -> list[str]:
    """Return a dedup command with the last run's options.

    With other options, the page would undo what the user's own nightly job does.
    """
    run = latest_run(store)
    options = dict(run.manifest().get("options", {})) if run else {}
    passes = [f"--extra-pass={each}" for each in options.pop("extra_passes", ())]
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value)
    return ["dedup", *flags, *passes]


def _file_name(given: str) -> str:
    """Return a safe name for an uploaded file.

    As much of it as possible is kept, since its extension gives the format and its stem may name
    the shop.
    """
    name = re.sub(r'[<>:"|?*]', "_", printable(PureWindowsPath(given).name)).strip(". ")
    return name.encode()[-200:].decode(errors="ignore") or "file"


def _first_of(names: Sequence[str]) -> str:
    return names[0][:100] + f" and {plural(len(names) - 1, 'other')}" * (len(names) > 1)
