"""Tells a choice of size, colour or pack from a choice of delivery, warranty or gift wrapping."""

import re
from collections.abc import Callable

from shopsift.dedup.products.parsing.name_similarity import colours_in
from shopsift.extract.heuristics.vocabulary import SIZE, pattern
from shopsift.extract.values.codes import read_condition
from shopsift.extract.variants.controls import UNNAMED, Control

COLOUR = pattern("""
    color, colour, värv, värvus, цвет, колір, väri, krāsa, spalva, färg, farge, farve, farbe,
    couleur, cor, colore, kleur, kolor, barva, farba, boja, szín, culoare, 颜色
""")
_QUANTITY = pattern("""
    weight, volume, capacity, length, pack, maht, kaal, pikkus, mõõt, mõõdud, pakend, вес, объем,
    объём, длина, фасовка, gewicht, inhalt, poids, peso, waga, pojemność, objem, hmotnost
""")
_OTHER = pattern("""
    variant, variants, variante, variation, flavour, flavor, scent, material, model, version,
    maitse, lõhn, materjal, mudel, вариант, вкус, аромат, материал, модель, ausführung,
    modell, 规格
""")
_AMOUNT = re.compile(
    r"\d ?(?:[mc]?[glm]|k[gl]|oz|lbs?|[gt]b|м?[глм]|кг|см|гб|gr|гр)\b"
    r"|\d ?(?:gram|kilo|li+t(?:er|r)|ltr|грамм|литр)"
    r"|\d ?[x×] ?\d|\d ?(?:克|千克|升|毫升)",
    re.IGNORECASE,
)
_PIECES = re.compile(
    r"\d[ -]?(?:pa[ck]k|tk|pcs|kpl|ks|szt|gab|vnt|kos|kom|stk?|stück|шт)\b",
    re.IGNORECASE,
)
_GARMENT = r"(?:\d?x*[sl]|m|(?:(?:extra|x+)[ -]?)?(?:small|large)|medium)"
GARMENT_SIZE = re.compile(rf"(?i){_GARMENT}(?:[/-]{_GARMENT})?")
_KINDS: dict[str, Callable[[str], object]] = {
    "amount": _AMOUNT.search,
    "pieces": _PIECES.search,
    "size": GARMENT_SIZE.fullmatch,
    "number": re.compile(r"\d+(?:[.,]5)?").fullmatch,
    "colour": colours_in,
}


def are_amounts(texts: list[str]) -> bool:
    """Return whether the choices are weights, volumes or measures, which seldom cost the same."""
    return all(map(_AMOUNT.search, texts))


def kind_of(texts: list[str]) -> str | None:
    """Return what the choices' names all are, if that shows without a label."""
    return next((kind for kind, is_one in _KINDS.items() if all(map(is_one, texts))), None)


def is_quantity(control: Control, texts: list[str]) -> bool:
    """Return whether a control chooses how much of the goods the article holds."""
    is_named = _QUANTITY.search(control.label.lower())
    # The number of pieces alone may be how many the visitor orders, each at the shown price.
    is_pack = kind_of(texts) == "pieces" and not re.match(r"1\D", texts[0])
    return bool(is_named or is_pack or sum(map(bool, map(_AMOUNT.search, texts))) > 1)


def is_dimension(control: Control, texts: list[str]) -> bool:
    """Return whether a control chooses the article itself. `texts` are its choices' names."""
    label = "" if control.label == UNNAMED else control.label.lower()
    names = f"{label} {control.name.lower()}"
    return (
        any(words.search(names) for words in (SIZE, COLOUR, _QUANTITY, _OTHER))
        or kind_of(texts) not in (None, "number")
        or is_quantity(control, texts)
        or len(set(map(read_condition, texts)) - {None}) > 1
    )
