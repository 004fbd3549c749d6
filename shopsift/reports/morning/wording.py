"""The report's words and numbers, in English. The web page overrides how they are written."""

from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal

from shopsift.records import UNAVAILABLE, Row
from shopsift.reports.morning.shop_prices import LeftOut
from shopsift.store.calendar import Calendar
from shopsift.text import as_text

# A match below this confidence is pointed out.
SURE = 0.9


class Wording:
    def __init__(self, calendar: Calendar) -> None:
        self.calendar = calendar

    def gettext(self, message: str, /, **values: object) -> str:
        return message % values

    def money(self, price: Decimal, currency: str | None) -> str:
        return f"{as_text(price)} {currency or ''}".rstrip()

    def count(self, number: int) -> str:
        return f"{number:,}"

    def percent(self, change: float) -> str:
        return f"{change:+.1f}%" if change else "0%"

    def date(self, day: date) -> str:
        return day.isoformat()

    def day(self, time: datetime) -> str:
        return self.date(self.calendar.day_of(time))

    def price(self, offer: Row) -> str:
        if offer["price"] is None:
            return ""
        text = self.money(offer["price"], offer["currency"])
        return self.gettext("from %(price)s", price=text) if offer["is_from_price"] else text

    def stock(self, offer: Row) -> str:
        """Say whether the offer can be bought, as far as its shop says."""
        if offer["availability"] in UNAVAILABLE:
            return self.gettext("Sold out")
        if offer["availability"] in ("PreOrder", "PreSale", "BackOrder", "MadeToOrder"):
            return self.gettext("To order")
        return self.gettext("In stock") if offer["availability"] else ""

    def left_out(self, offer: Row) -> str:
        """Say why the offer's price is not compared, or nothing if it is."""
        match offer["left_out"]:
            case LeftOut.STALE:
                return self.gettext("Old price")
            case LeftOut.NO_PRICE:
                return self.gettext("No price")
            case LeftOut.FROM_PRICE:
                return self.gettext("Lowest of several variants")
            case LeftOut.SOLD_OUT:
                return self.gettext("Sold out")
            case LeftOut.CURRENCY:
                return self.gettext("Another currency")
        return ""

    def notes(self, offer: Row, latest: datetime) -> Iterator[tuple[str, str]]:
        """Yield each note on an offer's price with its tone. `latest` is the report's time."""
        if reason := self.left_out(offer):
            yield reason, "warn"
        elif offer["availability"] != "InStock" and (stock := self.stock(offer)):
            yield stock, ""
        if offer["member_price"] is not None:
            price = self.money(offer["member_price"], offer["currency"])
            yield self.gettext("Card: %(price)s", price=price), ""
        if offer["promotion"]:
            yield offer["promotion"], ""
        if offer["is_vat_computed"]:
            yield self.gettext("VAT added"), ""
        if self.calendar.day_of(offer["last_seen"]) < self.calendar.day_of(latest):
            yield self.gettext("Seen %(day)s", day=self.day(offer["last_seen"])), ""
        if (confidence := offer.get("confidence")) is not None and confidence < SURE:
            yield self.gettext("Match %(percent)s%% sure", percent=int(100 * confidence)), "warn"

    def event(self, change: Row) -> str:
        return {
            "fall": self.gettext("Price fell"),
            "rise": self.gettext("Price rose"),
            "new": self.gettext("Newly listed"),
            "gone": self.gettext("No longer listed"),
            "sold_out": self.gettext("Sold out"),
            "back": self.gettext("Available again"),
            "other_price": self.gettext("Priced otherwise"),
            "member_price_change": self.gettext("Card price changed"),
        }[change["event"]]

    def old_and_new(self, change: Row) -> tuple[str, str]:
        sides = (
            (change["old_price"], change["old_currency"]),
            (change["new_price"], change["currency"]),
        )
        old, new = ("" if price is None else self.money(price, unit) for price, unit in sides)
        return old, new

    def trouble(self, shop: Row) -> str:
        if not shop["priced_at"]:
            return self.gettext("%(shop)s has offers, but gives no prices.", shop=shop["shop"])
        values = {"shop": shop["shop"], "day": self.day(shop["priced_at"])}
        if shop["trouble"] == "fewer_prices":
            return self.gettext("%(shop)s gave far fewer prices than before on %(day)s.", **values)
        return self.gettext("%(shop)s has given no prices since %(day)s.", **values)
