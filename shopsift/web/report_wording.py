"""Writes the morning report's words and numbers in the request's language."""

from datetime import date
from decimal import Decimal

from shopsift.reports.morning.wording import Wording
from shopsift.web import template_filters as filters
from shopsift.web.language import _, whole_number


class PageWording(Wording):
    def gettext(self, message: str, /, **values: object) -> str:
        return _(message, **values)

    def money(self, price: Decimal, currency: str | None) -> str:
        return filters.money(price, currency)

    def count(self, number: int) -> str:
        return whole_number(number)

    def percent(self, change: float) -> str:
        return f"{filters.decimal(change, signed=True)}%"

    def date(self, day: date) -> str:
        return filters.day(day)
