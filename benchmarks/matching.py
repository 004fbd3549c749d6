"""Time, memory and F1 of `shopsift match`, beside Splink's in the same run. Needs POSIX.

uv run --with "splink>=4,<5" python benchmarks/matching.py DATA
"""

import csv
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from growth import measure_command

from shopsift.dedup.products.truth import Truth
from training.labelled import table

COMMANDS = {
    "shopsift": [sys.executable, "-m", "shopsift", "match"],
    "Splink": [sys.executable, Path(__file__).with_name("splink_peer.py")],
}


def best_f1(folder: Path, result: Path) -> float:
    truth = Truth(products={row["id"]: row["cluster"] for row in table(folder, "clusters")})
    shops = {row["id"]: row["shop"] for row in table(folder, "offers")}
    found: dict[str | None, dict[str, str]] = defaultdict(dict)
    with result.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            found[row.get("threshold")][row["id"]] = row["product_id"]
    return max(truth.scores(each, shops)["pairs_across_shops"].f1 for each in found.values())


def main(data: Path) -> None:
    for name in ("ee-grocery", "ru-prosept", "pricerunner"):
        folder = data / "matching" / name
        for whose, command in COMMANDS.items():
            with tempfile.TemporaryDirectory() as scratch:
                result = Path(scratch, "products.csv")
                seconds, peak = measure_command([*command, folder / "offers.csv.gz", "-o", result])
                f1 = best_f1(folder, result)
            print(f"{name}, {whose}: F1 {100 * f1:.1f}, {seconds:.0f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
