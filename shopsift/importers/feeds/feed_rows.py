"""Turns a feed's records into the rows of a table, each as its format prescribes."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from shopsift.errors import InputError
from shopsift.extract.apis.listed import UnpublishedError
from shopsift.importers.entries import ReadOptions
from shopsift.importers.feeds.comparison_sites import format_of
from shopsift.importers.feeds.flattening import field_of, flatten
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
        # A feed's records have few sets of keys, and what follows from each is worked out once.
        self._kept = lru_cache(maxsize=256)(self._kept_paths)

    def of(self, records: Iterable[Record]) -> Iterator[tuple[str, Row | str]]:
        """Yield each row's place, and either its cells by their headings or an error message."""
        place, failure = "", None
        try:
            for record in records:
                place = record.place
                try:
                    for row in self._rows(record):
                        yield place, row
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
        if getattr(fields, "is_flat", False) and _is_a_row(keys := tuple(fields)):
            return [self._row(record, fields, keys)]
        if is_api_product(fields):
            flat = flatten(fields) if self._has_chosen else {}
            chosen = {path: value for path, value in flat.items() if self._is_chosen(path)}
            rows = self._answers.rows(fields)
            # A column that the user names is the product's, and must not hide a variant's own.
            return [row | chosen if len(rows) == 1 else chosen | row for row in rows]
        return [self._row(record, flat, tuple(flat)) for flat in variant_rows(fields)]

    def _row(self, record: Record, flat: Row, paths: tuple[str, ...]) -> Row:
        read, lower = (
            _format(record.path, paths) if getattr(record.fields, "line", 0) else (None, ())
        )
        own = read(dict(zip(lower, flat.values(), strict=True))) if read else {}
        if self._has_currency and "currencyid" not in lower:
            own.pop("currency", None)
        row = {field: value for field, value in own.items() if value is not None}
        for path in self._kept(paths, tuple(row), bool(read)):
            row[path] = flat[path]
        for field, value in record.inherited.items():
            if not any(cell and field_of(path) == field for path, cell in row.items()):
                row[field] = value
        return row

    def _keeps(self, path: str, is_known_format: bool) -> bool:
        is_aside = ("." in path and ASIDE.search(path.rpartition(".")[0])) or (
            is_known_format and (_PARAMETER.match(path) or ASIDE.search(path))
        )
        return not is_aside or self._is_chosen(path)

    def _kept_paths(
        self, paths: tuple[str, ...], said: tuple[str, ...], is_known_format: bool
    ) -> list[str]:
        """Return the paths to keep. The fields `said` by a format replace cells of their kind."""
        kept = (path for path in paths if self._is_kept(path, is_known_format))
        return [it for it in kept if not said or field_of(it) not in said or self._is_chosen(it)]


@lru_cache(maxsize=256)
def _format(
    path: tuple[str, ...], keys: tuple[str, ...]
) -> tuple[Callable[[Row], Row] | None, list[str]]:
    """Return the function for the format of an XML record, and its keys in lower case."""
    lower = [key.lower() for key in keys]
    return format_of(path, set(lower)), lower


@lru_cache(maxsize=256)
def _is_a_row(keys: tuple[str, ...]) -> bool:
    """Return whether an XML record that has only texts, under these keys, is a row as it is."""
    record = dict.fromkeys(keys, "")
    return not is_api_product(record) and flatten(record) == record
