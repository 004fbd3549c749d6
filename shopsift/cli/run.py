"""The `shopsift run` command, which does `crawl`, `dedup` and `export products` in turn."""

from pathlib import Path
from typing import Any

import click

from shopsift.cli.crawl import crawl_options, crawl_shops
from shopsift.cli.dedup import dedup_options, pop_job_options, run_dedup
from shopsift.cli.export import export_table
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.crawl_setup import NothingToCrawl
from shopsift.cli.shared.options import output_options, store_option
from shopsift.errors import ShopsiftError
from shopsift.store.folder import Store, is_store


@click.command(cls=Command)
@crawl_options
@dedup_options
@output_options("catalogue.csv", "Where to write the products.")
@store_option()
def run(**arguments: Any) -> None:
    """Crawl shops, merge their offers, and write the catalogue.

    A URL may be a bare domain, such as pood.ee. Without one, every shop that the store knows is
    crawled, with the options that it was added with. If the command is stopped, run it again to
    resume.
    """
    run_all(**arguments)


def run_all(*, store: str, output: Path, separator: str, **arguments: Any) -> None:
    """Crawl, run the job and export. The output's path and the options are checked first."""
    from shopsift.exports.writers import check_target
    from shopsift.spark_batch.engines.factory import check_master
    from shopsift.store.segments.segment_files import committed

    check_target(output)
    job_options, master = pop_job_options(arguments), arguments.pop("master", None)
    check_master(master)
    try:
        crawl_shops(store=store, **arguments)
    except NothingToCrawl:
        # The night of a store that has only imports is the rest of the work.
        if not (is_store(store) and committed(Store(store))):
            raise
    if not run_dedup(Store(store), job_options, master)["offers"]:
        raise ShopsiftError(f"no offers were found, so {output} was not written")
    export_table("products", output, separator, store)
