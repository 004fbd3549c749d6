"""`shopsift extract`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from shopsift.cli.common import Command, say
from shopsift.errors import AddressError, InputError, first_line
from shopsift.records import as_row, plural, printable

# Links need an address to be read against, and this one can be nobody's.
_NOWHERE = "http://unknown.invalid/"


@click.command(cls=Command)
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--url", help="Where an HTML file came from.  [default: its canonical link]")
def extract(files: tuple[Path, ...], url: str | None) -> None:
    """Print the offers in HTML or WARC files, as JSON Lines."""
    from shopsift.catalogue.export import write_json_lines
    from shopsift.dedup.urls.canonical import canonical_key

    try:
        canonical_key(url or _NOWHERE)
    except AddressError as error:
        raise click.BadParameter(str(error), param_hint="--url") from error
    failed = False
    for path in files:
        try:
            write_json_lines(_offers_in(path, url), sys.stdout.buffer)
        except InputError as error:
            say(f"Error: {printable(str(error))}")
            failed = True
    sys.stdout.flush()
    if failed:
        raise click.exceptions.Exit(1)


def _offers_in(path: Path, url: str | None) -> Iterator[dict[str, Any]]:
    from shopsift.importers.pages import read_pages

    pages = offers = unreadable = 0
    for page in read_pages(path):
        pages += 1
        try:
            found = _offers_of(page.url or url, page.body, page.content_type)
        except Exception as error:
            if page.url is None:
                raise InputError(f"cannot read {path}: {first_line(error)}") from error
            say(printable(f"{path}: skipped {page.url[:200]}: {first_line(error)}"))
            unreadable += 1
            continue
        offers += len(found)
        yield from found
    skipped = f", {unreadable:,} unreadable" if unreadable else ""
    say(f"{path}: {plural(offers, 'offer')} on {plural(pages, 'page')}{skipped}")


def _offers_of(url: str | None, body: bytes, content_type: str) -> list[dict[str, Any]]:
    from shopsift.dedup.urls.canonical import canonical_key, shop_of
    from shopsift.extract.document import Document
    from shopsift.extract.reading import Reading

    document = Document(url or _NOWHERE, body, content_type)
    if url is None and (url := document.claimed_url) and not url.startswith(_NOWHERE):
        document = Document(url, body, content_type)
    head = {"page_url": document.url, "shop": shop_of(canonical_key(document.url))}
    rows = [head | as_row(offer) for offer in Reading(document).offers()]
    if document.url == _NOWHERE:
        for row in rows:
            row.update(page_url=None, shop=None, url=None)
            row["image_url"] = row["image_url"] and row["image_url"].replace(_NOWHERE, "/")
    return rows
