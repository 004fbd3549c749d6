"""Printing messages and log records for the user on stderr."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from shopsift.text import printable

STARTS_ANEW = "was removed, and starts anew; `shopsift restore` brings back its earlier history"
_HELD = ContextVar[list[str] | None]("held", default=None)


def say(message: str) -> None:
    """Print a message on stderr, so that stdout carries only data."""
    if (held := _HELD.get()) is not None:
        held.append(message)
        return
    # `click.echo` would bypass Rich's live progress display, and leave pieces of it on the screen.
    print(message, file=sys.stderr, flush=True)


@contextmanager
def holding_messages(held: list[str]) -> Iterator[None]:
    """Add what this thread says to a list, so that it can be printed in its turn."""
    before = _HELD.set(held)
    try:
        yield
    finally:
        _HELD.reset(before)


class OneLineLogHandler(logging.Handler):
    """Prints the first line of shopsift's log messages, and of other libraries' errors."""

    def emit(self, record: logging.LogRecord) -> None:
        # "shops" is the spider's own logger, whose messages the command prints by itself.
        ours = record.name.startswith("shopsift.")
        if record.levelno >= (logging.INFO if ours else logging.ERROR) and record.name != "shops":
            say(printable(record.getMessage().partition("\n")[0]))
