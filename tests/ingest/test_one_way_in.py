"""A crawl, the add-on, `import`, `compare` and `rules learn` make the same of the same pages."""

import json
from pathlib import Path

import pytest

from shopsift import extract_offers
from tests.shops import anchor, page
from tests.support import IN_TURN, SCRAPY, crawl, json_ld, rows, run, shopsift

FLAVOURS = ("maasikas", "vaarikas", "mustikas", "vanill")
SPIDER = """
import scrapy

class Theirs(scrapy.Spider):
    name = "theirs"
    custom_settings = {"ADDONS": {"shopsift.Addon": 100}, "SHOPSIFT_STORE": "addon"}

    async def start(self):
        yield scrapy.Request(self.url + "/")

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def yoghurts(*, flavour_matters):
    """24 pages without codes, whose offers are equal whichever flavour the URL asks for."""
    pages = {}
    for number in range(6):
        name = f"Jogurt {number}"
        markup = json_ld({"@type": "Product", "name": name, "offers": {"price": f"{number}.50"}})
        for flavour in FLAVOURS:
            text = f"<p>Maitse: {flavour if flavour_matters else 'maitsestamata'}</p>"
            pages[f"/jogurt/{number}?maitse={flavour}"] = page(name, text + markup)
    return {"/": page("Pood", "".join(map(anchor, pages))), **pages}


def rules_in_use(store):
    said = shopsift("rules", "--json", "--store", store).stdout
    return {rule["id"] for rule in map(json.loads, said.splitlines()) if rule["status"] == "in use"}


def stored(table, store, *columns):
    return sorted((tuple(row[name] for name in columns) for row in rows(table, store)), key=str)


@pytest.mark.parametrize("flavour_matters", [True, False])
def test_they_agree(serve, flavour_matters):
    site = serve(yoghurts(flavour_matters=flavour_matters))
    crawl(site.url, *IN_TURN, "--store", "crawl", "-s", "SHOPSIFT_WARC=pages.warc.gz")
    Path("spider.py").write_text(SPIDER)
    run(*SCRAPY, "runspider", "spider.py", "-a", f"url={site.url}", "-s", "CONCURRENT_REQUESTS=1")
    shopsift("import", "pages.warc.gz", "--store", "import")
    shopsift("rules", "learn", "pages.warc.gz", "--store", "mined")
    compared = json.loads(shopsift("compare", "pages.warc.gz", "--json").stdout)

    rules = rules_in_use("crawl")
    assert len(rules) == (0 if flavour_matters else 1)
    assert rules_in_use("mined") == rules_in_use("addon") == rules

    duplicates = stored("pages", "crawl", "url", "fingerprint", "duplicate_of", "offer_ids")
    assert (
        stored("pages", "import", "url", "fingerprint", "duplicate_of", "offer_ids") == duplicates
    )
    assert compared["auto"]["duplicates"] == sum(bool(each[2]) for each in duplicates)
    if flavour_matters:
        assert len(duplicates) == 25
        assert compared["auto"]["url_stages"]["url_rules"]["requests_saved"] == 0

    offers = stored("offers", "crawl", "name", "price")
    assert stored("offers", "import", "name", "price") == offers
    assert stored("offers", "addon", "name", "price") == offers
    extracted = (
        o for path, html in site.pages.items() for o in extract_offers(html, site.url + path)
    )
    assert {(each.name, each.price) for each in extracted} == set(offers)


@pytest.mark.parametrize("option", ["SHOPSIFT_SIGNATURE=textprofile", "SHOPSIFT_FINGERPRINTS=0"])
def test_a_careless_signature_or_none_teaches_no_wrong_rule(serve, option):
    site = serve(yoghurts(flavour_matters=True))
    crawl(site.url, *IN_TURN, "--store", "crawl", "-s", option)
    assert rules_in_use("crawl") == set()
    assert len(rows("pages", "crawl")) == 25
