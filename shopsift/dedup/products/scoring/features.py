"""Comparison features: numbers for what two listings share and what each has alone.

No feature names a word, a language or a shop, so a model carries over to others. None looks at
GTINs, which serve as the labels. An unknown value is NaN.

The features' names are stored in model files. In them, a term is "said" if the other listing has it
too and "unsaid" if not, "telling" is discriminative, "brandness" is `Corpus.brand_score`, and
"letters" and "words" are TF-IDF cosines on trigrams and on words.
"""

from typing import Any

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, Pairs, Rows
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.quantities import PACK, SIZE, UNITS
from shopsift.dedup.products.parsing.term_matching import MIN_WORD_COVERAGE
from shopsift.dedup.products.parsing.title import TermKind
from shopsift.dedup.products.scoring.comparison import Comparison, Features, both_ways
from shopsift.dedup.products.scoring.stem_features import stem_features

_AMOUNTS = sum(1 << UNITS.index(unit) for unit in ("g", "ml", "gb", SIZE))
_PACK = 1 << UNITS.index(PACK)


def compare(corpus: Corpus, pairs: Pairs) -> Comparison:
    """Compute the pairs' features. It needs some kilobytes for each pair, so give it chunks."""
    left, right = pairs
    ours, our_unmatched = _term_features(corpus, left, right)
    theirs, their_unmatched = _term_features(corpus, right, left)
    ours |= _code_features(corpus, left, right) | _brand_features(corpus, left, right)
    theirs |= _code_features(corpus, right, left) | _brand_features(corpus, right, left)
    (our_stems, their_stems), lone = stem_features(corpus, pairs)
    ours, theirs = ours | our_stems, theirs | their_stems
    features = both_ways(ours, theirs) | _quantity_features(corpus, our_unmatched, their_unmatched)
    sounds = lookups.dots(corpus.words.sound_vectors, pairs)
    prices = np.abs(corpus.log_price[left] - corpus.log_price[right])
    features |= {
        "letters": lookups.dots(corpus.letter_vectors, pairs),
        "words": lookups.dots(corpus.word_vectors, pairs),
        "sounds": sounds,
        "shared_sounds": sounds * corpus.words.sound_norms[left] * corpus.words.sound_norms[right],
        "other_alphabet": corpus.words.stems.is_cyrillic[left]
        != corpus.words.stems.is_cyrillic[right],
        "amount_gap": np.abs(corpus.log_amount[left] - corpus.log_amount[right]),
        "spelling": cpdist(
            corpus.texts[left], corpus.texts[right], scorer=Indel.normalized_similarity
        ),
        "description": _description_similarity(corpus, pairs),
        "price_gap": _nan_unless(corpus.same_currency(pairs), prices),
        "same_mpn": _equal(corpus.mpn, pairs),
        # Most shops have their own pictures, so a different picture is no evidence against.
        "same_image": np.nan_to_num(_equal(corpus.image, pairs)) / corpus.image_uses_per_shop[left],
    }
    features = {name: _compact(values) for name, values in features.items()}
    unmatched = [sparse.kept(each, each.data) for each in (our_unmatched, their_unmatched)]
    return Comparison(pairs, features, (unmatched[0], unmatched[1]), lone)


def _description_similarity(corpus: Corpus, pairs: Pairs) -> Floats:
    is_described = np.diff(corpus.descriptions.indptr) > 0
    known = is_described[pairs.left] | is_described[pairs.right]
    similarity = np.full(len(known), np.nan, np.float32)
    similarity[known] = lookups.dots(corpus.description_vectors, pairs.take(known))
    return similarity


def _compact(values: Any) -> Floats:
    """Return a count or a flag as single bytes, and any other feature as 32-bit numbers."""
    if values.dtype.kind == "f":
        return np.asarray(values, np.float32)
    return np.asarray(np.minimum(values, 255), np.uint8)


