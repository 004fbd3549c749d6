"""Finding a stem in a name that has it in another form: compounded, cut short, or by ear."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, Vocabulary
from shopsift.dedup.products.parsing.sounds import keys_by_ear, sound_of, sounds_of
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
        vocabulary = Vocabulary()
        used = vocabulary.matrix((*each.words, *each.brand) for each in titles)
        words = list(vocabulary.numbers) or [""]
        self._spelt = _marks(used @ _spelt_forms(stems, words) + _joined_forms(stems, titles))
        is_heard = stems.is_cyrillic.any()
        self._heard = _marks(used @ _heard_forms(stems, words)) if is_heard else self._spelt

    def found(self, rows: Ints, stems: Ints, by_ear: Bools | bool = False) -> Floats:
        """Return how surely the listing in each row has the stem beside it, from 0 to 1."""
        found = lookups.values_at(self._spelt, rows, stems).astype(np.float32)
        asked = np.flatnonzero(by_ear & (found == 0))
        found[asked] = _BY_EAR * lookups.values_at(self._heard, rows[asked], stems[asked])
        return found


def _marks(matrix: Matrix) -> Matrix:
    return sparse.ones(matrix).astype(bool)


def _spelt_forms(stems: Stems, words: list[str]) -> Matrix:
    """Return a row for each word, with the stems that are in it, or that it cuts short."""
    numbers, longer = stems.columns, defaultdict(list)
    for stem, number in numbers.items():
        for start in _starts(stem):
            longer[start].append(number)

    def of_word(word: str) -> set[int]:
        own = stems.of_word(word)
        texts = (*own, *_inside(sound_of(word)), *(s for stem in own for s in _starts(stem)))
        written_out = (number for stem in own for number in longer.get(stem, ()))
        return {*(numbers[each] for each in texts if each in numbers), *written_out}

    return sparse.matrix_of(map(of_word, words), len(numbers))


def _joined_forms(stems: Stems, titles: Sequence[ParsedTitle]) -> Matrix:
    """Return a row for each title, with the stems that run from one word into the next.

    One shop's "La Festa" is another's "LaFesta".
    """
    joined = Vocabulary()
    used = joined.matrix([a + b for a, b in pairwise(e.words) if len(a) < 7] for e in titles)
    starts = (sound[:STEM_LENGTH] for sound in sounds_of(joined.numbers or [""]))
    columns = np.array([stems.columns.get(each, -1) for each in starts])
    is_stem = columns >= 0
    return used @ sparse.ones_at(
        columns[is_stem], np.append(0, is_stem.cumsum()), len(stems.columns)
    )


def _heard_forms(stems: Stems, words: list[str]) -> Matrix:
    """Return a row for each word, with the stems that sound like one of its parts."""
    keys, alike = dict[str, list[str]](), defaultdict[str, set[int]](set)
    for word in words:
        keys[word] = []
        for part, stem in zip(stems.parts(word), stems.of_word(word), strict=True):
            keys[word] += keys_by_ear(part)
            for key in keys_by_ear(part):
                alike[key].add(stems.columns[stem])
    heard = (chain.from_iterable(alike[key] for key in keys[word]) for word in words)
    return sparse.matrix_of(heard, len(stems.columns))


def _starts(stem: str) -> Iterator[str]:
    return (stem[:length] for length in range(_SHORTEST_ABBREVIATION, len(stem)))


def _inside(sound: str) -> Iterator[str]:
    """Yield the runs of letters in a word that may be stems, and its last three letters."""
    yield sound[-_SHORTEST_ABBREVIATION:]
    for length in range(_SHORTEST_INSIDE_A_WORD, STEM_LENGTH + 1):
        yield from (sound[at : at + length] for at in range(len(sound) - length + 1))
