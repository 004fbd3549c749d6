"""`shopsift extract`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopsift.cli.common import Command, rules_option, say
from shopsift.cli.files import FileReader, files_argument, files_to_read, read_options_from
from shopsift.errors import AddressError, InputError, ShopsiftError
from shopsift.records import as_row, plural, printable

if TYPE_CHECKING:
    from shopsift.importers.entries import Entry


@click.command(cls=Command)
@files_argument
@click.option("--url", help="Where an HTML file came from.  [default: its canonical link]")
@click.option("--format", "form", type=click.Choice(["jsonl", "nquads"]), default="jsonl")
@click.option("--explain", is_flag=True, help="Show each field's source and its rivals instead.")
@rules_option
def extract(
    files: tuple[Path, ...], url: str | None, form: str, explain: bool, rules: Path | None
) -> None:
    """Print the offers in HTML or WARC files, as JSON Lines."""
    from shopsift.dedup.urls.canonical import canonical_key

    try:
        canonical_key(url or "http://localhost/")
    except AddressError as error:
        raise click.BadParameter(str(error), param_hint="--url") from error
    numbers = count(1)
    with ExitStack() as stack:
        reader = FileReader(read_options_from(url=url, rules=rules), stack)
        for path in files_to_read(files):
            if explain:
                _explain(path, reader)
                continue
            reader.counts.clear()
            for entry in reader.entries(path):
                _write(entry, path, numbers if form == "nquads" else None)
            if reader.counts["offers"] or not reader.failures:
                say(printable(f"{path}: {plural(reader.counts['offers'], 'offer')}"))
    sys.stdout.flush()
    if reader.failures:
        raise click.exceptions.Exit(1)


def _write(entry: "Entry", path: Path, quad_numbers: Iterator[int] | None) -> None:
    from shopsift.exports.nquads import quads_of
    from shopsift.exports.writers import write_json_lines

    for offer in entry.offers:
        page_url = entry.url or offer.url
        if quad_numbers is None:
            row = {"page_url": page_url, "shop": entry.shop, **as_row(offer)}
            write_json_lines(iter([row]), sys.stdout.buffer)
        else:
            lines = quads_of(offer, page_url or path.absolute().as_uri(), next(quad_numbers))
            sys.stdout.buffer.write("".join(lines).encode())


def _explain(path: Path, reader: FileReader) -> None:
    from shopsift.extract.explain import explain
    from shopsift.extract.extractor import OfferExtractor
    from shopsift.importers.formats import page_reader
    from shopsift.importers.opening import Source
    from shopsift.importers.pages.page_entries import document_of, shop_rules

    source, rules = Source(path), shop_rules(reader.read_options)
    try:
        if (read := page_reader(source)) is None:
            raise InputError("--explain needs pages")
        for page in read(source, reader.read_options):
            try:
                lines = list(explain(OfferExtractor(document_of(page), rules)))
            except ShopsiftError as error:
                lines = [str(error)]
            print(*map(printable, [page.url or str(path), *lines]), "", sep="\n")
    except InputError as error:
        reader.fail(path, error)
