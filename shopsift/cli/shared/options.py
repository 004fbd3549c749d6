"""Command-line options that several commands take, and the helpers that read them."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopsift.errors import InputError
from shopsift.store.folder import DEFAULT_STORE

if TYPE_CHECKING:
    from shopsift.dedup.pages.signatures.methods import Signature

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
FILE_PATH = click.Path(dir_okay=False, path_type=Path)
OUTPUT_PATH = click.Path(dir_okay=False, readable=False, path_type=Path)


def options(*decorators: Decorator) -> Decorator:
    """Combine option decorators into one, which lists them in this order in `--help`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _parse_languages(
    context: click.Context, _: click.Parameter, text: str | None
) -> tuple[str, ...]:
    codes = tuple(text.lower().replace(",", " ").split()) if text else ()
    if not all(len(code) == 2 and code.isalpha() for code in codes):
        raise click.BadParameter(f"{text!r} is not a list of codes such as et,en,ru")
    return codes


language_option = click.option(
    "--language",
    "languages",
    metavar="CODES",
    callback=_parse_languages,
    help="The languages to prefer when a shop shows an offer in several.  [default: et,en,ru]",
)
rules_option = click.option(
    "--rules",
    type=FILE_PATH,
    help="A TOML file of CSS selectors and URL patterns for shops.",
)
master_option = click.option(
    "--master", metavar="URL", help="Run on this Spark master, such as 'local[*]'."
)
distance_option = click.option(
    "--distance",
    type=int,
    metavar="BITS",
    help="The most bits in which the SimHashes of two duplicate pages may differ.  [default: 3]",
)
signature_options = options(
    click.option(
        "--signature",
        metavar="NAME",
        help="The signature that detects duplicate pages: auto, md5, lookup3, textprofile, simhash,"
        " or your own module.Class.  [default: auto]",
    ),
    distance_option,
)


def signature_from(name: str | None, distance: int | None) -> "Signature":
    """Return the signature that `--signature` and `--distance` name, or raise a usage error."""
    from shopsift.dedup.pages.signatures import methods

    if name and "." in name:
        # The user's own class is imported from the working folder, as in a Scrapy project.
        sys.path.append(str(Path.cwd()))
    try:
        bits = methods.DEFAULT_DISTANCE if distance is None else distance
        return methods.signature_named(name or methods.DEFAULT_SIGNATURE, bits)
    except InputError as error:
        raise click.UsageError(str(error)) from error


def store_option(default: str = DEFAULT_STORE) -> Decorator:
    return click.option(
        "--store",
        metavar="DIR",
        default=default,
        show_default=True,
        help="The store's folder, or s3://bucket/prefix.",
    )


def output_options(default: str | None, help_text: str, *, required: bool = False) -> Decorator:
    """Return the decorator that adds `--output` and `--separator` for a table's file."""
    return options(
        click.option(
            "-o",
            "--output",
            type=OUTPUT_PATH,
            **({"default": default} if default else {"required": required}),
            show_default=True,
            help=f"{help_text} Its extension picks the format:"
            " .csv .tsv .xlsx .parquet .jsonl .json",
        ),
        click.option(
            "--separator",
            type=click.Choice([",", ";"]),
            default=",",
            metavar="CHAR",
            help="For CSV: ';' gives semicolons and decimal commas, as Excel in Estonia expects.",
        ),
    )


def was_given(name: str) -> bool:
    """Return whether the user gave this parameter on the command line."""
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.COMMANDLINE
