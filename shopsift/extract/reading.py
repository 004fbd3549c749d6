"""A page's offers from every source in turn: the user's rules, markup, scripts, the visible page."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from shopsift.dedup.urls.canonical import canonical_key, shop_of, without_noise
from shopsift.extract.claims import Claim
from shopsift.extract.codes import code_in_url, gtin_among
from shopsift.extract.document import Document
from shopsift.extract.markup.offers import Markup
from shopsift.extract.prices import home_currency
from shopsift.extract.rules import ShopRules
from shopsift.extract.scripts import script_claims
from shopsift.extract.shown import details
from shopsift.extract.shown.amounts import CROSSED_OUT, PLAIN_PRICE, Amount, find_amounts, price_claims
from shopsift.extract.shown.labels import labelled_claims
from shopsift.extract.shown.layout import REACH, Layout
from shopsift.records import Offer

FIELDS = (
    "name", "price", "regular_price", "currency", "sku", "mpn", "gtin", "brand", "availability",
    "image_url", "category", "description",
)  # fmt: skip
_SHARED_BY_VARIANTS = ("brand", "category", "image_url", "description", "currency")
# Where the page shows the marked-up price as one of these, a visitor pays another.
_NOT_PAID = (CROSSED_OUT, "regular price", "ex-tax price", "loyalty price")
# With a price from markup, only its neighbours on the page matter.
_SHORT_REACH = 60


class Reading:
    """Each source is read only if some field is still open, or to `explain`."""

    def __init__(self, document: Document, rules: Mapping[str, ShopRules] | None = None) -> None:
        self.document = document
        self.markup = Markup(document)
        self._rules = (rules or {}).get(shop_of(canonical_key(document.url))) or ShopRules()
        self._marked_up = self.markup.offers()
        self._host = urlsplit(document.url).hostname or ""

    def offers(self) -> list[Offer]:
        """The main offer first."""
        if not self.evidence:
            return []
        if len(self._marked_up) > 1 and not any(c.field == "price" for c in self._ruled):
            return self._variants()
        chosen = {field: self.winner(field) for field in FIELDS}
        values: dict[str, Any] = {field: claim.value for field, claim in chosen.items() if claim}
        if "name" not in values:
            return []
        price = chosen["price"]
        if not price or values.get("regular_price", 0) <= values["price"]:
            values.pop("regular_price", None)
        url, language = without_noise(self.document.url), self.document.language
        return [Offer(url=url, language=language, price_source=price and price.source, **values)]

    def _variants(self) -> list[Offer]:
        shared = {field: claim for field in _SHARED_BY_VARIANTS if (claim := self.winner(field))}
        offers = []
        for offer in self._marked_up:
            given: dict[str, Any] = {
                field: claim.value
                for field, claim in shared.items()
                if claim.source == "rule" or getattr(offer, field) is None
            }
            gtin = offer.gtin or gtin_among(offer.sku, offer.mpn)
            offers.append(replace(offer, gtin=gtin, **given))
        return offers

    @cached_property
    def evidence(self) -> str | None:
        """What shows that this is one product's own page."""
        by_pattern = self._rules.is_product(self.document.url)
        if by_pattern is not None:
            return "its address matches product_urls" if by_pattern else None
        if self._marked_up:
            return "its markup"
        ruled = [claim for claim in self._ruled if claim.field == "price"]
        if len(ruled) == 1 and not ruled[0].objection and not self._in_tile(ruled[0]):
            return "the rule for its price finds one"
        if not self._title:
            return None
        return self._visible_evidence()

    def _visible_evidence(self) -> str | None:
        layout = self._layout
        priced = _first(self._shown_prices, "price") is not None
        in_script = any(claim.field == "price" for claim in self._scripted)
        if layout.heading is None:
            return "a script names and prices it" if in_script and not self._amounts else None
        codes = [c for c in self._labelled if c.field in ("sku", "gtin") and not c.objection]
        announced = "product" in self.document.meta.get("og:type", "").lower()
        # A listing has rows of prices, buttons or codes; a product has its own, and the others' too.
        if self._lists_products(codes):
            return None
        signs = {
            "a price": priced,
            "a buy button": bool(layout.buy_buttons),
            "a product code": bool(codes),
            "that code in its address": any(str(c.value) in self.document.url for c in codes),
            "a number in its address": self._has_plain_price() and self._in_url is not None,
            "a script that names it": bool(self._scripted),
            "og:type product": announced and priced,
            "a word on stock": bool(codes or priced) and self._stock_is_stated(),
        }
        found = [sign for sign, holds in signs.items() if holds]
        return "a heading, " + ", ".join(found) if len(found) >= 2 or in_script else None

    def _lists_products(self, codes: list[Claim]) -> bool:
        rows = [amount for amount in self._amounts if amount.in_list and not amount.objection]
        skus = {claim.value for claim in codes if claim.field == "sku"}
        several = len(self._layout.buy_buttons) >= 3 or len(skus) >= 3
        return several and len(rows) >= 3 and len(skus) not in (1, 2) and not self._scripted

    def _has_plain_price(self) -> bool:
        """Whether one amount, right by the heading, is all that a price could be."""
        return any(each.score > PLAIN_PRICE and not each.in_list for each in self._amounts[:1])

    def _stock_is_stated(self) -> bool:
        claims = (c for c in self.claims("availability") if not c.objection)
        return any(claim.element not in self._layout.buy_buttons.values() for claim in claims)

    def winner(self, field: str) -> Claim | None:
        return _first(self.claims(field), field)

    def claims(self, field: str) -> Iterator[Claim]:
        """What each source says of a field, the most trusted first."""
        for source in (self._from_rules, self._from_markup, self._from_scripts, self._from_page):
            yield from (claim for claim in source(field) if claim.field == field)

    def _from_rules(self, field: str) -> list[Claim]:
        return self._ruled

    def _from_markup(self, field: str) -> Iterator[Claim]:
        for offer in self._marked_up[:1]:
            value, source = getattr(offer, field), offer.price_source or self.markup.syntax
            if field == "price" and value:
                yield Claim(field, value, source, objection=self._shown_otherwise(value))
            elif value:
                yield Claim(field, value, source if "price" in field else self.markup.syntax)
        if field == "category" and (steps := self.markup.breadcrumbs()):
            if path := details.category_path(steps, self._layout):
                yield Claim(field, path, "breadcrumbs")

    def _shown_otherwise(self, price: Decimal) -> str | None:
        kinds = {amount.objection for amount in self._amounts if amount.value == price}
        paid = _first(self._shown_prices, "price")
        if None in kinds or not paid or paid.value == price or not isinstance(paid.value, Decimal):
            return None
        kind = next((each for each in _NOT_PAID if each in kinds), None)
        is_higher = kind in _NOT_PAID[:2]
        plausible = price / 10 < paid.value < price if is_higher else price < paid.value < price * 2
        return f"the page shows it as {kind}" if kind and plausible else None

    def _from_scripts(self, field: str) -> Iterator[Claim]:
        # With markup, scripts are worth their cost only for what identifies and prices an offer.
        if self._marked_up and field not in ("price", "sku", "currency"):
            return
        if field in ("image_url", "category", "description", "mpn"):
            return
        if field == "sku":
            # What a shop calls a product in its analytics is often not the code that it shows.
            yield from self._labelled
        for claim in self._scripted:
            if claim.field == field == "name" and self._layout.name:
                yield claim._replace(objection="the heading comes first")
            elif claim.field == field and isinstance(claim.value, Decimal):
                yield claim._replace(objection=self._against_script(claim))
            else:
                yield claim

    def _against_script(self, claim: Claim) -> str | None:
        """Analytics count without tax, in cents, or for another variant, and do not say so."""
        shown = _first(self._shown_prices, claim.field)
        if shown:
            return None if shown.value == claim.value else "the page shows another"
        kinds = [each.objection for each in self._amounts if each.value == claim.value]
        return next((f"the page shows it as {kind}" for kind in kinds if kind in _NOT_PAID), None)

    def _from_page(self, field: str) -> Iterator[Claim]:
        layout, document = self._layout, self.document
        if field == "name" and layout.name:
            yield Claim(field, layout.name, "page", layout.heading)
        elif field in ("price", "regular_price", "currency"):
            yield from self._shown_prices
            if field == "currency" and (code := home_currency(self._host)) and self.winner("price"):
                yield Claim(field, code, "domain")
        elif field == "image_url":
            yield from details.image_claims(layout)
        elif field == "category":
            yield from details.category_claims(layout)
        elif field == "description":
            if not self._marked_up and (text := document.announced("og:description")):
                yield Claim(field, text, "opengraph")
        elif field == "sku":
            if self._in_url:
                yield Claim(field, self._in_url, "url")
        else:
            yield from self._labelled
            if field == "availability" and not any(c.field == field for c in self._labelled):
                yield from details.stock_claims(layout)
            if field == "gtin":
                yield from self._gtin_elsewhere()

    def _gtin_elsewhere(self) -> Iterator[Claim]:
        for field in ("sku", "mpn"):
            if (claim := self.winner(field)) and (gtin := gtin_among(str(claim.value))):
                yield claim._replace(field="gtin", value=gtin)
        if len(self._in_url or "") == 13 and (gtin := gtin_among(self._in_url)):
            yield Claim("gtin", gtin, "url")

    def _in_tile(self, claim: Claim) -> bool:
        return claim.element is not None and self._layout.objection(claim.element) is not None

    @cached_property
    def _in_url(self) -> str | None:
        return code_in_url(self.document.url, self._title or "")

    @cached_property
    def _ruled(self) -> list[Claim]:
        return list(self._rules.claims(self.document))

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.document, self._marked_up[0].name if self._marked_up else None)

    @cached_property
    def _title(self) -> str | None:
        if self._marked_up:
            return self._marked_up[0].name
        return self._layout.name or self.document.announced("og:title") or self.document.title

    @cached_property
    def _scripted(self) -> list[Claim]:
        return script_claims(self.document, self._title or "")

    @cached_property
    def _labelled(self) -> list[Claim]:
        # Of several codes, the one in the address is the one that the shop goes by.
        claims = labelled_claims(self._layout)
        return sorted(claims, key=lambda claim: claim.value != self._in_url)

    @cached_property
    def _amounts(self) -> list[Amount]:
        if self._layout.heading is None:
            return []
        if self._marked_up and (price := self._marked_up[0].price):
            return find_amounts(self._layout, {price}, _SHORT_REACH)
        likely = {c.value for c in self._scripted if c.field == "price"}
        return find_amounts(self._layout, likely, REACH)

    @cached_property
    def _shown_prices(self) -> list[Claim]:
        return price_claims(self._amounts, self._host)


def _first(claims: Iterable[Claim], field: str) -> Claim | None:
    return next((each for each in claims if each.field == field and not each.objection), None)
