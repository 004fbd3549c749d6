"""Reads the offers in a batch of a table's rows, with the defaults and formats of the table."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from itertools import compress, repeat
from typing import Any

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.extract.values.codes import LONGEST_CODE, gtin_among, read_condition
from shopsift.extract.values.locales import currency_of, domain_country
from shopsift.extract.values.prices import read_currency
from shopsift.extract.values.text import without_entities
from shopsift.importers.entries import ReadOptions
from shopsift.importers.tables import times, values
from shopsift.importers.tables.cell_columns import CellColumns, each_of, either
from shopsift.importers.tables.columns import AMOUNTS
from shopsift.importers.tables.paid_prices import PriceReader, to_single_pieces
from shopsift.importers.tables.variants import OPTIONS, options_of, whole_name
from shopsift.records import (
    MAX_DESCRIPTION,
    PRICE_FIELDS,
    Columns,
    Offer,
    Role,
    as_row,
    fields_with,
    map_distinct,
)

_DEFAULTS = as_row(Offer(url=None, name=""))
_OPTION_FIELDS = ("options", *OPTIONS, *(f"{each}_name" for each in OPTIONS))
_IN_A_NUMBER = "0123456789., "
_ANY_DIGIT = str.maketrans("023456789", "1" * 9)


class OfferReader:
    """Reads one table's batches. Each rule is a function of a few cells, applied to columns."""

    def __init__(
        self,
        options: ReadOptions,
        *,
        mark: str | None,
        day_first: bool | None,
        quantity_codes: Mapping[str, int],
    ) -> None:
        self._options, self._day_first, self._quantity_codes = options, day_first, quantity_codes
        self._prices = PriceReader(options, mark=mark, day_first=day_first)

    def read(self, cells: CellColumns, categories: Sequence[str | None]) -> Columns:
        """Return the fields of each row's offer, and its `shop`, `id` and `time`.

        `categories` are the titles of the rows' sections. Problems are noted in `cells`.
        """
        rows = {"id": cells.texts("id"), "time": self._times(cells)}
        rows |= _names(cells)
        rows |= self._prices.read(cells, rows["time"])
        rows["url"] = self._addresses(cells, "url")
        named = map_distinct(values.read_shop, cells.texts("shop", 200))
        rows["shop"] = either(named, _hosts(rows["url"]))
        if default := self._options.default_shop:
            rows["shop"] = [shop or default for shop in rows["shop"]]
        rows |= _codes(cells)
        rows |= {
            "brand": cells.texts("brand", 200),
            "description": cells.texts("description", MAX_DESCRIPTION),
            "category": either(cells.texts("category"), each_of(values.read_text, categories)),
            "availability": cells.read("availability", values.read_stock),
            "image_url": self._addresses(cells, "image_url"),
            "language": map_distinct(lambda text: text[:2].lower(), cells.texts("language")),
            "condition": map_distinct(read_condition, cells.texts("condition")),
            "group_id": cells.texts("group_id"),
        }
        shops = [self._options.shop] * cells.size if self._options.shop else rows["shop"]
        rows["currency"] = self._currencies(cells, shops, rows["price"])
        # Every other field is read as its type says.
        for field in (each for each in fields_with(Role.READ) if each not in rows):
            is_price = field in PRICE_FIELDS
            rows[field] = cells.read(field, self._prices.amount) if is_price else cells.texts(field)
        rows |= {name: [it] * cells.size for name, it in _DEFAULTS.items() if name not in rows}
        self._prices.add_vat(rows, cells, shops)
        to_single_pieces(rows, cells, self._quantity_codes)
        return rows

    def _addresses(self, cells: CellColumns, field: str) -> list[str | None]:
        read = partial(values.read_address, feed_url=self._options.feed_url)
        return cells.read(field, read, values.TIDY_ADDRESS)

    def _times(self, cells: CellColumns) -> list[datetime | None]:
        def read(cell: Any) -> datetime | None:
            if self._options.feed_url or not values.read_text(cell):
                return None
            if cells.layout.has_utc_dates and isinstance(cell, datetime):
                cell = cell.replace(tzinfo=cell.tzinfo or UTC)
            return times.read_sighting(cell, day_first=self._day_first, zone=self._options.zone)

        return cells.read("date", read, is_needed=True)

    def _currencies(
        self, cells: CellColumns, shops: list[str | None], prices: list[Decimal | None]
    ) -> list[str | None]:
        """Return what a row or a heading names, else the user, a format, the title, the country."""
        layout = cells.layout
        fields = list(filter(cells.has, ("currency", *AMOUNTS)))
        written, places = [cells.cells(f) for f in fields], [cells.positions(f) for f in fields]

        def currency(row: tuple[Any, ...]) -> str | None:
            shop, has_amount, *rest = row
            in_cells, at, in_formats = (rest[n * len(fields) :][: len(fields)] for n in range(3))
            title = layout.title_currency if any(each is not None for each in at) else None
            in_headings = map(layout.currencies.get, at)
            signs = [*in_cells, *in_headings, self._options.currency, *in_formats, title]
            named = (read_currency(sign, shop or "") for sign in signs if sign)
            home = currency_of(domain_country(shop or "")) if has_amount else None
            return next(filter(None, named), home)

        rows = zip(
            shops,
            map(bool, either(prices, cells.texts("net_price"))),
            *(each_of(values.read_text, cells.cells(f)) for f in fields if f == "currency"),
            *(_signs_in(cells.cells(f)) for f in fields if f != "currency"),
            *places,
            *(map(getattr, each, repeat("currency"), repeat(None)) for each in written),
            strict=True,
        )
        return map_distinct(currency, list(rows))


