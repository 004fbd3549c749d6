"""Corrects names and prices in markup to the form in which the visitor sees them."""

import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property

from shopsift.dedup.products.parsing.name_similarity import colours_in, normal_name
from shopsift.extract.html.document import Document
from shopsift.extract.values.locales import number_marks
from shopsift.extract.values.prices import shown_numbers
from shopsift.extract.values.text import clean, text_of

_SEPARATOR = re.compile(r" (?:[-–—|•·»~/@]|::) | ?\| ?")
_SIZE = re.compile(r"(?i)\d|\bx*[sml]\b")
_CENT = Decimal("0.01")


class Visible:
    """A page's headings and numbers, against which its markup is checked."""

    def __init__(self, document: Document, shop_names: Iterable[str]) -> None:
        self.document = document
        host = document.host.removeprefix("www.")
        names = [*shop_names, clean(document.meta.get("og:site_name", "")), host]
        self._shop_names = set(map(normal_name, [*names, host.rpartition(".")[0]])) - {""}
        self._headings = {normal_name(heading): heading for heading in document.headings}
        # Some themes make the logo a heading.
        self.heading_names = set(self._headings) - self._shop_names - {""}

    def name(self, marked_up: str) -> str:
        """Return a marked-up name as the heading writes it, and without the shop's name."""
        if heading := self._headings.get(normal_name(marked_up)):
            return heading
        for separator in _SEPARATOR.finditer(marked_up):
            before, after = marked_up[: separator.start()], marked_up[separator.end() :]
            heading = self._headings.get(normal_name(before))
            if before and normal_name(after) in self._shop_names:
                return heading or before
            # A size or a colour follows a dash too, and is part of the name.
            is_title = "|" in separator[0] or self.document.title in (marked_up, after)
            if (
                heading
                and is_title
                and not (_SIZE.search(after) or colours_in(after))
                and not self._is_chosen(after)
            ):
                return heading
            if normal_name(before) in self._shop_names and normal_name(after) in self._headings:
                return self._headings[normal_name(after)]
        return marked_up

    def _is_chosen(self, words: str) -> bool:
        """Return whether the page offers the words as a choice, or shows them after a label."""
        choices = (text_of(each) for each in self.document.root.iter("option", "label"))
        return f": {words}" in self.document.main_text or words in choices

    def resembles(self, name: str) -> bool:
        """Return whether a normalised name's words all occur in the title or in a heading.

        A name that holds all the words of a heading resembles it too.
        """
        words = set(name.split())
        title = set(normal_name(self.document.title or "").split())
        headings = [set(heading.split()) for heading in self.heading_names]
        if not words or name in self._shop_names:
            return False
        return words <= title or any(words <= each or each <= words for each in headings)

    def price(self, marked_up: Decimal) -> Decimal:
        """Return the price as shown, where markup has it unrounded or writes 1299 as 1.299."""
        cents = marked_up.quantize(_CENT, ROUND_HALF_UP)
        pointed = f"{marked_up:.3f}"
        # A price in whole cents is right, unless it was written like "1.290", which may be
        # thousands.
        if marked_up == cents and not self.document.mentions(f'"{pointed}"'.encode()):
            return marked_up
        if self.shows(marked_up):
            # "1.299" on the page is as ambiguous as in markup, but the page has a language.
            thousands = number_marks(self.document.language)[1] == "." and marked_up >= 1
            return marked_up * 1000 if thousands and pointed in self.document.text else marked_up
        whole = marked_up if marked_up == cents else marked_up.quantize(Decimal(1), ROUND_HALF_UP)
        forms = (cents, marked_up * 1000, whole)
        return next((form for form in forms if form and self.shows(form)), marked_up)

    def shows(self, amount: Decimal) -> bool:
        """Return whether some number in the page's text may stand for the amount."""
        return amount in self._numbers

    @cached_property
    def _numbers(self) -> set[Decimal]:
        return shown_numbers(self.document.text)
