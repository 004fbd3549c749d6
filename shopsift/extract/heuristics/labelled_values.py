"""Labelled values, such as "Tootekood: AB-12", wherever on the page they stand."""

import re
from collections.abc import Iterator

from shopsift.extract.candidates import Candidate
from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.values.text import clean

_MARKS = " \t\r\n\xa0:#№.\u200e\u200f"
_FIRST_WORD = re.compile(r"[^\W\d_]+")
_FIRST_WORDS = {label.split()[0] for label in vocabulary.LABELS}
_LABEL = re.compile(
    r"([^\d:#№]{2,32}?(?:-?1[03](?=\W*$|\W*:))?)\s*(?:[:#№]|$|\s(?=\S*\d))(.*)", re.DOTALL
)
_GAPS = re.compile(r"[\s._\-\u200e\u200f]+")
_CODE = re.compile(r"(?=.*\d)[\w][\w./ -]{0,38}\w|[A-Z][A-Z_./-]{2,30}|\w+(?:[-_]\w+)+")
# These are ordinary words too, so they need a colon or a code that is plainly one.
_VAGUE = {"item", "code", "style", "article", "art", "stock", "kood", "код", "kod", "brands"}
_NONE_LEFT = re.compile(r"(?<![\d.,])0(?: ?(?:tk|шт|pcs)|$)")
_MOST_FOR_A_FIELD = 6


def labelled_claims(layout: Layout) -> list[Candidate]:
    """For each field, the claims nearest to the heading first."""
    found: dict[str, list[tuple[int, str | None]]] = {}
    for position, field, value in _labelled(layout):
        found.setdefault(field, []).append((position, value))
    claims = []
    for field, values in found.items():
        values.sort(key=lambda each: abs(each[0] - layout.at))
        for position, value in values[:_MOST_FOR_A_FIELD]:
            element = layout.owner(position)
            rejected = layout.rejected(element) if value else "not understood"
            claims.append(
                Candidate(field, value or layout.texts[position], "page", element, rejected)
            )
    return claims


def stock_in(text: str) -> str | None:
    text = text.lower()
    for said, word in ((vocabulary.SOLD_OUT, "OutOfStock"), (vocabulary.ON_ORDER, "BackOrder")):
        if said.search(text):
            return word
    if not vocabulary.IN_STOCK.search(text):
        return None
    return "OutOfStock" if vocabulary.NOT.search(text) or _NONE_LEFT.search(text) else "InStock"


def _labelled(layout: Layout) -> Iterator[tuple[int, str, str | None]]:
    texts = layout.texts
    for position, text in enumerate(texts):
        first = _FIRST_WORD.match(text) if len(text) < 90 else None
        if not first or first[0].lower() not in _FIRST_WORDS or not (match := _LABEL.match(text)):
            continue
        label = _GAPS.sub(" ", match[1].lower()).strip()
        if (field := vocabulary.LABELS.get(label)) is None:
            continue
        value, at = match[2].strip(_MARKS), position
        while not value and at < min(position + 2, len(texts) - 1):
            at += 1
            value = texts[at][:100].strip(_MARKS)
        marked = any(mark in "".join(texts[position : at + 1])[:40] for mark in ":#№")
        tabled = layout.owner(position).tag in ("td", "th", "dt") or layout.owner(at).tag == "td"
        if texts[at].endswith(":") or (field == "brand" and not (marked or tabled)):
            continue
        if label in _VAGUE and not marked and not re.search(r"\d{4}", value):
            continue
        read = _read(field, clean(value))
        if read or field == "availability":
            yield at, field, read


def _read(field: str, text: str) -> str | None:
    if field == "gtin":
        return read_gtin(re.split(r"[,;]", text)[0])
    if field == "availability":
        return stock_in(text) or ("InStock" if re.fullmatch(r"[1-9]\d*( tk| шт)?", text) else None)
    if field == "brand":
        return text if len(text) <= 50 else None
    code = re.split(r"\s*[|,;(]|\s{2}| - ", text)[0]
    return read_code(code) if _CODE.fullmatch(code) and code.count(" ") <= 2 else None
