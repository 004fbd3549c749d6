import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift import extract_offers
from shopsift.errors import PageError
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import links_of
from shopsift.extract.markup.offers import Markup
from shopsift.records import as_row
from shopsift.text import as_json
from tests.support import json_ld

URL = "https://pood.ee/toode/kann"
OFFER = {"@type": "Offer", "price": "12.50", "priceCurrency": "EUR"}
KANN = {"@type": "Product", "name": "Kann", "offers": OFFER}
TEXT = json.dumps(KANN)


def read(html, *fields, url=URL):
    offers = [as_json(as_row(o)) for o in Markup(Document(url, html.encode())).offers()]
    return [tuple(offer[field] for field in fields or ("name", "price")) for offer in offers]


def item(inner, kind="Product", attributes=""):
    return f'<div itemscope itemtype="https://schema.org/{kind}" {attributes}>{inner}</div>'


def priced(price):
    return item(price, "Offer", 'itemprop="offers"')


def tile(name, href):
    return item(f'<a href="{href}"><b itemprop="name">{name}</b></a>' + priced(FIVE))


FIVE = '<i itemprop="price">5 €</i>'
HEADING = '<h1 itemprop="name">Kann</h1>'


@pytest.mark.parametrize(
    "block",
    [
        f"/*<![CDATA[*/ {TEXT} /*]]>*/",
        f"<!-- {TEXT} -->",
        f'{{"@type": "WebSite"}}\n{TEXT};;',
        TEXT.replace('"Kann", ', '"Kann" '),
        TEXT.replace('"EUR"', '"EUR", /* hind */'),
        TEXT.replace('"', "'"),
        TEXT.replace('"', "&#34;"),
        TEXT.replace('"name"', '"description": "12" ekraan", "name"'),
        TEXT.replace('"name"', r'"description": "C:\pood", "name"'),
        TEXT[:-1],
        f"[[{TEXT}]]",
    ],
)
def test_broken_json(block):
    html = f'<script type="application/LD+json; charset=utf-8">{block}</script>'
    assert read(html) == [("Kann", "12.50")]


def test_a_block_cut_off_in_its_price_gives_no_wrong_price():
    html = f'<script type="application/ld+json">{TEXT[: TEXT.index("2.50")]}</script>'
    assert read(html) == []


def test_every_field():
    markup = {
        "@type": ["Thing", "http://schema.org/Product"],
        "name": {"@value": "Kann &amp;amp; tass \\u00e4", "@language": "et"},
        "description": "<p>Savist</p>\n<p>kann, d &lt; 20</p>",
        "brand": {"name": "Ahi"},
        "category": "Köök > Nõud",
        "sku": 1001,
        "mpn": "N/A",
        "gtin13": "4006 3813 3393 1",
        "image": [{"@type": "ImageObject", "url": "/kann.jpg"}],
        "offers": OFFER | {"availability": "http://schema.org/PreOrder"},
    }
    document = Document(URL + "?gclid=1", f'<html lang="et-EE">{json_ld(markup)}'.encode())
    rows = [as_json(as_row(offer)) for offer in Markup(document).offers()]
    assert [{name: value for name, value in row.items() if value} for row in rows] == [
        {
            "url": URL,
            "name": "Kann & tass ä",
            "brand": "Ahi",
            "description": "Savist kann, d < 20",
            "category": "Köök > Nõud",
            "sku": "1001",
            "gtin": "4006381333931",
            "price": "12.50",
            "currency": "EUR",
            "availability": "PreOrder",
            "image_url": "https://pood.ee/kann.jpg",
            "language": "et",
            "price_source": "json-ld",
        }
    ]


