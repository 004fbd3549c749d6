"""The outbox, which holds those rows of a journal that are not in a segment yet."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from shopsift.store.arrow_tables import from_bytes, to_bytes
from shopsift.store.schemas import PRICE, SEGMENT_TABLES, TIME, source_in_format_1
from shopsift.text import as_text

# Each row of a table names in this column the `last_row` that it follows. That keeps the order of
# aliases, which decides between equally good ones.
FOLLOWS = "follows"
_PARSER_OF_TYPE: dict[Any, Callable[[str], object]] = {PRICE: Decimal, TIME: datetime.fromisoformat}
# JSON holds prices and times as text, and these turn each such column back.
_PARSERS = {
    column.name: _PARSER_OF_TYPE[column.type]
    for schema in SEGMENT_TABLES.values()
    for column in schema
    if column.type in _PARSER_OF_TYPE
}


class Outbox:
    """A queue of rows for the segment tables, written in the crawl's own transactions.

    Each of its own rows holds one row as JSON, or many as the bytes of an Arrow table.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(
            "CREATE TABLE IF NOT EXISTS outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, tab, json)"
        )

    def add(self, table: str, row: dict[str, Any]) -> int:
        """Add a row, and return the length of its JSON."""
        text = json.dumps(row, ensure_ascii=False, default=as_text)
        self._database.execute("INSERT INTO outbox (tab, json) VALUES (?, ?)", (table, text))
        return len(text)

    def add_table(self, table: str, rows: pa.Table) -> int:
        """Add many rows, none of which will be revised. Return the memory that they take."""
        content = to_bytes(rows.select(_with_place(table).names))
        self._database.execute("INSERT INTO outbox (tab, json) VALUES (?, ?)", (table, content))
        return int(rows.nbytes)

    def last_row(self) -> int:
        """Return the id of the newest row, or 0 if the outbox is empty. Ids are never reused."""
        return int(self._database.execute("SELECT max(id) FROM outbox").fetchone()[0] or 0)

    def rows(self) -> dict[str, pa.Table]:
        """Return each table's rows, with only the last revision of each observation."""
        single: dict[str, dict[object, dict[str, Any]]] = defaultdict(dict)
        parts = defaultdict(list)
        for number, table, text in self._database.execute("SELECT * FROM outbox ORDER BY id"):
            if isinstance(text, bytes):
                parts[table].append(from_bytes(text).cast(_with_place(table)))
                continue
            row = json.loads(text)
            row.update({n: parse(row[n]) for n, parse in _PARSERS.items() if row.get(n)})
            key = number
            if table == "observations":
                key = (row["offer_id"], row["crawl_id"])
                row.setdefault("source", source_in_format_1(row["page_url"]))
            row[FOLLOWS] = single[table].get(key, {}).get(FOLLOWS, number)
            single[table][key] = row
        tables = {table: pa.concat_tables(each) for table, each in parts.items()}
        for table, rows in single.items():
            own = pa.Table.from_pylist(list(rows.values()), _with_place(table))
            # The sort is stable, so a single row comes before those that follow it.
            is_mixed = table in tables
            tables[table] = (
                pa.concat_tables([own, tables[table]]).sort_by(FOLLOWS) if is_mixed else own
            )
        return {table: rows.drop_columns(FOLLOWS) for table, rows in tables.items()}

    def delete_through(self, last_row: int) -> None:
        self._database.execute("DELETE FROM outbox WHERE id <= ?", (last_row,))


def _with_place(table: str) -> pa.Schema:
    return SEGMENT_TABLES[table].append(pa.field(FOLLOWS, pa.int64()))
