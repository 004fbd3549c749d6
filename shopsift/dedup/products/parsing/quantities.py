"""Parsing the amounts, pack counts and sizes in a name into one unit for each dimension."""

import re
from functools import lru_cache
from math import prod
from typing import NamedTuple


class Quantity(NamedTuple):
    unit: str
    amount: float

    def __str__(self) -> str:
        return f"{self.amount:.10g}{self.unit}"

    @property
    def term(self) -> str:
        """The quantity as a term of a name. Shops round 31.25 g as they like, so terms do too."""
        return _term_of(*self)

    def in_words(self) -> str:
        """Return the quantity as a user would write it, such as "1.5l" or "XL"."""
        if self.unit == SIZE:
            # A size in letters is stored as a negative index: -1 is XXS, -2 is XS, and so on.
            number = f"{self.amount:g}"
            return _LETTER_SIZES[-1 - int(self.amount)].upper() if self.amount < 0 else number
        if self.amount >= 1000 and self.unit in _THOUSANDS:
            return f"{self.amount / 1000:.10g}{_THOUSANDS[self.unit]}"
        return str(self)


PACK, SIZE = "pcs", "size"
AMOUNTS = ("g", "ml")
# For each base unit, this maps patterns of `plain` spellings to their size in that unit.
_UNITS: dict[str, dict[str, float]] = {
    "g": {"g|gr|grams?|gramm|grammi": 1, "kg": 1000, "mg": 0.001, "oz": 28.35, "lbs?": 453.6},
    "ml": {"ml": 1, "cl": 10, "dl": 100, "l|ltr|litre?s?|liters?|liitrit?|litra|litrov": 1000},
    "mm": {"mm": 1, "cm|sm": 10, "m|meters?|metres?|meetrit": 1000},
    "in": {'"|inch|inches|zoll|tolli?|djuim[a-z]*': 1},
    "ft": {"ft|feet|foot": 1},
    "gb": {"mb": 0.001, "gb": 1, "tb": 1000},
    "mhz": {"mhz|mgts": 1, "ghz|ggts": 1000},
    "w": {"w|watts?|vt": 1, "kw|kvt": 1000},
    "v": {"v|volts?": 1},
    "mah": {"mah|mach": 1, "ah": 1000},
    "mp": {"mp|mpx|megapixels?": 1},
    "rpm": {"rpm": 1},
    "%": {r"% ?vol|%": 1},
    PACK: {"tk|tukki|st|stuk|pcs|pc|pieces?|packs?|pk|pakk|paki|count|ct|kpl|gab|vnt": 1},
}
UNITS = (*_UNITS, SIZE)
_THOUSANDS = {"g": "kg", "ml": "l", "mm": "m", "gb": "tb", "mhz": "ghz", "w": "kw"}
_SPELLINGS = [(unit, *each) for unit, spellings in _UNITS.items() for each in spellings.items()]
_UNIT = [(re.compile(pattern), unit, factor) for unit, pattern, factor in _SPELLINGS]
_NUMBER = r"(?:[1-9]\d{0,2}(?:,000)+|[1-9]\d? 000|\d{1,6}(?:[.,]\d{1,4})?)"
_NUMBERS = re.compile(_NUMBER)
_TIMES = r" ?[x*h] ?"
_QUANTITY = re.compile(
    rf"(?=\d)(?<![a-z\d])(?<!\d[.,])(?:(?P<gross>[1-9]\d\d)/(?=\d+ ?g))?"
    rf"(?P<numbers>(?:{_NUMBER}(?: ?tk)?{_TIMES}){{0,2}}{_NUMBER})[ -]?"
    rf"(?P<unit>{'|'.join(pattern for _, pattern, _ in _SPELLINGS)})"
    rf"(?:{_TIMES}(?P<times>\d{{1,3}})(?: ?(?:tk|st|pcs))?(?![.,]\d| ?[cms]?m\b))?(?![a-z\d])"
)
_SPLIT_NUMBER = re.compile(
    r"(?<![a-z\d.,])(\d{1,3}) (\d{1,3}) ?"
    rf"({'|'.join(pattern for unit, pattern, _ in _SPELLINGS if unit != PACK)})(?![a-z\d])"
)
_BARE_KILOGRAMS = re.compile(r"(?<![a-z\d.,])0[.,](\d\d[05])(?![a-z\d]| [a-z]{1,2}\b)")
_NONE = frozenset[Quantity]()
_PACK_OF = re.compile(r"\b(?:(?:pack|set|box|case) of|nabor iz|n(?=\d\d+\b)) ?(\d{1,4})\b")
_LETTER_SIZES = ["xxs", "xs", "s", "m", "l", "xl", "xxl", "xxxl"]
# A lone S, M or L is a size only after the word for it, or as the name's last word.
_SIZE = re.compile(
    r"\b(?:size|suurus|razmer|r-r)[ :.]+(xx?s|[sml]|x{1,3}l|[23]xl|\d{1,3}(?:[.,]5)?)\b"
    r"|(?<= )([sml]|xx?s|xl)\)?$|(?<= )(xx+l|[23]xl)\b"
)
# These read like amounts, but are mobile networks, generations and the like.
_NO_AMOUNT = re.compile(r"[2-5]g|\d*1st|2\.4g|3m|\d{3,}tb|\d+ v|\d{3,} ?\"")
# A shop that uses capitals gives one to the network 5G and the brand 3M, but none to a unit.
_SMALL_UNIT = re.compile(r"(?<![\w.,])([2-5](?=[gг]\b)|3(?=[mм]\b))")
_FRACTION_OF_INCH = re.compile(r'(?<![a-z\d.,/])(?:(\d)[ -])?([1357])/([248]|16) ?"')


