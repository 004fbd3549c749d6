"""Finding a stem in a name that has it in another form: compounded, cut short, or by ear."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix
from shopsift.dedup.products.parsing.sounds import keys_by_ear, sound_of
from shopsift.dedup.products.parsing.title import ParsedTitle
from shopsift.dedup.products.words.compounds import STEM_LENGTH
from shopsift.dedup.products.words.stems import Stems

# A shorter stem than this is found only at the start or the end of a word.
_SHORTEST_INSIDE_A_WORD = 4
_SHORTEST_ABBREVIATION = 3
# Agreement by ear alone counts for this much of a match.
_BY_EAR = 0.8


class Forms:
    """For each listing, all the stems of which its name or its brand has a form."""

    def __init__(self, stems: Stems, titles: Sequence[ParsedTitle]) -> None:
        self._spelt = _spelt_forms(stems, titles)
        self._heard = _heard_forms(stems, titles) if stems.is_cyrillic.any() else self._spelt

    def found(self, rows: Ints, stems: Ints, by_ear: Bools | bool = False) -> Floats:
        """Return how surely the listing in each row has the stem beside it, from 0 to 1."""
        found = lookups.values_at(self._spelt, rows, stems)
        asked = np.flatnonzero(by_ear & (found == 0))
        found[asked] = _BY_EAR * lookups.values_at(self._heard, rows[asked], stems[asked])
        return found


def _spelt_forms(stems: Stems, titles: Sequence[ParsedTitle]) -> Matrix:
    numbers = {stem: number for number, stem in enumerate(stems.stems)}
    longer = defaultdict(list)
    for stem, number in numbers.items():
        for start in _starts(stem):
            longer[start].append(number)

    @cache
    def of_word(word: str) -> set[int]:
        own = stems.of_word(word)
        texts = (*own, *_inside(sound_of(word)), *(s for stem in own for s in _starts(stem)))
        written_out = (number for stem in own for number in longer.get(stem, ()))
        return {*(numbers[each] for each in texts if each in numbers), *written_out}

    def of_title(title: ParsedTitle) -> Iterator[int]:
        for word in (*title.words, *title.brand):
            yield from of_word(word)
        # One shop's "La Festa" is another's "LaFesta".
        joined = (sound_of(a + b)[:STEM_LENGTH] for a, b in pairwise(title.words) if len(a) < 7)
        yield from (numbers[each] for each in joined if each in numbers)

    return sparse.matrix_of(map(of_title, titles), len(numbers))


def _heard_forms(stems: Stems, titles: Sequence[ParsedTitle]) -> Matrix:
    rows = [(*each.words, *each.brand) for each in titles]
    keys, alike = dict[str, list[str]](), defaultdict[str, set[int]](set)
    for word in {word for row in rows for word in row}:
        keys[word] = []
        for part, number in zip(stems.parts(word), stems.numbers_of([word]), strict=True):
            keys[word] += keys_by_ear(part)
            for key in keys_by_ear(part):
                alike[key].add(int(number))
    heard = ((n for word in row for key in keys[word] for n in alike[key]) for row in rows)
    return sparse.matrix_of(heard, len(stems.stems))


def _starts(stem: str) -> Iterator[str]:
    return (stem[:length] for length in range(_SHORTEST_ABBREVIATION, len(stem)))


def _inside(sound: str) -> Iterator[str]:
    """Yield the runs of letters in a word that may be stems, and its last three letters."""
    yield sound[-_SHORTEST_ABBREVIATION:]
    for length in range(_SHORTEST_INSIDE_A_WORD, STEM_LENGTH + 1):
        yield from (sound[at : at + length] for at in range(len(sound) - length + 1))
