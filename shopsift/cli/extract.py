"""The `shopsift extract` command, which prints the offers in saved pages."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.file_options import files_argument, files_to_read, read_options_from
from shopsift.cli.shared.file_reader import FileReader
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import rules_option
from shopsift.errors import AddressError, InputError, ShopsiftError
from shopsift.records import as_row
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.importers.entries import Entry


@click.command(cls=Command)
@files_argument
@click.option("--url", help="The URL of an HTML file.  [default: its canonical link]")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["jsonl", "nquads"]),
    default="jsonl",
    help="Print JSON Lines, or N-Quads in schema.org's terms.",
)
@click.option(
    "--explain", is_flag=True, help="Instead, show each field's source and the rival values."
)
@rules_option
@click.option(
    "--store", metavar="DIR", help="Use the shops' templates that this store has learned."
)
def extract(
    files: tuple[Path, ...],
    url: str | None,
    output_format: str,
    explain: bool,
    rules: Path | None,
    store: str | None,
) -> None:
    """Print the offers in HTML or WARC files, as JSON Lines."""
    from shopsift.dedup.urls.canonical import canonical_key
    from shopsift.store.folder import Store
    from shopsift.store.templates import read_template

    try:
        canonical_key(url or "http://localhost/")
    except AddressError as error:
        raise click.BadParameter(str(error), param_hint="--url") from error
    numbers = count(1)
    read_options = read_options_from(url=url, rules=rules)
    if store:
        read_options = replace(read_options, template_of=partial(read_template, Store(store)))
    with ExitStack() as stack:
        reader = FileReader(read_options, stack)
        for path in files_to_read(files):
            if explain:
                _explain(path, reader)
                continue
            reader.counts.clear()
            for entry in reader.entries(path):
                _write_offers(entry, path, numbers if output_format == "nquads" else None)
            if reader.counts["offers"] or not reader.failures:
                say(printable(f"{path}: {plural(reader.counts['offers'], 'offer')}"))
    sys.stdout.flush()
    if reader.failures:
        raise click.exceptions.Exit(1)


def _write_offers(entry: "Entry", path: Path, quad_numbers: Iterator[int] | None) -> None:
    """Print the offers as JSON Lines or, given `quad_numbers` to number them, as N-Quads."""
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
    from shopsift.dedup.urls.canonical import canonical_key, shop_of
    from shopsift.extract.explain import describe_template, explain
    from shopsift.extract.extractor import OfferExtractor
    from shopsift.importers.formats import page_reader
    from shopsift.importers.opening import Source
    from shopsift.importers.pages.page_entries import document_of, shop_rules
    from shopsift.importers.pages.settling import templates_in

    options, source = reader.read_options, Source(path)
    rules, described = shop_rules(options), set[str]()
    try:
        if (read := page_reader(source)) is None:
            raise InputError("--explain needs pages")
        # A pipe can be read only once.
        template_of = templates_in(read(Source(path), options) if path.is_file() else (), options)
        for page in read(source, options):
            try:
                document = document_of(page)
                template = template_of(shop := shop_of(canonical_key(document.url)))
                if shop not in described and (learned := list(describe_template(template))):
                    described.add(shop)
                    print(*map(printable, [f"The template of {shop}:", *learned]), "", sep="\n")
                lines = list(explain(OfferExtractor(document, rules), template))
            except ShopsiftError as error:
                lines = [str(error)]
            print(*map(printable, [page.url or str(path), *lines]), "", sep="\n")
    except InputError as error:
        reader.fail(path, error)
