"""The listings of one matching task as arrays and sparse matrices, with a row for each listing."""

from collections.abc import Container, Sequence
from copy import copy
from functools import cached_property

import numpy as np
from scipy.sparse import hstack

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sorted_keys import distinct_counts, numbered
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, Pairs, Vocabulary
from shopsift.dedup.arrays.texts import line_matrix, trigram_matrix
from shopsift.dedup.arrays.top_k import argmax
from shopsift.dedup.products.parsing.fragments import Fragments
from shopsift.dedup.products.parsing.model_codes import squashed
from shopsift.dedup.products.parsing.quantities import UNITS
from shopsift.dedup.products.parsing.term_matching import required_fragments
from shopsift.dedup.products.parsing.title import ParsedTitle, TermKind, kind_of
from shopsift.dedup.products.parsing.variant_words import ACCESSORIES, marker_of
from shopsift.dedup.products.record import Listing
from shopsift.dedup.products.words.letter_case import LetterCase
from shopsift.dedup.products.words.study import WordStudy
from shopsift.dedup.products.words.translations import Translations, learn_translations

# With fewer listings than this, few words are common enough for the model to judge them by itself.
_LISTINGS_OF_A_LARGE_STORE = 1000


class Corpus:
    """The parsed listings, and the statistics of their terms, from which features are computed.

    A term is a word, a quantity or a model code. `names`, `brands`, `codes`, `fitted_codes` and
    `descriptions` have a row for each listing and a column for each term. Columns such as `shop`
    and `gtin` hold a number for each distinct value, and -1 where the value is missing.
    If the listings are only some of a store's, `store_size` is its number of offers.
    """

    def __init__(
        self, listings: Sequence[Listing], titles: Sequence[ParsedTitle], store_size: int = 0
    ) -> None:
        self.is_of_large_store = max(len(listings), store_size) >= _LISTINGS_OF_A_LARGE_STORE
        # Listings of one group are known to be one product, as an offer's translations are.
        self.group = Vocabulary().column(each.offer_id for each in listings)
        self.listings, self.titles, self.size = listings, titles, len(listings)
        self.shop, self.currency, self.gtin, self.image = (
            Vocabulary().column(getattr(each, field) for each in listings)
            for field in ("shop", "currency", "gtin", "image")
        )
        self.partition = Vocabulary().column((each.partition,) for each in listings)
        self.image_uses_per_shop = self._mean_uses_per_shop(self.image)
        self.mpn = Vocabulary().column(each.mpn for each in titles)
        prices = np.array([each.price or np.nan for each in listings], np.float32)
        self.log_price = np.log(np.where(prices > 0, prices, np.nan))
        self.texts = np.array([" ".join(each.words) for each in titles], object)

        terms = Vocabulary()
        names = terms.matrix(each.terms for each in titles)
        brands = terms.matrix(each.brand for each in titles)
        codes = terms.matrix(each.codes for each in titles)
        fitted = terms.matrix(each.fitted_codes for each in titles)
        descriptions = terms.matrix(each.description for each in titles)
        self.first_word = terms.column(each.words[0] if each.words else None for each in titles)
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
        # For each term, this is the index of its unit in `UNITS`, or -1 if it is no quantity.
        units = (term.lstrip("=-.0123456789") if term[0] == "=" else "" for term in self.terms)
        self.unit = np.array([UNITS.index(unit) if unit in UNITS else -1 for unit in units])
        named = (self.names + self.brands + self.codes + self.fitted_codes).sign()
        self._compute_term_statistics(named)
        self._index_fragments(sparse.column_counts(named))

        self.word_vectors = sparse.tf_idf((self.names + self.brands + self.codes).sign())
        self.description_vectors = sparse.tf_idf((self.descriptions + self.names).sign())
        spelt = [f" {' '.join(each.terms)} {each.mpn} " for each in titles]
        self.letter_vectors = sparse.tf_idf(trigram_matrix(spelt))
        self.log_amount = np.log([each.amount or np.nan for each in titles])
        self.words = WordStudy(titles, self.shop, self.partition)

    def linked(self, group: Ints, doubted: Container[str]) -> "Corpus":
        """Return a copy with the groups that rules have made, and without the doubted barcodes."""
        linked = copy(self)
        linked.group = group
        linked.listings = [
            each._replace(gtin=None) if each.offer_id in doubted else each for each in self.listings
        ]
        linked.gtin = Vocabulary().column(each.gtin for each in linked.listings)
        return linked

    @cached_property
    def letter_case(self) -> LetterCase:
        return LetterCase(self.listings, self.titles)

    @cached_property
    def repeats_barcode(self) -> Bools:
        """Whether each listing's shop gives its barcode to another product too."""
        in_shop = numbered((self.gtin.astype(np.int64) + 1) * self.size + self.shop)[1]
        return distinct_counts(in_shop, self.group) > 1

    @cached_property
    def known_matches(self) -> Pairs:
        """Pairs that join the listings of each group: each with the one before it."""
        order = np.argsort(self.group, kind="stable")
        is_next = self.group[order[1:]] == self.group[order[:-1]]
        return Pairs(order[:-1][is_next], order[1:][is_next])

    @cached_property
    def known_translations(self) -> Translations:
        """The stem table that the known matches give."""
        pairs = self.known_matches
        return learn_translations(*self.words.lone_stems(pairs), self.known_weights(pairs))

    def known_weights(self, pairs: Pairs) -> Floats:
        """Return each pair's weight in `known_translations`: 1 within a group, or else 0."""
        return np.asarray(self.group[pairs.left] == self.group[pairs.right], float)

    def _mean_uses_per_shop(self, values: Ints) -> Floats:
        """Return how many listings have each row's value, on average over the shops that use it."""
        return np.bincount(values + 1)[values + 1] / distinct_counts(values + 1, self.shop)

    def _compute_term_statistics(self, named: Matrix) -> None:
        # A term's rarity is its inverse document frequency, from near 0 to 1.
        self.rarity = sparse.rarity(named)
        in_shops = sparse.summed_rows(named, self.shop)
        self.uses_in_shop = lookups.lookup_in(in_shops)
        # This only says whether a shop uses a term, and so is small enough to look up quickly.
        self.in_shop = lookups.lookup_in(in_shops.astype(bool))
        offers = np.maximum(sparse.column_counts(named), 1)
        self.shop_count = sparse.column_counts(in_shops)
        self.shop_size: Ints = np.bincount(self.shop)
        # A term that names one product is used about once in each shop that has it.
        self.uses_per_shop: Floats = offers / np.maximum(self.shop_count, 1)
        # A term is likely to be a brand if it is often in the brand field or first in the name.
        leading = np.bincount(self.first_word[self.first_word >= 0], minlength=len(self.terms))
        as_brand = np.maximum(sparse.column_counts(self.brands), leading) / (offers + 1)
        self.brand_score: Floats = as_brand * (self.kind <= TermKind.SHORT)
        self.brand_in_names: Floats = sparse.column_counts(self.names) / offers
        self._verify_codes()

    def _verify_codes(self) -> None:
        """Mark the codes that several shops use with the same brand: they are manufacturers'."""
        rows, codes = sparse.Rows(self.codes), self.codes.indices
        # The word most like a brand stands for it, since many offers have no brand field.
        words = (self.names + self.brands).sign()
        maker = argmax(sparse.with_values(words, self.brand_score[words.indices] + 1e-6))
        with_maker = numbered(codes.astype(np.int64) * len(self.terms) + maker[rows.numbers])[1]
        verified = distinct_counts(with_maker, self.shop[rows.numbers]) > 1
        self.verified_codes = sparse.with_values(self.codes, verified)

    def is_verified(self, rows: Ints, codes: Ints) -> Bools:
        """Return whether each code is verified as the manufacturer's for the listing in its row."""
        return lookups.values_at(self.verified_codes, rows, codes) > 0

    def same_currency(self, pairs: Pairs) -> Bools:
        """Return whether each pair has one currency. An unknown currency agrees with any."""
        ours, theirs = self.currency[pairs.left], self.currency[pairs.right]
        return np.asarray((ours == theirs) | (ours < 0) | (theirs < 0))

    def _index_fragments(self, uses: Ints) -> None:
        needed = [
            required_fragments(term) if used else Fragments("", "")
            for term, used in zip(self.terms, uses, strict=True)
        ]
        letters, tokens = zip(*needed, *map(_with_sku, self.listings, self.titles), strict=True)
        fragments = hstack([trigram_matrix(letters), line_matrix(tokens)], "csr")
        # A fragment that no term needs is never looked for.
        fragments = fragments[:, sparse.column_counts(fragments[: len(needed)]) > 0]
        self.required_fragments = fragments[: len(needed)]
        self.present_fragments = fragments[len(needed) :].astype(bool)

    def coverage(self, rows: Ints, terms: Ints) -> Floats:
        """Return the share of each term's fragments that the listing in its row has, from 0 to 1.

        The fragments come from the listing's name, brand, MPN and SKU: see `required_fragments`.
        """
        keys, back = numbered(rows.astype(np.int64) * len(self.terms) + terms)
        rows, terms = np.divmod(keys, len(self.terms))
        needs = self.required_fragments[terms]
        found = lookups.dots_with(self.present_fragments, rows, needs)
        return np.asarray((found / np.maximum(np.diff(needs.indptr), 1))[back])


def _with_sku(listing: Listing, title: ParsedTitle) -> Fragments:
    """Return a title's fragments and its SKU's, since some shops use the maker's code as that."""
    sku = squashed(listing.sku.casefold()) if listing.sku else ""
    if not 4 < len(sku) < 20:
        return title.fragments
    return Fragments(*map("\n".join, zip(title.fragments, required_fragments(sku), strict=True)))
