"""The morning report's files, as the programs that people open them with read them."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import lxml.html
import openpyxl
import pyarrow.parquet as pq
import pytest
from lxml import etree

from tests.mornings import (
    BARCODES,
    BEER,
    FORMULA,
    KETTLE,
    MINE,
    PAN,
    command,
    report_rows,
    stock_market,
    write_night,
)

pytestmark = pytest.mark.xdist_group("morning report")
_ODF = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}{}".format


@pytest.fixture(autouse=True)
def market(store):
    write_night(stock_market(store), "b.ee", 1, {KETTLE: ("18.00", {"url": "javascript:alert(1)"})})
    return store


def written(name, *words):
    command("report", "--mine", MINE, "-o", name, *words)
    return Path(name)


def first_sheet(path):
    """Return the rows of a flat OpenDocument file by name. Numbers are floats, and text is text."""
    tree = etree.parse(path)
    assert not tree.xpath("//@*[local-name() = 'formula']")

    def values(row):
        for cell in row.iter(_ODF("table", "table-cell")):
            value = "".join("".join(p.itertext()) for p in cell.iter(_ODF("text", "p"))) or None
            if cell.get(_ODF("office", "value-type")) == "float":
                value = float(cell.get(_ODF("office", "value")))
            yield from [value] * min(int(cell.get(_ODF("table", "number-columns-repeated"), 1)), 30)

    sheet = next(tree.iter(_ODF("table", "table")))
    headings, *rows = (list(values(row)) for row in sheet.iter(_ODF("table", "table-row")))
    rows = [dict(zip(headings, row, strict=False)) for row in rows]
    return {row.get("Product") or row.get("name"): row for row in rows}


def test_libreoffice_reads_the_workbook_and_the_csv_intact(tmp_path):
    if not (program := shutil.which("soffice")):
        assert not os.environ.get("SHOPSIFT_TESTS_NEED_BROWSER"), "LibreOffice is not installed"
        pytest.skip("this needs LibreOffice's `soffice` on PATH")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    files = written("book.xlsx"), written("table.csv")
    # The import dialog finds commas, quotes and UTF-8 by itself. Without it, they must be named.
    converting = [
        program,
        profile,
        "--headless",
        "--infilter=CSV:44,34,76",
        "--convert-to",
        "fods",
        *files,
    ]
    subprocess.run(
        converting,
        check=True,
        capture_output=True,
        timeout=240,
        env=os.environ | {"LC_ALL": "C.UTF-8"},
    )

    book, table = first_sheet("book.fods"), first_sheet("table.fods")
    shown = ("Barcode", "My price", "a.ee", "b.ee", "Gap, %")
    assert [book[BEER][name] for name in shown] == [BARCODES[BEER], 1.5, 1.5, 1.695, 0]
    assert [book[KETTLE][name] for name in shown] == [BARCODES[KETTLE], 25, 24, 18, 38.89]
    assert book[FORMULA]["My price"] == 5
    assert [table[BEER][name] for name in ("my_price", "a.ee", "b.ee")] == [1.5, 1.5, 1.695]
    # CSV has no types, so a barcode opens as a number, with all of its digits.
    assert (table[KETTLE]["gtin"], table[f"'{FORMULA}"]["my_price"]) == (4749990000015, 5)


def test_the_workbook_is_ready_to_use():
    book = openpyxl.load_workbook(written("report.xlsx"))
    assert book.sheetnames == ["My prices", "Changes", "Rival offers", "Not in my shop", "Notes"]
    sheet = book.active
    assert (sheet.freeze_panes, sheet.auto_filter.ref[:2]) == ("B2", "A1")
    headings = [cell.value for cell in sheet[1]]
    rows = {
        row[0].value: dict(zip(headings, row, strict=True)) for row in sheet.iter_rows(min_row=2)
    }
    marked = {name: [h for h, c in row.items() if c.fill.patternType] for name, row in rows.items()}
    assert marked == {KETTLE: ["b.ee"], BEER: ["My price", "a.ee"], PAN: ["My price"], FORMULA: []}
    price = rows[KETTLE]["a.ee"]
    assert (price.value, price.hyperlink.target) == (24, "https://a.ee/0-1")
    assert rows[KETTLE]["b.ee"].hyperlink is None
    assert rows[KETTLE]["Best rival card price"].value == 21.5
    assert rows[PAN]["b.ee"].value == "Sold out: 10.00 EUR"
    assert rows[FORMULA]["Product"].data_type == rows[BEER]["Barcode"].data_type == "s"
    assert [cell.value for cell in book["Changes"][2]][:6] == [
        KETTLE,
        "b.ee",
        "Price fell",
        20,
        18,
        -10,
    ]


def test_the_page_json_and_flat_tables_have_the_same_figures():
    page = lxml.html.parse(written("report.html"))
    assert page.xpath("//tbody/tr/th")[-1].text_content().strip() == FORMULA
    assert all(link.startswith("https://") for link in page.xpath("//@href"))
    assert page.xpath("//*[contains(@class, 'lowest')]")[0].text_content() == "18.00 EUR"
    assert "20.00 EUR → 18.00 EUR" in page.getroot().text_content()
    assert json.loads(written("report.json").read_bytes()) == report_rows()
    with written("report.csv", "--separator", ";").open(encoding="utf-8-sig") as file:
        rows = {row["name"]: row for row in csv.DictReader(file, delimiter=";")}
    assert [rows[PAN][name] for name in ("my_price", "a.ee", "b.ee")] == ["30,00", "32,00", ""]
    assert rows[BEER]["gtin"] == BARCODES[BEER]
    assert (
        pq.read_table(written("changes.parquet", "--part", "changes"))["new_price"][0].as_py() == 18
    )
    assert "end it in" in command("report", "--mine", MINE, "-o", "report.pdf", expect=1).stderr
