"""Remembers which columns a shop's files had, so that the user need choose them only once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shopsift.errors import InputError, StoreError
from shopsift.importers.tables.heading_words import plain
from shopsift.importers.tables.preview import Preview
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import read_json, write_json, writing_to

_MOST_TABLES = 20
# Two tables of a shop are of one kind if they share this much of their headings.
_ALIKE = 0.6


class _Table(NamedTuple):
    list_name: str
    headings: list[str]
    # The user chose these columns.
    chosen: dict[str, str]
    # These are all the columns that were read.
    taken: dict[str, str]

    def likeness(self, headings: Sequence[str]) -> float:
        own, other = set(map(plain, self.headings)), set(map(plain, headings))
        return len(own & other) / len(own | other)


class RememberedColumns:
    """The tables that were last imported for one shop, the latest first."""

    def __init__(self, store: Store, shop: str, list_name: str) -> None:
        self._path = store.columns / f"{file_name(shop)}.json"
        self._shop, self._list_name = shop, list_name
        self._tables: list[_Table] = []
        if self._path.exists():
            try:
                self._tables = [_Table(**it) for it in read_json(self._path, "tables")["tables"]]
            except TypeError as error:
                raise StoreError(f"{self._path} is damaged: delete it") from error

    def choices_for(self, table: Preview, given: Mapping[str, str]) -> dict[str, str]:
        """Return the earlier choices that hold for a table, other than those `given` now.

        If the chosen price is gone, and a column that the user passed over would take its place,
        raise `InputError`.
        """
        if (earlier := self._earlier(table)) is None:
            return {}
        present = set(map(plain, table.headings)) - set(map(plain, given.values())) | {""}
        choices = {field: it for field, it in earlier.chosen.items() if field not in given}
        for field in ("name", "price"):
            taken = table.columns.get(field)
            if field in choices and plain(choices[field]) not in present:
                _refuse_if_passed_over(earlier, field, table)
            elif not taken and field not in given and earlier.likeness(table.headings) == 1:
                # The values that told it last time, such as a price's cents, may be missing now.
                is_told = field == "price" and table.has_prices
                if field in earlier.taken and not is_told:
                    choices.setdefault(field, earlier.taken[field])
        return {field: heading for field, heading in choices.items() if plain(heading) in present}

    def remember(self, table: Preview, chosen: Mapping[str, str]) -> None:
        latest = _Table(self._list_name, list(table.headings), dict(chosen), table.columns)
        others = [each for each in self._tables if each.likeness(table.headings) < 1]
        tables = [latest, *others][:_MOST_TABLES]
        if tables != self._tables:
            with writing_to(self._path.parent):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                content = {"shop": self._shop, "tables": [each._asdict() for each in tables]}
                write_json(self._path, content)

    def _earlier(self, table: Preview) -> _Table | None:
        """Return the most alike of the tables that have like headings or are of the same list."""
        likeness = [each.likeness(table.headings) for each in self._tables]
        found = [
            (share, each)
            for share, each in zip(likeness, self._tables, strict=True)
            if share >= _ALIKE or each.list_name == self._list_name
        ]
        return max(found, key=lambda each: each[0])[1] if found else None


def _refuse_if_passed_over(earlier: _Table, field: str, table: Preview) -> None:
    fields = ("price", "net_price", "regular_price") if field == "price" else (field,)
    taken = next((table.columns[each] for each in fields if each in table.columns), None)
    if taken and plain(taken) in map(plain, earlier.headings):
        raise InputError(
            f"it has no column {earlier.chosen[field]}, which held the {field} last time: "
            f"choose {taken} or another with --column {field}=HEADING"
        )
