"""The names of the months, as the names of files have them."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from babel.dates import get_month_names

# Loading every locale would take seconds, and would make months of many shops' names.
_LANGUAGES = """be bg ca cs da de el en es et fi fr hr hu is it lt lv nl no pl pt ro ru sk sl
    sr_Latn sv tr uk"""
# These are the short and inflected forms in English, Estonian and Russian, a line for each month.
_FORMS = """jan|jaan(?:uari)?|янв(?:аре)?
    feb|veebr?(?:uari)?|февр?(?:але)?
    mar|m[äa]rtsi|мар(?:те)?
    apr|aprilli|апр(?:еле)?
    мае
    jun|июне
    jul|июле
    aug|augusti|авг(?:усте)?
    sept?|septembri|сент?(?:ябре)?
    oct|okt|oktoobri|окт(?:ябре)?
    nov|novembri|нояб?(?:ре)?
    dec|dets|detsembri|дек(?:абре)?""".split()  # noqa: SIM905


@cache
def _full_names() -> dict[str, set[int]]:
    """Map each name in CLDR, with and without its diacritics, to the months that it may mean."""
    found = defaultdict(set)
    for language in _LANGUAGES.split():
        for context in ("format", "stand-alone"):
            for number, name in get_month_names("wide", context, language).items():
                word = name.lower().split()[-1]
                bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
                found[word].add(number)
                found[bare].add(number)
    return dict(found)


def month_pattern() -> str:
    """Return a regular expression for the name of any month, in lower case."""
    return "|".join([*_FORMS, *map(re.escape, _full_names())])


def months_named(word: str) -> set[int]:
    """Return the months that a word may mean. `listopad` is November, but October in Croatia."""
    forms = enumerate(_FORMS, start=1)
    short = {number for number, form in forms if re.fullmatch(form, word, re.IGNORECASE)}
    return short or _full_names().get(word.lower(), set())
