"""What speaks against joining two offers, whatever the model's score for them is.

A conflict makes them different products. A doubt leaves them a possible match.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from shopsift.dedup.offers.identifiers import far_in_price
from shopsift.dedup.products.clustering.clusters import Edge
from shopsift.dedup.products.clustering.excuses import Excused
from shopsift.dedup.products.clustering.review_decisions import pair_of
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.conflicts import Conflict, conflicts
from shopsift.dedup.products.parsing.extra_words import extra_words, priced_word
from shopsift.dedup.products.parsing.packs import pack_conflict, unclear_pack
from shopsift.dedup.products.parsing.siblings import sibling_evidence
from shopsift.dedup.products.parsing.term_matching import unmatched_terms
from shopsift.dedup.products.parsing.title import ParsedTitle
from shopsift.dedup.products.parsing.transliteration import plain
from shopsift.dedup.products.parsing.word_order import swapped_roles
from shopsift.dedup.products.record import Listing
from shopsift.dedup.products.words.makers import rival_makers

_MOST_WORDS = 3
# A shop's name that is in more of its offers' names than this is a signature, and no brand.
_MOST_OWN_BRAND_SHARE = 0.5


class Objections:
    """The conflicts between any two offers, and the doubts about the pairs that were scored."""

    def __init__(
        self,
        corpus: Corpus,
        offers: Mapping[str, tuple[Listing, ParsedTitle]],
        disputes: Iterable[Edge],
        *,
        is_trained: bool,
    ) -> None:
        """A model that `is_trained` on the user's labels has learned from words and prices."""
        self._corpus, self._offers, self._is_trained = corpus, offers, is_trained
        self._disputes = {pair_of(each.left, each.right): each.refusal for each in disputes}
        self._doubts: dict[tuple[int, int, Excused], str | None] = {}
        self._own_brands = dict(self._shop_names_used_as_brands())

    def conflicts(self, left: str, right: str) -> Iterator[Conflict]:
        """Yield each way in which two offers, given by their ids, contradict each other."""
        (one, ours), (other, theirs) = self._offers[left], self._offers[right]
        if conflict := pack_conflict(one, ours, other, theirs):
            yield conflict
        for conflict in conflicts(ours, theirs):
            if conflict.kind != "brand" or not any(map(self._has_false_brand, (ours, theirs))):
                yield conflict

    def _has_false_brand(self, title: ParsedTitle) -> bool:
        """Return whether the brand field only repeats an ordinary first word, such as "Pasta"."""
        is_first_word = title.brand == title.words[:1]
        return is_first_word and self._corpus.letter_case.is_ordinary(title.brand[0])

    def doubt(self, left: int, right: int, excused: Excused) -> str | None:
        """Return in words why two rows must not be joined on their own score, or None."""
        key = left, right, excused
        if key not in self._doubts:
            one, other = self._corpus.listings[left], self._corpus.listings[right]
            ours, theirs = self._corpus.titles[left], self._corpus.titles[right]
            is_large = self._corpus.is_of_large_store
            self._doubts[key] = (
                self._disputes.get(pair_of(one.offer_id, other.offer_id))
                or far_in_price(one, other)
                or sibling_evidence(ours, theirs)
                or self._own_brand(one.shop, ours, theirs)
                or self._own_brand(other.shop, theirs, ours)
                or (None if self._is_trained else priced_word(one, ours, other, theirs))
                or unclear_pack(one, ours, other, theirs, in_large_store=is_large)
                or swapped_roles(ours, theirs)
                or self._unexcused_words(one, ours, other, theirs, excused)
            )
        return self._doubts[key]

    def _unexcused_words(
        self, one: Listing, ours: ParsedTitle, other: Listing, theirs: ParsedTitle, excused: Excused
    ) -> str | None:
        if self._is_trained or excused is Excused.ALL:
            return None
        found = _extra_words(ours, theirs, excused) if excused <= Excused.WORDS else None
        if found or excused is Excused.WORDS:
            return found
        return rival_makers(one, ours, other, theirs, self._corpus.letter_case)

    def _own_brand(self, shop: str, title: ParsedTitle, other: ParsedTitle) -> str | None:
        brand = self._own_brands.get(shop)
        is_lone = brand in title.words and brand in unmatched_terms(title, other)
        return f"only one says {brand}, the shop's own brand" if is_lone else None

    def _shop_names_used_as_brands(self) -> Iterator[tuple[str, str]]:
        """Yield the shops that have their own name in some of their offers', and no others do."""
        corpus = self._corpus
        numbers = {term: number for number, term in enumerate(corpus.terms)}
        shops = dict(zip((each.shop for each in corpus.listings), corpus.shop, strict=True))
        for shop, row in shops.items():
            for word in re.findall("[a-z]{3,}", plain(shop).rpartition(".")[0] or plain(shop)):
                if word in numbers and corpus.shop_count[numbers[word]] == 1:
                    [uses] = corpus.uses_in_shop(np.array([row]), np.array([numbers[word]]))
                    if 0 < uses <= _MOST_OWN_BRAND_SHARE * corpus.shop_size[row]:
                        yield shop, word


def _extra_words(ours: ParsedTitle, theirs: ParsedTitle, excused: Excused) -> str | None:
    sides = (
        [
            word
            for word in words
            if not (excused is Excused.WORDS and word.isalpha() and len(word) > 2)
        ]
        for words in (extra_words(ours, theirs), extra_words(theirs, ours))
    )
    match [" ".join(words[:_MOST_WORDS]) for words in sides if words]:
        case [left, right]:
            return f"one says {left}, the other {right}"
        case [lone]:
            return f"only one says {lone}"
    return None
