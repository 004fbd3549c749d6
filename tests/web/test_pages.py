"""Every HTML page, rendered with data. A template variable without a value makes it fail."""

import lxml.html

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.ingest.recorder import record
from shopsift.records import Page, Verdict
from shopsift.store.folder import new_id
from shopsift.store.journal.journal import Journal
from shopsift.store.verdicts import write_verdict


def texts(client, path, selector):
    """Return the text of each element of the page that the CSS selector matches."""
    response = client.get(path)
    assert response.status_code == 200, response.text
    elements = lxml.html.fromstring(response.text).cssselect(selector)
    return [" ".join(element.text_content().split()) for element in elements]


def test_product_results_highlight_the_query(stocked, client):
    assert texts(client, "/products?q=aurik", ".result h2 mark") == ["Aurik"]
    assert texts(client, "/products?q=aurik", ".result .amount") == ["22.50 €", "24.90 €"]
    assert texts(client, "/products?limit=1&offset=1", ".pager a") == ["Previous", "Next"]


def test_page_results_highlight_the_query_and_list_duplicates(store, client):
    journal = Journal(store, "pood.ee", store.journals)
    for url in ("https://pood.ee/tarne", "https://pood.ee/info/tarne"):
        page = Page(url=url, key=canonical_key(url), title="Tarne", text="Tasuta tarne", links=[])
        record(journal, [], page)
    journal.discard()
    assert texts(client, "/pages?q=tarne", ".page mark") == ["Tarne", "tarne"]
    assert texts(client, "/pages?q=tarne", ".fold .name") == ["pood.ee/info/tarne"]


def test_a_product_shows_its_offers_reasons_and_price_chart(stocked, client):
    (kettle,) = client.get("/api/products?q=aurik").json["results"]
    path = f"/products/{kettle['product_id']}"
    assert texts(client, path, ".offers .shop") == ["b.ee", "pood.ee"]
    assert "same barcode" in texts(client, path, ".reasons p")[0]
    assert texts(client, f"{path}/prices", "figcaption") == ["Price, EUR"]
    assert texts(client, f"{path}/prices", ".legend span") == [
        "━ b.ee 22.50 €",
        "━ pood.ee 24.90 €",
    ]


def test_a_shop_shows_its_last_crawl(stocked, client):
    write_verdict(stocked, new_id(), Verdict(shop="b.ee", complete=True, pages=4, offers=3))
    assert texts(client, "/shops", ".shop-list .tag") == ["Complete", "Imported"]
    assert texts(client, "/shops/b.ee", "main > p")[-1].endswith("with 3 offers on 4 pages.")


def test_the_review_offers_to_undo_the_last_answer(stocked, client):
    assert texts(client, "/review", "h1") == ["Are these the same product?"]
    pair = client.get("/api/review").json["pairs"][0]
    ids = {side: pair[side] for side in ("left_id", "right_id")}
    client.post("/decisions", data=ids | {"answer": "same"})
    assert texts(client, "/review", "[value=undo]") == ["Undo “same” U"]
