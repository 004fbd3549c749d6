"""Features of the stems that two listings share, and of those that each has alone.

They see inside compounds and across alphabets, and weigh a stem by its role in the store. In their
names, a "lone" stem is one that the other listing lacks in every form.
"""

import numpy as np

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Floats, Ints, Matrix, Pairs, Rows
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
    features = [
        _lone_features(corpus, side.right, *stems) | _said_features(corpus, *stems)
        for side, *stems in zip(sides, places, found, strict=True)
    ]
    return features, (ours, theirs)


def _lone_features(corpus: Corpus, other: Ints, places: Matrix, found: Floats) -> dict[str, Floats]:
    words, stems = corpus.words, corpus.words.stems
    whole = Rows(places).sum((stems.weight * stems.rarity).take(places.indices))
    at = np.flatnonzero(found < _FOUND)
    rows, stem, place = Rows(places).take(at), places.indices[at].astype(np.intp), places.data[at]
    rarity, brand = stems.rarity[stem], words.brand_likeness[stem]
    lone = (1 - found[at] / _FOUND) * stems.weight[stem]
    # A common word cannot be expected in a name in the other alphabet, but a brand can.
    is_cyrillic = words.is_cyrillic_place.take(place)
    is_foreign = is_cyrillic != stems.is_cyrillic[other][rows.numbers]
    is_foreign &= is_cyrillic | (brand < 0.5)
    # A word that the other shop seldom uses may be its way of saying something else.
    shops = corpus.shop[other][rows.numbers]
    expected = words.share[stem] * corpus.shop_size.take(shops)
    usage = np.minimum((words.uses_in_shop(shops, stem) + 0.3) / (expected + 0.6), 1)
    contrast, weight = words.contrasts.of_stem[stem], rows.sum(lone * rarity)
    return {
        "lone_count": rows.sum(lone),
        "lone_share": weight / (whole + 1e-6),
        "lone_weight": weight,
        "lone_rarest": rows.max(lone * rarity),
        "lone_native": rows.sum(lone * rarity * ~is_foreign),
        "lone_usual_there": rows.sum(lone * rarity * usage),
        "lone_contrast": rows.max(lone * contrast),
        "lone_contrast_there": rows.sum(lone * contrast * usage),
        "lone_contrast_here": rows.max(lone * words.contrasts.in_listing.take(place)),
        "lone_brand": rows.max(lone * brand),
        "lone_brands": rows.sum(lone * brand * rarity),
        "lone_own_brand": rows.max(lone * brand * words.exclusiveness[stem]),
    }


def _said_features(corpus: Corpus, places: Matrix, found: Floats) -> dict[str, Floats]:
    words, at = corpus.words, np.flatnonzero(found > 0)
    rows, stem = Rows(places).take(at), places.indices[at].astype(np.intp)
    rarity, brand = words.stems.rarity[stem], words.brand_likeness[stem]
    said = found[at] * words.stems.weight[stem]
    return {
        "said_stems": rows.sum(said * rarity),
        "said_brand": rows.max(said * brand),
        "said_brands": rows.sum(said * brand * rarity),
        "said_contrast": rows.max(said * words.contrasts.in_listing.take(places.data[at])),
    }
