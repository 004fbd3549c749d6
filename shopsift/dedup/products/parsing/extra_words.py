"""The words that one name has and another lacks, judged without any knowledge of the store."""

import re
from itertools import pairwise

from shopsift.dedup.offers.identifiers import HasPrice, price_ratio
from shopsift.dedup.products.parsing.attributes import is_comitative
from shopsift.dedup.products.parsing.conflicts import shared_codes
from shopsift.dedup.products.parsing.sounds import consonants_of, sound_of
from shopsift.dedup.products.parsing.term_matching import (
    is_spelt_in,
    partly_matched_words,
    unmatched_terms,
)
from shopsift.dedup.products.parsing.title import ParsedTitle, TermKind, kind_of
from shopsift.dedup.products.parsing.variant_words import ACCESSORIES, marker_of

# A lower-case word of up to this many letters, such as "ja" or "для", only joins other words.
_LONGEST_PARTICLE = 2
# A shared code of this length names the product, however else two names are worded.
SHORTEST_MODEL_CODE = 5
_SUFFIX_LENGTHS = (2, 3)
PARTICLES = ("and", "the", "for", "with", "dlja", "ning")
# Beyond the first of these price ratios, any extra word is taken to name another article. The
# second is enough for a word that counts or packs pieces, or that names an accessory.
_RATIO_OF_ANOTHER_ARTICLE, RATIO_OF_A_PACK = 2.5, 1.6
_OF_A_PACK = re.compile(r"pa[ck]k|pakov|^(?:[2-9]|1[02]|2[04])(?:ne)?$")
_WITH = ("with", "incl", "plus", "koos", "s", "so", "mit")
_KIT = re.compile(r"bundle|kit$|.*komplekt|nabor")


def extra_words(title: ParsedTitle, other: ParsedTitle) -> list[str]:
    """Return a title's `lone_words`, but for those that a shared model code excuses."""
    lone = lone_words(title, other)
    codes = [code for code in shared_codes(title, other) if len(code) >= SHORTEST_MODEL_CODE]
    if not codes:
        return lone
    # The code may be that of a part or a standard, such as CR2032, which many makers use.
    if (names := _proper_names(lone, title)) and _proper_names(lone_words(other, title), other):
        return names
    # A suffix such as the "Ti" of "RTX 4060 Ti" belongs to the code.
    suffixes = {b for a, b in pairwise(title.words) if any(c.endswith(a) for c in codes)}
    kept = {*(e for e in suffixes if len(e) in _SUFFIX_LENGTHS), *_additions(title)}
    return [word for word in lone if marker_of(word) or word in kept]


def _additions(title: ParsedTitle) -> list[str]:
    """Return the words that say what an article comes with. A kit keeps its main part's code."""
    named = (word for before, word in pairwise(title.words) if before in _WITH)
    return [*named, *(word for word in title.words if is_comitative(word) or _KIT.match(word))]


def lone_words(title: ParsedTitle, other: ParsedTitle) -> list[str]:
    """Return a title's words, numbers and codes that the other has in no spelling or short form."""
    unmatched = unmatched_terms(title, other)
    lone = [*partly_matched_words(title, other, unmatched), *unmatched]
    return [
        word for word in lone if _says_something(word, title) and not _is_in(word, title, other)
    ]


def priced_word(
    one: HasPrice, ours: ParsedTitle, other: HasPrice, theirs: ParsedTitle
) -> str | None:
    """Report a word that only one name has, if the prices show that it is no mere wording.

    This tells a crate from its bottle, and a spare part from its machine, in any language.
    """
    if (ratio := price_ratio(one, other)) <= RATIO_OF_A_PACK:
        return None
    dear, cheap = (ours, theirs) if (one.amount or 0) > (other.amount or 0) else (theirs, ours)
    of_dear, of_cheap = lone_words(dear, cheap), lone_words(cheap, dear)
    words = [*filter(_OF_A_PACK.search, of_dear)]
    words += (word for word in of_cheap if marker_of(word) in ACCESSORIES)
    words += [*of_dear, *of_cheap] if ratio > _RATIO_OF_ANOTHER_ARTICLE else []
    return f"only one says {words[0]}, at {ratio:.1f} times the price" if words else None


def _proper_names(words: list[str], title: ParsedTitle) -> list[str]:
    """Return those of some words that may name a maker or a product line."""
    # The first word always has a capital, so it counts only where the titles share no other name.
    is_first_a_name = all(word in words for word in title.capitalised_words)
    names = (*title.capitalised_words, *title.brand, *title.words[:is_first_a_name])
    excluded = (*title.cyrillic_words, *(e for e in words if e in "".join(title.codes)))
    return [word for word in words if word in names and word not in excluded]


def _says_something(word: str, title: ParsedTitle) -> bool:
    is_short = word.isalpha() and len(word) <= _LONGEST_PARTICLE
    is_particle = word in PARTICLES or (is_short and word not in title.capitalised_words)
    return kind_of(word) is not TermKind.QUANTITY and not is_particle and word != title.mpn


def _is_in(word: str, title: ParsedTitle, other: ParsedTitle) -> bool:
    """Return whether the other title has a word as it sounds, or one title abbreviates it."""
    if not word.isalpha():
        return False
    theirs = [*other.words, *other.brand]
    sound, sounds = sound_of(word), list(map(sound_of, theirs))
    if sound in (*sounds, *map("".join, pairwise(sounds))) or is_spelt_in(sound, "".join(sounds)):
        return True
    # This is the short last part of a compound, such as the "õli" of "pähkliõli".
    if (
        len(word) > 2
        and word not in title.capitalised_words
        and any(e.endswith(sound) for e in sounds)
    ):
        return True
    is_by_ear = bool(other.cyrillic_words) != (word in title.cyrillic_words)
    if (
        is_by_ear
        and len(consonants_of(sound)) > 2
        and consonants_of(sound) in map(consonants_of, sounds)
    ):
        return True
    if word in title.abbreviations:
        return sound in "".join(sounds)
    return any(sound.startswith(sound_of(short)) for short in other.abbreviations)
