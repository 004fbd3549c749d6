"""All the offers of a run, understood and laid out as arrays, one row for each name."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, Pairs, Vocabulary
from shopsift.dedup.products.parsing.model_codes import squashed
from shopsift.dedup.products.parsing.quantities import UNITS
from shopsift.dedup.products.parsing.title import (
    ParsedTitle,
    TermKind,
    atoms_needed,
    kind_of,
    trigrams,
)
from shopsift.dedup.products.parsing.variant_words import ACCESSORIES, marker_of
from shopsift.dedup.products.record import Listing


class Corpus:
    """A term is a word, a quantity or a code. An atom is a part by which a term is found."""

    def __init__(self, listings: Sequence[Listing], meanings: Sequence[ParsedTitle]) -> None:
        self.listings, self.meanings, self.size = listings, meanings, len(listings)
        self.shop, self.currency, self.gtin, self.image = (
            Vocabulary().column(getattr(each, field) for each in listings)
            for field in ("shop", "currency", "gtin", "image")
        )
        self.neighbourhood = Vocabulary().column((each.neighbourhood,) for each in listings)
        self.image_spread = self._uses_in_a_shop(self.image)
        self.mpn = Vocabulary().column(each.mpn for each in meanings)
        prices = np.array([each.price or np.nan for each in listings], np.float32)
        self.log_price = np.log(np.where(prices > 0, prices, np.nan))
        self.texts = np.array([" ".join(each.words) for each in meanings], object)

        terms = Vocabulary()
        names = terms.matrix(each.terms for each in meanings)
        brands = terms.matrix(each.brand for each in meanings)
        codes = terms.matrix(each.codes for each in meanings)
        fitted = terms.matrix(each.fitted_codes for each in meanings)
        descriptions = terms.matrix(each.description for each in meanings)
        self.first_word = terms.column(each.words[0] if each.words else None for each in meanings)
        self.names, self.brands, self.codes, self.fitted_codes, self.descriptions = map(
            terms.widened, (names, brands, codes, fitted, descriptions)
        )
        self.terms: list[str] = list(terms.numbers) or ["?"]
        self.kind = np.array([kind_of(term) for term in self.terms], np.int8)
        self.length = np.array([len(term) for term in self.terms], np.float32)
        markers = list(map(marker_of, self.terms))
        self.is_accessory = np.array([each in ACCESSORIES for each in markers])
        self.is_variant = np.array([each is not None for each in markers]) & ~self.is_accessory
        self.names_accessory = self.names @ self.is_accessory > 0
        # For each term, the unit that it is a quantity in.
        units = (term.lstrip("=-.0123456789") if term[0] == "=" else "" for term in self.terms)
        self.unit = np.array([UNITS.index(unit) if unit in UNITS else -1 for unit in units])
        named = (self.names + self.brands + self.codes + self.fitted_codes).sign()
        self._describe_terms(named)
        self._lay_out_atoms(sparse.column_counts(named))

        self.word_vectors = sparse.tf_idf((self.names + self.brands + self.codes).sign())
        self.description_vectors = sparse.tf_idf((self.descriptions + self.names).sign())
        spelt = (trigrams(f" {' '.join(each.terms)} {each.mpn} ") for each in meanings)
        self.letter_vectors = sparse.tf_idf(Vocabulary().matrix(spelt))

    def _uses_in_a_shop(self, values: Ints) -> Floats:
        """For each row, how many offers of one shop have its value, on average."""
        shops = np.unique(np.stack([values + 1, self.shop]), axis=1)[0]
        return np.asarray(np.bincount(values + 1)[values + 1] / np.bincount(shops)[values + 1])

    def _describe_terms(self, named: Matrix) -> None:
        self.rarity = sparse.rarity(named)
        self.in_shops = self._by_shop(named)
        offers = np.maximum(sparse.column_counts(named), 1)
        self.shop_count = sparse.column_counts(self.in_shops)
        self.shop_size: Ints = np.bincount(self.shop)
        # How many offers of a shop have the term: one, if it names a product.
        self.spread: Floats = offers / np.maximum(self.shop_count, 1)
        # A brand is named as one, or comes first.
        leading = np.bincount(self.first_word[self.first_word >= 0], minlength=len(self.terms))
        as_brand = np.maximum(sparse.column_counts(self.brands), leading) / (offers + 1)
        self.brandness: Floats = as_brand * (self.kind <= TermKind.SHORT)
        self.brand_in_names: Floats = sparse.column_counts(self.names) / offers
        self._verify_codes()

    def _verify_codes(self) -> None:
        """A code is the maker's if several shops use it, and with one brand."""
        rows, codes = sparse.Rows(self.codes), self.codes.indices
        # The word most like a brand stands for it, since many offers have no brand field.
        words = (self.names + self.brands).sign()
        maker = sparse.with_values(words, self.brandness[words.indices] + 1e-6).argmax(axis=1)
        uses = np.unique(np.stack([codes, maker[rows.numbers], self.shop[rows.numbers]]), axis=1)
        pairs, shops = np.unique(uses[0].astype(np.int64) << 32 | uses[1], return_counts=True)
        verified = np.isin(codes.astype(np.int64) << 32 | maker[rows.numbers], pairs[shops > 1])
        self.verified_codes = sparse.with_values(self.codes, verified)

    def is_verified(self, rows: Ints, codes: Ints) -> Bools:
        return sparse.values_at(self.verified_codes, rows, codes) > 0

    def one_currency(self, pairs: Pairs) -> Bools:
        """An unknown currency is taken for the other's."""
        ours, theirs = self.currency[pairs.left], self.currency[pairs.right]
        return np.asarray((ours == theirs) | (ours < 0) | (theirs < 0))

    def _by_shop(self, matrix: Matrix) -> Matrix:
        ones = np.ones(self.size, np.float32), (self.shop, np.arange(self.size))
        counts = csr_array(ones, shape=(self.shop.max(initial=0) + 1, self.size)) @ matrix
        counts.sort_indices()
        return counts

    def _lay_out_atoms(self, uses: Ints) -> None:
        atoms = Vocabulary()
        needs = atoms.matrix(
            atoms_needed(term) if used else () for term, used in zip(self.terms, uses, strict=True)
        )
        # Some shops' own code is the maker's.
        skus = (squashed((each.sku or "").casefold()) for each in self.listings)
        given = (
            [*each.atoms.split("\n")[1:-1], *(atoms_needed(sku) if 4 < len(sku) < 20 else ())]
            for each, sku in zip(self.meanings, skus, strict=True)
        )
        self.atoms_given = atoms.matrix(given)
        self.atoms_needed = atoms.widened(needs)

    def said(self, rows: Ints, terms: Ints) -> Floats:
        """How much of each term its row's name, brand or MPN says, from 0 to 1."""
        keys, back = np.unique(rows.astype(np.int64) << 32 | terms, return_inverse=True)
        needs = self.atoms_needed[keys & 0xFFFFFFFF]
        asked = sparse.row_numbers(needs)
        found = sparse.values_at(self.atoms_given, (keys >> 32)[asked], needs.indices)
        shares = np.bincount(asked, found, len(keys)) / np.maximum(np.diff(needs.indptr), 1)
        return np.asarray(shares[back])
