"""The page item."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from scrapy.http import Response

from shopsift.dedup.pages.signatures.methods import DEFAULT_SIGNATURE
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import links_of
from shopsift.ingest.page_content import PageContent
from shopsift.ingest.page_summary import digest, has_codes, summarise_page
from shopsift.records import Fingerprints, Offer
from shopsift.store.journal.journal import Journal


@dataclass
class PageItem:
    document: Document
    body: bytes
    # Where the page is to be stored, if anywhere.
    journal: Journal | None = None
    # The pipelines fill in the rest.
    offers: list[Offer] = field(default_factory=list)
    # With a journal: those of them that this crawl had not seen on another page, by their ids.
    new_offers: dict[str, Offer] | None = None
    marked_up_links: list[str] = field(default_factory=list)
    error: str | None = None
    fingerprints: Fingerprints = field(default_factory=Fingerprints)

    @classmethod
    def of(cls, response: Response) -> Self:
        document = Document(response.url, response.body, header(response, "Content-Type"))
        return cls(document, response.body)

    @cached_property
    def key(self) -> str:
        return canonical_key(self.document.url)

    @cached_property
    def shop(self) -> str:
        return shop_of(self.key)

    @cached_property
    def links(self) -> dict[str, str]:
        """Canonical key -> address. To be read after extraction, which finds some of them."""
        return links_of(self.document, self.marked_up_links)

    @cached_property
    def content(self) -> PageContent:
        return PageContent(self.document, self.body, self.offers)

    @cached_property
    def summary(self) -> PageSummary:
        summary, fingerprints = (
            summarise_page(self.document, self.offers, self.links),
            self.fingerprints,
        )
        is_codeless = summary.is_product and not has_codes(self.offers)
        if fingerprints.signature is None or (
            fingerprints.signature == DEFAULT_SIGNATURE and not is_codeless
        ):
            return summary
        # The signature must agree too: two flavours without codes may have equal offers.
        return summary._replace(
            digest=digest((summary.digest, fingerprints.duplicate_of or self.document.url))
        )


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")
