"""A table's rows as encodings under ids, with the checks that need the whole table."""

from collections.abc import Sequence

from shopsift.dedup.pprl.encoding import Encoder
from shopsift.errors import InputError


class EncodedTable:
    """`labels` has one for each cell. Cells with one label are one field."""

    def __init__(self, encoder: Encoder, labels: Sequence[str], is_numbered: bool) -> None:
        self.skipped, self.has_ids = 0, False
        self._encoder, self._labels, self._is_numbered = encoder, labels, is_numbered
        self._records: list[tuple[str, bytes]] = []
        self._unused = set(labels)
        self._telling_ids = 0

    def add(self, row: Sequence[str | None] | str) -> str | None:
        """Take an id and cells, or why a row was unreadable. Return why it is skipped, if it is."""
        problem = row if isinstance(row, str) else self._add(row[0], [it or "" for it in row[1:]])
        self.skipped += bool(problem)
        return problem

    def records(self) -> list[tuple[str, bytes]]:
        if not self._records:
            raise InputError("no row has anything in those columns")
        if self._unused:
            raise InputError(f"the field {min(self._unused)} is empty in every row")
        if self._telling_ids > len(self._records) / 2:
            raise InputError(
                "its ids would show one of the fields: give --row-numbers, or another --id"
            )
        return self._records

    def _add(self, name: str | None, cells: list[str]) -> str | None:
        if self._is_numbered or name is None:
            name = str(len(self._records) + self.skipped + 1)
        elif not name:
            return "it has no id"
        else:
            self.has_ids = True
            self._telling_ids += name.casefold() in map(str.casefold, cells)
        fields = dict.fromkeys(self._encoder.settings.fields, "")
        for label, cell in zip(self._labels, cells, strict=True):
            fields[label] += f" {cell}" * bool(cell)
        if not (bits := self._encoder.encode(list(fields.values()))):
            return "those columns are empty"
        self._unused -= {label for label, text in fields.items() if text}
        self._records.append((name, bits))
        return None
