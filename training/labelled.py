"""The sets that a model may learn from, each with what is known of its pairs."""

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
# These name no shops. Some are dealt out to made-up ones, and some teach what to do without.
DEALT_OUT = ("wdc-cameras", "wdc-products", "wdc-watches")
SHOPLESS = ("wdc-computers", "wdc-shoes")
# Each kind of market's offers, and whether it is thin.
_MARKETS = [(size, False) for size in (12, 100, 500, 1200, 2000)] + [(30, True), (400, True)]


@dataclass
class Labelled:
    name: str
    corpus: Corpus
    # Each listing's product.
    truth: Ints
    # How much it counts in training, in matches.
    weight: float
    # The keys of the pairs of products that are known to differ. None where all are.
    known: Ints | None = None

    def labels(self, pairs: Pairs) -> tuple[Bools, Bools]:
        """Which pairs are labelled, and which are matches."""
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
    listings = listings_in(folder)
    clusters = {row["id"]: row["cluster"] for row in table(folder, "clusters")}
    truth = Vocabulary().column(clusters[each.offer_id] for each in listings)
    return Labelled(folder.name, corpus_of(listings), truth, 2500)


def from_pairs(folder: Path) -> Labelled:
    listings = listings_in(folder)
    rows = {each.offer_id: row for row, each in enumerate(listings)}
    labelled = [row for part in ("train", "valid") for row in table(folder, f"pairs-{part}")]
    pairs = Pairs(
        *(np.array([rows[r[side]] for r in labelled]) for side in ("left_id", "right_id"))
    )
    same = np.array([row["label"] == "1" for row in labelled])
    graph = csr_array((same[same], pairs.take(same)), shape=(len(rows), len(rows)))
    truth = connected_components(graph, directed=False)[1]
    if folder.name in DEALT_OUT:
        chance = random.Random(0)
        free: dict[int, list[int]] = defaultdict(lambda: chance.sample(range(30), 30))
        listings = [
            each._replace(shop=f"shop{free[product].pop()}") if free[product] else each
            for each, product in zip(listings, truth, strict=True)
        ]
    known = Pairs(*(truth[side] for side in pairs.take(~same))).keys()
    return Labelled(folder.name, corpus_of(listings), truth, 750, known)


def generated(seed: int) -> Labelled:
    size, thin = _MARKETS[seed // len(FAMILIES) % len(_MARKETS)]
    listings, truth = market(seed, size, thin=thin)
    matches = sum(count * (count - 1) // 2 for count in np.bincount(truth))
    return Labelled(f"market {seed}", corpus_of(listings), np.array(truth), min(5 * matches, 300))


def training_sets(data: Path, markets: int) -> list[Labelled]:
    return [
        *(from_clusters(data / "matching" / name) for name in CLUSTERED),
        *(from_pairs(data / "matching" / name) for name in (*DEALT_OUT, *SHOPLESS)),
        *map(generated, range(markets)),
    ]
