"""The `shopsift prices` command, which compares prices across shops and over time."""

import sys
from dataclasses import replace
from datetime import date
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.export import write_rows
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import FILE_PATH, options, output_options, store_option, was_given
from shopsift.errors import InputError
from shopsift.store.folder import Store
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.prices.history import History
    from shopsift.prices.query import PriceQuery
    from shopsift.prices.views import View

_VIEWS = ("cheapest", "changes", "spells", "frequency", "sizes", "sync", "index")
_MIN_NAME_WIDTH = 24


def _parse_day(context: click.Context, _: click.Parameter, text: str | None) -> date | None:
    if text is None:
        return None
    from shopsift.importers.tables.times import read_time

    try:
        return read_time(text).date()
    except InputError as error:
        raise click.BadParameter(printable(str(error))) from error


def _days_option(name: str, least: int, help_text: str) -> Any:
    return click.option(name, type=click.IntRange(least, 36_500), metavar="DAYS", help=help_text)


_query_options = options(
    click.option("--since", metavar="DATE", callback=_parse_day, help="The first day to count."),
    click.option(
        "--until",
        metavar="DATE",
        callback=_parse_day,
        help="The last day to count.  [default: today]",
    ),
    click.option(
        "--shop", "shops", metavar="SHOP", multiple=True, help="Only this shop. May be repeated."
    ),
    click.option(
        "--product",
        "products",
        metavar="ID",
        multiple=True,
        help="A product's id, or that of one of its offers. May be repeated.",
    ),
    click.option(
        "--category",
        "categories",
        metavar="TEXT",
        multiple=True,
        help="Only categories with this text in them. May be repeated.",
    ),
    click.option("--name", metavar="TEXT", help="Only names with this text in them."),
    click.option(
        "--classes",
        metavar="FILE",
        type=FILE_PATH,
        help="A table that gives your own class to products, or to shops' categories.",
    ),
    click.option(
        "--weights",
        metavar="FILE",
        type=FILE_PATH,
        help="A table of the weights of classes, or else of categories, for the index.",
    ),
    click.option(
        "--period",
        type=click.Choice(["day", "week", "month"]),
        help="The period of the price index.  [default: by the history's length]",
    ),
    _days_option(
        "--max-age",
        0,
        "How old an offer may be before it is stale.  [default: 7, and 35 in a list]",
    ),
    _days_option(
        "--max-gap",
        1,
        "The longest gap between two observations in one price spell.  [default: 35]",
    ),
    _days_option("--sale-days", 0, "How long an unadvertised sale may last.  [default: 28]"),
)


@click.command(cls=Command)
@click.argument("view", metavar="[VIEW]", type=click.Choice(_VIEWS), required=False)
@click.option(
    "--by",
    type=click.Choice(["all", "shop", "category", "class", "product", "offer"]),
    help="What each row stands for.  [default: depends on the view]",
)
@_query_options
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=70,
    metavar="N",
    show_default=True,
    help="The most rows in a table on the screen or in the report; 0 for all.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every row as JSON Lines.")
@output_options(None, "Write every row to this file. An .html file gets a report of all views.")
@store_option()
def prices(
    view: str | None,
    by: str | None,
    limit: int,
    as_json: bool,
    output: Path | None,
    separator: str,
    store: str,
    **filters: Any,
) -> None:
    """Compare the store's prices across shops and over time.

    \b
    VIEW is one of:
      cheapest   today's cheapest offer, spread and unit price (the default)
      changes    what changed in the last week, or --since a date (the default with --since)
      spells     how long prices last
      frequency  how often they change, with and without sales
      sizes      by how much they change
      sync       how far shops change them on the same day
      index      the Jevons and GEKS-Jevons price indices
    """
    is_report = bool(output and output.suffix.lower() in (".html", ".htm"))
    view = view or ("changes" if filters["since"] else "cheapest")
    _check_filters(filters, None if is_report else view, by)
    if as_json and output:
        raise click.UsageError("--json prints; for a file, end -o in .jsonl or .json")
    if was_given("limit") and not is_report and (as_json or output):
        raise click.UsageError("--limit is for the screen and the report; data has every row")
    opened = Store(store)

    from shopsift.exports.writers import check_target
    from shopsift.prices.history import open_history
    from shopsift.prices.views import View

    if output:
        check_target(output, also=(".html", ".htm"))
    query = _query(**filters)
    with open_history(opened, query, with_states=is_report or view == "cheapest") as history:
        if output and is_report:
            _write_report(history, by, limit, output)
            return
        chosen = View(history, view, by)
        if view != "cheapest":
            history.load(chosen.start)
        if output or as_json:
            _write_view(chosen, output, separator)
        else:
            _print_table(chosen, limit)
        for note in chosen.notes():
            say(printable(note))


