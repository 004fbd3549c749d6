"""Measure `shopsift import` of a price list, beside release 0.1.0 and DuckDB. Needs POSIX and git.

python benchmarks/importing.py [ROWS]
"""

import csv
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
from stdnum import ean

from benchmarks.measuring import RELEASE, ROOT, Usage, measured, unpack_release

ROWS, MANY_ROWS = 200_000, 1_000_000
LEAST_RATIO, MOST_MEGABYTES = 10, 500
HEADINGS = ["name", "brand", "sku", "gtin", "price", "availability", "category", "url"]
TAGS = ["title", "brand", "id", "gtin", "price", "availability", "product_type", "link"]
KINDS = "Piim Kohv Akutrell Šampoon Juust Telefon Kõrvaklapid Värv Tool Laud Seep Pesupulber"
TO_PARQUET = "import duckdb, sys; duckdb.read_csv(sys.argv[1]).to_parquet('list.parquet')"


def rows_of(size: int, day: int) -> Iterator[list[str]]:
    """Yield a list's rows. On day 1, 10% of the prices change, 2% of the offers go and 2% come."""
    rng = random.Random(1)
    for n in range(size + day * size // 50):
        brand, kind = f"Brand{rng.randrange(300)}", rng.choice(KINDS.split())
        model = f"{rng.choice(['must', 'valge', 'Pro', 'Mini', 'Eco'])} {rng.choice('ABCDEFG')}{n}"
        name = f"{brand} {kind} {model} {50 * rng.randrange(1, 20)} {rng.choice(['g', 'ml', 'mm'])}"
        cents, stock = rng.randrange(50, 50_000), rng.choice(["in stock", "out of stock"])
        price, barcode = f"{(cents + 30 * day * (n % 10 == 0)) / 100:.2f}", f"474{n:09}"
        if not (day and n % 50 == 7):
            codes = [f"SK-{n:07}", barcode + ean.calc_check_digit(barcode)]
            url = f"https://pood.ee/toode/{brand.lower()}-{n}"
            yield [name, brand, *codes, price, stock, f"Kaubad > {kind}", url]


def write_csv(path: Path, rows: Iterator[list[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow(HEADINGS)
        csv.writer(file).writerows(rows)


def write_xlsx(path: Path, rows: Iterator[list[str]]) -> None:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(HEADINGS)
    for row in rows:
        sheet.append([*row[:4], float(row[4]), *row[5:]])
    workbook.save(path)


def write_xml(path: Path, rows: Iterator[list[str]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0"?><rss xmlns:g="http://base.google.com/ns/1.0"><channel>')
        for row in rows:
            row[4] += " EUR"
            cells = (f"<g:{t}>{escape(cell)}</g:{t}>" for t, cell in zip(TAGS, row, strict=True))
            file.write(f"<item>{''.join(cells)}</item>\n")
        file.write("</channel></rss>")


WRITERS: dict[str, Callable[[Path, Iterator[list[str]]], None]] = {
    "csv": write_csv,
    "xlsx": write_xlsx,
    "xml": write_xml,
}


def lists_in(folder: Path, kind: str, size: int) -> list[Path]:
    """Write the two days' lists, each in a folder of its own."""
    paths = [folder / f"{kind}-{size}-{day}" / f"list.{kind}" for day in (0, 1)]
    for day, path in enumerate(paths):
        path.parent.mkdir()
        WRITERS[kind](path, rows_of(size, day))
    return paths


def imports(code: Path, lists: list[Path]) -> list[Usage]:
    """Import the lists into one new store, a day apart, with the package in the folder `code`."""
    first_day = datetime.now(UTC) - timedelta(len(lists))
    with tempfile.TemporaryDirectory() as store:
        command: list[object] = [sys.executable, "-m", "shopsift", "import", "--store", store]
        return [
            measured([*command, path, "--date", f"{first_day + timedelta(day):%Y-%m-%d}"], code)
            for day, path in enumerate(lists)
        ]


def compare(release: Path, lists: list[Path], size: int) -> list[float]:
    """Print and return how many times the release's speed today's code has, on each day."""
    ratios = []
    pairs = zip(imports(release, lists), imports(ROOT, lists), strict=True)
    for day, (old, new) in zip(("first import", "next day"), pairs, strict=True):
        ratios.append(old.cpu_seconds / new.cpu_seconds)
        print(
            f"{lists[0].suffix[1:]}, {size:,} rows, {day}: {RELEASE} {old.cpu_seconds:.1f} s, "
            f"today {new.cpu_seconds:.1f} s ({size / new.cpu_seconds:,.0f} rows a CPU second), "
            f"x {ratios[-1]:.1f}",
            flush=True,
        )
    return ratios


def main() -> None:
    size = int(sys.argv[1]) if sys.argv[1:] else ROWS
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        release = unpack_release(folder)
        lists = lists_in(folder, "csv", size)
        ratios = compare(release, lists, size)
        duckdb = measured([sys.executable, "-c", TO_PARQUET, lists[0]], folder)
        print(f"csv, {size:,} rows, to Parquet with DuckDB: {duckdb.cpu_seconds:.2f} s", flush=True)
        for kind in ("xlsx", "xml"):
            compare(release, lists_in(folder, kind, size // 4), size // 4)
        many = imports(ROOT, lists_in(folder, "csv", MANY_ROWS))
    for day, used in zip(("first import", "next day"), many, strict=True):
        print(f"csv, {MANY_ROWS:,} rows, {day}: {used.cpu_seconds:.1f} s, {used.megabytes:.0f} MB")
    if min(ratios) < LEAST_RATIO or max(each.megabytes for each in many) > MOST_MEGABYTES:
        sys.exit(f"CSV must be {LEAST_RATIO} times as fast, and take at most {MOST_MEGABYTES} MB")


if __name__ == "__main__":
    main()
