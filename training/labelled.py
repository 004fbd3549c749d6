"""The labelled data sets that the shipped model is trained on."""

import csv
import gzip
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from shopsift.dedup.arrays.sparse import Bools, Ints, Pairs, Vocabulary
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.title import parse_title
from shopsift.dedup.products.record import MATCHED_DESCRIPTION, Listing
from training.catalogue import FAMILIES
from training.markets import market

CLUSTERED = ("abt-buy", "amazon-google", "walmart-amazon")
# These sets name no shops. The offers of the first kind are given random ones, and the second kind
# teaches the model to do without.
WITH_RANDOM_SHOPS = ("wdc-cameras", "wdc-products", "wdc-watches")
WITHOUT_SHOPS = ("wdc-computers", "wdc-shoes")
# Each kind of generated market has a number of offers, and is `thin` or not.
_MARKETS = [(size, False) for size in (12, 100, 500, 1200, 2000)] + [(30, True), (400, True)]
# One market in this many is bilingual.
_BILINGUAL = 5


@dataclass
class Labelled:
    """A data set, with what is known of its pairs."""

    name: str
    corpus: Corpus
    # This is the number of each listing's true product.
    truth: Ints
    # In training, the set weighs as much as this many matches.
    weight: float
    # These are the `Pairs.keys` of the products that are known to differ. None means that all do.
    known: Ints | None = None

    def labels(self, pairs: Pairs) -> tuple[Bools, Bools]:
        """Return two masks of the pairs: those that are labelled, and the matches."""
        products = Pairs(self.truth[pairs.left], self.truth[pairs.right])
        same = products.left == products.right
        return same | (self.known is None or np.isin(products.keys(), self.known)), same


def table(folder: Path, name: str) -> list[dict[str, str]]:
    csv.field_size_limit(1 << 24)
    with gzip.open(folder / f"{name}.csv.gz", "rt", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def listings_in(folder: Path) -> list[Listing]:
    return [
        Listing(
            offer_id=row["id"],
            shop=row["shop"] or f"?{row['id']}",
            name=row["name"],
            brand=row["brand"] or None,
            mpn=row["mpn"] or None,
            description=row["description"][:MATCHED_DESCRIPTION] or None,
            price=float(row["price"]) if row["price"].replace(".", "", 1).isdigit() else None,
            currency=row["currency"] or None,
            sku=row["sku"] or None,
        )
        for row in table(folder, "offers")
    ]


def corpus_of(listings: list[Listing]) -> Corpus:
    return Corpus(listings, [parse_title(e.name, e.brand, e.mpn, e.description) for e in listings])


def from_clusters(folder: Path) -> Labelled:
    """Read a set that gives each offer's product."""
    listings = listings_in(folder)
    clusters = {row["id"]: row["cluster"] for row in table(folder, "clusters")}
    truth = Vocabulary().column(clusters[each.offer_id] for each in listings)
    return Labelled(folder.name, corpus_of(listings), truth, 2500)


def from_pairs(folder: Path) -> Labelled:
    """Read a set of labelled pairs, whose products are the connected components of its matches."""
    listings = listings_in(folder)
    rows = {each.offer_id: row for row, each in enumerate(listings)}
    labelled = [row for part in ("train", "valid") for row in table(folder, f"pairs-{part}")]
    pairs = Pairs(
        *(np.array([rows[r[side]] for r in labelled]) for side in ("left_id", "right_id"))
    )
    same = np.array([row["label"] == "1" for row in labelled])
    graph = csr_array((same[same], pairs.take(same)), shape=(len(rows), len(rows)))
    truth = connected_components(graph, directed=False)[1]
    if folder.name in WITH_RANDOM_SHOPS:
        rng = random.Random(0)
        free: dict[int, list[int]] = defaultdict(lambda: rng.sample(range(30), 30))
        listings = [
            each._replace(shop=f"shop{free[product].pop()}") if free[product] else each
            for each, product in zip(listings, truth, strict=True)
        ]
    known = Pairs(*(truth[side] for side in pairs.take(~same))).keys()
    return Labelled(folder.name, corpus_of(listings), truth, 750, known)


def generated(seed: int) -> Labelled:
    size, thin = _MARKETS[seed // len(FAMILIES) % len(_MARKETS)]
    listings, truth = market(seed, size, thin=thin, bilingual=seed % _BILINGUAL == 0)
    matches = sum(count * (count - 1) // 2 for count in np.bincount(truth))
    # In some markets, barcodes have already joined a part of the products.
    rng, corpus = np.random.default_rng(seed), corpus_of(listings)
    is_known = rng.random(max(truth, default=0) + 1) < rng.choice([0, 0, 0.2, 0.7])
    corpus.group = np.where(is_known[truth], corpus.size + np.array(truth, int), corpus.group)
    return Labelled(f"market {seed}", corpus, np.array(truth), min(5 * matches, 300))


def training_sets(data: Path, markets: int) -> list[Labelled]:
    return [
        *(from_clusters(data / "matching" / name) for name in CLUSTERED),
        *(from_pairs(data / "matching" / name) for name in (*WITH_RANDOM_SHOPS, *WITHOUT_SHOPS)),
        *map(generated, range(markets)),
    ]
