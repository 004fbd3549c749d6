"""Reading a list of domains of any length: one a line, a table's column, or a DNS zone."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from shopsift.crawler.seeds import is_seed, parse_seed, seed_urls_by_line
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import InputError, first_line
from shopsift.importers.opening import Source, lines_of
from shopsift.importers.tables.workbooks.workbook import is_workbook, workbook_sheets

_START_BYTES = 64 * 1024
_LINES_AT_ONCE = 2000
_MOST_WARNINGS = 10
# A record may leave out its owner, which is then the last one, and its class and its lifetime.
_RECORD = re.compile(
    r"(?i)([^\s;]*)(?:[ \t]+(?:IN|\d[\dsmhdw]*)){0,2}[ \t]+(SOA|NS|A|AAAA|CNAME)[ \t]+\S"
)
_SURE_RECORD = re.compile(
    r"(?im)^[^\s;#]*[ \t]+(?:(?:\d+[ \t]+)?IN[ \t]+(?:\d+[ \t]+)?(?:SOA|NS|A|AAAA|CNAME)"
    r"|(?:\d+[ \t]+)?(?-i:NS|SOA))[ \t]+\S"
)
_IP_ADDRESS = re.compile(r"[\d.]+|\[.*\]")


def read_domains(path: Path, warn: Callable[[str], None]) -> Iterator[tuple[str, str]]:
    """Yield each domain, as a shop's name is written, with its seed. Domains may repeat."""
    source, is_empty = Source(path), True
    try:
        for seed in _seeds_in(source, warn):
            is_empty = False
            yield shop_of(canonical_key(parse_seed(seed)[0])), seed
    except (InputError, OSError) as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error
    if is_empty:
        raise InputError(f"{path} has no domain in it")


def _seeds_in(source: Source, warn: Callable[[str], None]) -> Iterator[str]:
    if is_workbook(source):
        for _, rows in workbook_sheets(source):
            lines = ("\t".join(each for each in row if isinstance(each, str)) for _, row in rows)
            yield from _listed(lines, source.path, warn)
        return
    start = source.start_text(_START_BYTES)
    if "\0" in start:
        raise InputError("it is not text: save it as CSV, or with one domain a line")
    if not _SURE_RECORD.search(start):
        with source.text() as file:
            yield from _listed(lines_of(file), source.path, warn)
        return
    # A country's zone delegates its domains, and its addresses are only those of name servers.
    for types in (("NS",), ("A", "AAAA", "CNAME")):
        found = False
        with source.text() as file:
            for name in filter(is_seed, _owners(lines_of(file), types)):
                found = True
                yield name
        if found:
            return


def _listed(lines: Iterator[str], path: Path, warn: Callable[[str], None]) -> Iterator[str]:
    passed, skipped, has_begun = 0, 0, False
    while batch := [line.rstrip("\r\n") for line in islice(lines, _LINES_AT_ONCE)]:
        batch = [re.sub(r"^\s*(?:;\s|;;\s|//\s).*|^\*?\.(?=\w)", "", each) for each in batch]
        for number, seeds in seed_urls_by_line(batch):
            # An IP address beside a name is only where that name is hosted.
            yield from [each for each in seeds if not _IP_ADDRESS.fullmatch(each)] or seeds
            # Lines above the first domain are headings.
            has_begun = has_begun or bool(seeds)
            if has_begun and not seeds and (skipped := skipped + 1) <= _MOST_WARNINGS:
                warn(f"{path}, line {passed + number}: no domain; skipped")
        passed += len(batch)
    if skipped > _MOST_WARNINGS:
        warn(f"{path}: {skipped:,} lines in all have no domain")


def _owners(lines: Iterable[str], types: tuple[str, ...]) -> Iterator[str]:
    """Yield the names that have records of these types, in a zone file or a zone transfer."""
    origin = owner = apex = last = ""
    for line in lines:
        if line.upper().startswith("$ORIGIN"):
            origin = "".join(line.split()[1:2]).lower()
        elif not (line[0].isspace() or line[0] in ";$"):
            name = line.split(maxsplit=1)[0].lower()
            owner = origin if name == "@" else name if name[-1] == "." else f"{name}.{origin}"
        if not (record := _RECORD.match(line)):
            continue
        kind = record[2].upper()
        if kind == "SOA":
            apex, origin = owner, origin or owner
        # The zone's own name servers delegate nothing.
        if kind in types and owner != last and (kind != "NS" or owner != apex):
            yield (last := owner).removesuffix(".")
