"""The options of the commands that read files, and their conversion to `ReadOptions`."""

import codecs
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import language_option, options, rules_option
from shopsift.errors import InputError
from shopsift.text import printable

if TYPE_CHECKING:
    from shopsift.importers.entries import ReadOptions

# A path has lost the second slash of an address. One letter would be a drive on Windows.
_SCHEME = re.compile(r"\w{2,}:/")


def _check_encoding(context: click.Context, _: click.Parameter, name: str | None) -> str | None:
    try:
        b"".decode(codecs.lookup(name or "utf-8").name)
    except LookupError as error:
        raise click.BadParameter(str(error)) from error
    return name


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_check_encoding,
    help="The encoding of text files.  [default: detected]",
)
files_argument = click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
reading_options = options(
    click.option(
        "--shop", metavar="NAME", help="The shop of all the offers, whatever the file says."
    ),
    click.option(
        "--column",
        "columns",
        metavar="FIELD=HEADING",
        multiple=True,
        help="The column that holds a field, as in price=Müügihind, or none, as in sku=. "
        "May be repeated.",
    ),
    click.option("--currency", metavar="CODE", help="The currency of prices that name none."),
    click.option(
        "--decimal",
        type=click.Choice([",", "."]),
        metavar="CHAR",
        help="The decimal mark, for a file with ambiguous prices such as 1,299.",
    ),
    encoding_option,
    language_option,
    rules_option,
)
file_options = options(files_argument, reading_options)


def files_to_read(paths: tuple[Path, ...], *, quietly: bool = False) -> list[Path]:
    """Expand folders to their files. Unless `quietly`, name the first few that are left out."""
    from shopsift.importers.formats import files_in

    for path in paths:
        if _SCHEME.match(path.as_posix()) and not path.exists():
            address = path.as_posix().replace(":/", "://", 1)
            raise InputError(f"{address} is an address and not a file: download it first")
    files, beside_pages = files_in(paths)
    for path in () if quietly else beside_pages[:5]:
        say(printable(f"{path} lies beside saved pages, and is not read unless it is named"))
    return files


def check_output_is_no_input(output: Path, inputs: tuple[Path, ...]) -> None:
    """Raise a usage error if writing `output` would overwrite one of the inputs."""
    paths = files_to_read(inputs, quietly=True)
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise click.UsageError(f"{output} is one of the files to read: name another with -o")


def read_options_from(
    *, columns: tuple[str, ...] = (), currency: str | None = None, **given: Any
) -> "ReadOptions":
    """Turn a command's options into read options. A bad one is a usage error."""
    from shopsift.extract.values.prices import read_currency
    from shopsift.importers.read_options import checked_read_options

    if currency and not read_currency(currency):
        raise click.BadParameter(f"{currency} is no code such as EUR", param_hint="--currency")
    return checked_read_options(
        columns=dict(map(_parse_column, columns)), currency=currency, **given
    )


def _parse_column(pair: str) -> tuple[str, str]:
    """Return the field and the heading in a value of `--column`."""
    from shopsift.importers.tables.columns import USER_FIELDS

    left, _, right = map(str.strip, pair.partition("="))
    if left in USER_FIELDS and pair.rstrip().endswith("=") and not right:
        return left, ""
    # HEADING=FIELD is accepted too, since the name of the field shows which side is which.
    for field, heading in ((left, right), (right, left)):
        if heading and field in USER_FIELDS:
            return field, heading
    message = f"{pair!r} is not FIELD=HEADING; the fields are {', '.join(USER_FIELDS)}"
    raise click.BadParameter(message, param_hint="--column")
