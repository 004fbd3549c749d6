"""A page as a signature sees it, and the features that duplicate detection reads from it."""

import time
from collections.abc import Sequence
from functools import cached_property

from shopsift.dedup.pages.features import PageFeatures
from shopsift.dedup.pages.signatures.fingerprints import md5, simhash
from shopsift.dedup.pages.signatures.methods import Auto, Signature
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.errors import PageError, first_line
from shopsift.extract.html.blocks import blocks_of
from shopsift.extract.html.document import Document
from shopsift.ingest.page_summary import has_codes, offer_digests
from shopsift.records import Fingerprints, Offer


class PageContent:
    """This is what a user's own `Signature` is given, so the docs show its attributes."""

    def __init__(self, document: Document, body: bytes, offers: Sequence[Offer]) -> None:
        self.url, self.body = document.url, body
        self._document, self._offers = document, offers

    @property
    def text(self) -> str:
        return self._document.text

    @cached_property
    def md5(self) -> str:
        return md5(self.body)

    @cached_property
    def simhash(self) -> str:
        return simhash(self.text)

    def features(self, signature: Signature) -> PageFeatures:
        """Apply a signature to the page, or raise `PageError` if it fails."""
        # The text is made before the clock starts, because every signature shares that work.
        document, _ = self._document, self.text
        started = time.process_time()
        try:
            fingerprint = signature.fingerprint(self)
            if not isinstance(fingerprint, str):
                raise TypeError("its fingerprint is no text")
            if signature.distance and int(fingerprint, 16) >> 64:
                raise ValueError("its fingerprint is not 64 bits")
        except Exception as error:
            raise PageError(f"the signature {signature.name}: {first_line(error)}") from error
        blocks = blocks_of(document) if isinstance(signature, Auto) else []
        seconds = time.process_time() - started
        return PageFeatures(
            url=self.url,
            key=canonical_key(self.url),
            size=len(self.body),
            fingerprint=fingerprint,
            seconds=seconds,
            offers=offer_digests(self._offers),
            has_codes=has_codes(self._offers),
            title=document.title or "",
            headings=document.headings,
            blocks=blocks,
        )

    def fingerprints(self, signature: Signature, features: PageFeatures | None) -> Fingerprints:
        return Fingerprints(
            self.md5, self.simhash, signature.name, features.fingerprint if features else None
        )
