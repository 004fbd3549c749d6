"""Lays the report out as the sheets of a workbook."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime

from shopsift.exports.workbook import Cell, Column, Sheet, Style
from shopsift.records import Row
from shopsift.reports.morning.report import Report
from shopsift.reports.morning.wording import Wording


def sheets_of(report: Report, words: Wording) -> Iterator[Sheet]:
    yield _products(report, words)
    yield _changes(report, words)
    yield _offers(report, words)
    yield _others(words.gettext("Not in my shop"), report.missing, words)
    if report.watched:
        yield _others(words.gettext("Watched"), report.watched, words)
    yield Sheet(
        words.gettext("Notes"), [Column(words.gettext("Notes"), 120)], _notes(report, words)
    )


def _products(report: Report, words: Wording) -> Sheet:
    def cells(row: Row) -> Iterable[object]:
        own, by_shop = row["my_offer"], {offer["shop"]: offer for offer in row["offers"]}
        # One's own price and a rival's are both marked when they are equal.
        lowest = row["my_price"] if row["rank"] == 1 else row["best_price"]
        is_lowest = row["rank"] == 1 and bool(row["prices"])
        return (
            row["name"],
            Cell(row["my_price"], own["url"], Style.MARKED if is_lowest else None),
            Cell(row["best_price"], row["best_url"]),
            row["best_shop"],
            Cell(row["gap_percent"], style=Style.WARNING if (row["rank"] or 0) > 1 else None),
            row["rank"],
            *(_price(by_shop.get(shop), lowest, words) for shop in report.rivals),
            row["currency"],
            own["member_price"],
            min(row["member_prices"].values(), default=None),
            words.left_out(own) or words.stock(own),
            _day(own["last_seen"], words),
            _day(row["best_seen"], words),
            Cell(row["confidence"], style=Style.SHARE),
            row["possible_matches"] or None,
            *(row[name] for name in ("gtin", "sku", "category", "product_id")),
        )

    _ = words.gettext
    columns = [
        Column(_("Product"), 44),
        *map(Column, (_("My price"), _("Best rival price"))),
        Column(_("Cheapest rival"), 22),
        *(Column(heading, 10) for heading in (_("Gap, %%"), _("Rank"))),
        *(Column(shop, min(max(len(shop) + 4, 14), 30)) for shop in report.rivals),
        *map(Column, (_("Currency"), _("My card price"), _("Best rival card price"))),
        *map(Column, (_("My stock"), _("My price seen"), _("Best price seen"))),
        *map(Column, (_("Match confidence"), _("Possible matches"))),
        *(Column(heading, 18) for heading in (_("Barcode"), _("SKU"), _("Category"))),
        Column(_("Product id"), 14),
    ]
    return Sheet(_("My prices"), columns, map(cells, report.products))


def _price(offer: Row | None, lowest: object, words: Wording) -> Cell | None:
    """Return a rival's price. One that is not compared is text, so that no formula takes it."""
    if offer is None:
        return None
    if offer["left_out"]:
        text = f"{words.left_out(offer)}: {words.price(offer)}".rstrip(": ")
        return Cell(text, offer["url"], Style.FAINT)
    return Cell(offer["price"], offer["url"], Style.MARKED if offer["price"] == lowest else None)


def _changes(report: Report, words: Wording) -> Sheet:
    def cells(change: Row) -> Iterable[object]:
        old = change["old_price"]
        if old is not None and change["old_currency"] != change["currency"]:
            old = words.old_and_new(change)[0]
        style = Style.WARNING if change["is_below_mine"] else None
        return (
            change["name"],
            Cell(change["shop"], change["url"]),
            words.event(change),
            old,
            Cell(change["new_price"], style=style),
            change["change_percent"],
            change["my_price"] if change["my_currency"] == change["currency"] else None,
            change["currency"],
            _day(change["seen"], words),
            change["product_id"],
        )

    _ = words.gettext
    columns = [
        *(Column(_("Product"), 44), Column(_("Shop"), 22), Column(_("What happened"), 22)),
        *map(Column, (_("Previous price"), _("New price"), _("Change, %%"), _("My price"))),
        *map(Column, (_("Currency"), _("Seen"), _("Product id"))),
    ]
    return Sheet(_("Changes"), columns, map(cells, report.changes))


