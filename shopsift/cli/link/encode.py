"""`shopsift link encode`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from shopsift.cli.common import FILE, Command, say
from shopsift.cli.files import encoding_option
from shopsift.cli.rows import check_apart
from shopsift.cli.secrets import read_secret
from shopsift.errors import InputError
from shopsift.records import plural, printable

_SECRET_VARIABLE = "SHOPSIFT_LINK_SECRET"
_SHORT_SECRET, _SHOWN_PROBLEMS = 20, 5


@click.command(cls=Command)
@click.argument("file", type=FILE)
@click.option(
    "--fields",
    metavar="A,B",
    required=True,
    help="The columns to encode. LABEL=HEADING gives one the label that the other list has;"
    " columns with one label are joined.",
)
@click.option("--secret-file", type=FILE, help=f"The shared secret. Or set {_SECRET_VARIABLE}.")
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
@click.option("-o", "--output", type=FILE, required=True, help="Where to write the encodings.")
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
    from shopsift.dedup.pprl.encoded_table import EncodedTable
    from shopsift.dedup.pprl.encoding import Encoder, Settings
    from shopsift.importers.opening import Source
    from shopsift.importers.pprl_encodings import write_encodings
    from shopsift.importers.tables.columns import plain
    from shopsift.importers.tables.selected_columns import Wanted, read_cells

    if id_heading and row_numbers:
        raise click.UsageError("give --id or --row-numbers, not both")
    labels, headings = _labels_and_headings(fields)
    if id_heading and plain(id_heading) in map(plain, headings):
        raise click.UsageError("ids can be read, so --id cannot be one of the fields")
    check_apart(output, (file, secret_file) if secret_file else (file,))
    try:
        settings = Settings(fields=tuple(dict.fromkeys(labels)), **chosen)
    except InputError as error:
        raise click.UsageError(str(error)) from error
    encoder, source = Encoder(settings, _secret(secret_file)), Source(file)
    table = EncodedTable(encoder, labels, row_numbers)
    try:
        rows = read_cells(source, Wanted(headings, id_heading, partial(_tell, file)), encoding)
        with showing_status(lambda: ("Encoding", source.position / (file.stat().st_size or 1))):
            for place, row in rows:
                if (problem := table.add(row)) and table.skipped <= _SHOWN_PROBLEMS:
                    say(printable(f"{file}, {place}: {problem}; skipped"))
        records = table.records()
    except InputError as error:
        raise InputError(f"cannot encode {file}: {error}") from error
    if table.skipped:
        say(f"{plural(table.skipped, 'row')} skipped")
    if repeated := len(records) - len({name for name, _ in records}):
        say(f"{plural(repeated, 'row')} with an earlier row's id; --row-numbers tells them apart")
    write_encodings(output, settings, encoder.secret_check, records)
    ids = "their own ids, which can be read" if table.has_ids else "the rows' numbers"
    say(f"Wrote {plural(len(records), 'encoding')} to {output}, under {ids}")


def _tell(file: Path, note: str) -> None:
    say(printable(f"{file}: {note}"))


def _labels_and_headings(fields: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """One of each for a column, in the order of the labels."""
    from shopsift.importers.tables.columns import plain

    given = [each.strip() for each in fields.split(",") if each.strip()]
    pairs = sorted({(plain(it.partition("=")[0]), it.split("=", 1)[-1].strip()) for it in given})
    if not all(map(all, pairs)):
        raise click.BadParameter("each is HEADING or LABEL=HEADING", param_hint="--fields")
    return tuple(label for label, _ in pairs), tuple(heading for _, heading in pairs)


def _secret(path: Path | None) -> bytes:
    found = read_secret(path, _SECRET_VARIABLE)
    if found is None:
        raise click.UsageError(
            f"give --secret-file, or set {_SECRET_VARIABLE}; `shopsift link secret` makes a secret"
        )
    if len(found) < _SHORT_SECRET:
        say("A secret this short can be guessed: `shopsift link secret` makes a good one")
    return found
