"""The words that one name has and another lacks, judged without any knowledge of the store."""

from itertools import pairwise

from shopsift.dedup.products.parsing.conflicts import shared_codes
from shopsift.dedup.products.parsing.sounds import consonants_of, sound_of
from shopsift.dedup.products.parsing.title import (
    ParsedTitle,
    TermKind,
    is_spelt_in,
    kind_of,
    partly_matched_words,
    unmatched_terms,
)

# A lower-case word of up to this many letters, such as "ja" or "для", only joins other words.
_LONGEST_PARTICLE = 2
# A shared code of this length names the product, however else two names are worded.
SHORTEST_MODEL_CODE = 5
_SUFFIX_LENGTHS = (2, 3)
_PARTICLES = ("and", "the", "for", "with", "dlja", "ning")


def extra_words(title: ParsedTitle, other: ParsedTitle) -> list[str]:
    """Return a title's words, numbers and codes that the other has in no spelling or short form."""
    unmatched = unmatched_terms(title, other)
    lone = [*partly_matched_words(title, other, unmatched), *unmatched]
    if codes := [code for code in shared_codes(title, other) if len(code) >= SHORTEST_MODEL_CODE]:
        # The code names the product, unless a suffix such as the "Ti" of "RTX 4060 Ti" follows.
        suffixes = (b for a, b in pairwise(title.words) if any(c.endswith(a) for c in codes))
        lone = [word for word in suffixes if word in lone and len(word) in _SUFFIX_LENGTHS]
    return [
        word for word in lone if _says_something(word, title) and not _is_in(word, title, other)
    ]


def _says_something(word: str, title: ParsedTitle) -> bool:
    is_short = word.isalpha() and len(word) <= _LONGEST_PARTICLE
    is_particle = word in _PARTICLES or (is_short and word not in title.capitalised_words)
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
