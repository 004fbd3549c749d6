import json
from decimal import Decimal
from pathlib import Path

import pytest
from scrapy.http import HtmlResponse, Response

from shopsift import Offer, ShopsiftError, extract_offers
from tests.support import SCRAPY, links, product, run

URL = "https://pood.ee/ounamahl"
PAGE = """<h1>Õunamahl šokolaadiga</h1><p class="price">2,49 €</p><p>Tootekood: M-1</p>
<button>Lisa ostukorvi</button>"""
SPIDER = """
import scrapy
from shopsift import extract_offers

class Offers(scrapy.Spider):
    name = "offers"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        for offer in extract_offers(response):
            offer.brand = "Meie"
            yield offer
        yield from response.follow_all(css="a")
"""


@pytest.mark.parametrize(
    "given",
    [
        PAGE,
        '<meta charset="windows-1251">' + PAGE,
        PAGE.encode(),
        ('<meta charset="windows-1257">' + PAGE).encode("cp1257"),
        HtmlResponse(URL, body=PAGE, encoding="cp1257"),
        Response(
            URL, body=PAGE.encode("cp1257"), headers={"Content-Type": "text/html; charset=cp1257"}
        ),
    ],
    ids=["text", "text with a stale charset", "utf-8", "declared", "built", "downloaded"],
)
def test_every_form_of_a_page_gives_the_same_typed_offer(given):
    (offer,) = extract_offers(given, URL)
    assert isinstance(offer, Offer)
    assert (offer.url, offer.name, offer.sku) == (URL, "Õunamahl šokolaadiga", "M-1")
    assert (offer.price, offer.currency) == (Decimal("2.49"), "EUR")


def test_the_url_is_the_responses_or_the_canonical_one_or_unknown():
    assert extract_offers(HtmlResponse(URL, body=PAGE, encoding="utf-8"))[0].url == URL
    assert extract_offers(f'<link rel="canonical" href="{URL}">{PAGE}')[0].url == URL
    assert extract_offers(PAGE)[0].url is None


def test_what_is_no_product_page_has_no_offers():
    assert extract_offers(links("/a", "/b")) == []
    assert extract_offers("") == []
    assert extract_offers(HtmlResponse(URL, status=404, body=PAGE, encoding="utf-8")) == []
    assert extract_offers(Response(URL, body=b"%PDF", headers={"Content-Type": "app/pdf"})) == []


def test_a_rule_file_comes_first():
    Path("rules.toml").write_text('["pood.ee"]\nbrand = "i"\n')
    assert extract_offers(PAGE + "<i>Aura</i>", URL, rules="rules.toml")[0].brand == "Aura"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((None,), "not NoneType"),
        ((Path("page.html"),), "takes HTML as str or bytes"),
        ((PAGE, "ounamahl"), "ounamahl"),
        ((b" " * (11 << 20), URL), "larger than 10 MB"),
    ],
    ids=["none", "path", "url", "size"],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ShopsiftError, match=cause):
        extract_offers(*arguments)


def test_offers_are_scrapy_items(serve):
    site = serve({"/": links("/kann"), "/kann": product("Kann", "19.90")})
    Path("spider.py").write_text(SPIDER)
    run(*SCRAPY, "runspider", "spider.py", "-a", f"url={site.url}", "-O", "a.json", "-O", "a.csv")
    (item,) = json.loads(Path("a.json").read_bytes())
    assert (item["name"], item["price"], item["brand"]) == ("Kann", "19.90", "Meie")
    assert f"{site.url}/kann,Kann,Meie," in Path("a.csv").read_text()


def test_a_corrected_encoding_beats_the_one_that_the_shop_declares():
    markup = '{"@type": "Product", "name": "Чайник", "offers": {"price": 5}}'
    body = f'<h1>Чайник</h1><script type="application/ld+json">{markup}</script>'.encode("cp1251")
    headers = {"Content-Type": "text/html; charset=iso-8859-1"}
    response = HtmlResponse("https://pood.ee/1", body=body, headers=headers)
    assert [offer.name for offer in extract_offers(response.replace(encoding="cp1251"))] == [
        "Чайник"
    ]