def _names(cells: CellColumns) -> Columns:
    """Return the names, with a variant's choices added to its own, and those choices."""
    names = cells.texts("name")
    choices: list[Any] = [None] * cells.size
    if fields := list(filter(cells.has, _OPTION_FIELDS)):

        def options(row: tuple[Any, ...]) -> dict[str, str] | None:
            return options_of(dict(zip(fields, row, strict=True)), cells.layout) or None

        choices = each_of(options, list(zip(*map(cells.cells, fields), strict=True)))
        for at in compress(range(cells.size), choices):
            names[at] = names[at] and values.read_text(whole_name(names[at], choices[at]))
    for at in (at for at, name in enumerate(names) if name is None):
        cells.note(at, "it has no name", is_fault=True)
    return {"name": names, "options": choices}


def _codes(cells: CellColumns) -> Columns:
    skus, mpns, gtins = (
        cells.read(field, partial(values.read_number_code, field=field), tidy, LONGEST_CODE)
        for field, tidy in (("sku", values.TIDY_CODE), ("mpn", values.TIDY_CODE), ("gtin", None))
    )
    # A shop may give the barcode as the SKU or the MPN.
    codes = zip(gtins, skus, mpns, strict=True)
    gtins = [gtin or gtin_among(sku, mpn) for gtin, sku, mpn in codes]
    written = skus if all(skus) else cells.texts("sku")
    sources = ["table" if each else None for each in written]
    return {"sku": skus, "mpn": mpns, "gtin": gtins, "sku_source": sources}


def _hosts(urls: list[str | None]) -> list[str | None]:
    sites = [url and (url[: url.find("/", len("https://")) + 1] or url) for url in urls]
    return map_distinct(lambda site: shop_of(canonical_key(site)), sites)


def _signs_in(amounts: list[Any]) -> list[str | None]:
    """Return the text of each amount that has a number and more, with its digits made alike."""
    return each_of(_sign_in, each_of(_form_of, amounts))


def _form_of(amount: Any) -> str | None:
    text = str(amount)
    if not text.strip(_IN_A_NUMBER):
        return None
    # The digits of an entity, such as `&#8364;`, are no number's.
    return without_entities(text).translate(_ANY_DIGIT)


def _sign_in(form: str) -> str | None:
    text = values.read_text(form)
    return text if text and text.strip(_IN_A_NUMBER) and re.search(r"\d", text) else None
