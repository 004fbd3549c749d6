"""Everything that can be read from one page, each part only when it is first asked for."""

from collections.abc import Mapping
from functools import cached_property

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.extract.candidates import Candidate
from shopsift.extract.heuristics.amounts import Amount
from shopsift.extract.heuristics.labelled_values import labelled_claims
from shopsift.extract.heuristics.layout import REACH, Layout
from shopsift.extract.heuristics.price import judged_amounts, price_claims
from shopsift.extract.html.document import Document
from shopsift.extract.markup.offers import Markup
from shopsift.extract.scripts import script_claims
from shopsift.extract.selectors import ShopRules
from shopsift.extract.values.codes import code_in_url

# With a price from markup, only its neighbours on the page matter.
_SHORT_REACH = 60


class Sources:
    def __init__(self, document: Document, rules: Mapping[str, ShopRules]) -> None:
        self.document = document
        self.rules = rules.get(shop_of(canonical_key(document.url))) or ShopRules()
        self.markup = Markup(document)
        self.marked_up = self.markup.offers()

    @cached_property
    def ruled(self) -> list[Candidate]:
        return list(self.rules.claims(self.document))

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.document, self.marked_up[0].name if self.marked_up else None)

    @cached_property
    def title(self) -> str:
        """The product's name, or a text that starts with it."""
        if self.marked_up:
            return self.marked_up[0].name
        document = self.document
        return self.layout.name or document.announced("og:title") or document.title or ""

    @cached_property
    def scripted(self) -> list[Candidate]:
        return script_claims(self.document, self.title)

    @cached_property
    def in_url(self) -> str | None:
        return code_in_url(self.document.url, self.title)

    @cached_property
    def labelled(self) -> list[Candidate]:
        # Of several codes, the one in the address is the one that the shop goes by.
        return sorted(labelled_claims(self.layout), key=lambda claim: claim.value != self.in_url)

    @cached_property
    def amounts(self) -> list[Amount]:
        if self.layout.heading is None:
            return []
        if self.marked_up and (price := self.marked_up[0].price):
            return judged_amounts(self.layout, {price}, _SHORT_REACH, price)
        likely = {claim.value for claim in self.scripted if claim.field == "price"}
        return judged_amounts(self.layout, likely, REACH)

    @cached_property
    def shown_prices(self) -> list[Candidate]:
        return price_claims(self.amounts, self.document.host)
