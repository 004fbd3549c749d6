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
from shopsift.extract.template.correction import Doubt
from shopsift.extract.template.evidence import evidence_of
from shopsift.ingest.page import IngestedPage
from shopsift.ingest.recorder import record
from shopsift.ingest.saving import payload_of, save, settler_of
from shopsift.ingest.settler import Reading, Settler
from shopsift.records import LANGUAGES, Offer
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.kv import JsonTable, connect

_DETECTORS_IN_MEMORY = 128


class Ingester:
    """Takes pages through the same steps, whether a crawl fetched them or an archive holds them.

    Without a `signature`, pages get no fingerprints and none is a duplicate. `languages` are in
    order of preference, for an offer that the shop shows in several. A page is held back if the
    doubt about it is `holds_from` or more, and then `release` must be called in the end.
    """

    def __init__(
        self,
        rules: Mapping[str, ShopRules],
        signature: Signature | None,
        *,
        languages: Sequence[str] = LANGUAGES,
        extracts: bool = True,
        holds_from: Doubt = Doubt.SLOT,
    ) -> None:
        self.rules, self._signature = rules, signature
        self._languages, self._extracts = languages, extracts
        self._own_detector = lru_cache(_DETECTORS_IN_MEMORY)(self._open_detector)
        self._holds_from = holds_from
        self._own_settler = lru_cache(_DETECTORS_IN_MEMORY)(self._open_settler)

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
        readings: list[Reading] = []
        if page.offers:
            reading = page.reading()
            reading.payload = journal and payload_of(page.record())
            readings = self._settler(journal or page.shop).add(reading)
            page.plain_key = reading.plain_key
            page.is_held = all(each.place is not reading.place for each in readings)
        elif journal:
            record(journal, [], page.record())
        page.settled_offers = [offer for each in readings for offer in each.offers]
        page.new_offers = save(journal, readings, self._languages) if journal else None
        return page

    def release(self, shop: Journal | str) -> list[tuple[str | None, Offer]]:
        """Settle a shop's held pages by what is known, and return their offers.

        Given the shop's journal, this saves them, and returns the new ones with their ids.
        """
        if isinstance(shop, str):
            readings = self._settler(shop).release_oldest()
            return [(None, offer) for each in readings for offer in each.offers]
        with shop.transaction():
            return [*save(shop, self._settler(shop).release_oldest(), self._languages).items()]

    def _settler(self, shop: Journal | str) -> Settler:
        if isinstance(shop, str):
            return self._own_settler(shop)
        return settler_of(shop, self._holds_from)

    def _open_settler(self, shop: str) -> Settler:
        return Settler(self._scratch_database, shop, holds_from=self._holds_from)

    def _extract(self, page: IngestedPage) -> None:
        try:
            extractor = OfferExtractor(page.document, self.rules)
            page.marked_up_links = extractor.markup.links()
            offers = extractor.offers()
            page.offers, page.evidence = offers, evidence_of(extractor.sources, offers)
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