def _term_features(corpus: Corpus, own: Ints, other: Ints) -> tuple[Features, Matrix]:
    """Return the features of the terms of `own`, and the share of each that `other` lacks."""
    names = corpus.names[own]
    rows, terms = sparse.entries(names)
    kind, rarity, others = corpus.kind[terms], corpus.rarity[terms], other[rows.numbers]
    coverage = corpus.coverage(others, terms)
    unmatched = 1 - coverage
    is_said = (coverage == 1) | ((coverage >= MIN_WORD_COVERAGE) & (kind == TermKind.WORD))
    described = lookups.values_at(corpus.descriptions, others, terms) > 0
    weight = (corpus.names @ corpus.rarity)[own].astype(np.float32) + 1e-6

    at_said, at = np.flatnonzero(is_said), np.flatnonzero(~is_said)
    said, said_terms = rows.take(at_said), terms[at_said]
    unsaid, unsaid_terms = rows.take(at), terms[at]
    unsaid_kind, unsaid_rarity = kind[at], rarity[at]
    is_word = unsaid_kind <= TermKind.SHORT
    # A word that the other shop never uses may be its way of saying something else.
    known = is_word & (corpus.in_shop(corpus.shop[other][unsaid.numbers], unsaid_terms) > 0)
    lacks_accessory = ~corpus.names_accessory[other]
    return {
        "terms": np.diff(names.indptr),
        "unsaid_share": rows.sum(rarity * unmatched) / weight,
        "unsaid_weight": unsaid.sum(unsaid_rarity),
        "undescribed_share": rows.sum(rarity * unmatched * ~described) / weight,
        "unsaid_words": unsaid.count(is_word),
        "unsaid_rarest": unsaid.max(unsaid_rarity * is_word),
        "unsaid_known": unsaid.sum(unsaid_rarity * known),
        "unsaid_known_rarest": unsaid.max(unsaid_rarity * known),
        "unsaid_short": unsaid.count(unsaid_kind == TermKind.SHORT),
        "unsaid_numbers": unsaid.count((unsaid_kind == TermKind.NUMBER) & ~described[at]),
        "unsaid_code_words": unsaid.count((unsaid_kind == TermKind.CODE) & ~described[at]),
        "unsaid_colours": unsaid.count(unsaid_kind == TermKind.COLOUR),
        "unsaid_editions": unsaid.count(corpus.is_variant[unsaid_terms]),
        "unsaid_accessory": (unsaid.count(corpus.is_accessory[unsaid_terms]) > 0) & lacks_accessory,
        "unsaid_brandness": unsaid.max(corpus.brand_score[unsaid_terms]),
        "said_weight": said.sum(rarity[at_said]),
        "said_brandness": said.max(corpus.brand_score[said_terms]),
        "said_telling": said.max(1 / corpus.uses_per_shop[said_terms]),
        "said_numbers": said.count(kind[at_said] == TermKind.NUMBER),
    }, sparse.with_values(names, unmatched)


def _code_features(corpus: Corpus, own: Ints, other: Ints) -> Features:
    codes = corpus.codes[own]
    rows, terms = sparse.entries(codes)
    others = other[rows.numbers]
    coverage = np.maximum(
        corpus.coverage(others, terms), lookups.values_at(corpus.descriptions, others, terms)
    )
    # The other offer names the code, but as that of what it fits.
    fitted = lookups.values_at(corpus.fitted_codes, others, terms) > 0
    found, length = (coverage == 1) & ~fitted, np.minimum(corpus.length[terms], 10)
    specificity = 1 / corpus.uses_per_shop[terms]
    has_codes = np.diff(codes.indptr) > 0
    verified = corpus.is_verified(own[rows.numbers], terms)
    figures = {
        "code_said": rows.max(length * found),
        "code_said_telling": rows.max(length * specificity * found),
        "code_unsaid": rows.max(length * (coverage < 1)),
        "code_unsaid_verified": rows.max(length * specificity * (verified & (coverage < 1))),
        "code_nearly_said": rows.max(coverage * (coverage < 1) * (length > 4)),
        "code_fitted": rows.max(fitted),
    }
    return {name: _nan_unless(has_codes, values) for name, values in figures.items()}


def _brand_features(corpus: Corpus, own: Ints, other: Ints) -> Features:
    brands = corpus.brands[own]
    rows = Rows(brands)
    coverage = rows.max(corpus.coverage(other[rows.numbers], brands.indices))
    # Some shops give the supplier as the brand. Such a brand is seldom in names, and so counts for
    # little.
    is_named = rows.max(corpus.brand_in_names[brands.indices])
    return {"brand_unsaid": _nan_unless(np.diff(brands.indptr) > 0, (1 - coverage) * is_named)}


def _quantity_features(corpus: Corpus, *unmatched: Matrix) -> Features:
    """Count the units in which the two sides agree, clash, or have a quantity on one side only."""

    def units(matrix: Matrix, which: Bools) -> Ints:
        """Return for each pair a bit mask of the units of its chosen terms."""
        chosen = sparse.kept(matrix, which & (corpus.unit >= 0).take(matrix.indices))
        found = np.zeros(matrix.shape[0], np.int64)
        np.bitwise_or.at(found, Rows(chosen).numbers, 1 << corpus.unit[chosen.indices])
        return found

    ours, theirs = (units(each, each.data > 0) for each in unmatched)
    shared = units(unmatched[0], unmatched[0].data == 0)
    counted = {
        "amounts_agree": shared & _AMOUNTS,
        "amounts_clash": ours & theirs & _AMOUNTS,
        "amounts_alone": (ours ^ theirs) & _AMOUNTS,
        "packs_clash": ours & theirs & _PACK,
        "packs_alone": (ours ^ theirs) & _PACK,
        "measures_agree": shared & ~_AMOUNTS,
        "measures_clash": ours & theirs & ~(_AMOUNTS | _PACK),
    }
    return {name: np.bitwise_count(bits) for name, bits in counted.items()}


def _equal(values: Ints, pairs: Pairs) -> Floats:
    ours, theirs = values[pairs.left], values[pairs.right]
    return _nan_unless((ours >= 0) & (theirs >= 0), ours == theirs)


def _nan_unless(known: Bools, values: Floats | Bools) -> Floats:
    return np.where(known, values, np.nan)
