"""Settling the offers of an archive's pages as a crawl would, and keeping the pages in order."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import lru_cache, partial
from sqlite3 import Connection
from typing import TYPE_CHECKING

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.errors import InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.store.journal.kv import JsonTable, connect

if TYPE_CHECKING:
    from shopsift.extract.template.learner import Template
    from shopsift.importers.pages.warc_records import StoredPage
    from shopsift.ingest.settler import Reading, Settler

# A page can be corrected by this many of the pages that follow it.
_LOOKAHEAD = 500
_SETTLERS_IN_MEMORY = 128


def settled(entries: Iterable[Entry], read_options: ReadOptions) -> Iterator[Entry]:
    """Yield the entries with their offers settled. Damage is raised after what came before it."""
    with closing(connect(None)) as database:
        window = _Window(database, read_options)
        try:
            for number, entry in enumerate(entries):
                window.add(number, entry)
                # An entry of many rows is large, and no page corrects it.
                yield from window.all() if entry.rows else window.passed_by(number)
        except InputError:
            yield from window.all()
            raise
        yield from window.all()


def settled_among_others(
    entries: Iterable[tuple[int, Entry]], total: int, read_options: ReadOptions
) -> Iterator[Entry]:
    """Settle some shops' entries as `settled` would among all the `total` entries of their file.

    Each comes with its number in the file.
    """
    with closing(connect(None)) as database:
        window = _Window(database, read_options)
        for number, entry in entries:
            yield from window.passed_by(number - 1)
            window.add(number, entry)
        yield from window.passed_by(total - 1)
        yield from window.all()


def templates_in(
    pages: Iterable["StoredPage"], read_options: ReadOptions
) -> Callable[[str], "Template"]:
    """Learn from all the pages that can be read, and return a function for each shop's template."""
    # A table's rows pass through this module too, and need not load the extraction of pages.
    from shopsift.extract.template.study import TemplateStudy
    from shopsift.importers.pages.page_entries import page_entries

    tables = partial(JsonTable, connect(None))

    def study_of(shop: str) -> TemplateStudy:
        study = TemplateStudy(partial(tables, owner=shop))
        if not study.has_begun:
            study.begin(read_options.template_of(shop))
        return study

    with suppress(InputError):
        for entry in page_entries(pages, read_options, whole=False):
            if entry.shop and entry.reading and entry.reading.evidence:
                study_of(entry.shop).add(entry.reading.evidence)
    return lambda shop: study_of(shop).template


class _Window:
    """The latest entries by number. An entry keeps its `reading` until it is settled."""

    def __init__(self, database: Connection, read_options: ReadOptions) -> None:
        self._entries = OrderedDict[int, Entry]()
        self._held = Counter[str]()

        @lru_cache(_SETTLERS_IN_MEMORY)
        def settler_of(shop: str) -> "Settler":
            from shopsift.ingest.settler import Settler  # A table is imported without it.

            return Settler(database, shop, earlier=partial(read_options.template_of, shop))

        self._settler_of = settler_of

    def add(self, number: int, entry: Entry) -> None:
        self._entries[number] = entry
        if entry.reading and entry.shop:
            entry.reading.payload = number
            self._held[entry.shop] += 1
            self._apply(entry.shop, self._settler_of(entry.shop).add(entry.reading))

    def passed_by(self, number: int) -> Iterator[Entry]:
        """Take out the entries that none after the one of this number can correct."""
        while self._entries and next(iter(self._entries)) <= number - _LOOKAHEAD:
            yield self._oldest(is_last=False)

    def all(self) -> Iterator[Entry]:
        while self._entries:
            yield self._oldest(is_last=True)

    def _oldest(self, *, is_last: bool) -> Entry:
        entry = next(iter(self._entries.values()))
        if entry.reading and entry.shop:
            # At the archive's end, all that is held is settled together.
            others = 0 if is_last else self._held[entry.shop] - 1
            self._apply(entry.shop, self._settler_of(entry.shop).release_oldest(others))
        return self._entries.popitem(last=False)[1]

    def _apply(self, shop: str, readings: list["Reading"]) -> None:
        for reading in readings:
            entry = self._entries[reading.payload]
            entry.offers, entry.replaces, entry.reading = reading.offers, reading.replaces, None
            self._held[shop] -= 1
            if reading.replaces:
                self._withdraw(reading.replaces, entry)
        if not self._held[shop]:
            del self._held[shop]

    def _withdraw(self, key: str, plain: Entry) -> None:
        """Take away the offers of a page that was only a view, if it has not been yielded yet."""
        for entry in reversed(self._entries.values()):
            if entry.url and entry.offers and not entry.reading and canonical_key(entry.url) == key:
                entry.offers, plain.replaces = [], entry.replaces
                return
