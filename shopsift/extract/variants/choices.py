"""Reads what each choice of a list or of radio buttons says: its name, price, code and stock."""

import re
from decimal import Decimal
from typing import NamedTuple

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.labelled_values import stock_in
from shopsift.extract.heuristics.tax_words import find_net
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.values.prices import MONEY, read_amount
from shopsift.extract.values.text import clean, is_struck_through, text_of
from shopsift.extract.variants.controls import Choice, Control
from shopsift.extract.variants.dimensions import kind_of
from shopsift.extract.variants.variant import Variant, as_price, stock

_EDGES = " -–—:,/|=+*"
# A dash with a space after it only divides the name from the price.
_SIGN_BEFORE = re.compile(r"(?:\+ ?|(?<=\()[-−] ?|(?<= )[-−])$")
_PARTS = re.compile(r"\s[-–—|]\s|[()\[\]]|,\s")
_THOUSANDS = re.compile(r"(\d{1,3}) ([1-9]\d\d(?!\d).*)")
_PER = re.compile(r"(?i)\*? ?(?:/|per )\s?[^\W\d]+")
_ASKS_TO_CHOOSE = vocabulary.pattern("vali*, выб*, choose, select, please, wähle*, valitse")
_PROMPT_MARKS = re.compile(r"^[-–—.]{2}|(?:[-–—.]{2}|[…?:])$|^[-–—] .* [-–—]$")


class Reading(NamedTuple):
    """A choice as a variant, with what it adds to the product's price if it says so."""

    name: str
    variant: Variant
    choice: Choice
    surcharge: Decimal | None
    # These are the words, such as "/month", that make the amount a rate.
    per: str


def readings_of(control: Control, shown: Decimal | None, language: str | None) -> list[Reading]:
    """Return what a control's choices say, without a prompt. `shown` is the page's price."""
    whole, split = (
        _without_prompt(
            [_read(each, control.label, language, splits=splits) for each in control.choices],
            control,
        )
        for splits in (False, True)
    )
    # In "44 139,00 €", only the other choices and the shown price tell a size from thousands.
    is_split = shown and _fit(split, shown) and not _fit(whole, shown)
    return _priced_by_attribute(split if is_split else whole, shown)


def name_of(choice: Choice) -> str:
    return _read(choice, "", None).name


def are_distinct(readings: list[Reading]) -> bool:
    return len({each.name for each in readings} - {""}) == len(readings) > 1


def _fit(readings: list[Reading], shown: Decimal) -> bool:
    return are_distinct(readings) and any(each.variant.price == shown for each in readings)


def _read(choice: Choice, label: str, language: str | None, *, splits: bool = False) -> Reading:
    text, element = choice.text, choice.element
    struck = [clean(text_of(each)) for each in choice.label.iter() if is_struck_through(each)]
    for each in struck:
        text = text.replace(each, "", 1)
    text = MONEY.sub(lambda money: _apart_from_name(money, choice, splits=splits), text)
    amounts = [m for m in MONEY.finditer(text) if not vocabulary.PER_UNIT.match(text[m.end() :])]
    price = surcharge = None
    name, after = text, ""
    if amounts:
        before, after = text[: amounts[0].start()], text[amounts[0].end() :]
        # Two amounts that nothing tells apart may be with and without tax, or before and now.
        price = read_amount(amounts[0][0], language=language) if len(amounts) == 1 else None
        if sign := _SIGN_BEFORE.search(before):
            price, surcharge = None, price and (price if "+" in sign[0] else -price)
        if not re.search("[1-9]", amounts[0][0]):
            surcharge = Decimal(0)
        name = before.rstrip(_EDGES + "([−") or after.lstrip(_EDGES + ")]")
    states = {part: state for part in _PARTS.split(text) if (state := stock_in(part))}
    for part in states:
        name = re.sub(rf"[(\[]?{re.escape(part)}[)\]]?", "", name)
    availability = next(iter(states.values()), None)
    if (count := element.get("data-stock", element.get("data-quantity", ""))).isdecimal():
        availability = stock(bool(count.strip("0")))
    elif "disabled" in element.attrib:
        availability = "OutOfStock"
    name = name.strip(_EDGES)
    variant = Variant(
        {label: name},
        price=price,
        regular_price=read_amount(struck[0], language=language) if struck else None,
        sku=read_code(clean(element.get("data-sku") or element.get("data-code", ""))),
        gtin=read_gtin(element.get("data-ean") or element.get("data-gtin", "")),
        availability=availability,
        is_chosen=choice.is_chosen,
        price_text=amounts[0][0] if amounts else "",
        is_net=bool(find_net(after.lower())),
    )
    per = None if stock_in(after) else _PER.match(after)
    return Reading(name, variant, choice, surcharge, per[0].lower() if per else "")


def _apart_from_name(money: re.Match[str], choice: Choice, *, splits: bool) -> str:
    """Return an amount with a bar after its first digits, if those are the end of the name."""
    if not (parts := _THOUSANDS.fullmatch(money[0])):
        return money[0]
    is_measure = re.search(r"\d ?[x×] ?$", money.string[: money.start()])
    has_own_element = any(clean(text_of(each)) == parts[2] for each in choice.label.iter())
    return f"{parts[1]} | {parts[2]}" if splits or is_measure or has_own_element else money[0]


def _priced_by_attribute(readings: list[Reading], shown: Decimal | None) -> list[Reading]:
    """Take prices from `data-price`, if the shown price tells whether they are units or cents."""
    if not shown or any(each.variant.price or each.surcharge for each in readings):
        return readings
    prices = [as_price(each.choice.element.get("data-price")) for each in readings]
    unit = next((each for each in (1, 100) if shown * each in prices), None)
    return [
        each._replace(variant=each.variant._replace(price=price / unit)) if unit and price else each
        for each, price in zip(readings, prices, strict=True)
    ]


def _without_prompt(readings: list[Reading], control: Control) -> list[Reading]:
    """Return the choices without a first one that only asks the visitor to choose."""
    first, *others = readings
    if first.variant.price or first.variant.sku or first.surcharge:
        return readings
    name, attributes = first.name.lower(), first.choice.element.attrib
    if first.name == control.label or _ASKS_TO_CHOOSE.search(name):
        return others
    if kind_of([first.name]) or re.search(r"\d", name):
        return readings
    # A prompt may have the label's word in another case, with another ending.
    stems = [word[: max(len(word) - 2, 3)] for word in re.findall(r"\w{4,}", control.label.lower())]
    repeats_label = any(
        stem in name and not any(stem in each.name.lower() for each in others) for stem in stems
    )
    # Values that count the choices from 0 go on with 1.
    has_no_value = first.choice.value == "0" and others[0].choice.value != "1"
    is_barred = "disabled" in attributes and ("selected" in attributes or "value" not in attributes)
    is_odd = kind_of([each.name for each in others]) not in (None, "colour")
    is_prompt = (
        _PROMPT_MARKS.search(first.choice.text)
        or has_no_value
        or all(each.variant.price for each in others)
        or (is_odd and (repeats_label or is_barred or first.choice.value == "0"))
    )
    return others if is_prompt else readings
