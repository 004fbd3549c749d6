"""The `shopsift crawl` command, which crawls shops into the store."""

import gc
import math
import os
import re
import time
from pathlib import Path
from typing import Any

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.crawl_setup import night_of, process_for
from shopsift.cli.shared.messages import STARTS_ANEW, say
from shopsift.cli.shared.options import (
    FILE_PATH,
    language_option,
    options,
    rules_option,
    signature_from,
    signature_options,
    store_option,
)
from shopsift.errors import AddressError, InputError, ShopsiftError
from shopsift.records import Verdict
from shopsift.store.folder import Store
from shopsift.text import printable

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = re.compile(
    r"([0-9]{1,9}(?:\.[0-9]+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?) ?"
)


def parse_settings(
    context: click.Context, _: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    for pair in pairs:
        if not all(pair.partition("=")[:2]):
            raise click.BadParameter(f"{pair!r} is not SETTING=VALUE")
    return dict(pair.partition("=")[::2] for pair in pairs)


def _parse_duration(context: click.Context, _: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    written = text.lower().replace(",", ".").strip()
    seconds = sum(float(n) * _SECONDS[unit[0]] for n, unit in _DURATION_PART.findall(written))
    if _DURATION_PART.sub("", written) or not seconds:
        raise click.BadParameter(f"{text!r} is not a duration such as 90s, 45m, 6h or 1h30m")
    return seconds


def check_shard(context: click.Context, _: click.Parameter, text: str | None) -> str | None:
    if text is not None:
        from shopsift.crawler.seeds import parse_shard

        try:
            parse_shard(text)
        except InputError as error:
            raise click.BadParameter(str(error)) from error
    return text


settings_option = click.option(
    "-s",
    "--set",
    "settings",
    metavar="SETTING=VALUE",
    multiple=True,
    callback=parse_settings,
    help="A Scrapy or shopsift setting. May be repeated.",
)
politeness_options = options(
    click.option(
        "--delay",
        type=click.FloatRange(0, 3600),
        metavar="S",
        help="The least seconds between requests to a shop. 0 turns shopsift's throttling off."
        "  [default: 0.25, longer for a slow shop]",
    ),
    click.option("--contact", help="Your e-mail or web address, to add to the user agent."),
)
crawl_options = options(
    click.argument("urls", metavar="[URL]...", nargs=-1),
    click.option(
        "-f",
        "--file",
        type=FILE_PATH,
        help="A file of shops' URLs: one a line, or a column of a CSV file.",
    ),
    click.option(
        "--shop",
        "shops",
        metavar="NAME",
        multiple=True,
        help="Crawl this known shop as it was added. May be repeated.",
    ),
    politeness_options,
    click.option(
        "--max-pages", type=click.IntRange(1), metavar="N", help="Stop each shop after N pages."
    ),
    click.option(
        "--max-time",
        metavar="DURATION",
        callback=_parse_duration,
        help="End the crawl within this time, such as 90s, 45m or 6h. The next crawl goes on with"
        " what is oldest.",
    ),
    click.option(
        "--only",
        is_flag=True,
        help="Fetch only these URLs: a product's page, or a listing with all its products.",
    ),
    click.option(
        "--no-browser", is_flag=True, help="Never start a browser, even for a shop that needs one."
    ),
    click.option(
        "--shard",
        metavar="I/N",
        callback=check_shard,
        help="Crawl only the Ith of N parts of the shops, as one of N machines that share a store.",
    ),
    signature_options,
    language_option,
    rules_option,
    settings_option,
)


@click.command(cls=Command)
@crawl_options
@store_option()
def crawl(**arguments: Any) -> None:
    """Crawl shops into the store.

    A URL may be a bare domain, such as pood.ee, or the address of a shop's feed. Without one, every
    shop that the store knows is crawled, with the options that it was added with. If the command is
    stopped, run it again to resume.
    """
    crawl_shops(**arguments)


def crawl_shops(
    *,
    urls: tuple[str, ...],
    store: str,
    file: Path | None = None,
    shops: tuple[str, ...] = (),
    max_time: float | None = None,
    only: bool = False,
    shard: str | None = None,
    **arguments: Any,
) -> None:
    """Crawl and print the verdicts. Fail if it is interrupted, or if no shop gives a page.

    The other `arguments` are the options that a shop keeps.
    """
    began, seeds = time.monotonic(), _seed_urls(urls, file)
    given = {name: value for name, value in arguments.items() if _is_given(value)}
    if math.isnan(given.get("delay", 0)):
        raise click.UsageError("--delay must be a number of seconds")
    if seeds and shops:
        raise click.UsageError("give either addresses or --shop, and not both")
    if only and not seeds:
        raise click.UsageError("--only needs the addresses of products or listings")

    # OpenBLAS's threads would burn CPU while numpy loads, and a crawl multiplies no matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # Imports leave nothing to collect. The crawl turns the collector on again.
    signature_from(given.get("signature"), given.get("distance"))  # A bad one is a usage error.
    from shopsift.cli.shared.progress import showing_progress
    from shopsift.crawler.known_shops import Addition, Batch

    batches, verdicts = [Batch(given, only, seeds)], list[Verdict]()
    if not seeds:
        batches, verdicts = night_of(store, given, shops)
    # Loading the crawler has taken some of the time.
    max_time = max_time and max(max_time - (time.monotonic() - began), max_time / 2)
    shared = {"SHOPSIFT_MAX_TIME": max_time, "SHOPSIFT_SHARD": shard}
    process = process_for(store, batches, shared, given.get("settings", {}))
    addition = Addition(Store(store, create=True), batches[0]) if seeds else None
    for shop in addition.started_anew if addition else ():
        say(printable(f"{shop} {STARTS_ANEW}"))
    with showing_progress(process.progress):
        verdicts += process.run() if batches else []
    if addition and process.finished:
        addition.settle(verdicts)
    _report(verdicts, is_finished=process.finished)


def _report(verdicts: list[Verdict], *, is_finished: bool) -> None:
    from shopsift.cli.shared.progress import tell_the_page
    from shopsift.crawler.shops.verdicts import describe

    for verdict in verdicts:
        if not tell_the_page(verdict):
            say("\n".join(describe(verdict)))
    if not is_finished:
        raise ShopsiftError("the crawl was stopped: run the same command to go on")
    if not verdicts:
        say("None of the shops is in this shard.")
    elif not any(verdict.pages or verdict.offers for verdict in verdicts):
        raise click.exceptions.Exit(1)


def _is_given(value: object) -> bool:
    return value is not False and value not in (None, (), {})


def _seed_urls(urls: tuple[str, ...], file: Path | None) -> list[str]:
    """Return the arguments' URLs and the file's. A bad argument fails; a bad line is skipped."""
    from shopsift.crawler.seeds import parse_seed, read_seed_urls, split_seed_urls

    seeds = [seed for url in urls for seed in split_seed_urls(url) or [url]]
    for seed in seeds:
        try:
            parse_seed(seed)
        except AddressError as error:
            raise click.UsageError(str(error)) from error
    listed, complaints = read_seed_urls(file) if file else ([], [])
    for complaint in complaints:
        say(complaint)
    return seeds + listed
