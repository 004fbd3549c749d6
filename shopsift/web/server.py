"""Opens a listening socket, and serves the application on it with Waitress."""

import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import waitress
from flask import Flask

from shopsift.errors import InputError, first_line
from shopsift.records import MEGABYTE
from shopsift.web.uploads.upload import MAX_UPLOAD_BYTES


@contextmanager
def listening(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """Give a listening socket, and the URL at which a browser reaches it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        opened = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        cause = first_line(error).partition(" (while")[0]
        raise InputError(f"cannot listen on {host} port {port}: {cause}") from error
    with opened:
        name = f"[{host}]" if ":" in host else host
        yield opened, f"http://{name}:{opened.getsockname()[1]}/"


def serve_for_ever(app: Flask, opened: socket.socket) -> None:
    """Serve until Ctrl-C, SIGTERM or SIGHUP, and then return, so that a job can be stopped."""
    for name in ("SIGTERM", "SIGHUP"):
        # A signal that is ignored, as SIGHUP is under `nohup`, stays ignored.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    waitress.serve(
        app,
        sockets=[opened],
        threads=8,
        ident="shopsift",
        max_request_body_size=MAX_UPLOAD_BYTES + MEGABYTE,
    )
