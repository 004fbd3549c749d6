"""A page's fingerprints, as hexadecimal text."""

import hashlib
import re
import warnings

from xxhash import xxh3_64_digest

# Its docstrings have bad escapes, of which Python warns on the first import.
with warnings.catch_warnings(action="ignore"):
    from simhash import Simhash

_WORD = re.compile(r"\w+")
_SHINGLE_WORDS = 3


def md5(body: bytes) -> str:
    """Equal for pages that are the same to the byte."""
    return hashlib.md5(body, usedforsecurity=False).hexdigest()


def simhash(text: str) -> str:
    """64 bits, of which few differ between pages that share most runs of three words."""
    words = _WORD.findall(text.lower())
    runs = zip(*(words[start:] for start in range(_SHINGLE_WORDS)), strict=False)
    # A set, because the library's weights overflow above 255.
    shingles = set(map(" ".join, runs)) or {" ".join(words)}
    return f"{Simhash(shingles, hashfunc=xxh3_64_digest).value:016x}"
