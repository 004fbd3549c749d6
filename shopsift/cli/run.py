"""`shopsift run`."""

from pathlib import Path
from typing import Any

import click

from shopsift.cli.common import Command, output_options, store_option
from shopsift.cli.crawl import crawl_options, crawl_shops
from shopsift.cli.dedup import dedup_options, dedup_store, take_options
from shopsift.cli.export import export_table
from shopsift.errors import ShopsiftError
from shopsift.store.folder import Store


@click.command(cls=Command)
@crawl_options
@dedup_options
@output_options("catalogue.csv", "Where to write the products.")
@store_option()
def run(**arguments: Any) -> None:
    """Crawl shops, merge their offers, and write the catalogue.

    A URL may be a bare pood.ee. If the command is stopped, run it again to go on.
    """
    run_all(**arguments)


def run_all(*, store: str, output: Path, separator: str, **arguments: Any) -> None:
    from shopsift.exports.writers import check_target
    from shopsift.spark_batch.engines.factory import check_master

    check_target(output)
    chosen, master = take_options(arguments), arguments.pop("master", None)
    check_master(master)
    crawl_shops(store=store, **arguments)
    if not dedup_store(Store(store), chosen, master)["offers"]:
        raise ShopsiftError(f"no offers were found, so {output} was not written")
    export_table("products", output, separator, store)
