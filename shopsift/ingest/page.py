"""A page as the ingest step hands it on: its offers, links, fingerprints and summary."""

from dataclasses import dataclass, field
from functools import cached_property

from shopsift.dedup.pages.detector import Detection
from shopsift.dedup.pages.features import PageFeatures
from shopsift.dedup.pages.signatures.methods import DEFAULT_SIGNATURE
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.extract.html.blocks import blocks_of
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import links_of, page_of
from shopsift.extract.template.evidence import PageEvidence
from shopsift.ingest.page_content import PageContent
from shopsift.ingest.page_summary import digest, has_codes, summarise_page
from shopsift.ingest.settler import Reading
from shopsift.ingest.views import PagePlace
from shopsift.records import Fingerprints, Offer, Page

_MOST_CHOICES = 20


@dataclass
class IngestedPage:
    """Only an `Ingester` makes these, and it fills in every field after the first two."""

    document: Document
    body: bytes
    # These are the offers as the page alone gives them, before the shop's template corrects them.
    offers: list[Offer] = field(default_factory=list)
    evidence: PageEvidence | None = None
    # These are URLs that the markup names, such as the members of an `ItemList`.
    marked_up_links: list[str] = field(default_factory=list)
    # If extraction failed, the page's offers are unknown, but its links can still be followed.
    error: Exception | None = None
    fingerprints: Fingerprints = field(default_factory=Fingerprints)
    # Duplicate detection reads the features. A page has none if extraction or the signature failed.
    features: PageFeatures | None = None
    signature_error: str | None = None
    detection: Detection | None = None
    # These offers were settled when the page was taken in: its own unless they are held back, and
    # those of held pages that it has cleared up.
    settled_offers: list[Offer] = field(default_factory=list)
    is_held: bool = False
    # This is the page's key without a switch of currency or VAT, if it has one.
    plain_key: str | None = None
    # For a saved page, these are the settled offers that are new to its crawl, by their ids.
    new_offers: dict[str, Offer] | None = None

    @cached_property
    def key(self) -> str:
        return canonical_key(self.document.url)

    @cached_property
    def shop(self) -> str:
        return shop_of(self.key)

    @cached_property
    def links(self) -> dict[str, str]:
        """Map the canonical key of each link to its URL as it was first written."""
        return links_of(self.document, self.marked_up_links)

    @cached_property
    def content(self) -> PageContent:
        return PageContent(self.document, self.body, self.offers)

    @cached_property
    def summary(self) -> PageSummary:
        """Return what URL rules are learned from: equal digests mean the same page."""
        summary = summarise_page(self.document, self.offers, self.links)
        if not summary.is_product or has_codes(self.offers):
            return summary
        # Two flavours without codes may have equal offers, so the rest of the page must agree too.
        # Only the default signature is careful enough to say which differences do not matter.
        rest: object = self.fingerprints.duplicate_of or self.document.url
        if self.fingerprints.signature != DEFAULT_SIGNATURE:
            rest = [block.text for block in blocks_of(self.document) if not block.in_tile]
        return summary._replace(digest=digest((summary.digest, rest)))

    def reading(self, day: str = "") -> Reading:
        """Return what is needed to settle the page's offers. `PagePlace` explains `day`."""
        document, start = self.document, self.key.partition("?")[0] + "?"
        choices = {key for key in document.anchors if key.startswith(start)}
        if choices:
            choices &= {document.key_of(each.get("href", "")) for each in document.main_anchors()}
        canonical = document.claimed_url and canonical_key(document.claimed_url)
        place = PagePlace(self.key, canonical, sorted(choices)[:_MOST_CHOICES], day)
        return Reading(place, self.offers, self.evidence)

    def record(self) -> Page:
        """Return what the store keeps of the page."""
        return page_of(self.document, self.links, self.fingerprints)
