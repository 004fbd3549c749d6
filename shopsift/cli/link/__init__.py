"""The `shopsift link` command, which does privacy-preserving record linkage."""

import click

from shopsift.cli.link.encode import encode
from shopsift.cli.link.match import match
from shopsift.cli.link.reveal import reveal
from shopsift.cli.link.secret import secret


@click.group(commands=[secret, encode, match, reveal])
def link() -> None:
    """Find the records that two lists share, without revealing the lists.

    Both owners encode their lists with one secret, and someone who lacks it matches the encodings.
    """
