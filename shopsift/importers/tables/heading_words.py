"""Splits a heading into its words, compounds and camelCase too, and says what they mean."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

from shopsift.extract.heuristics.tax_words import find_net, without_net
from shopsift.extract.values.prices import SIGN
from shopsift.importers.tables.heading_vocabulary import MEANINGS

MAX_HEADING = 200
# These are the meanings of a word that is not in the vocabulary, and of a currency's sign or code.
UNKNOWN, MONEY = "unknown", "money"
# "Price + VAT" lacks VAT, unless it heads the sum of the two.
PLUS_VAT = "plus vat"
_LONGEST_WORD, _LONGEST_ENDING = 24, 4
# A shorter word is found only alone, or in a compound whose every part is known.
_SHORTEST_HEAD = 4
_SHORT_PARTS = ("km", "ga", "ta", "id", "nr", "no")
_WORD_COST, _ENDING_COST, _UNKNOWN_COST = 5, 3, 25
_CAMEL_CASE = re.compile(
    r"(?<=[a-zа-я])(?<!Mw)(?=[A-ZА-Я])|(?<=[A-ZА-Я]{2})(?=[A-ZА-Я][a-zа-я]{2})"
)
_WORD = re.compile(r"b2b|[mм]2|[^\W\d_]+|[%№]")
_LAST_CURRENCY = re.compile(
    r"[\s,(\[/_]+(?:€|eur|euro|eurot|\$|usd|руб\.?|rub|₽|£|gbp|sek)(?:/\w+)?[)\]]?$", re.I
)
# Headings say "without VAT" in these ways too, for which pages have no use.
_WITHOUT_VAT = re.compile(
    r"(?i)\bw/o\b|\b(?:alv|vat|km) ?0 ?%|(?<![\d.,])0 ?% ?(?:alv|vat|km)\b|\bб/ ?ндс"
    r"|\bo\. ?(?:mwst|ust)|\bei sis\.? alv|\bnav iekļaut\w*"
    r"|\b(?:no|pre|subject to)[ -](?:vat|tax)\b(?! \w)"
)
_PLUS = re.compile(r"(?i)\+|\b(?:pluss?|плюс)\b")
# A price for so many pieces, or in thousands, is not that of one article.
_SCALED = re.compile(r"(?i)(?:\b(?:per|за|je|pro|par|už)|/) ?10{1,3}(?![\d%])|\bтыс\b|\b100 ?tk\b")
# These signs are ordinary words or abbreviations in a heading.
_NO_SIGNS = {"ft", "kn", "rs", "try", "tl"}
_CURRENCY_WORDS = {"eurodes": "EUR", "euroa": "EUR", "eurais": "EUR", "рублях": "руб"}

# A reading of a heading has a cost, of which the lowest wins, and its words' meanings.
_Reading = tuple[int, frozenset[str]]


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.casefold().replace("ł", "l").replace("²", "2"))
    return "".join(each for each in letters if not unicodedata.combining(each))


def _spaced(heading: str) -> str:
    """Return a heading with spaces between its words, and with the rouble's "р." in full."""
    return re.sub(
        r"(?<![\w.])р\b(?![.-]\w)", "руб", _CAMEL_CASE.sub(" ", heading.replace("_", " "))
    )


def plain(heading: object) -> str:
    """Return a heading without its case, spacing, punctuation, diacritics and currency."""
    text = unicodedata.normalize("NFD", _LAST_CURRENCY.sub("", str(heading).strip()).casefold())
    return "".join(each for each in text if each.isalnum())


def currency_in(heading: object) -> str | None:
    """Return the currency that a heading or a title names, such as the "€" of "Hind (€)"."""
    text = _spaced(str(heading)[:MAX_HEADING])
    signs = [each for each in SIGN.findall(text) if each.lower().rstrip(".") not in _NO_SIGNS]
    signs += [sign for word, sign in _CURRENCY_WORDS.items() if word in text.lower()]
    return signs[0] if len({each.lower().rstrip(".") for each in signs}) == 1 else None


