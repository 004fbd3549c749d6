"""The stems of each listing's words.

A stem is the first letters of a word, or of a part of a compound, as it sounds. So the stems of
"Maasikamoos" and of "moos maasikatega" are the same, and so are those of "kookos" and "кокос".
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Floats, Ints, Matrix, Vocabulary
from shopsift.dedup.products.parsing.sounds import sound_of
from shopsift.dedup.products.parsing.title import ParsedTitle
from shopsift.dedup.products.words.compounds import STEM_LENGTH, Splitter

# This is the Estonian case ending -ga (with), as it sounds. It reaches into a short word's stem.
_WITH = "ka"
# A stem of two letters is a preposition or an abbreviation, and counts for this much of a word.
_SHORT_WEIGHT = 0.3


class Stems:
    """The listings' stems. Each matrix has a row for each listing and a column for each stem."""

    def __init__(self, titles: Sequence[ParsedTitle]) -> None:
        self.is_cyrillic = np.array([bool(each.cyrillic_words) for each in titles], bool)
        uses = Counter(word for each in titles for word in {*each.words} if word.isalpha())
        splitter, self._numbers = Splitter(uses), Vocabulary()

        @cache
        def parts(word: str) -> list[str]:
            """Return the parts of a `plain` word as they sound. A number or a code has none."""
            found = map(sound_of, splitter.parts(word)) if len(word) > 1 and word.isalpha() else ()
            return [e.removesuffix(_WITH) if len(e) == STEM_LENGTH + 1 else e for e in found]

        self.parts = parts
        self.of_word = cache(lambda word: [part[:STEM_LENGTH] for part in parts(word)])
        self.names = self._matrix(each.words for each in titles)
        self.brands = self._matrix(each.brand for each in titles)
        self.first = self._matrix(each.words[:1] for each in titles)
        self.capitalised = self._matrix(each.capitalised_words for each in titles)
        self.cyrillic = self._matrix(each.cyrillic_words for each in titles)
        for each in (self.names, self.brands, self.first, self.capitalised, self.cyrillic):
            self._numbers.widened(each)
        self.stems: list[str] = list(self._numbers.numbers) or ["?"]
        self.columns = {stem: column for column, stem in enumerate(self.stems)}
        self.rarity = sparse.rarity(self.names)
        self.weight: Floats = np.array([1 if len(e) > 2 else _SHORT_WEIGHT for e in self.stems])

    def numbers_of(self, words: Iterable[str]) -> Ints:
        """Return the columns of the stems of some of the listings' words."""
        stems = (stem for word in words for stem in self.of_word(word))
        return self._numbers.column(stems)

    def _matrix(self, rows: Iterable[Sequence[str]]) -> Matrix:
        return self._numbers.matrix_of_parts(rows, self.of_word)
