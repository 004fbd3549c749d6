"""The home page: the first step, the choice of one's own shop, the report, and watching."""

import io

import openpyxl
import pytest

from shopsift.store.own_shop import set_own_shop
from tests.mornings import (
    FORMULA,
    KETTLE,
    MILL,
    MINE,
    PAN,
    TOWEL,
    command,
    fail_night,
    stock_market,
    write_night,
)
from tests.web.conftest import fits

pytestmark = pytest.mark.xdist_group("morning report")


def test_a_morning_from_an_empty_store_to_the_workbook(store, site, live, page, phone):
    from playwright.sync_api import expect

    page.goto(url := live(site))
    expect(page.get_by_role("link", name="Add a shop")).to_have_attribute("href", "/jobs")

    write_night(stock_market(store), "b.ee", 1, {KETTLE: "18.00"})
    page.reload()
    page.get_by_role("combobox").select_option(MINE)
    page.get_by_role("button", name="Show the report").click()
    rows, changes = page.locator("#prices tbody tr"), page.locator("#changes li")
    expect(rows.first.locator("td")).to_contain_text(["25.00", "+38.9%", "3/3", "24.00", "18.00"])
    expect(rows.first).to_contain_text("Card: 21.50 €")
    expect(rows.first.locator(".lowest")).to_have_text("18.00 €")
    expect(rows.filter(has_text=PAN).locator("td").last).to_contain_text("Sold out")
    expect(rows.last.locator("th")).to_have_text(FORMULA)
    expect(changes).to_contain_text(["20.00 € → 18.00 €"])
    page.get_by_role("link", name="A rival is cheaper").click()
    expect(rows).to_have_count(1)

    for name, button in ((MILL, "Watch"), (TOWEL, "Watch its category")):
        page.locator("#missing").get_by_role("link", name=name).click()
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.get_by_role("button", name="Stop watching")).to_have_count(1)
        page.goto(url)
    write_night(store, "a.ee", 1, {MILL: "40.00", KETTLE: "24.00"}, hour=1)
    page.reload()
    expect(page.locator("#watched li")).to_contain_text([TOWEL, MILL])
    # A day's changes add up, however often the page is opened.
    expect(changes).to_contain_text(["50.00 € → 40.00 €", "20.00 € → 18.00 €"])
    page.get_by_role("button", name=f"Stop watching {MILL}").click()
    expect(page.locator("#watched li")).to_have_count(1)

    write_night(store, "b.ee", 1, {KETTLE: "17.00"}, hour=2)
    page.get_by_text("Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Excel").click()
    book = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes()))
    assert (download.value.suggested_filename, book.active["C2"].value) == (
        "report-2026-03-03.xlsx",
        17,
    )

    fail_night(store, "a.ee", 2)
    phone.goto(url)
    expect(phone.locator(".notice")).to_contain_text("a.ee pole andnud hindu pärast 03.03.2026")
    expect(phone.locator("#changes")).to_contain_text("20,00 € → 17,00 €")
    assert fits(phone)


def test_the_reports_lists_files_and_api(store, client):
    assert client.get("/report.xlsx").status_code == 404
    write_night(stock_market(store), "b.ee", 1, {KETTLE: "18.00"})
    assert client.post("/api/own-shop", json={"shop": "MINU.EE"}).json == {"mine": MINE}
    answer = client.get("/api/report?limit=1").json
    assert (answer["total"], [row["best_price"] for row in answer["rows"]]) == (4, ["18.00"])
    assert client.get("/api/report/changes?since=2026-03-04").json["rows"] == []
    assert MILL in client.get("/report/missing?offset=1").text
    assert PAN not in client.get("/?find=4749990000015").text
    estonian = {"Accept-Language": "et"}
    assert "Minu hinnad" in client.get("/report.html", headers=estonian).text
    book = openpyxl.load_workbook(io.BytesIO(client.get("/report.xlsx", headers=estonian).data))
    assert (book.active.title, book.active["B1"].value) == ("Minu hinnad", "Minu hind")
    assert ";20,00;EUR;18,00;" in client.get("/report.csv?part=changes&separator=;").text
    for wrong in ("/?since=eile", "/report.csv?part=mine", "/report/changes?offset=x"):
        assert client.get(wrong).status_code == 400
    assert client.get("/?since=0001-01-01").status_code == 200
    assert client.post("/api/watch", json={"product": "p0"}).status_code == 404
    assert client.post("/api/own-shop", json={"shop": "c.ee"}).status_code == 400


def test_a_removed_own_shop_is_chosen_again(store, client):
    set_own_shop(stock_market(store), MINE)
    assert "My prices against theirs" in client.get("/").text
    command("remove", MINE)
    assert "Which shop is yours?" in client.get("/").text


def test_a_link_to_a_search_on_the_home_page_still_searches(client):
    assert client.get("/?q=kann&shop=a.ee").location == "/products?q=kann&shop=a.ee"
