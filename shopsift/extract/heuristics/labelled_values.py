"""Finds labelled values, such as "Tootekood: AB-12", wherever they stand on the page."""

import re
from collections.abc import Iterator

from shopsift.extract.candidates import Candidate
from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.values.codes import read_availability, read_code, read_condition, read_gtin
from shopsift.extract.values.text import clean

_MARKS = " \t\r\n\xa0:#№.\u200e\u200f"
_FIRST_WORD = re.compile(r"[^\W\d_]+")
_CONDITION_LABELS = vocabulary.phrases("""
    condition, item condition, seisukord, toote seisukord, состояние, состояние товара, стан, kunto,
    stāvoklis, būklė, skick, zustand, artikelzustand, état, estado, condizione, stan, stav, stanje
""")
_LABELS = vocabulary.LABELS | dict.fromkeys(_CONDITION_LABELS, "condition")
_FIRST_WORDS = {label.split()[0] for label in _LABELS}
_LABEL = re.compile(
    r"([^\d:#№]{2,32}?(?:-?1[03](?=\W*$|\W*:))?)\s*(?:[:#№]|$|\s(?=\S*\d))(.*)", re.DOTALL
)
_GAPS = re.compile(r"[\s._\-\u200e\u200f]+")
_CODE = re.compile(r"(?=.*\d)[\w][\w./ -]{0,38}\w|[A-Z][A-Z_./-]{2,30}|\w+(?:[-_]\w+)+")
# These labels are ordinary words too, so they count only with a colon or before a long number.
_VAGUE = {"item", "code", "style", "article", "art", "stock", "kood", "код", "kod", "brands"}
_NONE_LEFT = re.compile(r"(?<![\d.,])0(?: ?(?:tk|шт|pcs)|$)")
_MOST_FOR_A_FIELD = 6


def labelled_candidates(layout: Layout) -> list[Candidate]:
    """Return the labelled values as candidates, each field's nearest to the heading first."""
    found: dict[str, list[tuple[int, str | None]]] = {}
    for position, field, value in _labelled(layout):
        found.setdefault(field, []).append((position, value))
    candidates = []
    for field, values in found.items():
        values.sort(key=lambda each: abs(each[0] - layout.heading_position))
        for position, value in values[:_MOST_FOR_A_FIELD]:
            element = layout.owner(position)
            rejected = layout.rejection(element) if value else "not understood"
            candidates.append(
                Candidate(field, value or layout.texts[position], "page", element, rejected)
            )
    return candidates


def stock_in(text: str) -> str | None:
    """Return the schema.org availability that a phrase states, or None if it states none."""
    text = text.lower()
    for pattern, word in ((vocabulary.SOLD_OUT, "OutOfStock"), (vocabulary.ON_ORDER, "BackOrder")):
        if pattern.search(text):
            return word
    if not vocabulary.IN_STOCK.search(text):
        return None
    return "OutOfStock" if vocabulary.NOT.search(text) or _NONE_LEFT.search(text) else "InStock"


def _labelled(layout: Layout) -> Iterator[tuple[int, str, str | None]]:
    """Yield each value's position, field and value. An availability not understood is None."""
    texts = layout.texts
    for position, text in enumerate(texts):
        first = _FIRST_WORD.match(text) if len(text) < 90 else None
        if not first or first[0].lower() not in _FIRST_WORDS or not (match := _LABEL.match(text)):
            continue
        label = _GAPS.sub(" ", match[1].lower()).strip()
        if (field := _LABELS.get(label)) is None:
            continue
        value, at = match[2].strip(_MARKS), position
        while not value and at < min(position + 2, len(texts) - 1):
            at += 1
            value = texts[at][:100].strip(_MARKS)
        has_colon = any(mark in "".join(texts[position : at + 1])[:40] for mark in ":#№")
        in_table = layout.owner(position).tag in ("td", "th", "dt") or layout.owner(at).tag == "td"
        if texts[at].endswith(":") or (field == "brand" and not (has_colon or in_table)):
            continue
        if label in _VAGUE and not has_colon and not re.search(r"\d{4}", value):
            continue
        read = _read(field, clean(value))
        if read or field == "availability":
            yield at, field, read


def _read(field: str, text: str) -> str | None:
    if field == "gtin":
        return read_gtin(re.split(r"[,;]", text)[0])
    if field == "availability":
        is_counted = re.fullmatch(r"[1-9]\d*( tk| шт)?", text)
        return stock_in(text) or read_availability(text) or ("InStock" if is_counted else None)
    if field == "condition":
        return read_condition(text) if len(text) <= 40 else None
    if field == "brand":
        return text if len(text) <= 50 else None
    return code_in(text)


def code_in(text: str) -> str | None:
    """Return the product code with which a text begins, if it begins with one."""
    code = re.split(r"\s*[|,;(]|\s{2}| - ", text)[0]
    return read_code(code) if _CODE.fullmatch(code) and code.count(" ") <= 2 else None
