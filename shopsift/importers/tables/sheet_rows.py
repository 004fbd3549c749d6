"""Tells a sheet's offers from its empty rows, sums, section titles and further headings."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any

from shopsift.importers.tables import columns
from shopsift.importers.tables.heading_rows import is_headings, texts_of
from shopsift.importers.tables.heading_words import MONEY, meanings_of
from shopsift.importers.tables.layout import SECTION_TITLE, Layout, Row, layout_of
from shopsift.importers.tables.price_words import says_prices_lack_vat
from shopsift.importers.tables.variants import OPTIONS

# This is a row's place in its file, with its cells or with what is wrong with it.
Placed = tuple[str, Sequence[Any] | str]

_SUM = re.compile(
    r"(?i)(?:(?:grand|sub|kõik|vahe|iš) ?-?)?(?:totals?|sum|summa|kokku|итого|всего|разом|kopā|viso"
    r"|yhteensä|summe|gesamt(?:summe)?|razem|suma|celkem|spolu|totalt"
    r"|vat|käibemaks|km|(?:в том числе |в т\. ?ч\. )?ндс|pvn|pvm|alv|mwst|dph)\b(.*)"
)
# The rest of a sum's label has only these words, and a number only before one of them.
_IN_SUMS = {"total", "vat", "with", "without", "gross", "net", "rate", "price", "product", "piece"}
_IN_SUMS |= {"neutral", MONEY}
_NO_PRICE = "none of these further headings is surely the price"
_LATE_NOTE = "it says that prices lack VAT: if all do, give --column net_price=HEADING"
_MARKDOWN_FENCE = "```"
_PART = re.compile(r"(?i):| по ")
_CODE = re.compile(r"\S*\d\S*")
_NUMBERING = re.compile(r"^\d{1,2}(?:\.\d{1,2})*[.)]? ")


def is_sum(text: str) -> bool:
    """Return whether a row's first text is the label of a sum. "Total Quartz 5W-40" is a name."""
    if not (match := _SUM.match(text)):
        return text == _MARKDOWN_FENCE
    is_plain = meanings_of(match[1]) <= _IN_SUMS and not match[1][-1:].isdigit()
    return is_plain or bool(_PART.match(match[1]))


def overflow(row: Sequence[str], headings: Sequence[Any]) -> str | None:
    """Return a message if a row has filled cells beyond the last heading, or else None."""
    if any(each.strip() for each in row[len(headings) :]):
        return f"it has {len(row)} cells, not {len(headings)}: is a separator left unquoted?"
    return None


def notes_around(rows: Sequence[Sequence[Any]], *, are_all: bool) -> list[str]:
    """Return the notes about VAT before a table's first offer and, if `are_all`, after its last."""
    filled = list(map(_filled, rows))
    ends = (filled, filled[::-1]) if are_all else (filled,)
    notes = (row[0] for end in ends for row in takewhile(lambda it: len(set(it)) < 2, end) if row)
    return list(filter(says_prices_lack_vat, notes))


