"""Showing progress: a live display on a terminal, and a line at intervals elsewhere."""

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from shopsift.cli.shared.messages import say
from shopsift.records import STATUS_MARK, Verdict
from shopsift.text import printable

if TYPE_CHECKING:
    from shopsift.crawler.shops.process import Progress

_SECONDS_BETWEEN_LINES = 10
_MAX_ROWS = 12


def showing_progress(progress: Callable[[], "Progress"]) -> AbstractContextManager[None]:
    """Show a crawl's progress, with a row for each active shop."""
    return _showing(lambda: _table(progress()), lambda: _line(progress()))


def tell_the_page(verdict: Verdict) -> bool:
    """In a job of the web page, print a verdict for the page to show. Return whether it is one."""
    if mark := os.environ.get(STATUS_MARK, ""):
        names = ("shop", "offers", "complete", "problem", "warning")
        say(mark * 2 + json.dumps({name: getattr(verdict, name) for name in names}))
    return bool(mark)


def showing_status(status: Callable[[], tuple[str, float]]) -> AbstractContextManager[None]:
    """Show a progress bar. `status` returns its text, and the fraction that is done."""

    def bar() -> Table:
        text, share = status()
        row = Table.grid(padding=(0, 2))
        row.add_row(ProgressBar(total=1, completed=share, width=24), Text(printable(text)))
        return row

    return _showing(bar, lambda: printable("{} ({:.0%})".format(*status())))


def showing_activity(text: str) -> AbstractContextManager[None]:
    """Show a pulsing bar, for work whose length is not known in advance."""
    row = Table.grid(padding=(0, 2))
    row.add_row(ProgressBar(total=None, width=24), Text(text))
    return _showing(lambda: row, lambda: text)


@contextmanager
def _showing(renderable: Callable[[], Table], line: Callable[[], str]) -> Iterator[None]:
    console = Console(stderr=True)
    if console.is_interactive:
        with Live(
            console=console, get_renderable=renderable, transient=True, redirect_stdout=False
        ):
            yield
        return
    done = threading.Event()

    # A job that the web page starts marks its status lines, so that only the last one is shown.
    mark = os.environ.get(STATUS_MARK, "")

    def report() -> None:
        while not done.wait(1 if mark else _SECONDS_BETWEEN_LINES):
            say(mark + line())

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _table(progress: "Progress") -> Table:
    table = Table("shop", "", box=None, caption_justify="left")
    table.caption = (
        f"{progress.ended} of {progress.total} shops done. Ctrl-C stops; nothing is lost."
    )
    for heading in ("pages", "offers", "to fetch"):
        table.add_column(heading, justify="right")
    for shop in progress.active[:_MAX_ROWS]:
        bar = ProgressBar(total=shop.pages + shop.pending or 1, completed=shop.pages, width=24)
        table.add_row(Text(shop.shop), bar, *(f"{count:,}" for count in shop[1:]))
    return table


def _line(progress: "Progress") -> str:
    shops = [
        f"{shop.shop}: {shop.pages:,} pages, {shop.offers:,} offers, {shop.pending:,} to fetch"
        for shop in progress.active[:3]
    ]
    if len(progress.active) > len(shops):
        shops.append(f"{len(progress.active) - len(shops)} more being crawled")
    return f"[{progress.ended} of {progress.total} shops done] {'; '.join(shops)}"
