"""How an upload's files would be read with the user's choices, and the taking of new choices."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from shopsift.errors import InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.formats import read_entries
from shopsift.importers.lists.file_names import list_names, stem_of, undated
from shopsift.importers.lists.name_dates import time_by_name
from shopsift.importers.opening import Source
from shopsift.importers.read_options import checked_read_options
from shopsift.importers.table_import import TableImport
from shopsift.importers.tables.preview import Preview, preview
from shopsift.importers.tables.times import read_sighting
from shopsift.records import now
from shopsift.store.folder import Store
from shopsift.store.own_shop import own_shop
from shopsift.store.shop_names import shop_names
from shopsift.web.advice import without_commands
from shopsift.web.uploads.upload import Part

_ROWS, _MAX_COLUMNS, _MAX_CELL, _MAX_SHOP = 5, 300, 80, 200


@dataclass(kw_only=True)
class PartPreview:
    """The first file of a part. One that holds no table, such as a page, has no headings."""

    headings: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    # This maps each field to the heading of the column that it is read from.
    columns: dict[str, str] = field(default_factory=dict)
    # The first rows name these shops.
    named_shops: list[str] = field(default_factory=list)
    # These are the first rows as they would be stored, or the `problem` that skips them.
    offers: list[dict[str, Any]] = field(default_factory=list)
    # This says why the file cannot be imported as it is.
    problem: str | None = None


def options_of(store: Store, part: Part) -> ReadOptions:
    """Return a part's choices as read options. A bad one raises `InputError`."""
    if part.shop and not (part.shop.isprintable() and len(part.shop) <= _MAX_SHOP):
        raise InputError("a shop's name is one line of at most 200 characters")
    if any(re.search(r"[\0\ud800-\udfff]", heading) for heading in part.columns.values()):
        raise InputError("that is no column's heading")
    zone = store.calendar.zone
    return checked_read_options(
        shop=part.shop if part.overrides_shop else None,
        default_shop=part.shop,
        columns=part.columns,
        currency=part.currency,
        decimal=part.decimal,
        time=read_sighting(part.date, zone=zone) if part.date else None,
        zone=zone,
    )


def preview_of_part(store: Store, folder: Path, part: Part) -> PartPreview:
    """Read the start of a part's first file as its import would, and store nothing."""
    path, shown = folder / part.files[0], PartPreview()
    try:
        # The table is shown even if another choice is bad, or its remembered columns do not fit.
        table = preview(path, ReadOptions(columns=part.columns))
        shown = _shown(table) if table else shown
        options = options_of(store, part)
        if table is None:
            return shown
        tables = TableImport(store, path, list_names([path])[path], options, needs_prices=False)
        options = tables.options_for_reading()
        shown = _shown(table := preview(path, options) or table)
        entries = read_entries(Source(path), options, whole_pages=False)
        rows = islice((each for each in entries if each.offers or each.problem), _ROWS)
        shown.offers = [_as_stored(store, path, options, each) for each in rows]
        if not (table.has_prices or part.no_prices):
            shown.problem = "no column is surely the price: choose one in the preview"
        elif any(each["name"] and not each["shop"] for each in shown.offers):
            shown.problem = "its name is only a date: say whose offers it has in the preview"
        elif _may_be_mine(store, path, part, shown):
            shown.problem = "it names no shop: say whether it is yours, or whose it is"
    except InputError as error:
        shown.problem = without_commands(str(error))
    return shown


def with_columns(store: Store, folder: Path, part: Part, wanted: Mapping[str, str]) -> Part:
    """Return the part with the fewest choices by which its fields have the `wanted` columns.

    The rest is left to recognition, which may read a field from several columns. A field that the
    user did not change gives its column up to one that they did.
    """
    before = preview_of_part(store, folder, part).columns
    changed = {name: heading for name, heading in wanted.items() if before.get(name, "") != heading}
    taken = set(changed.values()) - {""}
    kept = {name: heading for name, heading in part.columns.items() if heading not in taken}
    part = replace(part, columns=kept | changed)
    after = preview_of_part(store, folder, part).columns
    moved = {
        name: heading
        for name, heading in wanted.items()
        if after.get(name, "") != heading and heading not in taken and after.get(name) not in taken
    }
    return replace(part, columns=moved | part.columns)


def _may_be_mine(store: Store, path: Path, part: Part, shown: PartPreview) -> bool:
    """Return whether the file's name would make a new rival of what may be one's own list."""
    if part.shop or shown.named_shops or not own_shop(store):
        return False
    return undated(stem_of(path)).casefold() not in map(str.casefold, shop_names(store))


def _shown(table: Preview) -> PartPreview:
    headings = [each.strip() for each in table.headings[:_MAX_COLUMNS]]
    cells = ([*row, *[None] * len(headings)][: len(headings)] for row in table.rows[:_ROWS])
    return PartPreview(
        headings=headings,
        rows=[[_text_of(cell) for cell in row] for row in cells],
        columns={name: heading.strip() for name, heading in table.columns.items()},
        named_shops=sorted(table.shops),
    )


def _text_of(cell: object) -> str:
    if isinstance(cell, float):
        cell = f"{Decimal(repr(cell)).normalize():f}"
    text = "" if cell is None else str(cell).encode(errors="replace").decode()
    return text if len(text) <= _MAX_CELL else f"{text[:_MAX_CELL]}…"


def _as_stored(store: Store, path: Path, options: ReadOptions, entry: Entry) -> dict[str, Any]:
    stem, calendar = stem_of(path), store.calendar
    time = entry.time or options.time or time_by_name(stem, (), calendar, now()) or now()
    offer = entry.offers[0] if entry.offers else None
    return {
        **{name: offer and getattr(offer, name) for name in ("name", "price", "currency")},
        "shop": options.shop or entry.shop or options.default_shop or undated(stem),
        "date": calendar.day_of(time),
        "problem": entry.problem and without_commands(entry.problem),
    }
