"""What is known of which offers are one product, and how a matching measures up to it."""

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
        return cls(right / (found or 1), right / (true or 1), 2 * right / (found + true or 1))

    def per_cent(self) -> dict[str, float]:
        return {name: round(100 * value, 1) for name, value in self._asdict().items()}


@dataclass
class Truth:
    """Either labelled pairs, the lower id first, or each offer's product."""

    pairs: dict[tuple[str, str], bool] = field(default_factory=dict)
    products: dict[str, str] = field(default_factory=dict)

    def ids(self) -> set[str]:
        return {*self.products, *(each for pair in self.pairs for each in pair)}

    def same(self, left: str, right: str) -> bool | None:
        if left in self.products and right in self.products:
            return self.products[left] == self.products[right]
        return self.pairs.get((min(left, right), max(left, right)))

    def renamed(self, names: Mapping[str, str]) -> "Truth":
        """Without the ids that have no new name."""
        pairs = (
            (sorted(names[each] for each in pair), label)
            for pair, label in self.pairs.items()
            if all(each in names for each in pair)
        )
        products = {names[key]: each for key, each in self.products.items() if key in names}
        return Truth({(low, high): label for (low, high), label in pairs}, products)

    def scores(self, found: Mapping[str, str], shops: Mapping[str, str]) -> dict[str, Scores]:
        """`found` has offers' products. One that it leaves out is a product of its own."""
        if not self.products:
            said = [
                (label, found.get(left, left) == found.get(right, right))
                for (left, right), label in self.pairs.items()
            ]
            right, joined = sum(map(all, said)), sum(same for _, same in said)
            return {"pairs": Scores.of(right, joined, sum(self.pairs.values()))}
        rows = [
            (true, found.get(key, key), shops[key]) for key, true in sorted(self.products.items())
        ]
        keys = [[row[part] for row in rows] for part in (slice(2), slice(1, 2), slice(1))]
        every = [_pairs(each) for each in keys]
        inside = [_pairs(zip(each, (row[2] for row in rows), strict=True)) for each in keys]
        # Each found product's first record survives. It is right if it is its product's only one.
        survivors = list({product: true for true, product, _ in reversed(rows)}.values())
        true_count = len(set(self.products.values()))
        return {
            "pairs": Scores.of(*every),
            "pairs_across_shops": Scores.of(*(a - b for a, b in zip(every, inside, strict=True))),
            "surviving_records": Scores.of(len(set(survivors)), len(survivors), true_count),
        }


def _pairs(keys: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(keys).values())
