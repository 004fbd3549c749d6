"""What a workbook hides, and its merged cells, in each kind of workbook."""

import zipfile
from pathlib import Path

import pytest
import xlsxwriter
import xlwt

from shopsift.errors import InputError
from shopsift.importers.tables.workbooks import xlsx_layout
from tests.importers.test_tables import entries, read

# The third column is hidden. A pair is a cell that is merged with so many below it.
ROWS = [
    ["Kood", "Nimetus", "Soodushind", "Hind", "Märkus"],
    ["K1", "Kann", 1, (5, 1), "-"],
    ["K2", "Tass", 1, None, "-"],
    [("P1", 1), ("Pann", 1), 1, (7, 1), "malmist"],
    [None, None, None, None, "kaanega"],
    ["L1", ("Lusikas", 1), 1, 2, "-"],
    ["L2", None, 1, 3, "-"],
]
SHEETS = {"Vana": [["Nimetus", "Hind"], ["Kann", 99]], "Uus": ROWS}


def cells(row):
    for at, cell in enumerate(row):
        if cell is not None:
            yield at, *(cell if isinstance(cell, tuple) else (cell, 0))


def write_xlsx(path, sheets=SHEETS):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.set_column(2, 2, options={"hidden": True})
            sheet.hide() if name == "Vana" else sheet.activate()
            for number, row in enumerate(rows):
                for at, value, below in cells(row):
                    if below:
                        sheet.merge_range(number, at, number + below, at, "")
                    sheet.write(number, at, value)


def write_xls(path):
    book = xlwt.Workbook()
    for name, rows in SHEETS.items():
        sheet = book.add_sheet(name)
        sheet.visibility, sheet.col(2).hidden = int(name == "Vana"), True
        for number, row in enumerate(rows):
            for at, value, below in cells(row):
                sheet.write_merge(number, number + below, at, at, value)
    book.save(path)


def write_ods(path):
    def row_of(row):
        given = {
            at: f'<t:table-cell t:number-rows-spanned="{below + 1}"><x:p>{it}</x:p></t:table-cell>'
            for at, it, below in cells(row)
        }
        return "".join(given.get(at, "<t:covered-table-cell/>") for at in range(len(row)))

    names = {"s": "style", "t": "table", "x": "text"}
    spaces = (f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{names[k]}:1.0"' for k in names)
    body = '<s:style s:name="Vana"><s:table-properties t:display="false"/></s:style>'
    for name, rows in SHEETS.items():
        body += f'<t:table t:name="{name}" t:style-name="{name}">'
        body += '<t:table-column t:number-columns-repeated="2"/>'
        body += '<t:table-column t:visibility="collapse"/>'
        body += "".join(f"<t:table-row>{row_of(row)}</t:table-row>" for row in rows) + "</t:table>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("content.xml", f"<document {' '.join(spaces)}>{body}</document>")


def write_xml(path):
    body = ""
    for name, rows in SHEETS.items():
        body += f'<Worksheet ss:Name="{name}"><Table><Column ss:Index="3" ss:Hidden="1"/>'
        for row in rows:
            cell = '<Cell ss:Index="{}" ss:MergeDown="{}"><Data>{}</Data></Cell>'
            body += f"<Row>{''.join(cell.format(at + 1, n, it) for at, it, n in cells(row))}</Row>"
        state = "SheetHidden" if name == "Vana" else "SheetVisible"
        body += '</Table><WorksheetOptions xmlns="urn:schemas-microsoft-com:office:excel">'
        body += f"<Visible>{state}</Visible></WorksheetOptions></Worksheet>"
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    Path(path).write_text(
        f'<Workbook xmlns="{space}" xmlns:ss="{space}">{body}</Workbook>', "utf-8"
    )


WRITERS = {"xlsx": write_xlsx, "xls": write_xls, "ods": write_ods, "xml": write_xml}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_workbook_is_read_as_it_is_seen(kind, monkeypatch):
    monkeypatch.setattr(xlsx_layout, "_CHUNK", 7)
    WRITERS[kind](f"a.{kind}")
    found = list(entries(None, f"a.{kind}"))
    assert [(it.sku, it.name, it.price) for each in found for it in each.offers] == [
        ("K1", "Kann", 5),
        ("K2", "Tass", 5),
        ("P1", "Pann", 7),
        ("L1", "Lusikas", 2),
        ("L2", "Lusikas", 3),
    ]
    assert [each.note for each in found if each.note] == ["sheet Vana is skipped, as it is hidden"]


def test_a_hidden_column_is_read_if_it_is_chosen_or_the_only_price():
    write_xlsx("a.xlsx", {"Uus": [ROWS[0], ["K1", "Kann", 1, 5]]})
    assert read(None, "a.xlsx", ["price"], columns={"sale_price": "Soodushind"}) == [("1.00",)]
    write_xlsx("a.xlsx", {"Uus": [["Kood", "Nimetus", "Hind"], ["K1", "Kann", 5]]})
    assert read(None, "a.xlsx", ["price"]) == [("5.00",)]


def test_a_workbook_whose_only_table_is_hidden_says_so():
    write_xlsx("a.xlsx", SHEETS | {"Uus": [["Tere tulemast!"]]})
    with pytest.raises(InputError, match="unhide Vana"):
        read(None, "a.xlsx")
