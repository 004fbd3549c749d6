"""Run the quick scorers of a data folder, and fail if a figure is outside its range.

python benchmarks/scores.py DATA [crawls|others|stories]
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

from shopsift.dedup.pages.signatures.textprofile import text_profile
from shopsift.extract.values.prices import parse_amount
from shopsift.search.page_index import page_index
from shopsift.search.page_search import PageSearch
from shopsift.search.query import Query
from shopsift.store.folder import Store

SHOPS = {"prestashop": 130, "woocommerce": 141, "privatsushi": 46}
OPENCARTS = ("opencart", "opencart-seo")
MATCHING_SETS = ("ee-grocery", "et-ru-grocery", "ru-prosept", "pricerunner")


def fetches(shop: str, *most: int) -> dict[str, tuple[int, int]]:
    return {f"{shop}.fetches.{night}": (1, count) for night, count in enumerate(most)}


def matches(name: str, **least: float) -> dict[str, tuple[float, float]]:
    return {f"{name}.{figure}": (low, 100) for figure, low in least.items()}


OPENCART_LIMITS = {
    **{f"{shop}.{x}": (142, 142) for shop in OPENCARTS for x in ("found", "priced")},
    **{f"{shop}.{x}": (0, 0) for shop in OPENCARTS for x in ("surplus", "merged")},
    **{path: limits for shop in OPENCARTS for path, limits in fetches(shop, 330, 310).items()},
}
# For each scorer's command line, this maps a figure's path in its output to the allowed range.
LIMITS = {
    "urls.py cases/url-pairs.jsonl": {"failed": (0, 0)},
    "extract.py cases/markup.jsonl": {"failed": (0, 0)},
    "extract.py cases/prices-on-pages.jsonl": {"failed": (0, 0)},
    f"crawl.py {' '.join(f'shops/{shop}' for shop in SHOPS)} --nights 2": {
        "matching.f1": (1, 1),
        **{f"{shop}.{x}": (n, n) for shop, n in SHOPS.items() for x in ("found", "priced")},
        **{f"{shop}.{x}": (0, 0) for shop in SHOPS for x in ("surplus", "merged")},
        **fetches("prestashop", 195, 195),
        **fetches("woocommerce", 300, 250),
    },
    "crawl.py shops/oscar shops/woocommerce-api --nights 2": {
        **{f"oscar.{x}": (201, 201) for x in ("found", "priced")},
        **{f"woocommerce-api.{x}": (164, 164) for x in ("found", "priced")},
        **{f"{s}.{x}": (0, 0) for s in ("oscar", "woocommerce-api") for x in ("surplus", "merged")},
        **fetches("oscar", 680, 200),
        **fetches("woocommerce-api", 180, 30),
    },
    "crawl.py shops/opencart shops/opencart-seo --nights 2": OPENCART_LIMITS,
    "crawl.py shops/opencart shops/opencart-seo --nights 2 --no-sitemap": OPENCART_LIMITS,
    f"pages.py {' '.join(f'shops/{shop}' for shop in (*SHOPS, *OPENCARTS))}": {
        **{f"{shop}.lost": (0, 0) for shop in (*SHOPS, *OPENCARTS)},
        "opencart.recognised": (602, 608),
        "opencart-seo.recognised": (557, 562),
        "privatsushi.recognised": (46, 46),
    },
    "extract.py pages/european": {"price": (0.98, 1)},
    "extract.py pages/benchmark": {"price": (0.95, 1), "sku": (0.93, 1)},
    "extract.py pages/estonian": {"price": (1, 1), "name": (1, 1)},
    "files.py cases/files": {"failed": (0, 0)},
    f"match.py {' '.join(f'matching/{name}' for name in MATCHING_SETS)}": {
        **matches("ee-grocery", f1=77.5, precision=76, clear_found=83),
        "ee-grocery.clear_wrong": (0, 1.5),
        **matches("et-ru-grocery", f1=63, precision=80),
        **matches("ru-prosept", f1=85.5, precision=94),
        **matches("pricerunner", f1=73.7, precision=84.6),
    },
    "match.py matching/et-ru-grocery matching/ru-prosept --gtins 0.5": {
        **matches("et-ru-grocery", f1=66.5, precision=81),
        **matches("ru-prosept", f1=91.5, precision=96),
    },
}
STORIES = ("scripted", "reach", "prices", "nights", "merges", "analyst", "discovery")
CRAWLS = [command for command in LIMITS if command.startswith("crawl.py")]


FEEDS = {
    "shopify-apparel.csv": 22,
    # Two more of its rows are archived products.
    "shopify-export-velofant.csv": 17,
    "woocommerce-sample.csv": 21,
    "merchant-velofant.xml": 9,
}


def shopsift(*words: object) -> list[str]:
    command = [sys.executable, "-m", "shopsift", *map(str, words)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout.splitlines()


def other_misses(data: Path) -> Iterator[str]:
    """Run the checks that have no scorer of their own, and yield each failure."""
    pages = sorted((data / "pages" / "not-products").glob("*.gz"))
    if offers := shopsift("extract", *pages):
        yield f"{len(offers)} offers on pages that are no product's"
    with tempfile.TemporaryDirectory() as store:
        shopsift("import", data / "files" / "nquads", data / "files" / "warc", "--store", store)
        for name in FEEDS:
            shopsift(
                "import",
                data / "files" / "feeds" / name,
                "--shop",
                f"feed {name}",
                "--store",
                store,
            )
        shops = Counter(
            json.loads(o)["shop"] for o in shopsift("export", "offers", "--store", store)
        )
    print(f"import\n  {dict(shops)}")
    for name, count in FEEDS.items():
        if shops[f"feed {name}"] != count:
            yield f"{name} does not have {count} offers"

    for line in (data / "cases" / "textprofile.jsonl").read_bytes().splitlines():
        if text_profile((case := json.loads(line))["text"]) != case["digest"]:
            yield f"TextProfile differs from Nutch's: {case['note']}"
    (line,) = shopsift("compare", data / "shops" / "opencart-seo" / "shop.warc.xz", "--json")
    figures = json.loads(line)
    if figures["auto"]["products_lost"] or figures["auto"]["duplicates"] < 557:
        yield f"compare does not agree with the scorer of pages: {figures['auto']}"

    cases = list(map(json.loads, (data / "cases" / "prices.jsonl").read_bytes().splitlines()))
    ours = sum(
        parse_amount(case["string"] or "", mark=case.get("decimal_separator"))
        == (Decimal(case["amount"]) if case["amount"] else None)
        for case in cases
    )
    theirs = sum(case["price_parser_amount_ok"] for case in cases)
    print(f"prices\n  {ours} of {len(cases)} amounts right; price-parser {theirs}")
    if ours < theirs:
        yield "fewer prices are right than with price-parser"


def bare_page_misses(data: Path) -> Iterator[str]:
    """Check the prices that are read from the labelled pages when their markup is taken out."""
    script = Path(__file__).with_name("without_markup.py")
    command = [sys.executable, "-B", str(script), str(data)]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(f"without markup\n  {output.splitlines()[-1]}")
    for name, counts in json.loads(output.splitlines()[-1]).items():
        pages = sum(counts.values()) - counts.get("other page", 0)
        if counts["right"] < 0.94 * pages or counts.get("wrong price", 0) > 0.01 * pages:
            yield f"too few prices of {name} are right without markup"


def search_misses(data: Path) -> Iterator[str]:
    """Check that a page search for each OpenCart product's name shows it as one result."""
    shop = data / "shops" / "opencart"
    with tempfile.TemporaryDirectory() as folder:
        shopsift("import", shop / "shop.warc.xz", "--store", folder)
        (index := page_index(Store(folder))).refresh()
        names = [json.loads(o)["name"] for o in shopsift("export", "offers", "--store", folder)]
        shown, folded = set(), 0
        with index.reading() as connection:
            for name in names:
                results = list(PageSearch(connection, Query(name)).results())
                groups = [[page["url"] for page in (it, *it["duplicates"])] for it in results]
                # A page's true product is the `product_id` in its URL.
                ids = [
                    {*re.findall(r"product/product&\S*?product_id=(\d+)", " ".join(g))}
                    for g in groups
                ]
                every = [each for its in ids for each in its]
                if len(every) != len(set(every)) or any(len(its) > 1 for its in ids):
                    yield f"a page search for {name} repeats or merges products"
                shown.update(every)
                folded += sum(map(len, groups)) - len(groups)
    print(f"search\n  {len(shown)} products in {len(names)} page searches; {folded} pages folded")
    if len(shown) != 142:
        yield "page searches do not show all of OpenCart's products"


