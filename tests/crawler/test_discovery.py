"""`shopsift discover` tells shops from other sites, politely, and goes on after a kill."""

import csv
import json
import os
import shutil
import subprocess
import threading
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from shopsift.crawler.discovery.findings import open_findings
from shopsift.crawler.known_shops import plan_night
from shopsift.spark_batch.removal import remove
from shopsift.store.folder import Store
from tests import resolver
from tests.crawler.tricky_sites import HIDDEN_SHOPS, NO_SHOPS, WOO, WOO_API
from tests.support import SHOPSIFT, Reply, json_ld, product, redirect, shopsift

CART = '<a href="/cart">Ostukorv</a>'
MENU = "".join(f'<a href="/{each}">{each}</a>' for each in "abcdef")
BUYABLE = "<h1>Kruus</h1><p>12,90 €</p><button>Lisa ostukorvi</button>"
TO_ORDER = "<h1>Suur pakett</h1><p class=price>25 €</p><button>Telli</button>"
OFFER = {"@type": "Offer", "price": "490", "priceCurrency": "EUR", "availability": "InStock"}


def tiles(*names, base=""):
    return "".join(
        f'<div class="card"><a href="{base}/asi{n}"><img src="{n}.jpg"><h3>{name}</h3></a><b>2{n},00 €</b></div>'
        for n, name in enumerate(names)
    )  # fmt: skip


def marked_up(name):
    return json_ld({"@type": "Product", "name": name, "offers": OFFER})


