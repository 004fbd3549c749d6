"""Correcting matches in Chromium, from search, a product's page and the review."""

import re

import pytest

from tests.support import dedup, offer, record_night, rows
from tests.web.conftest import fits

expect = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright").expect
pytestmark = pytest.mark.xdist_group("browser")
GTIN = "4740098076513"


def test_products_are_joined_from_search_and_one_is_back_in_place(store, site, live, page):
    mugs = (offer(f"Kruus mudel {number}", url=f"/{number}") for number in range(100, 140))
    record_night(store, *mugs, offer("Tass keraamiline", shop="b.ee"))
    dedup(store)
    page.goto(search := f"{live(site)}/search?q=kruus&offset=20")
    result = page.locator(".result").nth(12)
    result.scroll_into_view_if_needed()
    place = result.bounding_box()["y"]
    result.get_by_role("link", name="Join with another product").click()
    page.get_by_label("Which product is the same").fill("tass")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Join: Tass keraamiline").dblclick()

    waiting = page.locator(".waiting")
    expect(waiting).to_contain_text(re.compile("1 answer is waiting.*Joined: Kruus", re.DOTALL))
    expect(waiting).to_be_in_viewport()
    page.wait_for_load_state()
    assert (page.url.partition("#")[0], result.bounding_box()["y"]) == (search, place)
    assert len(site.decisions.events()) == 1
    waiting.get_by_role("button", name="Update it now").click()
    expect(waiting).to_have_count(0)
    assert page.url.partition("#")[0] == search
    joined = [each for each in rows("products", store) if each["offer_count"] > 1]
    assert [each["shop_count"] for each in joined] == [2]


def test_an_offer_is_taken_out_and_put_back_on_a_phone(store, site, live, phone):
    shops = ["a.ee", "b.ee", "c.ee"]
    ids = record_night(store, *(offer("Alma piim 1 l", shop=each, gtin=GTIN) for each in shops))
    dedup(store)

    def reload_updated():
        dedup(store)
        site.products.expire()
        phone.reload()

    phone.goto(f"{(address := live(site))}/products/{ids[0]}")
    product, wrong = phone.url, phone.locator(".offers li", has_text="a.ee")
    expect(phone.locator(".reasons").first).to_contain_text("sama vöötkood")
    wrong.get_by_role("button", name="Pole see toode").click()
    expect(wrong).to_contain_text("Lahkub järgmisel uuendamisel")
    # The second half of a slow double click comes when this button has taken the other's place.
    phone.wait_for_load_state()
    wrong.get_by_role("button", name="Võta tagasi").hover()
    phone.mouse.down(click_count=2)
    phone.mouse.up(click_count=2)
    expect(phone.get_by_text("1 vastus ootab")).to_be_in_viewport()
    assert fits(phone)
    reload_updated()
    assert phone.url.partition("#")[0] == product
    expect(phone.locator(".offers .shop")).to_have_text(shops[1:])

    phone.locator("#your-answers").get_by_role("button", name="Võta tagasi").click()
    expect(phone.get_by_text("Vastus on tagasi võetud.")).to_be_visible()
    reload_updated()
    assert phone.url.partition("#")[0] == product
    expect(phone.locator(".offers .shop")).to_have_text(shops)

    # In a product of three, the review asks which of the two is to leave.
    phone.goto(f"{address}/review?left_id={ids[0]}&right_id={ids[1]}")
    second = phone.locator(".pair .shop").nth(1).inner_text()
    with phone.expect_navigation():
        phone.keyboard.press("2")
    phone.get_by_role("link", name="1 vastatud").click()
    expect(phone.locator("#your-answers")).to_contain_text(f"võetud: Alma piim 1 l ({second})")
    assert fits(phone)