def _offers(report: Report, words: Wording) -> Sheet:
    def cells(row: Row, offer: Row) -> Iterable[object]:
        return (
            row["name"],
            offer["shop"],
            Cell(offer["name"], offer["url"]),
            *(offer[name] for name in ("price", "currency", "member_price", "promotion")),
            words.stock(offer),
            _day(offer["last_seen"], words),
            Cell(offer["confidence"], style=Style.SHARE),
            words.left_out(offer),
            row["product_id"],
        )

    _ = words.gettext
    columns = [
        *(Column(_("Product"), 44), Column(_("Shop"), 22), Column(_("Name in that shop"), 44)),
        *map(Column, (_("Price"), _("Currency"), _("Card price"), _("Promotion"), _("Stock"))),
        *map(Column, (_("Seen"), _("Match confidence"))),
        *(Column(_("Why it is not compared"), 26), Column(_("Product id"))),
    ]
    rows = (cells(row, offer) for row in report.products for offer in row["offers"])
    return Sheet(_("Rival offers"), columns, rows)


def _others(name: str, rows: list[Row], words: Wording) -> Sheet:
    def cells(row: Row) -> Iterable[object]:
        first = row["offers"][0]
        return (
            row["name"],
            row["shop_count"],
            _price(first, None, words),
            row["currency"],
            first["shop"],
            _day(first["last_seen"], words),
            _("May be one of mine") if row["may_be_mine"] else None,
            *(row[name] for name in ("gtin", "category", "product_id")),
        )

    _ = words.gettext
    columns = [
        Column(_("Product"), 44),
        *map(Column, (_("Number of shops"), _("Best rival price"), _("Currency"))),
        *(Column(_("Cheapest rival"), 22), Column(_("Seen")), Column(_("Notes"), 22)),
        *(Column(heading, 18) for heading in (_("Barcode"), _("Category"), _("Product id"))),
    ]
    return Sheet(name, columns, map(cells, rows))


def _notes(report: Report, words: Wording) -> Iterator[list[str]]:
    _ = words.gettext
    if report.mine and report.time:
        day = words.day(report.time)
        yield [_("%(shop)s against its rivals, %(day)s", shop=report.mine, day=day)]
    yield [_("The gap is how far my price is above the best rival price. Rank 1 is the cheapest.")]
    yield [_("Green marks the lowest price. A grey price is not compared, for the reason given.")]
    yield from ([note] for note in warnings_of(report, words))
    if report.missing_count > len(report.missing):
        yield [missing_note(report, words)]


def warnings_of(report: Report, words: Wording) -> Iterator[str]:
    """Yield a sentence about each thing that makes the report less than whole."""
    yield from map(words.trouble, report.silent_shops)
    if report.unmatched:
        yield unmatched_note(report, words)
    if report.lacks_currency:
        yield currency_note(words)


def currency_note(words: Wording) -> str:
    return words.gettext(
        "My prices name no currency, and the shops use several. Import my list with its currency."
    )


def unmatched_note(report: Report, words: Wording) -> str:
    return words.gettext(
        "Offers that are not compared until the catalogue is updated: %(count)s.",
        count=words.count(report.unmatched),
    )


def missing_note(report: Report, words: Wording) -> str:
    return words.gettext(
        "Of the %(count)s products that only rivals sell, the %(listed)s in most shops are listed.",
        count=words.count(report.missing_count),
        listed=words.count(len(report.missing)),
    )


def _day(time: datetime | None, words: Wording) -> date | None:
    return words.calendar.day_of(time) if time else None
