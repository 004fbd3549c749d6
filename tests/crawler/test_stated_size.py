"""A crawl with fewer offers than the shop says that it has is not complete."""

import pytest

from shopsift.crawler.shops.stated_size import is_product_sitemap, stated_total
from shopsift.extract.html.document import Document
from shopsift.ingest.page import IngestedPage
from tests.support import crawl, links, product, sitemap, verdict

TILES = "".join(f'<div><a href="/p/{n}">Kann {n}</a> <b>5,00 €</b></div>' for n in range(12))


@pytest.mark.parametrize(
    ("html", "total"),
    [
        ("Showing 1–12 of 141 results", 141),
        ("Showing 1 to 12 of 142 (12 Pages)", 142),
        ("Items 1-12 of 1,204", 1204),
        ("There are 19 products.", 19),
        ("Kuvatakse 1–12 tulemust 60-st", 60),
        ("Näitan 12 toodet 60-st", 60),
        ("Kokku 120 toodet", 120),
        ("Tooteid kokku: 1 200", 1200),
        ("Tooted 1-12 / 75", 75),
        ("Найдено 57 товаров", 57),
        ("Показано с 1 по 12 из 57 (всего 5 страниц)", 57),
        ("Товары 1-12 из 300", 300),
        ("Over 5,000 products", 0),
        ("Üle 10 000 toote laos", 0),
        ("Buy 3 products for 100 €", 0),
        ("Osta 2 toodet ja võida 500 auhinda", 0),
        ("Tarne 1-3 päeva üle 50 €", 0),
        ("Page 2 of 40", 0),
        ("Showing page 2 of 40", 0),
        ("Show 12 or 96 products", 0),
        ("<select><option>96 toodet</option></select>", 0),
        ('<a href="?limit=96">96 products</a>', 0),
    ],
)
def test_a_listings_total(html, total):
    body = f"<main><h1>Kannud</h1><p>{html}</p>{TILES}</main>".encode()
    assert stated_total(IngestedPage(Document("https://pood.ee/kannud", body), body)) == total


def test_which_sitemaps_list_products():
    names = ["product-sitemap2", "sitemap_products_1", "wp-sitemap-posts-product-1", "tooted"]
    others = ["sitemap", "product_cat-sitemap", "product-tag-sitemap", "production-news"]
    assert [n for n in names + others if is_product_sitemap(f"https://a.ee/{n}.xml")] == names


def test_a_crawl_that_falls_short_is_not_complete(serve):
    pages = {f"/p/{n}": product(f"Kann {n}") for n in range(12)}
    whole, short = (serve(pages | {"/": f"<p>{total} toodet</p>{TILES}"}) for total in (12, 60))
    unread = serve(pages | {f"/p/{n}": links("/") for n in range(6)} | {"/": links()})
    unread.pages |= {"/robots.txt": "Sitemap: /products.xml", "/products.xml": sitemap(*pages)}
    empty = serve({"/": links("/")})
    stderr = crawl(whole.url, short.url, unread.url, empty.url).stderr
    assert [verdict(s)["complete"] for s in (whole, short, unread, empty)] == [True] + [False] * 3
    assert "one of its listings counts 60 products" in stderr
    assert "6 of the products in its sitemap gave no offer" in stderr