def misses_of(data: Path, command: str) -> list[str]:
    words = [sys.executable, "-B", *f"score/{command}".split()]
    output = subprocess.run(words, cwd=data, stdout=subprocess.PIPE, text=True, check=True)
    last_line, misses = output.stdout.splitlines()[-1], []
    print(f"{command}\n  {last_line}")
    for path, (low, high) in LIMITS[command].items():
        figure = json.loads(last_line)
        for step in path.split("."):
            figure = figure[int(step) if step.isdigit() else step]
        if not low <= figure <= high:
            misses.append(f"{command}: {path} is {figure}, not within {low} to {high}")
    return misses


def crawls(data: Path) -> list[str]:
    """Run the crawl scorers one at a time, since load changes how many requests a crawl makes."""
    return [miss for command in CRAWLS for miss in misses_of(data, command)]


def others(data: Path) -> list[str]:
    with ThreadPoolExecutor(2) as pool:
        checks = [pool.submit(misses_of, data, each) for each in LIMITS if each not in CRAWLS]
        checks += [
            pool.submit(list, check(data))
            for check in (other_misses, bare_page_misses, search_misses)
        ]
    return [miss for check in checks for miss in check.result()]


def stories(data: Path) -> list[str]:
    """Tell the stories, each file of which prints a line for each and fails if any does."""
    commands = {name: [sys.executable, "-B", f"stories/{name}.py"] for name in STORIES}
    ended = {name: subprocess.run(command, cwd=data) for name, command in commands.items()}
    return [f"some stories of {name}.py fail" for name, done in ended.items() if done.returncode]


def main(words: list[str]) -> int | str | None:
    every = crawls, others, stories
    parts = {(): every} | {(part.__name__,): (part,) for part in every}
    if not words or tuple(words[1:]) not in parts:
        return __doc__
    misses = [miss for part in parts[tuple(words[1:])] for miss in part(Path(words[0]))]
    for miss in misses:
        print(f"MISSED: {miss}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