@pytest.mark.parametrize(
    "html",
    [
        item(HEADING + priced('<i itemprop="price">12,50 €</i>')),
        item(HEADING + item('<i itemprop="price">12,50 €</i>', "Offer")),
        item('<h1>Kann</h1><i itemprop="price">12,50 €</i>'),
        item(HEADING + '<a itemprop="image" href="http://["></a><i itemprop="price">12,50 €</i>'),
        item(
            HEADING + '<i itemprop="price">12,50 €</i>' + item("Ahi", "Brand", 'itemprop="brand"')
        ),
        item(HEADING, attributes='itemref="hind"') + '<i id="hind" itemprop="price">12,50 €</i>',
        item(f'<a itemprop="name" href="{URL}">Kann</a><i itemprop="price">€12.50</i>'),
        item(
            '<i itemprop="price">12,50 €</i>' + item(HEADING, attributes='itemprop="itemOffered"'),
            "Offer",
        ),
        """<div typeof="v:Product"><b property="v:name">Kann</b><p rel="v:offerDetails">
        <span typeof="v:Offer"><i property="v:price">12,50</i><i property="v:currency">eur</i>""",
        """<div typeof="gr:Offering"><b property="gr:name">Kann</b>
        <p rel="gr:hasPriceSpecification">
        <span typeof="gr:UnitPriceSpecification"><i property="gr:hasCurrencyValue" content="12.5">
        </i><i property="gr:hasCurrency">EUR</i>""",
        """<meta property="og:title" content="Kann | Pood.ee">
        <meta name="og:price:amount" content="12,50"><meta name="og:price:currency" content="€">""",
        json_ld({"@type": "Product", "name": "Kann", "offers": {"@id": "#o"}})
        + json_ld(OFFER | {"@id": "#o"}),
        json_ld({"@type": "Product", "name": "Kann"})
        + item(HEADING + priced('<i itemprop="price">12,50 €</i>')),
        json_ld(KANN) + json_ld(KANN | {"sku": "K1"}),
        "<html></html>" + json_ld(KANN),
        "<div>" * 600 + json_ld(KANN),
    ],
)
def test_one_offer_however_it_is_marked_up(html):
    assert read(html, "name", "price", "currency") == [("Kann", "12.50", "EUR")]


def specification(price, **more):
    return {"@type": "UnitPriceSpecification", "price": price, **more}


@pytest.mark.parametrize(
    ("offers", "expected"),
    [
        (
            {"price": 8, "priceSpecification": specification(10, priceType="StrikethroughPrice")},
            ("8.00", "10.00"),
        ),
        (
            {"price": 10, "priceSpecification": specification(8, priceType="SalePrice")},
            ("8.00", "10.00"),
        ),
        (
            {
                "priceSpecification": [
                    specification(2, referenceQuantity={"unitCode": "KGM"}),
                    specification(8),
                ]
            },
            ("8.00", None),
        ),
        (
            {"priceSpecification": [specification(7, validForMemberTier="x"), specification(8)]},
            ("8.00", None),
        ),
        (
            {
                "priceSpecification": [
                    specification(6, valueAddedTaxIncluded=False),
                    specification(8),
                ]
            },
            ("8.00", None),
        ),
        ([{"price": 9}, {"price": 7, "availability": "OutOfStock"}, {"price": 8}], ("8.00", None)),
        (
            {"@type": "AggregateOffer", "lowPrice": 1, "offers": [{"price": 9}, {"price": 8}]},
            ("8.00", None),
        ),
        ([{"price": 4, "itemCondition": "UsedCondition"}, {"price": 8}], ("8.00", None)),
        ({"price": "0.00"}, (None, None)),
        ({"price": "-1"}, (None, None)),
        ({"price": 24.900000000000002}, ("24.90", None)),
    ],
)
def test_the_price_that_is_paid(offers, expected):
    assert read(json_ld(KANN | {"offers": offers}), "price", "regular_price") == [expected]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<i itemprop="price"><b>1 204</b><b>05</b> €</i>', ("1204.05", None)),
        ('<i itemprop="price">4,<sup>79</sup>€</i>', ("4.79", None)),
        ('<i itemprop="price">4<small>,79</small>€</i>', ("4.79", None)),
        ('<i itemprop="price"><del>9,00 €</del> <ins>7,00 €</ins></i>', ("7.00", None)),
        ('<del><i itemprop="price">9 €</i></del><i itemprop="price">7 €</i>', ("7.00", "9.00")),
        (
            '<i itemprop="price" style="text-decoration: line-through">9 €</i>'
            '<i itemprop="price">7 €</i>',
            ("7.00", "9.00"),
        ),
        ('<i itemprop="price" content="34.777206">34,78 €</i>', ("34.78", None)),
        ('<i itemprop="price" content="1.299">1 299 €</i>', ("1299.00", None)),
        ('<i itemprop="price" content="1.290">1 290 €</i>', ("1290.00", None)),
        ('<i itemprop="price" content="2.000">2 000 €</i>', ("2000.00", None)),
        ('<i itemprop="price" content="1.290">1,29 €</i> 1290 g', ("1.29", None)),
        ('<i itemprop="price" content="12.500">13 €</i>', ("12.50", None)),
        ('<i itemprop="price" class="bold-price">7 €</i>', ("7.00", None)),
        (
            '<i itemprop="price" class="aOldPrice">9 €</i><i itemprop="price">7 €</i>',
            ("7.00", "9.00"),
        ),
        ('<i itemprop="price" content="1.299">1,299 €</i>', ("1.299", None)),
        ('<i itemprop="price" content="30.00">34,78 €</i>', ("30.00", None)),
    ],
)
def test_the_visible_form_of_a_price_wins(html, expected):
    assert read(item(HEADING + priced(html)), "price", "regular_price") == [expected]


