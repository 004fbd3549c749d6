"""Settles how `import` reads a file's tables, says so, and refuses those that have no prices."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from shopsift.errors import InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.remembered_columns import RememberedColumns
from shopsift.importers.tables.heading_words import plain
from shopsift.importers.tables.preview import Preview, preview, preview_of
from shopsift.importers.tables.tables import TableStart
from shopsift.importers.usual_currency import country_currencies, stored_currency
from shopsift.store.folder import Store

_MOST_CANDIDATES = 8
_NO_PRICES = "give --no-prices for a list that has none"


class TableImport:
    """One file's tables on their way into a store. A file of pages passes through unchanged.

    `read_options` are the user's, with the columns that were chosen for the shop's earlier files.
    Creating one raises `InputError` if those no longer fit.
    """

    def __init__(
        self, store: Store, path: Path, list_name: str, given: ReadOptions, *, needs_prices: bool
    ) -> None:
        self.read_options = given
        # After the entries have been read, this says why none of them may be stored.
        self.refusal: str | None = None
        self._store, self._needs_prices = store, needs_prices
        self._notes: list[str] = []
        self._table: Preview | None = None
        # Reading the file will say what is wrong with it.
        with suppress(InputError):
            self._table = preview(path, given)
        if self._table is None:
            return
        unnamed = given.default_shop or list_name
        self._shops = {given.shop} if given.shop else self._table.shops or {unnamed}
        self._shop = min(self._shops) if len(self._shops) == 1 else list_name
        self._remembered = RememberedColumns(store, self._shop, list_name)
        if choices := self._remembered.choices_for(self._table, given.columns):
            self.read_options = replace(given, columns=choices | dict(given.columns))
            self._table = preview(path, self.read_options)
            said = " ".join(f'--column "{field}={it}"' for field, it in choices.items())
            self._notes.append(f"read with {said}, as last time")

    def options_for_reading(self) -> ReadOptions:
        """Return the options with the currency that the store suggests, if the file needs one."""
        options, table = replace(self.read_options, describes_tables=True), self._table
        if table is None or options.currency or not table.has_prices:
            return options
        of_countries = country_currencies(self._shops)
        if table.currency_source in ("format", "title"):
            where = "its cells' format" if table.currency_source == "format" else "its title"
            self._notes.append(f"the currency is that of {where}; --currency gives another")
        elif table.currency_source is None and None not in of_countries:
            names = " and ".join(sorted(map(str, of_countries)))
            self._say_currency(f"{names}, by the shop's country")
        elif (
            table.currency_source is None
            and of_countries == {None}
            and (currency := stored_currency(self._store, self._shop))
        ):
            self._say_currency(f"{currency}, like the store's other prices")
            return replace(options, currency=currency)
        return options

    def _say_currency(self, which: str) -> None:
        self._notes.append(f"it names no currency, so it is {which}; --currency gives another")

    def checked(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        """Yield the entries of the tables that have prices, after notes on how they are read."""
        unpriced: list[Preview] = []
        is_skipping = has_rows = has_price = False
        for entry in entries:
            if isinstance(entry, TableStart):
                table = preview_of(entry)
                is_skipping = (
                    self._needs_prices and "name" in table.columns and not table.has_prices
                )
                if is_skipping and table.rows:
                    unpriced.append(table)
                    if not _sheet_of(table):
                        break
                elif "name" in table.columns:
                    yield from self._described(table)
            elif not is_skipping:
                if not has_price and (entry.offers or entry.rows):
                    has_rows, has_price = True, _has_a_price(entry)
                yield entry
        if self._table and self._needs_prices:
            yield from self._verdict(self._table, unpriced, has_rows=has_rows, has_price=has_price)

    def _verdict(
        self, first: Preview, unpriced: list[Preview], *, has_rows: bool, has_price: bool
    ) -> Iterator[Entry]:
        if has_price:
            yield from _skipped_sheets(unpriced)
        elif unpriced:
            self.refusal = _no_price_column(max(unpriced, key=lambda it: len(it.price_candidates)))
        elif has_rows:
            self.refusal = f"none of its rows has a price: {_advice(first)}"

    def _described(self, table: Preview) -> Iterator[Entry]:
        taken = [f"{field}={heading}" for field, heading in table.columns.items()]
        left = [it for it in table.price_candidates if it not in table.columns.values()]
        # A table whose every column has its field's own name needs no explaining.
        if left or table.platform or any(plain(f) != plain(it) for f, it in table.columns.items()):
            start = f"{table.platform} export with columns" if table.platform else "columns"
            self._notes.insert(0, f"{_sheet_of(table)}{start} {', '.join(taken)}")
        yield from (Entry(place=table.place, note=note) for note in self._notes)
        self._notes.clear()

    def remember(self) -> None:
        """Keep the file's columns for the shop's next one."""
        if self._table and "name" in self._table.columns:
            self._remembered.remember(self._table, self.read_options.columns)


def _has_a_price(entry: Entry) -> bool:
    fields = ("price", "net_price", "member_price")
    if entry.rows:
        return any(any(entry.rows.get(field, ())) for field in fields)
    return any(getattr(offer, field) for offer in entry.offers for field in fields)


def _sheet_of(table: Preview) -> str:
    """Return "sheet Hinnad: " for one of a workbook's several sheets, and else nothing."""
    sheet = table.place.rpartition(", ")[0]
    return sheet and f"{sheet}: "


def _skipped_sheets(tables: list[Preview]) -> Iterator[Entry]:
    """Name the sheets without prices. One that may well have some is an error."""
    for table in tables:
        if table.price_candidates and len(table.columns) > 1:
            raise InputError(_no_price_column(table))
        yield Entry(place=table.place, note=f"{_sheet_of(table)}no column holds prices; skipped")


def _no_price_column(table: Preview) -> str:
    return f"{_sheet_of(table)}no column is surely the price: {_advice(table)}"


def _advice(table: Preview) -> str:
    if candidates := ", ".join(table.price_candidates[:_MOST_CANDIDATES]):
        return f"choose one with --column price=HEADING (it may be {candidates}), or {_NO_PRICES}"
    return f"choose a column with --column price=HEADING, or {_NO_PRICES}"
