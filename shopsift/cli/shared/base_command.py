"""The base class of every command, which turns an exception into a one-line error."""

from typing import Any

import click

from shopsift.errors import ShopsiftError, first_line
from shopsift.text import printable


class Command(click.Command):
    """A command that has a `--debug` option, and without it reports any failure in one line."""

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
