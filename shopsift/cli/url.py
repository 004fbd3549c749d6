"""`shopsift url`."""

import sys

import click

from shopsift.cli.common import Command, say
from shopsift.errors import AddressError


@click.command(cls=Command)
@click.argument("urls", metavar="[URL...]", nargs=-1)
def url(urls: tuple[str, ...]) -> None:
    """Print each URL's canonical key. Without arguments, read them from stdin.

    A line that is no URL gives an empty line, so that the output lines up with the input.
    """
    from shopsift.dedup.urls.canonical import canonical_key

    failed = False
    for number, line in enumerate(urls or sys.stdin, start=1):
        address, key = line.lstrip("\ufeff").strip(), ""
        try:
            key = address and canonical_key(address)
        except AddressError as error:
            say(f"Error: {'argument' if urls else 'line'} {number}: {error}")
            failed = True
        print(key)
    if failed:
        raise click.exceptions.Exit(1)
