"""Which offers a page gives for a product that comes in several sizes, colours or packs."""

import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.html.document import Document
from shopsift.records import as_row
from shopsift.text import as_json
from tests.support import json_ld

URL = "https://pood.ee/toode/kohv"
BUY = "<button>Lisa ostukorvi</button>"


def read(page, *fields, url=URL):
    offers = [as_json(as_row(o)) for o in OfferExtractor(Document(url, page.encode())).offers()]
    return [tuple(offer[field] for field in fields or ("name", "price")) for offer in offers]


def offer(price, **more):
    return {"@type": "Offer", "price": price, "priceCurrency": "EUR", **more}


def page(body="", shown="5,70 €", classes="", name="Kohv", language="et", **markup):
    data = {"@type": "Product", "name": name, "sku": "K", "offers": offer("5.70")} | markup
    return (
        f'<html lang="{language}"><body class="{classes}">{json_ld(data)}<main><h1>{name}</h1>'
        f'<p class="price">{shown}</p>{body}{BUY}</main>'
    )


def select(label, *options, name="v"):
    items = "".join(each if "<" in each else f"<option>{each}</option>" for each in options)
    return f'<label for="{name}">{label}</label><select id="{name}" name="{name}">{items}</select>'


def woo_form(variations, product=7, chosen=""):
    choices = select(
        "Kaal",
        '<option value="">Vali</option>',
        '<option value="250g">250 g</option>',
        f'<option value="1kg" {chosen}>1 kg</option>',
        name="attribute_pa_kaal",
    )
    data = html.escape(json.dumps(variations))
    return f'<form data-product_id="{product}" data-product_variations="{data}">{choices}</form>'


def script(text):
    return f"<script>{text}</script>"


VARIATIONS = [
    {"attributes": {"attribute_pa_kaal": "1kg", "attribute_jahvatus": ""}, "sku": "K-1"}
    | {"display_price": 18.9, "display_regular_price": 21, "is_in_stock": False},
    {"attributes": {"attribute_pa_kaal": "250g", "attribute_jahvatus": ""}, "sku": "K-250"}
    | {"display_price": 5.7, "display_regular_price": 5.7, "is_in_stock": True},
]
BOTH = [("Kohv 250 g", "5.70"), ("Kohv 1 kg", "18.90")]
RANGE = {"@type": "AggregateOffer", "lowPrice": "5.70", "highPrice": "18.90"}


def test_woocommerce_variations_replace_their_parent():
    shop = page(woo_form(VARIATIONS), gtin="4006381333931", brand="Paulig")
    assert read(shop) == BOTH
    assert read(shop, "sku", "group_id", "options", "gtin", "brand") == [
        ("K-250", "K", {"Kaal": "250 g"}, None, "Paulig"),
        ("K-1", "K", {"Kaal": "1 kg"}, None, "Paulig"),
    ]
    assert read(shop, "url", "regular_price", "availability", "is_from_price") == [
        (f"{URL}?attribute_pa_kaal=250g", None, "InStock", False),
        (f"{URL}?attribute_pa_kaal=1kg", "21.00", "OutOfStock", False),
    ]


def test_the_variant_that_a_page_opens_with_comes_first():
    shop = page(woo_form(VARIATIONS, chosen="selected"))
    assert read(shop, url=f"{URL}?attribute_pa_kaal=1kg") == BOTH[::-1]


def test_another_products_form_is_not_read():
    assert read(page(woo_form(VARIATIONS, 8), classes="postid-7"), "options") == [(None,)]
    related = f'<div class="related">{woo_form(VARIATIONS)}</div>'
    assert read(page(related)) == [("Kohv", "5.70")]


def test_variations_that_are_not_in_the_page_leave_a_from_price():
    shop = page(woo_form(False), offers=RANGE)
    assert read(shop, "price", "is_from_price") == [("5.70", True)]
    one = page(
        woo_form(False, chosen="selected"), "18,90 €", inProductGroupWithID="G", offers=offer(18.9)
    )
    assert read(one, "name", "group_id", "is_from_price") == [("Kohv 1 kg", "G", False)]


def test_prices_in_another_currency_than_the_pages_are_not_believed():
    shop = page(woo_form(VARIATIONS), "63,00 €", offers=offer("63.00"))
    assert read(shop, "price", "is_from_price") == [("63.00", True)]


def shopify(*more):
    variants = [
        {"id": 40000000001, "price": 570, "public_title": "250 g / Oad", "sku": "K-250"},
        {"id": 40000000002, "price": 1890, "public_title": "1 kg / Oad", "sku": ""},
    ]
    meta = {"product": {"id": 7000000000, "variants": variants}, "page": {"pageType": "product"}}
    texts = [json.dumps(each, separators=(",", ":")) for each in (meta, *more)]
    return "".join(map(script, [f"var meta = {texts[0]};", *texts[1:]]))


