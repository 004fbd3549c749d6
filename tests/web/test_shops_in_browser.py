"""Adding, refreshing, removing and restoring shops, and signing in and out, in Chromium."""

import csv
from pathlib import Path

import pytest

from shopsift.store.segments.segment_files import committed
from shopsift.web.site import Site
from tests.support import chain_of_products, links, names, product, rows, shopsift
from tests.web.conftest import fits

expect = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright").expect
pytestmark = pytest.mark.xdist_group("browser")
ODD_NAMES = ["A/S Pood #1", "50% ? odav", "..", ".", "~..", "/a//../b/", "refresh", "a%2Fb"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def outcome(page):
    """Wait for the job on the page to end, and return the tag that says how it went."""
    expect(page.locator("[data-part]:not([data-follow])")).to_be_visible()
    assert " --" not in page.locator("main").inner_text()
    return page.locator(".heading .tag")


def test_an_upload_is_corrected_imported_removed_and_restored(store, site, live, page):
    text = "Nimi;Hind;Kliendihind;Pood\nTool Tamm;49,90;45,00;a.ee\nLaud Saar;120,00;110,00;\n"
    Path("mööbel.csv").write_text(text, encoding="cp1257")
    page.goto(f"{live(site)}/jobs")
    page.get_by_label("Files", exact=True).set_input_files("mööbel.csv")
    press(page, "Upload")
    expect(page.locator(".first-rows th .tag")).to_have_text(
        ["Name", "Price", "Card price", "Shop"]
    )
    with page.expect_navigation():
        page.locator("[name='0.column.price']").select_option("Kliendihind")
    page.get_by_label("From which shop").fill("Minu pood")
    page.get_by_label("In which currency").fill("EUR")
    page.get_by_label("On which day").fill(str(store.calendar.today()))
    press(page, "Update the preview")
    expect(page.locator(".stored td:nth-child(3)")).to_have_text(["a.ee", "Minu pood"])
    expect(page.locator(".stored td.figure")).to_have_text(["45.00 €", "110.00 €"])
    assert committed(store) == []
    press(page, "Import")
    expect(outcome(page)).to_have_text("Done")
    assert site.uploads.all() == []
    page.get_by_text("Download the catalogue").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).click()
    table = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["cheapest_shop"], row["min_price"]) for row in table] == [
        ("Minu pood", "110.00"),
        ("a.ee", "45.00"),
    ]

    page.get_by_role("link", name="Shops", exact=True).click()
    for button, left in (("Remove the import", []), ("Remove the shop", ["Tool Tamm"])):
        page.get_by_role("link", name="Minu pood").click()
        press(page, button)
        expect(page.get_by_text("It is out of every result")).to_be_visible()
        assert names() == left
        press(page, "Restore")
        expect(page.locator(".shop-list .shop")).to_have_text(["a.ee", "Minu pood"])
    page.get_by_role("link", name="a.ee").click()
    press(page, "Remove the shop")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete for good")
    expect(page.get_by_text("Nothing is removed")).to_be_visible()
    assert names() == ["Laud Saar"]


def test_shops_are_added_refreshed_and_scheduled_on_a_phone(store, serve, live, phone):
    page, good, empty = phone, serve(chain_of_products(2)), serve({"/": links()})
    with Site(store, crawl_flags=["--delay=0"]) as site:
        page.goto(f"{live(site)}/jobs")
        page.locator("textarea").fill(f"{good.url}\n{empty.url}")
        press(page, "Loe")
        expect(outcome(page)).to_have_text("Osaliselt ebaõnnestus")
        expect(page.locator(".reasons .tag")).to_have_text(["Pakkumisi pole", "2 pakkumist"])
        assert fits(page)
        job_url, visits = page.url, len(empty.visits)

        good.pages["/p/0"] = product("Toode 0", "0.99", "/p/1", sku=1)
        page.get_by_role("link", name="Poed", exact=True).click()
        page.locator("[name=at]").fill("04:30")
        press(page, "Lülita sisse")
        expect(page.get_by_text("Järgmine värskendus on")).to_contain_text("04:30")
        assert fits(page)
        page.locator(".shop-list li", has_text=good.shop).get_by_role("button").click()
        expect(outcome(page)).to_have_text("Valmis")
        assert (f"{rows('offers')[0]['price']:.2f}", len(empty.visits)) == ("0.99", visits)

    with Site(store) as site:
        address = live(site)
        page.goto(f"{address}/shops")
        expect(page.locator("[name=at]")).to_have_value("04:30")
        press(page, "Värskenda kõiki")
        press(page, "Peata")
        expect(outcome(page)).to_have_text("Peatatud")
        expect(page.get_by_role("button", name="Jätka")).to_be_visible()
        page.goto(f"{address}/jobs/{job_url.rpartition('/')[2]}")
        press(page, "Proovi uuesti")
        expect(page.get_by_role("button", name="Peata")).to_be_visible()
        assert site.jobs.running.urls == [good.url, empty.url]


def test_signing_in_and_out_and_shops_of_any_name(site, live, client, page):
    with Path("poed.csv").open("w", encoding="utf-8", newline="") as file:
        offers = (("Kann", "3.50", name) for name in ODD_NAMES)
        csv.writer(file).writerows([("name", "price", "shop"), *offers])
    shopsift("import", "poed.csv")
    address = live(site, "a-long-enough-token")
    page.goto(f"{address}/sign-in")
    for token in ("wrong", "a-long-enough-token"):
        page.get_by_label("The token").fill(token)
        press(page, "Sign in")
    expect(page).to_have_url(f"{address}/")
    assert page.goto(f"{address}/sign-in").ok
    for name in ODD_NAMES:
        page.goto(f"{address}/shops")
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        assert client.get(page.url.replace(address, "/api")).json["shop"] == name
    press(page, "Sign out")
    expect(page.get_by_label("The token")).to_be_visible()
    assert page.goto(f"{address}/shops").status == 401
