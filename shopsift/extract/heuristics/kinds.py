"""Tells what an amount is from its own words and classes, if it is not the price."""

import re

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.amounts import Amount
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.heuristics.tax_words import find_net, says_gross, without_net
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.values.text import is_struck_through

# These are reasons for rejection, by whether such an amount is higher or lower than the price.
ABOVE_THE_PRICE = {"crossed out", "regular price"}
BELOW_THE_PRICE = {"ex-tax price", "loyalty price"}

PAID_NAME = re.compile(r"final|current|special|sale|sell|\bnew|\bnow|\bour|deal|actual|main|promo")
_STRUCK_NAME = re.compile(r"\bold|(?<![bs])old\b|\bwas\b|strike|line-?through|crossed|previous")
_REGULAR_NAME = re.compile(r"compare|before|\brrp|msrp|list-?price|original|regular")
_NET_NAME = re.compile(
    r"no-?tax|ex(?:cl\w*)?-?(?:tax|vat)|without-?(?:tax|vat)|price-tax\b|\bnett?o?-price"
)
_OTHER_KINDS = {
    kind: (vocabulary.pattern(words), re.compile(class_names))
    for kind, (words, class_names) in vocabulary.OTHER_AMOUNTS.items()
}
_ANY_OTHER_WORDS = vocabulary.pattern(
    ",".join(words for words, _ in vocabulary.OTHER_AMOUNTS.values())
)
_ANY_OTHER_CLASS = re.compile(
    "|".join(class_names for _, class_names in vocabulary.OTHER_AMOUNTS.values())
)
_INCLUDED = re.compile(r"incl|inkl|excl|zzgl|plus|\+ ")
_OWN_NUMBER = re.compile(r"\d")
_TIMES = re.compile(r"\d ?[x×] ?$")
_ONE_UNIT = re.compile(r"\b1 ?(?:kg|l|m|кг|л) ?[=:] ?$")
_PER_PIECE = re.compile(r"\W{0,2}/ ?(?:tk|шт|pcs?)\b")
_PACK = re.compile(r"(?i)\d ?(?:tk|шт|pcs)\b")
# The law has every shop in the EU show its lowest price of the last 30 days.
_THIRTY_DAYS = re.compile(r"(?<![\d.,])30[ -]?(?:d[a-zí]{2}|[tnpz][^\W\d]{2}|дн|ημ)")
_WORD = re.compile(r"[^\W\d]{3,}|[^\W\x00-\u052f]{2}")


def other_kind(amount: Amount, layout: Layout) -> str | None:
    """Return what an amount is if it is not the price, such as "unit price", or else None."""
    chain = layout.own_ancestors(amount.element)[:4]
    names = [class_names_of(each) for each in chain[:3]]
    before, after = amount.before, amount.after + amount.beside
    if any(map(is_struck_through, chain)) or _STRUCK_NAME.search(" ".join(names[:2])):
        return "crossed out"
    per_piece_of_pack = _PER_PIECE.match(after) and _PACK.search(layout.name or "")
    if vocabulary.PER_UNIT.match(after) or _ONE_UNIT.search(before) or per_piece_of_pack:
        return "unit price"
    if before.strip(" (") == "+" or before.lstrip(" (") in ("-", "−"):
        return "surcharge or discount"
    items = (each for each in layout.own_ancestors(amount.element) if each.tag == "li")
    if any("swatch" in class_names_of(each) for each in items):
        return "another variant's"
    if _TIMES.search(before):
        return "instalment"
    if _THIRTY_DAYS.search(before) and vocabulary.PRICE.search(before):
        return "past price"
    if kind := _kind_by_words_or_class(amount, " ".join(names)):
        return kind
    if says_net(amount) or _NET_NAME.search(" ".join(names)):
        return "ex-tax price"
    if _REGULAR_NAME.search(" ".join(names[:2])) or vocabulary.REGULAR.search(before):
        return "regular price"
    return "in a sentence" if len(before) + len(after) > 60 else None


def says_net(amount: Amount) -> bool:
    """Return whether an amount's words say that it lacks VAT."""
    return bool(find_net(amount.words))


def says_card(amount: Amount, layout: Layout) -> bool:
    """Return whether an amount's words, and not just its class, say that it needs a card."""
    word = _OTHER_KINDS["loyalty price"][0].search(_without_asides(amount.words))
    return word is not None and word[0] not in (layout.name or "").lower()


def names_a_card(text: str) -> bool:
    """Return whether a text is a badge such as "With the club card"."""
    words = _OTHER_KINDS["loyalty price"][0]
    return text.count(" ") <= 2 and bool(words.search(_without_asides(text.lower())))


def needs_no_card(amount: Amount) -> bool:
    """Return whether an amount's words say that it is the price without a card."""
    return bool(vocabulary.NO_CARD.search(amount.words))


def is_plain(amount: Amount) -> bool:
    """Return whether an amount has no label, or one that says "price"."""
    label = vocabulary.NO_CARD.sub("", amount.before)
    return not _WORD.search(label) or bool(
        vocabulary.PRICE.search(label) or vocabulary.REGULAR.search(label)
    )


def is_qualified(amount: Amount) -> bool:
    """Return whether an amount has words that we do not know, beside those for "price" and VAT."""
    words = amount.words
    if not _WORD.search(words) or says_gross(words) or says_net(amount) or needs_no_card(amount):
        return False
    label = vocabulary.PRICE.sub("", vocabulary.REGULAR.sub("", amount.before))
    # Any text may follow a price, so it counts only if there is some before the amount too.
    return bool(_WORD.search(label) or (label.strip() and _WORD.search(amount.after)))


def names_a_service(text: str) -> bool:
    """Return whether a text speaks of delivery or of instalments."""
    return any(_OTHER_KINDS[kind][0].search(text) for kind in ("delivery cost", "instalment"))


def _without_asides(text: str) -> str:
    """Return a text without "plus VAT" and "without a card", which name no kind of amount."""
    return text and vocabulary.NO_CARD.sub("", without_net(text))


def _kind_by_words_or_class(amount: Amount, class_names: str) -> str | None:
    """Return the kind in `vocabulary.OTHER_AMOUNTS` that an amount's words or classes name."""
    before, after = _without_asides(amount.before), amount.after
    # "Free delivery" is no charge, but "free delivery over" names a basket's amount.
    if vocabulary.FREE.search(before) and not vocabulary.THRESHOLD.search(before):
        before = ""
    # "Incl. delivery", "33% off" and "0% credit" after a price are not about that amount.
    if (
        _INCLUDED.search(after)
        or vocabulary.FREE.search(after)
        or _OWN_NUMBER.search(after)
        or (after and says_gross(after))
    ):
        after = ""
    beside = "" if _OWN_NUMBER.search(amount.beside) else _without_asides(amount.beside)
    words = f"{before} | {_without_asides(after)}"
    if _ANY_OTHER_WORDS.search(f"{words} | {beside}") or _ANY_OTHER_CLASS.search(class_names):
        for kind, (words_for, names_for) in _OTHER_KINDS.items():
            follows = kind in vocabulary.TRAILING and words_for.search(beside)
            if follows or words_for.search(words) or names_for.search(class_names):
                return kind
    return None
