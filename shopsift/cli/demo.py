"""The `shopsift demo` command, which makes a morning's report of the bundled example shops."""

import threading
from pathlib import Path

import click

from shopsift.cli.import_ import import_
from shopsift.cli.run import run_all
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import output_options, store_option
from shopsift.store.folder import Store


@click.command(cls=Command)
@click.option("--serve", is_flag=True, help="Only serve the shops, and print their addresses.")
@output_options("demo-catalogue.csv", "Where to write the products.")
@store_option("shopsift-demo")
def demo(serve: bool, output: Path, separator: str, store: str) -> None:
    """Compare an example price list with three example shops, which are served on this machine."""
    from shopsift.cli.shared.report_text import print_report
    from shopsift.demo.history import NIGHTS, make_up_history
    from shopsift.demo.server import serving_shops
    from shopsift.demo.setting_up import OWN_SHOP, name_shops, own_list
    from shopsift.reports.morning.market import read_market
    from shopsift.reports.morning.report import report_of
    from shopsift.reports.morning.wording import Wording
    from shopsift.store.own_shop import set_own_shop

    with serving_shops() as shops:
        if serve:
            click.echo(",".join(shops))
            threading.Event().wait()
        name_shops(opened := Store(store, create=True), shops)
        with own_list() as path:
            words = [str(path), "--shop", OWN_SHOP, "--store", store]
            import_.invoke(import_.make_context("import", words, click.get_current_context()))
        set_own_shop(opened, OWN_SHOP)
        say("Crawling " + ", ".join(f"{shop.name} ({shop.host})" for shop in shops.values()))
        run_all(urls=tuple(shops), delay=0, store=store, output=output, separator=separator)
    make_up_history(opened, [shop.host for shop in shops.values()])
    say(f"The store also has {NIGHTS} earlier nights of made-up prices.\n")
    report = report_of(opened, read_market(opened, OWN_SHOP))
    print_report(report, Wording(opened.calendar), stderr=True)
    say(f"\nNext: shopsift serve --store {store}, or shopsift run with a shop's address")
