"""Folding the pages that a search found beneath those that they repeat.

Texts are alike by Broder's resemblance or containment of shingles, or by the cosine of their
stems. Siblings' pages pass all three, so what pages sell is asked first.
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

RESEMBLANCE, COSINE = 0.75, 0.9
# A line or two are contained in every page of a shop.
_FEWEST_CONTAINED = 5
_MONEY = r"[€$£₽]|(?<![^\W\d])(?:eur\w{0,3}|usd|gbp|sek|kr|zł|руб\w{0,3}|евро)(?![^\W\d])"
_PRICE = re.compile(rf"\d\s?(?:{_MONEY}|[,.]-)|(?:{_MONEY})\s?\d", re.IGNORECASE)
# A model's code, or a number with its unit.
_ARTICLE = re.compile(r"[^\W\d]\d|\d\s?[^\W\d]")
_NUMBER = re.compile(r"\d+")


class FoundPage(NamedTuple):
    """What is compared of a page on which no offer was found. It is worked out once, and stored."""

    title: str
    digest: str
    has_prices: bool
    # Arrays of 32-bit numbers: hashes, but for `uses`, which counts each stem.
    shingles: bytes
    stems: bytes
    uses: bytes
    # The products whose pages it links to.
    linked: bytes


def document_of(title: str, text: str, stems: Iterable[str], linked: Iterable[str]) -> FoundPage:
    hashes, uses = np.unique(_hashes(stems), return_counts=True)
    return FoundPage(
        title,
        xxh3_64_hexdigest(text.encode()),
        _PRICE.search(text) is not None,
        np.unique(_hashes(shingles(text))).tobytes(),
        hashes.tobytes(),
        uses.astype(np.uint32).tobytes(),
        np.unique(_hashes(linked)).tobytes(),
    )


class Fold(NamedTuple):
    leader: int
    reason: str


def fold(pages: Sequence[FoundPage]) -> dict[int, Fold]:
    """For each page that repeats one before it, the first such that leads, and why.

    A page is compared with leaders alone, so that no chain of small steps joins unlike pages.
    """
    if len(pages) < 2:
        return {}
    shared = _dots(_matrix([page.shingles for page in pages]))
    sizes = shared.diagonal()
    # By the union: the paper divides by the sum of the sizes, which cannot pass 0.5.
    resemblance = shared / (sizes + sizes[:, None] - shared)
    contained = _are_nested(shared) & (np.minimum(sizes, sizes[:, None]) >= _FEWEST_CONTAINED)
    stems = _matrix([page.stems for page in pages])
    cosine = _cosines(stems, np.frombuffer(b"".join(page.uses for page in pages), np.uint32))
    alike = (resemblance > RESEMBLANCE) | contained | (cosine >= COSINE)
    alike &= _are_nested(_dots(_matrix([page.linked for page in pages])))

    def reason(one: int, other: int) -> str:
        if resemblance[one, other] > RESEMBLANCE:
            return f"resemblance {resemblance[one, other]:.2f}"
        return "containment" if contained[one, other] else f"cosine {cosine[one, other]:.2f}"

    # Pages without words tell nothing of each other.
    leads, folds = np.array([bool(page.stems) for page in pages]), {}
    for page in range(len(pages)):
        for leader in np.flatnonzero(alike[page, :page] & leads[:page] & leads[page]).tolist():
            if not _may_differ(pages[page], pages[leader]):
                folds[page], leads[page] = Fold(leader, reason(page, leader)), False
                break
    return folds


def _may_differ(one: FoundPage, other: FoundPage) -> bool:
    """Whether they may show different products, which extraction did not find."""
    if not (one.has_prices or other.has_prices):
        return _titles_differ(one, other)
    if one.title != other.title:
        return True
    ours, theirs = (set(memoryview(page.stems).cast("I")) for page in (one, other))
    return not ((one.linked and other.linked) or ours <= theirs or ours >= theirs)


def _titles_differ(one: FoundPage, other: FoundPage) -> bool:
    """As siblings' do. Other titles may differ, as those of a page and its printed form."""
    titles = one.title.casefold(), other.title.casefold()
    if titles[0] == titles[1]:
        return False
    if any(map(_ARTICLE.search, titles)) or colours_in(titles[0]) != colours_in(titles[1]):
        return True
    return one.digest != other.digest and _NUMBER.findall(titles[0]) != _NUMBER.findall(titles[1])


def _hashes(texts: Iterable[str]) -> Ints:
    return np.fromiter(map(xxh32_intdigest, map(str.encode, texts)), np.uint32)


def _matrix(rows: list[bytes]) -> Matrix:
    """A one for each hash in a row."""
    columns = pa.array(np.frombuffer(b"".join(rows), np.uint32)).dictionary_encode()
    ends = np.cumsum([0, *map(len, rows)]) // 4
    parts = np.ones(len(columns), np.float32), columns.indices.to_numpy(), ends
    return csr_array(parts, shape=(len(rows), len(columns.dictionary) or 1), copy=True)


def _dots(rows: Matrix) -> Floats:
    """Of each row with each. Columns that many rows have are quicker in a dense matrix."""
    is_common = column_counts(rows) > max(rows.shape[0] // 16, 1)
    common, rare = rows[:, is_common].toarray(), rows[:, ~is_common]
    return np.asarray(common @ common.T + (rare @ rare.T).toarray(), np.float64)


def _are_nested(shared: Floats) -> Bools:
    """From the sizes of sets' intersections: whether one of two has all that the other has."""
    return np.asarray(shared == np.minimum(shared.diagonal(), shared.diagonal()[:, None]))


def _cosines(stems: Matrix, uses: Ints) -> Floats:
    # Damped, or the "add to cart" of every tile would make all listings alike.
    weights = csr_array(
        (1 + np.log(uses, dtype=np.float64), stems.indices, stems.indptr), stems.shape
    )
    dots = _dots(weights)
    lengths = np.sqrt(np.maximum(dots.diagonal(), 1))
    return np.asarray(dots / lengths / lengths[:, None]).round(9)
