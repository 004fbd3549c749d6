"""Turning a table's rows into entries, a batch at a time, whatever format the table came in."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any

from xxhash import xxh3_64_hexdigest

from shopsift.importers.batches import BATCH_BYTES, in_batches
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.row_columns import ROWS_IN_A_BATCH, entries_of, part_of
from shopsift.importers.tables import times, values
from shopsift.importers.tables.cell_columns import CellColumns, each_of
from shopsift.importers.tables.columns import AMOUNTS
from shopsift.importers.tables.layout import SECTION_TITLE, Row, sampled
from shopsift.importers.tables.offer_columns import OfferReader
from shopsift.importers.tables.price_quantities import codes_in
from shopsift.records import Columns

# No row after this many has a say in how a table is read.
SAMPLE_ROWS = 1000
_ROWS_IN_A_PIECE = 64
# A row with no name is some offer's if one of these has a digit. A row of units has none.
_TELLING = (*AMOUNTS, "sku", "gtin", "url", "id")
_LETTER = re.compile(r"[^\W\d_]")


def row_entries(
    rows: Iterator[Row], read_options: ReadOptions, mark: str | None = None
) -> Iterator[Entry]:
    """Yield the rows' entries, in the number and date formats that the first rows show.

    `mark` is the decimal mark that the file's format suggests. It is used only if neither the user
    nor the prices settle the matter.
    """
    sample, rows = sampled(rows, SAMPLE_ROWS)
    cells = [row.layout.cells(row.cells) for row in sample if not isinstance(row.cells, str)]
    prices = (each.get(field) for each in cells for field in AMOUNTS)
    dates = (each.get(field) for each in cells for field in ("date", "sale_start", "sale_end"))
    mark = read_options.decimal or values.decimal_mark(prices) or mark
    reader = OfferReader(
        read_options,
        mark=mark,
        day_first=times.days_come_first(dates),
        quantity_codes=codes_in((each.get("price_quantity") for each in cells), mark),
    )
    for batch in in_batches(_pieces(rows), itemgetter(2)):
        its_rows = [row for piece, _, _ in batch for row in piece]
        digests = [digest for _, piece, _ in batch for digest in piece]
        start = 0
        # The layouts of a table's sections differ only in their category, and share their columns.
        for _, group in groupby(map(attrgetter("layout.columns"), its_rows), id):
            part = slice(start, start := start + len(list(group)))
            for entry in _entries(reader, its_rows[part], digests[part]):
                if entry.rows and not read_options.in_columns:
                    yield from entries_of(entry.rows)
                else:
                    yield entry


def _pieces(rows: Iterator[Row]) -> Iterator[tuple[list[Row], list[str], int]]:
    """Yield a few rows at a time, with the digests of their cells and about their size in bytes."""
    while True:
        piece: list[Row] = []
        try:
            piece.extend(islice(rows, _ROWS_IN_A_PIECE))
        finally:
            # The rows before an error are read before it is raised.
            texts = [_text_of(row.cells) for row in piece]
            least = len(piece) * BATCH_BYTES // ROWS_IN_A_BATCH
            if piece:
                yield piece, list(map(xxh3_64_hexdigest, texts)), max(sum(map(len, texts)), least)
        if not piece:
            return


def _text_of(cells: Sequence[Any]) -> bytes:
    try:
        return "\x1f".join(cells).encode()
    except (TypeError, UnicodeError):
        return repr(list(cells)).encode()


def _entries(reader: OfferReader, rows: Sequence[Row], digests: Sequence[str]) -> Iterator[Entry]:
    """Yield an entry for each row that has a problem, and one for each run of rows between them."""
    places, raw, layouts = zip(*rows, strict=True)
    unread = {at: each for at, each in enumerate(raw) if isinstance(each, str)}
    cells = CellColumns([() if isinstance(each, str) else each for each in raw], layouts[0])
    columns = reader.read(cells, [each.category for each in layouts])
    columns |= {"place": list(places), "digest": list(digests), "traits": _traits(cells, columns)}
    start = 0
    for at in sorted({*unread, *cells.faults, *cells.flaws}):
        if start < at:
            yield Entry(place=places[start], is_row=True, rows=part_of(columns, start, at))
        start = at + 1
        if problem := unread.get(at):
            name = "" if problem == SECTION_TITLE else None
            yield Entry(place=places[at], is_row=True, problem=problem, skipped_name=name)
            continue
        [entry] = entries_of(part_of(columns, at, start))
        entry.problem = cells.faults.get(at) or cells.flaws[at]
        if at in cells.faults:
            name = entry.offers.pop().name
            entry.skipped_name = name or (None if _is_an_offer(rows[at]) else "")
        yield entry
    if start < len(rows):
        yield Entry(place=places[start], is_row=True, rows=part_of(columns, start, len(rows)))


def _is_an_offer(row: Row) -> bool:
    cells = row.layout.cells(row.cells)
    return any(re.search(r"\d", str(cells.get(field) or "")) for field in _TELLING)


def _traits(cells: CellColumns, columns: Columns) -> list[str | None]:
    """Return the digest of the cells that describe the article, for a row with no URL and no id."""
    are_named = [url or row_id for url, row_id in zip(columns["url"], columns["id"], strict=True)]
    if all(are_named):
        return [None] * cells.size
    lasting = (c for at, c in enumerate(cells.by_position) if at not in cells.layout.changing)
    texts = zip(are_named, *(each_of(_trait, column) for column in lasting), strict=True)
    return [
        None if row[0] else xxh3_64_hexdigest(repr(sorted(filter(None, row))).encode())
        for row in texts
    ]


def _trait(cell: Any) -> str | None:
    # A cell without letters may be a count, a row's number or another kind of price.
    if isinstance(cell, str) and _LETTER.search(cell):
        return unicodedata.normalize("NFC", cell).strip().casefold()
    return None
