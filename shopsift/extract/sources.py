"""Reads each source of candidates from a page once, and only when it is first needed."""

from collections.abc import Mapping
from functools import cached_property

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.extract.candidates import Candidate, first_taken
from shopsift.extract.heuristics.amounts import Amount
from shopsift.extract.heuristics.labelled_values import labelled_candidates
from shopsift.extract.heuristics.layout import REACH, Layout
from shopsift.extract.heuristics.price import paid_amount, price_candidates, ranked_amounts
from shopsift.extract.heuristics.unlabelled_codes import unlabelled_codes
from shopsift.extract.html.document import Document
from shopsift.extract.markup.offers import Markup
from shopsift.extract.scripts import script_candidates
from shopsift.extract.selectors import ShopRules
from shopsift.extract.values.codes import code_in_url
from shopsift.extract.variants.platforms import internal_ids

# When markup gives a price, only this many text nodes around the heading are searched too.
_SHORT_REACH = 60


class Sources:
    """Holds what the user's rules, the markup, the scripts and the visible text say on a page."""

    def __init__(self, document: Document, rules: Mapping[str, ShopRules]) -> None:
        self.document = document
        self.rules = rules.get(shop_of(canonical_key(document.url))) or ShopRules()
        self.markup = Markup(document)
        self.markup_offers = self.markup.offers()

    @cached_property
    def from_rules(self) -> list[Candidate]:
        return list(self.rules.candidates(self.document))

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.document, self.markup_offers[0].name if self.markup_offers else None)

    @cached_property
    def title(self) -> str:
        """Return the product's name, or a text that starts with it."""
        if self.markup_offers:
            return self.markup_offers[0].name
        document = self.document
        return self.layout.name or document.meta_text("og:title") or document.title or ""

    @cached_property
    def from_scripts(self) -> list[Candidate]:
        return script_candidates(self.document, self.title)

    @cached_property
    def url_code(self) -> str | None:
        """Return the product code in the page's URL, if it has one."""
        return code_in_url(self.document.url, self.title)

    @cached_property
    def labelled(self) -> list[Candidate]:
        """Return the candidates that stand after a label, such as "SKU:"."""
        # Of several codes, the one that is in the URL too is the one that the shop goes by.
        return sorted(
            labelled_candidates(self.layout), key=lambda candidate: candidate.value != self.url_code
        )

    @cached_property
    def shown_codes(self) -> list[Candidate]:
        """Return the product codes that a visitor sees, whether or not a known label names them."""
        labelled = [each for each in self.labelled if each.field == "sku"]
        return labelled if first_taken(labelled, "sku") else unlabelled_codes(self.layout)

    @cached_property
    def internal_ids(self) -> set[str]:
        """Return the platform's ids for the product, unless the shop shows one as its code."""
        ids = internal_ids(self.document)
        return ids and ids - {each.value for each in self.shown_codes}

    def checked_code(self, code: Candidate) -> Candidate:
        """Return a candidate for a code, rejected if it is only the platform's internal id."""
        is_internal = code.source != "rule" and code.value in self.internal_ids
        return code._replace(rejected="the platform's internal id") if is_internal else code

    @cached_property
    def amounts(self) -> list[Amount]:
        """Return the amounts of money near the heading, the likeliest price first."""
        if self.layout.heading is None:
            return []
        if self.markup_offers and (price := self.markup_offers[0].price):
            return ranked_amounts(self.layout, {price}, _SHORT_REACH, price)
        prices = [candidate for candidate in self.from_scripts if candidate.field == "price"]
        likely = {each.value for each in [each for each in prices if not each.rejected] or prices}
        return ranked_amounts(self.layout, likely, REACH)

    @cached_property
    def paid(self) -> Amount | None:
        """Return the amount that the visible text gives as the price."""
        return paid_amount(self.amounts)

    @cached_property
    def shown_prices(self) -> list[Candidate]:
        """Return the candidates for price, regular price and currency in the visible text."""
        return price_candidates(self.amounts, self.layout)
