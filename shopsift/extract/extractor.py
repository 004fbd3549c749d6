"""A page's offers, from each source in turn: the user's rules, markup, scripts, what is shown."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from shopsift.dedup.urls.canonical import without_noise
from shopsift.extract.candidates import FIELDS, Candidate, first_taken
from shopsift.extract.heuristics import details
from shopsift.extract.heuristics.amounts import Amount
from shopsift.extract.heuristics.price import ABOVE_THE_PRICE, BELOW_THE_PRICE, replaces
from shopsift.extract.html.document import Document
from shopsift.extract.markup.offers import SHARED_BY_VARIANTS
from shopsift.extract.product_page import evidence_of_one_product
from shopsift.extract.selectors import ShopRules
from shopsift.extract.sources import Sources
from shopsift.extract.values.codes import gtin_among, gtin_of
from shopsift.extract.values.prices import home_currency
from shopsift.records import Offer


class OfferExtractor:
    """A source is read only if some field is still open after those before it."""

    def __init__(self, document: Document, rules: Mapping[str, ShopRules] | None = None) -> None:
        self.sources = Sources(document, rules or {})
        self.document, self.markup = document, self.sources.markup
        self.evidence = evidence_of_one_product(self.sources)

    def offers(self) -> list[Offer]:
        """The main offer first."""
        if not self.evidence:
            return []
        if len(self.sources.marked_up) > 1:
            return self._variants()
        chosen = {field: self.winner(field) for field in FIELDS}
        values: dict[str, Any] = {field: claim.value for field, claim in chosen.items() if claim}
        if "name" not in values:
            return []
        price = chosen["price"]
        if not price or values.get("regular_price", 0) <= values["price"]:
            values.pop("regular_price", None)
        if sku := chosen["sku"]:
            values["sku_source"] = sku.source
        url, language = without_noise(self.document.url), self.document.language
        return [Offer(url=url, language=language, price_source=price and price.source, **values)]

    def _variants(self) -> list[Offer]:
        """The page shows the first variant, so a rule for a price or a code is about that one."""
        shared = [claim for field in SHARED_BY_VARIANTS if (claim := self.winner(field))]
        ruled = [claim for field in FIELDS if (claim := first_taken(self.sources.ruled, field))]
        offers: list[Offer] = []
        for offer in self.sources.marked_up:
            claims = [c for c in shared if c.source == "rule" or getattr(offer, c.field) is None]
            given: dict[str, Any] = {
                "gtin": gtin_of(offer),
                "sku_source": offer.sku and self.markup.syntax,
            }
            given |= {claim.field: claim.value for claim in claims + ([] if offers else ruled)}
            if "price" in given:
                given["price_source"] = "rule"
            if "sku" in given:
                given["sku_source"] = "rule"
            offer = replace(offer, **given)
            is_higher = offer.price and (offer.regular_price or 0) > offer.price
            offers.append(offer if is_higher else replace(offer, regular_price=None))
        return offers

    def winner(self, field: str) -> Candidate | None:
        return first_taken(self.claims(field), field)

    def claims(self, field: str) -> Iterator[Candidate]:
        """What each source says of a field, the most trusted first."""
        for source in (self._from_rules, self._from_markup, self._from_scripts, self._from_page):
            yield from (claim for claim in source(field) if claim.field == field)

    def _from_rules(self, field: str) -> list[Candidate]:
        return self.sources.ruled

    def _from_markup(self, field: str) -> Iterator[Candidate]:
        for offer in self.sources.marked_up[:1]:
            if value := getattr(offer, field):
                source = ("price" in field and offer.price_source) or self.markup.syntax
                rejected = self._shown_otherwise(value) if field == "price" else None
                yield Candidate(field, value, source, rejected=rejected)
        steps = self.markup.breadcrumbs() if field == "category" else []
        if steps and (path := details.category_path(steps, self.sources.layout)):
            yield Candidate(field, path, "breadcrumbs")

    def _shown_otherwise(self, price: Decimal) -> str | None:
        """Markup often has the price before a sale, or without tax. The page says which."""
        amounts = self.sources.amounts
        paid = next((each for each in amounts if not each.rejected and each.score > 0), None)
        shown = [each for each in amounts if each.value == price]
        if not paid or not all(each.rejected for each in shown):
            return None
        kinds = ABOVE_THE_PRICE if paid.value < price else BELOW_THE_PRICE
        plausible = price / 10 < paid.value < price * 2
        return _shown_as((each for each in shown if plausible and replaces(paid, each)), kinds)

    def _from_scripts(self, field: str) -> Iterator[Candidate]:
        sources = self.sources
        # With markup, scripts are worth their cost only for what identifies and prices an offer.
        if sources.marked_up and field not in ("price", "sku", "currency"):
            return
        if field == "sku":
            # What a shop calls a product in its analytics is often not the code that it shows.
            yield from sources.labelled
        for claim in (each for each in sources.scripted if each.field == field):
            if field == "name" and sources.layout.name:
                yield claim._replace(rejected="the heading comes first")
            elif "price" in field:
                yield claim._replace(rejected=self._against_script(claim))
            else:
                yield claim

    def _against_script(self, claim: Candidate) -> str | None:
        """Analytics count without tax, in cents, or for another variant, and do not say so."""
        if shown := first_taken(self.sources.shown_prices, claim.field):
            return None if shown.value == claim.value else "the page shows another"
        same = (each for each in self.sources.amounts if each.value == claim.value)
        kinds = ABOVE_THE_PRICE | BELOW_THE_PRICE if claim.field == "price" else set()
        return claim.rejected or _shown_as(same, kinds)

    def _from_page(self, field: str) -> Iterator[Candidate]:
        sources = self.sources
        if field in ("price", "regular_price", "currency"):
            yield from sources.shown_prices
        elif field in ("mpn", "gtin", "brand", "availability"):
            yield from sources.labelled
        # A label on stock that is not understood ("2-3 days") still outweighs a buy button.
        labelled = field == "availability" and any(c.field == field for c in sources.labelled)
        if field in details.READERS and not labelled:
            yield from details.READERS[field](sources.layout)
        yield from self._last_resorts(field)

    def _last_resorts(self, field: str) -> Iterator[Candidate]:
        sources = self.sources
        code = home_currency(self.document.host)
        if field == "currency" and code and self.winner("price"):
            yield Candidate(field, code, "domain")
        elif field == "description" and (text := self.document.announced("og:description")):
            yield Candidate(field, text, "opengraph")
        elif field == "sku" and sources.in_url:
            yield Candidate(field, sources.in_url, "url")
        elif field == "gtin":
            for claim in filter(None, map(self.winner, ("sku", "mpn"))):
                if gtin := gtin_among(str(claim.value)):
                    yield claim._replace(field=field, value=gtin)
            if len(sources.in_url or "") == 13 and (gtin := gtin_among(sources.in_url)):
                yield Candidate(field, gtin, "url")


def _shown_as(amounts: Iterable[Amount], kinds: set[str]) -> str | None:
    return next(
        (f"the page shows it as {a.rejected}" for a in amounts if a.rejected in kinds), None
    )