@pytest.mark.parametrize(
    ("marked_up", "page", "name"),
    [
        ("Kann - Savikoda", '<meta property="og:site_name" content="Savikoda">', "Kann"),
        ("Kann | Parim hind", "<title>Kann | Parim hind</title><h1>Kann</h1>", "Kann"),
        ("Pood.ee - Kann", "<h1>Kann</h1>", "Kann"),
        ("Kann - punane", "<title>Kann</title><h1>Kann</h1>", "Kann - punane"),
        ("Kann - Punane", "<title>Kann - Punane</title><h1>Kann</h1>", "Kann - Punane"),
        ("Kann - Retro", "<title>Kann - Retro</title><h1>Kann</h1>Stiil: Retro", "Kann - Retro"),
        ("Kann | Savikoda", "<h1>Kann</h1>", "Kann"),
        ("Kann - 50%", "<h1>Kann – 50%</h1>", "Kann – 50%"),
    ],
)
def test_the_visible_form_of_a_name_wins(marked_up, page, name):
    assert read(page + json_ld(KANN | {"name": marked_up}), "name") == [(name,)]


def test_variants_of_a_group():
    variants = [
        {"@type": "Product", "size": "S", "sku": "K-S", "url": "?size=s", "offers": OFFER},
        {"@type": "Product", "name": "Kann L", "sku": "K-L", "offers": OFFER | {"price": 15}},
        {"@type": "Product", "url": "/toode/kann-xl"},
    ]
    group = {"@type": "ProductGroup", "name": "Kann", "sku": "K", "brand": "Ahi"}
    html = json_ld(group | {"hasVariant": variants})
    assert read(html, "name", "sku", "price", "brand", "url") == [
        ("Kann L", "K-L", "15.00", "Ahi", URL),
        ("Kann S", "K-S", "12.50", "Ahi", URL + "?size=s"),
    ]
    assert "/toode/kann-xl" in Markup(Document(URL, html.encode())).links()


def test_a_variants_colour_and_size_are_never_its_whole_name():
    variants = [{"@id": "#v", "color": "Black", "size": size, "offers": OFFER} for size in "SM"]
    group = {"@type": "ProductGroup", "name": "Black Diamond jope", "hasVariant": variants}
    assert read(json_ld(group), "name") == [(f"Black Diamond jope Black {s}",) for s in "SM"]


def test_variants_that_point_to_their_group():
    group = {"@type": "ProductGroup", "@id": "#g", "name": "Kann"}
    variants = [KANN | {"name": f"Kann {s}", "sku": s, "isVariantOf": {"@id": "#g"}} for s in "SM"]
    assert read("<h1>Kann</h1>" + json_ld([group, *variants]), "name") == [("Kann S",), ("Kann M",)]


def test_variants_as_offers():
    offers = [OFFER | {"name": "Punane", "sku": "P"}, OFFER | {"name": "Sinine", "sku": "S"}]
    html = json_ld(KANN | {"sku": "P", "gtin": "4006381333931", "offers": offers})
    assert read(html, "name", "sku", "gtin") == [
        ("Kann Punane", "P", None),
        ("Kann Sinine", "S", None),
    ]


@pytest.mark.parametrize("apart", [{"url": "#/size-{}"}, {"mpn": "M-{}"}])
def test_a_fragment_or_an_mpn_is_enough_to_tell_variants_apart(apart):
    offers = [OFFER | {"price": n} | {k: v.format(n) for k, v in apart.items()} for n in (10, 12)]
    assert read(json_ld(KANN | {"offers": offers}), "price") == [("10.00",), ("12.00",)]


def test_products_with_no_page_of_their_own():
    menu = "<h1>Menüü</h1><p>Kann</p><p>Tass</p>" + json_ld([KANN, KANN | {"name": "Tass"}])
    assert read(menu, "name") == [("Kann",), ("Tass",)]


