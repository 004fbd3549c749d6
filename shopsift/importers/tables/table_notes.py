"""Finds a table's notes about its prices, wherever they are, and tells which rows each is about.

A note above or below the offers is about them all, and so is "Prices exclude VAT" among them.
"Services (prices exclude VAT)" among them is the title of a section, and about only that.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any, NamedTuple

from shopsift.extract.values.prices import MONEY
from shopsift.importers.tables.heading_rows import filled_texts, has_values, is_headings
from shopsift.importers.tables.heading_words import (
    MAX_HEADING,
    UNKNOWN,
    meanings_of,
    spells_out_net,
)
from shopsift.importers.tables.layout import Placed
from shopsift.importers.tables.price_quantities import quantity_in, quantity_said
from shopsift.importers.tables.price_words import says_prices_have_vat, says_prices_lack_vat

_LABEL = (
    r"\d[.)]|\W|(?:nb|ps|notes?|attention|important|märkus|tähelepanu|примечание|внимание|важно"
    r"|hinweis|anmerkung|achtung)\b"
)
_ONLY_A_LABEL = re.compile(rf"(?i)(?:{_LABEL})++")
_LEAD_IN = re.compile(
    rf"(?i)(?:{_LABEL}|(?:all|the|our|these|above|listed|quoted|please|that|kõi\w+|\w*toodud"
    r"|esitatud|meie|hinnakirja\w*|все|указанные|наши|alle|die|unsere|sämtliche|genannten"
    r"|angegebenen|kaikki|visas|visos|wszystkie)\b)*+"
)
_OF_SOME = re.compile(r"(?i)\w+ (?:for|of|на|für) (?!all|все)")
# A footnote that starts with one of these is about a service that comes on top of the goods.
_OF_AN_EXTRA = re.compile(
    r"(?i)\W*(?:(?:цен[аы]|стоимость) (?:на )?)?"
    r"(?:install|fitting|assembly|paigaldu|montaaž|montage|монтаж|установк|сборк)"
)
# A note in a CSV file may have separators that are not quoted.
_MOST_CELLS, _MOST_NOTES = 3, 10_000


@dataclass(slots=True)
class _Note:
    place: str
    text: str
    # This many offers come before it.
    after: int
    # This is true if the next row is an offer or a row of headings.
    heads_rows: bool = False


class Notes(NamedTuple):
    """What a table's notes have been found to be about."""

    # These lines are about the whole table.
    whole: Sequence[str]
    # These notes are the titles of sections.
    sections: Collection[str] = ()
    # These are all the notes among the rows.
    texts: Collection[str] = ()
    # This note says that some prices lack VAT, and it is not clear which.
    unclear: _Note | None = None

    def about(self, section_note: str = "") -> str:
        """Return what is said of the rows under a section's note, which wins, or of the others."""
        is_gross = says_prices_have_vat(section_note)
        lines = (each for each in self.whole if not (is_gross and says_prices_lack_vat(each)))
        return "\n".join(filter(None, [section_note, *lines]))


class NoteFinder:
    """Finds one table's notes as its rows pass through `noting`."""

    def __init__(self, title: str, price_at: int) -> None:
        self._title, self._price_at = title, price_at
        self._notes: list[_Note] = []
        self._offers = 0

    def noting(self, rows: Iterable[Placed]) -> Iterator[Placed]:
        at, last = self._price_at, None
        for placed in rows:
            row = placed[1]
            if isinstance(row, str):
                pass
            elif len(row) > at and _is_an_amount(row[at]):
                self._offers += 1
                if last:
                    last.heads_rows, last = True, None
            elif is_a_note(row) and len(self._notes) < _MOST_NOTES:
                self._notes.append(last := _Note(placed[0], note_in(row), self._offers))
            elif last and filled_texts(row):
                last.heads_rows, last = is_headings(row, {}), None
            yield placed

    def notes(self, others: Sequence[str], *, is_vat_chosen: bool) -> Notes:
        """`others` are the general notes of the workbook's sheets that have no prices.

        If the user has chosen the column without VAT, or none, no note says otherwise.
        """
        texts = {each.text for each in self._notes}
        is_gross = any(map(says_prices_have_vat, [self._title, *filter(is_general, texts)]))
        is_mixed = is_gross and any(map(says_prices_lack_vat, [self._title, *texts]))
        whole, sections = [*self._title.splitlines(), *([] if is_gross else others)], set[str]()
        unclear = []
        for note in self._notes:
            is_of_all = is_general(note.text)
            is_title = note.heads_rows and note.after < self._offers
            if (is_of_all and not is_mixed) or (not note.after and (is_of_all or not is_title)):
                whole.append(note.text)
            elif is_title:
                sections.add(note.text)
            elif note.after == self._offers and _OF_AN_EXTRA.match(note.text):
                continue
            elif note.after == self._offers and not is_mixed and not quantity_said(note.text):
                whole.append(note.text)
            # Beside "Prices include VAT", a footnote about other prices is only an exception.
            elif says_prices_lack_vat(note.text) and (is_of_all or note.after < self._offers):
                unclear.append(note)
        if is_vat_chosen:
            whole = list(filterfalse(says_prices_lack_vat, whole))
            sections = set(filterfalse(says_prices_lack_vat, sections))
        is_clear = is_vat_chosen or (not sections and any(map(says_prices_lack_vat, whole)))
        first_unclear = unclear[0] if unclear and not is_clear else None
        return Notes(list(dict.fromkeys(whole)), sections, texts, first_unclear)


def note_in(row: Sequence[Any]) -> str:
    """Return the text of a row that has the form of a note, without a label such as "NB!"."""
    texts = list(dict.fromkeys(filled_texts(row)))
    if len(texts) > 1 and _ONLY_A_LABEL.fullmatch(texts[0]):
        del texts[0]
    is_short = 0 < len(texts) <= _MOST_CELLS and not has_values(texts[1:])
    return texts[0] if is_short and (len(texts) == 1 or is_general(texts[0])) else ""


def is_a_note(row: Sequence[Any]) -> bool:
    """Return whether a row speaks of the prices' VAT, or of how many pieces they are for."""
    if not (text := note_in(row)):
        return False
    words = meanings_of(text[:MAX_HEADING])
    is_of_vat = (says_prices_lack_vat(text) or says_prices_have_vat(text)) and (
        # "Mosquito net, price on request" is no note.
        is_general(text) or "vat" in words
    )
    is_of_prices = "price" in words and (spells_out_net(text) or quantity_in(text))
    return bool(is_of_vat or is_of_prices) and not is_headings(row, {})


def is_general(note: str) -> bool:
    """Return whether a note starts with the prices or the VAT, and not with some of the goods."""
    rest = _LEAD_IN.sub("", note, count=1)
    start = meanings_of(re.split(r"\W", rest, maxsplit=1)[0])
    is_known = start & {"price", "vat", "net", "gross", "with", "without"} and UNKNOWN not in start
    return bool(is_known) and not _OF_SOME.match(rest)


def _is_an_amount(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell[:1].isdigit() or MONEY.fullmatch(cell) is not None
    return cell is not None
