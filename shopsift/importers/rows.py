"""From a table's rows to offers, whatever format the table came in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import InputError
from shopsift.extract.prices import home_currency, read_currency
from shopsift.importers import values
from shopsift.importers.entries import Entry, Hints
from shopsift.importers.platforms import Variants
from shopsift.records import Offer

_SAMPLE_ROWS = 1000
_PRICES = ("sale_price", "price", "regular_price")


class Row(NamedTuple):
    place: str
    # Field -> its cell, or why the row could not be read at all.
    cells: dict[str, Any] | str


def cells_of(row: Sequence[Any], columns: Mapping[str, list[int]]) -> dict[str, Any]:
    """Each field's first cell that has something in it. A field with a column is always there."""
    return {
        field: next((row[at] for at in places if at < len(row) and row[at] not in (None, "")), None)
        for field, places in columns.items()
    }


def row_entries(
    rows: Iterator[Row], hints: Hints, *, currency: str | None = None, mark: str | None = None
) -> Iterator[Entry]:
    """`currency` and the decimal `mark` are what the file's form suggests. Rows outweigh them."""
    sample: list[Row] = []
    failure = None
    try:
        sample.extend(islice(rows, _SAMPLE_ROWS))
    except InputError as error:
        failure = error  # The rows before it are whole.
    cells = [row.cells for row in sample if isinstance(row.cells, dict)]
    prices = (each.get(field) for each in cells for field in _PRICES)
    reader = _RowReader(
        currency=hints.currency or (currency and read_currency(currency)),
        mark=hints.decimal or values.decimal_mark(prices) or mark,
        day_first=values.days_come_first(each.get("date") for each in cells),
    )
    variants = Variants()
    for place, row in chain(sample, rows):
        entry = Entry(place=place, is_row=True)
        if isinstance(row, str):
            entry.problem = row
        elif (whole := variants.complete(row)) is None:
            continue
        else:
            reader.fill(entry, whole)
        yield entry
    if failure:
        raise failure


class _RowReader(NamedTuple):
    currency: str | None
    mark: str | None
    day_first: bool | None

    def fill(self, entry: Entry, cells: dict[str, Any]) -> None:
        entry.id = values.read_text(cells.get("id"))
        shop = values.read_text(cells.get("shop"), 200)
        entry.shop = shop and values.read_shop(shop)
        try:
            if values.read_text(cells.get("date")):
                entry.time = values.read_time(cells["date"], day_first=self.day_first)
            entry.offers = [self._offer(entry, cells)]
        except InputError as error:
            entry.problem = str(error)

    def _offer(self, entry: Entry, cells: dict[str, Any]) -> Offer:
        def text(field: str, limit: int = 1000) -> str | None:
            return values.read_text(cells.get(field), limit)

        def or_none(field: str, read: Callable[..., str | None], *more: str) -> str | None:
            """A bad code or address costs the offer that field, and not its price."""
            try:
                return read(cells.get(field), *more)
            except InputError as error:
                entry.problem = f"{error}; left out"
                return None

        name = text("name")
        if name is None:
            raise InputError("it has no name")
        prices = [values.read_price(cells.get(field), self.mark) for field in _PRICES]
        price = next(filter(None, prices), None)
        url = or_none("url", values.read_address)
        host = shop_of(canonical_key(url)) if url else None
        entry.shop = entry.shop or host
        written = (text(field) or "" for field in ("currency", *_PRICES))
        currencies = (read_currency(each, entry.shop or "") for each in written if _has_sign(each))
        currency = next(filter(None, currencies), None) or self.currency
        return Offer(
            url=url,
            name=name,
            brand=text("brand", 200),
            description=text("description", 5000),
            category=text("category"),
            **{f: or_none(f, values.read_number_code, f) for f in ("sku", "mpn", "gtin")},  # type: ignore[arg-type]
            price=price,
            regular_price=max(
                (each for each in prices if each and price and each > price), default=None
            ),
            currency=currency or (price and home_currency(entry.shop or "")) or None,
            availability=values.read_stock(cells.get("availability")),
            image_url=or_none("image_url", values.read_address),
            language=(text("language") or "")[:2].lower() or None,
            price_source="table" if price else None,
        )


def _has_sign(text: str) -> bool:
    return bool(text.strip("0123456789., "))
