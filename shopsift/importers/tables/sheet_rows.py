"""Tells a sheet's offers from its empty rows, sums, section titles and further headings."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from shopsift.importers.tables import columns
from shopsift.importers.tables.heading_rows import filled_texts, is_headings, texts_of
from shopsift.importers.tables.heading_words import MONEY, meanings_of
from shopsift.importers.tables.layout import PAID, SECTION_TITLE, Layout, Placed, Row, layout_of
from shopsift.importers.tables.table_notes import Notes, is_general, note_in
from shopsift.importers.tables.variants import OPTIONS

_SUM = re.compile(
    r"(?i)(?:(?:grand|sub|kõik|vahe|iš) ?-?)?(?:totals?|sum|summa|kokku|итого|всего|разом|kopā|viso"
    r"|yhteensä|summe|gesamt(?:summe)?|razem|suma|celkem|spolu|totalt"
    r"|vat|käibemaks|km|(?:в том числе |в т\. ?ч\. )?ндс|pvn|pvm|alv|mwst|dph)\b(.*)"
)
# The rest of a sum's label has only these words, and a number only before one of them.
_IN_SUMS = {"total", "vat", "with", "without", "gross", "net", "rate", "price", "product", "piece"}
_IN_SUMS |= {"neutral", MONEY}
_NO_PRICE = "none of these further headings is surely the price"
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


class SheetRows:
    """Passes on the rows that are offers or problems, each with the layout that it is under."""

    def __init__(
        self,
        layout: Layout,
        sample: Sequence[Sequence[Any]],
        chosen: Mapping[str, str],
        *,
        is_text: bool,
        notes: Notes,
    ) -> None:
        """`layout` is that of the headings alone, to which the `notes` may add."""
        self._chosen, self._is_text, self._notes = chosen, is_text, notes
        self._first = self._current = layout
        # This note is the title of the current section.
        self._section_note = ""
        self._has_sections = _has_sections(layout, sample)
        # Unless the rows usually have spare cells at their end, one that has them has shifted.
        widths = Counter(map(len, sample))
        self._is_even = 2 * widths[len(layout.headings)] >= len(sample) > 0
        self._last_offer: Sequence[Any] = ()

    def rows(self, rows: Iterator[Placed]) -> Iterator[Row]:
        layout = self._layout(None)
        name_at, price_at, width = anchors(layout)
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
            name_at, price_at, width = anchors(layout)
            if cells:
                yield Row(place, cells, layout)

    def _other(self, row: Sequence[Any], layout: Layout) -> tuple[Sequence[Any] | str, Layout]:
        """Return what to pass on of a row, if anything, and the layout from there on."""
        filled = filled_texts(row)
        if not filled or _repeats(row, layout.headings):
            return (), layout
        at = layout.position(row, "name")
        name = "" if at is None else str(row[at]).strip()
        if self._notes.texts and (note := note_in(row)) in self._notes.texts:
            return self._after_note(note) if note in self._notes.sections else ((), layout)
        if len(filled) > 1 and is_headings(row, self._chosen):
            return self._under(texts_of(row), layout)
        if self._is_text and (problem := overflow(row, layout.headings)):
            return problem, layout
        if self._is_text and self._is_even and _has_a_split_price(row, layout):
            return "its price may be split in two: is a decimal comma left unquoted?", layout
        if is_sum(name or next((each for each in filled if not each[0].isdigit()), "")):
            return (), layout
        if self._is_title(filled, name, layout):
            self._last_offer = ()
            return SECTION_TITLE, self._section(_category(filled[-1]), layout)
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

    def _after_note(self, note: str) -> tuple[Sequence[Any], Layout]:
        """Start the section that a note is the title of. "Prices exclude VAT" names no category."""
        self._last_offer, self._section_note = (), note
        if is_general(note):
            return (), self._layout(None)
        return SECTION_TITLE, self._layout(_category(note))

    def _section(self, category: str, above: Layout) -> Layout:
        """Start a section, which ends what the title of the one above has said of its prices."""
        if self._section_note and not is_general(self._section_note):
            self._section_note = ""
            return self._layout(category)
        return replace(above, category=category)

    def _under(self, headings: tuple[str, ...], above: Layout) -> tuple[Sequence[Any], Layout]:
        """Read further headings, which each of the tables that were pasted together brings."""
        self._last_offer, self._current = (), self._first
        if headings != self._first.headings:
            self._current = layout_of(headings, columns.recognise(headings, self._chosen))
        under = self._layout(above.category)
        return _NO_PRICE if has_prices(above) and not has_prices(under) else (), under

    def _layout(self, category: str | None) -> Layout:
        """Return the layout of the current headings, with what the notes say of this section."""
        layout, text = self._current, self._notes.about(self._section_note)
        if text:
            # Rows that share their columns are read together, and these must be read on their own.
            layout = layout_of(layout.headings, dict(layout.columns), text)
        return replace(layout, category=category)


def _category(title: str) -> str:
    return _NUMBERING.sub("", title).rstrip(": ")


def _repeats(row: Sequence[Any], headings: Sequence[str]) -> bool:
    """Return whether a row repeats the headings, or one of the two rows that they were made of."""
    texts = texts_of(row)
    pairs = [(it, heading) for it, heading in zip(texts, headings, strict=False) if it]
    return len(pairs) == sum(map(bool, texts)) >= min(2, len(headings)) and all(
        f"{heading} ".startswith(f"{it} ") or heading.endswith(f" {it}") for it, heading in pairs
    )


def _has_a_split_price(row: Sequence[Any], layout: Layout) -> bool:
    """Return whether a row is too long, with a price such as 12,50 in two of its cells."""
    at = anchors(layout)[1]
    is_long = len(row) > len(layout.headings)
    return is_long and row[at].isdigit() and re.fullmatch(r"\d\d", row[at + 1]) is not None


def has_prices(layout: Layout) -> bool:
    return not layout.columns.keys().isdisjoint(columns.PRICES)


def anchors(layout: Layout) -> tuple[int, int, int]:
    """Return the positions of the name and the price, and the width of a whole row."""
    name = layout.columns["name"][0]
    price = next((layout.columns[each][0] for each in PAID if each in layout.columns), name)
    return name, price, len(layout.headings)


def _has_sections(layout: Layout, sample: Sequence[Sequence[Any]]) -> bool:
    """Return whether a row with one cell is a section's title here, not an offer with no price.

    It is if every offer has more than a name and a price. In a list with no more than those, the
    first row must be a title, and the titles must be unlike the names or be several.
    """
    if not has_prices(layout):
        return False
    rows = [filled for row in sample if (filled := filled_texts(row))]
    offers = [row for row in rows if len(row) > 1 and not is_sum(row[0])]
    if offers and sum(len(row) > 2 for row in offers) >= 0.9 * len(offers):
        return True
    titles = [row[0] for row, after in pairwise(rows) if len(row) == 1 < len(after)]
    if not titles or len(rows[0]) > 1 or any(re.search(r"\d", it[3:]) for it in titles):
        return False
    return len(titles) > 1 or titles[0].isupper() or titles[0].endswith(":")
