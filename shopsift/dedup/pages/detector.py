"""One shop's pages through one signature, with the figures by which signatures are compared."""

import time
from collections import Counter
from typing import NamedTuple

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.pages.cascade import ByFingerprint, Cascade
from shopsift.dedup.pages.features import Original, PageFeatures
from shopsift.dedup.pages.signatures.methods import Auto, Signature
from shopsift.records import Fingerprints

FIGURES = ("pages", "duplicates", "products_lost", "bytes_saved", "index_bytes", "cpu_microseconds")


class Detection(NamedTuple):
    original: Original | None
    # What the page adds to each of `FIGURES`.
    figures: Counter[str]

    def marking(self, fingerprints: Fingerprints) -> Fingerprints:
        if self.original is None:
            return fingerprints
        return fingerprints._replace(
            duplicate_of=self.original.url, duplicate_reason=self.original.reason
        )


class DuplicateDetector:
    def __init__(self, signature: Signature, tables: Tables) -> None:
        self._finder: Cascade | ByFingerprint
        if isinstance(signature, Auto):
            self._finder = Cascade(tables, signature.distance)
        else:
            self._finder = ByFingerprint(tables, signature.distance, signature.name)
        # An offer's digest -> whether a page that is no duplicate has shown it.
        self._offers = tables("shown_offers")

    def detect(self, page: PageFeatures) -> Detection:
        started, size = time.process_time(), self._finder.size
        original = self._finder.original_of(page)
        seconds = page.seconds + time.process_time() - started
        if original and original.key == page.key:
            original = None  # It was fetched twice.
        figures = Counter(pages=1, cpu_microseconds=round(seconds * 1e6))
        figures["index_bytes"] = self._finder.size - size
        if original:
            figures.update(duplicates=1, bytes_saved=page.size)
        for offer in page.offers:
            if self._offers.add(offer, not original):
                figures["products_lost"] += bool(original)
            elif not original and not self._offers.get(offer):
                self._offers.set(offer, True)
                figures["products_lost"] -= 1
        return Detection(original, figures)
