"""`Layout`, which says what a table's columns hold, and `Row`, which has one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from shopsift.errors import InputError
from shopsift.importers.tables.columns import AMOUNTS, FieldPositions
from shopsift.importers.tables.heading_words import (
    MAX_HEADING,
    currency_in,
    is_gross,
    is_net,
    meanings_of,
)
from shopsift.importers.tables.price_quantities import quantity_in, quantity_said
from shopsift.importers.tables.price_words import says_prices_lack_vat

T = TypeVar("T")
# This is a row's place in its file, with its cells or with what is wrong with it.
Placed = tuple[str, Sequence[Any] | str]

SECTION_TITLE = "it looks like a section's title"
SALE_DATES = ("sale_period", "sale_start", "sale_end")
_CHANGING = (*AMOUNTS, *SALE_DATES, "on_sale", "promotion", "availability", "date")
PAID = ("price", "net_price", "regular_price")
_OF_DEALERS = {"wholesale", "purchase"}
# shopsift exports these in UTC, which a cell of a workbook cannot say.
_OUR_TIMES = ("last_seen", "observed_at")


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout:
    """What the columns of a table hold. All its rows share one, but for a section's category."""

    headings: tuple[str, ...]
    columns: FieldPositions
    # These columns do not describe the article, so they are no part of a row's traits.
    changing: frozenset[int]
    # This has the sign or code that a heading of amounts names, by its position.
    currencies: Mapping[int, str]
    # A title above the headings names this currency.
    title_currency: str | None
    # Without a column for the price with VAT, a table's other amounts are taken to lack it too.
    is_net: bool
    # This is true if the sale price has VAT and the price lacks it, or the other way round.
    sale_differs_in_vat: bool
    # This is the language of the net price's heading, where that tells the rate of VAT.
    vat_language: str | None
    has_utc_dates: bool
    # A heading or a note says that the prices are for this many pieces.
    quantity: int | None
    # The regular price is only a recommended one, and so is no price for a row that lacks its own.
    has_suggestions: bool
    # This is the title of the rows' section, for a row that has no category of its own.
    category: str | None = None

    def cells(self, row: Sequence[Any]) -> dict[str, Any]:
        """Map each field that has a column to its first non-empty cell, or to None."""
        return {
            field: None if (at := self.position(row, field)) is None else row[at]
            for field in self.columns
        }

    def position(self, row: Sequence[Any], field: str) -> int | None:
        """Return where a row's first non-empty cell of a field is."""
        positions = self.columns.get(field, ())
        return next((at for at in positions if at < len(row) and row[at] not in (None, "")), None)


class Row(NamedTuple):
    # This says where in the file it is, such as "line 12".
    place: str
    # These are the cells as the file has them. A string says why the row could not be read.
    cells: Sequence[Any] | str
    layout: Layout


def layout_of(headings: Sequence[str], columns: FieldPositions, title: str = "") -> Layout:
    """Return the layout of recognised columns. `title` is the text around the table."""
    if _lacks_vat(title, headings, columns):
        columns = _as_net(headings, columns)
    paid = next((headings[columns[it][0]] for it in PAID if it in columns), "")
    regular = meanings_of(
        headings[columns["regular_price"][0]] if "regular_price" in columns else ""
    )
    is_suggested = "recommended" in regular or ("retail" in regular and "regular" not in regular)
    amounts = [at for field in AMOUNTS for at in columns.get(field, ())]
    net = [headings[at].casefold() for at in columns.get("net_price", ())]
    lacks_vat = columns.get("price") in (None, columns.get("net_price"))
    sale = meanings_of(headings[columns["sale_price"][0]] if "sale_price" in columns else "")
    return Layout(
        headings=tuple(headings),
        columns=columns,
        changing=frozenset(at for field in _CHANGING for at in columns.get(field, ())),
        currencies={at: sign for at in amounts if (sign := currency_in(headings[at]))},
        title_currency=next(filter(None, map(_currency_of_prices, title.splitlines())), None),
        is_net=lacks_vat,
        sale_differs_in_vat=is_gross(sale) if lacks_vat and net else is_net(sale),
        vat_language="et" if net and "hind" in net[0] else None,
        has_utc_dates=any(headings[at] in _OUR_TIMES for at in columns.get("date", ())),
        quantity=quantity_in(paid) or quantity_said(title),
        has_suggestions="price" in columns and is_suggested,
    )


def _lacks_vat(title: str, headings: Sequence[str], columns: FieldPositions) -> bool:
    """Return whether a note says that prices lack VAT, other than those of a column not taken."""
    others = {word for each in headings for word in meanings_of(each) & _OF_DEALERS}
    others -= {it for at in columns.get("price", ()) for it in meanings_of(headings[at])}
    lines = filter(says_prices_lack_vat, title.splitlines())
    return any(not meanings_of(line[:MAX_HEADING]) & others for line in lines)


def _as_net(headings: Sequence[str], columns: FieldPositions) -> FieldPositions:
    """Return the columns of a list that says that its prices lack VAT. A heading may differ."""
    field = "price" if "price" in columns else "regular_price"
    if field not in columns or "net_price" in columns:
        return columns
    words = meanings_of(headings[columns[field][0]])
    # Beside a dealer's price, which the note is about, a retail one has VAT.
    has_dealers = any(meanings_of(each) & _OF_DEALERS for each in headings)
    if words & {"vat", "gross", "recommended"} or ("retail" in words and has_dealers):
        return columns
    return {"net_price": columns[field], "price": columns[field]} | columns


def _currency_of_prices(line: str) -> str | None:
    """Return the currency in a line of a title, unless the line gives a rate of exchange."""
    sign = currency_in(line)
    words = line.casefold()
    return None if any(each in words for each in ("курс", "kurs", "rate", "=")) else sign


def sampled(items: Iterator[T], size: int | None) -> tuple[list[T], Iterator[T]]:
    """Return the first items, and all of them. An `InputError` waits for its place among those."""
    sample: list[T] = []
    try:
        sample.extend(islice(items, size))
    except InputError as error:
        if not sample:
            raise
        return sample, _failing(sample, error)
    return sample, chain(sample, items)


def _failing(items: list[T], error: InputError) -> Iterator[T]:
    yield from items
    raise error