GOODS = tiles("Kruus", "Kann", "Taldrik")
# Each site has its pages, the shop that it leads to (False for none, None for unknown), and a
# part of the evidence.
SITES = {
    "tiles": ({"/": CART + GOODS}, "tiles", "3 products with prices"),
    "icon": ({"/": f'<a href="/x"><i class="fa-shopping-cart"></i></a>{GOODS}'}, "icon", "cart"),
    "georgian": (
        {"/": MENU + GOODS, "/asi0": product("ჭიქა", sku="K-1001") + "<button>ყიდვა</button>"},
        "georgian",
        "markup and a code",
    ),
    "form": (
        {"/": '<h1>Mesi</h1>9 €<form action="/cart/add"><button>→</button></form>'},
        "form",
        "adds to the cart",
    ),
    "farm": (
        {
            "/": f'{MENU}<a href="/x">Verkkokauppa</a>',
            "/x": '<a href="/kruus">Kruus</a><a href="/kann">Kann</a>',
            "/kruus": BUYABLE,
        },
        "farm",
        "http://farm.test/kruus",
    ),
    "plain": (
        {"/": f'{CART}<a href="/p/1">Kruus</a>', "/p/1": TO_ORDER},
        "plain",
        "a cart, and a product",
    ),
    "baker": (
        {"/": '<a href="/pood">Siia</a>', "/pood": '<a href="/p/1">Leib</a>', "/p/1": TO_ORDER},
        "baker",
        "a link to a shop",
    ),
    "agency": ({"/": '<a href="/e-pood">E-pood</a>', "/e-pood": TO_ORDER}, False, "no way to buy"),
    "languages": ({"/": '<a href="/et/">ET</a>', "/et/": CART + GOODS}, "languages", "/et/"),
    "firm": ({"/": f'{MENU}<a href="http://pood.firm.test/">Siia</a>'}, "pood.firm", "cart"),
    "pood.firm": ({"/": CART + GOODS}, "pood.firm", "cart"),
    "brand": ({"/": f'{MENU}<a href="http://tiles.test/">Наш магазин</a>'}, "tiles", "cart"),
    "moved": ({"/": redirect("http://tiles.test/?utm_source=moved.test")}, "tiles", "cart"),
    "refresh": ({"/": '<meta http-equiv=refresh content="0;http://tiles.test/">'}, "tiles", "cart"),
    "frame": ({"/": '<frameset><frame src="http://tiles.test/"></frameset>'}, "tiles", "cart"),
    "script": ({"/": "<script>location.href='http://tiles.test/'</script>"}, "tiles", "cart"),
    "mirror": ({"/": f'<link rel=canonical href="http://tiles.test/">{CART}{GOODS}'}, "tiles", ""),
    "template": (
        {"/": f'<title>Oma</title><link rel=canonical href="http://tiles.test/">{CART}{GOODS}'},
        "template",
        "cart",
    ),
    "cookie": (
        {"/": [Reply(302, headers={"Location": "/", "Set-Cookie": "a=1"}), CART + GOODS]},
        "cookie",
        "cart",
    ),
    "opencart": (
        {"/": '<script src="catalog/view/javascript/common.js"></script><h1>Tere</h1>' + CART},
        "opencart",
        "OpenCart",
    ),
    "woo": (
        {
            "/": WOO + CART + MENU,
            WOO_API: '[{"id": 1, "name": "Kruus", "permalink": "http://woo.test/kruus", "prices": {"price": "990", "currency_code": "EUR", "currency_minor_unit": 2}}]',
        },
        "woo",
        "catalogue of WooCommerce",
    ),
    "estate": (
        {"/": '<title>Domäne Aurik: Weine kaufen</title><a href="/shop">Shop</a>', "/shop": BUYABLE},
        "estate",
        "adds to the cart",
    ),
    "posters": ({"/": f"<h1>Public domain art for sale</h1>{CART}{GOODS}"}, "posters", "cart"),
    "logo": ({"/": f"<header><h1>Logo.test</h1>{MENU}</header>{BUYABLE}"}, "logo", "adds to"),
    "empty": ({"/": f'<a href="/order/">Корзина пуста</a>{GOODS}'}, "empty", "cart"),
    "counted": ({"/": f'<a href="/x">Ostukorvis on 0 toodet</a>{GOODS}'}, "counted", "cart"),
    "numbered": ({"/": f'<a href="/?page=5">Ostukorv</a>{GOODS}'}, "numbered", "cart"),
    "div": ({"/": "<h1>Mesi</h1>9 €<div role=button>Lisa korvi</div>"}, "div", "adds to"),
    "image": ({"/": '<h1>Mesi</h1>9 €<input type=image alt="Add to Cart">'}, "image", "adds to"),
    "buy": ({"/": MENU + GOODS, "/asi0": TO_ORDER.replace("Telli", "Osta nyt")}, "buy", "buy button"),
    "header": ({"/": Reply(200, "<p>", {"Refresh": "0; url=http://tiles.test/"})}, "tiles", "cart"),
    "farewell": (
        {"/": '<meta http-equiv=refresh content="5;http://tiles.test/">' + "Kolisime. " * 50},
        "tiles",
        "cart",
    ),
    "locale": ({"/": redirect("/et-EE/"), "/et-EE/": CART + GOODS}, "locale", "cart"),
    "woven": ({"/": f'<a href="/x">Korv</a>{MENU}{GOODS}'}, False, "no way to buy"),
    "vendre": ({"/": "<h1>Ce domaine est à vendre</h1>490 €<button>Acheter</button>"}, False, "parked"),
    "repairs": ({"/": "<h1>E-pood on ajutiselt suletud</h1>"}, None, "maintenance"),
    "stylesheet": ({"/": f"{WOO}<h1>Blogi</h1>{MENU}"}, False, "no products"),
    "theme": ({"/": f"{WOO}{CART} 0,00 €{MENU}", WOO_API: "[]"}, False, "is empty"),
    "salon": (
        {
            "/": MENU + tiles("Lõikus", "Värvimine", "Soeng"),
            "/asi0": TO_ORDER,
        },
        False,
        "no way to buy",
    ),
    "plumber": ({"/": marked_up("Torutööd") + "<h1>Torutööd</h1>490 €"}, False, "no way to buy"),
    "news": (
        {"/": f'{MENU}<a href="/teema/ostukorv">Ostukorv</a><p>E-pood tõstis hinda 3,20 €.</p>'},
        False,
        "no way to buy",
    ),
    "portal": ({"/": MENU + tiles("Kruus", "Kann", base="http://tiles.test")}, False, "no way"),
    "stall": ({"/": f'{MENU}<a href="http://tiles.test/shop/me">Shop</a>'}, False, "no products"),
    "parked": ({"/": "<h1>Домен продаётся</h1>490 €<button>В корзину</button>"}, False, "parked"),
    "eladva": (
        {"/": marked_up("eladva.test") + f"<h1>eladva.test</h1>490 €<button>Kosárba</button>{CART}"},
        False,
        "parked",
    ),
    "auction": ({"/": redirect("http://tiles.test/?domain=auction.test")}, False, "parked"),
    "social": ({"/": redirect("http://facebook.test/me")}, False, "a page on facebook.test"),
    "down": ({"/": Reply(503)}, None, "HTTP 503"),
    "guarded": ({"/": Reply(403, "<title>Just a moment...</title>")}, None, "bot check"),
    "closed": ({"/robots.txt": "User-agent: shopsift\nDisallow: /", "/": BUYABLE}, None, "robots"),
    "half": (
        {"/robots.txt": "User-agent: *\nDisallow: /pood", "/": '<a href="/pood">Pood</a>'},
        None,
        "http://half.test/pood: robots.txt forbids",
    ),
    "shell": ({"/": '<div id="root"></div><script src="/app.js"></script>'}, None, "scripts"),
    "circle": ({"/": redirect("/a"), "/a": redirect("/")}, None, "endless"),
    "action": ({"/": redirect("/?add-to-cart=1")}, None, "a login or a cart"),
    **NO_SHOPS,
    **HIDDEN_SHOPS,
}  # fmt: skip


