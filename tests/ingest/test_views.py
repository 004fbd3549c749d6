"""Links that switch currency or VAT give views of one offer, and a new visitor's view is kept."""

from decimal import Decimal
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import IN_TURN, crawl, json_ld, links, rows, shopsift, warc

COUNT = 12
PLAIN = [(f"/p/{n}", Decimal(f"{10 + 3 * n}.90"), "EUR") for n in range(COUNT)]


def product(n, *hrefs, factor=1, currency="EUR", choices=(), name="Krēsls", note=""):
    price = f"{float(PLAIN[n][1]) * factor:.2f}"
    offer = {"price": price, "priceCurrency": currency}
    markup = json_ld({"@type": "Product", "name": f"{name} {n}", "sku": f"K{n}", "offers": offer})
    header, main = (links(*each).removeprefix("<html><body>") for each in (hrefs, choices))
    return (
        f"<header>{header}</header><main><h1>{name} {n}</h1>{price} {currency} {note}{main}{markup}"
    )


def offers(store="shopsift-data"):
    found = [(o["url"].split("/", 3)[3], o["price"], o["currency"]) for o in rows("offers", store)]
    return sorted((f"/{path}", *rest) for path, *rest in found)


SWITCHES = {
    "currency": ("/p/{n}?valuta=2", {"factor": 1.1, "currency": "USD"}),
    "prefix": ("/sek/p/{n}", {"factor": 11, "currency": "SEK"}),
    "without VAT": ("/p/{n}?cenas=b2b", {"factor": 1 / 1.21}),
    "labelled": ("/p/{n}?km=0", {"factor": 1 / 1.24, "note": "(km-ta)"}),
    "with VAT": ("/p/{n}?ddv=da", {"factor": 1.22}),
    "prefix without VAT": ("/firmam/p/{n}", {"factor": 1 / 1.2}),
}


@pytest.mark.parametrize("is_view_first", [False, True])
@pytest.mark.parametrize("switch", SWITCHES)
def test_the_plain_view_is_kept(serve, switch, is_view_first):
    pattern, view = SWITCHES[switch]
    pages = {}
    for n in range(COUNT):
        both = (f"/p/{n}", pattern.format(n=n))
        pages |= {both[0]: product(n, *both), both[1]: product(n, *both, **view)}
    site = serve({"/": links(*list(pages)[is_view_first::2]), **pages})
    crawl(site.url, *IN_TURN, "-s", "SHOPSIFT_WARC=pages.warc.gz")
    assert offers() == sorted(PLAIN)
    if not is_view_first:
        assert sum(path in pages for path in site.paths) <= COUNT + 3
    shopsift("import", "pages.warc.gz", "--store", "import")
    assert offers("import") == sorted(PLAIN)


@pytest.mark.parametrize(
    "variant",
    [
        lambda n: {"factor": 1.2},
        lambda n: {"factor": 1 + 5 / float(PLAIN[n][1])},
        lambda n: {"factor": 1.24, "name": "Krēsls XL"},
    ],
)
def test_a_variant_behind_a_parameter_is_its_own_offer(serve, variant):
    pages = {}
    for n in range(COUNT):
        large = f"/p/{n}?izmers=xl"
        pages |= {f"/p/{n}": product(n, choices=[large]), large: product(n, **variant(n))}
    crawl(serve({"/": links(*list(pages)[::2]), **pages}).url)
    assert len(offers()) == 2 * COUNT


def test_a_product_that_only_a_view_shows_is_kept(serve):
    pages = {f"/p/{n}": product(n, f"/usd/p/{n}", f"/usd/p/{n + 1}") for n in range(COUNT - 1)}
    pages |= {f"/usd/p/{n}": product(n, currency="USD") for n in range(COUNT)}
    crawl(serve({"/": links("/p/0", *list(pages)[: COUNT - 1]), **pages}).url)
    assert offers() == sorted([*PLAIN[:-1], (f"/usd/p/{COUNT - 1}", PLAIN[-1][1], "USD")])


@pytest.mark.parametrize("name", ["PHPSESSID", "kulastaja"])
def test_a_session_in_the_address_is_never_switched(serve, name):
    token = f"{name}=3f9a8c7d6e5b4a39281706f5e4d3c2b1"

    class Pages:
        currency = "EUR"

        def get(self, target, missing):
            parts = urlsplit(target)
            self.currency = parse_qs(parts.query).get("currency", [self.currency])[0]
            if parts.path == "/":
                return links(f"/?currency=USD&{token}", f"/p/0?{token}")
            if not parts.path.startswith("/p/"):
                return missing
            n = int(parts.path[3:])
            return product(n, f"/p/{(n + 1) % COUNT}?{token}", currency=self.currency)

    crawl(serve(Pages()).url)
    assert [currency for *_, currency in offers()] == ["EUR"] * COUNT


def test_a_products_id_is_not_taken_for_a_session(serve):
    pages = {f"/p?currency=EUR&id=3f9a8c7d6e5b4a3928{n}": product(n) for n in range(COUNT)}
    crawl(serve({"/": links("/kontakt", *pages), **pages}).url)
    assert len(offers()) == COUNT


def test_an_archive_keeps_a_change_of_currency_between_days():
    days = {"2025-12-31T10:00:00Z": "BGN", "2026-01-01T10:00:00Z": "EUR"}
    records = [warc("https://a.bg/p/0", product(0, currency=c), date=d) for d, c in days.items()]
    Path("pages.warc").write_bytes(b"".join(records))
    assert len(shopsift("extract", "pages.warc").stdout.splitlines()) == 2
