"""The ground truth of which offers are one product, and a matching's precision and recall on it."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, right: int, found: int, true: int) -> Self:
        """Return the scores from the counts of true positives, all found, and all true."""
        return cls(right / (found or 1), right / (true or 1), 2 * right / (found + true or 1))

    def per_cent(self) -> dict[str, float]:
        return {name: round(100 * value, 1) for name, value in self._asdict().items()}


@dataclass
class Truth:
    """Known matches, as either labelled pairs, the lower id first, or each offer's product."""

    pairs: dict[tuple[str, str], bool] = field(default_factory=dict)
    products: dict[str, str] = field(default_factory=dict)

    def ids(self) -> set[str]:
        return {*self.products, *(each for pair in self.pairs for each in pair)}

    def same(self, left: str, right: str) -> bool | None:
        """Return whether two offers are one product, or None if that is not known."""
        if left in self.products and right in self.products:
            return self.products[left] == self.products[right]
        return self.pairs.get((min(left, right), max(left, right)))

    def renamed(self, names: Mapping[str, str]) -> "Truth":
        """Return the truth under the new ids in `names`, without the offers that have none."""
        pairs = (
            (sorted(names[each] for each in pair), label)
            for pair, label in self.pairs.items()
            if all(each in names for each in pair)
        )
        products = {names[key]: each for key, each in self.products.items() if key in names}
        return Truth({(low, high): label for (low, high), label in pairs}, products)

    def scores(self, found: Mapping[str, str], shops: Mapping[str, str]) -> dict[str, Scores]:
        """Return a matching's pairwise scores and, if whole products are known, two more kinds.

        `found` maps offers to their clusters, and an offer that it leaves out is a cluster of its
        own. `shops` maps offers to their shops.
        """
        if not self.products:
            outcomes = [
                (label, found.get(left, left) == found.get(right, right))
                for (left, right), label in self.pairs.items()
            ]
            right, joined = sum(map(all, outcomes)), sum(same for _, same in outcomes)
            return {"pairs": Scores.of(right, joined, sum(self.pairs.values()))}
        rows = [
            (true, found.get(key, key), shops[key]) for key, true in sorted(self.products.items())
        ]
        keys = [[row[part] for row in rows] for part in (slice(2), slice(1, 2), slice(1))]
        every = [_count_pairs(each) for each in keys]
        inside = [_count_pairs(zip(each, (row[2] for row in rows), strict=True)) for each in keys]
        # Each cluster's first record survives deduplication. One survivor of each true product is
        # right, and any more are duplicates that were missed.
        survivors = list({product: true for true, product, _ in reversed(rows)}.values())
        true_count = len(set(self.products.values()))
        return {
            "pairs": Scores.of(*every),
            "pairs_across_shops": Scores.of(*(a - b for a, b in zip(every, inside, strict=True))),
            "surviving_records": Scores.of(len(set(survivors)), len(survivors), true_count),
        }


def _count_pairs(keys: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(keys).values())
