"""What two offers have in common and what each leaves over, as numbers.

None of them names a word, a language or a shop, so a model carries over to others. None looks at
GTINs, which are the labels.
"""

from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist
from scipy.sparse import vstack

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, Pairs, Rows
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.quantities import PACK, SIZE, UNITS
from shopsift.dedup.products.parsing.title import WORD_IS_SAID, TermKind

Features = dict[str, Floats]
_AMOUNTS = sum(1 << UNITS.index(unit) for unit in ("g", "ml", "gb", SIZE))
_PACK = 1 << UNITS.index(PACK)


@dataclass(frozen=True)
class Compared:
    pairs: Pairs
    features: Features
    # For each side, a row for each pair: how much of each of its terms the other does not say.
    unsaid: tuple[Matrix, Matrix]

    def take(self, which: Bools) -> "Compared":
        ours, theirs = (side[which] for side in self.unsaid)
        return Compared(self.pairs.take(which), rows_of(self.features, which), (ours, theirs))


def rows_of(features: Features, which: Bools | Ints | slice) -> Features:
    return {name: values[which] for name, values in features.items()}


def joined(parts: list[Compared]) -> Compared:
    left, right = (np.concatenate([part.pairs[side] for part in parts]) for side in (0, 1))
    features = {
        name: np.concatenate([part.features[name] for part in parts], dtype=np.float32)
        for name in parts[0].features
    }
    ours, theirs = (vstack([part.unsaid[side] for part in parts], "csr") for side in (0, 1))
    return Compared(Pairs(left, right), features, (ours, theirs))


def both_ways(left: Features, right: Features) -> Features:
    """The two sides' figures, in a form that does not depend on which side is which."""
    low = {f"{name}.low": np.fmin(left[name], right[name]) for name in left}
    return low | {f"{name}.high": np.fmax(left[name], right[name]) for name in left}


def compare(corpus: Corpus, pairs: Pairs) -> Compared:
    """It takes some kilobytes for each pair while it works, so give it chunks."""
    left, right = pairs
    ours, our_unsaid = _leftovers(corpus, left, right)
    theirs, their_unsaid = _leftovers(corpus, right, left)
    ours |= _codes(corpus, left, right) | _brand(corpus, left, right)
    theirs |= _codes(corpus, right, left) | _brand(corpus, right, left)
    features = both_ways(ours, theirs) | _quantities(corpus, our_unsaid, their_unsaid)
    described = np.diff(corpus.descriptions.indptr) > 0
    prices = np.abs(corpus.log_price[left] - corpus.log_price[right])
    features |= {
        "letters": sparse.dots(corpus.letter_vectors, pairs),
        "words": sparse.dots(corpus.word_vectors, pairs),
        "spelling": cpdist(
            corpus.texts[left], corpus.texts[right], scorer=Indel.normalized_similarity
        ),
        "description": _if(
            described[left] | described[right], sparse.dots(corpus.description_vectors, pairs)
        ),
        "price_gap": _if(corpus.one_currency(pairs), prices),
        "same_mpn": _equal(corpus.mpn, pairs),
        # Most shops have their own pictures, so another one says nothing.
        "same_image": np.nan_to_num(_equal(corpus.image, pairs)) / corpus.image_spread[left],
    }
    features = {name: values.astype(np.float32) for name, values in features.items()}
    return Compared(pairs, features, (our_unsaid, their_unsaid))


