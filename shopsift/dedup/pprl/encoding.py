"""Encoding a record as a Bloom filter of its q-grams, under keyed hash functions.

It follows Schnell, Bachteler and Reiher, "Privacy-preserving record linkage using Bloom filters",
2009. Two parties may run different versions of shopsift, so nothing here may change the bits
without a new version of the file format.
"""

import hashlib
import hmac
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import isqrt

import numpy as np

from shopsift.errors import InputError

FEWEST_BITS, MOST_BITS, LONGEST_GRAM, MOST_FIELDS = 64, 8192, 5, 32
HARDENINGS = ("none", "balance", "fold")
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)*")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_LONG_NUMBER = re.compile(r"\d{5,}")
_DIACRITICS = re.compile("[\u0300-\u036f]")
# These are numbers of hashes for each thousand bits of the filter. See `Encoder._hash_count`.
_HASHES_PER_GRAM, _MAX_HASHES, _LONG_TEXT_HASHES, _HARDENED_HASHES = 30, 1650, 700, 250
# A record with more q-grams than this is a long text.
_LONG_TEXT_GRAMS = 100
# Key stretching makes every guess at the secret this costly.
_PBKDF2_ITERATIONS = 200_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings that both parties must choose alike. `fields` are labels, in order."""

    fields: tuple[str, ...]
    bits: int = 1000
    q: int = 2
    harden: str = "none"

    def __post_init__(self) -> None:
        if not FEWEST_BITS <= self.bits <= MOST_BITS or not 1 <= self.q <= LONGEST_GRAM:
            raise InputError(
                f"bits must be from {FEWEST_BITS} to {MOST_BITS}, and q from 1 to {LONGEST_GRAM}"
            )
        if not 1 <= len(self.fields) <= MOST_FIELDS:
            raise InputError(f"there must be 1 to {MOST_FIELDS} fields")
        if self.harden not in HARDENINGS or (self.harden == "fold" and self.bits % 2):
            raise InputError("an encoding may be balanced or, with an even number of bits, folded")

    @property
    def stored_bits(self) -> int:
        return {"balance": 2 * self.bits, "fold": self.bits // 2}.get(self.harden, self.bits)

    @property
    def stored_bytes(self) -> int:
        return -(-self.stored_bits // 8)


def grams_of(text: str, q: int) -> set[str]:
    """Return the q-grams of each word and number in a text.

    Word order, case, diacritics and punctuation do not count.
    """
    text = _DIACRITICS.sub("", unicodedata.normalize("NFKD", text).casefold())
    text = _DECIMAL_COMMA.sub(".", text)
    ends = " " * (q > 1)
    words = [f"{ends}{word}{ends}" for word in _WORD.findall(text)]
    grams = {word[at : at + q] for word in words for at in range(max(len(word) - q, 0) + 1)}
    # Two barcodes may have the same q-grams, so a long number is also added whole.
    return grams | {f"#{number}" for number in _LONG_NUMBER.findall(text)}


class Encoder:
    def __init__(self, settings: Settings, secret: bytes) -> None:
        self.settings = settings
        self._key = hashlib.pbkdf2_hmac("sha256", secret, b"shopsift link 1", _PBKDF2_ITERATIONS)
        self._rank = lru_cache(100_000)(self._rank_of)
        self._mask = lru_cache(200_000)(self._mask_of)
        ranks = self._stream("shuffle", 8 * settings.stored_bits)
        self._shuffle = np.argsort(np.frombuffer(ranks, ">u8"), kind="stable")

    @property
    def secret_check(self) -> str:
        """A short digest by which two parties can tell that they used the same secret."""
        return hmac.new(self._key, b"check", "sha256").hexdigest()[:16]

    def encode(self, cells: Sequence[str]) -> bytes | None:
        """Return a record's filter, given one cell for each field, or None if it has no words."""
        fields = zip(self.settings.fields, cells, strict=True)
        grams_by_field = [
            [f"{label} {gram}" for gram in grams_of(cell, self.settings.q)]
            for label, cell in fields
        ]
        if not (filled := list(filter(None, grams_by_field))):
            return None
        # A field's share of the hashes follows the square root of its length, so that a street
        # address does not outweigh a name.
        weights = [isqrt(100 * len(grams)) for grams in filled]
        hashes, bits = self._hash_count(sum(map(len, filled))), 0
        for grams, weight in zip(filled, weights, strict=True):
            # The hashes that do not divide evenly go to the same grams in every record.
            each, spare = divmod(hashes * weight // sum(weights), len(grams))
            for at, gram in enumerate(sorted(grams, key=self._rank)):
                bits |= self._mask(gram, each + (at < spare))
        return self._hardened(bits)

    def _hash_count(self, grams: int) -> int:
        """Return the number of hashes to share among all the q-grams of a record.

        The fuller a filter is, the more typos a threshold forgives. So a few words must agree
        closely, and a name with an address need not. Long texts share many q-grams by chance, and
        get fewer hashes again. Hardened filters are similar by their zeros too, so with hardening
        every record gets the same number.
        """
        if self.settings.harden == "none":
            hashes = min(
                _HASHES_PER_GRAM * grams,
                _MAX_HASHES,
                max(_MAX_HASHES * _LONG_TEXT_GRAMS // grams, _LONG_TEXT_HASHES),
            )
        else:
            hashes = _HARDENED_HASHES
        return hashes * self.settings.bits // 1000

    def _rank_of(self, gram: str) -> bytes:
        return self._stream(f"rank {gram}", 16)

    def _mask_of(self, gram: str, hashes: int) -> int:
        """Return the bits that a q-gram sets.

        Each hash is independent, because the usual double hashing shows which bits go together.
        """
        places = np.frombuffer(self._stream(f"bits {gram}", 4 * hashes), ">u4") % self.settings.bits
        return sum(1 << place for place in set(places.tolist()))

    def _stream(self, purpose: str, size: int) -> bytes:
        """Return `size` pseudo-random bytes that depend on the secret and on `purpose`."""
        return hashlib.shake_256(self._key + purpose.encode(errors="replace")).digest(size)

    def _hardened(self, bits: int) -> bytes:
        """Pack a filter, after XOR-folding its halves or balancing it, if the settings say so.

        Balancing appends the filter's complement, and shuffles all the bits.
        """
        size, harden = self.settings.bits, self.settings.harden
        if harden == "fold":
            bits = bits >> size // 2 ^ bits & (1 << size // 2) - 1
        elif harden == "balance":
            bits |= (bits ^ (1 << size) - 1) << size
        packed = bits.to_bytes(self.settings.stored_bytes, "little")
        if harden != "balance":
            return packed
        spread = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little")
        return np.packbits(spread[self._shuffle], bitorder="little").tobytes()
