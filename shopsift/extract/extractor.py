"""Chooses each field of a page's offers from the candidates that several sources give.

In order of trust, the sources are the user's CSS rules, structured markup, objects in scripts, and
the visible text. A field takes the first candidate that has not been rejected.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from shopsift.dedup.urls.canonical import without_noise
from shopsift.extract.candidates import FIELDS, Candidate, first_taken
from shopsift.extract.final_prices import with_final_prices
from shopsift.extract.heuristics import details
from shopsift.extract.heuristics.kinds import ABOVE_THE_PRICE, BELOW_THE_PRICE
from shopsift.extract.html.document import Document
from shopsift.extract.markup.offers import SHARED_BY_VARIANTS
from shopsift.extract.overruling import markup_rejection, shown_as
from shopsift.extract.product_page import evidence_of_one_product
from shopsift.extract.selectors import ShopRules
from shopsift.extract.sources import Sources
from shopsift.extract.values.codes import gtin_among, gtin_of
from shopsift.extract.values.prices import home_currency
from shopsift.extract.variants.offers import with_variants
from shopsift.records import PRICE_FIELDS, Offer


class OfferExtractor:
    """Extracts the offers of one page.

    `rules` are the user's CSS rules, by shop. Sources are read lazily, so a later one costs nothing
    if those before it have filled every field. `evidence` says in words why the page counts as one
    product's page, and is None if it does not.
    """

    def __init__(self, document: Document, rules: Mapping[str, ShopRules] | None = None) -> None:
        self.sources = Sources(document, rules or {})
        self.document, self.markup = document, self.sources.markup
        self.evidence = evidence_of_one_product(self.sources)

    def offers(self) -> list[Offer]:
        """Return the page's offers, the main one first, or none if it is no product's page."""
        return with_final_prices(with_variants(self._read_offers(), self.sources), self.sources)

    def _read_offers(self) -> list[Offer]:
        if not self.evidence:
            return []
        if len(self.sources.markup_offers) > 1:
            return self._variants()
        chosen = {field: self.winner(field) for field in FIELDS}
        values: dict[str, Any] = {
            field: candidate.value for field, candidate in chosen.items() if candidate
        }
        if "name" not in values:
            return []
        price = chosen["price"]
        if not price or values.get("regular_price", 0) <= values["price"]:
            values.pop("regular_price", None)
        if sku := chosen["sku"]:
            values["sku_source"] = sku.source
        for marked_up in self.sources.markup_offers:
            values |= {"group_id": marked_up.group_id, "options": marked_up.options}
        url, language = without_noise(self.document.url), self.document.language
        return [Offer(url=url, language=language, price_source=price and price.source, **values)]

    def _variants(self) -> list[Offer]:
        """Return an offer for each marked-up variant, completed from the other sources.

        The page shows the first variant, so a user's rule for a price or a code applies only to it.
        """
        shared = [candidate for field in SHARED_BY_VARIANTS if (candidate := self.winner(field))]
        from_rules = [
            candidate
            for field in FIELDS
            if (candidate := first_taken(self.sources.from_rules, field))
        ]
        offers: list[Offer] = []
        for offer in self.sources.markup_offers:
            candidates = [
                each
                for each in shared
                if each.source == "rule" or getattr(offer, each.field) is None
            ]
            given: dict[str, Any] = {
                "gtin": gtin_of(offer),
                "sku_source": offer.sku and self.markup.syntax,
            }
            given |= {
                candidate.field: candidate.value
                for candidate in candidates + ([] if offers else from_rules)
            }
            if "price" in given:
                given["price_source"] = "rule"
            if "sku" in given:
                given["sku_source"] = "rule"
            elif offer.sku in self.sources.internal_ids:
                given |= {"sku": None, "sku_source": None}
            offer = replace(offer, **given)
            is_higher = offer.price and (offer.regular_price or 0) > offer.price
            offers.append(offer if is_higher else replace(offer, regular_price=None))
        return offers

    def winner(self, field: str) -> Candidate | None:
        """Return the most trusted candidate for a field that has not been rejected."""
        return first_taken(self.candidates(field), field)

    def candidates(self, field: str) -> Iterator[Candidate]:
        """Yield every source's candidates for a field, the most trusted first."""
        for source in (self._from_rules, self._from_markup, self._from_scripts, self._from_page):
            own = (candidate for candidate in source(field) if candidate.field == field)
            yield from map(self.sources.checked_code, own) if field in ("sku", "mpn") else own

    def _from_rules(self, field: str) -> list[Candidate]:
        return self.sources.from_rules

    def _from_markup(self, field: str) -> Iterator[Candidate]:
        for offer in self.sources.markup_offers[:1]:
            if value := getattr(offer, field):
                source = ("price" in field and offer.price_source) or self.markup.syntax
                rejected = markup_rejection(self.sources, offer, field)
                # Many themes mark every product up as new.
                if field == "condition" and first_taken(self.sources.labelled, field):
                    rejected = "the page's own words come first"
                yield Candidate(field, value, source, rejected=rejected)
        steps = self.markup.breadcrumbs() if field == "category" else []
        if steps and (path := details.category_path(steps, self.sources.layout)):
            yield Candidate(field, path, "breadcrumbs")

    def _from_scripts(self, field: str) -> Iterator[Candidate]:
        sources = self.sources
        # Searching scripts is slow, so on a page with markup it is done only for these fields.
        if sources.markup_offers and field not in ("price", "sku", "currency"):
            return
        if field == "sku":
            # A labelled code comes first, since a shop's analytics often use an internal id
            # instead.
            yield from sources.labelled
        for candidate in (each for each in sources.from_scripts if each.field == field):
            if field == "name" and sources.layout.name:
                yield candidate._replace(rejected="the heading comes first")
            elif "price" in field:
                yield candidate._replace(rejected=self._script_price_rejection(candidate))
            else:
                yield candidate

    def _script_price_rejection(self, candidate: Candidate) -> str | None:
        """Return the reason to reject a price from a script, or None if it stands.

        Analytics may count without tax, in cents, or for another variant, and do not say so.
        """
        if shown := first_taken(self.sources.shown_prices, candidate.field):
            return None if shown.value == candidate.value else "the page shows another"
        same = (each for each in self.sources.amounts if each.value == candidate.value)
        kinds = ABOVE_THE_PRICE | BELOW_THE_PRICE if candidate.field == "price" else set()
        return candidate.rejected or shown_as(same, kinds)

    def _from_page(self, field: str) -> Iterator[Candidate]:
        sources = self.sources
        if field in (*PRICE_FIELDS, "currency", "promotion"):
            yield from sources.shown_prices
        elif field in ("mpn", "gtin", "brand", "availability", "condition"):
            yield from sources.labelled
        elif field == "sku":
            yield from sources.shown_codes
        # A labelled stock status outweighs a buy button even if it is not understood ("2-3 days").
        labelled = field == "availability" and any(each.field == field for each in sources.labelled)
        if field in details.FINDERS and not labelled:
            yield from details.FINDERS[field](sources.layout)
        yield from self._fallbacks(field)

    def _fallbacks(self, field: str) -> Iterator[Candidate]:
        """Yield candidates from the URL, from meta tags and from the other fields."""
        sources = self.sources
        code = home_currency(self.document.host)
        if field == "currency" and code and self.winner("price"):
            yield Candidate(field, code, "domain")
        elif field == "description" and (text := self.document.meta_text("og:description")):
            yield Candidate(field, text, "opengraph")
        elif field == "sku" and sources.url_code:
            yield Candidate(field, sources.url_code, "url")
        elif field == "gtin":
            for candidate in filter(None, map(self.winner, ("sku", "mpn"))):
                if gtin := gtin_among(str(candidate.value)):
                    yield candidate._replace(field=field, value=gtin)
            if len(sources.url_code or "") == 13 and (gtin := gtin_among(sources.url_code)):
                yield Candidate(field, gtin, "url")
