"""Writes the report as a workbook, a page, JSON or a flat table."""

import json
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from shopsift.exports.workbook import write_workbook
from shopsift.exports.writers import check_target, write_file, write_json_lines
from shopsift.records import Row
from shopsift.reports.html import render, write_page
from shopsift.reports.morning.report import Report
from shopsift.reports.morning.sheets import missing_note, sheets_of, warnings_of
from shopsift.reports.morning.wording import Wording
from shopsift.store.fs.atomic import replacing, writing_to
from shopsift.store.schemas import PRICE, TEXT, TIME
from shopsift.text import as_text, is_web_url

PAGE_EXTENSIONS = (".html", ".htm")
# A page has a column for this many rivals, and names the others in one more.
_RIVAL_COLUMNS = 20
_TYPES = {
    **dict.fromkeys(["my_price", "best_price", "old_price", "new_price"], PRICE),
    **dict.fromkeys(["my_member_price", "best_member_price"], PRICE),
    **dict.fromkeys(["gap_percent", "change_percent", "confidence"], pa.float64()),
    **dict.fromkeys(["rank", "possible_matches", "shop_count"], pa.int64()),
    **dict.fromkeys(["best_seen", "my_seen", "seen"], TIME),
    **dict.fromkeys(["is_watched", "may_be_mine", "was_below_mine", "is_below_mine"], pa.bool_()),
}
_BEST = "currency best_price best_shop best_url best_seen"
_OTHERS = f"product_id name gtin category shop_count {_BEST} may_be_mine is_watched"
_COLUMNS = {
    "products": f"""product_id name gtin sku category my_price {_BEST} gap_percent rank confidence
        possible_matches my_member_price best_member_price my_availability my_seen is_watched""",
    "changes": """product_id name shop event old_price old_currency new_price currency
        change_percent my_price my_currency was_below_mine is_below_mine is_watched seen url""",
    "missing": _OTHERS,
    "watched": _OTHERS,
}


def rows_of(report: Report, part: str) -> list[Row]:
    """Return the rows of `products`, `changes`, `missing` or `watched`."""
    rows: list[Row] = getattr(report, part)
    return rows


def write_report(
    report: Report,
    path: Path,
    words: Wording,
    *,
    part: str = "products",
    separator: str = ",",
    render: Callable[..., str] = render,
) -> None:
    """Write the format that the extension names. A workbook and a page have all the parts."""
    check_target(path, also=PAGE_EXTENSIONS)
    extension, rows = path.suffix.lower(), rows_of(report, part)
    if extension in PAGE_EXTENSIONS:
        write_page(render("morning.html", **page_values(report, words)), path)
    elif extension in (".xlsx", ".json", ".jsonl"):
        with writing_to(path), replacing(path) as draft, draft.open("wb") as file:
            if extension == ".xlsx":
                write_workbook(sheets_of(report, words), file)
            elif extension == ".jsonl":
                write_json_lines(iter(rows), file)
            else:
                file.write(json.dumps(rows, ensure_ascii=False, default=as_text).encode() + b"\n")
    else:
        write_file(_flat_table(report, part).to_reader(), path, separator=separator)


def page_values(report: Report, words: Wording) -> dict[str, object]:
    """Return what the templates of the file and of the web page both need."""
    return {
        "report": report,
        "words": words,
        "columns": report.rivals[:_RIVAL_COLUMNS],
        "warnings": list(warnings_of(report, words)),
        "missing_note": missing_note(report, words),
        "is_web_url": is_web_url,
    }


def _flat_table(report: Report, part: str) -> pa.Table:
    """Return a part without nested values. The products have a column for each rival."""
    rows = rows_of(report, part)
    schema = pa.schema((name, _TYPES.get(name, TEXT)) for name in _COLUMNS[part].split())
    if part != "products":
        return pa.Table.from_pylist(rows, schema)
    table = pa.Table.from_pylist([row | _flattened(row) for row in rows], schema)
    for place, shop in enumerate(report.rivals, start=schema.get_field_index("rank") + 1):
        prices = pa.array([row["prices"].get(shop) for row in rows], PRICE)
        table = table.add_column(place, f"{shop} (shop)" if shop in schema.names else shop, prices)
    return table


def _flattened(row: Row) -> Row:
    return {
        "my_member_price": row["my_offer"]["member_price"],
        "best_member_price": min(row["member_prices"].values(), default=None),
        "my_availability": row["my_offer"]["availability"],
        "my_seen": row["my_offer"]["last_seen"],
    }