class SheetRows:
    """Passes on the rows that are offers or problems, each with the layout that it is under."""

    def __init__(
        self,
        layout: Layout,
        sample: Sequence[Sequence[Any]],
        chosen: Mapping[str, str],
        *,
        is_text: bool,
        title: str = "",
    ) -> None:
        self._first, self._chosen, self._is_text, self._title = layout, chosen, is_text, title
        self._has_sections = _has_sections(layout, sample)
        # Unless the rows usually have spare cells at their end, one that has them has shifted.
        widths = Counter(map(len, sample))
        self._is_even = 2 * widths[len(layout.headings)] >= len(sample) > 0
        self._last_offer: Sequence[Any] = ()

    def rows(self, rows: Iterator[Placed]) -> Iterator[Row]:
        layout = self._first
        name_at, price_at, width = _anchors(layout)
        for place, row in rows:
            # This is the quick way for a row that is plainly an offer.
            if isinstance(row, str) or (
                len(row) == width
                and isinstance(name := row[name_at], str)
                and name
                and (isinstance(price := row[price_at], int | float) or str(price)[:1].isdigit())
                and not _SUM.match(name.lstrip())
            ):
                self._last_offer = row
                yield Row(place, row, layout)
                continue
            cells, layout = self._other(row, layout)
            name_at, price_at, width = _anchors(layout)
            if cells:
                yield Row(place, cells, layout)

    def _other(self, row: Sequence[Any], layout: Layout) -> tuple[Sequence[Any] | str, Layout]:
        """Return what to pass on of a row, if anything, and the layout from there on."""
        filled = _filled(row)
        if not filled or _repeats(row, layout.headings):
            return (), layout
        at = layout.position(row, "name")
        name = "" if at is None else str(row[at]).strip()
        if len(filled) > 1 and is_headings(row, self._chosen):
            # Tables that were pasted together each bring their own headings.
            self._last_offer = ()
            under = self._layout_under(texts_of(row), layout.category)
            return _NO_PRICE if _has_prices(layout) and not _has_prices(under) else (), under
        if self._is_text and (problem := overflow(row, layout.headings)):
            return problem, layout
        if self._is_text and self._is_even and _has_a_split_price(row, layout):
            return "its price may be split in two: is a decimal comma left unquoted?", layout
        if len(set(filled)) == 1 and says_prices_lack_vat(filled[0]):
            is_heeded = (
                layout_of(layout.headings, layout.columns, filled[0]).columns == layout.columns
            )
            return () if is_heeded else _LATE_NOTE, layout
        if is_sum(name or next((each for each in filled if not each[0].isdigit()), "")):
            return (), layout
        if self._is_title(filled, name, layout):
            self._last_offer = ()
            category = _NUMBERING.sub("", filled[-1]).rstrip(": ")
            return SECTION_TITLE, replace(layout, category=category)
        self._last_offer = row if name else self._as_a_variant(row, layout)
        return self._last_offer, layout

    def _as_a_variant(self, row: Sequence[Any], layout: Layout) -> Sequence[Any]:
        """Give a row with a size or a colour the name above it, as a merged cell would."""
        above = self._last_offer
        if isinstance(above, str) or not any(
            layout.position(row, each) is not None and layout.position(above, each) is not None
            for each in OPTIONS
        ):
            return row
        cells = list(row)
        for field in ("name", "brand", "category", "description"):
            at = layout.position(above, field)
            if at is not None and at < len(cells) and layout.position(row, field) is None:
                cells[at] = above[at]
        return cells

    def _is_title(self, filled: list[str], name: str, layout: Layout) -> bool:
        # A merged cell may have its text in each of its columns.
        if len(set(filled)) > 1 or len(layout.columns) < 2:
            return False
        if len(filled) > 2:
            return not _CODE.fullmatch(filled[0])
        if not name:
            return len(filled) == 1 and not _CODE.fullmatch(filled[0]) and self._has_sections
        is_marked = name.endswith(":") or (name.isupper() and not re.search(r"\d", name[3:]))
        return self._has_sections or (is_marked and len(layout.columns) > 2)

    def _layout_under(self, headings: tuple[str, ...], category: str | None) -> Layout:
        first = self._first
        if headings != first.headings:
            first = layout_of(headings, columns.recognise(headings, self._chosen), self._title)
        return replace(first, category=category)


def _filled(row: Sequence[Any]) -> list[str]:
    return [text for cell in row if cell is not None and (text := str(cell).strip())]


def _repeats(row: Sequence[Any], headings: Sequence[str]) -> bool:
    """Return whether a row repeats the headings, or one of the two rows that they were made of."""
    texts = texts_of(row)
    pairs = [(it, heading) for it, heading in zip(texts, headings, strict=False) if it]
    return len(pairs) == sum(map(bool, texts)) >= min(2, len(headings)) and all(
        f"{heading} ".startswith(f"{it} ") or heading.endswith(f" {it}") for it, heading in pairs
    )


def _has_a_split_price(row: Sequence[Any], layout: Layout) -> bool:
    """Return whether a row is too long, with a price such as 12,50 in two of its cells."""
    at = _anchors(layout)[1]
    is_long = len(row) > len(layout.headings)
    return is_long and row[at].isdigit() and re.fullmatch(r"\d\d", row[at + 1]) is not None


def _has_prices(layout: Layout) -> bool:
    return not layout.columns.keys().isdisjoint(columns.PRICES)


def _anchors(layout: Layout) -> tuple[int, int, int]:
    """Return the positions of the name and the price, and the width of a whole row."""
    name = layout.columns["name"][0]
    fields = ("price", "net_price", "regular_price")
    price = next((layout.columns[each][0] for each in fields if each in layout.columns), name)
    return name, price, len(layout.headings)


def _has_sections(layout: Layout, sample: Sequence[Sequence[Any]]) -> bool:
    """Return whether a row with one cell is a section's title here, not an offer with no price.

    It is if every offer has more than a name and a price. In a list with no more than those, the
    first row must be a title, and the titles must be unlike the names or be several.
    """
    if not _has_prices(layout):
        return False
    rows = [filled for row in sample if (filled := _filled(row))]
    offers = [row for row in rows if len(row) > 1 and not is_sum(row[0])]
    if offers and sum(len(row) > 2 for row in offers) >= 0.9 * len(offers):
        return True
    titles = [row[0] for row, after in pairwise(rows) if len(row) == 1 < len(after)]
    if not titles or len(rows[0]) > 1 or any(re.search(r"\d", it[3:]) for it in titles):
        return False
    return len(titles) > 1 or titles[0].isupper() or titles[0].endswith(":")
