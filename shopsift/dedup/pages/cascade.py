"""Finding the earlier page that a page repeats: by one fingerprint, or by the funnel of `auto`."""

from collections.abc import Iterator
from typing import Any

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.kv_protocol import Table, Tables
from shopsift.dedup.pages.features import Block, Original, PageFeatures
from shopsift.dedup.pages.near_index import NearIndex
from shopsift.dedup.pages.signatures.fingerprints import simhash
from shopsift.dedup.pages.soft_404 import is_soft_404
from shopsift.dedup.pages.template import Template
from shopsift.dedup.pages.verify import own_blocks, same_product, same_text
from shopsift.dedup.urls.dust.representatives import on_one_page

# Pages that are kept, and compared, under one fingerprint.
_MOST_CANDIDATES = 8
_LONGEST_BLOCKS = 3
_MOST_BLOCKS = 2000
_SHARE_PRICED_IN_A_SHOP = 0.2


class FingerprintIndex:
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
        self._known, self._reason = FingerprintIndex(tables("fingerprints"), distance), reason

    def original_of(self, page: PageFeatures) -> Original | None:
        """A page that has none is remembered."""
        for url, key in self._known.find(page.fingerprint):
            return Original(url, key, self._reason)
        self._known.add(page.fingerprint, (page.url, page.key))
        return None

    @property
    def size(self) -> int:
        return self._known.size


class Cascade:
    """Exact content first. Then equal offers, or else nearly equal own text; each is confirmed."""

    def __init__(self, tables: Tables, distance: int) -> None:
        self._contents = FingerprintIndex(tables("contents"), 0)
        # Both lead to the keys of pages to compare: digests of offers or long blocks; SimHashes.
        self._digests = FingerprintIndex(tables("digests"), 0)
        self._simhashes = FingerprintIndex(tables("simhashes"), distance)
        self._pages, self._pages_size = tables("kept"), 0
        self._first_soft_404 = tables("soft_404")
        self._template = Template()
        self._seen = self._priced = 0

    def original_of(self, page: PageFeatures) -> Original | None:
        """A page that has none is remembered."""
        content = _digest(page.fingerprint, *page.offers)
        for url, key in self._contents.find(content):
            return Original(url, key, "same content")
        if page.offers or not is_soft_404(page):
            original = self._like_a_kept_page(page)
        elif self._first_soft_404.add("", (page.url, page.key, "soft 404")):
            original = None
        else:
            original = Original(*self._first_soft_404.get(""))
        if original is None:
            self._contents.add(content, (page.url, page.key))
        return original

    @property
    def size(self) -> int:
        parts = (self._contents, self._digests, self._simhashes, self._template)
        return sum(part.size for part in parts) + self._pages_size

    def _like_a_kept_page(self, page: PageFeatures) -> Original | None:
        if len(page.blocks) > _MOST_BLOCKS or not (page.blocks or page.offers):
            return None  # A vast list; or scripts build it, so that its text says nothing.
        self._seen += 1
        self._priced += bool(page.offers) or any(block.has_price for block in page.blocks)
        name = " | ".join(page.headings) or page.title
        digests, fingerprint = self._signs_of(page, name)
        keys = [key for digest in digests for key in self._digests.find(digest)]
        keys += self._simhashes.find(fingerprint) if fingerprint else ()
        for key in list(dict.fromkeys(keys))[: 2 * _MOST_CANDIDATES]:
            url, its_name, offers, rows = self._pages.get(key)
            if offers == list(page.offers) and self._confirms(page, name == its_name, key, rows):
                return Original(url, key, "same offers" if offers else "same text")
        self._template.learn(name, page.blocks)
        for digest in digests:
            self._digests.add(digest, page.key)
        if fingerprint:
            self._simhashes.add(fingerprint, page.key)
        self._pages.set(page.key, (page.url, name, page.offers, page.blocks))
        self._pages_size += sum(len(block.text) for block in page.blocks)
        return None

    def _signs_of(self, page: PageFeatures, name: str) -> tuple[list[str], str | None]:
        if page.offers:
            return [_digest(*page.offers)], None
        own = [block.text for block in own_blocks(page.blocks, self._template)]
        # The template grows, and SimHashes drift with it. A page's longest blocks do not.
        longest = sorted(dict.fromkeys(own), key=len)[-_LONGEST_BLOCKS:]
        return [_digest(name, text) for text in longest], simhash(" ".join(own))

    def _confirms(self, page: PageFeatures, has_its_name: bool, key: str, rows: list[Any]) -> bool:
        theirs = [Block(*row) for row in rows]
        if page.offers:
            return same_product(page.blocks, theirs, self._template, has_codes=page.has_codes)
        in_a_shop = self._priced > _SHARE_PRICED_IN_A_SHOP * self._seen
        may_be_it = has_its_name and on_one_page(key, page.key)
        return may_be_it and same_text(page.blocks, theirs, self._template, in_a_shop=in_a_shop)


def _digest(*texts: str) -> str:
    return xxh3_64_hexdigest("\x1f".join(texts).encode(errors="replace"))
