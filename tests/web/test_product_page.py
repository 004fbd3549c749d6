"""Searching for a product, and its page: the headline, the chart and its index."""

from datetime import timedelta

import pytest

from shopsift.reports.prices.history_index import history_index
from shopsift.store.own_shop import set_own_shop
from tests.prices.histories import START, match_by_name, write_shop
from tests.web.conftest import fits

SOUP, ODD_SHOP = "Forellisupp 300 g", "Turg / lett #2"


@pytest.fixture
def market(store):
    """The shops that come last by alphabet are the cheapest, and one's own is the dearest."""
    for place, letter in enumerate("abcdefg"):
        write_shop(store, f"{letter}.ee", {SOUP: f"9 - {8 - place}.49"}, "cfc")
    write_shop(store, ODD_SHOP, {SOUP: "1.125 1.125 1.995", "Seljanka": "3 3 3!"})
    write_shop(store, "h.ee", {SOUP: "1 1 0.5!"})
    write_shop(store, "minu.ee", {SOUP: "12.90"}, source="list")
    set_own_shop(store, "minu.ee")
    match_by_name(store)
    return store


def texts(page, selector):
    return [" ".join(each.split()) for each in page.locator(selector).all_text_contents()]


def test_from_a_mistyped_search_to_the_chart_and_the_shop(market, site, live, page, phone):
    url = live(site)
    page.goto(f"{url}/search")
    page.get_by_role("searchbox").fill("supp")
    page.get_by_label("Highest price").fill("2,5o")
    page.keyboard.press("Enter")
    assert page.get_by_role("alert").inner_text() == "'2,5o' is not a price, such as 12.50"
    assert page.get_by_role("searchbox").input_value() == "supp"
    assert page.locator("[aria-invalid]").input_value() == "2,5o"
    page.get_by_label("Highest price").fill("2,50")
    page.keyboard.press("Enter")
    page.get_by_role("link", name=SOUP).click()
    page.locator("figure").wait_for()
    assert texts(page, ".headline") == [f"1.995 € at {ODD_SHOP}"]
    assert texts(page, "figcaption") == ["Price, EUR: my shop and the cheapest of 10 shops"]
    cheapest = [f"{ODD_SHOP} 1.995", "g.ee 2.49", "f.ee 3.49", "e.ee 4.49", "d.ee 5.49"]
    legend = [*(f"━ {each} €" for each in cheapest), "┅ minu.ee My shop 12.90 €"]
    assert texts(page, ".legend > span") == legend
    assert texts(page, "circle title")[:2] == [
        f"{ODD_SHOP}, 2026-01-05: 1.125",
        f"{ODD_SHOP}, 2026-01-07: 1.995",
    ]
    page.get_by_text("All prices, with their dates").click()
    assert "minu.ee My shop 2026-01-05 – 2026-01-07 12.90 €" in texts(page, ".history tr")
    assert "h.ee 2026-01-05 – 2026-01-06 1.00 €" in texts(page, ".history tr")
    product_url = page.url
    page.get_by_role("link", name=ODD_SHOP).click()
    assert ODD_SHOP in page.locator("h1").inner_text()

    phone.goto(f"{url}/products?q=seljanka&min_price=1,250")
    assert "on kaheti mõistetav" in phone.get_by_role("alert").inner_text()
    phone.goto(f"{url}/products?q=seljanka")
    assert "Läbi müüdud" in phone.locator(".cost").inner_text()
    phone.get_by_role("link", name="Seljanka").click()
    phone.locator("figure").wait_for()
    assert texts(phone, ".headline") == [f"3,00 € poes {ODD_SHOP} Läbi müüdud"]
    phone.goto(product_url)
    phone.get_by_text("Kõik hinnad koos kuupäevadega").click()
    assert "g.ee 07.01.2026 2,49 €" in texts(phone, ".history tr")
    assert fits(phone)


def test_the_history_comes_from_an_index_that_follows_the_store(store, site, client):
    def history(days=365):
        site.expire()
        history_index(store).refresh()
        offers = client.get(f"/api/products/Tee/prices?days={days}")
        return [each["prices"] for each in offers.json["offers"]]

    write_shop(store, "a.ee", {"Tee": "1.10 - 1.10! 1.25", "Kohv": "? ? ? ?"}, "cfcc")
    history_index(store).refresh()
    match_by_name(store)
    assert history_index(store).is_current()
    days = [f"2026-01-0{day}" for day in range(5, 9)]
    assert history() == [dict(zip(days, ["1.10", None, None, "1.25"], strict=True))]
    assert "No shop has given a price" in client.get("/products/Kohv/prices").text
    write_shop(store, "a.ee", {"Tee": "1.30"}, start=START + timedelta(days=9))
    assert history(days=6) == [{"2026-01-08": "1.25", "2026-01-14": "1.30"}]


def test_a_bad_search_keeps_its_form_but_the_api_refuses_it(store, client):
    write_shop(store, "a.ee", {"Tee": "1"})
    for path in ("/products?q=tee&shop=b.ee", "/pages?q=tee&shop=b.ee"):
        answer = client.get(path)
        assert answer.status_code == 400
        assert 'value="tee"' in answer.text
        assert "of the shop b.ee" in answer.text
    assert "not a price" in client.get("/api/products?min_price=x").json["error"]
    assert client.get("/api/products?shop=A.EE").json["total"] == 1
