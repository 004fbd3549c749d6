"""Measure the time, memory and F1 of `shopsift match`, beside Splink's. Needs POSIX.

uv run --with "splink>=4,<5" python benchmarks/matching.py DATA [SET...]
"""

import csv
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from benchmarks.candidates import pairs_across_shops
from benchmarks.measuring import measured
from shopsift.dedup.arrays.sparse import Vocabulary
from shopsift.dedup.products.evaluation.ground_truth import Scores, Truth
from training.labelled import table


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def our_f1(rows: list[dict[str, str]], truth: Truth, shops: dict[str, str]) -> float:
    found = {row["id"]: row["product_id"] for row in rows}
    return truth.scores(found, shops)["pairs_across_shops"].f1


def best_f1(rows: list[dict[str, str]], truth: Truth, shops: dict[str, str]) -> float:
    """Return the F1 of a ranked list of pairs, cut at the rank where it is highest."""
    ids = list(truth.products)
    true = pairs_across_shops(
        *(Vocabulary().column(map(each.get, ids)) for each in (truth.products, shops))
    )
    right = accumulate(bool(truth.same(row["left_id"], row["right_id"])) for row in rows)
    return max(Scores.of(count, found, true).f1 for found, count in enumerate(right, start=1))


SETS = ("ee-grocery", "ru-prosept", "pricerunner")
MATCHERS = {
    "shopsift": ([sys.executable, "-m", "shopsift", "match"], our_f1),
    "Splink": ([sys.executable, Path(__file__).with_name("splink_peer.py")], best_f1),
}


def main(data: Path, sets: Sequence[str]) -> None:
    for name in sets:
        folder = data / "matching" / name
        truth = Truth(products={row["id"]: row["cluster"] for row in table(folder, "clusters")})
        shops = {row["id"]: row["shop"] for row in table(folder, "offers")}
        for whose, (command, f1_of) in MATCHERS.items():
            with tempfile.TemporaryDirectory() as scratch:
                result = Path(scratch, "result.csv")
                started = time.monotonic()
                used = measured([*command, folder / "offers.csv.gz", "-o", result])
                seconds = time.monotonic() - started
                f1 = f1_of(read(result), truth, shops)
            print(
                f"{name}, {whose}: F1 {100 * f1:.1f}, {seconds:.1f} s,"
                f" {used.cpu_seconds:.1f} s of CPU, {used.megabytes:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or SETS) if sys.argv[1:] else sys.exit(__doc__)
