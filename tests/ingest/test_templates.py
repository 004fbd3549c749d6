"""A shop's pages teach its template, which corrects the pages that are hard to read alone."""

import json
import random
import subprocess
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from shopsift.extract.template import number_format
from shopsift.importers.entries import ReadOptions
from shopsift.importers.formats import read_entries
from shopsift.importers.opening import Source
from tests.support import (
    IN_TURN,
    SCRAPY,
    SHOPSIFT,
    crawl,
    json_ld,
    links,
    rows,
    run,
    shopsift,
    verdict,
    warc,
)

COUNT = 14
SPIDER = """
import scrapy

class Theirs(scrapy.Spider):
    name = "theirs"
    custom_settings = {"ADDONS": {"shopsift.Addon": 100}}

    async def start(self):
        yield scrapy.Request(self.url + "/")

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def page(number, body, language="sw", stated=None):
    """Swahili stands for a language of which no word is known."""
    name = f"Kiti {number}"
    offer = {"price": stated, "priceCurrency": "EUR"}
    markup = json_ld({"@type": "Product", "name": name, "offers": offer}) if stated else ""
    return (
        f'<html lang="{language}"><title>{name}</title>{markup}<main><h1>{name}</h1>{body}'
        f'<p>SKU: K{number}</p><button name="add-to-cart">Weka</button></main><a href="/">.</a>'
    )


def euros(amount):
    return f"{amount:.2f} €".replace(".", ",")


def price(number):
    return Decimal(f"{20 + 7 * number}.90")


PRICES = list(map(price, range(COUNT)))


def archive(pages):
    records = (warc(f"https://duka.test/p/{n}", html) for n, html in enumerate(pages))
    Path("pages.warc").write_bytes(b"".join(records))
    return Path("pages.warc")


def read(pages):
    entries = read_entries(Source(archive(pages)), ReadOptions(), whole_pages=False)
    return [offer for entry in entries for offer in entry.offers]


def prices(pages):
    return [offer.price for offer in read(pages)]


def with_club_price(n, style="bei"):
    club = f'<div class="k"><img src="kadi.png"><b>{euros(price(n) - 3)}</b></div>' * (n % 3 == 0)
    return page(n, f'{club}<div class="{style}">{euros(price(n))}</div>')


def in_thousands(n, count=COUNT):
    """Only the last product's price shows that the comma is no decimal mark."""
    amount = 1_200_500 if n == count - 1 else 180_125 + 7000 * n
    return page(n, f'<p class="price">{amount:,} $</p>', "es"), amount


def test_the_usual_slot_wins_over_an_amount_that_only_some_pages_have():
    pages = list(map(with_club_price, range(COUNT)))
    assert prices(pages[:1]) != PRICES[:1]
    assert prices(pages) == PRICES


def test_pages_with_markup_teach_those_without():
    def body(n):
        return f"<p><b>Kila mwezi {euros(price(n) / 7 + n)}</b></p><div>{euros(price(n))}</div>"

    pages = [page(n, body(n), stated=n % 2 and str(price(n))) for n in range(COUNT)]
    assert prices(pages) == PRICES


@pytest.mark.parametrize(
    "sale",
    [
        '<p class="price-sale">{new}</p><p class="price">{old}</p>',
        '<p class="price"><del>{old}</del><ins>{new}</ins></p>',
        '<p class="price">{old}</p><strong class="price promo-price">{new}</strong>',
        '<p class="price" style="text-decoration: line-through">{old}</p><p>{new}</p>',
        '<p class="price"><del>{old}</del><i class="x">Awali {old}</i><ins>{new}</ins></p>',
    ],
)
def test_a_sale_is_not_undone(sale):
    def body(n):
        usual = f'<p class="price">{euros(price(n))}</p>'
        return usual if n % 3 else sale.format(old=euros(price(n) + 5), new=euros(price(n)))

    assert prices([page(n, body(n)) for n in range(COUNT)]) == PRICES


def test_an_amount_that_never_changes_is_no_price():
    def body(n):
        return "<p>Usafiri 3,99 €</p>" + (f"<div>{euros(price(n))}</div>" if n % 5 else "Uliza")

    wanted = [price(n) if n % 5 else None for n in range(COUNT)]
    assert prices([page(n, body(n)) for n in range(COUNT)]) == wanted


