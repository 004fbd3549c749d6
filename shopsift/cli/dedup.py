"""`shopsift dedup`."""

from typing import Any

import click

from shopsift.cli.common import Command, options, say, store_option
from shopsift.records import plural
from shopsift.store.folder import Store

dedup_options = options(
    click.option(
        "--method",
        type=click.Choice(["default", "snm"]),
        default="default",
        help="snm is one plain pass of sorted neighbourhood, a baseline that may merge siblings.",
    ),
    click.option(
        "--key-length",
        type=click.IntRange(1, 1000),
        metavar="N",
        default=30,
        show_default=True,
        help="Characters of the name in the sort key.",
    ),
    click.option(
        "--window",
        type=click.IntRange(2, 1000),
        metavar="N",
        default=3,
        show_default=True,
        help="Neighbouring records that are compared.",
    ),
    click.option("--master", metavar="URL", help="Run on this Spark master, such as 'local[*]'."),
)


@click.command(cls=Command)
@dedup_options
@store_option()
def dedup(**arguments: Any) -> None:
    """Merge the store's offers into products: the nightly job."""
    dedup_store(**arguments)


def dedup_store(*, store: str, master: str | None = None, **chosen: Any) -> dict[str, int]:
    opened = Store(store)

    from shopsift.spark_batch.job import Options, open_engine, run_job

    with open_engine(master) as engine:
        counts = run_job(opened, engine, Options(**chosen))
    say_counts(counts)
    return counts


def say_counts(counts: dict[str, int]) -> None:
    say(
        f"{plural(counts['offers'], 'offer')} -> {plural(counts['products'], 'product')}, "
        f"{counts['in_several_shops']:,} sold by several shops"
    )
    if counts["invalid"]:
        say(f"{plural(counts['invalid'], 'invalid offer')} set aside, each as a product of its own")
