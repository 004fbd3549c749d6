"""The `shopsift link encode` command, which turns a table's columns into Bloom filters."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.file_options import check_output_is_no_input, encoding_option
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import FILE_PATH
from shopsift.cli.shared.secret_files import read_secret
from shopsift.errors import InputError
from shopsift.text import plural, printable

_SECRET_VARIABLE = "SHOPSIFT_LINK_SECRET"
_MIN_SAFE_SECRET_LENGTH, _SHOWN_PROBLEMS = 20, 5


@click.command(cls=Command)
@click.argument("file", type=FILE_PATH)
@click.option(
    "--fields",
    metavar="A,B",
    required=True,
    help="The columns to encode. LABEL=HEADING gives one the label that the other list has;"
    " columns with one label are joined.",
)
@click.option(
    "--secret-file", type=FILE_PATH, help=f"The shared secret. Or set {_SECRET_VARIABLE}."
)
@click.option(
    "--id", "id_heading", metavar="HEADING", help="The column of ids.  [default: id, if it exists]"
)
@click.option("--row-numbers", is_flag=True, help="Number the rows from 1, and ignore their ids.")
@click.option("--readable-ids", is_flag=True, help="Hand over the ids, instead of pseudonyms.")
@click.option(
    "--bits", default=1000, metavar="N", show_default=True, help="The length of each Bloom filter."
)
@click.option(
    "--q", default=2, metavar="N", show_default=True, help="The characters in each q-gram."
)
@click.option(
    "--harden",
    type=click.Choice(["none", "balance", "fold"]),
    default="none",
    help="Balance or XOR-fold the bits, to resist frequency attacks.",
)
@encoding_option
@click.option("-o", "--output", type=FILE_PATH, required=True, help="Where to write the encodings.")
def encode(
    file: Path,
    fields: str,
    secret_file: Path | None,
    id_heading: str | None,
    row_numbers: bool,
    readable_ids: bool,
    encoding: str | None,
    output: Path,
    **parameters: Any,
) -> None:
    """Turn columns of a table into Bloom-filter encodings, under pseudonyms for its ids."""
    from shopsift.cli.shared.progress import showing_status
    from shopsift.dedup.pprl.encoded_table import EncodedTable
    from shopsift.dedup.pprl.encoding import Encoder, Settings
    from shopsift.dedup.pprl.pseudonyms import pseudonyms_of
    from shopsift.importers.opening import Source
    from shopsift.importers.pprl_encodings import write_encodings
    from shopsift.importers.pprl_links import private_path, write_pseudonyms
    from shopsift.importers.tables.selected_columns import Wanted, read_cells

    labels, headings = _labels_and_headings(fields)
    if id_heading:
        _check_id(id_heading, headings, row_numbers=row_numbers, is_readable=readable_ids)
    inputs, private = (file, secret_file) if secret_file else (file,), private_path(output)
    check_output_is_no_input(output, inputs)
    check_output_is_no_input(private, inputs)
    try:
        settings = Settings(fields=tuple(dict.fromkeys(labels)), **parameters)
    except InputError as error:
        raise click.UsageError(str(error)) from error
    encoder, source = Encoder(settings, _required_secret(secret_file)), Source(file)
    table = EncodedTable(encoder, labels, row_numbers)
    try:
        rows = read_cells(source, Wanted(headings, id_heading, partial(_say_note, file)), encoding)
        with showing_status(lambda: ("Encoding", source.position / (file.stat().st_size or 1))):
            for place, row in rows:
                if (problem := table.add(row)) and table.skipped <= _SHOWN_PROBLEMS:
                    say(printable(f"{file}, {place}: {problem}; skipped"))
        records = table.records()
        if readable_ids and table.ids_show_a_field:
            raise InputError("its ids would show one of the fields: leave out --readable-ids")
    except InputError as error:
        raise InputError(f"cannot encode {file}: {error}") from error
    if table.skipped:
        say(f"{plural(table.skipped, 'row')} skipped")
    if repeated := len(records) - len({name for name, _ in records}):
        say(f"{plural(repeated, 'row')} with an earlier row's id; --row-numbers tells them apart")
    ids = "their own ids, which can be read" if table.has_ids else "the rows' numbers"
    if table.has_ids and not readable_ids:
        pseudonyms = pseudonyms_of(records)
        write_pseudonyms(private, pseudonyms)
        records = [(pseudonyms[name], bits) for name, bits in records]
        ids = f"pseudonyms. Keep {private} to yourself: `shopsift link reveal` needs it"
    write_encodings(output, settings, encoder.secret_check, records)
    say(f"Wrote {plural(len(records), 'encoding')} to {output}, under {ids}")


def _check_id(
    heading: str, fields: tuple[str, ...], *, row_numbers: bool, is_readable: bool
) -> None:
    from shopsift.importers.tables.heading_words import plain

    if row_numbers:
        raise click.UsageError("give --id or --row-numbers, not both")
    if is_readable and plain(heading) in map(plain, fields):
        raise click.UsageError("with --readable-ids, --id cannot be one of the fields")


def _say_note(file: Path, note: str) -> None:
    say(printable(f"{file}: {note}"))


def _labels_and_headings(fields: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Parse `--fields`, and return the columns' labels and their headings, sorted by label."""
    from shopsift.importers.tables.heading_words import plain

    given = [each.strip() for each in fields.split(",") if each.strip()]
    pairs = sorted({(plain(it.partition("=")[0]), it.split("=", 1)[-1].strip()) for it in given})
    if not all(map(all, pairs)):
        raise click.BadParameter("each is HEADING or LABEL=HEADING", param_hint="--fields")
    return tuple(label for label, _ in pairs), tuple(heading for _, heading in pairs)


def _required_secret(path: Path | None) -> bytes:
    found = read_secret(path, _SECRET_VARIABLE)
    if found is None:
        raise click.UsageError(
            f"give --secret-file, or set {_SECRET_VARIABLE}; `shopsift link secret` makes a secret"
        )
    if len(found) < _MIN_SAFE_SECRET_LENGTH:
        say("A secret this short can be guessed: `shopsift link secret` makes a good one")
    return found
