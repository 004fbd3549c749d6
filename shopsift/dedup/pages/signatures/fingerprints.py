"""MD5 and SimHash (Charikar, 2002) fingerprints of a page, as hexadecimal text."""

import hashlib
import re
import warnings

import numpy as np
from xxhash import xxh3_64_digest

# The library's docstrings have invalid escapes, of which Python warns on the first import.
with warnings.catch_warnings(action="ignore"):
    from simhash import Simhash

# A word is what `\w+` matches. Blanking the rest and splitting is faster than searching for it.
_SYMBOLS = re.compile(r"[^\x00-\x7f\w]")
_WITHOUT_PUNCTUATION = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
_SHINGLE_WORDS = 3
_VECTORISE_ABOVE = 20


def md5(body: bytes) -> str:
    return hashlib.md5(body, usedforsecurity=False).hexdigest()


def shingles(text: str) -> set[str]:
    """Return a text's runs of three words, in lower case. A shorter text is one shingle."""
    return set(map(bytes.decode, _encoded_shingles(text)))


def _encoded_shingles(text: str) -> set[bytes]:
    words = _SYMBOLS.sub(" ", text.lower()).encode().translate(_WITHOUT_PUNCTUATION).split()
    runs = zip(*(words[start:] for start in range(_SHINGLE_WORDS)), strict=False)
    return set(map(b" ".join, runs)) or {b" ".join(words)}


def simhash(text: str) -> str:
    """Return 64 bits, of which few differ between texts that share most of their shingles."""
    # Shingles are not weighted by their counts, because the library's weights overflow above 255.
    features = _encoded_shingles(text)
    if len(features) > _VECTORISE_ABOVE:
        # This gives the same bits as the library, without its loop in Python.
        digests = b"".join(map(xxh3_64_digest, features))
        ones = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, 64).sum(0, np.int32)
        return np.packbits(2 * ones > len(features)).tobytes().hex()
    return f"{Simhash(shingles(text), hashfunc=xxh3_64_digest).value:016x}"
