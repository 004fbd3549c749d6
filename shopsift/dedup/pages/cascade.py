"""Finding the earlier page that a page repeats: by one fingerprint, or by the cascade of `auto`."""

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
from shopsift.dedup.urls.patterns import same_page_number

# Only this many of the latest pages are kept under one fingerprint.
_MAX_CANDIDATES = 8
_LONGEST_BLOCKS = 3
_MAX_BLOCKS = 2000
# A site counts as a shop if more than this share of its pages show a price.
_SHARE_PRICED_IN_A_SHOP = 0.2


class FingerprintIndex:
    """Values by fingerprint. A lookup also finds fingerprints within `distance` bits."""

    def __init__(self, table: Table, distance: int) -> None:
        self._table, self._on_disk = table, 0
        self._index = NearIndex(distance) if distance else None
        for fingerprint, _ in table.items() if distance else ():
            self._index_bits(fingerprint)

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
            self._index_bits(fingerprint)
        else:
            self._table.set(fingerprint, [*self._table.get(fingerprint), value][-_MAX_CANDIDATES:])

    @property
    def size(self) -> int:
        """An estimate of the bytes that the index takes, in memory and on disk."""
        return self._on_disk + (self._index.size if self._index else 0)

    def _index_bits(self, fingerprint: str) -> None:
        if self._index:
            self._index.add(int(fingerprint, 16))


class ByFingerprint:
    """Takes pages with matching fingerprints for duplicates, even if their offers differ."""

    def __init__(self, tables: Tables, distance: int, reason: str) -> None:
        self._known, self._reason = FingerprintIndex(tables("fingerprints"), distance), reason

    def original_of(self, page: PageFeatures) -> Original | None:
        """Return the earlier page that this one repeats. If there is none, remember this one."""
        for url, key in self._known.find(page.fingerprint):
            return Original(url, key, self._reason)
        self._known.add(page.fingerprint, (page.url, page.key))
        return None

    @property
    def size(self) -> int:
        return self._known.size


class Cascade:
    """Tries exact content, then soft 404s, then near-duplicates.

    Candidates for a near-duplicate have equal offers, or nearly equal text apart from the template.
    Each is verified block by block. All soft 404s repeat the shop's first one.
    """

    def __init__(self, tables: Tables, distance: int) -> None:
        self._contents = FingerprintIndex(tables("contents"), 0)
        # These two give the keys of candidates: the first by a digest of the offers or of a long
        # block, the second by SimHash.
        self._digests = FingerprintIndex(tables("digests"), 0)
        self._simhashes = FingerprintIndex(tables("simhashes"), distance)
        self._pages, self._pages_size = tables("kept"), 0
        self._first_soft_404 = tables("soft_404")
        self._template = Template()
        self._seen = self._priced = 0

    def original_of(self, page: PageFeatures) -> Original | None:
        """Return the earlier page that this one repeats. If there is none, remember this one."""
        content = _digest(page.fingerprint, *page.offers)
        for url, key in self._contents.find(content):
            return Original(url, key, "same content")
        if page.offers or not is_soft_404(page):
            original = self._near_duplicate_of(page)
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

    def _near_duplicate_of(self, page: PageFeatures) -> Original | None:
        """Return the first candidate that is confirmed. If none is, keep this page as one."""
        if len(page.blocks) > _MAX_BLOCKS or not (page.blocks or page.offers):
            # The page is a vast list, or is built by scripts, so that its text says nothing.
            return None
        self._seen += 1
        self._priced += bool(page.offers) or any(block.has_price for block in page.blocks)
        name = " | ".join(page.headings) or page.title
        digests, fingerprint = self._lookup_keys(page, name)
        keys = [key for digest in digests for key in self._digests.find(digest)]
        keys += self._simhashes.find(fingerprint) if fingerprint else ()
        for key in list(dict.fromkeys(keys))[: 2 * _MAX_CANDIDATES]:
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

    def _lookup_keys(self, page: PageFeatures, name: str) -> tuple[list[str], str | None]:
        """Return the digests, and the SimHash if any, under which the page is sought and kept."""
        if page.offers:
            return [_digest(*page.offers)], None
        own = [block.text for block in own_blocks(page.blocks, self._template)]
        # SimHashes drift as the template grows, but a page's longest blocks stay the same.
        longest = sorted(dict.fromkeys(own), key=len)[-_LONGEST_BLOCKS:]
        return [_digest(name, text) for text in longest], simhash(" ".join(own))

    def _confirms(self, page: PageFeatures, has_same_name: bool, key: str, rows: list[Any]) -> bool:
        """Return whether the page repeats the candidate that has this key and these blocks."""
        theirs = [Block(*row) for row in rows]
        if page.offers:
            return same_product(page.blocks, theirs, self._template, has_codes=page.has_codes)
        in_a_shop = self._priced > _SHARE_PRICED_IN_A_SHOP * self._seen
        may_match = has_same_name and same_page_number(key, page.key)
        return may_match and same_text(page.blocks, theirs, self._template, in_a_shop=in_a_shop)


def _digest(*texts: str) -> str:
    return xxh3_64_hexdigest("\x1f".join(texts).encode(errors="replace"))
