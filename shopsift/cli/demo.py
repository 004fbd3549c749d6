"""The `shopsift demo` command, which builds a catalogue from the bundled example shops."""

import threading
from pathlib import Path

import click

from shopsift.cli.run import run_all
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import output_options, store_option
from shopsift.store.folder import Store
from shopsift.text import as_text


@click.command(cls=Command)
@click.option("--serve", is_flag=True, help="Only serve the shops, and print their addresses.")
@output_options("demo-catalogue.csv", "Where to write the products.")
@store_option("shopsift-demo")
def demo(serve: bool, output: Path, separator: str, store: str) -> None:
    """Do what `run` does, on three example shops served on this machine."""
    from shopsift.demo.history import NIGHTS, make_up_history
    from shopsift.demo.server import serving_shops

    with serving_shops() as shops:
        if serve:
            click.echo(",".join(shops))
            threading.Event().wait()
        say("Crawling " + ", ".join(f"{name} at {url}" for url, name in shops.items()))
        run_all(urls=tuple(shops), delay=0, store=store, output=output, separator=separator)
    names = {url.split("/")[2]: name for url, name in shops.items()}
    make_up_history(Store(store), list(names))
    _show_shared_products(Store(store), names)
    say(f"The store also has {NIGHTS} earlier nights of made-up prices.")
    say(f"Next: shopsift serve --store {store}, or shopsift run with a shop's address")


def _show_shared_products(store: Store, names: dict[str, str]) -> None:
    """Print the prices of the products that several shops sell. `names` maps shops to titles."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from shopsift.catalogue.tables import read_table

    columns = (Column(name, justify="right") for name in names.values())
    table = Table("Sold by several shops", *columns, box=None)
    with read_table(store, "products") as products:
        for product in products.read_all().to_pylist():
            prices = {o["shop"]: as_text(o["price"]) for o in product["offers"] if o["price"]}
            if len(prices.keys() & names.keys()) > 1:
                table.add_row(Text(product["name"]), *(prices.get(shop, "") for shop in names))
    Console(stderr=True).print("", table, "")