def _check_filters(filters: dict[str, Any], view: str | None, by: str | None) -> None:
    """Refuse options that do not go together. The report, which has all views, is no `view`."""
    if filters["since"] and filters["until"] and filters["since"] > filters["until"]:
        raise click.UsageError("--since is after --until")
    if view == "cheapest" and filters["since"]:
        raise click.UsageError("cheapest is of one day: give --until or --max-age, not --since")
    if by == "class" and not filters["classes"]:
        raise click.UsageError("--by class needs a table of them: give --classes FILE")
    if filters["weights"] and view not in ("index", None):
        raise click.UsageError("--weights is for the view index, and for the report")


def _query(classes: Path | None, weights: Path | None, **filters: Any) -> "PriceQuery":
    from shopsift.errors import MAX_COMPLAINTS
    from shopsift.importers.class_tables import read_classes, read_weights
    from shopsift.prices.query import PriceQuery

    complaints: list[str] = []
    query = PriceQuery(**{name: value for name, value in filters.items() if value is not None})
    try:
        if classes:
            query = replace(query, classes=read_classes(classes, complaints.append))
        if weights:
            query = replace(query, weights=read_weights(weights, query.stratum, complaints.append))
    finally:
        for complaint in complaints[:MAX_COMPLAINTS]:
            say(printable(complaint))
        if (more := len(complaints) - MAX_COMPLAINTS) > 0:
            say(f"and {plural(more, 'more such row')}")
    return query


def _write_report(history: "History", by: str | None, limit: int, output: Path) -> None:
    from shopsift.reports.html import write_page
    from shopsift.reports.prices.report import as_page

    write_page(as_page(history, by, limit or None), output)
    say(f"Wrote {output}")


def _write_view(view: "View", output: Path | None, separator: str) -> None:
    import pyarrow as pa

    tables = view.tables()
    first = next(tables)
    batches = (batch for table in chain([first], tables) for batch in table.to_batches())
    write_rows(pa.RecordBatchReader.from_batches(first.schema, batches), output, separator, "row")


def _print_table(view: "View", limit: int) -> None:
    """Print the view's first `limit` rows as a table, or all of them if `limit` is 0."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from shopsift.reports.prices.formatting import format_table

    rows, count = view.top(limit or None)
    say(view.title if count else f"{view.title}: none")
    if not count:
        return
    cells, console = format_table(rows), Console()
    # Headings wrap and names are cut to fit a terminal, but a figure never is.
    widths = {
        heading: max(map(cell_len, [*heading.split(), *column]))
        for heading, *column in zip(cells.headings, *cells.rows, strict=True)
    }
    excess = sum(widths.values()) + 2 * len(widths) - console.width
    if "name" in widths and sys.stdout.isatty() and excess > 0:
        widths["name"] = max(widths["name"] - excess, min(widths["name"], _MIN_NAME_WIDTH))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for (heading, width), is_number in zip(widths.items(), cells.is_number, strict=True):
        table.add_column(heading, justify="right" if is_number else "left", width=width)
    for row in cells.rows:
        table.add_row(*(Text(cell, no_wrap=True, overflow="ellipsis") for cell in row))
    Console(width=sum(widths.values()) + 2 * len(widths)).print(table)
    if count > len(rows):
        say(f"{len(rows):,} of {count:,} rows; --limit 0, --json and -o FILE give all")
