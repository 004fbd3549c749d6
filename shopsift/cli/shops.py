"""The `shopsift shops` command, which lists the store's shops and imports."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import store_option
from shopsift.records import Row
from shopsift.store.folder import Store
from shopsift.text import as_text, printable

if TYPE_CHECKING:
    from shopsift.catalogue.shop_list import ShopRow

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


@click.command(cls=Command)
@click.option("--imports", is_flag=True, help="List the imports instead, newest first.")
@click.option("--removed", is_flag=True, help="List only what can be restored.")
@json_option
@store_option()
def shops(imports: bool, removed: bool, as_json: bool, store: str) -> None:
    """List the store's shops, with their sources, offers and last verdicts."""
    from shopsift.catalogue.shop_list import list_shops
    from shopsift.store.import_list import list_imports

    opened = Store(store)
    rows: list[Row]
    if imports:
        names = ("import_id", "file", "imported_at", "shops", "is_done", "removed_at")
        found = list_imports(opened, removed=removed)
        rows = [{name: getattr(each, name) for name in names} for each in found]
        shown = [
            {"id": e.import_id, "imported": e.imported_at, "file": e.file, "shops": e.shops}
            for e in found
        ]
    else:
        listed = list_shops(opened, removed=removed)
        rows, shown = list(map(vars, listed)), list(map(_shown, listed))
    if as_json:
        print_json(rows)
    elif rows:
        _print_table(opened, shown)
    else:
        say(f"The store has no {'removed ' * removed}{'imports' if imports else 'shops'}.")


def print_json(rows: Iterable[Row]) -> None:
    for row in rows:
        print(json.dumps(row, ensure_ascii=False, default=as_text))


def _shown(row: "ShopRow") -> Row:
    if row.removed_at:
        return {"shop": row.shop, "removed": row.removed_at}
    if verdict := row.verdict:
        outcome = verdict.get("problem") or ("complete" if verdict["complete"] else "incomplete")
    else:
        outcome = "not crawled yet" if row.addresses else "imported"
    shown = {"shop": row.shop, "offers": row.offers, "last seen": row.last_seen}
    return shown | {"sources": row.sources, "last verdict": outcome}


def _print_table(store: Store, rows: list[Row]) -> None:
    def text(value: Any) -> str:
        if isinstance(value, datetime):
            return f"{value.astimezone(store.calendar.zone):%Y-%m-%d %H:%M}"
        if isinstance(value, list):
            more = f" and {len(value) - 3:,} more" * (len(value) > 3)
            return printable(", ".join(value[:3]) + more)
        return f"{value:,}" if isinstance(value, int) else printable(value or "")

    lines = [list(rows[0]), *(list(map(text, row.values())) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = [str.rjust if isinstance(value, int) else str.ljust for value in rows[0].values()]
    for line in lines:
        cells = zip(aligns, line, widths, strict=True)
        print("  ".join(align(cell, width) for align, cell, width in cells).rstrip())
