"""Reads the offers in a batch of a table's rows, with the defaults and formats of the table."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache, partial
from itertools import compress, repeat
from typing import Any

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.extract.values.codes import LONGEST_CODE, gtin_among, read_condition
from shopsift.extract.values.locales import currency_of, domain_country
from shopsift.extract.values.prices import read_currency
from shopsift.extract.values.vat import standard_rate, with_vat
from shopsift.importers.entries import ReadOptions
from shopsift.importers.tables import values
from shopsift.importers.tables.cell_columns import CellColumns, attempted, each_of
from shopsift.importers.tables.columns import AMOUNTS
from shopsift.importers.tables.layout import SALE_DATES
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
    now,
)

_DEFAULTS = as_row(Offer(url=None, name=""))
# Adding VAT reads or changes these fields.
_TAXED = (*PRICE_FIELDS, "unit", "price_source", "is_vat_computed", "language", "currency")
_OPTION_FIELDS = ("options", *OPTIONS, *(f"{each}_name" for each in OPTIONS))
_IN_A_NUMBER = "0123456789., "
_ANY_DIGIT = str.maketrans("023456789", "1" * 9)
# Most prices come up again and again in a long list.
_REMEMBERED_PRICES = 2**15


class OfferReader:
    """Reads one table's batches. Each rule is a function of a few cells, applied to columns."""

    def __init__(self, options: ReadOptions, *, mark: str | None, day_first: bool | None) -> None:
        self._options, self._day_first, self._time = options, day_first, options.time or now()
        self._price = partial(values.read_price, mark=mark)
        self._taxed = lru_cache(_REMEMBERED_PRICES)(self._with_vat)

    def read(self, cells: CellColumns, categories: Sequence[str | None]) -> Columns:
        """Return the fields of each row's offer, and its `shop`, `id` and `time`.

        `categories` are the titles of the rows' sections. Problems are noted in `cells`.
        """
        rows = {"id": cells.texts("id"), "time": self._times(cells)}
        rows |= _names(cells)
        rows |= self._prices(cells, rows["time"])
        rows["url"] = self._addresses(cells, "url")
        named = map_distinct(values.read_shop, cells.texts("shop", 200))
        rows["shop"] = _either(named, _hosts(rows["url"]))
        if default := self._options.default_shop:
            rows["shop"] = [shop or default for shop in rows["shop"]]
        rows |= _codes(cells)
        rows |= {
            "brand": cells.texts("brand", 200),
            "description": cells.texts("description", MAX_DESCRIPTION),
            "category": _either(cells.texts("category"), each_of(values.read_text, categories)),
            "availability": cells.read("availability", values.read_stock),
            "image_url": self._addresses(cells, "image_url"),
            "language": map_distinct(lambda text: text[:2].lower(), cells.texts("language")),
            "condition": map_distinct(read_condition, cells.texts("condition")),
            "group_id": cells.texts("group_id"),
            "is_from_price": [it in (True, "true") for it in cells.cells("is_from_price")],
        }
        shops = [self._options.shop] * cells.size if self._options.shop else rows["shop"]
        rows["currency"] = self._currencies(cells, shops, rows["price"])
        # Every other field is read as its type says.
        for field in (each for each in fields_with(Role.READ) if each not in rows):
            is_price = field in PRICE_FIELDS
            rows[field] = cells.read(field, self._price) if is_price else cells.texts(field)
        rows |= {name: [it] * cells.size for name, it in _DEFAULTS.items() if name not in rows}
        self._add_vat(rows, cells, shops)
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
            return values.read_sighting(cell, day_first=self._day_first, zone=self._options.zone)

        return cells.read("date", read, is_needed=True)

    def _prices(self, cells: CellColumns, times: list[datetime | None]) -> Columns:
        """Return what is paid, which is the sale price if that is in force, and what was."""
        prices, regular = (
            cells.read(field, self._price, is_needed=True) for field in ("price", "regular_price")
        )
        paid = usual = _either(prices, regular)
        if cells.has("sale_price"):
            sales = zip(self._sales(cells, times, usual), usual, strict=True)
            paid = [sale if sale and (not it or sale < it) else it for sale, it in sales]
        has_others = cells.has("sale_price") or cells.has("regular_price")
        highest = map(_highest, paid, prices, regular) if has_others else [None] * cells.size
        sources = ["table" if each else None for each in paid]
        return {"price": list(paid), "regular_price": list(highest), "price_source": sources}

    def _sales(
        self, cells: CellColumns, times: list[datetime | None], usual: list[Decimal | None]
    ) -> list[Decimal | None]:
        """Return the sale prices that are in force. A bad one loses a row that has no other."""
        sales, errors = attempted(self._price, cells.cells("sale_price"))
        if any(map(cells.has, SALE_DATES)):
            places = list(compress(range(cells.size), sales))
            periods = list(zip(times, *map(cells.cells, SALE_DATES), strict=True))
            are_on, bad = attempted(self._is_on_sale, [periods[at] for at in places])
            errors |= {places[at]: error for at, error in bad.items()}
            for at, is_on in zip(places, are_on, strict=True):
                sales[at] = sales[at] if is_on else None
        net = cells.cells("net_price")
        for at, error in errors.items():
            cells.note(at, error, is_fault=not usual[at] and not net[at])
        return sales

    def _is_on_sale(self, cells: tuple[Any, ...]) -> bool:
        time, period, start, end = cells
        start, end = (
            own or other for own, other in zip((start, end), values.ends_of(period), strict=True)
        )
        zone = self._options.zone
        return values.is_within(
            time or self._time, start, end, day_first=self._day_first, zone=zone
        )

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
            map(bool, _either(prices, cells.texts("net_price"))),
            *(each_of(values.read_text, cells.cells(f)) for f in fields if f == "currency"),
            *(each_of(_sign_in, cells.cells(f)) for f in fields if f != "currency"),
            *places,
            *(map(getattr, each, repeat("currency"), repeat(None)) for each in written),
            strict=True,
        )
        return map_distinct(currency, list(rows))

    def _add_vat(self, rows: Columns, cells: CellColumns, shops: list[str | None]) -> None:
        """Add VAT to the offers that have only a net price."""
        if not cells.has("net_price"):
            return
        layout, columns = cells.layout, [rows[field] for field in _TAXED]
        rates, given = cells.read("vat_rate", values.read_rate), cells.cells("price")
        for at in compress(range(cells.size), rows["net_price"]):
            if layout.is_net or not rows["price"][at]:
                amounts = tuple([column[at] for column in columns])
                facts = (shops[at] or "", rates[at], layout.vat_language, bool(given[at]))
                for column, value in zip(columns, self._taxed(amounts, *facts), strict=True):
                    column[at] = value

    def _with_vat(
        self,
        amounts: tuple[Any, ...],
        shop: str,
        rate: Decimal | None,
        language: str | None,
        has_price_cell: bool,
    ) -> list[Any]:
        offer = Offer(url=None, name="", **dict(zip(_TAXED, amounts, strict=True)))
        offer.price_source = "table"
        if rate is None and shop in self._options.rules:
            rate = self._options.rules[shop].vat_rate
        if rate is None:
            rate = standard_rate(shop, language or offer.language, offer.currency)
        # A sale price that is below the net price is net as well, and the regular one with it.
        if offer.price and offer.net_price and offer.price < offer.net_price:
            offer.regular_price = offer.regular_price or offer.net_price
        elif not has_price_cell:
            offer.price = None
        offer = with_vat(offer, rate)
        return [getattr(offer, field) for field in _TAXED]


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


def _highest(paid: Decimal | None, *others: Decimal | None) -> Decimal | None:
    highest = max(filter(None, others), default=None)
    return highest if highest and paid and highest > paid else None


def _sign_in(amount: Any) -> str | None:
    """Return an amount's text if it has a number and more, with its digits made alike."""
    text = values.read_text(amount) if str(amount).strip(_IN_A_NUMBER) else None
    if text and text.strip(_IN_A_NUMBER) and re.search(r"\d", text):
        return text.translate(_ANY_DIGIT)
    return None


def _either(first: list[Any], second: list[Any]) -> list[Any]:
    if all(first) or not any(second):
        return first
    return [one or other for one, other in zip(first, second, strict=True)]
