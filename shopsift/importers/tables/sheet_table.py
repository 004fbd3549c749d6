"""Takes a sheet from its row of headings to its entries, with the notes around its offers."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from shopsift.errors import InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.tables.heading_rows import has_values, is_bare, texts_of, with_subheadings
from shopsift.importers.tables.heading_words import meanings_of
from shopsift.importers.tables.layout import Layout, Placed, layout_of, sampled
from shopsift.importers.tables.merged_rows import with_merged_cells
from shopsift.importers.tables.sheet_rows import SheetRows, anchors, has_prices
from shopsift.importers.tables.side_by_side import repeated_parts, split_rows
from shopsift.importers.tables.spool import Spool
from shopsift.importers.tables.table_notes import NoteFinder, is_a_note, is_general, note_in
from shopsift.importers.tables.tables import SAMPLE_ROWS, Table

_UNCLEAR = (
    "says that prices lack VAT, but not which: give --column net_price=HEADING if all do, "
    "or --column net_price= if none does"
)


class Sheet(NamedTuple):
    """A table with a row of headings."""

    headings: Sequence[Any]
    # This says where the headings are, such as "line 3".
    place: str
    rows: Iterator[Placed]
    # This is the text above the headings.
    title: str = ""
    # The cells of a CSV file are text, and a row with too many has a fault.
    is_text: bool = False
    hidden_columns: Collection[int] = ()


class SheetTable:
    """A sheet whose columns have been recognised. Call `start`, `survey` and `entries` in turn."""

    def __init__(self, sheet: Sheet, read_options: ReadOptions) -> None:
        if parts := repeated_parts(sheet.headings):
            rows = split_rows(sheet.rows, parts)
            hidden = [at - parts[0].start for at in sheet.hidden_columns]
            sheet = sheet._replace(
                headings=sheet.headings[parts[0]], rows=rows, hidden_columns=hidden
            )
        chosen, headings = read_options.columns, texts_of(sheet.headings)
        first, rows = sampled(sheet.rows, SAMPLE_ROWS)
        sample = [row for _, row in first if not isinstance(row, str)]
        if is_bare(sheet.headings, sample, chosen):
            headings = tuple(f"column {at}" for at, _ in enumerate(headings, start=1))
            sample, rows = [sheet.headings, *sample], chain([(sheet.place, sheet.headings)], rows)
        elif (
            sample and first[0][1] is sample[0] and (both := with_subheadings(headings, sample[0]))
        ):
            headings, sample = both, sample[1:]
            next(rows)
        self._sheet, self._rows, self._chosen = sheet, rows, chosen
        self.table = Table(headings, sample, read_options, {}, sheet.hidden_columns)
        self._bare = self.table.layout
        if "net_price" not in chosen:
            self.table.layout = self._with(sheet.title)

    def _with(self, text: str) -> Layout:
        return layout_of(self._bare.headings, self._bare.columns, text)

    def start(self) -> Iterator[Entry]:
        """Yield what the headings and the first rows tell. Raise if the needed ones are missing."""
        yield from self.table.start(self._sheet.place)
        self.table.check()

    def general_notes(self) -> list[str]:
        """Return what a sheet without prices, such as a cover or the terms, says of the others'."""
        if has_prices(self._bare) and "name" in self._bare.columns:
            return []
        rows = [*([it] for it in self._sheet.title.splitlines()), self._sheet.headings]
        rows += self.table.sample
        # A sheet of delivery fees speaks of its own amounts.
        top = " ".join([self._sheet.place, *texts_of(rows[0])])
        if "delivery" in meanings_of(top) and any(map(has_values, rows)):
            return []
        return list(filter(is_general, (note_in(row) for row in rows if is_a_note(row))))

    def survey(self, spool: Spool) -> None:
        """Go through all the rows, since the last may be a note that changes every price."""
        rows = self._rows if self._sheet.is_text else with_merged_cells(self._rows, self._bare)
        self._finder = NoteFinder(self._sheet.title, anchors(self._bare)[1])
        self._rows = spool.kept(self._finder.noting(rows))

    def entries(self, mark: str | None = None, others: Sequence[str] = ()) -> Iterator[Entry]:
        """`mark` is the decimal mark that the format suggests, and `others` are `general_notes`."""
        sheet, table = self._sheet, self.table
        notes = self._finder.notes(others, is_vat_chosen="net_price" in self._chosen)
        if notes.unclear and self._with(notes.unclear.text).columns != self._bare.columns:
            raise InputError(f"{notes.unclear.place} {_UNCLEAR}")
        said, table.layout = table.layout, self._with(notes.about())
        if table.layout.columns != said.columns:
            yield Entry(place=sheet.place, note="a note says that the prices lack VAT")
        sample = () if table.export else table.sample
        tidy = SheetRows(self._bare, sample, self._chosen, is_text=sheet.is_text, notes=notes)
        yield from table.entries(tidy.rows(self._rows), mark)
