"""Transliteration and case folding, which give names in Latin and Cyrillic one spelling."""

import re
import unicodedata

_CYRILLIC = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяіїє"
_LATIN = "a b v g d e e z z i i k l m n o p r s t u f h ts ch s s  i  e ju ja i i e"
_TRANSLITERATED = str.maketrans(
    dict(zip(_CYRILLIC, _LATIN.split(" "), strict=True))
    | {"ß": "ss", "ø": "o", "æ": "ae", "ł": "l", "×": "x", "−": "-", "–": "-", "—": "-"}
    | {"”": '"', "″": '"', "’": "", "'": "", "`": "", "´": ""}
)
_LOOKALIKES = str.maketrans("АВЕКМНОРСТУХаеорсух", "ABEKMHOPCTYXaeopcyx")
_HAS_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
# Shops glue words of the two alphabets together, and type either's letters in the other's words.
_GLUED = re.compile(
    r"(?<=[а-яё]{3})(?=[a-z]{3})|(?<=[a-z]{3})(?=[а-яё]{3})|(?-i:(?<=[а-яё]{3})(?=[А-ЯЁA-Z]))",
    re.IGNORECASE,
)
_LOOKS_LATIN = re.compile(
    r"\b(?:(?=\w*[A-Za-z])[\dA-Za-zАВЕКМНОРСТУХаеорсух]+|[АВЕКМНОРСТУХ]+(?=-?\d))(?![^\W\d])"
)
_LOOKS_CYRILLIC = re.compile(r"\b[cC](?=[а-яё]{3})")
_MARKS = re.compile("[\u0300-\u036f™®©]")
_ABBREVIATIONS = {
    "pdl": "pudel", "pud": "pudel", "prk": "purk", "kpn": "kaitstud paritolunimetusega",
    "kgt": "kaitstud geograafilise tahisega", "alkovaba": "alkoholivaba", "kt": "kartong",
    "lv": "laktoosivaba", "gv": "gluteenivaba", "oko": "mahe",
    "b/u": "used", "d/": "dlja", "b/": "bez", "sr-vo": "sredstvo", "w/": "with", "w/o": "without",
    "upg": "upgrade", "upgr": "upgrade", "dlx": "deluxe",
    "win": "windows", "std": "standard", "ed": "edition", "&": "and",
    "ultra hd": "uhd", "alk.vaba": "alkoholivaba", "lakt.vaba": "laktoosivaba",
    "lakt.v": "laktoosivaba", "glut.vaba": "gluteenivaba", "suhkruv.": "suhkruvaba",
    "sugar free": "sugarfree", "sugar-free": "sugarfree", "bez sahara": "sugarfree",
    "digital edition": "digitaledition", "digital version": "digitaledition",
    "jewel case": "jewelcase", "e-raamat": "ebook", "e-book": "ebook",
    "eau de parfum": "edp", "eau de toilette": "edt",
}  # fmt: skip
_ABBREVIATION = re.compile(
    r"(?<![\w/-])(?:{})".format(
        "|".join(
            re.escape(short) + ("" if short.endswith("/") else r"(?![\w-])")
            for short in sorted(_ABBREVIATIONS, key=len, reverse=True)
        )
    )
)


def plain(text: str) -> str:
    """Return the text in lower-case Latin letters without diacritics, keeping its punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _MARKS.sub("", unicodedata.normalize("NFC", text)))
        if _HAS_CYRILLIC.search(text):
            text = _LOOKS_CYRILLIC.sub("с", _GLUED.sub(" ", text))
            text = _LOOKS_LATIN.sub(lambda word: word[0].translate(_LOOKALIKES), text)
    text = text.casefold().translate(_TRANSLITERATED)
    return text if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFD", text))


def expand_abbreviations(text: str) -> str:
    """Write out the usual Estonian, Russian and English abbreviations in a `plain` text."""
    # Only a final "digital" names an edition. Elsewhere it is a kind of camera or of scales.
    text += " edition" * text.endswith(" digital")
    return _ABBREVIATION.sub(lambda short: f" {_ABBREVIATIONS[short[0]]} ", text)
