"""Whether a new name under an old code is the same article reworded, or other goods.

Shops make a new product by editing an old one, which keeps its address and its SKU. They also
rename and translate products. No single sign tells the two apart, so several are counted.
"""

import re

from shopsift.dedup.offers.identifiers import differ
from shopsift.dedup.offers.sightings import Alias, KnownOffers, Sighting, price_ratio
from shopsift.dedup.products.parsing.name_similarity import colours_in, could_be_renamed, numbers_in
from shopsift.dedup.products.parsing.quantities import AMOUNTS, PACK, take_quantities
from shopsift.dedup.products.parsing.transliteration import plain
from shopsift.dedup.products.parsing.variant_words import marker_of

_SIGNS_NEEDED = 2
# An equal price counts as a sign. A change by more than each of these factors cancels one.
_PRICE_STEPS = (1.5, 2.5, 5)
# A word that replaces another may be a synonym or another brand. It is taken for a synonym if the
# price changes by no more than this factor, or if the names share this much of their words.
_STEADY_PRICE, _MOST_WORDS = 1.2, 0.75
_STEM = 5


def is_same_article(offer_id: str, old: Alias, sighting: Sighting, known: KnownOffers) -> bool:
    """Compare a sighting with an alias of an offer that has its SKU or its GTIN."""
    new = sighting.alias
    if could_be_renamed(old.name, new.name):
        return True
    scripts = {_is_cyrillic(each.name) for each in (old, new)}
    is_translated = differ(old.language, new.language) or len(scripts) > 1
    if _name_siblings(old.name, new.name, is_translated=is_translated):
        return False
    shared, replaced = _compare_words(old.name, new.name)
    ours, theirs = sorted(numbers_in(old.name)), sorted(numbers_in(new.name))
    ratio = price_ratio(known.last_price(offer_id), sighting.price)
    has_synonym = replaced == 1 and (ratio or 1) <= _STEADY_PRICE
    signs = [
        shared > 0 and (is_translated or has_synonym or shared >= _MOST_WORDS),
        shared == 1,
        is_translated,
        ratio == 1,
        ours == theirs and _has_telling_numbers(old.name),
        *(getattr(old, f) and getattr(old, f) == getattr(new, f) for f in ("key", "gtin", "image")),
    ]
    doubts = [
        not shared and bool(ours) != bool(theirs),
        _lacks_brand(old.name, new.name),
        _lacks_brand(new.name, old.name),
        *((ratio or 1) > step for step in _PRICE_STEPS),
    ]
    return sum(map(bool, signs)) - sum(doubts) >= _SIGNS_NEEDED


def _name_siblings(one: str, other: str, *, is_translated: bool) -> bool:
    """Return whether two names give another size, model number, colour or edition."""
    (ours, our_sizes), (theirs, their_sizes) = (take_quantities(plain(n)) for n in (one, other))
    if {size.unit for size in our_sizes - their_sizes} & {s.unit for s in their_sizes - our_sizes}:
        return True
    is_multipack = {any(s.unit == PACK for s in each) for each in (our_sizes, their_sizes)}
    for unit in AMOUNTS if len(is_multipack) > 1 else ():
        # "6 x 0,5 l" has a bottle's amount too, so the packs' whole amounts are compared.
        amounts = [[s.amount for s in each if s.unit == unit] for each in (our_sizes, their_sizes)]
        if all(amounts) and max(amounts[0]) != max(amounts[1]):
            return True
    if our_sizes != their_sizes:
        # A unit may be unknown in one of the two spellings, so the bare numbers decide.
        ours, theirs = one, other
    for left, right in (
        (set(numbers_in(ours)), set(numbers_in(theirs))),
        (set(colours_in(one)), set(colours_in(other))),
    ):
        if left - right and right - left:
            return True
    markers = [{marker_of(word) for word in plain(name).split()} - {None} for name in (one, other)]
    # The markers are not known in every language.
    return markers[0] != markers[1] and not is_translated


def _has_telling_numbers(name: str) -> bool:
    """Return whether a name has a model number or dimensions. Many goods share a pack's size."""
    rest, _ = take_quantities(plain(name))
    return bool(re.search(r"\d", rest) or re.search(r"\d [xх] \d.* (?:[mc]m|[мс]м)\b", name))


def _lacks_brand(one: str, other: str) -> bool:
    """Return whether the other name has Latin words, but none of those in a Cyrillic name.

    In a Cyrillic name these are the brand and the model, which no rewording or translation changes.
    """
    ours, theirs = (" ".join(re.findall(r"\b[a-zà-ž]{3,}\b", name)) for name in (one, other))
    return _is_cyrillic(one) and bool(ours and theirs) and not _compare_words(ours, plain(other))[0]


def _is_cyrillic(name: str) -> bool:
    return bool(re.search("[а-я]", name))


def _compare_words(one: str, other: str) -> tuple[float, int]:
    """Return the share of a name's words that the other has in some form, and how many it lacks.

    Each figure is that of the name for which it is better.
    """
    ours, theirs = (re.findall(r"[^\W\d_]{3,}", plain(name)) for name in (one, other))
    found = [
        [any(_are_forms(word, each) for each in others) for word in words]
        for words, others in ((ours, theirs), (theirs, ours))
    ]
    share = max(sum(each) / max(len(each), 1) for each in found)
    return share, min(each.count(False) for each in found)


def _are_forms(one: str, other: str) -> bool:
    """Return whether two words have one stem, or one is part of the other, as of a compound."""
    shorter, longer = sorted((one, other), key=len)
    is_part = len(shorter) >= _STEM - 1 and shorter in longer
    return is_part or one[:_STEM] == other[:_STEM]
