"""The page in Chromium, against `shopsift serve`."""

import csv

import pytest

from shopsift.search.query_log import QueryLog
from tests.support import rows, shopsift
from tests.web.conftest import HOSTILE

expect = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright").expect
pytestmark = pytest.mark.xdist_group("browser")


def downloaded(page, menu):
    page.get_by_text(menu, exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def test_search_unfold_filter_and_open_a_product(stocked, served, page):
    address, asked = served(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_role("searchbox").fill("чайники")
    page.keyboard.press("Enter")
    expect(page.locator(".result")).to_have_count(1)
    offers = page.locator(".fold li")
    expect(offers.first).to_be_hidden()
    page.get_by_text("2 offers from 2 shops").click()
    expect(offers.first).to_be_visible()
    expect(offers.locator(".amount")).to_have_text(["22.50 €", "24.90 €"])
    page.get_by_label("Shop", exact=True).select_option("pood.ee")
    expect(page.locator(".cost b")).to_have_text("24.90 €")
    assert [row["min_price"] for row in downloaded(page, "Download")] == ["24.90"]

    page.locator(".result h2 a").click()
    expect(page.locator(".offers .shop")).to_have_text(["b.ee", "pood.ee"])
    expect(page.locator(".reasons").first).to_contain_text("same barcode")
    expect(page.locator("svg .line")).to_have_count(2)
    assert all(url.startswith(address) for url in asked)
    assert [each[:3] for each in QueryLog(stocked).popularity("products")] == [("чайники", 1, 1)]


def test_a_decision_survives_the_next_dedup(stocked, served, page):
    def together():
        return frozenset(ids) in {
            frozenset(o["offer_id"] for o in p["offers"]) for p in rows("products")
        }

    def shown():
        return [page.locator(f"[name={side}_id]").first.input_value() for side in ("left", "right")]

    page.goto(f"{served()}/review")
    ids = shown()
    was_together = together()
    assert page.locator("mark").count() > 0
    for key, count in (
        ("s" if was_together else "d", 1),
        ("u", 0),
        ("d" if was_together else "s", 1),
    ):
        assert count == 0 or shown() == ids
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.get_by_text(f"{count} answered")).to_be_visible()
    with page.expect_navigation():
        page.get_by_role("button", name="Update it now").click()
    expect(page.locator(".waiting")).to_have_count(0)
    assert together() != was_together
    shopsift("dedup", "--full")
    assert together() != was_together


def test_a_product_named_with_html_stays_text_and_fits_a_phone(stocked, served, page):
    address = served()
    page.goto(f"{address}/?q=kruus")
    expect(page.locator(".result h2")).to_have_text(HOSTILE)
    page.locator(".result h2 a").click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator("figcaption")).to_be_visible()
    assert page.title() == f"{HOSTILE} · shopsift"
    assert page.locator("main img, main script").count() == 0
    for path in (page.url.removeprefix(address), "/", "/shops", "/review", "/jobs", "/none"):
        page.goto(address + path)
        for width in (320, 390, 460):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") == width, path


def test_another_site_can_neither_read_nor_post(stocked, served, serve, page):
    address = served()
    left, right = (row["offer_id"] for row in rows("offers")[:2])
    fields = {"left_id": left, "right_id": right, "answer": "same"}
    inputs = "".join(f"<input name={name} value={value}>" for name, value in fields.items())
    form = f"<form method=post action={address}/decisions>{inputs}<button>go</button></form>"
    page.goto(serve({"/": f"{form}<iframe src={address}></iframe>"}).url)
    assert page.evaluate(f"fetch('{address}/api/products').then(() => 'read', () => 'no')") == "no"
    assert "Veekeetja" not in page.frames[1].content()
    page.get_by_role("button").click()
    expect(page.get_by_text("Another site may not")).to_be_visible()
    assert rows("decisions") == []