@cache
def _vocabulary() -> dict[str, tuple[str, bool]]:
    """Map each word to its meaning, and to whether it may have an ending."""
    return {
        _folded(word.rstrip("*").replace("_", "")): (meaning, word.endswith("*"))
        for meaning, words in MEANINGS.items()
        for word in words.split()
    }


@lru_cache(maxsize=4096)
def meanings_of(heading: str) -> frozenset[str]:
    """Return the meanings of a heading's words: "Jaehind km-ga" has retail, price, vat and with."""
    if len(heading) > MAX_HEADING:
        return frozenset({UNKNOWN})
    text = _spaced(heading)
    text = _WITHOUT_VAT.sub(" without vat ", text)
    others = {"quantity"} if _SCALED.search(text) else set()
    if currency_in(text):
        text = re.sub("(?i)" + "|".join(_CURRENCY_WORDS), " ", SIGN.sub(" ", text))
        others.add(MONEY)
    words = _best_reading(_WORD.findall(_folded(text)))[1]
    if "vat" in words and not is_net(words) and find_net(text.lower()):
        words = _best_reading(_WORD.findall(_folded(without_net(text.lower()))))[1]
        others |= {"vat", "without", *([PLUS_VAT] if _PLUS.search(text) else [])}
    return words | others


def is_net(meanings: frozenset[str]) -> bool:
    """Return whether the words of a heading or a title say that prices lack VAT."""
    return "net" in meanings or meanings >= {"vat", "without"}


def spells_out_net(text: str) -> bool:
    """Return whether a text has a whole phrase such as "without VAT", and not only its words."""
    return bool(find_net(text.lower()) or _WITHOUT_VAT.search(text))


def is_gross(meanings: frozenset[str]) -> bool:
    return not is_net(meanings) and bool(meanings & {"vat", "gross"})


def _best_reading(words: list[str]) -> _Reading:
    """Explain the words by as few known ones as possible, going from the last letter back."""
    text = "".join(words)
    # For each letter, this has where its word starts and ends.
    spans: list[tuple[int, int]] = []
    for word in words:
        spans += [(len(spans), len(spans) + len(word))] * len(word)
    best: dict[int, _Reading] = {len(text): (0, frozenset())}
    # These are the readings whose first word is long enough to be the head of a compound.
    heads: dict[int, _Reading] = {}
    for at in reversed(range(len(text))):
        start, end = spans[at]
        readings = []
        for meaning, stop, after in _words_at(text, at, spans):
            if after in best:
                cost, rest = best[after]
                readings.append(
                    (cost + _WORD_COST + _ENDING_COST * (after - stop), rest | {meaning})
                )
                if stop - at >= _SHORTEST_HEAD:
                    heads[at] = min(heads.get(at, readings[-1]), readings[-1], key=_cost)
        if at == start:
            readings.append((best[end][0] + 2 * _UNKNOWN_COST, best[end][1] | {UNKNOWN}))
            found = (heads[each] for each in range(at + 2, end) if each in heads)
            readings += [(cost + _UNKNOWN_COST, rest | {UNKNOWN}) for cost, rest in found]
        if readings:
            best[at] = min(readings, key=_cost)
    return best[0]


def _words_at(text: str, at: int, spans: list[tuple[int, int]]) -> Iterator[tuple[str, int, int]]:
    """Yield the known words that start at a letter: the meaning, the stem's end and the word's."""
    known, (start, end) = _vocabulary(), spans[at]
    for stop in range(at + 1, min(at + _LONGEST_WORD, len(text)) + 1):
        if (stem := text[at:stop]) not in known:
            continue
        (meaning, has_ending), last = known[stem], spans[stop - 1][1]
        is_whole = at == start and stop == last
        is_part = stop <= end and (len(stem) > 2 or stem in _SHORT_PARTS)
        # A phrase covers whole words, but for an ending.
        if is_whole or is_part or (stop > end and at == start and has_ending and len(stem) > 7):
            yield meaning, stop, stop
            # Inside a compound, an ending is one letter.
            for after in {stop + 1, last} if has_ending and stop < last else ():
                if after - stop <= _LONGEST_ENDING:
                    yield meaning, stop, after


def _cost(reading: _Reading) -> int:
    return reading[0]
