"""Features of the stems that two listings share, and of those that each has alone.

They see inside compounds and across alphabets, and weigh a stem by its role in the store. In their
names, a "lone" stem is one that the other listing lacks in every form.
"""

from functools import partial

import numpy as np

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Floats, Matrix, Pairs, Rows
from shopsift.dedup.products.corpus import Corpus

# A stem that is found this surely, as by ear, is not lone at all.
_FOUND = 0.8


def stem_features(
    corpus: Corpus, pairs: Pairs
) -> tuple[list[dict[str, Floats]], tuple[Matrix, Matrix]]:
    """Return for each side of the pairs its features, and a matrix of its lone stems."""
    sides = pairs, pairs.swapped()
    places = [corpus.words.places[side.left] for side in sides]
    found = list(map(corpus.words.found, places, sides))
    ours, theirs = map(sparse.kept, places, (each == 0 for each in found))
    # The rounds learn more translations, so the lone stems that they get include these.
    for each, lone in zip(found, ((ours, theirs), (theirs, ours)), strict=True):
        each[each == 0] = corpus.known_translations.translated(*lone, corpus.known_weights(pairs))
    return list(map(partial(_side_features, corpus), sides, places, found)), (ours, theirs)


def _side_features(
    corpus: Corpus, pairs: Pairs, places: Matrix, found: Floats
) -> dict[str, Floats]:
    words, stems = corpus.words, corpus.words.stems
    rows, stem = Rows(places), places.indices
    others, weight, rarity = pairs.right[rows.numbers], stems.weight[stem], stems.rarity[stem]
    lone = np.maximum(1 - found / _FOUND, 0) * weight
    brand = words.brand_likeness[stem]
    # A common word cannot be expected in a name in the other alphabet, but a brand can.
    is_foreign = words.is_cyrillic_place[places.data] != stems.is_cyrillic[others]
    is_foreign &= words.is_cyrillic_place[places.data] | (brand < 0.5)
    # A word that the other shop seldom uses may be its way of saying something else.
    theirs = sparse.values_at(words.in_shops, corpus.shop[others], stem)
    expected = words.share[stem] * corpus.shop_size[corpus.shop[others]]
    usage = np.minimum((theirs + 0.3) / (expected + 0.6), 1)
    contrast = words.contrasts.of_stem[stem]
    return {
        "lone_count": rows.sum(lone),
        "lone_share": rows.sum(lone * rarity) / (rows.sum(weight * rarity) + 1e-6),
        "lone_weight": rows.sum(lone * rarity),
        "lone_rarest": rows.max(lone * rarity),
        "lone_native": rows.sum(lone * rarity * ~is_foreign),
        "lone_usual_there": rows.sum(lone * rarity * usage),
        "lone_contrast": rows.max(lone * contrast),
        "lone_contrast_there": rows.sum(lone * contrast * usage),
        "lone_contrast_here": rows.max(lone * words.contrasts.in_listing[places.data]),
        "lone_brand": rows.max(lone * brand),
        "lone_brands": rows.sum(lone * brand * rarity),
        "lone_own_brand": rows.max(lone * brand * words.exclusiveness[stem]),
        "said_stems": rows.sum(found * weight * rarity),
        "said_brand": rows.max(found * weight * brand),
        "said_brands": rows.sum(found * weight * brand * rarity),
        "said_contrast": rows.max(found * weight * words.contrasts.in_listing[places.data]),
    }
