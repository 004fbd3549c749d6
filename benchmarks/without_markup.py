"""Score extraction on pages stripped of their markup, to imitate shops that have none.

python benchmarks/without_markup.py DATA [--errors]
"""

import gzip
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.html.document import Document
from shopsift.importers.entries import ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.pages.stored_pages import warc_pages

MARKUP = re.compile(rb"itemscope|itemprop|typeof=|ld\+json|price:amount", re.IGNORECASE)
LABELLED = ("benchmark", "european", "estonian")
# A case is a page's URL, its bytes and its right prices, which are None if it shows no product.
Case = tuple[str, bytes, set[Decimal] | None]


def labelled(*folders: Path) -> Iterator[Case]:
    for folder in folders:
        for key, page in json.loads((folder / "truth.json").read_bytes()).items():
            body = gzip.decompress((folder / f"{key}.html.gz").read_bytes())
            yield page["url"], body, set(map(Decimal, page.get("price", ())))


def recorded(folder: Path) -> Iterator[Case]:
    truth = json.loads((folder / "truth.json").read_bytes())
    prices = {product["id"]: {Decimal(product["price"])} for product in truth["products"]}
    for page in warc_pages(Source(folder / "shop.warc.xz"), ReadOptions()):
        if page.url in truth["urls"] and "filter_" not in page.url:
            yield page.url, page.body, prices.get(truth["urls"][page.url]["product_id"])


def outcome(url: str, body: bytes, prices: set[Decimal] | None) -> tuple[str, object]:
    offers = OfferExtractor(Document(url, MARKUP.sub(b"data-x", body))).offers()
    price = offers[0].price if offers else None
    if prices is None:
        return "other page taken for a product" if offers else "other page", price
    if price is None:
        return "no price" if prices else "right", price
    # A few pages show a price both with VAT and without, and are labelled with the net one.
    is_net_label = offers[0].net_price in prices and not offers[0].is_vat_computed
    return "right" if price in prices or is_net_label else "wrong price", price


def count(cases: Iterator[Case], errors: bool = False) -> Counter[str]:
    """Return how many cases have each outcome. With `errors`, print the first few misses."""
    counts: Counter[str] = Counter()
    for url, body, prices in cases:
        result, price = outcome(url, body, prices)
        counts[result] += 1
        if errors and result not in ("right", "other page") and counts[result] < 15:
            print(" ", result, url, price, prices)
    return counts


def main(data: Path, errors: bool) -> None:
    sets = {"labelled pages": labelled(*(data / "pages" / name for name in LABELLED))}
    sets |= {s: recorded(data / "shops" / s) for s in ("prestashop", "woocommerce", "privatsushi")}
    print(json.dumps({name: count(cases, errors) for name, cases in sets.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--errors" in sys.argv) if len(sys.argv) > 1 else sys.exit(__doc__)
