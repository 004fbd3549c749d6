"""Checking the links that barcodes have made against the offers' names.

A barcode is strong evidence, but no proof. Shops paste a sample from a manual, sell a six-pack
under its bottle's barcode, and sell a used phone under the new one's.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from shopsift.dedup.arrays import sparse
from shopsift.dedup.offers.identifiers import far_in_price, have_prices, price_ratio
from shopsift.dedup.products.clustering.clusters import Edge
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.conflicts import (
    shared_codes,
    size_conflicts,
    state_conflicts,
)
from shopsift.dedup.products.parsing.extra_words import priced_word
from shopsift.dedup.products.parsing.packs import (
    PACK_CONFLICT,
    pack_conflict,
    pack_count,
    unclear_pack,
)
from shopsift.dedup.products.parsing.quantities import PACK
from shopsift.dedup.products.parsing.title import ParsedTitle, TermKind, kind_of
from shopsift.dedup.products.record import Link, Reason, Record, Relation
from shopsift.dedup.products.rules.shared_words import has_enough_words, may_begin_with_one_brand
from shopsift.dedup.products.rules.variants import variant_evidence
from shopsift.dedup.products.words.translations import learn_translations

_NOTHING_IN_COMMON = "the names have nothing in common"
# Two shops write in two languages if their names have nothing in common under this many barcodes,
# and share an ordinary word under fewer than half of all their barcodes.
_BARCODES_OF_TWO_LANGUAGES = 10
# A shared size is something in common only if the prices are within this ratio too.
SIMILAR_PRICE = 2
# The offers under one barcode are compared with this many of each part, and in this many parts.
_MOST_COMPARED = 10
# Up to this ratio of prices, a shared first word is taken for the brand.
_CLOSE_PRICE = 1.3
_DISPUTED_CONFIDENCE = 0.5


class Checked(NamedTuple):
    links: list[Link]
    # These are the pairs that share a barcode and are not joined, with the reasons.
    disputes: list[Edge]
    # These offers' barcodes are ignored from here on. They part nothing, and are no labels.
    doubted: set[str]


def check_barcodes(corpus: Corpus, links: Sequence[Link]) -> Checked:
    """Split the offers under each barcode into parts that agree, and link only within those."""
    judge, kept, disputes, doubted = _Judge(corpus, links), list[Link](), list[Edge](), set[str]()
    groups = defaultdict[str | None, list[Link]](list)
    for link in links:
        (groups[link.left.gtin] if judge.is_checked(link) else kept).append(link)
    for _, group in sorted(groups.items()):
        records = sorted({record for link in group for record in (link.left, link.right)})
        parts, refused = _agreeing_parts(records, judge)
        if not refused:
            kept += group
            continue
        disputes += refused
        kept += (Link(Reason.GTIN, part[0], other) for part in parts for other in part[1:])
        # The barcode is taken to belong to a part only if that is larger than any other.
        parts.sort(key=len, reverse=True)
        doubted |= {r.offer_id for part in parts[len(parts[0]) > len(parts[1]) :] for r in part}
    return Checked(_without_barcodes(kept, doubted), disputes, doubted)


def _agreeing_parts(
    records: list[Record], judge: "_Judge"
) -> tuple[list[list[Record]], list[Edge]]:
    """Return parts in which no two offers conflict and each is like another, and the refusals."""
    parts: list[list[Record]] = []
    refusals: list[Edge] = []
    for record in records:
        own, refused = [record], []
        for part in parts[:_MOST_COMPARED]:
            pairs = list(product(part[:_MOST_COMPARED], own[:_MOST_COMPARED]))
            if edge := judge.dispute(pairs):
                refused.append(edge)
            else:
                own = part + own
                parts.remove(part)
        parts.append(own)
        refusals += refused
    part_of = {each.offer_id: number for number, part in enumerate(parts) for each in part}
    return parts, [each for each in refusals if part_of[each.left] != part_of[each.right]]


def _without_barcodes(links: list[Link], doubted: set[str]) -> list[Link]:
    """Return the links, with the doubted barcodes taken off their offers."""
    if not doubted:
        return links

    def cleared(record: Record) -> Record:
        return record._replace(gtin=None) if record.offer_id in doubted else record

    return [Link(reason, cleared(left), cleared(right)) for reason, left, right in links]


class _Judge:
    """Says whether offers that share a barcode can be one product."""

    def __init__(self, corpus: Corpus, links: Iterable[Link]) -> None:
        self._corpus, self._rows = corpus, defaultdict[str, list[int]](list)
        for row, listing in enumerate(corpus.listings):
            self._rows[listing.offer_id].append(row)
        linked = [each for each in links if self.is_checked(each)]
        self._linked = [
            (self._rows[a.offer_id][0], self._rows[b.offer_id][0]) for _, a, b in linked
        ]
        strangers = Counter(self._shops(*e) for e in self._linked if not self._have_in_common(*e))
        self._translated = self._translated_pairs() if strangers else set()
        self._in_two_languages = self._shops_in_two_languages(strangers)

    def is_checked(self, link: Link) -> bool:
        """Return whether a link is by barcode between two shops, and both offers have names."""
        is_across = link.reason is Reason.GTIN and link.left.shop != link.right.shop
        return is_across and link.left.offer_id in self._rows and link.right.offer_id in self._rows

    def dispute(self, pairs: list[tuple[Record, Record]]) -> Edge | None:
        """Return the refusal if any of the pairs conflicts, or if none has anything in common."""
        rows = [(self._rows[a.offer_id], self._rows[b.offer_id]) for a, b in pairs]
        are_alike = any(self._are_alike(*pair) for each in rows for pair in product(*each))
        relation: Relation | None
        for (one, other), (ours, theirs) in zip(pairs, rows, strict=True):
            found = self._difference(ours[0], theirs[0]) if are_alike else None
            if found or not are_alike:
                why, relation = found or (_NOTHING_IN_COMMON, Relation.POSSIBLE)
                refusal = f"same barcode, but {why}"
                ids = one.offer_id, other.offer_id
                return Edge(*ids, Reason.GTIN, _DISPUTED_CONFIDENCE, refusal, relation)
        return None

    def _difference(self, left: int, right: int) -> tuple[str, Relation | None] | None:
        """Return what differs between two listings, and how that leaves them related."""
        one, other = self._corpus.listings[left], self._corpus.listings[right]
        ours, theirs = self._corpus.titles[left], self._corpus.titles[right]
        if conflict := next(state_conflicts(ours, theirs), None):
            return str(conflict), None
        conflict = pack_conflict(one, ours, other, theirs) or next(
            size_conflicts(ours, theirs), None
        )
        if conflict:
            is_pack = conflict.kind == PACK_CONFLICT or pack_count(ours) != pack_count(theirs)
            return str(conflict), Relation.OTHER_PACK if is_pack else Relation.POSSIBLE
        gap = (
            variant_evidence(ours, theirs)
            or far_in_price(one, other)
            or priced_word(one, ours, other, theirs)
            or unclear_pack(one, ours, other, theirs, in_large_store=self._corpus.is_of_large_store)
        )
        return (gap, Relation.POSSIBLE) if gap else None

    def _are_alike(self, left: int, right: int) -> bool:
        return (
            self._have_in_common(left, right)
            or (left, right) in self._translated
            or self._shops(left, right) in self._in_two_languages
        )

    def _shops(self, *rows: int) -> frozenset[str]:
        return frozenset(self._corpus.listings[row].shop for row in rows)

    def _shops_in_two_languages(self, strangers: Counter[frozenset[str]]) -> set[frozenset[str]]:
        """Return the pairs of shops, given how many of their links have nothing in common."""
        votes = {shops: 0 for shops, n in strangers.items() if n >= _BARCODES_OF_TWO_LANGUAGES}
        for rows in self._linked if votes else ():
            if (shops := self._shops(*rows)) in votes:
                ours, theirs = (self._corpus.titles[row] for row in rows)
                shared = _ordinary_words(ours) & {*theirs.words}
                votes[shops] += -1 if shared or _ordinary_words(theirs) & {*ours.words} else 1
        return {shops for shops, balance in votes.items() if balance > 0}

    def _have_in_common(self, left: int, right: int) -> bool:
        """Return whether two listings share enough words, a code, a picture or a size."""
        corpus = self._corpus
        one, other = corpus.listings[left], corpus.listings[right]
        ours, theirs = corpus.titles[left], corpus.titles[right]
        # A colour or a count is all that some names can be seen to share across alphabets.
        is_foreign = bool(ours.cyrillic_words) != bool(theirs.cyrillic_words)
        shared = ours.quantities & theirs.quantities
        has_quality = any(each.unit != PACK for each in shared) or (
            is_foreign
            and (shared or ours.colours & theirs.colours or ours.attributes & theirs.attributes)
        )
        # A size is shared by chance, so it cannot outweigh two makers' names.
        is_similar = price_ratio(one, other) <= SIMILAR_PRICE and not (
            _names_a_maker(ours) and _names_a_maker(theirs)
        )
        is_as_dear = have_prices(one, other) and price_ratio(one, other) <= _CLOSE_PRICE
        return bool(
            ours.words == theirs.words
            or shared_codes(ours, theirs)
            or (one.image and one.image == other.image)
            or (has_quality and is_similar)
            or has_enough_words(corpus, left, right)
            or has_enough_words(corpus, right, left)
            or (is_as_dear and may_begin_with_one_brand(corpus, left, right))
        )

    def _translated_pairs(self) -> set[tuple[int, int]]:
        """Return the linked rows, both ways round, that share words by the store's stem table."""
        names = (pair for rows in self._rows.values() for pair in product(rows[:1], rows[1:]))
        pairs = sparse.pairs_from((*self._linked, *names))
        ours, theirs = self._corpus.words.lone_stems(pairs)
        # The links under one barcode count as one in all, so that they cannot vouch for each other.
        barcodes = [self._corpus.listings[row].gtin for row, _ in self._linked]
        links, whole = Counter(barcodes), np.ones(len(pairs.left))
        weights = np.concatenate([[1 / links[each] for each in barcodes], whole[len(barcodes) :]])
        table = learn_translations(ours, theirs, weights)
        count = sparse.Rows(ours).count(table.translated(ours, theirs, whole) >= 0.5)
        # As with shared words, one among several is not enough.
        fewest = np.minimum(np.diff(ours.indptr), np.diff(theirs.indptr))
        found = pairs.take(count >= np.clip(fewest, 1, 2))
        return set(zip(*map(np.concatenate, (found, found[::-1])), strict=True))


def _ordinary_words(title: ParsedTitle) -> set[str]:
    """Return the words that a title has in lower case, which are those of its language."""
    words = {word for word in title.words[1:] if kind_of(word) is TermKind.WORD}
    return words - {*title.capitalised_words}


def _names_a_maker(title: ParsedTitle) -> bool:
    """Return whether a title has a brand or another proper name in Latin letters."""
    return not title.cyrillic_words and bool(title.brand or title.capitalised_words)
