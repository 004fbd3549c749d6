"""A job's record: what it is to do, how far it has come, and how it went."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shopsift.errors import StoreError
from shopsift.records import as_row, now
from shopsift.store.folder import new_id
from shopsift.store.fs.atomic import listing, read_json, write_json, writing_to
from shopsift.text import as_text, printable
from shopsift.web.advice import without_commands

# A command begins a line of progress with this character, and a shop's verdict with two of them.
MARK = "\x1e"
# Each outcome has one of the four coarser states, for programs that ask only whether all is well.
_STATES = {
    "running": "running",
    "done": "done",
    "warnings": "done",
    "partial": "failed",
    "failed": "failed",
    "stopped": "stopped",
    "interrupted": "stopped",
}
_STEPS = {"crawl": "Crawling", "import": "Importing", "dedup": "Matching", "report": "Sending news"}
URLS_FILE = "shops.txt"
_MAX_LINES = 200
_IMPORT_SUMMARY = re.compile(r": (?P<offers>[\d,]+) offers? of [\d,]+ shops?(?P<rest>(?:, .+)?)$")


@dataclass(kw_only=True)
class Job:
    """A few commands that run in turn."""

    title: str
    # Each step is a command's words, without the options that the server adds.
    steps: list[list[str]]
    # These are the addresses to crawl. They are not saved with the rest, as one may hold a key.
    urls: list[str] = field(default_factory=list)
    # This is the id of the upload to import.
    upload: str | None = None
    id: str = field(default_factory=new_id)
    started_at: str = field(default_factory=lambda: as_text(now()))
    ended_at: str | None = None
    outcome: str = "running"
    steps_ended: int = 0
    has_failed_step: bool = False
    has_imported: bool = False
    has_flawed_import: bool = False
    status: str = ""
    lines: list[str] = field(default_factory=list)
    shops: list[dict[str, Any]] = field(default_factory=list)

    @property
    def state(self) -> str:
        return _STATES[self.outcome]

    @property
    def step(self) -> str:
        """What the job is doing now."""
        left = self.steps[self.steps_ended :]
        return _STEPS[left[0][0]] if left and self.state == "running" else ""

    @property
    def needs_urls(self) -> bool:
        return any(f"--file={URLS_FILE}" in words for words in self.steps)

    def row(self) -> dict[str, Any]:
        names = ("id", "title", "started_at", "ended_at", "state", "outcome", "step", "status")
        lists = {"lines": list(self.lines), "shops": list(self.shops), "upload": self.upload}
        return {name: getattr(self, name) for name in names} | lists

    def take_line(self, line: str) -> None:
        """Take a line of the running command's output."""
        if line.startswith(MARK * 2):
            self.shops.append(_result_of(json.loads(line.lstrip(MARK))))
        elif line.startswith(MARK):
            self.status = line.lstrip(MARK)
        elif line:
            if summary := _IMPORT_SUMMARY.search(line):
                has_offers = summary["offers"] != "0"
                self.has_imported |= has_offers
                self.has_flawed_import |= not has_offers or "skipped" in summary["rest"]
            self.has_flawed_import |= ": already imported" in line
            self.lines = [*self.lines, without_commands(printable(line[:1000]))][-_MAX_LINES:]

    def outcome_at_the_end(self) -> str:
        """Return the outcome of a job whose steps have all ended."""
        results = {shop["result"] for shop in self.shops}
        if self.has_failed_step or "nothing" in results or results == {"moved"}:
            has_given = self.has_imported or results & {"complete", "incomplete"}
            return "partial" if has_given else "failed"
        return "warnings" if self.has_flawed_import or "incomplete" in results else "done"

    def save(self, folder: Path) -> None:
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            write_json(folder / f"{self.id}.json", as_row(self) | {"urls": []})


def saved_jobs(folder: Path) -> Iterator[Job]:
    """Yield the jobs, newest first. A damaged record is left out, as it holds no prices."""
    for path in reversed(listing(folder, "*.json")):
        try:
            job = Job(**read_json(path))
        except (StoreError, TypeError):
            continue
        if job.outcome in _STATES:
            yield job


def _result_of(verdict: dict[str, Any]) -> dict[str, Any]:
    """Sum up a shop's verdict."""
    note = verdict["problem"] or verdict["warning"]
    if verdict["offers"]:
        result = "complete" if verdict["complete"] and not note else "incomplete"
    elif "which is crawled" in (note or ""):
        result = "moved"
    else:
        result = "nothing"
    note = note and without_commands(note)
    return {"shop": verdict["shop"], "result": result, "offers": verdict["offers"], "note": note}
