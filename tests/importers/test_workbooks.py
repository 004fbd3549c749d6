"""Workbooks of every kind, and what their number formats say."""

import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from shopsift.errors import InputError
from shopsift.importers.opening import Source
from shopsift.importers.tables.workbooks import workbook_sheets, xlsx_cells
from tests.importers.test_tables import problems, read

FIELDS = ("sku", "name", "price", "currency", "gtin")
OFFERS = [
    ("00042", "Žele õuntega", "1299.50", "EUR", "0036000291452"),
    ("K-1", "Чайник", "990.00", "RUB", None),
]
ROWS = [
    [("Kood", ""), ("Nimetus", ""), ("Hind", ""), ("EAN", "")],
    [(42, "00000"), ("Žele õuntega", ""), (1299.5, "#,##0.00\\ [$€-425]"), (36000291452, "0" * 13)],
    [("K-1", ""), ("Чайник", ""), (990.0000000000001, '#,##0.00"р."')],
]


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}], ids=["shared", "inline"])
def test_xlsx(options):
    with xlsxwriter.Workbook("a.xlsx", options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS, start=40):
            for at, (value, code) in enumerate(row, start=2):
                sheet.write(number, at, value, book.add_format({"num_format": code or "General"}))
    assert read(None, "a.xlsx", FIELDS) == OFFERS


def test_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Hinnad")
    for number, row in enumerate(ROWS):
        for at, (value, code) in enumerate(row):
            sheet.write(number, at, value, xlwt.easyxf(num_format_str=code or "General"))
    book.save("a.xls")
    assert read(None, "a.xls", FIELDS) == OFFERS
    sheet.write(3, 1, "Kann")
    sheet.write(3, 2, datetime.date(2026, 5, 12), xlwt.easyxf(num_format_str="d-mmm"))
    book.save("a.xls")
    assert problems(None, "a.xls") == [
        ("row 4", "a spreadsheet has turned the price into the date 2026-05-12", 0)
    ]


def test_ods():
    def cell(text, attributes='o:value-type="string"'):
        return f"<t:table-cell {attributes}><x:p>{text}</x:p></t:table-cell>"

    gap = '<t:table-cell t:number-columns-repeated="2"/>'
    rows = [
        "".join(cell(text) for text, _ in ROWS[0]),
        cell("00042", 'o:value-type="float" o:value="42"')
        + cell("Žele<x:s/><x:span>õuntega</x:span>")
        + cell("1 299,50 €", 'o:value-type="currency" o:currency="EUR" o:value="1299.5"')
        + cell("0036000291452", 'o:value-type="float" o:value="36000291452"'),
        cell("K-1") + cell("Чайник") + cell("990,00 руб.", 'o:value-type="float" o:value="990"'),
    ]
    names = {"o": "office", "t": "table", "x": "text"}
    spaces = (
        f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{v}:1.0"' for k, v in names.items()
    )
    empty = '<t:table-row t:number-rows-repeated="1048000"><t:table-cell/></t:table-row>'
    body = "".join(f"<t:table-row>{gap}{row}{gap}</t:table-row>" for row in rows) + empty
    with zipfile.ZipFile("a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        table = f'<t:table t:name="Hinnad">{body}</t:table>'
        archive.writestr("content.xml", f"<o:document {' '.join(spaces)}>{table}</o:document>")
    assert read(None, "a.ods", FIELDS) == OFFERS


@pytest.mark.parametrize(
    "content",
    [
        """<html><table><tr><td colspan=4>Hinnakiri</table><table>
        <tr><th rowspan=2>Kood<th rowspan=2>Nimetus<th colspan=2>Hind<th rowspan=2>EAN
        <tr><th>hulgi<th>jae
        <tr><td>00042<td>Žele<br>õuntega<td>9<td>1&nbsp;299,50 &euro;<td>0036000291452
        <tr><td>K-1<td><b>Чайник</b><td>9<td>990 руб.</table>""",
        "Kood\tNimetus\tHind\tEAN\n00042\tŽele õuntega\t1299,50 €\t0036000291452\nK-1\tЧайник\t990 ₽\t",
        """<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
        xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Styles><Style ss:ID="e">
        <NumberFormat ss:Format="0.00\\ &quot;€&quot;"/></Style></Styles><Worksheet ss:Name="A"><Table>
        <Row><Cell><Data>Kood</Data></Cell><Cell><Data>Nimetus</Data></Cell>
        <Cell ss:Index="4"><Data>Hind</Data></Cell><Cell><Data>EAN</Data></Cell></Row>
        <Row><Cell><Data>00042</Data></Cell><Cell ss:MergeAcross="1"><Data>Žele õuntega</Data></Cell>
        <Cell ss:StyleID="e"><Data ss:Type="Number">1299.5</Data></Cell>
        <Cell><Data>0036000291452</Data></Cell></Row>
        <Row><Cell><Data>K-1</Data></Cell><Cell><Data>Чайник</Data></Cell>
        <Cell ss:Index="4"><Data>990 ₽</Data></Cell></Row></Table></Worksheet></Workbook>""",
    ],
    ids=["HTML", "tabs", "XML"],
)
def test_text_that_is_named_xls(content):
    assert read(content, "a.xls", FIELDS) == OFFERS


CELLS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(10**14), 10**14),
    st.integers(1, 10**6).map(lambda cents: cents / 100),
    st.text("aÕж <&\n", min_size=1, max_size=5).filter(str.strip),
    st.dates(datetime.date(1950, 1, 1), datetime.date(2050, 1, 1)).map(
        lambda day: datetime.datetime.combine(day, datetime.time(9, 30))
    ),
)


@settings(max_examples=15)
@given(st.lists(st.lists(CELLS, max_size=30), max_size=4), st.booleans())
def test_an_xlsx_workbook_gives_back_what_was_written(rows, is_from_1904):
    book = openpyxl.Workbook()
    if is_from_1904:
        book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for row in rows:
        book.active.append(row)
    book.save("a.xlsx")

    def filled(numbered):
        return {(n, at): it for n, row in numbered for at, it in enumerate(row) if it is not None}

    found = [filled(rows) for _, rows in workbook_sheets(Source(Path("a.xlsx")))]
    assert found == [filled(enumerate(rows, start=1))]


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}], ids=["shared", "inline"])
def test_usual_and_other_rows_of_xlsx_are_read_alike(options, monkeypatch):
    with xlsxwriter.Workbook("a.xlsx", options) as book:
        sheet, money = book.add_worksheet(), book.add_format({"num_format": '0.00 "€"'})
        for number in range(0, 60, 2):
            sheet.write_row(number, 0, [f" Õun & <{number}>\n_x0041_ &amp;", True, None, 1.5])
            sheet.write_formula(number, 5, "=D1*2", money, 3)
            sheet.write_blank(number, 6, None, money)
            if number % 20 == 0:
                sheet.write_rich_string(number, 7, "a", money, "b")

    def rows():
        return [row for _, its in workbook_sheets(Source(Path("a.xlsx"))) for row in its]

    at_once = rows()
    assert at_once[1] == (3, [" Õun & <2>\n_x0041_ &amp;", True, None, 1.5, None, 3])
    for size in (50, 700):
        monkeypatch.setattr(xlsx_cells, "_CHUNK", size)
        assert rows() == at_once


def test_a_cut_off_workbook_is_refused():
    book = xlwt.Workbook()
    book.add_sheet("A").write(0, 0, "Nimetus")
    book.save("a.xls")
    with pytest.raises(InputError, match="locked or damaged"):
        read(Path("a.xls").read_bytes()[:1000], "a.xls")
