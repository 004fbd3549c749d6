"""`Export`, the base of the adapters for platforms' exports."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, ClassVar, NamedTuple

from shopsift.errors import InputError
from shopsift.extract.heuristics.vocabulary import phrases
from shopsift.importers.entries import ReadOptions
from shopsift.importers.tables import values
from shopsift.importers.tables.columns import USER_FIELDS, FieldPositions
from shopsift.importers.tables.heading_words import plain
from shopsift.importers.tables.layout import Layout, Placed, Row
from shopsift.importers.tables.spool import spooling
from shopsift.store.journal.kv import KeyTable, connect

Cells = dict[str, Any]

_FIELDS = (*USER_FIELDS, "sale_period", "group_id", "options")


class Table(NamedTuple):
    """What an adapter is shown of a table, to tell whether it is its platform's."""

    headings: Sequence[str]
    # These are the columns as they are recognised in any list.
    recognised: FieldPositions
    sample: Sequence[Sequence[Any]]

    def find(self, headings: Mapping[str, str]) -> FieldPositions:
        """Map keys to their columns. Each key has a list of headings, the preferred one first."""
        present = list(map(plain, self.headings))
        found = {
            key: [present.index(name) for name in map(plain, phrases(each)) if name in present]
            for key, each in headings.items()
        }
        return {key: positions for key, positions in found.items() if positions}

    def texts(self, position: int) -> list[str]:
        """Return the filled cells of a column of the sample, in lower case."""
        cells = (row[position] for row in self.sample if position < len(row))
        return [text.lower() for cell in cells if (text := values.read_text(cell, 100))]


class Export:
    """Turns one platform's rows into offers' rows with the standard fields.

    The rows are read twice, since a variant may come before the product whose name it needs.
    """

    platform: ClassVar[str]
    decimal_mark: ClassVar[str | None] = "."

    def __init__(self, columns: FieldPositions, read_options: ReadOptions) -> None:
        # This has the standard fields' columns, and those that only the adapter reads.
        self.columns = columns
        self.read_options = read_options
        self.unpublished = 0
        self._notes = KeyTable(connect(None), "products")

    @staticmethod
    def columns_in(table: Table) -> FieldPositions | None:
        """Return the columns to read, or None if the table is not this platform's export."""
        raise NotImplementedError

    def survey(self, cells: Cells) -> None:
        """Remember what other rows will need of this one."""

    def offer(self, cells: Cells) -> Cells | None:
        """Return a row's standard fields, or None if it is no offer of its own.

        A true `is_hidden` among them marks an offer that no visitor can buy.
        """
        raise NotImplementedError

    def remember(self, key: str, cells: Cells) -> None:
        filled = {field: cell for field, cell in cells.items() if cell is not None}
        self._notes.replace(key, json.dumps(filled, default=str))

    def recall(self, key: str) -> Cells:
        return dict(json.loads(self._notes.get(key) or "{}"))

    def rows(self, rows: Iterator[Row], layout: Layout) -> Iterator[Row]:
        """Yield the offers' rows, each with the standard fields after its own cells."""
        width = len(layout.headings)
        added = range(width, width + len(_FIELDS))
        columns = {field: [at] for field, at in zip(_FIELDS, added, strict=True)}
        standard = replace(
            layout,
            headings=(*layout.headings, *_FIELDS),
            columns=columns,
            changing=layout.changing | set(added),
            currencies={
                columns[field][0]: layout.currencies[at[0]]
                for field, at in layout.columns.items()
                if field in columns and at[0] in layout.currencies
            },
        )
        for place, row in self._after_survey(rows, layout):
            try:
                offer = None if isinstance(row, str) else self.offer(layout.cells(row))
            except InputError as error:
                row = str(error)
            if isinstance(row, str):
                yield Row(place, row, standard)
            elif offer and offer.get("is_hidden"):
                self.unpublished += 1
            elif offer:
                if layout.is_net and "price" in layout.columns:
                    offer["net_price"] = offer.get("price")
                own = [*row, *[None] * width][:width]
                yield Row(place, [*own, *map(offer.get, _FIELDS)], standard)

    def _after_survey(self, rows: Iterator[Row], layout: Layout) -> Iterator[Placed]:
        def surveyed() -> Iterator[Placed]:
            for place, row, _ in rows:
                if not isinstance(row, str):
                    self.survey(layout.cells(row))
                yield place, row

        with spooling() as spool:
            yield from spool.kept(surveyed())

    def amount(self, cell: Any) -> Decimal | None:
        return values.read_price(cell, self.read_options.decimal or self.decimal_mark)


def word(cell: Any) -> str:
    """Return a cell's text in lower case, or "" if it is empty."""
    return (values.read_text(cell) or "").lower()


def is_false(cell: Any) -> bool:
    """Return whether a cell says no. WooCommerce marks a draft with -1."""
    return values.read_yes(cell) is False or word(cell) == "-1"


def inherited(cells: Cells, product: Cells, fields: Sequence[str]) -> Cells:
    """Return a variant's cells, with its product's for those of the fields that it lacks."""
    return cells | {field: product.get(field) for field in fields if cells.get(field) is None}


def options_in(cells: Cells, product: Cells) -> dict[str, str]:
    """Return the choices in the cells `choice1`, `choice2` and so on, under their `label`s."""
    options = {}
    for key, cell in cells.items():
        if key.startswith("choice") and (choice := values.read_text(cell)):
            label = key.replace("choice", "label")
            name = values.read_text(cells.get(label) or product.get(label))
            options[name or key.replace("choice", "Option ")] = choice
    return options


def less_percent(price: Decimal, percent: Decimal) -> Decimal:
    return (price * (100 - percent) / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
