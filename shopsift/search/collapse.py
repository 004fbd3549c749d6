"""Collapses search results: finds the pages that are near-duplicates of a higher-ranked page.

Two texts are similar by the resemblance or containment of their shingles (Singh and Soni, 2014,
after Broder), or by the cosine of their stems (Gupta, Duhan, Sharma and Aggarwal). Pages of sibling
products, such as two sizes of a shirt, pass all three tests, so pages stay apart whenever they may
show different products.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from xxhash import xxh3_64_hexdigest, xxh32_intdigest

from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, column_counts
from shopsift.dedup.pages.signatures.fingerprints import shingles
from shopsift.dedup.products.parsing.name_similarity import colours_in

_MIN_RESEMBLANCE, _MIN_COSINE = 0.75, 0.9
# Containment needs this many shingles, since a line or two is contained in every page of a shop.
_MIN_CONTAINED_SHINGLES = 5
_MONEY = r"[€$£₽]|(?<![^\W\d])(?:eur\w{0,3}|usd|gbp|sek|kr|zł|руб\w{0,3}|евро)(?![^\W\d])"
_PRICE = re.compile(rf"\d\s?(?:{_MONEY}|[,.]-)|(?:{_MONEY})\s?\d", re.IGNORECASE)
# This matches a model code, or a number with its unit.
_CODE_OR_SIZE = re.compile(r"[^\W\d]\d|\d\s?[^\W\d]")
_NUMBER = re.compile(r"\d+")


class TextFeatures(NamedTuple):
    """The features by which a page without offers is compared. They are stored in the index."""

    title: str
    # The hash of the exact text.
    digest: str
    has_prices: bool
    # The rest are packed arrays of 32-bit numbers. `shingles` and `stems` hold hashes, and `uses`
    # holds each stem's term frequency.
    shingles: bytes
    stems: bytes
    uses: bytes
    # The hashes of the ids of the products whose pages it links to.
    linked: bytes


def text_features(
    title: str, text: str, stems: Iterable[str], linked: Iterable[str]
) -> TextFeatures:
    hashes, uses = np.unique(_hashes(stems), return_counts=True)
    return TextFeatures(
        title,
        xxh3_64_hexdigest(text.encode()),
        _PRICE.search(text) is not None,
        np.unique(_hashes(shingles(text))).tobytes(),
        hashes.tobytes(),
        uses.astype(np.uint32).tobytes(),
        np.unique(_hashes(linked)).tobytes(),
    )


class Duplicate(NamedTuple):
    """The position of the page that a duplicate is collapsed under, and the reason in words."""

    leader: int
    reason: str


def find_duplicates(pages: Sequence[TextFeatures]) -> dict[int, Duplicate]:
    """Return, for the position of each duplicate, the first earlier leader that it repeats.

    A leader is a page that is no duplicate itself. Pages are compared only with leaders, so that no
    chain of small differences joins dissimilar pages.
    """
    if len(pages) < 2:
        return {}
    shared = _dot_products(_matrix([page.shingles for page in pages]))
    sizes = shared.diagonal()
    # Resemblance divides by the union, as Broder's does. Singh and Soni divide by the sum of the
    # sizes, but that ratio cannot exceed 0.5, and so never reaches their threshold.
    resemblance = shared / (sizes + sizes[:, None] - shared)
    contained = _are_nested(shared) & (np.minimum(sizes, sizes[:, None]) >= _MIN_CONTAINED_SHINGLES)
    stems = _matrix([page.stems for page in pages])
    cosine = _cosines(stems, np.frombuffer(b"".join(page.uses for page in pages), np.uint32))
    similar = (resemblance > _MIN_RESEMBLANCE) | contained | (cosine >= _MIN_COSINE)
    similar &= _are_nested(_dot_products(_matrix([page.linked for page in pages])))

    def reason(one: int, other: int) -> str:
        if resemblance[one, other] > _MIN_RESEMBLANCE:
            return f"resemblance {resemblance[one, other]:.2f}"
        return "containment" if contained[one, other] else f"cosine {cosine[one, other]:.2f}"

    # A page without words neither leads nor is collapsed, since nothing shows what it repeats.
    is_leader, duplicates = np.array([bool(page.stems) for page in pages]), {}
    for page in range(len(pages)):
        is_candidate = similar[page, :page] & is_leader[:page] & is_leader[page]
        for leader in np.flatnonzero(is_candidate).tolist():
            if not _may_differ(pages[page], pages[leader]):
                duplicates[page], is_leader[page] = Duplicate(leader, reason(page, leader)), False
                break
    return duplicates


def _may_differ(one: TextFeatures, other: TextFeatures) -> bool:
    """Return whether two similar pages may show different products that extraction missed."""
    if not (one.has_prices or other.has_prices):
        return _titles_differ(one, other)
    if one.title != other.title:
        return True
    ours, theirs = (set(memoryview(page.stems).cast("I")) for page in (one, other))
    return not ((one.linked and other.linked) or ours <= theirs or ours >= theirs)


def _titles_differ(one: TextFeatures, other: TextFeatures) -> bool:
    """Return whether the titles differ as sibling products' do: by a code, size, colour or number.

    Other differences, such as that between a page and its print version, do not count.
    """
    titles = one.title.casefold(), other.title.casefold()
    if titles[0] == titles[1]:
        return False
    if any(map(_CODE_OR_SIZE.search, titles)) or colours_in(titles[0]) != colours_in(titles[1]):
        return True
    return one.digest != other.digest and _NUMBER.findall(titles[0]) != _NUMBER.findall(titles[1])


def _hashes(texts: Iterable[str]) -> Ints:
    return np.fromiter(map(xxh32_intdigest, map(str.encode, texts)), np.uint32)


def _matrix(rows: list[bytes]) -> Matrix:
    """Return a binary matrix with a row for each packed array and a column for each hash."""
    columns = pa.array(np.frombuffer(b"".join(rows), np.uint32)).dictionary_encode()
    ends = np.cumsum([0, *map(len, rows)]) // 4
    parts = np.ones(len(columns), np.float32), columns.indices.to_numpy(), ends
    return csr_array(parts, shape=(len(rows), len(columns.dictionary) or 1), copy=True)


def _dot_products(rows: Matrix) -> Floats:
    """Return the dot product of every row with every row."""
    # Columns that many rows have are faster to multiply in a dense matrix.
    is_common = column_counts(rows) > max(rows.shape[0] // 16, 1)
    common, rare = rows[:, is_common].toarray(), rows[:, ~is_common]
    return np.asarray(common @ common.T + (rare @ rare.T).toarray(), np.float64)


def _are_nested(shared: Floats) -> Bools:
    """Return whether one of each two sets contains the other, given their intersections' sizes."""
    return np.asarray(shared == np.minimum(shared.diagonal(), shared.diagonal()[:, None]))


def _cosines(stems: Matrix, uses: Ints) -> Floats:
    # Term frequency is sublinear, or the "add to cart" of every tile would make listings similar.
    weights = csr_array(
        (1 + np.log(uses, dtype=np.float64), stems.indices, stems.indptr), stems.shape
    )
    dots = _dot_products(weights)
    lengths = np.sqrt(np.maximum(dots.diagonal(), 1))
    return np.asarray(dots / lengths / lengths[:, None]).round(9)
