"""Apache Nutch's TextProfileSignature: a digest of the frequent words and their rough counts."""

import re
from collections import Counter

from shopsift.dedup.pages.signatures.fingerprints import md5

_SHORTEST_TOKEN = 3
# Nutch's Java tests one UTF-16 unit at a time, so nothing beyond the first plane is a letter.
_RUN = re.compile(r"[^\W_\U00010000-\U0010FFFF]+")


def text_profile(text: str) -> str:
    counts = Counter(token for token in _tokens(text) if len(token) >= _SHORTEST_TOKEN)
    highest = max(counts.values(), default=0)
    quantum = max((highest + 50) // 100, 2) if highest > 1 else 1
    profile = sorted(
        (-(n // quantum * quantum), token) for token, n in counts.items() if n >= quantum
    )
    return md5("\n".join(f"{token} {-count}" for count, token in profile).encode())


def _tokens(text: str) -> list[str]:
    tokens = []
    for run in _RUN.findall(text):
        if run.isascii():
            tokens.append(run.lower())
        else:
            # Unlike Java, `\w` also matches ² and ½, and `str.lower` depends on neighbouring
            # letters and may add a character.
            units = (each.lower()[0] if each.isalpha() or each.isdecimal() else " " for each in run)
            tokens += "".join(units).split()
    return tokens
