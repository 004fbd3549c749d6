"""Reads the workbooks of Excel 97 to 2003, with xlrd. A sheet has at most 65,536 rows."""

import io
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from shopsift.importers.tables.workbooks.number_formats import number_format
from shopsift.importers.tables.workbooks.worksheet import Worksheet, with_merges

# These built-in formats of money show the reader's own currency, though xlrd gives them a dollar.
_LOCAL_MONEY = (5, 6, 7, 8, 42, 44)


def xls_sheets(content: bytes, encoding: str | None) -> Iterator[Worksheet]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        encoding_override=encoding,
        logfile=io.StringIO(),
        # 1C and some PHP libraries write a faulty directory, which Excel forgives.
        ignore_workbook_corruption=True,
    )
    codes = {key: each.format_str or "" for key, each in book.format_map.items()}
    codes |= {key: "" for key in _LOCAL_MONEY if "$" in codes.get(key, "")}
    formats = [
        number_format(codes.get(style.format_key, ""), is_from_1904=bool(book.datemode))
        for style in book.xf_list
    ]

    def value_of(cell: Any) -> Any:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return formats[cell.xf_index](float(cell.value))
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#VALUE!")
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value or None

    for index in range(book.nsheets):
        sheet = book.sheet_by_index(index)
        rows = (list(map(value_of, row)) for row in sheet.get_rows())
        merges: dict[int, dict[int, int]] = defaultdict(dict)
        for first, end, at, _ in sheet.merged_cells:
            merges[first + 1][at] = end
        yield Worksheet(
            sheet.name if book.nsheets > 1 else None,
            with_merges(enumerate(rows, start=1), merges),
            is_hidden=bool(sheet.visibility),
            hidden_columns={at for at, column in sheet.colinfo_map.items() if column.hidden},
        )
        book.unload_sheet(index)
