"""The rule that finds one article in packs of different sizes, which are related products."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.packs import contents, pack_count

# Each pack is related to this many listings of each other pack, since they may be several products.
_MOST_LISTINGS = 2
_MOST_PACKS = 6


def other_packs(corpus: Corpus) -> Iterator[tuple[int, int]]:
    """Yield the rows that have the same words and the same piece, but not as many pieces."""
    articles = defaultdict[tuple[object, ...], dict[int, list[int]]](dict)
    for row, title in enumerate(corpus.titles):
        piece = contents(title)[:1]
        rest = (str(each) for each in title.quantities if each.unit not in ("g", "ml", "pcs"))
        words = frozenset((*title.words, *title.brand[:1], *rest))
        # One bare word, such as "Water", names many makers' articles.
        if len(words) > 1 and (piece or pack_count(title) > 1):
            key = corpus.partition[row], words, *piece
            articles[key].setdefault(pack_count(title), []).append(row)
    for packs in articles.values():
        smallest, *larger = (packs[count] for count in sorted(packs)[:_MOST_PACKS])
        for rows in larger:
            yield from product(smallest[:_MOST_LISTINGS], rows)
