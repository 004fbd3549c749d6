"""The one way from a table of any format to its entries: columns first, and then rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from shopsift.errors import InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.tables import columns, values
from shopsift.importers.tables.columns import FieldPositions
from shopsift.importers.tables.exports.platforms import catalogue_columns, export_of
from shopsift.importers.tables.heading_words import meanings_of
from shopsift.importers.tables.layout import Layout, Row, layout_of, sampled
from shopsift.importers.tables.rows import row_entries
from shopsift.text import plural

SAMPLE_ROWS = 200
_MOST_KEYS = 1000


@dataclass(slots=True, kw_only=True)
class TableStart(Entry):
    """The entry that comes before a table's rows, and says how they will be read."""

    layout: Layout
    first_rows: Sequence[Sequence[Any]]
    # This is the platform whose export the table is.
    platform: str | None = None


def record_entries(
    records: Iterator[tuple[str, Mapping[str, Any] | str]],
    read_options: ReadOptions,
    mark: str | None = None,
    *,
    known: Mapping[str, str] | None = None,
) -> Iterator[Entry]:
    """Yield the entries of rows that name their own cells, and may each have other ones.

    A string in a row's place says why it could not be read. `known` maps fields to the headings
    that the format has for them, and `mark` is the decimal mark that it suggests.
    """
    first, records = sampled(records, SAMPLE_ROWS)
    if not first:
        raise InputError("it has no list of offers")
    good = [each for _, each in first if not isinstance(each, str)]
    headings = tuple({key: None for each in good for key in each})[:_MOST_KEYS]
    sample = [[each.get(key) for key in headings] for each in good]
    table = Table(headings, sample, read_options, known or {})
    yield from table.start("headings")
    if not headings:
        # No row could be read, and each says why.
        yield from (
            Entry(place=at, is_row=True, problem=it) for at, it in first if isinstance(it, str)
        )
    table.check()
    yield from table.entries(table.aligned(records), mark)


class Table:
    """A table's recognised columns, and the platform's export that it may be."""

    def __init__(
        self,
        headings: Sequence[Any],
        sample: Sequence[Sequence[Any]],
        read_options: ReadOptions,
        known: Mapping[str, str],
        hidden: Collection[int] = (),
    ) -> None:
        self._keys, self.sample, self._read_options = list(headings), sample, read_options
        self._known = known
        texts = list(map(str, headings))
        found = (hidden and self._without_hidden_prices(texts, hidden)) or self._recognise(texts)
        self.export = export_of(texts, found, sample, read_options)
        self.layout = layout_of(texts, self.export.columns if self.export else found)

    def _recognise(self, headings: list[str]) -> FieldPositions:
        chosen = self._read_options.columns
        found = columns.recognise(headings, chosen, self.sample)
        known = {field: [headings.index(it)] for field, it in self._known.items() if it in headings}
        fixed = catalogue_columns(headings, found) | known
        return found | {field: at for field, at in fixed.items() if field not in chosen}

    def _without_hidden_prices(
        self, headings: list[str], hidden: Collection[int]
    ) -> FieldPositions | None:
        """Return the columns without the hidden amounts, unless that leaves no price."""
        chosen = self._read_options.columns.values()
        is_amount = (columns.recognise([it], {}).keys() & set(columns.AMOUNTS) for it in headings)
        shown = [
            "" if at in hidden and amount and heading not in chosen else heading
            for at, (heading, amount) in enumerate(zip(headings, is_amount, strict=True))
        ]
        found = self._recognise(shown)
        return found if found.keys() & set(columns.PRICES) else None

    def start(self, place: str) -> Iterator[Entry]:
        """Yield what there is to say before the rows."""
        layout, found = self.layout, self.layout.columns.keys()
        if self._read_options.describes_tables:
            platform = self.export.platform if self.export else None
            yield TableStart(place=place, layout=layout, first_rows=self.sample, platform=platform)
        elif "name" in found and self.sample and not found & set(columns.AMOUNTS):
            note = "no column holds prices: choose one with --column price=HEADING"
            yield Entry(place=place, note=note)

    def check(self) -> None:
        columns.check(self.layout.headings, self.layout.columns, self._read_options.columns)

    def entries(self, rows: Iterator[Row], mark: str | None) -> Iterator[Entry]:
        layout, export = self.layout, self.export
        amounts = {at for field in columns.AMOUNTS for at in layout.columns.get(field, ())}
        if minor := [at for at in amounts if "minor" in meanings_of(layout.headings[at])]:
            rows = (_in_whole_units(row, minor) for row in rows)
        if export:
            rows, mark = export.rows(rows, layout), export.decimal_mark or mark
        yield from row_entries(rows, self._read_options, mark)
        if export and export.unpublished:
            left_out = plural(export.unpublished, "draft or hidden offer")
            yield Entry(place="headings", note=f"{left_out} left out")

    def aligned(self, records: Iterator[tuple[str, Mapping[str, Any] | str]]) -> Iterator[Row]:
        """Put each record's cells in the order of the headings, which a new key may extend."""
        keys, layout = self._keys, self.layout
        seen = set(keys)
        is_field = lru_cache(maxsize=4096)(
            lambda key: key in self._known.values() or bool(columns.recognise([key], {}))
        )
        for place, record in records:
            if isinstance(record, str):
                yield Row(place, record, layout)
            elif record.keys() <= seen:
                yield Row(place, list(map(record.get, keys)), layout)
            else:
                new = [key for key in record if key not in seen and is_field(key)]
                if new and len(keys) < _MOST_KEYS and not self.export:
                    keys += new
                    seen.update(new)
                    layout = self._extended(layout)
                others = [cell for key, cell in record.items() if key not in seen]
                yield Row(place, [*map(record.get, keys), *others], layout)

    def _extended(self, layout: Layout) -> Layout:
        """Return the layout with the new keys' columns. The earlier ones stay as they were."""
        headings, width = list(map(str, self._keys)), len(layout.headings)
        found = dict(layout.columns)
        for field, positions in self._recognise(headings).items():
            earlier = found.get(field, [])
            # Another kind of price does not fill the gaps of the first.
            is_alike = field != "price" or set(earlier) <= set(positions)
            if is_alike and (whole := earlier + [at for at in positions if at >= width]):
                found[field] = whole
        return layout_of(headings, found)


def _in_whole_units(row: Row, positions: Sequence[int]) -> Row:
    """Return a row whose amounts in cents are in euros, or the like."""
    if isinstance(row.cells, str):
        return row
    cells = list(row.cells)
    for at in positions:
        if at < len(cells) and (text := values.read_text(cells[at]) or "").isdecimal():
            cells[at] = Decimal(text).scaleb(-2)
    return row._replace(cells=cells)
