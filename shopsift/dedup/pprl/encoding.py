"""A record as a Bloom filter of its q-grams, under keyed hashes (Schnell, Bachteler and Reiher).

Two parties may run different versions, so nothing here may change the bits without a new version
of the file format.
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
_MARKS = re.compile("[\u0300-\u036f]")
# Hashes, for each thousand bits.
_FOR_A_GRAM, _MOST, _FOR_A_TEXT, _HARDENED = 30, 1650, 700, 250
# Grams.
_LONG = 100
# Every guess at a secret costs this much.
_STRETCHING = 200_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What both parties must choose alike. `fields` are labels, in order."""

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
    """Of each word and number, so their order, case, diacritics and punctuation do not count."""
    text = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    text = _DECIMAL_COMMA.sub(".", text)
    ends = " " * (q > 1)
    words = [f"{ends}{word}{ends}" for word in _WORD.findall(text)]
    grams = {word[at : at + q] for word in words for at in range(max(len(word) - q, 0) + 1)}
    # Two barcodes may have the same q-grams, and must not be wholly alike.
    return grams | {f"#{number}" for number in _LONG_NUMBER.findall(text)}


class Encoder:
    def __init__(self, settings: Settings, secret: bytes) -> None:
        self.settings = settings
        self._key = hashlib.pbkdf2_hmac("sha256", secret, b"shopsift link 1", _STRETCHING)
        self._rank = lru_cache(100_000)(self._rank_of)
        self._mask = lru_cache(200_000)(self._mask_of)
        ranks = self._stream("shuffle", 8 * settings.stored_bits)
        self._shuffle = np.argsort(np.frombuffer(ranks, ">u8"), kind="stable")

    @property
    def secret_check(self) -> str:
        """The same for the same secret."""
        return hmac.new(self._key, b"check", "sha256").hexdigest()[:16]

    def encode(self, cells: Sequence[str]) -> bytes | None:
        """A cell for each field. None if they have no letter or digit."""
        fields = zip(self.settings.fields, cells, strict=True)
        each_fields = [
            [f"{label} {it}" for it in grams_of(cell, self.settings.q)] for label, cell in fields
        ]
        if not (filled := list(filter(None, each_fields))):
            return None
        # By the root of its length, so that an address does not drown a name.
        weights = [isqrt(100 * len(grams)) for grams in filled]
        hashes, bits = self._hashes(sum(map(len, filled))), 0
        for grams, weight in zip(filled, weights, strict=True):
            # The hashes that do not divide evenly go to the same grams in every record.
            each, spare = divmod(hashes * weight // sum(weights), len(grams))
            for at, gram in enumerate(sorted(grams, key=self._rank)):
                bits |= self._mask(gram, each + (at < spare))
        return self._hardened(bits)

    def _hashes(self, grams: int) -> int:
        """For all of a record's grams. The fuller its filter, the more typos a threshold forgives.

        So a few words must agree closely, and a name with an address need not. Long texts share
        many grams by chance, and get fewer hashes again. Hardened bits are alike by their zeros
        too, so there every record gets as many.
        """
        if self.settings.harden == "none":
            hashes = min(_FOR_A_GRAM * grams, _MOST, max(_MOST * _LONG // grams, _FOR_A_TEXT))
        else:
            hashes = _HARDENED
        return hashes * self.settings.bits // 1000

    def _rank_of(self, gram: str) -> bytes:
        return self._stream(f"rank {gram}", 16)

    def _mask_of(self, gram: str, hashes: int) -> int:
        """Each hash is independent: the usual double hashing shows which bits go together."""
        places = np.frombuffer(self._stream(f"bits {gram}", 4 * hashes), ">u4") % self.settings.bits
        return sum(1 << place for place in set(places.tolist()))

    def _stream(self, purpose: str, size: int) -> bytes:
        return hashlib.shake_256(self._key + purpose.encode(errors="replace")).digest(size)

    def _hardened(self, bits: int) -> bytes:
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
