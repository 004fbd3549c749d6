"""`shopsift crawl`."""

import gc
import logging
import math
import os
from pathlib import Path
from typing import Any

import click

from shopsift.cli.common import (
    FILE,
    Command,
    OneLineLog,
    language_option,
    options,
    rules_option,
    say,
    signature_from,
    signature_options,
    store_option,
)
from shopsift.errors import AddressError, InputError, ShopsiftError


def _settings(context: click.Context, _: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if not all(pair.partition("=")[:2]):
            raise click.BadParameter(f"{pair!r} is not SETTING=VALUE")
    return dict(pair.partition("=")[::2] for pair in pairs)


def _shard(context: click.Context, _: click.Parameter, text: str | None) -> str | None:
    if text is not None:
        from shopsift.crawler.seeds import parse_shard

        try:
            parse_shard(text)
        except InputError as error:
            raise click.BadParameter(str(error)) from error
    return text


manner_options = options(
    click.option(
        "--delay",
        type=click.FloatRange(0, 3600),
        metavar="S",
        help="The least time between requests to a shop. 0 turns our own throttling off."
        "  [default: 0.25, longer for a slow shop]",
    ),
    click.option("--contact", help="Your e-mail or web address, to add to the user agent."),
)
crawl_options = options(
    click.argument("urls", metavar="URL...", nargs=-1),
    click.option(
        "-f",
        "--file",
        type=FILE,
        help="A file of shops' addresses: one a line, or a column of a CSV file.",
    ),
    manner_options,
    click.option(
        "--max-pages", type=click.IntRange(1), metavar="N", help="Stop each shop after N pages."
    ),
    click.option(
        "--shard",
        metavar="I/N",
        callback=_shard,
        help="Crawl only the Ith of N parts of the shops, as one of N machines that share a store.",
    ),
    signature_options,
    language_option,
    rules_option,
    click.option(
        "-s",
        "--set",
        "settings",
        metavar="SETTING=VALUE",
        multiple=True,
        callback=_settings,
        help="A Scrapy or shopsift setting. May be repeated.",
    ),
)


@click.command(cls=Command)
@crawl_options
@store_option()
def crawl(**arguments: Any) -> None:
    """Crawl shops into the store.

    A URL may be a bare pood.ee. If the command is stopped, run it again to go on.
    """
    crawl_shops(**arguments)


def crawl_shops(
    *,
    urls: tuple[str, ...],
    store: str,
    file: Path | None = None,
    delay: float | None = None,
    max_pages: int | None = None,
    shard: str | None = None,
    signature: str | None = None,
    distance: int | None = None,
    contact: str | None = None,
    languages: tuple[str, ...] = (),
    rules: Path | None = None,
    settings: dict[str, str] | None = None,
) -> None:
    """Crawl and print the verdicts. Fail if it is interrupted, or if no shop gives a page."""
    addresses = _addresses(urls, file)
    if delay is not None and math.isnan(delay):
        raise click.UsageError("--delay must be a number of seconds")

    # A crawl multiplies no matrices, and numpy's threads would spin as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # Until all is loaded, there is nothing to collect.
    signature_from(signature, distance)
    from shopsift.cli.progress import showing_progress
    from shopsift.crawler.shops.process import CrawlProcess
    from shopsift.crawler.shops.verdicts import describe

    chosen: dict[str, Any] = {
        "SHOPSIFT_MAX_PAGES": max_pages,
        "SHOPSIFT_SHARD": shard,
        "SHOPSIFT_CONTACT": contact,
        "SHOPSIFT_SIGNATURE": signature,
        "SHOPSIFT_DISTANCE": distance,
        "SHOPSIFT_LANGUAGES": languages or None,
        "SHOPSIFT_RULES_FILE": rules,
    }
    chosen = {name: value for name, value in chosen.items() if value is not None} | (settings or {})
    debug = click.get_current_context().meta.get("debug", False)
    scrapy_log = debug or "LOG_LEVEL" in chosen or "LOG_FILE" in chosen
    process = CrawlProcess(
        {"LOG_LEVEL": "DEBUG" if debug else "INFO", **chosen, "SHOPSIFT_STORE": store},
        delay=delay,
        scrapy_log=scrapy_log,
    )
    if not scrapy_log:
        logging.root.addHandler(OneLineLog(logging.INFO))
        logging.root.setLevel(logging.INFO)
        logging.getLogger("scrapy").setLevel(logging.ERROR)
        # What Twisted says of a connection is in the verdict too.
        logging.getLogger("twisted").disabled = True
    with showing_progress(process.progress):
        verdicts = process.run(addresses)
    for verdict in verdicts:
        say("\n".join(describe(verdict)))
    if not process.finished:
        raise ShopsiftError("the crawl was stopped: run the same command to go on")
    if not verdicts:
        say("None of the shops is in this shard.")
    elif not any(verdict.pages for verdict in verdicts):
        raise click.exceptions.Exit(1)


def _addresses(urls: tuple[str, ...], file: Path | None) -> list[str]:
    from shopsift.crawler.seeds import parse_seed, read_seed_urls, split_seed_urls

    if not urls and not file:
        raise click.UsageError("name a shop, such as pood.ee, or a file of them with --file")
    addresses = [address for url in urls for address in split_seed_urls(url) or [url]]
    for address in addresses:
        try:
            parse_seed(address)
        except AddressError as error:
            raise click.UsageError(str(error)) from error
    listed, complaints = read_seed_urls(file) if file else ([], [])
    for complaint in complaints:
        say(complaint)
    return addresses + listed
