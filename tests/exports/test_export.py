"""Exports in each format: what a program, or Excel, reads back from them."""

import csv
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

from shopsift.catalogue.tables import read_table
from shopsift.errors import ExportError
from shopsift.exports import spreadsheets
from shopsift.exports.writers import write_file
from tests.support import dedup, offer, record_night, rows, shopsift

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "<r><t>x</t></r>"]


def export(store, name, table="offers", **options):
    with read_table(store, table) as batches:
        write_file(batches, Path(name), **options)
    return Path(name)


def read_csv(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def read_xlsx(path):
    return [
        dict(zip((cell.value for cell in sheet[1]), row, strict=True))
        for sheet in openpyxl.load_workbook(path)
        for row in sheet.iter_rows(min_row=2)
    ]


@pytest.fixture
def filled(store):
    record_night(store, offer('Õun "Чайник", 1;2', "1299.5", gtin="04006381333931", sku="007"))
    return store


def test_json_lines_on_stdout(filled):
    row = json.loads(shopsift("export", "offers").stdout)
    assert (row["name"], row["price"], row["brand"]) == ('Õun "Чайник", 1;2', "1299.50", None)
    assert len(row["first_seen"]) == len("2026-01-01T00:00:00Z")
    assert json.loads(export(filled, "a.json").read_bytes()) == [row]
    assert json.loads(export(filled, "a.JSONL").read_bytes()) == row


def test_csv_has_a_byte_order_mark_and_a_decimal_comma_with_semicolons(filled):
    path = export(filled, "a.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbfoffer_id,")
    (row,) = read_csv(path)
    assert (row["name"], row["price"], row["brand"]) == ('Õun "Чайник", 1;2', "1299.50", "")
    assert read_csv(export(filled, "b.csv", separator=";"), ";")[0]["price"] == "1299,50"


def test_xlsx_keeps_codes_as_text_and_prices_as_numbers(filled):
    (row,) = read_xlsx(export(filled, "a.xlsx"))
    assert [row[name].value for name in ("gtin", "sku", "price")] == [
        "04006381333931",
        "007",
        1299.5,
    ]
    assert row["last_seen"].is_date


def test_parquet_keeps_prices_as_decimals(filled):
    assert pq.read_table(export(filled, "a.parquet"))["price"].to_pylist() == [Decimal("1299.5")]


def test_no_cell_is_a_formula(store):
    record_night(store, *(offer(name, url=f"/{n}") for n, name in enumerate([*FORMULAS, "a;=1"])))
    cells = [row["name"] for row in read_xlsx(export(store, "a.xlsx"))]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {cell.value.strip() for cell in cells} == {*FORMULAS, "a;=1"}
    path = export(store, "a.csv")
    assert {row["name"] for row in read_csv(path)} >= {"'" + each for each in FORMULAS[:4]}
    assert ";=" not in path.read_text(encoding="utf-8")


def test_a_full_sheet_goes_on_in_the_next(store, monkeypatch):
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 3)
    record_night(store, *(offer(f"Toode {n}") for n in range(5)))
    assert len(read_xlsx(export(store, "a.xlsx"))) == 5


READERS = {
    "csv": read_csv,
    "tsv": lambda path: read_csv(path, "\t"),
    "xlsx": lambda path: [{name: cell.value for name, cell in r.items()} for r in read_xlsx(path)],
    "parquet": lambda path: pq.read_table(path).to_pylist(),
    "jsonl": lambda path: [json.loads(line) for line in path.read_bytes().splitlines()],
}


@pytest.mark.parametrize("extension", READERS)
def test_every_table_in_every_format(filled, extension):
    dedup(filled)
    for table, column in (("products", "name"), ("prices", "name"), ("pages", "url")):
        (written,) = READERS[extension](export(filled, f"{table}.{extension}", table))
        (stored,) = rows(table, filled)
        assert list(written) == list(stored)
        assert written[column] == stored[column]


@pytest.mark.parametrize(("name", "cause"), [("a.xls", "format"), ("no/a.csv", "no folder")])
def test_a_file_that_cannot_be_written(filled, name, cause):
    with pytest.raises(ExportError, match=cause):
        export(filled, name)
