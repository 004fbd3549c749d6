"""Measure extraction's CPU time, parsing included, as a ratio to lxml's for parsing alone.

python benchmarks/extraction.py DATA
"""

import gzip
import json
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import lxml.html

from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.html.document import Document
from shopsift.importers.entries import ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.pages.stored_pages import warc_pages

ROUNDS = 5
Page = tuple[str, bytes]
Pages = list[Page]


def labelled_pages(folder: Path) -> Pages:
    truth = json.loads((folder / "truth.json").read_bytes())
    return [
        (page["url"], gzip.decompress((folder / f"{key}.html.gz").read_bytes()))
        for key, page in truth.items()
    ]


def parse(url: str, body: bytes) -> object:
    return lxml.html.fromstring(body, parser=lxml.html.HTMLParser(encoding="utf-8"))


def extract(url: str, body: bytes) -> object:
    return OfferExtractor(Document(url, body)).offers()


def seconds(work: Callable[[str, bytes], object], page: Page) -> float:
    started = time.process_time()
    work(*page)
    return time.process_time() - started


def best_totals(pages: Pages) -> tuple[float, float]:
    """Return the seconds for parsing and for extracting, summing each page's best round.

    The two take turns on each page, so that a busy machine slows both alike.
    """
    rounds = [[(seconds(parse, p), seconds(extract, p)) for p in pages] for _ in range(ROUNDS)]
    by_page = list(zip(*rounds, strict=True))
    return (
        sum(min(parsing for parsing, _ in times) for times in by_page),
        sum(min(extracting for _, extracting in times) for times in by_page),
    )


def main(data: Path) -> None:
    sets = {name: labelled_pages(data / "pages" / name) for name in ("benchmark", "estonian")}
    for shop in ("opencart", "prestashop", "woocommerce"):
        pages = islice(
            warc_pages(Source(data / "shops" / shop / "shop.warc.xz"), ReadOptions()), 180
        )
        sets[shop] = [(page.url or "", page.body) for page in pages]
    for name, pages in sets.items():
        parsing, extracting = best_totals(pages)
        size = sum(len(body) for _, body in pages) / len(pages) / 1000
        print(f"{name}: {len(pages)} pages of {size:.0f} kB, ", end="")
        print(f"{1000 * extracting / len(pages):.1f} ms each, {extracting / parsing:.1f} parses")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