def test_shopify_counts_in_cents_and_a_theme_adds_fields():
    assert read(page(shopify())) == [("Kohv 250 g Oad", "5.70"), ("Kohv 1 kg Oad", "18.90")]
    other = {"variants": [{"id": 5, "option1": "Suur", "price": 100}], "options": ["Tass"]}
    large = {"id": 40000000002, "option1": "1 kg", "option2": "Oad", "available": False}
    large |= {"compare_at_price": 2100, "barcode": "4006381333931"}
    shop = page(shopify(other, {"variants": [large], "options": ["Kaal", {"name": "Liik"}]}))
    fields = ("options", "regular_price", "gtin", "availability", "url")
    url = f"{URL}?variant=40000000002"
    assert read(shop, *fields, url=url)[0] == (
        {"Kaal": "1 kg", "Liik": "Oad"}, "21.00", "4006381333931", "OutOfStock", url
    )  # fmt: skip


def test_variants_in_markup_get_their_choices_from_the_platform():
    offers = [
        offer("5.70", sku="K-250", url="?variant=40000000001", gtin13="4006381333931"),
        offer("18.90", sku="40000000002", url="?variant=40000000002"),
    ]
    assert read(page(shopify(), offers=offers), "name", "sku", "gtin") == [
        ("Kohv 250 g Oad", "K-250", "4006381333931"),
        ("Kohv 1 kg Oad", None, None),
    ]


def magento_attributes(**more):
    options = [
        {"id": "5", "label": "250 g", "products": ["11"]},
        {"id": "6", "label": "1 kg", "products": ["12"], **more},
    ]
    return {"attributes": {"93": {"id": "93", "label": "Вес", "options": options}}}


def test_magento_gives_the_price_with_tax():
    prices = {
        child: {"basePrice": {"amount": gross / 1.24}, "finalPrice": {"amount": gross + 1e-6}}
        for child, gross in (("11", 5.7), ("12", 18.9))
    }
    data = magento_attributes() | {"optionPrices": prices, "sku": {"11": "A", "12": "B"}}
    shop = page(script(json.dumps({"spConfig": data | {"salable": {"93": {"5": ["11"]}}}})))
    assert read(shop) == BOTH
    assert read(shop, "sku", "options", "availability", "url")[1] == (
        "B", {"Вес": "1 kg"}, "OutOfStock", f"{URL}#93=6"
    )  # fmt: skip


def test_magento_1_adds_an_options_price():
    data = magento_attributes(price="13.2") | {"basePrice": "5.7"}
    assert read(page(script(f"new Product.Config({json.dumps(data)});"))) == BOTH


@pytest.mark.parametrize(
    ("special", "base", "large"),
    [
        (False, 4.75, "17.70"),
        ({"price": "-1", "reduction": "0.5", "reduction_type": "percentage"}, 9.5, "11.70"),
        ({"reduction": "0.3", "reduction_type": "amount", "reduction_tax": "1"}, 5, "17.70"),
    ],
)
def test_prestashop_adds_tax_and_takes_off_reductions(special, base, large):
    combinations = {
        key: {"attributes_values": {"1": size}, "price": more, "specific_price": special}
        for key, size, more in (("1", "250 g", 0), ("2", "1 kg", 10))
    }
    text = f"var combinations = {json.dumps(combinations)}; var taxRate = 20;"
    shop = page(script(f"{text} var productPriceTaxExcluded = {base};"))
    assert read(shop) == [BOTH[0], ("Kohv 1 kg", large)]


def test_a_later_prestashop_names_the_combination_that_it_shows():
    data = {"id_product_attribute": 3, "attributes": {"1": {"group": "Kaal", "name": "250 g"}}}
    details = f'<div id="product-details" data-product="{html.escape(json.dumps(data))}"></div>'
    assert read(page(details), "name", "sku", "is_from_price") == [("Kohv 250 g", "K", False)]


def radios(*labels):
    return "".join(f'<label><input type="radio" name="r"> {each}</label>' for each in labels)