def _leftovers(corpus: Corpus, own: Ints, other: Ints) -> tuple[Features, Matrix]:
    names = corpus.names[own]
    rows, terms = Rows(names), names.indices
    kind, rarity, others = corpus.kind[terms], corpus.rarity[terms], other[rows.numbers]
    said = corpus.said(others, terms)
    unsaid = 1 - said
    missing = np.where(kind == TermKind.WORD, said < WORD_IS_SAID, said < 1)
    is_word = kind <= TermKind.SHORT
    described = sparse.values_at(corpus.descriptions, others, terms) > 0
    # A word that the other shop never uses may be its way of saying something else.
    known = sparse.values_at(corpus.in_shops, corpus.shop[others], terms) > 0
    has_accessory = corpus.names_accessory[others]
    weight = rows.sum(rarity) + 1e-6
    return {
        "terms": rows.sum(np.ones(len(terms))),
        "unsaid_share": rows.sum(rarity * unsaid) / weight,
        "unsaid_weight": rows.sum(rarity * missing),
        "undescribed_share": rows.sum(rarity * unsaid * ~described) / weight,
        "unsaid_words": rows.sum(missing & is_word),
        "unsaid_rarest": rows.max(rarity * missing * is_word),
        "unsaid_known": rows.sum(rarity * (missing & known & is_word)),
        "unsaid_known_rarest": rows.max(rarity * (missing & known & is_word)),
        "unsaid_short": rows.sum(missing & (kind == TermKind.SHORT)),
        "unsaid_numbers": rows.sum(missing & (kind == TermKind.NUMBER) & ~described),
        "unsaid_code_words": rows.sum(missing & (kind == TermKind.CODE) & ~described),
        "unsaid_colours": rows.sum(missing & (kind == TermKind.COLOUR)),
        "unsaid_editions": rows.sum(missing & corpus.is_variant[terms]),
        "unsaid_accessory": rows.max(missing & corpus.is_accessory[terms] & ~has_accessory),
        "unsaid_brandness": rows.max(corpus.brandness[terms] * missing),
        "said_weight": rows.sum(rarity * ~missing),
        "said_brandness": rows.max(corpus.brandness[terms] * ~missing),
        "said_telling": rows.max(~missing / corpus.spread[terms]),
        "said_numbers": rows.sum(~missing & (kind == TermKind.NUMBER)),
    }, sparse.with_values(names, unsaid)


def _codes(corpus: Corpus, own: Ints, other: Ints) -> Features:
    codes = corpus.codes[own]
    rows, terms = Rows(codes), codes.indices
    others = other[rows.numbers]
    said = np.maximum(
        corpus.said(others, terms), sparse.values_at(corpus.descriptions, others, terms)
    )
    # The other offer names the code, but as that of what it fits.
    fitted = sparse.values_at(corpus.fitted_codes, others, terms) > 0
    found, length = (said == 1) & ~fitted, np.minimum(corpus.length[terms], 10)
    telling = 1 / corpus.spread[terms]
    has_codes = np.diff(codes.indptr) > 0
    verified = corpus.is_verified(own[rows.numbers], terms)
    figures = {
        "code_said": rows.max(length * found),
        "code_said_telling": rows.max(length * telling * found),
        "code_unsaid": rows.max(length * (said < 1)),
        "code_unsaid_verified": rows.max(length * telling * (verified & (said < 1))),
        "code_nearly_said": rows.max(said * (said < 1) * (length > 4)),
        "code_fitted": rows.max(fitted),
    }
    return {name: _if(has_codes, values) for name, values in figures.items()}


def _brand(corpus: Corpus, own: Ints, other: Ints) -> Features:
    brands = corpus.brands[own]
    rows = Rows(brands)
    said = rows.max(corpus.said(other[rows.numbers], brands.indices))
    # Some shops give the supplier as the brand. Their own names do not say it either.
    is_named = rows.max(corpus.brand_in_names[brands.indices])
    return {"brand_unsaid": _if(np.diff(brands.indptr) > 0, (1 - said) * is_named)}


def _quantities(corpus: Corpus, *unsaid: Matrix) -> Features:
    def units(matrix: Matrix, which: Bools) -> Ints:
        unit = corpus.unit[matrix.indices]
        which, found = which & (unit >= 0), np.zeros(matrix.shape[0], np.int64)
        np.bitwise_or.at(found, Rows(matrix).numbers[which], 1 << unit[which])
        return found

    ours, theirs = (units(each, each.data > 0) for each in unsaid)
    shared = units(unsaid[0], unsaid[0].data == 0)
    counted = {
        "amounts_agree": shared & _AMOUNTS,
        "amounts_clash": ours & theirs & _AMOUNTS,
        "amounts_alone": (ours ^ theirs) & _AMOUNTS,
        "packs_clash": ours & theirs & _PACK,
        "packs_alone": (ours ^ theirs) & _PACK,
        "measures_agree": shared & ~_AMOUNTS,
        "measures_clash": ours & theirs & ~(_AMOUNTS | _PACK),
    }
    return {name: np.bitwise_count(bits).astype(np.float32) for name, bits in counted.items()}


def _equal(values: Ints, pairs: Pairs) -> Floats:
    ours, theirs = values[pairs.left], values[pairs.right]
    return _if((ours >= 0) & (theirs >= 0), ours == theirs)


def _if(known: Bools, values: Floats | Bools) -> Floats:
    return np.where(known, values, np.nan)
