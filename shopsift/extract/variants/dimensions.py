"""Tells a choice of size, colour or pack from a choice of delivery, warranty or gift wrapping."""

import re

from shopsift.dedup.products.parsing.name_similarity import colours_in
from shopsift.extract.heuristics.vocabulary import pattern
from shopsift.extract.variants.controls import UNNAMED, Control

SIZE = pattern("""
    size, suurus*, размер*, розмір, koko, izmērs, dydis, storlek, størrelse, größe, taille, talla,
    tamanho, taglia, maat, rozmiar, velikost, veľkosť, veličina, méret, mărime, 尺码, 尺寸
""")
COLOUR = pattern("""
    color, colour, värv, värvus, цвет, колір, väri, krāsa, spalva, färg, farge, farve, farbe,
    couleur, cor, colore, kleur, kolor, barva, farba, boja, szín, culoare, 颜色
""")
_OTHER = pattern("""
    variant, variants, variante, weight, volume, capacity, length, flavour, flavor, pack, material,
    maht, kaal, pikkus, mõõt, mõõdud, maitse, pakend, materjal, вариант, вес, объем, объём, длина,
    вкус, фасовка, материал, gewicht, inhalt, poids, peso, waga, pojemność, objem, hmotnost, 规格
""")
_AMOUNT = re.compile(
    r"\d ?(?:[kmc]?[glm]|oz|lbs?|[gt]b|[км]?[глм]|см|гб)\b"
    r"|\d ?[x×] ?\d|\d ?(?:克|千克|升|毫升)",
    re.IGNORECASE,
)
_PIECES = re.compile(r"\d ?(?:tk|pcs|ks|szt|gab|vnt|kos|kom|st|шт)\b", re.IGNORECASE)
GARMENT_SIZE = re.compile(r"(?i)\d?x*[sl]|m|(?:(?:extra|x+)[ -]?)?(?:small|large)|medium")


def are_amounts(texts: list[str]) -> bool:
    """Return whether the choices are weights, volumes or measures, which seldom cost the same."""
    return all(map(_AMOUNT.search, texts))


def is_dimension(control: Control, texts: list[str]) -> bool:
    """Return whether a control chooses the article itself. `texts` are its choices' names."""
    label = "" if control.label == UNNAMED else control.label.lower()
    return (
        any(words.search(label) for words in (SIZE, COLOUR, _OTHER))
        or are_amounts(texts)
        or all(map(_PIECES.search, texts))
        or all(map(GARMENT_SIZE.fullmatch, texts))
        or all(map(colours_in, texts))
    )