@pytest.fixture(autouse=True)
def _without_dns():
    Path("tests").mkdir()
    Path("tests/__init__.py").touch()
    shutil.copy(resolver.__file__, "tests")


@pytest.fixture
def zone(serve, monkeypatch):
    """Return a proxy that serves `SITES`."""
    proxy = serve(
        {
            f"http://{name}.test{path}": list(page) if isinstance(page, list) else page
            for name, (pages, _, _) in SITES.items()
            for path, page in pages.items()
        }
    )
    proxy.pages["http://tiles.test/?utm_source=moved.test"] = CART + GOODS
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return proxy


def command(lines, *options):
    Path("zone.txt").write_text("\n".join(lines), encoding="utf-8")
    return ["discover", "zone.txt", "--json", "--delay", "0", *resolver.SETTING, *options]


def discover(lines, *options):
    rows = map(json.loads, shopsift(*command(lines, *options)).stdout.splitlines())
    return {row["domain"].partition(".test")[0]: row for row in rows}


def test_shops_are_told_from_other_sites_and_handed_to_the_next_night(zone, serve):
    inside = serve({"/": BUYABLE})
    zone.pages["http://inward.test/"] = redirect(inside.url)
    lines = [f"http://{name}.test" for name in (*SITES, "inward")]
    rows = discover(lines, "--add", "-o", "rows.csv", "--contact", "me@firm.test")

    assert rows.pop("inward")["evidence"] == "leads to a private address"
    assert inside.paths == []
    assert {name: row["shop"] or row["is_shop"] for name, row in rows.items()} == {
        name: shop and f"{shop}.test" for name, (_, shop, _) in SITES.items()
    }
    assert [n for n, (_, _, words) in SITES.items() if words not in rows[n]["evidence"]] == []
    assert (rows["woo"]["platform"], rows["opencart"]["platform"]) == ("WooCommerce", "OpenCart")
    with Path("rows.csv").open(encoding="utf-8-sig") as file:
        assert [f"http://{row['domain']}" for row in csv.DictReader(file)] == lines

    requests = Counter(each.split("/")[2].removesuffix(".test") for each in zone.paths)
    tricky = [requests.pop(name) for name in NO_SHOPS | HIDDEN_SHOPS]
    assert max(tricky) <= 4
    assert requests.total() < 2.5 * (len(lines) - len(tricky))
    assert zone.paths.count("http://tiles.test/") == 1
    never = ("closed.test/", "half.test/pood", "add-to-cart=1", "/cart", "test/me", "=auction.test")
    assert [each for each in zone.paths if each.endswith(never)] == []
    assert all("me@firm.test" in each.headers["User-Agent"] for each in zone.visits)
    assert [each.path for each in zone.visits if "Cookie" in each.headers] == [
        "http://cookie.test/"
    ]

    store, shops = Store("shopsift-data"), {f"{s}.test" for _, s, _ in SITES.values() if s}
    ((night,), _) = plan_night(store, {})
    assert sorted(url.split("/")[2] for url in night.urls) == sorted(shops)
    # Another machine must be able to crawl it, so a locale in a path is not kept as a secret.
    assert "/et-EE/" in Path("shopsift-data/shops/locale.test.json").read_text()

    # A later run asks only the unknown domains, and leaves a removed shop out.
    remove(store, shops=["farm.test"])
    zone.pages["http://down.test/"] = BUYABLE
    zone.visits.clear()
    assert discover(lines, "--add")["down"]["is_shop"]
    unknown = {"inward", *(name for name, (_, shop, _) in SITES.items() if shop is None)}
    assert {each.split("/")[2].removesuffix(".test") for each in zone.paths} == unknown
    nights, _ = plan_night(store, {})
    assert {url.split("/")[2] for each in nights for url in each.urls} == shops ^ {
        "farm.test",
        "down.test",
    }


