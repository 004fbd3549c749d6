"""`shopsift dedup`."""

from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import FILE, Command, options, say, store_option
from shopsift.cli.indexing import refresh_search
from shopsift.errors import StoreError
from shopsift.records import as_row, plural
from shopsift.store.folder import Store

if TYPE_CHECKING:
    from shopsift.spark_batch.options import Options

model_option = click.option(
    "--model",
    metavar="FILE",
    type=FILE,
    help="A model that `shopsift train` wrote.  [default: the shipped one]",
)
dedup_options = options(
    click.option(
        "--method",
        type=click.Choice(["default", "snm"]),
        default="default",
        help="snm is one plain pass of sorted neighbourhood, a baseline that may merge siblings.",
    ),
    model_option,
    click.option(
        "--extra-pass",
        "extra_passes",
        type=click.Choice(["neighbourhood", "ppjoin"]),
        multiple=True,
        help="Look for candidates in this way too. May be repeated.",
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
@click.option("--full", is_flag=True, help="Read and match everything anew. Product ids stay.")
@store_option()
def dedup(store: str, master: str | None, full: bool, **given: Any) -> None:
    """Merge the store's offers into products: the nightly job."""
    dedup_store(Store(store), take_options(given), master, full=full)


def take_options(given: dict[str, Any]) -> "Options":
    """Take the job's own out of a command's arguments, and refuse a bad model before any work."""
    from shopsift.spark_batch.options import Options
    from shopsift.store.model_files import read_model

    chosen = Options(**{name: given.pop(name) for name in as_row(Options()) if name in given})
    if chosen.method == "snm" and (chosen.model or chosen.extra_passes):
        raise click.UsageError("--method snm uses no --model or --extra-pass")
    if chosen.model:
        read_model(chosen.model)
    return chosen


def dedup_store(
    store: Store, chosen: "Options", master: str | None, *, full: bool = False
) -> dict[str, int]:
    from shopsift.spark_batch.engines.factory import open_engine
    from shopsift.spark_batch.job import run_night
    from shopsift.store.segments.compaction import compact

    with open_engine(master) as engine:
        counts = run_night(store, engine, chosen, full=full)
    say_counts(counts)
    try:
        compact(store)
    except StoreError as error:
        say(f"The catalogue is whole, but not all segments were compacted: {error}")
    refresh_search(store)
    return counts


def say_counts(counts: dict[str, int]) -> None:
    say(
        f"{plural(counts['offers'], 'offer')} -> {plural(counts['products'], 'product')}, "
        f"{counts['in_several_shops']:,} sold by several shops"
    )
    if counts["invalid"]:
        say(f"{plural(counts['invalid'], 'invalid offer')} set aside, each as a product of its own")
    if counts["decisions"]:
        say(f"{plural(counts['decisions'], 'review decision')} taken into account")
    if counts["new_recipe"]:
        say("All were matched anew: the model, the options or shopsift differ from the last run's")
    elif counts["matched"] < counts["offers"] - counts["retired"]:
        say(
            f"{counts['changed']:,} new, changed or gone since the last run; "
            f"{plural(counts['matched'], 'offer')} matched anew"
        )
    kinds = {"merge": counts["merged"], "split": counts["split"]}
    if told := " and ".join(plural(count, kind) for kind, count in kinds.items() if count):
        say(f"{told} of products: see `shopsift export id-changes`")
