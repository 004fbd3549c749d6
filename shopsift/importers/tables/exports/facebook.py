"""Facebook's catalogue, which is a plain list unless it says which items are archived."""

from shopsift.importers.tables.columns import FieldPositions
from shopsift.importers.tables.exports.export import Cells, Export, Table, word
from shopsift.importers.tables.values import read_text
from shopsift.importers.tables.variants import OPTIONS

HIDDEN = ("archived", "staging", "hidden")
_REQUIRED = {"id": "id", "title": "title", "image": "image link"}


def is_catalogue(table: Table) -> bool:
    return "id" in table.recognised and len(table.find(_REQUIRED)) == len(_REQUIRED)


class Facebook(Export):
    platform = "Facebook"

    @staticmethod
    def columns_in(table: Table) -> FieldPositions | None:
        # `visibility` is the older name of the column.
        status = table.find({"status": "status, visibility"})
        return table.recognised | status if status and is_catalogue(table) else None

    def offer(self, cells: Cells) -> Cells:
        choices = zip(("color", "size"), map(cells.get, OPTIONS), strict=False)
        return cells | {
            "options": {label: text for label, cell in choices if (text := read_text(cell))},
            "is_hidden": word(cells["status"]) in HIDDEN,
        }
