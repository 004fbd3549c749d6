"""Decides when what a visitor plainly sees overrules a page's markup."""

import re
from collections.abc import Iterable
from decimal import Decimal

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.amounts import BESIDE, Amount
from shopsift.extract.heuristics.details import stated_stock
from shopsift.extract.heuristics.kinds import (
    ABOVE_THE_PRICE,
    BELOW_THE_PRICE,
    PAID_NAME,
    is_qualified,
)
from shopsift.extract.heuristics.price import PLAIN_PRICE
from shopsift.extract.heuristics.relations import is_stated_discount, replaces
from shopsift.extract.heuristics.tax_words import says_gross
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.sources import Sources
from shopsift.extract.values.prices import read_currency, shown_numbers
from shopsift.extract.values.vat import is_rounded_gross_of, may_be_gross_of, standard_rate
from shopsift.records import UNAVAILABLE, Offer

_NOT_THIS_ARTICLE = {"outside the product", "another product's", "another variant's", "past price"}
_STOCK_REACH = 40
# An amount in an element of such a name is for more than the article, or for something else.
_NOT_ONE_ARTICLE = re.compile(
    r"total|\bsum(?:ma)?\b|bundle|combo|\bkit\b|\bset\b|komplekt|together|up-?sell|add-?on"
    r"|accessor|gift|warrant|insur|servic"
)
# Tiles and timber are shown by the square or running metre, while the markup has the pack's price.
_BY_THE_METRE = re.compile(
    r"(?i)meet(?:ri|er)|met(?:re|er|ri)\b|метр|(?<![a-z])[mм][²³23]\b|\bsq\b"
)


def markup_rejection(sources: Sources, offer: Offer, field: str) -> str | None:
    """Return the reason to reject a field of a marked-up offer, or None if it stands."""
    if field == "availability":
        return _stock_rejection(sources, offer)
    if field == "price" and offer.price:
        return _price_rejection(sources, offer, offer.price)
    return None


def shown_as(amounts: Iterable[Amount], kinds: set[str]) -> str | None:
    """Return a reason for rejection if the page shows one of the amounts as one of `kinds`."""
    return next(
        (f"the page shows it as {a.rejected}" for a in amounts if a.rejected in kinds), None
    )


def _price_rejection(sources: Sources, offer: Offer, price: Decimal) -> str | None:
    """Return why the marked-up price is not the one paid, such as being the price before a sale."""
    paid, layout = sources.paid, sources.layout
    if not paid or paid.rejected or paid.value == price:
        return None
    shown = [e for e in sources.amounts if e.value == price and not layout.is_hidden(e.element)]
    beside = [each for each in shown if replaces(paid, each)]
    if any(not each.rejected for each in shown):
        is_floor = all(vocabulary.FROM.search(each.before) for each in shown if not each.rejected)
        is_later = any(each.position > paid.position for each in beside)
        if is_floor and is_later and paid.value > price and not paid.before:
            return "the page shows it as a starting price"
        return None
    kinds = ABOVE_THE_PRICE if paid.value < price else BELOW_THE_PRICE
    if price / 10 < paid.value < price * 2:
        near = (each for each in shown if abs(each.position - paid.position) <= BESIDE)
        names = map(class_names_of, layout.own_ancestors(paid.element)[:3])
        is_named = PAID_NAME.search(" ".join(names))
        is_doubtful = is_qualified(paid) and not (is_named or may_be_gross_of(paid.value, price))
        if reason := shown_as(beside if is_doubtful else near, kinds):
            return reason
    is_per_unit = all(e.rejected == "unit price" and e.position >= paid.position for e in shown)
    if shown and is_per_unit and paid.sign and _is_plainly_the_price(sources, paid):
        return shown_as(shown, {"unit price"})
    if any(each.rejected not in _NOT_THIS_ARTICLE for each in shown):
        return None
    return _unseen_price_rejection(sources, offer, price, paid, is_elsewhere=bool(shown))


