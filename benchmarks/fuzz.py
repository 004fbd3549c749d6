"""Fuzz one of the parsers, guided by coverage. Any exception but a `ShopsiftError` is a bug.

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
    from shopsift.crawler.discovery.domain_lists import read_domains
    from shopsift.crawler.seeds import parse_seed, read_seed_urls
    from shopsift.dedup.urls.canonical import canonical_key
    from shopsift.errors import ShopsiftError
    from shopsift.extract.html.decoding import decode, decode_page
    from shopsift.extract.selectors import read_rules
    from shopsift.extract.values import prices
    from shopsift.importers.class_tables import read_classes, read_weights
    from shopsift.importers.entries import ReadOptions
    from shopsift.importers.formats import read_entries
    from shopsift.importers.opening import Source
    from shopsift.importers.pages import page_entries
    from shopsift.importers.pprl_encodings import read_encodings
    from shopsift.importers.tables.selected_columns import Wanted, read_cells
    from shopsift.search.query import Query

SCRATCH = tempfile.TemporaryDirectory()


def saved(data: bytes, name: str) -> Path:
    (path := Path(SCRATCH.name, name)).write_bytes(data)
    return path


def urls(data: bytes) -> None:
    text = data.decode(errors="replace")
    with suppress(ShopsiftError):
        parse_seed(text)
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
    read_options = ReadOptions(url="https://pood.ee/toode")
    deque(read_entries(Source(saved(data, name)), read_options, whole_pages=True), 0)


def raise_if_unexpected(error: Exception) -> str:
    """Replace `first_line` in the page reader, which would report a bug and go on."""
    if sys._getframe(1).f_code is page_entries.page_entries.__code__ and not isinstance(
        error, ShopsiftError
    ):
        raise error
    return str(error)


def tables(data: bytes) -> None:
    with suppress(ShopsiftError):
        read_seed_urls(saved(data, "table"))
    with suppress(ShopsiftError):
        deque(
            read_cells(Source(saved(data, "table")), Wanted(("name", "price"), None, id), None), 0
        )
    entries("table", data)


def lists(data: bytes) -> None:
    """Read a list of domains, a table of classes and one of weights."""
    path = saved(data, "list")
    with suppress(ShopsiftError):
        deque(read_domains(path, id), 0)
    with suppress(ShopsiftError):
        read_classes(path, lambda *_: None)
    read_weights(path, "class", lambda *_: None)


def encodings(data: bytes) -> None:
    content_type = data[:40].decode("latin-1")
    decode(data)
    decode_page(data, content_type)[1].encode()
    read_encodings(saved(data, "encodings"))


PARSERS: dict[str, Callable[[bytes], object]] = {
    "urls": urls,
    "markup": partial(entries, "page.html"),
    "prices": amounts,
    "nquads": partial(entries, "quads.nq"),
    "tables": tables,
    # These are XML and JSON feeds, saved API answers, workbooks and archives.
    "files": partial(entries, "file"),
    "lists": lists,
    "rules": lambda data: read_rules(saved(data, "rules.toml")),
    "encodings": encodings,
}


def fuzz_once(parser: Callable[[bytes], object], data: bytes) -> None:
    with suppress(ShopsiftError):
        parser(data)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in PARSERS:
        sys.exit(f"{__doc__}\nThe parsers are {', '.join(PARSERS)}.")
    page_entries.first_line = raise_if_unexpected
    limits = ["-timeout=10", "-rss_limit_mb=2048", "-max_len=6000"]
    atheris.Setup([sys.argv[0], *limits, *sys.argv[2:]], partial(fuzz_once, PARSERS[sys.argv[1]]))
    atheris.Fuzz()
