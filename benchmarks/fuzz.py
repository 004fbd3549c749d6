"""Coverage-guided fuzzing of one of our parsers. Any failure but a `ShopsiftError` is a fault.

uv run --with atheris python benchmarks/fuzz.py PARSER CORPUS [-max_total_time=180]

CORPUS is a folder of examples, which it adds to. An input may take 10 s and 2 GB.
"""

import sys
import tempfile
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["shopsift"]):
    from shopsift.catalogue.search.query import Query
    from shopsift.crawler.addresses import parse_start, read_addresses
    from shopsift.dedup.urls.canonical import canonical_key
    from shopsift.errors import ShopsiftError
    from shopsift.extract import prices
    from shopsift.extract.decoding import as_utf8, decode
    from shopsift.extract.rules import read_rules
    from shopsift.importers import pages
    from shopsift.importers.cells import Wanted, read_cells
    from shopsift.importers.entries import Hints
    from shopsift.importers.formats import read_entries
    from shopsift.importers.link_files import read_encodings
    from shopsift.importers.opening import Source

SCRATCH = tempfile.TemporaryDirectory()


def saved(data: bytes, name: str) -> Path:
    (path := Path(SCRATCH.name, name)).write_bytes(data)
    return path


def urls(data: bytes) -> None:
    text = data.decode(errors="replace")
    with suppress(ShopsiftError):
        parse_start(text)
    key = canonical_key(text)
    assert canonical_key(key) == key


def amounts(data: bytes) -> None:
    text = data.decode(errors="replace")
    for amount in (prices.read_amount(text), prices.read_amount(text, machine=True)):
        assert amount is None or 0 <= amount < 10**12
    prices.read_currency(text)
    prices.shown_numbers(text)
    Query(text)


def entries(name: str, data: bytes) -> None:
    hints = Hints(url="https://pood.ee/toode")
    deque(read_entries(Source(saved(data, name)), hints, whole_pages=True), 0)


def only_meant(error: Exception) -> str:
    """A reader reports any failure on a page and goes on, which would hide our faults."""
    if sys._getframe(1).f_code is pages.page_entries.__code__ and not isinstance(
        error, ShopsiftError
    ):
        raise error
    return str(error)


def tables(data: bytes) -> None:
    with suppress(ShopsiftError):
        read_addresses(saved(data, "table"))
    with suppress(ShopsiftError):
        deque(
            read_cells(Source(saved(data, "table")), Wanted(("name", "price"), None, id), None), 0
        )
    entries("table", data)


def encodings(data: bytes) -> None:
    content_type = data[:40].decode("latin-1")
    decode(data, content_type)
    as_utf8(data, content_type).decode()
    read_encodings(saved(data, "encodings"))


PARSERS: dict[str, Callable[[bytes], object]] = {
    "urls": urls,
    "markup": partial(entries, "page.html"),
    "prices": amounts,
    "nquads": partial(entries, "quads.nq"),
    "tables": tables,
    "rules": lambda data: read_rules(saved(data, "rules.toml")),
    "encodings": encodings,
}


def one(parser: Callable[[bytes], object], data: bytes) -> None:
    with suppress(ShopsiftError):
        parser(data)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in PARSERS:
        sys.exit(f"{__doc__}\nThe parsers are {', '.join(PARSERS)}.")
    pages.first_line = only_meant
    limits = ["-timeout=10", "-rss_limit_mb=2048", "-max_len=6000"]
    atheris.Setup([sys.argv[0], *limits, *sys.argv[2:]], partial(one, PARSERS[sys.argv[1]]))
    atheris.Fuzz()