@pytest.mark.parametrize(
    "other",
    [
        lambda n: f'<p class="price"><b>{euros(price(n) / 12)}</b> kila mwezi</p>',
        lambda n: f'<p class="price">no <b>{euros(price(n) / 24 + 1)}</b></p>' * (n > 6),
        lambda n: '<p class="price">Usafiri 4,90 €</p>',
        lambda n: '<p><img src="lori.png">4,90 €</p>',
    ],
)
def test_an_instalment_or_a_fee_before_the_price(other):
    pages = [page(n, f"{other(n)}<div>{euros(price(n))}</div>", "lv") for n in range(COUNT)]
    assert prices(pages) == PRICES


def test_the_price_of_a_case_does_not_make_a_bottles_an_instalment():
    bodies = (f"<p>{euros(each)}</p><div>Sanduku {euros(6 * each)}</div>" for each in PRICES)
    assert prices(map(page, range(COUNT), bodies)) == PRICES


@pytest.mark.parametrize("other", ["Usafiri 3,99 €", "Kwa kilo {n}3,10 €"])
def test_a_shop_where_everything_costs_the_same_keeps_its_prices(other):
    pages = [page(n, f"<p>9,90 €</p><div>{other.format(n=n)}</div>") for n in range(COUNT)]
    assert prices(pages) == [Decimal("9.90")] * COUNT


def test_a_price_that_is_far_from_the_heading_is_filled_in():
    def body(n):
        return "<p>maelezo</p>" * (n == 0) * 300 + f"<div>{euros(price(n))}</div>"

    pages = [page(n, body(n) + "<p>maoni</p>" * 30) for n in range(COUNT)]
    assert prices(pages[:1]) == [None]
    assert prices(pages) == PRICES


@pytest.mark.parametrize(
    ("factor", "is_shown_right"),
    [
        ("0.826446", True),
        ("100", True),
        ("1.428571", True),
        ("1.21", False),
        ("1.25", True),
        ("12", False),
    ],
)
def test_markup_that_is_always_off(factor, is_shown_right):
    stated = [(each * Decimal(factor)).quantize(Decimal("0.01")) for each in PRICES]
    pages = [page(n, f"<div>{euros(price(n))}</div>", stated=str(stated[n])) for n in range(COUNT)]
    assert prices(pages) == (PRICES if is_shown_right else stated)


@pytest.mark.parametrize(
    ("language", "written", "wanted"),
    [
        ("es", ["710,000 $", "1,200,000 $"], [710_000, 1_200_000]),
        ("ru", ["1,299 $", "12.50 $", "8.20 $", "7.10 $"], [1299, 12.5, 8.2, 7.1]),
        ("en", ["1,599 €", "12,50 €", "8,20 €", "7,10 €"], [1.599, 12.5, 8.2, 7.1]),
        ("es", [f"{n}9,990 $" for n in range(1, 7)], range(19_990, 70_000, 10_000)),
        ("et", [f"{n},250 €" for n in range(1, 7)], [n + 0.25 for n in range(1, 7)]),
    ],
)
def test_numbers_are_read_as_the_shop_writes_them(language, written, wanted):
    pages = [page(n, f'<p class="price">{text}</p>', language) for n, text in enumerate(written)]
    assert list(map(float, prices(pages))) == list(wanted)


@pytest.mark.parametrize("seed", range(20))
def test_no_consistent_shop_teaches_the_wrong_mark(seed):
    chance = random.Random(seed)
    mark, digits = chance.choice(",."), chance.choice([0, 2, 3])
    marks = str.maketrans(",.", ".,") if mark == "," else {}
    examples = {}
    for _ in range(40):
        written = f"{10 ** chance.uniform(0, 7):,.{digits}f}".translate(marks)
        if kind := number_format.kind_of(written, "EUR"):
            number_format.add_examples(examples, [(kind, written)])
        assert number_format.decimal_mark_of(examples) in (None, mark)
    assert number_format.decimal_mark_of(examples) == mark


def shop(pages):
    paths = {f"/p/{n}": html for n, html in enumerate(pages)}
    return {"/": links(*paths), **paths}


def history(store="shopsift-data"):
    files = Path(store).glob("segments/*/*.observations.parquet")
    return sorted(row["price"] for path in files for row in pq.read_table(path).to_pylist())


def items(path):
    return sorted(
        Decimal(json.loads(line)["price"]) for line in Path(path).read_text().splitlines()
    )


