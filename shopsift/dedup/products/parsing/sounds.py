"""Phonetic keys, which give a word one spelling in Estonian, in English and in Cyrillic."""

import re
from collections.abc import Iterable
from functools import lru_cache

# These are the letters that write another sound beside certain others. Longer ones come first.
_SPELLINGS = {
    "tsch": "s", "sch": "s", "tch": "s", "tsh": "s", "dzh": "s", "sh": "s", "zh": "s", "ch": "s",
    "ts": "s", "tz": "s", "dz": "s", "ph": "f", "th": "t", "wh": "v", "ck": "k", "qu": "kv",
    "ce": "se", "ci": "si", "cy": "si", "x": "ks",
}  # fmt: skip
_SPELLING = re.compile("|".join(_SPELLINGS))
# Estonian inflection swaps b, d and g with p, t and k, as in "sink" and "singi".
_LETTERS = str.maketrans("bdgcqwyjz", "ptkkkviis")
# Russian writes the ü of "püree" as ю, which is transliterated "ju".
_GLIDE = re.compile(r"(?<=[^aeiou\n])iu")
_DOUBLED = re.compile(r"(.)(?=\1)")
_KEY_LENGTH = 4
_UNSTEADY = re.compile("[aeiouh]")


@lru_cache(maxsize=50_000)
def sound_of(word: str) -> str:
    """Return a `plain` word as it sounds, so that "borsh", "borš" and "борщ" are equal."""
    return sounds_of([word])[0]


def sounds_of(words: Iterable[str]) -> list[str]:
    """Return the `sound_of` each of some words, which for many is quicker than one by one."""
    spelt = _SPELLING.sub(lambda letters: _SPELLINGS[letters[0]], "\n".join(words))
    return _DOUBLED.sub("", _GLIDE.sub("u", spelt.translate(_LETTERS))).split("\n")


def consonants_of(sound: str) -> str:
    """Return what survives when a name is written by ear in another alphabet.

    "Löfbergs" is "Лефбергс" in Russian: the vowels are the writer's guess.
    """
    return _DOUBLED.sub("", _UNSTEADY.sub("", sound))


@lru_cache(maxsize=200_000)
def keys_by_ear(sound: str) -> tuple[str, ...]:
    """Return a sound's first letters and, if it has enough of them, its first consonants."""
    consonants = consonants_of(sound)[:_KEY_LENGTH]
    has_enough = len(consonants) >= _KEY_LENGTH - 1
    return (sound[:_KEY_LENGTH], f"{consonants}~") if has_enough else (sound[:_KEY_LENGTH],)