ELSEWHERE = [KANN | {"name": name, "url": f"/toode/{name}"} for name in ("Tass", "Pott")]


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Nõud</h1>" + tile("Tass", "/tass") + tile("Pott", "/pott"),
        "<h1>Nõud</h1>"
        + item('<b itemprop="name">Tass</b><a href="/tass">Vaata</a>' + priced(FIVE)),
        '<h1>Nõud</h1><a href="/1">Kann</a><a href="/2">Tass</a>'
        + json_ld([KANN, KANN | {"name": "Tass"}]),
        "<h1>Tass</h1>" + tile("Tass", "/tass"),
        "<h1>Tass</h1>" + json_ld(ELSEWHERE),
        '<h1>Avaleht</h1><a href="/toode/Tass">Vaata</a>' + json_ld(ELSEWHERE[0]),
        json_ld({"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": KANN}]}),
        "<h1>Nõud</h1>" + json_ld([KANN, KANN | {"name": "Tass"}]),
        "<h1>Kann</h1>" + json_ld({"@type": "Product", "name": "Kann", "aggregateRating": {}}),
        "<h1>Kann</h1>"
        + json_ld([{"@type": "CollectionPage"}, KANN | {"offers": {"lowPrice": 1}}]),
        '<meta property="og:type" content="product"><meta property="og:title" content="Nõud">',
    ],
)
def test_listings_give_no_offers(html):
    assert read(html, url="https://pood.ee/noud") == []


@pytest.mark.parametrize(
    "others",
    [tile("Kann", "/teine-kann"), json_ld(ELSEWHERE), json_ld(KANN | {"name": "Kann XL"})],
)
def test_carousels_give_no_offers(others):
    assert read(f"{others}<h1>Kann</h1>{json_ld(KANN)}") == [("Kann", "12.50")]


def test_a_carousel_in_one_syntax_lends_nothing_to_the_product_in_another():
    carousel = json_ld(KANN | {"name": "Tass", "sku": "T1"})
    assert read(carousel + item(HEADING + priced(FIVE)), "name", "price", "sku") == [
        ("Kann", "5.00", None)
    ]


def test_links_are_resolved_and_listed_once():
    html = """<base href="/et/"><link rel="next" href="?page=2">
    <link rel="stylesheet" href="/a.css">
    <a href=" tass#arvustused ">a</a><a href="/et/tass?utm_source=x" rel="nofollow">b</a>
    <a href="#top">c</a><a href="javascript:void(0)">d</a><a href="http://[">e</a><a>f</a>
    <a href="//cdn.pood.ee/x">g</a><meta http-equiv="Refresh" content="0; URL='/uus'">"""
    assert list(links_of(Document(URL, html.encode())).values()) == [
        "https://pood.ee/et/?page=2",
        "https://pood.ee/et/tass",
        "https://cdn.pood.ee/x",
        "https://pood.ee/uus",
    ]


def test_main_text_leaves_out_menus_and_scripts():
    html = b"<title>t</title><nav>Menu</nav><h1>Kann</h1><script>x</script>savist<footer>f</footer>"
    assert Document(URL, html).main_text == "Kann savist"


@pytest.mark.parametrize(
    ("body", "cause"),
    [(b"<div>" * 3000, "nested"), (b" " * 11_000_000, "larger than 10 MB")],
    ids=["deep", "large"],
)
def test_a_page_past_a_limit_is_refused(body, cause):
    with pytest.raises(PageError, match=cause):
        Document(URL, body)


def test_json_nested_too_deep_spoils_only_its_block():
    assert read(f'<script type="application/ld+json">{"[" * 50_000}]</script>{json_ld(KANN)}') == [
        ("Kann", "12.50")
    ]


WORDS_OF_MARKUP = """@type @id @graph @value name offers price priceSpecification hasVariant
isVariantOf url image
sku gtin brand itemOffered availability lowPrice priceCurrency priceType item"""
KEYS = WORDS_OF_MARKUP.split()
WORDS = st.sampled_from(
    ["Product", "ProductGroup", "Offer", "#a", "Kann", "1e999", "http://[", "\ud800"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | WORDS | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
)


@given(st.dictionaries(st.sampled_from(KEYS), JSON))
def test_any_json_gives_storable_offers(noise):
    markup = Markup(Document(URL, json_ld(KANN | noise).encode()))
    assert all(isinstance(href, str) for href in markup.links())
    for offer in markup.offers():
        assert offer.name
        assert json.dumps(as_json(as_row(offer)), ensure_ascii=False).encode()
        assert offer.price is None or Decimal(0) < offer.price < 10**12


def test_broken_json_ld_with_a_control_character_is_read():
    block = '{"@type": "Product", "name": "Kann", "description": "\x1f", "offers": {"price": 5,},}'
    (offer,) = extract_offers(
        f'<script type="application/ld+json">{block}</script>', "http://a.ee/"
    )
    assert (offer.name, offer.price) == ("Kann", 5)
