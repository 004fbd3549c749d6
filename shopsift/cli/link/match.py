"""The `shopsift link match` command, which finds the similar pairs of encodings."""

from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.export import write_rows
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.file_options import check_output_is_no_input
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import FILE_PATH, master_option, output_options
from shopsift.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

    from shopsift.dedup.pprl.links import Links
    from shopsift.dedup.pprl.p4join import Found, Vectors


def _parse_threshold(
    context: click.Context, _: click.Parameter, text: str | None
) -> Fraction | None:
    if text is None:
        return None
    digits = text.strip().replace(",", ".", 1)
    is_decimal = digits.replace(".", "", 1).isdecimal() and len(digits) <= 12
    if not (is_decimal and 0 < Fraction(digits) <= 1):
        raise click.BadParameter(
            f"{text[:30]!r} is not a number above 0 and at most 1, such as 0.8"
        )
    return Fraction(digits)


@click.command(cls=Command)
@click.argument("left", type=FILE_PATH)
@click.argument("right", type=FILE_PATH, required=False)
@click.option(
    "--threshold",
    metavar="T",
    callback=_parse_threshold,
    help="The least Tanimoto similarity of a pair.  [default: above what strangers reach]",
)
@click.option("--one-to-one", is_flag=True, help="Give each id at most one link, the best first.")
@click.option(
    "--max-pairs",
    type=click.IntRange(1),
    default=10_000_000,
    metavar="N",
    show_default=True,
    help="Fail if more pairs reach the threshold. Each needs about 60 bytes of memory.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="How many threads to use.  [default: one for each core]",
)
@master_option
@output_options(None, "Write this file, instead of JSON Lines on stdout.")
def match(
    left: Path,
    right: Path | None,
    threshold: Fraction | None,
    one_to_one: bool,
    output: Path | None,
    separator: str,
    **join_options: Any,
) -> None:
    """Find the similar pairs in two files of encodings, or the duplicates within one."""
    from shopsift.dedup.pprl import links
    from shopsift.dedup.pprl.threshold import chance_level, choose_threshold
    from shopsift.exports.writers import check_target
    from shopsift.importers.pprl_encodings import difference, read_encodings

    if output:
        check_target(output)
        check_output_is_no_input(output, (left, right or left))
    ours, theirs = read_encodings(left), read_encodings(right) if right else None
    if theirs and (cause := difference(ours, theirs)):
        raise InputError(f"{left} and {right} were not encoded alike: {cause}")
    sides = ours.vectors, theirs.vectors if theirs else None
    if threshold is None:
        threshold = choose_threshold(*sides, ours.settings.harden)
        say(f"Linking pairs that are at least {float(threshold):g} alike; --threshold changes that")
    elif (level := chance_level(*sides) or 0) > threshold:
        say(
            f"Unrelated records may be up to {level:.2f} alike, so expect false pairs:"
            " leave out --threshold, or encode less of what most rows share"
        )
    found = links.links_of(_join(*sides, threshold=threshold, **join_options), *sides)
    if one_to_one:
        found = links.one_to_one(found, ours.ids, theirs.ids if theirs else None)
    write_rows(_as_batches(found, ours.ids, (theirs or ours).ids), output, separator, "pair")


def _join(
    left: "Vectors",
    right: "Vectors | None",
    *,
    threshold: Fraction,
    max_pairs: int,
    threads: int | None,
    master: str | None,
) -> "Found":
    """Return the pairs that reach the threshold, on Spark if there is a `master`."""
    from joblib import cpu_count

    from shopsift.cli.shared.progress import showing_activity
    from shopsift.dedup.pprl.links import gathered
    from shopsift.dedup.pprl.p4join import has_kernel, join

    if not has_kernel():
        say("This is far quicker with shopsift's extra `link`")
    with showing_activity("Comparing the encodings"):
        if master is None:
            return gathered(join(left, right, threshold, threads=threads or cpu_count()), max_pairs)
        from shopsift.spark_batch.engines.factory import spark_module

        with spark_module().spark_engine(master) as engine:
            from shopsift.spark_batch.engines.spark.pprl import join_on_spark

            return join_on_spark(engine.context, left, right, threshold, max_pairs)


def _as_batches(
    found: "Links", left_ids: list[str], right_ids: list[str]
) -> "pa.RecordBatchReader":
    """Return the links as Arrow batches, with the records' ids in place of their positions."""
    import pyarrow as pa

    from shopsift.store.schemas import LINKED

    lefts, rights = (pa.array(ids, pa.string()) for ids in (left_ids, right_ids))
    pieces = (
        [column[at : at + 10_000] for column in found] for at in range(0, len(found.left), 10_000)
    )
    batches = (
        pa.record_batch([lefts.take(a), rights.take(b), similarity.round(6)], LINKED)
        for a, b, similarity in pieces
    )
    return pa.RecordBatchReader.from_batches(LINKED, batches)