def test_all_ways_in_put_earlier_pages_right_without_another_request(serve):
    pages, wanted = zip(*map(in_thousands, range(COUNT)), strict=True)
    site = serve(shop(pages))
    crawl(site.url, *IN_TURN, "-s", "SHOPSIFT_WARC=pages.warc.gz")
    assert sum(path.startswith("/p/") for path in site.paths) == COUNT
    Path("spider.py").write_text(SPIDER)
    settings = ("-s", "SHOPSIFT_STORE=addon", "-s", "SHOPSIFT_EXTRACT=1")
    run(*SCRAPY, "runspider", "spider.py", "-a", f"url={site.url}", "-o", "items.jsonl", *settings)
    shopsift("import", "pages.warc.gz", "--store", "import")
    Path("extracted.jsonl").write_text(shopsift("extract", "pages.warc.gz").stdout)

    assert history() == history("addon") == history("import") == list(wanted)
    assert items("items.jsonl") == items("extracted.jsonl") == list(wanted)


def test_pages_that_nothing_clears_up_still_become_items(serve):
    site = serve(shop([page(n, f'<p class="price">{n + 1},255 €</p>', "et") for n in range(2)]))
    Path("spider.py").write_text(SPIDER)
    crawl(site.url, "-s", 'FEEDS={"shops.jsonl": {"format": "jsonlines"}}')
    theirs = ("-a", f"url={site.url}", "-o", "theirs.jsonl", "-s", "SHOPSIFT_EXTRACT=1")
    run(*SCRAPY, "runspider", "spider.py", *theirs)
    assert items("shops.jsonl") == items("theirs.jsonl") == [Decimal("1.255"), Decimal("2.255")]


def test_held_pages_survive_a_kill(serve):
    pages, wanted = zip(*map(in_thousands, range(COUNT)), strict=True)
    site = serve(shop(pages))
    child = subprocess.Popen([*SHOPSIFT, "crawl", site.url, "--delay", "0", *IN_TURN])
    site.on_visit = lambda: site.paths[-1] == "/p/8" and child.kill()
    child.wait(120)
    site.on_visit = lambda: None
    assert history() == []
    crawl(site.url)
    assert history() == list(wanted)
    assert site.paths.count("/p/0") == 1


def test_the_template_is_kept_explained_checked_and_dropped_at_a_redesign(serve):
    site = serve(shop(map(with_club_price, range(COUNT))))
    crawl(site.url)
    Path("page.html").write_text(with_club_price(0), encoding="utf-8")
    words = ("extract", "page.html", "--url", f"{site.url}/p/0", "--store", "shopsift-data")
    assert json.loads(shopsift(*words).stdout)["price"] == "20.90"
    explained = shopsift(*words, "--explain").stdout
    assert "price           div.bei\n" in explained
    assert "* 20.90" in explained
    assert "the shop's prices stand in div.bei" in explained
    shopsift("check")

    crawl(site.url)
    assert verdict(site)["warning"] is None
    site.pages |= shop(with_club_price(n, "gharama") for n in range(COUNT))
    assert "new design" in crawl(site.url).stderr
    assert history() == sorted(PRICES * 3)
    (path,) = Path("shopsift-data").glob("rules/*/template.json")
    assert json.loads(path.read_text())["price_slots"] == ["div.gharama"]

    path.write_text(path.read_text().replace('"fixed_slots": {}', '"fixed_slots": 1'))
    done = shopsift("check", expect=1)
    assert "template.json" in done.stdout + done.stderr
    crawl(site.url)
    assert sorted(offer["price"] for offer in rows("offers")) == PRICES
    shopsift("check")


def test_an_archive_explains_its_template_and_a_rule_wins_over_it():
    path = archive(map(with_club_price, range(COUNT)))
    assert "The template of duka.test:" in shopsift("extract", path, "--explain").stdout
    Path("rules.toml").write_text('["duka.test"]\nprice = ".k b"\n')
    first, *_ = shopsift("extract", path, "--rules", "rules.toml").stdout.splitlines()
    assert json.loads(first)["price"] == "17.90"


def test_variants_are_read_as_the_shop_writes_its_numbers():
    sizes = "<option>2 l - $680,000</option><option>3 l - $890,000</option>"
    first = page(0, f'<p class="price">$680,000</p><select name="size">{sizes}</select>', "es")
    last = page(1, '<p class="price">$1,200,000</p>', "es")
    assert prices([first, last]) == [680_000, 890_000, 1_200_000]
