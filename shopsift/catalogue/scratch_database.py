"""A scratch DuckDB database that the store's files are streamed into."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from shopsift.errors import StoreError, first_line
from shopsift.store.fs.atomic import StorePath
from shopsift.store.parquet import read_batches

BATCH_ROWS = 10_000


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        # DuckDB buries a reader's error in one of its own.
        self.damage: list[StoreError] = []

    def stream(
        self, name: str, schema: pa.Schema, files: Sequence[StorePath], columns: Sequence[str] = ()
    ) -> None:
        """Let one query read the files, once. Of the `columns`, it gets those that they have."""
        fields = pa.schema(field for field in schema if not columns or field.name in columns)

        def batches() -> Iterator[pa.RecordBatch]:
            try:
                for path in files:
                    yield from read_batches(path, BATCH_ROWS, fields.names)
            except StoreError as error:
                self.damage.append(error)
                raise

        # Through Arrow, since DuckDB would take `[` or `*` in a path for a pattern.
        self.connection.register(name, pa.RecordBatchReader.from_batches(fields, batches()))

    def batches(self, query: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        result = self.connection.sql(query).to_arrow_reader(BATCH_ROWS)
        return (batch.select(schema.names).cast(schema) for batch in result)


@contextmanager
def scratch_database(subject: str) -> Iterator[Database]:
    """`subject` names what is being read, for errors."""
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
