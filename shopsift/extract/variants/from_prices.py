"""Recognises a price that is only the lowest of several, and so is no one article's."""

import re
from decimal import Decimal

from shopsift.extract.heuristics.kinds import ABOVE_THE_PRICE
from shopsift.extract.heuristics.vocabulary import FROM
from shopsift.extract.sources import Sources
from shopsift.extract.values.prices import SIGN, read_amount
from shopsift.extract.values.text import one_line
from shopsift.extract.variants.dimensions import are_amounts
from shopsift.records import Offer

# In other languages, these words for "from" mean something else.
_FROM_BY_LANGUAGE = {"lv": "no", "it": "da"}
_FROM_AFTER = re.compile(r"[\s¤]*(?:起|[~〜～]|-t[óő]l|alkaen\W*$)")
_NUMBER = re.compile(r"\d(?:[\d.,']| (?=\d{3}(?!\d)))*")
# The high end has a currency sign or cents, which "- 14 days" after a price lacks.
_UP_TO = re.compile(
    r"[\s¤]*(?:[-–—~〜～…]|\.\.\.|to|kuni|до|bis)\s*(?=¤|[\d\s.,']+¤|\d+[.,]\d\d)[\s¤]*"
    rf"({_NUMBER.pattern})(?!\d|\s*%)"
)
_PIECES_BEFORE, _PIECES_AFTER = 2, 6
# A range ends within this many characters of a piece. The rest of a description is slow to search.
_LONGEST_AFTER = 120


def is_from_price(offer: Offer, sources: Sources) -> bool:
    """Return whether the page or its markup gives the offer's price as the low end of a range."""
    own = {offer.price, offer.net_price} - {None}
    shown = [each for each in sources.amounts if each.value in own and not each.rejected]
    earlier = {each.value for each in sources.amounts if each.rejected in ABOVE_THE_PRICE}
    earlier |= {offer.regular_price or Decimal(0)}
    for amount in shown[:1]:
        if _stands_as_lowest(amount.value, amount.position, earlier, sources):
            return True
    # One article, known by its barcode and its amount, has a range if several sellers offer it.
    if shown and offer.gtin and are_amounts([offer.name]):
        return False
    # Some themes mark a sale up as a range from the price to the regular price.
    return any(low in own and high not in earlier for low, high in sources.markup.price_ranges())


def _stands_as_lowest(price: Decimal, at: int, earlier: set[Decimal], sources: Sources) -> bool:
    layout, language = sources.layout, sources.document.language
    start = max(
        at - _PIECES_BEFORE, layout.heading_position + 1 if at > layout.heading_position else 0
    )
    # A no-break space after each piece keeps the numbers of two pieces apart.
    after = (one_line(each)[:_LONGEST_AFTER] for each in layout.texts[at : at + _PIECES_AFTER])
    text = SIGN.sub("¤", "\xa0".join([*map(one_line, layout.texts[start:at]), *after]))
    numbers = _NUMBER.finditer(text)
    own = (price, int(price))
    number = next((n for n in numbers if read_amount(n[0], language=language) in own), None)
    if number is None:
        return False
    before = " ".join(text[: number.start()].lower().split()).rstrip(".: ¤")
    if any(FROM.fullmatch(" ".join(before.split()[-count:])) for count in (1, 2, 3)):
        return True
    if before.rpartition(" ")[2] == _FROM_BY_LANGUAGE.get(language or ""):
        return True
    if up_to := _UP_TO.match(text, number.end()):
        high = read_amount(up_to[1], language=language)
        return bool(high and high > price and high not in earlier)
    return _FROM_AFTER.match(text, number.end()) is not None
