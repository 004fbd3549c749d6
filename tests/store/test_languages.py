"""Pages in several languages, imported as a crawl would store them."""

from pathlib import Path

import pytest

from shopsift.store.journal import journal
from tests.support import offer, product, record_night, rows, shopsift, warc


def page(path, name, price="9.90", *, others=(), **fields):
    links = "".join(f'<link rel="alternate" hreflang="{o[1:3]}" href="{o}">' for o in others)
    return warc(f"https://pood.ee{path}", links + product(name, price, **fields))


def offers_of(*pages, options=()):
    Path("shop.warc").write_bytes(b"".join(pages))
    shopsift("import", "shop.warc", *options)
    return [(each["name"], each["language"], each["other_names"]) for each in rows("offers")]


ONE = [("Kann 2 l", "et", ["Кувшин 2 л"])]


@pytest.mark.parametrize(
    "pages",
    [
        [page("/ru/a", "Кувшин 2 л", others=["/et/a"]), page("/et/a", "Kann 2 l")],
        [page("/ru/a", "Кувшин 2 л"), page("/et/a", "Kann 2 l", others=["/ru/a"])],
        [page("/et/a", "Kann 2 l", sku="K"), page("/ru/a", "Кувшин 2 л", sku="K")],
    ],
    ids=["named by the first", "named by the second", "by SKU"],
)
def test_one_offer_in_the_preferred_language(pages):
    assert offers_of(*pages) == ONE
    assert len(rows("prices")) == 1


def test_another_preference():
    pages = page("/et/a", "Kann", sku="K"), page("/ru/a", "Кувшин", sku="K")
    assert offers_of(*pages, options=["--language", "ru"]) == [("Кувшин", "ru", ["Kann"])]


@pytest.mark.parametrize(
    "pages",
    [
        [page("/et/a", "Kann", image="/a.jpg"), page("/ru/a", "Кувшин", image="/a.jpg")],
        [
            page("/et/a", "Kann", sku="K"),
            page("/et/b", "Tass", sku="K"),
            page("/ru/b", "Чашка", sku="K"),
        ],
        [page("/et/a", "Särk punane", sku="K"), page("/ru/b", "Рубашка синяя", sku="K")],
        [page("/et/10500/a", "Kann"), page("/ru/10500/b", "Чашка")],
        [page("/et/a", "Kann 1 l", sku="K"), page("/ru/b", "Кувшин 2 л", sku="K")],
        [page("/et/a", "Kann", sku="K", others=["/ru/a"]), page("/ru/b", "Чашка", sku="K")],
        [page("/et/a", "Kann", others=["/ru/a"]), page("/ru/a", "Кувшин", "5")],
    ],
    ids=[
        "a picture alone",
        "a reused SKU",
        "other colours",
        "a number in the URL",
        "other numbers",
        "hreflang names another",
        "other prices",
    ],
)
def test_separate_offers(pages):
    assert len(offers_of(*pages)) == len(pages)


def test_wrong_hreflang_links_lose_no_product():
    named = [page(f"/et/{name}", name, others=["/ru/a"]) for name in ("Kann", "Tass")]
    assert [name for name, *_ in offers_of(page("/ru/a", "Кувшин"), *named)] == ["Kann", "Tass"]


def test_a_translation_that_comes_after_publishing(store, monkeypatch):
    monkeypatch.setattr(journal, "_SEGMENT_BYTES", 1)
    pages = [offer("Кувшин 2 л", sku="K", language="ru"), offer("Kann 2 l", sku="K", language="et")]
    other_shop = offer("Кувшин 2 л", shop="teine.ee")
    ids = record_night(store, *pages, other_shop)
    assert record_night(store, *reversed(pages)) == ids[:1]
    assert [row["name"] for row in rows("prices") if row["shop"] == "pood.ee"] == ["Kann 2 l"] * 2
    shopsift("dedup")
    assert [product["shop_count"] for product in rows("products")] == [2]
