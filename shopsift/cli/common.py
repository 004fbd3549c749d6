"""What the commands share: their options, their messages and how they fail."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.errors import InputError, ShopsiftError, first_line
from shopsift.records import printable
from shopsift.store.folder import DEFAULT_STORE

if TYPE_CHECKING:
    from shopsift.dedup.pages.signatures.methods import Signature

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
FILE = click.Path(dir_okay=False, path_type=Path)


class Command(click.Command):
    """Has `--debug`, and without it ends any failure with one line."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(
            click.Option(["--debug"], is_flag=True, help="Show tracebacks and Scrapy's log.")
        )

    def invoke(self, ctx: click.Context) -> Any:
        if ctx.params.pop("debug"):
            ctx.meta["debug"] = True
            return super().invoke(ctx)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except (ShopsiftError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error
        except Exception as error:
            cause = f"{type(error).__name__}: {printable(first_line(error))}"
            raise click.ClickException(
                f"{cause} (a fault in shopsift; --debug shows it)"
            ) from error


def say(message: str) -> None:
    """Messages go to stderr, so that stdout is only data."""
    # Not `click.echo`, which would write past a live display and leave pieces of it behind.
    print(message, file=sys.stderr, flush=True)


class OneLineLog(logging.Handler):
    """Our own messages, and other libraries' errors without their tracebacks."""

    def emit(self, record: logging.LogRecord) -> None:
        ours = record.name.startswith("shopsift.")
        if record.levelno >= (logging.INFO if ours else logging.ERROR) and record.name != "shops":
            say(printable(record.getMessage().partition("\n")[0]))


def options(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _languages(context: click.Context, _: click.Parameter, text: str | None) -> tuple[str, ...]:
    codes = tuple(text.lower().replace(",", " ").split()) if text else ()
    if not all(len(code) == 2 and code.isalpha() for code in codes):
        raise click.BadParameter(f"{text!r} is not a list of codes such as et,en,ru")
    return codes


language_option = click.option(
    "--language",
    "languages",
    metavar="CODES",
    callback=_languages,
    help="The languages to prefer for an offer that has several.  [default: et,en,ru]",
)
rules_option = click.option(
    "--rules",
    type=FILE,
    help="A TOML file of CSS selectors and URL patterns for shops.",
)
distance_option = click.option(
    "--distance",
    type=int,
    metavar="BITS",
    help="In how many bits two SimHashes may differ.  [default: 3]",
)
signature_options = options(
    click.option(
        "--signature",
        metavar="NAME",
        help="How duplicate pages are told: auto, md5, lookup3, textprofile, simhash, or your own"
        " module.Class.  [default: auto]",
    ),
    distance_option,
)


def signature_from(name: str | None, distance: int | None) -> "Signature":
    from shopsift.dedup.pages.signatures import methods

    if name and "." in name:
        sys.path.append(str(Path.cwd()))  # As Scrapy finds a project's classes.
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
    return options(
        click.option(
            "-o",
            "--output",
            type=click.Path(dir_okay=False, readable=False, path_type=Path),
            **({"default": default} if default else {"required": required}),
            show_default=True,
            help=f"{help_text} Its ending picks the format: .csv .tsv .xlsx .parquet .jsonl .json",
        ),
        click.option(
            "--separator",
            type=click.Choice([",", ";"]),
            default=",",
            metavar="CHAR",
            help="For CSV: ';' gives semicolons and decimal commas, as Excel in Estonia expects.",
        ),
    )


def is_typed(name: str) -> bool:
    """Whether the user gave that option, and not its default."""
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.COMMANDLINE