def _unseen_price_rejection(
    sources: Sources, offer: Offer, price: Decimal, paid: Amount, *, is_elsewhere: bool
) -> str | None:
    """Return why the page's price beats a marked-up one that it does not show for this article."""
    layout = sources.layout
    currency = read_currency(paid.sign, layout.document.host, layout.document.language)
    if not paid.sign or (offer.currency and currency and currency != offer.currency):
        return None
    if may_be_gross_of(paid.value, price) and (offer.net_price or says_gross(paid.words)):
        return "the page shows it with VAT"
    rate = standard_rate(layout.document.host, layout.document.language, currency)
    is_gross = may_be_gross_of(price, paid.value) or is_rounded_gross_of(price, paid.value, rate)
    if paid.is_net and is_gross:
        return None
    if not (is_elsewhere or price not in _numbers_around(sources, paid)):
        return None
    beside = layout.texts[max(paid.position - 1, layout.heading_position + 1) : paid.position + 2]
    if any(_BY_THE_METRE.search(each) for each in beside if len(each) < 60):
        return None
    around = layout.texts[max(paid.position - 3, 0) : paid.position + 4]
    is_another = _is_another_price(paid.value, price, around) and not _is_total(paid, price, around)
    return "the page shows another" if is_another and _is_plainly_the_price(sources, paid) else None


def _numbers_around(sources: Sources, paid: Amount) -> set[Decimal]:
    """Return the numbers in the visible text around the price, whether or not they have a sign."""
    layout = sources.layout
    start = max(min(paid.position, layout.heading_position) - BESIDE, 0)
    end = min(max(paid.position, layout.heading_position) + 4 * BESIDE, len(layout.texts))
    places = (at for at in range(start, end) if (layout.name or "|") not in layout.texts[at])
    shown = (at for at in places if not layout.is_hidden(layout.owner(at)))
    return shown_numbers(" | ".join(layout.texts[at][:200] for at in shown))


def _is_plainly_the_price(sources: Sources, paid: Amount) -> bool:
    """Return whether an amount looks like a price in every way, and has no close rival."""
    rivals = (e for e in sources.amounts if not e.rejected and e.value != paid.value)
    names = " ".join(map(class_names_of, sources.layout.own_ancestors(paid.element)[:4]))
    return (
        paid.score >= PLAIN_PRICE
        and not _NOT_ONE_ARTICLE.search(names)
        and not (paid.in_list or is_qualified(paid) or vocabulary.FROM.search(paid.before))
        and not sources.layout.is_hidden(paid.element)
        and all(each.score < paid.score - 1.5 for each in rivals)
    )


def _is_another_price(shown: Decimal, marked_up: Decimal, around: list[str]) -> bool:
    """Return whether `shown` may be a sale's or a variant's price, and is no misreading.

    An amount is misread when its cents are lost, or are taken for whole units. A far lower one
    may be an instalment, unless the texts `around` it state that discount.
    """
    if shown < marked_up / 3:
        return is_stated_discount(shown, marked_up, around)
    return shown < marked_up * 50 and shown not in (int(marked_up), marked_up * 10)


def _is_total(paid: Amount, marked_up: Decimal, around: list[str]) -> bool:
    """Return whether an amount is the marked-up price times a quantity that stands near it."""
    quantity, rest = divmod(paid.value, marked_up)
    return not rest and quantity in shown_numbers(" | ".join(each[:200] for each in around))


def _stock_rejection(sources: Sources, offer: Offer) -> str | None:
    """Return a reason if markup has the product in stock, and the page is plainly sold out."""
    layout = sources.layout
    if offer.availability in UNAVAILABLE or layout.heading is None:
        return None
    after = layout.texts[layout.heading_position + 1 : layout.heading_position + _STOCK_REACH]
    if not vocabulary.SOLD_OUT.search(" | ".join(each for each in after if len(each) < 40).lower()):
        return None
    stated = stated_stock(layout)
    if not stated or stated.value not in UNAVAILABLE or stated.element is None:
        return None
    chain = layout.own_ancestors(stated.element)[:2]
    buttons = [layout.own_ancestors(each)[:2] for each in layout.buy_buttons.values()]
    disabled = [any("disabled" in each.attrib for each in button) for button in buttons]
    # A branch or a size may be sold out while the product is not, so the words alone do not count.
    is_marked = any(
        "disabled" in each.attrib or each.tag == "button" or "stock" in class_names_of(each)
        for each in chain
    )
    is_alone = not any(vocabulary.IN_STOCK.fullmatch(each.lower()) for each in after)
    is_near = sources.paid and abs(layout.position(stated.element) - sources.paid.position) <= 3
    if all(disabled) and is_alone and (disabled or is_marked or is_near):
        return "the page shows it as sold out"
    return None