def take_quantities(text: str) -> tuple[str, frozenset[Quantity]]:
    """Return a `plain` text without its quantities, and the quantities that were in it."""
    found: set[Quantity] = set()

    def take_amount(match: re.Match[str]) -> str:
        if _NO_AMOUNT.fullmatch(match[0]):
            return match[0]
        unit, factor = _unit_of(match["unit"])
        # Shops sell 1,000 ml and 1,000 kg, and each is one litre or kilogram.
        numbers = match["numbers"].replace(",", ".") if factor == 1000 else match["numbers"]
        *counts, amount = map(_number, _NUMBERS.findall(numbers))
        counts += [float(match["times"])] if match["times"] else []
        # 40x60 cm is two lengths, but 6x0,33 l is six bottles.
        lengths = counts if unit in ("mm", "in", "ft") else []
        found.update(Quantity(unit, round(each * factor, 3)) for each in (amount, *lengths))
        # "680/360 g" is a jar's weight with and without its brine.
        found.update([Quantity(unit, float(match["gross"]))] if match["gross"] else [])
        if counts and not lengths:
            found.update(Quantity(PACK, count) for count in counts)
            found.add(Quantity(unit, round(amount * factor * prod(counts), 3)))
        return " "

    def take_count(match: re.Match[str]) -> str:
        found.add(Quantity(PACK, float(match[1])))
        return " "

    def take_size(match: re.Match[str]) -> str:
        size = str(match[match.lastindex or 0]).replace("2x", "xx").replace("3x", "xxx")
        lettered = size in _LETTER_SIZES
        found.add(Quantity(SIZE, -1 - _LETTER_SIZES.index(size) if lettered else _number(size)))
        return " "

    text = _FRACTION_OF_INCH.sub(_in_decimals, text) if '"' in text else text
    rest = _PACK_OF.sub(take_count, _QUANTITY.sub(take_amount, text))
    if rest.endswith(text[-2:]) or " " not in text[-3:]:
        rest = _SIZE.sub(take_size, rest)
    return rest, frozenset(found - {Quantity(PACK, 1)})


def stated_units(text: str) -> list[str]:
    """Return the units that a `plain` text spells out, in its order. "6 x 1 l" has only one."""
    found = _QUANTITY.finditer(_PACK_OF.sub(rf"\1 {PACK}", text))
    return [_unit_of(each["unit"])[0] for each in found]


def with_units_apart(name: str) -> str:
    """Write 5g as 5 g in a name as the shop has it, where its case shows that it is an amount."""
    return name if name.islower() else _SMALL_UNIT.sub(r"\1 ", name)


def _in_decimals(fraction: re.Match[str]) -> str:
    whole, numerator, denominator = (int(each or 0) for each in fraction.groups())
    return f'{whole + numerator / denominator:g}"'


def other_readings(text: str) -> frozenset[Quantity]:
    """Return what a `plain` text's quantities are if it has lost a decimal mark or a unit.

    Some feeds turn "1.86m" into "1 86m", and tills write 250 g as "0.250".
    """
    found = {Quantity("g", float(grams)) for grams in _BARE_KILOGRAMS.findall(text)}
    for whole, fraction, spelling in _SPLIT_NUMBER.findall(text):
        unit, factor = _unit_of(spelling)
        numbers = [f"{whole}.{fraction}", *([whole + fraction] if len(fraction) == 3 else [])]
        found.update(Quantity(unit, round(float(each) * factor, 3)) for each in numbers)
    return frozenset(found) if found else _NONE


@lru_cache(maxsize=10_000)
def _term_of(unit: str, amount: float) -> str:
    is_rounded = unit in AMOUNTS and amount >= 20
    return f"={Quantity(unit, round(amount) if is_rounded else amount)}"


@lru_cache(maxsize=1000)
def _unit_of(spelling: str) -> tuple[str, float]:
    return next((unit, factor) for spelt, unit, factor in _UNIT if spelt.fullmatch(spelling))


@lru_cache(maxsize=10_000)
def _number(text: str) -> float:
    return float(re.sub("[, ](?=000)", "", text).replace(",", "."))
