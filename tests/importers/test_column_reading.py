"""Reading a table by columns gives each cell the value that it has by itself."""

import re
from decimal import Decimal
from functools import partial
from pathlib import Path

import pytest
from ftfy import fix_encoding
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import ean

from shopsift.errors import InputError
from shopsift.extract.values.codes import LONGEST_CODE, read_gtin
from shopsift.extract.values.text import clean
from shopsift.importers.entries import ReadOptions
from shopsift.importers.formats import read_entries
from shopsift.importers.opening import Source
from shopsift.importers.row_columns import entries_of
from shopsift.importers.tables import rows, values
from shopsift.importers.tables.cell_columns import CellColumns
from shopsift.importers.tables.layout import layout_of
from shopsift.records import MAX_TEXT

ODD_CELLS = [
    "",
    "NULL",
    "n/a",
    "'12",
    '="1"',
    "1.2E+11",
    "1234567.0",
    "x1" * 600,
    1,
    1.0,
    True,
    [1],
]


def alone(read, cell):
    try:
        return read(cell)
    except InputError:
        return None


@pytest.mark.parametrize(
    ("read", "tidy", "limit"),
    [
        (values.read_text, values.TIDY_TEXT, MAX_TEXT),
        (partial(values.read_number_code, field="sku"), values.TIDY_CODE, LONGEST_CODE),
        (values.read_address, values.TIDY_ADDRESS, MAX_TEXT),
    ],
    ids=["text", "code", "address"],
)
@settings(max_examples=30)
@given(data=st.data())
def test_a_column_reads_as_its_cells_do(read, tidy, limit, data):
    cell = st.from_regex(re.compile(tidy, re.ASCII), fullmatch=True) | st.text(max_size=8)
    cells = data.draw(st.lists(cell | st.sampled_from(ODD_CELLS), min_size=1, max_size=6))
    for column in (cells, [each for each in cells if isinstance(each, str)]):
        table = CellColumns([[each] for each in column], layout_of(["name"], {"name": [0]}))
        assert table.read("name", read, tidy, limit) == [alone(read, each) for each in column]


@given(st.text("0123456789", min_size=7, max_size=15))
def test_check_digits_are_those_of_stdnum(digits):
    barcode = digits + ean.calc_check_digit(digits)
    for each in (digits, barcode):
        if len(each) != 10 and len(set(each[:-1].lstrip("0"))) > 1 and "234567" not in each:
            assert read_gtin(each) == (each if ean.is_valid(each) else None)


@pytest.mark.parametrize("codec", ["cp1251", "cp1252", "cp1257"])
@pytest.mark.parametrize("text", ["и", "Ж и", "Āda", "Ėglė", "Õun ja šokolaad", "Молоко"])
def test_misread_text_is_never_taken_for_plain(text, codec):
    misread = text.encode().decode(codec, "ignore")
    assert clean(misread) == " ".join(fix_encoding(misread).split())


def read(text, **options):
    Path("a.csv").write_text(text, encoding="utf-8")
    return list(read_entries(Source(Path("a.csv")), ReadOptions(**options), whole_pages=False))


def test_batches_keep_the_rows_their_order_and_their_lines(monkeypatch):
    prices = {70: "12.mai", 127: "#REF!"}
    lines = (f"Toode {n};{prices.get(n, n + 1)};{4006381333931 + (n == 128)}\n" for n in range(300))
    text = "name;price;gtin\n" + "".join(lines)
    single = read(text)
    monkeypatch.setattr(rows, "ROWS_IN_A_BATCH", 128)
    batched = read(text, in_columns=True)
    assert len(batched) < 10
    assert [
        e for each in batched for e in (entries_of(each.rows) if each.rows else [each])
    ] == single
    problems = [(each.place, bool(each.offers)) for each in batched if each.problem]
    assert problems == [("line 72", False), ("line 129", False), ("line 130", True)]


def test_a_full_column_of_prices_keeps_the_regular_prices():
    offers = [each.offers[0] for each in read("name,price,regular_price\nA,5,9\nB,6,\nC,7,7\n")]
    assert [each.regular_price for each in offers] == [Decimal(9), None, None]


def test_a_word_in_place_of_a_price_is_no_currency():
    offers = [each.offers[0] for each in read("name,price\nA,5 USD\nB,POA\nC,$7\nD,8\n")]
    assert [each.currency for each in offers] == ["USD", None, "USD", None]
