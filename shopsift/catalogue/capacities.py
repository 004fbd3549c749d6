"""Tells a vessel's or an appliance's capacity from the litres of something that is sold by volume.

A doubtful name is taken for a vessel's, since no unit price is better than a wrong one.
"""

import re
from collections.abc import Iterable

from shopsift.dedup.products.parsing.quantities import Quantity

# An oil's grade, such as 20W-50, reads as fewer watts than this.
_MIN_WATTS = 100
# An Estonian compound ends in what the thing is, so these match the end of a word.
_ESTONIAN_HEADS = """keetja kann pott pann kastrul katel termos kruus tass kauss vaas karahvin masin
    ahi kapp külmik boiler blender mikser fritüür imeja niisuti seljakott prügikott korv
    paak akvaarium bassein"""
_WORDS = """kettle teapot pot pan saucepan casserole thermos mug bowl jug vase machine maker
    cooker oven microwave fridge refrigerator freezer fryer humidifier suitcase backpack tank
    электрочайник чайник кастрюля сковорода сотейник казан термос термокружка кружка чашка миска
    кувшин ваза графин горшок машина кофеварка кофемашина мультиварка печь холодильник морозильник
    водонагреватель блендер миксер фритюрница пылесос увлажнитель чемодан рюкзак бак аквариум"""
# Drinks and paints come in these, so they are the goods only as a name's first word.
_PACKAGING = """pudel purk ämber kanister klaas pokaal tops karp kast kott kohver nõu
    bottle flask jar bucket glass cup box bag
    бутылка банка ведро канистра стакан бокал контейнер пакет пакеты мешок мешки"""


def _any_of(words: str) -> str:
    return "|".join(words.split())


_VESSEL = re.compile(
    rf"(?:{_any_of(_ESTONIAN_HEADS)}|\b(?:{_any_of(_WORDS)})|^\w*(?:{_any_of(_PACKAGING)}))\b",
    re.IGNORECASE,
)


def has_capacity(name: str, quantities: Iterable[Quantity]) -> bool:
    """Return whether the volume in a name says how much the thing holds."""
    is_powered = any(each.unit == "w" and each.amount >= _MIN_WATTS for each in quantities)
    return is_powered or bool(_VESSEL.search(name))
