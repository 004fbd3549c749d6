"""Works out what is paid for the offers in a batch of rows: the sale in force, and the VAT."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from functools import lru_cache, partial
from itertools import compress
from typing import Any

from shopsift.extract.values.vat import gross, standard_rate, with_vat
from shopsift.importers.entries import ReadOptions
from shopsift.importers.tables import times, values
from shopsift.importers.tables.cell_columns import CellColumns, attempted, each_of, either
from shopsift.importers.tables.layout import SALE_DATES
from shopsift.importers.tables.price_quantities import (
    is_pack_of,
    quantity_in,
    read_quantity,
    read_unit,
)
from shopsift.importers.tables.price_words import is_lowest, lacks_vat
from shopsift.records import PRICE_FIELDS, PRICE_STEP, Columns, Offer, now

Amounts = list[Decimal | None]
# Adding VAT reads or changes these fields.
_TAXED = (*PRICE_FIELDS, "unit", "price_source", "is_vat_computed", "language", "currency")
# Most prices come up again and again in a long list.
_REMEMBERED_PRICES = 2**15


class PriceReader:
    """Reads one table's prices. Call `add_vat` once the rows' shops and currencies are known."""

    def __init__(self, options: ReadOptions, *, mark: str | None, day_first: bool | None) -> None:
        self._options, self._day_first, self._time = options, day_first, options.time or now()
        self.amount = partial(values.read_price, mark=mark)
        self._taxed = lru_cache(_REMEMBERED_PRICES)(self._with_vat)

    def read(self, cells: CellColumns, times: list[datetime | None]) -> Columns:
        """Return what is paid, which is the sale price if that is in force, and what was."""
        prices, regular = (
            cells.read(field, self.amount, is_needed=True) for field in ("price", "regular_price")
        )
        paid = usual = prices if cells.layout.has_suggestions else either(prices, regular)
        net = cells.read("net_price", self.amount)
        if cells.has("sale_price") and not cells.layout.sale_differs_in_vat:
            sales = zip(self._sales(cells, times, usual), usual, strict=True)
            paid = [sale if sale and (not it or sale < it) else it for sale, it in sales]
            net = net if cells.layout.is_net else list(map(_net_of_paid, paid, usual, net))
        has_others = cells.has("sale_price") or cells.has("regular_price")
        highest = map(_highest, paid, prices, regular) if has_others else [None] * cells.size
        return {
            "price": list(paid),
            "regular_price": list(highest),
            "net_price": net,
            "is_from_price": _are_from_prices(cells),
            "price_source": ["table" if each else None for each in paid],
        }

    def _sales(self, cells: CellColumns, times: list[datetime | None], usual: Amounts) -> Amounts:
        """Return the sale prices that are in force. A bad one loses a row that has no other."""
        sales, errors = attempted(self.amount, cells.cells("sale_price"))
        net = cells.cells("net_price")
        if cells.has("on_sale"):
            for at, is_on in enumerate(each_of(values.read_yes, cells.cells("on_sale"))):
                # Where it is a row's only price, "sale price" means the selling price.
                if is_on is False and (usual[at] or net[at]):
                    sales[at] = None
        if any(map(cells.has, SALE_DATES)):
            places = list(compress(range(cells.size), sales))
            periods = list(zip(times, *map(cells.cells, SALE_DATES), strict=True))
            are_on, bad = attempted(self._is_on_sale, [periods[at] for at in places])
            errors |= {places[at]: error for at, error in bad.items()}
            for at, is_on in zip(places, are_on, strict=True):
                sales[at] = sales[at] if is_on else None
        for at, error in errors.items():
            cells.note(at, error, is_fault=not usual[at] and not net[at])
        return sales

    def _is_on_sale(self, cells: tuple[Any, ...]) -> bool:
        time, period, start, end = cells
        start, end = (
            own or other for own, other in zip((start, end), times.ends_of(period), strict=True)
        )
        zone = self._options.zone
        return times.is_within(time or self._time, start, end, day_first=self._day_first, zone=zone)

    def add_vat(self, rows: Columns, cells: CellColumns, shops: list[str | None]) -> None:
        """Add VAT to the offers that have only a net price, and to a sale price that lacks it."""
        layout, columns = cells.layout, [rows[field] for field in _TAXED]
        untaxed = _without_vat(cells)
        if not (cells.has("net_price") or layout.sale_differs_in_vat or untaxed):
            return
        rates, given = cells.read("vat_rate", values.read_rate), cells.cells("price")
        for at in untaxed:
            rows["net_price"][at] = rows["price"][at]
        for at in compress(range(cells.size), rows["net_price"]):
            if layout.is_net or at in untaxed or not rows["price"][at]:
                amounts = tuple([column[at] for column in columns])
                facts = (shops[at] or "", rates[at], layout.vat_language, bool(given[at]))
                for column, value in zip(columns, self._taxed(amounts, *facts), strict=True):
                    column[at] = value
        if layout.sale_differs_in_vat:
            self._take_unlike_sales(rows, cells, shops, rates)

    def _take_unlike_sales(
        self, rows: Columns, cells: CellColumns, shops: list[str | None], rates: Amounts
    ) -> None:
        """Take the sale prices that could not be compared before the prices had their VAT."""
        is_net_sale = not (cells.layout.is_net and cells.has("net_price"))
        for at, sale in enumerate(self._sales(cells, rows["time"], rows["price"])):
            usual, net = rows["price"][at], rows["net_price"][at]
            if not sale:
                continue
            paid = sale
            if is_net_sale:
                rate = _rate_between(usual, net) if rates[at] is None else rates[at]
                rate = self._rate(shops[at] or "", rate, rows["language"][at], rows["currency"][at])
                if rate is None:
                    cells.note(at, "the sale price lacks VAT, of no known rate", is_fault=False)
                    continue
                paid = gross(sale, rate)
            if not usual or paid < usual:
                rows["price"][at], rows["price_source"][at] = paid, "table"
                rows["regular_price"][at] = rows["regular_price"][at] or usual
                rows["net_price"][at] = sale if is_net_sale else _net_of_paid(paid, usual, net)
                rows["is_vat_computed"][at] = is_net_sale

    def _rate(
        self, shop: str, stated: Decimal | None, language: str | None, currency: str | None
    ) -> Decimal | None:
        if stated is None and shop in self._options.rules:
            stated = self._options.rules[shop].vat_rate
        return standard_rate(shop, language, currency) if stated is None else stated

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
        # A sale price that is below the net price is net as well, and the regular one with it.
        if offer.price and offer.net_price and offer.price < offer.net_price:
            offer.regular_price = offer.regular_price or offer.net_price
        elif not has_price_cell:
            offer.price = None
        offer = with_vat(offer, self._rate(shop, rate, language or offer.language, offer.currency))
        return [getattr(offer, field) for field in _TAXED]


def to_single_pieces(rows: Columns, cells: CellColumns, codes: Mapping[str, int]) -> None:
    """Divide the amounts of the rows that are priced by the hundred, or the like."""
    said = (
        each_of(quantity_in, cells.worded("price" if cells.has("price") else "net_price")),
        cells.read("price_quantity", partial(read_quantity, codes=codes), is_needed=True),
        cells.read("price_unit", read_unit),
        [cells.layout.quantity] * cells.size,
    )
    for at, counts in enumerate(zip(*said, strict=True)) if any(map(any, said)) else ():
        count = next(filter(None, counts), 1)
        if count > 1 and not is_pack_of(rows["name"][at], count):
            for field in (each for each in PRICE_FIELDS if rows[each][at]):
                rows[field][at] = (rows[field][at] / count).quantize(PRICE_STEP) or None


def _are_from_prices(cells: CellColumns) -> list[bool]:
    said = each_of(is_lowest, cells.worded("price" if cells.has("price") else "net_price"))
    if cells.has("is_from_price"):
        said = either(said, each_of(values.read_yes, cells.cells("is_from_price")))
    return list(map(bool, said))


def _without_vat(cells: CellColumns) -> set[int]:
    """Return the positions of the rows that say of their own price that it lacks VAT."""
    found = set(compress(range(cells.size), each_of(lacks_vat, cells.worded("price"))))
    if cells.has("has_vat"):
        answers = each_of(values.read_yes, cells.cells("has_vat"))
        found |= {at for at, has_vat in enumerate(answers) if has_vat is False}
    return found


def _rate_between(price: Decimal | None, net: Decimal | None) -> Decimal | None:
    """Return the rate of VAT that a row's two prices show, to half a per cent."""
    return values.read_rate(f"{round(200 * (price / net - 1)) / 2}%") if price and net else None


def _net_of_paid(
    paid: Decimal | None, usual: Decimal | None, net: Decimal | None
) -> Decimal | None:
    """Return the net amount of what is paid, given that of the usual price."""
    if paid and usual and net and paid != usual:
        return gross(net * paid / usual, Decimal(0))
    return net


def _highest(paid: Decimal | None, *others: Decimal | None) -> Decimal | None:
    highest = max(filter(None, others), default=None)
    return highest if highest and paid and highest > paid else None
