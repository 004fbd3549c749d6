"""Splitting compound words into the words that the same store uses by themselves.

This follows Koehn and Knight, "Empirical Methods for Compound Splitting" (2003), in needing no
dictionary. It departs from them in accepting an unknown first part before a productive last one,
since the first part of a product's name, such as its flavour, is often rare.
"""

from collections import Counter
from collections.abc import Mapping

STEM_LENGTH = 5
_SHORTEST_PART = 3
# A part of only three letters turns up by accident, so it must be a word in this many names.
_USES_OF_A_SHORT_PART = 3
# A word is productive if this many others end with it.
_PRODUCTIVE = 4
# A linking vowel, or a case ending, adds at most this many letters to a part.
_LONGEST_ENDING = 2
_LONGEST_WORD = 80


class Splitter:
    """Splits words, given how many names each word of the store is in."""

    def __init__(self, uses: Mapping[str, int]) -> None:
        self._uses = uses
        self._words = {
            word
            for word, count in uses.items()
            if len(word) > _SHORTEST_PART
            or (len(word) == _SHORTEST_PART and count >= _USES_OF_A_SHORT_PART)
        }
        # These are the words without their last letter or two, which inflection changes.
        self._roots = {
            word[:-cut]
            for word in self._words
            for cut in range(1, _LONGEST_ENDING + 1)
            if len(word) - cut >= STEM_LENGTH
        }
        self._as_last_part = Counter(
            word[at:]
            for word in self._words
            for at in range(_SHORTEST_PART, min(len(word), _LONGEST_WORD) - _SHORTEST_PART + 1)
        )
        self._known: dict[str, tuple[str, ...]] = {}

    def parts(self, word: str) -> tuple[str, ...]:
        """Return a word's parts, or the word alone if it is no compound."""
        if word not in self._known:
            self._known[word] = self._split(word) if len(word) <= _LONGEST_WORD else (word,)
        return self._known[word]

    def _split(self, word: str) -> tuple[str, ...]:
        best, best_score = 0, 0.0
        for at in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
            if (score := self._score(word[:at], word[at:])) > best_score:
                best, best_score = at, score
        return (*self.parts(word[:best]), *self.parts(word[best:])) if best else (word,)

    def _score(self, first: str, last: str) -> float:
        """Return how well two parts make a compound, or 0 if they make none."""
        ours, theirs = self._as_word(first), self._as_word(last)
        is_productive = self._as_last_part[last] >= _PRODUCTIVE
        # "Apelsini" is no compound, although some name has "apel" and another has "sini".
        if self._uses.get(first + last, 0) > 2 * max(self._uses.get(last, 0), 1) and ours < 1:
            return 0
        if (
            ours
            and theirs
            and (min(map(len, (first, last))) > _SHORTEST_PART or ours + theirs == 2)
        ):
            return 3 + ours + theirs + is_productive
        if theirs == 1 and is_productive and len(first) > _SHORTEST_PART < len(last):
            return 2 + len(last) / 100
        # Some shops write a whole name without spaces.
        is_long = len(first) >= STEM_LENGTH and len(last) > STEM_LENGTH
        return 1 + len(first) / 100 if ours == 1 and is_long else 0

    def _as_word(self, part: str) -> float:
        """Return 1 if a part is a word, a half if it is another form of one, and otherwise 0."""
        if part in self._words:
            return 1
        roots = (part[: len(part) - cut] for cut in range(_LONGEST_ENDING + 1))
        is_form = any(
            len(root) > _SHORTEST_PART and (root in self._words or root in self._roots)
            for root in roots
        )
        return 0.5 if is_form else 0
