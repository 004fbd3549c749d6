"""`shopsift link`."""

import os
import secrets
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import Command, output_options, say
from shopsift.cli.export import write_out
from shopsift.cli.files import encoding_option
from shopsift.cli.rows import check_apart
from shopsift.cli.secrets import read_secret
from shopsift.errors import InputError, first_line
from shopsift.records import plural, printable

if TYPE_CHECKING:
    import pyarrow as pa

    from shopsift.dedup.private.encoding import Encoder
    from shopsift.dedup.private.links import Links
    from shopsift.dedup.private.p4join import Found, Vectors
    from shopsift.importers.cells import Cells

_SECRET_VARIABLE = "SHOPSIFT_LINK_SECRET"
_SHORT_SECRET, _SHOWN_PROBLEMS = 20, 5
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group()
def link() -> None:
    """Find what two lists share, without showing them.

    Both owners encode their lists with one secret, and someone who lacks it matches the encodings.
    """


@link.command(cls=Command)
@click.option("-o", "--output", type=_FILE, help="A new file that only you can read.")
def secret(output: Path | None) -> None:
    """Make a random secret, and print it or write it to a file."""
    made = secrets.token_hex(32)
    if output is None:
        print(made)
        return
    try:
        with os.fdopen(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            print(made, file=file)
    except OSError as error:
        raise InputError(f"cannot write {output}: {first_line(error)}") from error
    say(f"Wrote {output}. Give it to the other list's owner, and never to whoever matches")


@link.command(cls=Command)
@click.argument("file", type=_FILE)
@click.option(
    "--fields",
    metavar="A,B",
    required=True,
    help="The columns to encode. LABEL=HEADING gives one the label that the other list has.",
)
@click.option("--secret-file", type=_FILE, help=f"The shared secret. Or set {_SECRET_VARIABLE}.")
@click.option(
    "--id", "id_heading", metavar="HEADING", help="The column of ids.  [default: id, if it exists]"
)
@click.option("--row-numbers", is_flag=True, help="Number the rows from 1, and show no ids.")
@click.option("--bits", default=1000, metavar="N", show_default=True, help="Of each filter.")
@click.option("--q", default=2, metavar="N", show_default=True, help="Characters in a q-gram.")
@click.option(
    "--harden",
    type=click.Choice(["none", "balance", "fold"]),
    default="none",
    help="Balance or fold the bits, which makes their frequencies tell less.",
)
@encoding_option
@click.option("-o", "--output", type=_FILE, required=True, help="Where to write the encodings.")
def encode(
    file: Path,
    fields: str,
    secret_file: Path | None,
    id_heading: str | None,
    row_numbers: bool,
    encoding: str | None,
    output: Path,
    **chosen: Any,
) -> None:
    """Turn columns of a table into Bloom-filter encodings. Its ids stay readable."""
    from shopsift.cli.progress import showing_status
    from shopsift.dedup.private.encoding import Encoder, Settings
    from shopsift.importers.cells import read_cells
    from shopsift.importers.encodings import write_encodings
    from shopsift.importers.opening import Source

    if id_heading and row_numbers:
        raise click.UsageError("give --id or --row-numbers, not both")
    check_apart(output, (file, secret_file) if secret_file else (file,))
    headings = _headings(fields)
    try:
        settings = Settings(fields=tuple(headings), **chosen)
    except InputError as error:
        raise click.UsageError(str(error)) from error
    encoder, source = Encoder(settings, _secret(secret_file)), Source(file)
    try:
        rows = read_cells(source, list(headings.values()), id_heading, encoding)
        with showing_status(lambda: ("Encoding", source.position / (file.stat().st_size or 1))):
            records = list(_encoded(rows, encoder, row_numbers, file))
        if not records:
            raise InputError("no row has anything in those columns")
    except InputError as error:
        raise InputError(f"cannot encode {file}: {error}") from error
    if repeated := len(records) - len({name for name, _ in records}):
        say(f"{plural(repeated, 'row')} with an earlier row's id; --row-numbers tells them apart")
    write_encodings(output, settings, encoder.secret_check, records)
    say(f"Wrote {plural(len(records), 'encoding')} to {output}")


def _headings(fields: str) -> dict[str, str]:
    """By their labels, in the order of those."""
    from shopsift.importers.columns import plain

    given = [each.strip() for each in fields.split(",") if each.strip()]
    headings = {plain(each.partition("=")[0]): each.split("=", 1)[-1].strip() for each in given}
    if len(headings) < len(given) or not all(map(all, headings.items())):
        raise click.BadParameter("each needs a name of its own", param_hint="--fields")
    return dict(sorted(headings.items()))


def _secret(path: Path | None) -> bytes:
    found = read_secret(path, _SECRET_VARIABLE)
    if found is None:
        raise click.UsageError(
            f"give --secret-file, or set {_SECRET_VARIABLE}; `shopsift link secret` makes a secret"
        )
    if len(found) < _SHORT_SECRET:
        say("A secret this short can be guessed: `shopsift link secret` makes a good one")
    return found


def _encoded(
    rows: Iterator["Cells"], encoder: "Encoder", is_numbered: bool, file: Path
) -> Iterator[tuple[str, bytes]]:
    skipped = shown = count = 0
    for count, (place, row) in enumerate(rows, start=1):
        problem = row if isinstance(row, str) else None
        if not problem:
            name = str(count) if is_numbered or row[0] is None else row[0]
            if name and (bits := encoder.encode(row[1:])):
                shown += not is_numbered and row[0] in row[1:]
                yield name, bits
                continue
            problem = "those columns have no letter or digit" if name else "it has no id"
        if (skipped := skipped + 1) <= _SHOWN_PROBLEMS:
            say(printable(f"{file}, {place}: {problem}; skipped"))
    if shown > (count - skipped) / 2:
        raise InputError(
            "its ids would show one of the fields: give --row-numbers, or another --id"
        )
    if skipped:
        say(f"{plural(skipped, 'row')} skipped")


def _threshold(context: click.Context, _: click.Parameter, text: str) -> Fraction:
    digits = text.strip().replace(",", ".", 1)
    is_decimal = digits.replace(".", "", 1).isdecimal() and len(digits) <= 12
    if not (is_decimal and 0 < Fraction(digits) <= 1):
        raise click.BadParameter(
            f"{text[:30]!r} is not a number above 0 and at most 1, such as 0.8"
        )
    return Fraction(digits)


@link.command(cls=Command)
@click.argument("left", type=_FILE)
@click.argument("right", type=_FILE, required=False)
@click.option(
    "--threshold",
    default="0.8",
    metavar="T",
    show_default=True,
    callback=_threshold,
    help="The least Tanimoto similarity.",
)
@click.option("--one-to-one", is_flag=True, help="Give each id at most one link, the best first.")
@click.option(
    "--max-pairs",
    type=click.IntRange(1),
    default=10_000_000,
    metavar="N",
    show_default=True,
    help="Fail if more reach the threshold. Each needs about 60 bytes of memory.",
)
@click.option(
    "--threads", type=click.IntRange(1, 1024), metavar="N", help="[default: one for each core]"
)
@click.option("--master", metavar="URL", help="Run on this Spark master, such as 'local[*]'.")
@output_options(None, "Write this file, instead of JSON Lines on stdout.")
def match(
    left: Path,
    right: Path | None,
    one_to_one: bool,
    output: Path | None,
    separator: str,
    **how: Any,
) -> None:
    """Give the pairs of two files of encodings that are alike, or the duplicates within one."""
    from shopsift.catalogue.export import check_target
    from shopsift.dedup.private import links
    from shopsift.importers.encodings import difference, read_encodings

    if output:
        check_target(output)
        check_apart(output, (left, right or left))
    ours, theirs = read_encodings(left), read_encodings(right) if right else None
    if theirs and (cause := difference(ours, theirs)):
        raise InputError(f"{left} and {right} were not encoded alike: {cause}")
    sides = ours.vectors, theirs.vectors if theirs else None
    found = links.links_of(_joined(*sides, **how), *sides)
    if one_to_one:
        found = links.one_to_one(found, ours.ids, theirs.ids if theirs else None)
    write_out(_table(found, ours.ids, (theirs or ours).ids), output, separator, "pair")


def _joined(
    left: "Vectors",
    right: "Vectors | None",
    *,
    threshold: Fraction,
    max_pairs: int,
    threads: int | None,
    master: str | None,
) -> "Found":
    from joblib import cpu_count

    from shopsift.cli.progress import showing_activity
    from shopsift.dedup.private.links import gathered
    from shopsift.dedup.private.p4join import has_kernel, join

    if not has_kernel():
        say("This is about a hundred times quicker with shopsift's extra `link`")
    with showing_activity("Comparing the encodings"):
        if master is None:
            return gathered(join(left, right, threshold, threads=threads or cpu_count()), max_pairs)
        from shopsift.spark_batch.job import spark_module

        with spark_module().spark_engine(master) as engine:
            from shopsift.spark_batch.spark_link import join_on_spark

            return join_on_spark(engine.context, left, right, threshold, max_pairs)


def _table(found: "Links", left_ids: list[str], right_ids: list[str]) -> "pa.RecordBatchReader":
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
