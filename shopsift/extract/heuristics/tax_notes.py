"""Finds a note that a page's prices lack VAT, where the price's own label does not say so."""

import re

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.amounts import Amount
from shopsift.extract.heuristics.kinds import names_a_service
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.heuristics.tax_words import NET, says_gross
from shopsift.extract.html.tiles import class_names_of

_PRICES = vocabulary.pattern("""
    hinnad, hindadele, цены, ценам, ціни, prices, hinnat, cenas, kainos, priser*, preise, les prix,
    precios, preços, prezzi, prijzen, ceny, cene, cijene, árak*, prețuri*
""")
_SWITCH = re.compile(r"switch|toggle|dropdown|selector")
# A switch offers net prices, a law's paragraph exempts the seller, and "for" limits the note.
_NOT_OF_THIS_PAGE = re.compile(r"§|\b(?:show|view|see|display|näita|kuva|показ\w+|for|für|для)\b")
_AMOUNT = re.compile(r"\d(?![\d.,]* ?%)")
_HEADER, _FOOTER, _AFTER_PRICE, _MOST_WORDS = 30, 40, 5, 12


def notes_net_prices(layout: Layout, paid: Amount | None) -> bool:
    """Return whether a note under the price, or in the header or footer, says that VAT is added."""
    texts = layout.texts
    under = range(paid.position + 1, paid.position + 1 + _AFTER_PRICE) if paid else range(0)
    places = {*range(_HEADER), *under, *range(len(texts) - _FOOTER, len(texts))}
    short = {
        at: texts[at].lower() for at in places if 0 <= at < len(texts) and len(texts[at]) < 120
    }
    notes = {at: text for at, text in short.items() if at in under or _PRICES.search(text)}
    net = [at for at, text in notes.items() if NET.search(text)]
    if not net or any(map(says_gross, [*notes.values(), paid.words if paid else ""])):
        return False
    # Words that an amount follows are that amount's label.
    net = [
        at
        for at in net
        if _PRICES.search(notes[at]) or not _AMOUNT.search("".join(texts[at + 1 : at + 2])[:6])
    ]
    return any(_is_statement(layout, at, notes[at]) for at in net)


def _is_statement(layout: Layout, position: int, text: str) -> bool:
    element = layout.owner(position)
    around = [element, *element.iterancestors()][:3]
    rest = NET.sub("", text)
    return not (
        len(text.split()) > _MOST_WORDS
        or _AMOUNT.search(rest)
        or _NOT_OF_THIS_PAGE.search(text)
        or (names_a_service(rest) and not _PRICES.match(text))
        or any(each.tag in ("a", "button", "label", "option") for each in around)
        or any(_SWITCH.search(class_names_of(each)) for each in around)
        or layout.is_hidden(element)
    )
