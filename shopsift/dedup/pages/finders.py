"""Finding the earlier page that a page repeats: by one fingerprint, or by the funnel of `auto`."""

from collections.abc import Iterator
from typing import Any

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.pages.fingerprints import simhash
from shopsift.dedup.pages.index import NearIndex
from shopsift.dedup.pages.likeness import OwnText, is_soft_404, shows_the_same_product
from shopsift.dedup.pages.sample import Block, Original, Sample
from shopsift.dedup.pages.template import Template
from shopsift.dedup.tables import Table, Tables
from shopsift.dedup.urls.standins import on_one_page

# Pages that are kept, and compared, under one fingerprint.
_MOST_CANDIDATES = 8
_LONGEST_BLOCKS = 3
_MOST_BLOCKS = 2000


class Fingerprints:
    """Fingerprints, each with what it stands for. A hit may differ in `distance` bits."""

    def __init__(self, table: Table, distance: int) -> None:
        self._table, self._on_disk = table, 0
        self._index = NearIndex(distance) if distance else None
        for fingerprint, _ in table.items() if distance else ():
            self._note(fingerprint)

    def find(self, fingerprint: str) -> Iterator[Any]:
        near = [fingerprint]
        if self._index:
            near = [f"{each:016x}" for each in self._index.near(int(fingerprint, 16))]
        for each in near:
            yield from self._table.get(each) or ()

    def add(self, fingerprint: str, value: Any) -> None:
        fingerprint = f"{int(fingerprint, 16):016x}" if self._index else fingerprint
        self._on_disk += len(fingerprint) + len(str(value))
        if self._table.add(fingerprint, [value]):
            self._note(fingerprint)
        else:
            self._table.set(fingerprint, [*self._table.get(fingerprint), value][-_MOST_CANDIDATES:])

    @property
    def size(self) -> int:
        return self._on_disk + (self._index.size if self._index else 0)

    def _note(self, fingerprint: str) -> None:
        if self._index:
            self._index.add(int(fingerprint, 16))


class ByFingerprint:
    """It takes the signature at its word, whatever the pages' offers."""

    def __init__(self, tables: Tables, distance: int, reason: str) -> None:
        self._known, self._reason = Fingerprints(tables("fingerprints"), distance), reason

    def original_of(self, page: Sample) -> Original | None:
        """A page that has none is remembered."""
        for url, key in self._known.find(page.fingerprint):
            return Original(url, key, self._reason)
        self._known.add(page.fingerprint, (page.url, page.key))
        return None

    @property
    def size(self) -> int:
        return self._known.size


class Funnel:
    """Exact content first. Then equal offers, or else nearly equal own text; each is confirmed."""

    def __init__(self, tables: Tables, distance: int) -> None:
        # Digests of bodies, of offers and of long blocks; SimHashes; each with a page's key.
        self._exact = Fingerprints(tables("digests"), 0)
        self._near = Fingerprints(tables("simhashes"), distance)
        self._kept, self._kept_size = tables("kept"), 0
        self._template = Template()

    def original_of(self, page: Sample) -> Original | None:
        """A page that has none is remembered."""
        content = _digest(page.fingerprint, *page.offers)
        for url, key in self._exact.find(content):
            return Original(url, key, "same content")
        original = self._by_offers(page) if page.offers else self._by_text(page)
        if original is None:
            self._exact.add(content, (page.url, page.key))
        return original

    @property
    def size(self) -> int:
        return self._exact.size + self._near.size + self._template.size + self._kept_size

    def _by_offers(self, page: Sample) -> Original | None:
        offers = _digest(*page.offers)
        for key in self._exact.find(offers):
            url, text = self._kept.get(f"offers {offers} {key}")
            if shows_the_same_product(page, text):
                return Original(url, key, "same offers")
        self._exact.add(offers, page.key)
        self._keep(f"offers {offers} {page.key}", (page.url, page.main_text), len(page.main_text))
        return None

    def _by_text(self, page: Sample) -> Original | None:
        blocks = page.blocks()
        if is_soft_404(page, blocks, self._template):
            for url, key in self._exact.find("soft 404"):
                return Original(url, key, "soft 404")
            self._exact.add("soft 404", (page.url, page.key))
            return None
        own = OwnText.of(blocks, self._template)
        if not any(own.texts) or len(blocks) > _MOST_BLOCKS:
            return None  # Scripts build it, so its text says nothing; or it is a vast list.
        name = " | ".join(page.headings) or page.title
        fingerprint = simhash(" ".join(own.texts))
        # The template grows, and SimHashes drift with it. A page's longest blocks do not.
        longest = [_digest(name, t) for t in sorted(own.texts, key=len)[-_LONGEST_BLOCKS:]]
        candidates = [key for digest in longest for key in self._exact.find(digest)]
        candidates += self._near.find(fingerprint)
        for key in list(dict.fromkeys(candidates))[: 2 * _MOST_CANDIDATES]:
            url, its_name, rows = self._kept.get(key)
            if its_name == name and on_one_page(key, page.key):
                theirs = OwnText.of([Block(*row) for row in rows], self._template)
                if own.repeats(theirs):
                    return Original(url, key, "same text")
        self._template.learn(name, blocks)
        self._near.add(fingerprint, page.key)
        for digest in dict.fromkeys(longest):
            self._exact.add(digest, page.key)
        self._keep(page.key, (page.url, name, blocks), sum(len(block.text) for block in blocks))
        return None

    def _keep(self, key: str, value: object, size: int) -> None:
        self._kept.set(key, value)
        self._kept_size += size


def _digest(*texts: str) -> str:
    return xxh3_64_hexdigest("\x1f".join(texts).encode(errors="replace"))
