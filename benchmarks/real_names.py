"""Measure `shopsift dedup` of 50,000 real names, beside release 0.1.0. Needs POSIX and git.

uv run --with sparse-dot-topn python -m benchmarks.real_names DATA
"""

import csv
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.measuring import RELEASE, ROOT, Usage, measured, unpack_release
from training.labelled import table

# This is the most that is matched in one task.
OFFERS = 50_000
SETS = ("pricerunner", "ee-grocery", "ru-prosept", "walmart-amazon")
COLUMNS = ("shop", "name", "brand", "price")


def offers(data: Path) -> Iterator[list[str]]:
    for name in SETS:
        for row in table(data / "matching" / name, "offers"):
            yield [*map(row.__getitem__, COLUMNS), f"https://shop.example/{name}/{row['id']}"]


def dedup(code: Path, names: Path) -> Usage:
    """Import the names into a new store, and measure the job, with the package in `code`."""
    shopsift = [sys.executable, "-m", "shopsift"]
    with tempfile.TemporaryDirectory() as store:
        measured([*shopsift, "import", names, "--store", store], code)
        return measured([*shopsift, "dedup", "--store", store], code)


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        names = Path(folder, "names.csv")
        with names.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([[*COLUMNS, "url"], *islice(offers(data), OFFERS)])
        old, new = (dedup(code, names) for code in (unpack_release(Path(folder)), ROOT))
    for whose, used in ((RELEASE, old), ("today", new)):
        print(f"{whose}: {used.cpu_seconds:.1f} s of CPU, {used.megabytes:.0f} MB")
    cpu, memory = new.cpu_seconds / old.cpu_seconds, new.megabytes / old.megabytes
    print(f"today takes {cpu:.2f} of the CPU and {memory:.2f} of the memory")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