@pytest.mark.parametrize(
    "control",
    [
        select("Pakiranje", "Izberite", "250 g – 5,70 €", "1 kg – 18,90 €"),
        select("Svars", "250 g (5,70 €)", "1 kg (18,90 €) 18,90 €/kg"),
        select("Hmotnost", "250 g", "1 kg (+13,20 €)"),
        select("规格", *(f'<option data-price="{p}">{n[5:]}</option>' for n, p in BOTH)),
        select(
            "X", '<option data-price="570">250 g</option><option data-price="1890">1 kg</option>'
        ),
        "<p>Фасовка:</p>" + radios("250 g <b>5,70 €</b>", "1 kg <s>21,00 €</s> <b>18,90 €</b>"),
    ],
)
def test_plain_choices_with_their_own_prices(control):
    assert read(page(control)) == BOTH


def test_a_page_may_have_its_only_prices_in_its_choices():
    shop = "<h1>Káva</h1>" + select("Balení", "250 g – 129 Kč", "1 kg – 449 Kč") + BUY
    assert read(shop, "price", "currency") == [("129.00", "CZK"), ("449.00", "CZK")]


def test_variants_of_a_shop_with_net_prices_get_vat():
    for shown in ("5,70 € + km", '5,70 € km-ta</p><p class="price">7,07 € km-ga'):
        assert read(page(woo_form(VARIATIONS), shown), "price", "net_price") == [
            ("7.07", "5.70"),
            ("23.44", "18.90"),
        ]


def test_plain_choices_with_their_own_stock_or_code():
    sizes = select("Veličina", "S", "M (out of stock)", "<option disabled>L</option>")
    assert read(page(sizes), "name", "availability") == [
        ("Kohv S", "InStock"), ("Kohv M", "OutOfStock"), ("Kohv L", "OutOfStock")
    ]  # fmt: skip
    roasts = select("Röst", '<option data-sku="H">Hele</option><option data-sku="T">Tume</option>')
    assert read(page(roasts), "options", "sku") == [
        ({"Röst": "Hele"}, "H"),
        ({"Röst": "Tume"}, "T"),
    ]


@pytest.mark.parametrize(
    "control",
    [
        select("Suurus", "S", "M", "L"),
        select("Kogus", "1 tk", "2 tk", "3 tk"),
        select("Dostava", "Pošta 3,90 €", "Kurir 6,50 €"),
        select("Garantii", "2 aastat", "5 aastat (+20,00 €)"),
        select("Suurus", "<option disabled>S</option><option disabled>M</option>"),
        radios("One-time purchase 5,70 €", "Subscribe and save 4,90 €"),
    ],
)
def test_other_choices_make_no_variants(control):
    assert read(page(control), "name", "price", "is_from_price") == [("Kohv", "5.70", False)]


def test_amounts_without_prices_leave_the_chosen_one_or_a_from_price():
    fields = ("name", "is_from_price")
    assert read(page(select("Kaal", "250 g", "1 kg")), *fields) == [("Kohv", True)]
    chosen = select("Kaal", "<option selected>250 g</option>", "1 kg (20,00 €)")
    assert read(page(chosen), *fields) == [("Kohv 250 g", False)]
    named = page(select("Kaal", "250 g", "1 kg"), name="Kohv 250g")
    assert read(named, *fields) == [("Kohv 250g", False)]


@pytest.mark.parametrize(
    ("language", "shown", "is_from"),
    [
        ("et", "alates 5,70 €", True),
        ("ru", "<span>от</span> <b>5,70</b> €", True),
        ("lv", "no 5,70 €", True),
        ("en", "As low as: €5.70", True),
        ("sl", "<b>5,70 €</b> – <b>18,90 €</b>", True),
        ("zh", "5.70€起", True),
        ("en", "€5.70 to €19", True),
        ("et", "5,70 € -20%", False),
        ("et", "5,70 € - 14 päeva tagastusõigus", False),
        ("et", "5,70 € - <del>7,90 €</del>", False),
        ("et", "5,70 €</p><p>Tarne alates 3,90 €", False),
    ],
)
def test_a_from_price_is_marked(language, shown, is_from):
    assert read(page(shown=shown, language=language), "price", "is_from_price") == [
        ("5.70", is_from)
    ]


def test_markup_gives_choices_and_the_groups_code():
    variants = [
        {"@type": "Product", "name": "Kohv", "sku": sku, "offers": offer(price)}
        | {"additionalProperty": [{"name": "Kaal", "value": size}, {"name": "Maa", "value": "BR"}]}
        for sku, size, price in (("B", "1 kg", "18.90"), ("A", "250 g", "5.70"))
    ]
    shop = page(hasVariant=variants, productGroupID="G", offers=None)
    assert read(shop) == BOTH
    assert read(shop, "options", "group_id")[0] == ({"Kaal": "250 g"}, "G")
    offers = [offer("5.70", name="250 g"), offer("18.90", name="1 kg")]
    assert read(page(offers=offers), "options", "group_id")[1] == ({"Variant": "1 kg"}, "K")


