"""The `shopsift report` command, which sets one's own prices against the rivals'."""

import math
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import output_options, store_option
from shopsift.errors import InputError, ShopsiftError, StoreError
from shopsift.store.folder import Store
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.reports.morning.notification import Delivery


@click.command(cls=Command)
@click.option(
    "--mine",
    metavar="SHOP",
    help="Your own shop. The first that you name is remembered.  [default: that one]",
)
@click.option("--remember", is_flag=True, help="Remember --mine in place of the earlier own shop.")
@click.option(
    "--since",
    type=click.DateTime(["%Y-%m-%d", "%d.%m.%Y"]),
    metavar="DATE",
    help="List the changes from this day on.  [default: since the last report]",
)
@output_options(None, "Write this file, which may also be an .html page.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option(
    "--part",
    type=click.Choice(["products", "changes", "missing", "watched"]),
    default="products",
    show_default=True,
    help="The rows of JSON, CSV and Parquet. `missing` is what only rivals sell.",
)
@click.option(
    "--notify",
    "urls",
    metavar="URL",
    multiple=True,
    help="Send the news to this Apprise URL. May be repeated.  [default: $SHOPSIFT_NOTIFY]",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0),
    metavar="PERCENT",
    envvar="SHOPSIFT_NOTIFY_THRESHOLD",
    help="The least change of a price that is news.  [default: 2]",
)
@click.option("--only-news", is_flag=True, help="Send the news, and make no report.")
@store_option()
def report(
    mine: str | None,
    remember: bool,
    since: datetime | None,
    output: Path | None,
    separator: str,
    as_json: bool,
    part: str,
    urls: tuple[str, ...],
    threshold: float | None,
    only_news: bool,
    store: str,
) -> None:
    """Show where your prices stand against your rivals', and what has changed."""
    from shopsift.cli.shared.report_text import print_report
    from shopsift.exports.writers import check_target, write_json_lines
    from shopsift.reports.morning import files, news, notification
    from shopsift.reports.morning.market import read_market
    from shopsift.reports.morning.report import report_of
    from shopsift.reports.morning.sheets import warnings_of
    from shopsift.reports.morning.wording import Wording

    urls = urls or tuple(notification.urls_in_environment())
    if only_news and (output or as_json or since or not urls):
        raise click.UsageError("--only-news needs --notify, and takes no -o, --json or --since")
    if threshold is not None and math.isnan(threshold):
        raise click.UsageError("--threshold must be a number")
    if output:
        check_target(output, also=files.PAGE_EXTENSIONS)
    destinations = notification.destinations_of(urls) if urls else []
    opened = Store(store)
    market = read_market(opened, _own_shop(opened, mine, remember=remember))
    # The news goes first, so that a file that cannot be written does not hold it up.
    least = news.DEFAULT_THRESHOLD if threshold is None else threshold
    deliveries = notification.send_news(opened, market, destinations, least) if urls else []
    if not only_news:
        made = report_of(opened, market, since=since.date() if since else None)
        words = Wording(opened.calendar)
        if output:
            files.write_report(made, output, words, part=part, separator=separator)
            say(f"Wrote the report on {plural(len(made.products), 'product')} to {output}")
        if as_json:
            write_json_lines(iter(files.rows_of(made, part)), sys.stdout.buffer)
            sys.stdout.flush()
        elif not output:
            print_report(made, words)
        for warning in warnings_of(made, words):
            say(printable(warning))
    _tell_of(deliveries)


def _own_shop(store: Store, typed: str | None, *, remember: bool) -> str | None:
    """Return the shop that was named or is remembered. With a watch list, there may be none."""
    from contextlib import suppress

    from shopsift.importers.lists.mending import choose_own_shop
    from shopsift.store.own_shop import own_shop
    from shopsift.store.runs import latest_run
    from shopsift.store.shop_names import find_shop
    from shopsift.store.watch_list import read_watch_list

    known = own_shop(store)
    if not (name := typed or known) and read_watch_list(store).is_empty:
        raise InputError("name your own shop with --mine; `shopsift shops` lists the store's")
    mine = find_shop(store, name) if name else None
    if latest_run(store) is None:
        raise StoreError("the store has no products yet: run `shopsift dedup` first")
    if remember:
        choose_own_shop(store, mine)
    elif mine and not known:
        # One who may only read the store still gets a report.
        with suppress(StoreError):
            choose_own_shop(store, mine)
    return mine


def _tell_of(deliveries: "list[Delivery]") -> None:
    failed = []
    for number, each in enumerate(deliveries, start=1):
        name = f"destination {number} ({each.service})"
        if not each.is_sent:
            failed.append(name)
        elif each.events:
            say(f"Sent {plural(each.events, 'event')} to {name}")
        else:
            say(f"No news for {name}")
    if failed:
        raise ShopsiftError(f"the news did not reach {', '.join(failed)}; it is sent next time")
