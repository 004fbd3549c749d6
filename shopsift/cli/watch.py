"""The `shopsift watch` command, which chooses what the report follows beside one's own products."""

import json

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import store_option
from shopsift.errors import InputError
from shopsift.store.folder import Store
from shopsift.text import printable


@click.command(cls=Command)
@click.argument("products", metavar="[PRODUCT-ID]...", nargs=-1)
@click.option("--category", "categories", multiple=True, help="A category. May be repeated.")
@click.option("--stop", is_flag=True, help="Stop watching these.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@store_option()
def watch(
    products: tuple[str, ...], categories: tuple[str, ...], stop: bool, as_json: bool, store: str
) -> None:
    """Watch products and categories, and list what is watched.

    Their changes show in `shopsift report` and in its news, even if you do not sell them.
    """
    from shopsift.reports.morning.watching import stop_watching_product, watch_category
    from shopsift.store.watch_list import add_to_watch_list, read_watch_list, remove_from_watch_list

    opened = Store(store)
    if stop:
        stop_watching_product(opened, products)
        remove_from_watch_list(opened, "category", categories)
    else:
        for product in _known(opened, products):
            add_to_watch_list(opened, "product", product)
        for category in categories:
            watch_category(opened, category)
    watched = read_watch_list(opened)
    for kind, names in (("product", watched.products), ("category", watched.categories)):
        for name in names:
            row = json.dumps({"kind": kind, "name": name}, ensure_ascii=False)
            click.echo(row if as_json else printable(f"{kind}: {name}"))
    if watched.is_empty:
        say("Nothing is watched.")


def _known(store: Store, typed: tuple[str, ...]) -> list[str]:
    """Return the products' ids of today. Raise `InputError` if one is not in the catalogue."""
    from shopsift.catalogue.product_redirects import current_ids
    from shopsift.store.runs import latest_run

    ids = current_ids(run := latest_run(store), typed)
    rows = run.rows("products", ["product_id"]) if run and ids else ()
    if unknown := set(ids).difference(row["product_id"] for row in rows):
        raise InputError(f"there is no product {min(unknown)}: `shopsift search` shows their ids")
    return ids
