"""Made-up words, with their synonyms and their translations into a second language."""

import random

_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwyz", "абкдефгхийклмнопкрстуввиз")
# A quarter of the words of two European languages are loans that both have.
_COGNATES = 0.25


class Language:
    """A generator of made-up words, some far commoner than others."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self._pools: dict[str, list[str]] = {}
        self._synonyms: dict[str, str] = {}
        self._translations: dict[str, str] = {}

    def word(self, fewest: int = 2, most: int = 4) -> str:
        pick = self.rng.choice
        return "".join(
            pick("bdfghjkklllmmnnpprrsssttv") + pick("aaeeiioou") + pick(["", "", *"lnrsktia"])
            for _ in range(self.rng.randint(fewest, most))
        )

    def common(self, pool: str, size: int, fewest: int = 2, most: int = 3) -> str:
        if pool not in self._pools:
            self._pools[pool] = [self.word(fewest, most) for _ in range(size)]
        return self._pools[pool][int(len(self._pools[pool]) * self.rng.random() ** 2)]

    def synonym(self, word: str) -> str:
        return self._synonyms.setdefault(word, self.word(2, 3))

    def translation(self, word: str) -> str:
        if word not in self._translations:
            is_loan = self.rng.random() < _COGNATES
            self._translations[word] = self.by_ear(word) + "a" if is_loan else self.word(2, 3)
        return self._translations[word]

    def by_ear(self, word: str) -> str:
        """Return a word as someone writes it who has only heard it."""
        letters = list(word)
        for at, letter in enumerate(letters):
            if self.rng.random() < (0.15 if letter in "aeiou" else 0.04):
                letters[at] = self.rng.choice("aeiou" if letter in "aeiou" else ["", "s", "k"])
        return "".join(letters)

    def digits(self, count: int) -> str:
        return str(self.rng.randrange(10 ** (count - 1), 10**count))

    def letters(self, fewest: int, most: int) -> str:
        count = self.rng.randint(fewest, most)
        return "".join(self.rng.choices("abcdefghklmnpqrstuvwxz", k=count))


def in_cyrillic(word: str) -> str:
    return word.replace("x", "ks").translate(_CYRILLIC)
