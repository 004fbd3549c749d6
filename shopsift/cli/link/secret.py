"""The `shopsift link secret` command, which makes the secret that two owners share."""

import os
import secrets
from pathlib import Path

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import FILE_PATH
from shopsift.errors import InputError, first_line


@click.command(cls=Command)
@click.option(
    "-o", "--output", type=FILE_PATH, help="Write it to this new file, which only you can read."
)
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
