"""Encoding a table's rows, with the checks that need the whole table."""

from collections.abc import Sequence

from shopsift.dedup.pprl.encoding import Encoder
from shopsift.errors import InputError


class EncodedTable:
    """Collects the id and the encoding of each row.

    `labels` names the field of each cell, and cells with one label are joined. With `is_numbered`,
    row numbers replace the ids. `has_ids` says whether any id is other than its row's number.
    """

    def __init__(self, encoder: Encoder, labels: Sequence[str], is_numbered: bool) -> None:
        self.skipped, self.has_ids = 0, False
        self._encoder, self._labels, self._is_numbered = encoder, labels, is_numbered
        self._records: list[tuple[str, bytes]] = []
        self._always_empty = set(labels)
        self._revealing_ids = 0

    def add(self, row: Sequence[str | None] | str) -> str | None:
        """Add a row, and return the reason if it is skipped.

        `row` is an id followed by the cells, or a string that says why the row could not be read.
        """
        problem = (
            row if isinstance(row, str) else self._add(row[0], [cell or "" for cell in row[1:]])
        )
        self.skipped += bool(problem)
        return problem

    def records(self) -> list[tuple[str, bytes]]:
        """Return the ids with their encodings. Raises `InputError` if they are unfit to send."""
        if not self._records:
            raise InputError("no row has anything in those columns")
        if self._always_empty:
            raise InputError(f"the field {min(self._always_empty)} is empty in every row")
        return self._records

    @property
    def ids_show_a_field(self) -> bool:
        return self._revealing_ids > len(self._records) / 2

    def _add(self, row_id: str | None, cells: list[str]) -> str | None:
        number = str(len(self._records) + self.skipped + 1)
        if self._is_numbered or row_id is None:
            row_id = number
        elif not row_id:
            return "it has no id"
        else:
            self.has_ids |= row_id != number
            self._revealing_ids += row_id.casefold() in map(str.casefold, cells)
        fields = dict.fromkeys(self._encoder.settings.fields, "")
        for label, cell in zip(self._labels, cells, strict=True):
            fields[label] += f" {cell}" * bool(cell)
        if not (bits := self._encoder.encode(list(fields.values()))):
            return "those columns are empty"
        self._always_empty -= {label for label, text in fields.items() if text}
        self._records.append((row_id, bits))
        return None
