"""`shopsift link encode`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import FILE, Command, say
from shopsift.cli.files import encoding_option
from shopsift.cli.rows import check_apart
from shopsift.cli.secrets import read_secret
from shopsift.errors import InputError
from shopsift.records import plural, printable

if TYPE_CHECKING:
    from shopsift.dedup.private.encoding import Encoder
    from shopsift.importers.cells import Cells

_SECRET_VARIABLE = "SHOPSIFT_LINK_SECRET"
_SHORT_SECRET, _SHOWN_PROBLEMS = 20, 5


@click.command(cls=Command)
@click.argument("file", type=FILE)
@click.option(
    "--fields",
    metavar="A,B",
    required=True,
    help="The columns to encode. LABEL=HEADING gives one the label that the other list has.",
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
