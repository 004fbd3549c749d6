"""Whatever byte of a file is wrong, its reader gives rows or names the damage."""

import io
from contextlib import suppress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from shopsift.errors import InputError
from shopsift.importers.entries import ReadOptions
from shopsift.importers.formats import read_entries
from shopsift.importers.opening import Source
from tests.support import product, warc


def workbook(file):
    book = openpyxl.Workbook()
    book.active.append(["name"])
    book.active.append(["Kann"])
    book.save(file)


def entries(path, content):
    path.write_bytes(content)
    return list(read_entries(Source(path), ReadOptions(), whole_pages=True))


@pytest.mark.parametrize(
    "write",
    [
        workbook,
        lambda file: pq.write_table(pa.table({"name": ["Kann"]}), file, compression=None),
        lambda file: file.write(warc("http://a.ee/", product("Kann"))),
    ],
    ids=["xlsx", "parquet", "warc"],
)
def test_any_wrong_byte(tmp_path, write):
    write(file := io.BytesIO())
    whole, path = file.getvalue(), tmp_path / "file"
    assert [entry.offers[0].name for entry in entries(path, whole) if entry.offers] == ["Kann"]

    @given(st.integers(0, len(whole) - 1), st.binary(min_size=1, max_size=1))
    @example(40, b"x")
    def no_other_error(at, byte):
        with suppress(InputError):
            entries(path, whole[:at] + byte + whole[at + 1 :])

    no_other_error()


def test_lines_that_are_all_unreadable_say_why(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"name":' + "[" * 5000)
    assert "not JSON" in next(read_entries(Source(path), ReadOptions(), whole_pages=True)).problem
