"""Turning a table's rows into offers, whatever format the table came in."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import InputError
from shopsift.extract.selectors import ShopRules
from shopsift.extract.values.codes import gtin_of, read_condition
from shopsift.extract.values.locales import currency_of, domain_country
from shopsift.extract.values.prices import read_currency
from shopsift.extract.values.vat import standard_rate, with_vat
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.tables import values
from shopsift.importers.tables.columns import AMOUNTS
from shopsift.importers.tables.layout import SECTION_TITLE, Layout, Row, sampled
from shopsift.importers.tables.variants import options_of, whole_name
from shopsift.records import MAX_DESCRIPTION, MAX_TEXT, PRICE_FIELDS, Offer, Role, fields_with, now

_SAMPLE_ROWS = 1000
_READ_FIELDS = set(fields_with(Role.READ))
_PRICES = ("sale_price", "price", "regular_price")
# A row with no name is some offer's if one of these has a digit. A row of units has none.
_TELLING = (*AMOUNTS, "sku", "gtin", "url", "id")
_LETTER = re.compile(r"[^\W\d_]")


def row_entries(
    rows: Iterator[Row], read_options: ReadOptions, mark: str | None = None
) -> Iterator[Entry]:
    """Yield an entry for each row, in the number and date formats that the first rows show.

    `mark` is the decimal mark that the file's format suggests. It is used only if neither the user
    nor the prices settle the matter.
    """
    sample, rows = sampled(rows, _SAMPLE_ROWS)
    cells = [row.layout.cells(row.cells) for row in sample if not isinstance(row.cells, str)]
    prices = (each.get(field) for each in cells for field in AMOUNTS)
    dates = (each.get(field) for each in cells for field in ("date", "sale_start", "sale_end"))
    reader = _RowReader(
        shop=read_options.shop,
        rules=read_options.rules,
        currency=read_options.currency,
        time=read_options.time or now(),
        zone=read_options.zone,
        mark=read_options.decimal or values.decimal_mark(prices) or mark,
        day_first=values.days_come_first(dates),
        feed_url=read_options.feed_url,
    )
    for place, row, layout in rows:
        entry = Entry(place=place, is_row=True)
        if isinstance(row, str):
            entry.problem, entry.skipped_name = row, "" if row == SECTION_TITLE else None
        else:
            entry.digest, entry.traits = _digest(list(row)), _digest(_traits(row, layout))
            reader.fill(entry, row, layout)
        yield entry


def _digest(cells: list[Any]) -> str:
    return xxh3_64_hexdigest(repr(cells).encode())


def _traits(row: Sequence[Any], layout: Layout) -> list[str]:
    """Return the cells that describe the article."""
    # A cell without letters may be a count, a row's number or another kind of price.
    texts = (c for at, c in enumerate(row) if isinstance(c, str) and at not in layout.changing)
    return sorted(
        unicodedata.normalize("NFC", text).strip().casefold()
        for text in texts
        if _LETTER.search(text)
    )


class _RowReader(NamedTuple):
    """Reads one row's cells, with the defaults and formats of its table."""

    shop: str | None
    rules: Mapping[str, ShopRules]
    currency: str | None
    time: datetime
    zone: tzinfo
    mark: str | None
    day_first: bool | None
    feed_url: str | None

    def fill(self, entry: Entry, row: Sequence[Any], layout: Layout) -> None:
        """Set the entry's offer, shop, id and time from the cells, or else its `problem`."""
        cells = layout.cells(row)
        cells["options"] = options = options_of(cells, layout)
        if options and (name := values.read_text(cells.get("name"))):
            cells["name"] = whole_name(name, options)
        if layout.has_utc_dates and isinstance(date := cells["date"], datetime):
            cells["date"] = date.replace(tzinfo=date.tzinfo or UTC)
        entry.id = values.read_text(cells.get("id"))
        shop = values.read_text(cells.get("shop"), 200)
        entry.shop = shop and values.read_shop(shop)
        try:
            if not self.feed_url and values.read_text(cells.get("date")):
                entry.time = values.read_sighting(
                    cells["date"], day_first=self.day_first, zone=self.zone
                )
            offer = self._offer(entry, cells, row, layout)
            entry.offers = [replace(offer, gtin=gtin_of(offer))]
        except InputError as error:
            entry.problem, entry.skipped_name = str(error), values.read_text(cells.get("name"))
            telling = " ".join(str(cells.get(field) or "") for field in _TELLING)
            if entry.skipped_name is None and not re.search(r"\d", telling):
                entry.skipped_name = ""

    def _prices(self, entry: Entry, cells: dict[str, Any]) -> list[Decimal | None]:
        """Return the sale price if it is in force, the price, and the regular price."""
        others = [values.read_price(cells.get(field), self.mark) for field in _PRICES[1:]]
        try:
            sale = values.read_price(cells.get("sale_price"), self.mark)
            if sale and not self._is_on_sale(entry.time or self.time, cells):
                sale = None
        except InputError as error:
            if not any(others) and not cells.get("net_price"):
                raise
            entry.problem, sale = f"{error}; left out", None
        usual = next(filter(None, others), None)
        return [sale if sale and (not usual or sale < usual) else None, *others]

    def _is_on_sale(self, time: datetime, cells: dict[str, Any]) -> bool:
        start, end = values.ends_of(cells.get("sale_period"))
        start, end = cells.get("sale_start") or start, cells.get("sale_end") or end
        return values.is_within(time, start, end, day_first=self.day_first, zone=self.zone)

    def _currency(self, row: Sequence[Any], layout: Layout, shop: str) -> str | None:
        """Return what the row or a heading names, else the user, else a format or the title."""
        places = [
            at for it in ("currency", *AMOUNTS) if (at := layout.position(row, it)) is not None
        ]
        signs = [
            *(text for at in places if _may_name_currency(text := values.read_text(row[at]) or "")),
            *(layout.currencies.get(at) for at in places),
            self.currency,
            *(row[at].currency for at in places if isinstance(row[at], values.Amount)),
            layout.title_currency if places else None,
        ]
        return next(filter(None, (read_currency(sign, shop) for sign in signs if sign)), None)

    def _offer(
        self, entry: Entry, cells: dict[str, Any], row: Sequence[Any], layout: Layout
    ) -> Offer:
        def text(field: str, limit: int = MAX_TEXT) -> str | None:
            return values.read_text(cells.get(field), limit)

        def or_none(field: str, read: Callable[..., Any], *more: object) -> Any:
            """Read a field. A bad value loses only that field, and not the whole offer."""
            try:
                return read(cells.get(field), *more)
            except InputError as error:
                entry.problem = f"{error}; left out"
                return None

        name = text("name")
        if name is None:
            raise InputError("it has no name")
        prices = self._prices(entry, cells)
        price = next(filter(None, prices), None)
        url = or_none("url", values.read_address, self.feed_url)
        host = shop_of(canonical_key(url)) if url else None
        entry.shop = entry.shop or host
        shop = self.shop or entry.shop or ""
        currency = self._currency(row, layout, shop)
        has_amount = bool(price or text("net_price"))
        fields: dict[str, Any] = {
            "url": url,
            "name": name,
            "brand": text("brand", 200),
            "description": text("description", MAX_DESCRIPTION),
            **{f: or_none(f, values.read_number_code, f) for f in ("sku", "mpn", "gtin")},
            "price": price,
            "regular_price": max(
                (each for each in prices if each and price and each > price), default=None
            ),
            "currency": currency or (has_amount and currency_of(domain_country(shop))) or None,
            "availability": values.read_stock(cells.get("availability")),
            "image_url": or_none("image_url", values.read_address, self.feed_url),
            "language": (text("language") or "")[:2].lower() or None,
            "price_source": "table" if price else None,
            "sku_source": "table" if text("sku") else None,
            "condition": read_condition(text("condition") or ""),
            "group_id": text("group_id"),
            "options": cells["options"] or None,
            "category": text("category") or values.read_text(layout.category),
        }
        # Every other field is read as its type says.
        for field in _READ_FIELDS - fields.keys():
            is_price = field in PRICE_FIELDS
            fields[field] = (
                or_none(field, values.read_price, self.mark) if is_price else text(field)
            )
        return self._with_vat(Offer(**fields), shop, cells, layout)

    def _with_vat(self, offer: Offer, shop: str, cells: dict[str, Any], layout: Layout) -> Offer:
        """Add VAT to an offer that has only a net price."""
        if offer.net_price is None or (offer.price and not layout.is_net):
            return offer
        rate = values.read_rate(cells.get("vat_rate"))
        if rate is None and shop in self.rules:
            rate = self.rules[shop].vat_rate
        if rate is None:
            rate = standard_rate(shop, layout.vat_language or offer.language, offer.currency)
        # A sale price that is below the net price is net as well, and the regular one with it.
        if offer.price and offer.price < offer.net_price:
            offer = replace(offer, regular_price=offer.regular_price or offer.net_price)
        elif not cells.get("price"):
            offer = replace(offer, price=None)
        return with_vat(replace(offer, price_source="table"), rate)


def _may_name_currency(text: str) -> bool:
    """Return whether the text has more than a number in it, and so may name a currency."""
    return bool(text.strip("0123456789., "))
