"""All that one task's names show about their stems, before any pair has been scored."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sparse import Floats, Ints, Matrix, Pairs, Vocabulary
from shopsift.dedup.products.parsing.sounds import keys_by_ear
from shopsift.dedup.products.parsing.title import ParsedTitle
from shopsift.dedup.products.words import roles
from shopsift.dedup.products.words.forms import Forms
from shopsift.dedup.products.words.stems import Stems


class WordStudy:
    """The stems of some titles, given the number of each one's shop and partition."""

    def __init__(self, titles: Sequence[ParsedTitle], shop: Ints, partition: Ints) -> None:
        self.stems = stems = Stems(titles)
        self.forms = Forms(stems, titles)
        # A shop that has names in both alphabets has two voices, each with its own wording.
        self.voice: Ints = np.unique(shop * 2 + stems.is_cyrillic, return_inverse=True)[1]
        # A place is one stem in one name: a stored value of `stems.names`.
        self.places = sparse.places(stems.names)
        rows = sparse.row_numbers(stems.names)
        self.is_cyrillic_place = lookups.values_at(stems.cyrillic, rows, stems.names.indices) > 0
        in_shops = sparse.summed_rows(stems.names, shop)
        self.uses_in_shop = lookups.lookup_in(in_shops)
        self.share = sparse.column_counts(stems.names) / max(len(titles), 1)

        figures = Vocabulary().matrix(listed := [each.figures for each in titles])
        family = np.unique(self.voice << 32 | partition, return_inverse=True)[1]
        self.contrasts = roles.contrasts(stems, self.forms, figures, family)
        self.brand_likeness = roles.brand_likeness(stems, shop)
        self.exclusiveness = roles.exclusiveness(in_shops, np.bincount(shop, minlength=1))

        keys_of = cache(lambda word: [*chain(*map(keys_by_ear, stems.parts(word)))])
        sounds = Vocabulary().matrix(
            chain(*map(keys_of, (*each.words, *each.brand)), its_figures)
            for each, its_figures in zip(titles, listed, strict=True)
        )
        self.sound_vectors = sparse.tf_idf(sounds)
        self.sound_norms: Floats = np.sqrt(sounds @ sparse.rarity(sounds) ** 2)

    def found(self, places: Matrix, pairs: Pairs) -> Floats:
        """Return how surely each pair's right listing has the stems in its left one's `places`."""
        others = np.repeat(pairs.right, np.diff(places.indptr))
        by_ear = self.is_cyrillic_place.take(places.data) != self.stems.is_cyrillic.take(others)
        return self.forms.found(others, places.indices, by_ear)

    def lone_stems(self, pairs: Pairs) -> tuple[Matrix, Matrix]:
        """Return for each side of the pairs a matrix of its stems that the other side lacks."""

        def lone(pairs: Pairs) -> Matrix:
            places = self.places[pairs.left]
            return sparse.kept(places, self.found(places, pairs) == 0)

        return lone(pairs), lone(pairs.swapped())
