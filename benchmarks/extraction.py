"""The CPU time of extraction, parsing included, as a ratio to lxml's for parsing the same pages.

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

from shopsift.extract.document import Document
from shopsift.extract.reading import Reading
from shopsift.importers.entries import Hints
from shopsift.importers.opening import Source
from shopsift.importers.pages import warc_pages

ROUNDS = 5
Pages = list[tuple[str, bytes]]


def labelled_pages(folder: Path) -> Pages:
    truth = json.loads((folder / "truth.json").read_bytes())
    return [
        (page["url"], gzip.decompress((folder / f"{key}.html.gz").read_bytes()))
        for key, page in truth.items()
    ]


def parse(url: str, body: bytes) -> object:
    return lxml.html.fromstring(body, parser=lxml.html.HTMLParser(encoding="utf-8"))


def extract(url: str, body: bytes) -> object:
    return Reading(Document(url, body)).offers()


def seconds(work: Callable[[str, bytes], object], pages: Pages) -> float:
    started = time.process_time()
    for page in pages:
        work(*page)
    return time.process_time() - started


def main(data: Path) -> None:
    sets = {name: labelled_pages(data / "pages" / name) for name in ("benchmark", "estonian")}
    for shop in ("opencart", "prestashop", "woocommerce"):
        pages = islice(warc_pages(Source(data / "shops" / shop / "shop.warc.xz"), Hints()), 180)
        sets[shop] = [(page.url or "", page.body) for page in pages]
    for name, pages in sets.items():
        rounds = [(seconds(parse, pages), seconds(extract, pages)) for _ in range(ROUNDS)]
        parsing, extracting = (min(times) for times in zip(*rounds, strict=True))
        size = sum(len(body) for _, body in pages) / len(pages) / 1000
        print(f"{name}: {len(pages)} pages of {size:.0f} kB, ", end="")
        print(f"{1000 * extracting / len(pages):.1f} ms each, {extracting / parsing:.1f} parses")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