def test_the_code_that_a_page_shows_is_the_groups():
    offers = [offer("5.70", sku=f"884-{size}") for size in (36, 38)]
    shop = page('<p class="product-reference">Šifra modela: 10/710</p>', offers=offers)
    assert read(shop, "sku", "group_id") == [("884-36", "10/710"), ("884-38", "10/710")]


def test_the_shown_start_of_all_codes_is_the_groups():
    offers = [offer("5.70", sku=f"AB884-{size}") for size in (36, 38)]
    assert read(page("<p>型号 AB884</p>", sku=None, offers=offers), "group_id")[0] == ("AB884",)


def test_a_tile_whose_name_is_a_number_does_not_make_a_listing_a_product():
    tile = (
        '<li><a href="/{0}"><img src="/{0}.jpg"></a><h3><a href="/{0}">{0}</a></h3>'
        f'<p class="price">5,70 €</p>{BUY}</li>'
    )
    assert (
        read("<h1>Raamatud</h1>" + "".join(map(tile.format, ("Kevade", 1984, "Suvi", "Talv"))))
        == []
    )


def test_a_parent_that_links_to_its_variants_pages_is_no_offer():
    parent = '<div><h1>Särk</h1><p class="price">15,00 €</p><p>Laos</p>{}</div>'
    assert read(parent.format("")) == [("Särk", "15.00")]
    assert read(parent.format('<a href="/s-9">Särk</a><a href="/s-10">Särk</a>')) == []
    own = parent.format(f"{BUY}<table><tr><th>Размер</th><td>XL</td></tr></table><p>Arvustused</p>")
    assert read(own, "name", "options") == [("Särk XL", {"Размер": "XL"})]


@pytest.mark.parametrize("classes", ["single-product postid-91", "page-product product-id-91"])
def test_an_internal_id_is_no_sku_unless_the_shop_shows_it_as_one(classes):
    assert read(page(classes=classes, sku=91, mpn="91"), "sku", "mpn") == [(None, None)]
    assert read(page("<p>Tootekood: 91</p>", classes=classes, sku=91), "sku") == [("91",)]


def test_a_collection_and_a_review_form_are_no_products():
    assert read(page(classes="archive tax-product_cat")) == []
    assert read(page(script('var meta = {"page":{"pageType":"collection"}};'))) == []
    for path in ("/reviews/add/", "/otzyvy", "/lisa-arvustus"):
        assert read(page(), url=URL + path) == []
    assert read(page(name="Reviews"), "name", url="https://pood.ee/books/reviews") == [("Reviews",)]


@pytest.mark.parametrize(
    ("shop", "condition"),
    [
        (page(), None),
        (page(offers=offer(5.7, itemCondition="https://schema.org/UsedCondition")), "Used"),
        (page(itemCondition={"@id": "http://schema.org/RefurbishedCondition"}), "Refurbished"),
        (page("<p>Seisukord: nagu uus</p>"), "Used"),
        (page("<p>Состояние: <b>б/у</b></p>", itemCondition="NewCondition"), "Used"),
        (page("<p>Stāvoklis: jauns</p>"), "New"),
        (page('<meta property="product:condition" content="refurbished">'), "Refurbished"),
    ],
)
def test_condition(shop, condition):
    assert read(shop, "condition") == [(condition,)]


def test_a_variant_gets_from_another_syntax_what_its_own_lacks():
    other = (
        '<div itemscope itemtype="https://schema.org/Product"><meta itemprop="name" content="Kohv">'
        '<meta itemprop="sku" content="B"><meta itemprop="gtin13" content="4006381333931"></div>'
    )
    shop = page(other, offers=[offer("5.70", sku="A"), offer("18.90", sku="B")])
    assert read(shop, "sku", "gtin") == [("A", None), ("B", "4006381333931")]


KEYS = st.sampled_from(
    [
        "attributes",
        "attributes_values",
        "options",
        "products",
        "price",
        "display_price",
        "optionPrices",
        "basePrice",
        "id",
        "option1",
        "public_title",
        "variants",
        "salable",
        "specific_price",
        "reduction",
        "image",
        "sku",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=5), max_size=3))
def test_odd_data_never_loses_the_product(items):
    text = json.dumps(items)
    bodies = (
        woo_form(items),
        script(f'{{"variants":{text}}},"pageType":"product"'),
        script(f'{{"attributes":{{"1":{{"options":{text}}}}},"basePrice":5.7}}'),
        script(f'var combinations = {{"1":{text[1:-1] or 0}}}; var productPriceTaxExcluded = 5.7;'),
    )
    assert all(read(page(body)) for body in bodies)
