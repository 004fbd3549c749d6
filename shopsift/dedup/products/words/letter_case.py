"""What the shops' use of capital letters shows: which words are proper names, and which are not."""

from collections import Counter
from collections.abc import Sequence

from shopsift.dedup.products.parsing.title import ParsedTitle
from shopsift.dedup.products.record import Listing


class LetterCase:
    """Tells proper names from ordinary words. A word that only ever stands first is neither."""

    def __init__(self, listings: Sequence[Listing], titles: Sequence[ParsedTitle]) -> None:
        self._as_name, self._as_ordinary = Counter[str](), Counter[str]()
        for listing, title in zip(listings, titles, strict=True):
            if listing.name.islower() or listing.name.isupper():
                continue
            names = title.capitalised_words
            ordinary = [word for word in title.words[1:] if word not in names and word.isalpha()]
            # The Latin words of a Russian name are brands, even where a till has lost their case.
            if title.cyrillic_words:
                ordinary = [word for word in ordinary if word in title.cyrillic_words]
            self._as_ordinary.update(ordinary)
            # Some shops give a capital to every word, or to all but such as "for".
            if len(names) <= 1 + 2 * sum(len(word) > 3 for word in ordinary):
                self._as_name.update(names)

    def is_name(self, word: str) -> bool:
        return self._as_name[word] > self._as_ordinary[word]

    def is_ordinary(self, word: str) -> bool:
        return self._as_ordinary[word] > self._as_name[word]
