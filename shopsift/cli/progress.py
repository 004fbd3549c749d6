"""A crawl's progress: a live table on a terminal, and a line now and then elsewhere."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from shopsift.cli.common import say
from shopsift.crawler.process import Progress

_SECONDS_BETWEEN_LINES = 10
_MOST_ROWS = 12


@contextmanager
def showing_progress(progress: Callable[[], Progress]) -> Iterator[None]:
    console = Console(stderr=True)
    if console.is_interactive:
        with Live(
            console=console,
            get_renderable=lambda: _table(progress()),
            transient=True,
            redirect_stdout=False,
        ):
            yield
        return
    done = threading.Event()

    def report() -> None:
        while not done.wait(_SECONDS_BETWEEN_LINES):
            say(_line(progress()))

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _table(progress: Progress) -> Table:
    table = Table("shop", "", box=None, caption_justify="left")
    table.caption = (
        f"{progress.ended} of {progress.total} shops done. Ctrl-C stops; nothing is lost."
    )
    for heading in ("pages", "offers", "to fetch"):
        table.add_column(heading, justify="right")
    for shop in progress.active[:_MOST_ROWS]:
        bar = ProgressBar(total=shop.pages + shop.pending or 1, completed=shop.pages, width=24)
        table.add_row(Text(shop.shop), bar, *(f"{count:,}" for count in shop[1:]))
    return table


def _line(progress: Progress) -> str:
    shops = [
        f"{shop.shop}: {shop.pages:,} pages, {shop.offers:,} offers, {shop.pending:,} to fetch"
        for shop in progress.active[:3]
    ]
    if len(progress.active) > len(shops):
        shops.append(f"{len(progress.active) - len(shops)} more being crawled")
    return f"[{progress.ended} of {progress.total} shops done] {'; '.join(shops)}"
