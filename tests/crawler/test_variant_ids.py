"""Which ids a product's offers have once its variants, or their choices, can be read."""

import pytest

from tests.extract.test_variants import VARIATIONS, offer, page, select, shopify, woo_form
from tests.support import crawl, links, rows


def two_nights(serve, first, second):
    """Return the store's offers by their ids, after each of two nights."""
    site, nights = serve({"/": links("/kohv")}), []
    for shown in (first, second, second):
        site.pages["/kohv"] = shown
        crawl(site.url)
        nights.append({row["offer_id"]: row for row in rows("offers")})
    assert nights[1].keys() == nights[2].keys()
    return nights[0], nights[1]


@pytest.mark.parametrize(
    "chooser",
    [woo_form(VARIATIONS), select("Maitse", "Hele – 5,70 €", "Tume – 6,20 €")],
    ids=["woocommerce", "plain"],
)
def test_a_parent_is_gone_when_its_variants_appear(serve, chooser):
    # The parent has the code and the price of its first variant.
    (parent,), after = two_nights(serve, page(sku="K-250"), page(chooser, sku="K-250"))
    assert (after[parent]["name"], after.pop(parent)["state"]) == ("Kohv", "gone")
    assert [row["state"] for row in after.values()] == ["current", "current"]


def test_variants_keep_their_ids_when_their_choices_become_known(serve):
    offers = [
        offer("5.70", sku="K-250", url="?variant=40000000001"),
        offer("18.90", url="?variant=40000000002"),
    ]
    before, after = two_nights(serve, page(offers=offers), page(shopify(), offers=offers))
    assert {key: row["price"] for key, row in after.items()} == {
        key: row["price"] for key, row in before.items()
    }
    assert sorted(row["name"] for row in after.values()) == ["Kohv 1 kg Oad", "Kohv 250 g Oad"]


@pytest.mark.parametrize(("body", "sku"), [("", None), ("<p>Tootekood: AB-1</p>", "AB-1")])
def test_an_offer_keeps_its_id_when_its_sku_proves_to_be_an_internal_id(serve, body, sku):
    before, after = two_nights(serve, page(body, sku=91), page(body, classes="postid-91", sku=91))
    assert [(key, row["sku"]) for key, row in after.items()] == [(*before, sku)]


def test_one_path_in_two_languages_is_one_offer(serve):
    shown = '<h1>Särk</h1><p class="price">15,00 €</p><p>{}</p><button>Add to cart</button>'
    pages = {"/en/sark": shown.format("Shirt"), "/ru/sark": shown.format("Рубашка")}
    crawl(serve(pages | {"/": links(*pages)}).url)
    assert [row["name"] for row in rows("offers")] == ["Särk"]


def test_variants_without_codes_are_one_offer_in_two_languages(serve):
    names = {"et": "Kohv", "ru": "Кофе"}
    head = "".join(f'<link rel="alternate" hreflang="{e}" href="/{e}/{e}-1">' for e in names)
    sizes = select("Kaal", "250 g – 5,70 €", "1 kg – 18,90 €")
    pages = {f"/{e}/{e}-1": page(head + sizes, name=name, language=e) for e, name in names.items()}
    crawl(serve(pages | {"/": links(*pages)}).url)
    assert sorted((row["name"], *row["other_names"]) for row in rows("offers")) == [
        ("Kohv 1 kg", "Кофе 1 kg"),
        ("Kohv 250 g", "Кофе 250 g"),
    ]
