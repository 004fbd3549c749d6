"""The `shopsift link reveal` command, which puts an owner's own ids back into the links."""

from pathlib import Path

import click

from shopsift.cli.export import write_rows
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.file_options import check_output_is_no_input
from shopsift.cli.shared.options import FILE_PATH, output_options
from shopsift.errors import InputError


@click.command(cls=Command)
@click.argument("links", type=FILE_PATH)
@click.argument("private", type=FILE_PATH, nargs=-1, required=True)
@output_options(None, "Write this file, instead of JSON Lines on stdout.")
def reveal(links: Path, private: tuple[Path, ...], output: Path | None, separator: str) -> None:
    """Replace the pseudonyms in what `link match` wrote with your own ids.

    PRIVATE is the file that `link encode` wrote beside your encodings.
    """
    import pyarrow as pa

    from shopsift.exports.writers import check_target
    from shopsift.importers.pprl_links import read_links, read_pseudonyms
    from shopsift.store.schemas import LINKED

    if output:
        check_target(output)
        check_output_is_no_input(output, (links, *private))
    rows = list(read_links(links))
    named, ids = {name for row in rows for name in row[:2]}, dict[str, str]()
    for path in private:
        own = read_pseudonyms(path)
        if rows and named.isdisjoint(own):
            raise InputError(
                f"no pseudonym of {path} is in {links}: encode the table that was handed over"
                " again, with the same options and secret, to get its private file back"
            )
        ids |= own
    revealed = [
        {"left_id": ids.get(left, left), "right_id": ids.get(right, right), "similarity": score}
        for left, right, score in rows
    ]
    write_rows(pa.Table.from_pylist(revealed, LINKED).to_reader(), output, separator, "pair")
