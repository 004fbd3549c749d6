"""The steps in which workers read an archive, and the tally that is all the driver learns of it.

One task cuts the file into pages or lines, and gives each the number of the batch that it is in.
Other tasks read the batches, and give each entry its place in the order of a plain import.
"""

import pickle
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, tee
from typing import Any, NamedTuple, NoReturn

from shopsift.errors import MAX_COMPLAINTS, InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.pages import nquads
from shopsift.importers.pages.page_entries import cost_of, page_entries
from shopsift.importers.pages.revisits import Originals
from shopsift.importers.pages.stored_pages import paired_pages, warc_pages

# This is a part of the file, and a place in it. A part is a split's number, or else a text.
Order = tuple[Any, int]
_LINES_TOGETHER = 500


class Complaint(NamedTuple):
    order: Order
    place: str
    problem: str
    is_kept: bool


@dataclass
class Tally:
    """What some of an archive's entries come to."""

    # These count the offers, and the entries that are flawed or skipped.
    counts: Counter[str] = field(default_factory=Counter)
    first_complaints: list[Complaint] = field(default_factory=list)
    # These count the entries that are to be stored by their shop, and all entries by their split.
    shops: Counter[str] = field(default_factory=Counter)
    splits: Counter[int] = field(default_factory=Counter)
    has_dates: bool = False
    lacks_dates: bool = False
    # This says why the file could not be read to its end.
    damage: str | None = None
    # This is true if the file has something that only a reader of all of it can settle.
    needs_driver: bool = False

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.shops.update(other.shops)
        self.splits.update(other.splits)
        complaints = sorted(self.first_complaints + other.first_complaints)
        self.first_complaints = complaints[:MAX_COMPLAINTS]
        self.has_dates |= other.has_dates
        self.lacks_dates |= other.lacks_dates
        self.damage = self.damage or other.damage
        self.needs_driver |= other.needs_driver


class Found(NamedTuple):
    """An entry on its way to its shop's task. It is pickled, so that only that task parses it."""

    shop: str
    order: Order
    entry: bytes


class _NeedsOtherArchivesError(Exception):
    pass


class _OutOfReach(Originals):
    """The originals of revisits, where they may be in archives that this worker lacks."""

    @property
    def _database(self) -> NoReturn:
        raise _NeedsOtherArchivesError


def cut_warc(
    source: Source, read_options: ReadOptions, batch_bytes: int, *, is_alone: bool
) -> Iterator[tuple[int, Any]]:
    """Yield the numbered pages, and a `Tally` if the file could not be cut to its end."""
    size, originals = 0, None if is_alone else _OutOfReach([])
    try:
        for each in enumerate(warc_pages(source, replace(read_options, originals=originals))):
            yield size // batch_bytes, each
            size += cost_of(each[1])
    except InputError as error:
        yield 0, Tally(damage=str(error))
    except _NeedsOtherArchivesError:
        yield 0, Tally(needs_driver=True)


def read_warc(items: Iterable[Any], read_options: ReadOptions) -> Iterator[Found | Tally]:
    def read(numbered: Iterator[Any]) -> Iterator[tuple[Order, Entry]]:
        numbers, pages = tee(numbered)
        entries = page_entries((page for _, page in pages), read_options, whole=True)
        return (((0, number), entry) for (number, _), entry in zip(numbers, entries, strict=True))

    return _tallied(read, items, read_options)


def read_split(split: int, pairs: Iterable[Any], options: ReadOptions) -> Iterator[Found | Tally]:
    """Read one split of a sequence file."""

    def read(pairs: Iterator[Any]) -> Iterator[tuple[Order, Entry]]:
        entries = page_entries(paired_pages(pairs), options, whole=True)
        return (((split, number), entry) for number, entry in enumerate(entries))

    try:
        yield from _tallied(read, pairs, options)
    except InputError:
        yield Tally(needs_driver=True)


def cut_quads(source: Source, options: ReadOptions, batch_bytes: int) -> Iterator[tuple[int, Any]]:
    """Yield lists of numbered lines, and a `Tally` if the file could not be cut to its end."""
    size, lines = 0, nquads.numbered_lines(source, options)
    try:
        while some := list(islice(lines, _LINES_TOGETHER)):
            yield size // batch_bytes, some
            size += sum(len(line) for _, line in some)
    except InputError:
        # The page of the last quad must be left out, and no task knows which that is.
        yield 0, Tally(needs_driver=True)


def quads_by_page(items: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    """Parse the lines, and yield each page's quads with a hash of the page."""
    for item in items:
        if isinstance(item, Tally):
            yield 0, item
            continue
        quads, bad_lines, _ = nquads.parse(item)
        yield from ((zlib.crc32(each.page.encode()), each) for each in quads)
        yield from ((number, number) for number in bad_lines)


def read_quads(items: Iterable[Any], read_options: ReadOptions) -> Iterator[Found | Tally]:
    def read(parsed: Iterator[Any]) -> Iterator[tuple[Order, Entry]]:
        with nquads.sorting_quads() as database:
            for each in parsed:
                if isinstance(each, int):
                    yield ("line", each), nquads.bad_line(each)
                else:
                    nquads.add_quads(database, [each])
            for page in nquads.pages_of(database):
                yield (f"page {page[0].page}", 0), nquads.entry_of(page, read_options)

    return _tallied(read, items, read_options)


def _tallied(
    read: Callable[[Iterator[Any]], Iterator[tuple[Order, Entry]]],
    items: Iterable[Any],
    read_options: ReadOptions,
) -> Iterator[Found | Tally]:
    """Yield the items' entries that are to be stored, and last their tally."""
    tally = Tally()

    def content() -> Iterator[Any]:
        for item in items:
            if isinstance(item, Tally):
                tally.add(item)
            else:
                yield item

    for order, entry in read(content()):
        entry.shop, is_kept = read_options.shop_for(entry.shop), bool(entry.offers or entry.page)
        tally.counts["offers"] += len(entry.offers)
        if isinstance(order[0], int):
            tally.splits[order[0]] += 1
        if entry.problem:
            complaint = Complaint(order, entry.place, entry.problem, is_kept)
            tally.add(Tally(Counter(["flawed" if is_kept else "skipped"]), [complaint]))
        if is_kept and entry.shop:
            tally.shops[entry.shop] += 1
            tally.has_dates |= entry.time is not None
            tally.lacks_dates |= entry.time is None
            yield Found(entry.shop, order, pickle.dumps(entry))
        elif is_kept:
            # The shop of such offers is found by comparing all of them with the store.
            tally.needs_driver = True
    yield tally
