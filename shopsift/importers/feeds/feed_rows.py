"""Turns a feed's records into the rows of a table, each as its format prescribes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from shopsift.errors import InputError
from shopsift.extract.apis.listed import UnpublishedError
from shopsift.importers.entries import ReadOptions
from shopsift.importers.feeds.comparison_sites import format_of
from shopsift.importers.feeds.flattening import field_of, flatten, lowered
from shopsift.importers.feeds.records import Record
from shopsift.importers.feeds.saved_answers import SavedAnswers, is_api_product
from shopsift.importers.feeds.shapes import ASIDE
from shopsift.importers.feeds.variants import variant_rows
from shopsift.importers.tables.heading_words import plain
from shopsift.records import now

Row = dict[str, Any]
# A known format has said all that these nested values have to say.
_PARAMETER = re.compile(r"(?:params?|attrs|imgs|loyalty_program|product_detail|tax)\.", re.I)


class FeedRows:
    """Reads one feed. `unpublished` counts the drafts and the like that have been left out."""

    def __init__(self, read_options: ReadOptions) -> None:
        self.unpublished = 0
        self._has_currency = read_options.currency is not None
        self._answers = SavedAnswers((read_options.time or now()).astimezone(read_options.zone))
        chosen = set(map(plain, read_options.columns.values()))
        self._has_chosen = bool(chosen)
        self._is_chosen = lru_cache(maxsize=4096)(lambda path: plain(path) in chosen)
        self._is_kept = lru_cache(maxsize=4096)(self._keeps)

    def of(self, records: Iterable[Record]) -> Iterator[tuple[str, Row | str]]:
        """Yield each row's place, and either its cells by their headings or an error message."""
        place, failure = "", None
        try:
            for record in records:
                place = record.place
                try:
                    yield from ((place, row) for row in self._rows(record))
                except UnpublishedError:
                    self.unpublished += 1
                except InputError as error:
                    yield place, str(error)
        except InputError as error:
            failure = error
        yield from ((f"product {row['id']}", row) for row in self._answers.last_rows())
        if failure:
            raise failure

    def _rows(self, record: Record) -> list[Row]:
        fields = record.fields
        if not isinstance(fields, dict):
            raise fields if isinstance(fields, InputError) else InputError("it is not an object")
        if is_api_product(fields):
            flat = flatten(fields) if self._has_chosen else {}
            chosen = {path: value for path, value in flat.items() if self._is_chosen(path)}
            rows = self._answers.rows(fields)
            # A column that the user names is the product's, and must not hide a variant's own.
            return [row | chosen if len(rows) == 1 else chosen | row for row in rows]
        return [self._row(record, flat) for flat in variant_rows(fields)]

    def _row(self, record: Record, flat: Row) -> Row:
        is_xml = bool(getattr(record.fields, "line", 0))
        lower = lowered(flat) if is_xml else {}
        read = format_of(record.path, lower) if is_xml else None
        own = read(lower) if read else {}
        if self._has_currency and "currencyid" not in lower:
            own.pop("currency", None)
        row = {path: value for path, value in flat.items() if self._is_kept(path, bool(read))}
        if own:
            row = self._with_fields(row, own)
        for field, value in record.inherited.items():
            if not any(cell and field_of(path) == field for path, cell in row.items()):
                row[field] = value
        return row

    def _keeps(self, path: str, is_known_format: bool) -> bool:
        is_aside = ("." in path and ASIDE.search(path.rpartition(".")[0])) or (
            is_known_format and (_PARAMETER.match(path) or ASIDE.search(path))
        )
        return not is_aside or self._is_chosen(path)

    def _with_fields(self, row: Row, fields: Mapping[str, Any]) -> Row:
        """Return a row with a format's fields in place of the cells that seem to hold them."""
        said = {field: value for field, value in fields.items() if value is not None}
        return said | {
            path: value
            for path, value in row.items()
            if field_of(path) not in said or self._is_chosen(path)
        }