def test_a_name_with_a_private_address_is_fetched_only_if_the_user_says_so(serve):
    site = serve({"/": BUYABLE})
    lines = [f"shop.test:{site.server_port}", "dead.test"]
    rows = discover(lines)
    assert [row["evidence"] for row in rows.values()] == [
        "leads to a private address",
        "no such host",
    ]
    assert site.paths == []
    # The server has no https, so the bare name ends up at http.
    assert discover(lines, "--private")["shop"]["url"] == f"http://{lines[0]}/"
    assert discover([site.url])[site.shop]["is_shop"]


def test_domains_on_one_server_take_turns_and_obey_its_rate_limit(serve):
    site = serve({"/": [Reply(429, headers={"Retry-After": "0.5"}), "<h1>Tere</h1>"]})
    lines = [f"http://d{n}.test:{site.server_port}" for n in range(4)]
    rows = discover(lines, "--private", "--delay", "0.05")
    assert sorted(str(row["is_shop"]) for row in rows.values()) == [*["False"] * 3, "None"]
    gaps = [later.time - earlier.time for earlier, later in pairwise(site.visits)]
    assert min(gaps) >= 0.05
    assert gaps[site.paths.index("/")] >= 0.5


def test_a_server_that_has_stopped_answering_is_not_waited_for_again_and_again(serve):
    over = threading.Event()
    site = serve({"/robots.txt": lambda: over.wait(30) and ""})
    lines = [f"http://d{n}.test:{site.server_port}" for n in range(40)]
    rows = discover(lines, "--private", "-s", "DOWNLOAD_TIMEOUT=0.1")
    over.set()
    assert {row["evidence"] for row in rows.values()} == {
        "timed out",
        "its server has stopped answering",
    }
    assert len(site.visits) <= 10


def test_a_closed_pipe_is_no_failure_of_the_findings():
    with pytest.raises(BrokenPipeError), open_findings(Path("findings"), None):
        raise BrokenPipeError


def test_a_killed_run_goes_on_and_shards_share_out_the_domains(zone):
    names, held = [f"d{n}" for n in range(30)], threading.Event()
    zone.pages |= {f"http://{name}.test/": Reply(503) for name in names}
    zone.on_visit = lambda: len(zone.visits) > 20 and held.wait(30)
    lines = [f"http://{name}.test" for name in names]
    words = command(lines, "-s", "SHOPSIFT_ACTIVE_SHOPS=1")
    with subprocess.Popen([*SHOPSIFT, *words], env=os.environ) as child:
        while len(zone.visits) <= 20 and child.poll() is None:
            time.sleep(0.01)
        child.kill()
    held.set()
    assert list(discover(lines)) == names
    assert len(zone.visits) == 2 * len(names) + 1

    local = ("-s", "SHOPSIFT_JOURNAL_DIR=local")
    first, second = (discover(lines, "--shard", shard, *local) for shard in ("1/2", "2/2"))
    assert [path.parts[0] for path in Path().rglob("?-of-2.sqlite")] == ["local", "local"]
    assert first
    assert second
    assert sorted([*first, *second]) == sorted(names)
