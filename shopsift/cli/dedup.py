"""The `shopsift dedup` command, which runs the nightly job that merges offers into products."""

from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.bulk_work import bulk_work
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import FILE_PATH, master_option, options, store_option
from shopsift.cli.shared.search_refresh import refresh_search_indexes
from shopsift.errors import StoreError
from shopsift.records import as_row
from shopsift.store.folder import Store
from shopsift.text import plural

if TYPE_CHECKING:
    from shopsift.spark_batch.options import Options

model_option = click.option(
    "--model",
    metavar="FILE",
    type=FILE_PATH,
    help="A model that `shopsift train` wrote.  [default: the shipped one]",
)
dedup_options = options(
    click.option(
        "--method",
        type=click.Choice(["default", "snm"]),
        default="default",
        help="snm is one pass of the sorted neighbourhood method: a baseline, which may merge"
        " a product's sizes or colours.",
    ),
    model_option,
    click.option(
        "--extra-pass",
        "extra_passes",
        type=click.Choice(["neighbourhood", "ppjoin"]),
        multiple=True,
        help="Find candidate pairs with this blocking method too. May be repeated.",
    ),
    click.option(
        "--key-length",
        type=click.IntRange(1, 1000),
        metavar="N",
        default=30,
        show_default=True,
        help="How many characters of the name make sorted neighbourhood's sort key.",
    ),
    click.option(
        "--window",
        type=click.IntRange(2, 1000),
        metavar="N",
        default=3,
        show_default=True,
        help="How many records are in sorted neighbourhood's sliding window.",
    ),
    master_option,
)


@click.command(cls=Command)
@dedup_options
@click.option("--full", is_flag=True, help="Read and match everything anew. Product ids stay.")
@store_option()
@bulk_work()
def dedup(store: str, master: str | None, full: bool, **arguments: Any) -> None:
    """Merge the store's offers into products: the nightly job."""
    run_dedup(Store(store), pop_job_options(arguments), master, full=full)


def pop_job_options(arguments: dict[str, Any]) -> "Options":
    """Remove the job's options from a command's arguments, and return them.

    A bad model file is refused here, before any work is done.
    """
    from shopsift.spark_batch.options import Options
    from shopsift.store.model_files import read_model

    job_options = Options(
        **{name: arguments.pop(name) for name in as_row(Options()) if name in arguments}
    )
    if job_options.method == "snm" and (job_options.model or job_options.extra_passes):
        raise click.UsageError("--method snm uses no --model or --extra-pass")
    if job_options.model:
        read_model(job_options.model)
    return job_options


def run_dedup(
    store: Store, job_options: "Options", master: str | None, *, full: bool = False
) -> dict[str, int]:
    """Run the nightly job, compact the store and refresh search. Return the job's counts."""
    from shopsift.spark_batch.engines.factory import open_engine
    from shopsift.spark_batch.job import run_night
    from shopsift.store.segments.compaction import compact

    with open_engine(master) as engine:
        counts = run_night(store, engine, job_options, full=full)
    say_counts(counts)
    try:
        compact(store)
    except StoreError as error:
        say(f"The catalogue is whole, but not all segments were compacted: {error}")
    refresh_search_indexes(store)
    return counts


def say_counts(counts: dict[str, int]) -> None:
    """Print a summary of a run from its counts."""
    say(
        f"{plural(counts['offers'], 'offer')} -> {plural(counts['products'], 'product')}, "
        f"{counts['in_several_shops']:,} sold by several shops"
    )
    if counts["possible"]:
        say(f"{plural(counts['possible'], 'possible match')} left unjoined, for you to review")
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
    if changes := " and ".join(plural(count, kind) for kind, count in kinds.items() if count):
        say(f"{changes} of products: see `shopsift export id-changes`")
