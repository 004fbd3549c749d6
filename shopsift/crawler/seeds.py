"""Parses seed URLs as people give them: bare or whole, several at once, or in a file."""

import csv
import ipaddress
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from unicodedata import normalize
from urllib.parse import urlsplit

from xxhash import xxh3_64_intdigest

from shopsift.dedup.urls.canonical import canonical_key, origin_of, shop_of
from shopsift.dedup.urls.routes import with_route_in_path
from shopsift.errors import AddressError, InputError, first_line
from shopsift.extract.html.decoding import decode
from shopsift.records import MEGABYTE

_MAX_FILE_BYTES = 10 * MEGABYTE
_BARE = re.compile(
    r"(?:(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?|localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\])"
    r"(?::\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"[^/]*\.(?:txt|csv|tsv|xlsx?|html?|json)", re.IGNORECASE)

# A seed is the URLs to try for one starting point, in turn, until one of them answers.
Seed = tuple[str, ...]


def parse_seed(text: str) -> Seed:
    """Return the URLs to try for what a user typed, or raise `AddressError`.

    A bare `pood.ee` may be https or http, with `www.` or without.
    """
    text = text.strip()
    if "://" in text:
        if "@" in origin_of(canonical_key(text)):
            raise AddressError("a shop's address cannot hold a user name or a password")
        return (_without_fragment(text),)
    if _FILE_NAME.fullmatch(text):
        raise AddressError(f"{text!r} looks like a file: name a file of addresses with --file")
    if not _BARE.fullmatch(text):
        raise AddressError(f"{text[:200]!r} is not a shop's address, such as pood.ee")
    text = _without_fragment(f"https://{text}").removeprefix("https://")
    host = urlsplit(canonical_key(f"https://{text}")).hostname or ""
    is_name = "." in host and not host.replace(".", "").isdigit()
    forms = [text, f"www.{text}"] if is_name and not host.startswith("www.") else [text]
    return tuple(f"{scheme}://{form}" for scheme in ("https", "http") for form in forms)


def split_seed_urls(text: str) -> list[str]:
    """Return the URLs in one argument. A comma inside a path or a query is part of its URL."""
    found = []
    for word in re.split(r",?\s+|,(?=https?://)", text.strip()):
        while (first := re.match(r"((?:https?://)?[^/?,]+/?),(.*)", word)) is not None:
            found.append(first[1])
            word = first[2]
        found.append(word)
    return list(filter(None, found))


def read_seed_urls(path: Path) -> tuple[list[str], list[str]]:
    """Return the URLs in a list or a table, and a warning about each line that has none.

    In a table, the column with the most URLs is taken. Lines above the first URL are headings.
    """
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error
    if len(content) > _MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {_MAX_FILE_BYTES // MEGABYTE} MB")
    text = decode(content)
    if "\0" in text:
        raise InputError(f"{path} is not text: save it as CSV, or with one address a line")
    urls: list[str] = []
    warnings = []
    for number, found in seed_urls_by_line(text.splitlines()):
        if urls and not found:
            warnings.append(f"{path}, line {number}: no address; skipped")
        urls += found
    if not urls:
        raise InputError(f"{path} has no shop's address in it")
    return urls, warnings


def seed_urls_by_line(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the URLs of each line that is neither blank nor a comment."""
    lines = [re.sub(r"(?:^|\s)#.*", "", normalize("NFC", line)).strip(" \xa0") for line in lines]
    # A query may hold separators too, so only those outside one show that the file is a table.
    outside_queries = [line.partition("?")[0] for line in lines]
    separator = max("\t;|,", key=lambda each: sum(each in line for line in outside_queries))
    rows = {
        number: cells
        for number, line in enumerate(lines, start=1)
        if any(cells := _cells(line, separator))
    }
    width = max(map(len, rows.values()), default=0)
    columns = [
        {n: cells[i] for n, cells in rows.items() if i < len(cells) and is_seed(cells[i])}
        for i in range(min(width, 100))
    ]
    # A column of shops' names may hold hosts too, so whole URLs break a tie.
    found = max(columns, key=lambda c: (len(c), sum("://" in a for a in c.values())), default={})
    for number, cells in rows.items():
        words = " ".join(cells).split()
        in_column = [found[number]] if number in found else []
        yield number, words if all(map(is_seed, words)) else in_column


def by_shop(urls: Iterable[str]) -> dict[str, list[Seed]]:
    """Return the seeds for the given URLs, grouped by shop."""
    shops: dict[str, list[Seed]] = {}
    for seed in map(parse_seed, urls):
        shops.setdefault(shop_of(canonical_key(seed[0])), []).append(seed)
    return shops


def in_shard(shops: dict[str, list[Seed]], shard: str | None) -> dict[str, list[Seed]]:
    """Return the shops in shard `I/N`, or all of them if `shard` is None.

    A shop's shard depends on its host alone, so machines agree on it even if their lists differ.
    """
    if shard is None:
        return shops
    number, count = parse_shard(shard)
    return {
        shop: seeds
        for shop, seeds in shops.items()
        if xxh3_64_intdigest(shop.encode()) % count == number - 1
    }


def parse_shard(text: str) -> tuple[int, int]:
    """Return I and N from `I/N`, where I counts from 1."""
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"a shard is I/N with I from 1 to N, such as 2/3, not {text[:50]!r}")
    return int(match[1]), int(match[2])


def is_private(url: str) -> bool:
    """Return whether a URL names this machine or its local network. DNS is not asked."""
    host = urlsplit(canonical_key(url)).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        numeric = re.search(r"\.(?:\d+|0x[\da-f]+)$", host) is not None
        return numeric or "." not in host or host.endswith((".localhost", ".local", ".internal"))


def _without_fragment(url: str) -> str:
    """Only a shop's front page has hash routes. After another path, `#/` chooses a variant."""
    page = url.partition("#")[0]
    return with_route_in_path(url) if urlsplit(page).path in ("", "/") else page


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def is_seed(text: str) -> bool:
    try:
        parse_seed(text)
    except AddressError:
        return False
    return True
