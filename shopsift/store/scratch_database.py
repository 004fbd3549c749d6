"""A scratch DuckDB database that the store's files are streamed into."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from shopsift.errors import StoreError, first_line
from shopsift.store.fs.atomic import StorePath
from shopsift.store.parquet import read_batches

if TYPE_CHECKING:
    import duckdb

BATCH_ROWS = 10_000


class Database:
    """A DuckDB connection whose queries can read the store's Parquet files."""

    def __init__(self, connection: "duckdb.DuckDBPyConnection") -> None:
        self.connection = connection
        # DuckDB wraps a stream's error in one of its own, so the original errors are kept here.
        self.damage: list[StoreError] = []

    def stream(
        self, name: str, schema: pa.Schema, files: Sequence[StorePath], columns: Sequence[str] = ()
    ) -> None:
        """Register the files as a table, which one query can read once.

        The table has those of the `columns` that are in `schema`, or all of them if none is named.
        """
        fields = pa.schema(field for field in schema if not columns or field.name in columns)

        def batches() -> Iterator[pa.RecordBatch]:
            try:
                for path in files:
                    for batch in read_batches(path, BATCH_ROWS, fields.names):
                        # The cast gives an older file's structs their newer fields, as nulls.
                        yield batch if batch.schema == fields else batch.cast(fields)
            except StoreError as error:
                self.damage.append(error)
                raise

        # Arrow reads the files, since DuckDB would take `[` or `*` in a path for a pattern.
        self.connection.register(name, pa.RecordBatchReader.from_batches(fields, batches()))

    def add_function(
        self, name: str, function: Callable[..., Any], parameters: list[Any], result: Any
    ) -> None:
        """Let queries call a function of Arrow columns. The types are named as in SQL."""
        arrow: Any = "arrow"
        with_nulls: Any = "special"
        self.connection.create_function(
            name, function, parameters, result, type=arrow, null_handling=with_nulls
        )

    def batches(self, query: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Run a query, and return its rows in batches that are cast to `schema`."""
        result = self.connection.sql(query).to_arrow_reader(BATCH_ROWS)
        return (batch.select(schema.names).cast(schema) for batch in result)


@contextmanager
def scratch_database(subject: str) -> Iterator[Database]:
    """Give a temporary database, and turn its errors into `StoreError`.

    `subject` names what is being read, for those errors' messages.
    """
    import duckdb  # Most crawls and imports never need it.

    with (
        tempfile.TemporaryDirectory(prefix="shopsift-") as scratch,
        duckdb.connect(config={"temp_directory": scratch, "memory_limit": "1GB"}) as connection,
    ):
        database = Database(connection)
        try:
            yield database
        except duckdb.Error as error:
            failure = StoreError(f"cannot read the store's {subject}: {first_line(error)}")
            raise (database.damage or [failure])[0] from error
