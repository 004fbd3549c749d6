"""The steps from a parsed page to stored offers: extract, fingerprint, find duplicates, save."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, partial
from sqlite3 import Connection

from shopsift.dedup.pages.detector import DuplicateDetector
from shopsift.dedup.pages.signatures.methods import Signature
from shopsift.errors import PageError
from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.html.document import Document
from shopsift.extract.selectors import ShopRules
from shopsift.ingest.page import IngestedPage
from shopsift.ingest.recorder import record
from shopsift.records import LANGUAGES
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.kv import JsonTable, connect

_DETECTORS_IN_MEMORY = 128


class Ingester:
    """Takes pages through the same steps, whether a crawl fetched them or an archive holds them.

    Without a `signature`, pages get no fingerprints and none is a duplicate. `languages` are in
    order of preference, for an offer that the shop shows in several.
    """

    def __init__(
        self,
        rules: Mapping[str, ShopRules],
        signature: Signature | None,
        *,
        languages: Sequence[str] = LANGUAGES,
        extracts: bool = True,
    ) -> None:
        self.rules, self._signature = rules, signature
        self._languages, self._extracts = languages, extracts
        self._own_detector = lru_cache(_DETECTORS_IN_MEMORY)(self._open_detector)

    def read(self, document: Document, body: bytes) -> IngestedPage:
        """Do the steps that depend on no other page, and that a Spark worker can therefore do."""
        page = IngestedPage(document, body)
        if self._extracts:
            self._extract(page)
        if self._signature:
            self._fingerprint(page, self._signature)
        return page

    def ingest(
        self, document: Document, body: bytes, journal: Journal | None = None
    ) -> IngestedPage:
        """Read a page, and compare it with the shop's earlier pages.

        Given the shop's journal, inside one of its transactions, this also saves the page.
        """
        return self.take_in(self.read(document, body), journal)

    def take_in(self, page: IngestedPage, journal: Journal | None) -> IngestedPage:
        """Do the steps of `ingest` that follow `read`."""
        if self._signature and page.features:
            detector = (
                journal.detector(self._signature) if journal else self._own_detector(page.shop)
            )
            page.detection = detector.detect(page.features)
            page.fingerprints = page.detection.marking(page.fingerprints)
        if journal:
            new = record(journal, page.offers, page.record(), languages=self._languages)
            page.new_offers = dict(new)
        return page

    def _extract(self, page: IngestedPage) -> None:
        try:
            extractor = OfferExtractor(page.document, self.rules)
            page.marked_up_links = extractor.markup.links()
            page.offers = extractor.offers()
        except Exception as error:  # noqa: BLE001 - one bad page never ends a run
            page.error = error

    def _fingerprint(self, page: IngestedPage, signature: Signature) -> None:
        try:
            # Without its offers, nobody can tell whether a page repeats another.
            page.features = None if page.error else page.content.features(signature)
        except PageError as error:
            # A user's signature that fails must not cost the page its offers.
            page.signature_error = str(error)
        page.fingerprints = page.content.fingerprints(signature, page.features)

    @cached_property
    def _scratch_database(self) -> Connection:
        return connect(None)

    def _open_detector(self, shop: str) -> DuplicateDetector:
        assert self._signature
        return DuplicateDetector(
            self._signature, partial(JsonTable, self._scratch_database, owner=shop)
        )
