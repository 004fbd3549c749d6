"""The `shopsift serve` command, which serves the web page and its JSON API."""

from pathlib import Path

import click

from shopsift.cli.crawl import politeness_options
from shopsift.cli.search import log_option
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import FILE_PATH, store_option
from shopsift.cli.shared.secret_files import read_secret
from shopsift.errors import InputError
from shopsift.store.folder import Store

_TOKEN_VARIABLE = "SHOPSIFT_TOKEN"
_MIN_TOKEN_LENGTH = 16


@click.command(cls=Command)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs a token.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=8765,
    show_default=True,
    help="The port to listen on. 0 takes a free one.",
)
@click.option(
    "--token-file",
    type=FILE_PATH,
    help=f"A file with the token that visitors must give. Or set {_TOKEN_VARIABLE}.",
)
@log_option
@politeness_options
@store_option()
def serve(
    host: str,
    port: int,
    token_file: Path | None,
    no_log: bool,
    delay: float | None,
    contact: str | None,
    store: str,
) -> None:
    """Read the report, search, review, and keep the shops fresh in a browser.

    The same data is a JSON API under /api. --delay and --contact are for the crawls that are
    started from the page, or by its nightly schedule.
    """
    from shopsift.web.app import make_app
    from shopsift.web.security import is_loopback
    from shopsift.web.server import listening, serve_for_ever
    from shopsift.web.site import Site

    token, host = _read_token(token_file), host.strip("[]")
    if not token and not is_loopback(host):
        raise click.UsageError(
            f"other machines can reach {host or 'that'}, so it needs a token:"
            f" give --token-file, or set {_TOKEN_VARIABLE}"
        )
    politeness = {"delay": delay, "contact": contact}
    flags = [f"--{name}={value}" for name, value in politeness.items() if value is not None]
    with (
        listening(host, port) as (socket, address),
        Site(Store(store, create=True), logs=not no_log, crawl_flags=flags) as site,
    ):
        app = make_app(site, token)
        if click.get_current_context().meta.get("debug"):
            app.logger.setLevel("DEBUG")
        say(f"Serving {store} at {address} (Ctrl-C stops)")
        serve_for_ever(app, socket)


def _read_token(path: Path | None) -> str | None:
    found = read_secret(path, _TOKEN_VARIABLE)
    if found is None:
        return None
    token = found.decode(errors="replace")
    if not (token.isascii() and token.isprintable() and len(token) >= _MIN_TOKEN_LENGTH):
        raise InputError(f"a token is one line of at least {_MIN_TOKEN_LENGTH} ASCII characters")
    return token
