"""Finding the model codes in a name, and telling the article's own from those of what it fits."""

import re
from typing import NamedTuple

# Hyphens, dots and slashes hold a code together; so does a space after a prefix such as "HF".
_CODE = re.compile(
    r"(?<![a-z\d])(?:(?P<prefix>[a-z]{1,3}) (?=[a-z]{0,2}\d))?"
    r"(?P<body>(?=[a-z./-]{0,12}\d)[a-z\d]++(?:[./-][a-z\d]++){0,5})"
)
_FITS = re.compile(
    r"\b(?:for|fits|compatible|replaces|dlja|sovmestim[a-z]*|sobib|sobiv|uhildub|fur|pour)\b"
)
_FITS_END = re.compile(r" - |[(;|]|$")
# Estonian puts "for" after the thing that is fitted: "Sony NP-FF51 jaoks", "iPhone 13-le".
_FITTED = re.compile(r"(?:\S+ ){0,1}\S+(?: jaoks| mudelile|-le)\b")
_NO_PREFIX = {
    "for",
    "and",
    "in",
    "to",
    "of",
    "ja",
    "do",
    "ot",
    "na",
    "i",
    "s",
    "v",
    "x",
    "by",
    "up",
}
_NO_CODE = re.compile(r"\d+(?:st|nd|rd|th|p|k|bit|hz|x|d|g|in1|-?[a-z]{4,})|\d+[.x/]\d+|\d{1,3}")
_PUNCTUATION = re.compile(r"[^a-z\d]")


class Codes(NamedTuple):
    own: tuple[str, ...]
    # These are the codes of what the article fits, such as a battery's camera.
    fitted: tuple[str, ...]


def squashed(text: str) -> str:
    """Return only the letters and digits of a `plain` text."""
    return _PUNCTUATION.sub("", text)


def codes_in(text: str) -> Codes:
    """Return the codes, each `squashed`, in a `plain` text that is without its quantities."""
    fits = [match.span() for match in _FITTED.finditer(text)] if _may_be_fitted(text) else []
    for match in _FITS.finditer(text):
        end = _FITS_END.search(text, match.end())
        fits.append((match.end(), end.start() if end else len(text)))
    own, fitted = list[str](), list[str]()
    for match in _CODE.finditer(text):
        prefix = match["prefix"] if match["prefix"] not in _NO_PREFIX else None
        code = squashed(body := match["body"])
        if prefix and len(code) <= 4 and "." not in body:
            code = body = prefix + code
        if len(code) >= 2 and not code.isalpha() and not _NO_CODE.fullmatch(body):
            is_fitted = any(start <= match.start("body") < end for start, end in fits)
            (fitted if is_fitted else own).append(code)
    return Codes(tuple(dict.fromkeys(own)), tuple(dict.fromkeys(fitted)))


def _may_be_fitted(text: str) -> bool:
    return "jaoks" in text or "mudelile" in text or "-le" in text
