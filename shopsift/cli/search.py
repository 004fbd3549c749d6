"""The `shopsift search` command, which finds products or pages in the store."""

import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.export import write_rows
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import output_options, store_option
from shopsift.cli.shared.search_refresh import refresh_if_stale
from shopsift.errors import InputError
from shopsift.records import Row
from shopsift.store.folder import Store
from shopsift.text import as_text, plural, printable

if TYPE_CHECKING:
    from shopsift.search.query import Query

_RESULTS_SHOWN, _DUPLICATES_SHOWN = 20, 5

log_option = click.option("--no-log", is_flag=True, help="Do not log queries and clicks.")


def _parse_price(context: click.Context, _: click.Parameter, text: str | None) -> Decimal | None:
    if text is None:
        return None
    from shopsift.search.product_search import typed_price

    try:
        return typed_price(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from error


@click.command(cls=Command)
@click.argument("words", metavar="QUERY", nargs=-1)
@click.option("--pages", is_flag=True, help="Search the crawled pages, and not the products.")
@click.option("--shop", help="Only this shop's offers or pages.")
@click.option(
    "--min-price", metavar="PRICE", callback=_parse_price, help="Only offers from this price."
)
@click.option(
    "--max-price", metavar="PRICE", callback=_parse_price, help="Only offers up to this price."
)
@click.option("--currency", metavar="CODE", help="Only offers in this currency.")
@click.option("--in-stock", is_flag=True, help="Only offers that are current and not sold out.")
@click.option(
    "--sort",
    type=click.Choice(["relevance", "price"]),
    help="The order of products.  [default: relevance]",
)
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help="The most results.  [default: 20 on screen, all with --json or -o]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, one for each result.")
@output_options(None, "Write the results to this file.")
@log_option
@click.option("--popular", is_flag=True, help="List the logged queries, and group similar ones.")
@click.option("--forget", is_flag=True, help="Delete the log of queries and clicks.")
@store_option()
def search(
    words: tuple[str, ...], store: str, popular: bool, forget: bool, no_log: bool, **arguments: Any
) -> None:
    """Find products, or pages, each with its duplicates listed beneath it.

    A query is words in Estonian, Russian or English, a code or a barcode. An empty one ("") finds
    every product.
    """
    if bool(words) + popular + forget != 1:
        raise click.UsageError("give a query, or --popular, or --forget")
    if not words and arguments["output"]:
        raise click.UsageError("-o is for a query's results")
    opened = Store(store)

    from shopsift.search.page_index import page_index
    from shopsift.search.query import Query
    from shopsift.search.query_log import QueryLog

    log, kind = QueryLog(opened, is_on=not no_log), "pages" if arguments["pages"] else "products"
    if forget:
        log.forget()
        page_index(opened).discard()  # It stores the answers to the most popular queries.
        say("The log of queries and clicks is deleted")
    elif popular:
        _list_popular([each._asdict() for each in log.popularity(kind)], kind, arguments["as_json"])
    else:
        try:
            query = Query(" ".join(words))
        except InputError as error:
            raise click.UsageError(str(error)) from error
        _show_results(opened, query, **arguments)
        log.searched(kind, query)


def _show_results(
    store: Store,
    query: "Query",
    *,
    pages: bool,
    sort: str | None,
    limit: int | None,
    as_json: bool,
    output: Path | None,
    separator: str,
    **filters: Any,
) -> None:
    from shopsift.catalogue.tables import reader_of
    from shopsift.search.lookups import totals_in
    from shopsift.search.page_index import page_index
    from shopsift.search.page_search import PageSearch
    from shopsift.search.product_index import product_index
    from shopsift.search.product_search import Filters, ProductSearch

    if pages and (sort or Filters(**filters) != Filters(shop=filters["shop"])):
        raise click.UsageError("of the filters, pages have only --shop; and they have no --sort")
    index, noun = (page_index(store), "page") if pages else (product_index(store), "product")
    refresh_if_stale(index)
    with index.reading() as connection:
        found: PageSearch | ProductSearch
        if pages:
            found = PageSearch(connection, query, filters["shop"])
        else:
            found = ProductSearch(connection, query, Filters(**filters), sort)
        if as_json or output:
            write_rows(reader_of(found.results(0, limit), found.schema), output, separator, noun)
        else:
            for result in found.results(0, limit or _RESULTS_SHOWN):
                lines = _page_lines(result) if pages else _product_lines(result, store)
                print("\n".join(map(printable, lines)))
            more = "; --limit shows more" if found.total() > (limit or _RESULTS_SHOWN) else ""
            say(f"{plural(found.total(), noun)} found{more}")
        limits_in = isinstance(found, ProductSearch) and found.limits_in
        if limits_in and len(totals_in(connection)["currencies"]) > 1:
            say(f"The price limits are in {limits_in}; --currency names another")
        if not found.is_whole():
            say("Still more pages fit, and only the best were folded: add a word, or --shop")


def _product_lines(result: Row, store: Store) -> Iterator[str]:
    from shopsift.exports.price_notes import price_notes
    from shopsift.store.offer_states import in_words

    yield f"{result['name']}  [{result['product_id']}]"
    for offer in result["offers"]:
        price = "no price" if offer["price"] is None else as_text(offer["price"])
        state = in_words(offer["state"], store.calendar.day_of(offer["last_seen"]))
        state = state or ("" if offer["in_stock"] else "sold out")
        notes = "; ".join(filter(None, (state, *price_notes(offer))))
        parts = (offer["shop"], notes and f"({notes})", offer["url"] or offer["name"])
        yield f"  {price:>10} {offer['currency'] or '':3}  {'  '.join(filter(None, parts))}"


def _page_lines(result: Row) -> Iterator[str]:
    yield from (result["title"] or "(no title)", f"  {result['url']}", f"  {result['snippet']}")
    duplicates = result["duplicates"]
    yield from (
        f"    = {each['url']} ({each['reason']})" for each in duplicates[:_DUPLICATES_SHOWN]
    )
    if len(duplicates) > _DUPLICATES_SHOWN:
        yield f"    and {len(duplicates) - _DUPLICATES_SHOWN:,} more"


def _list_popular(rows: list[Row], kind: str, as_json: bool) -> None:
    from shopsift.exports.writers import write_json_lines

    if as_json:
        write_json_lines(iter(rows), sys.stdout.buffer)
        return
    for row in rows:
        notes = ["favoured"] * row["favoured"]
        notes += [f"like {row['cluster']!r}"] * (row["cluster"] != row["query"])
        print(printable(f"{row['searches']:7,}  {row['query']}  {', '.join(notes)}".rstrip()))
    say(f"Different queries for {kind}: {len(rows):,}")
