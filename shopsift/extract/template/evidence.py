"""What one product page shows of its shop's template: its amounts, and the slot of each.

A slot is a place in the template. It is named by the tags and classes around an amount and by the
words beside it, so two amounts in one slot look the same to a visitor.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple, Self

from lxml.etree import _Element as Element

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.amounts import PRICE_NAME, Amount
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.sources import Sources
from shopsift.extract.template.number_format import is_ambiguous, kind_of, value_of
from shopsift.extract.values.prices import home_currency, read_currency
from shopsift.records import Offer

_NUMBER = re.compile(r"\d+(?:[.,]\d+|\s\d{3}(?!\d))*", re.ASCII)
_WORD = re.compile(r"[^\W\d_]+")
# A class with a long number in it belongs to one product.
_OF_ONE_PRODUCT = re.compile(r"\d{3}|[-_]\d+$")
_DEPTH, _MOST_CLASSES, _LABEL_LENGTH = 5, 4, 30


class Shown(NamedTuple):
    """An amount in the product's own part of the page."""

    slot: str
    value: Decimal
    currency: str | None
    # This is the number as the page writes it, or "" if its value needs no more reading.
    written: str
    # These are what the page alone makes of the amount, as `Amount` explains.
    rejected: str | None
    score: float
    # A class calls the amount a price, and words beside it call it something else.
    is_named: bool
    is_labelled: bool


class PageEvidence(NamedTuple):
    amounts: list[Shown]
    # These are (kind, number) pairs for `number_format`, from other products' tiles too.
    numbers: list[tuple[str, str]]
    # This is the page's price if markup or a script gave it, and not the visible text.
    stated: Decimal | None
    # This is the price in markup, even if the page has overruled it.
    marked_up: Decimal | None
    # On a page with several variants, this is an ambiguous number that one's price was read from.
    variants_written: str = ""

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Self:
        """Return the evidence that was kept as JSON, with its decimals as text."""
        amounts, numbers, *prices, variants_written = row
        shown = [Shown(slot, Decimal(value), *rest) for slot, value, *rest in amounts]
        stated, marked_up = (each and Decimal(each) for each in prices)
        return cls(shown, list(map(tuple, numbers)), stated, marked_up, variants_written)


def evidence_of(sources: Sources, offers: Sequence[Offer]) -> PageEvidence | None:
    """Return a page's evidence, or None if it has none or a user's rule priced it."""
    if not offers or offers[0].price_source == "rule":
        return None
    if len(offers) > 1:
        return _evidence_of_variants(sources, offers)
    offer, layout, host = offers[0], sources.layout, sources.document.host
    stated = None if offer.price_source == "page" or offer.is_vat_computed else offer.price
    amounts, numbers = [], []
    for amount in sorted(sources.amounts, key=lambda each: each.position):
        written, value = _written(amount, layout), amount.value
        currency = (
            read_currency(amount.sign, host, offer.language) if amount.sign else home_currency(host)
        )
        is_whole = is_ambiguous(written) and stated == int(re.sub(r"\D", "", written))
        if (amount.sign or not amount.rejected) and (
            kind := kind_of(written, currency, is_whole=is_whole)
        ):
            numbers.append((kind, written))
        if is_whole and stated:
            written, value = "", stated
        if not (amount.rejected and layout.rejection(amount.element)):
            shown = _shown(amount, layout, currency, written)._replace(value=value)
            # A note elsewhere on the page may be all that says that an amount lacks VAT.
            is_net = value == offer.net_price
            amounts.append(shown._replace(rejected="ex-tax price") if is_net else shown)
    marked_up = stated or next((each.price for each in sources.markup_offers), None)
    # A variant's page may show the cheapest variant's price, which is no fault of its markup.
    return PageEvidence(_numbered(amounts), numbers, stated, None if offer.options else marked_up)


def _evidence_of_variants(sources: Sources, offers: Sequence[Offer]) -> PageEvidence | None:
    """Variants' prices stand in no one slot, so only their number format can be in doubt."""
    read = {each.net_price if each.is_vat_computed else each.price for each in offers}
    if any(each.price_source == "page" for each in offers):
        for written in filter(is_ambiguous, _NUMBER.findall(sources.document.text)):
            if read & {value_of(written, mark) for mark in ",."}:
                return PageEvidence([], [], None, None, written)
    return None


def _shown(amount: Amount, layout: Layout, currency: str | None, written: str) -> Shown:
    # The heading's own ancestors are left out, as their classes tell of the product's category.
    chain = layout.own_ancestors(amount.element)[:_DEPTH] or [amount.element]
    path = " > ".join(map(_step, reversed(chain)))
    before, after = (
        " ".join(_WORD.findall(text)) for text in (amount.before, f"{amount.after} {amount.beside}")
    )
    label = f"{before[-_LABEL_LENGTH:]} # {after[:_LABEL_LENGTH]}".strip()
    notes = [f'"{label}"'] * (label != "#") + ["hidden"] * layout.is_hidden(amount.element)
    return Shown(
        slot=" ".join([path, *notes, *[f"({amount.rejected})"] * bool(amount.rejected)]),
        value=amount.value,
        currency=currency,
        written=written,
        rejected=amount.rejected,
        score=round(amount.score, 2),
        is_named=bool(PRICE_NAME.search(path.lower())),
        is_labelled=label != "#" and not vocabulary.PRICE.search(label),
    )


def _step(element: Element) -> str:
    names = [each for each in element.get("class", "").split() if not _OF_ONE_PRODUCT.search(each)]
    tag, own_id = str(element.tag), element.get("id", "")
    start = f"{tag}#{own_id}" if own_id and not re.search(r"\d", own_id) else tag
    return ".".join([start, *sorted(names)[:_MOST_CLASSES]])[:120]


def _written(amount: Amount, layout: Layout) -> str:
    """Return the amount's number as it is written, or "" if it is spread over several elements."""
    digits = re.sub(r"\D", "", f"{amount.value:f}").strip("0")
    numbers = _NUMBER.findall(" ".join(layout.texts[amount.position].split()))
    return next((n for n in numbers if re.sub(r"\D", "", n).strip("0") == digits), "")


def _numbered(amounts: list[Shown]) -> list[Shown]:
    """Tell apart by their order the different amounts that look the same."""
    values: dict[str, list[Decimal]] = defaultdict(list)
    for each in amounts:
        values[each.slot] += [] if each.value in values[each.slot] else [each.value]
    return [
        each._replace(slot=f"{each.slot} {alike.index(each.value) + 1}/{len(alike)}")
        if len(alike := values[each.slot]) > 1
        else each
        for each in amounts
    ]
