import time
from decimal import Decimal
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopsift.extract.html.document import Document
from shopsift.extract.listings.tiles import product_links, tiles_of

SHOP = "http://pood.test"
MENU = '<header><a href="/">Pood</a> <a href="/cart">Korv 5,00 €</a></header><nav><a href="/k/1">Kruvid</a></nav>'


def document(html, path="/cat"):
    return Document(SHOP + path, html.encode(), "text/html; charset=utf-8")


def tiles(html, path="/cat"):
    return {tile.key.removeprefix(SHOP): tile for tile in tiles_of(document(html, path))}


def prices(html):
    return {path: tile.amounts for path, tile in tiles(html).items()}


def one(inside):
    card = '<div class="card"><a href="/p/{}"><img src="/i.jpg"><h3>Kruvi</h3></a>{}</div>'
    return tiles(card.format(1, inside) + card.format(2, "<b>7,77 €</b>"))["/p/1"]


class Product(NamedTuple):
    number: int
    cents: int | None
    old: int | None = None
    in_stock: bool = True
    badge: str = ""


MONEY = [
    "{},{:02} €",
    "€{}.{:02}",
    "{}<sup>{:02}</sup> €",
    "<span>€</span><span>{}</span><sup>{:02}</sup>",
    "<bdi>{},{:02}&nbsp;<span>€</span></bdi>",
    "<span>{}</span><span>,</span><span>{:02}</span><span>руб.</span>",
]
THEMES = [
    ("<div>{}</div>", '<div><a href="/p/{n}">{name}</a> <span>{price}</span> <i>{stock}</i> {badge}</div>'),
    ('<ul class="products">{}</ul>', '<li class="product post-{n} {place} {state}"><a href="/p/{n}"><img src="/{n}.jpg"><h2>{name}</h2><span class="price">{price}</span></a><em>{badge}</em><a href="?add-to-cart={n}">Osta</a></li>'),
    ("<table><tr><th>Nimi</th><th>Hind</th></tr>{}</table>", '<tr class="{place}"><td><a href="/firma/bosch">Bosch</a></td><td><a href="/p/{n}">{name}</a></td><td>{price}</td><td>{stock}</td><td>{badge}</td></tr>'),
    ('<div class="grid">{}</div>', '<div class="col {place}"><div class="card" data-position="{at}"><p>{badge}</p><div>{price}</div><a href="/p/{n}"><img src="/{n}.jpg" alt="{name}"></a><div><a href="/firma-{n}">Firma</a></div><h4><a href="/p/{n}">{name}</a></h4><span class="rating">4.{at}0 ({at})</span><p>{stock}</p></div></div>'),
    ("<section>{}</section>", '<a class="box" href="/p/{n}"><div>{name}</div><div>{price}</div><div>{stock}</div><div>{badge}</div></a>'),
    ("<div>{}</div>", '<article><header><h2><a href="/p/{n}">{name}</a></h2>{badge}</header><footer>{price}<p>{stock}</p></footer></article>'),
]  # fmt: skip


def listing(products, theme, money, *, whole=True):
    def written(cents):
        return money.format(*divmod(cents, 100)) if cents else ""

    around, tile = theme
    html = around.format(
        "".join(
            tile.format(
                n=each.number,
                at=at,
                name=f"Puidukruvi nr {each.number}",
                place="last even" if at % 2 else "first odd",
                price=f"<del>{written(each.old)}</del> <ins>{written(each.cents)}</ins>",
                stock="Laos" if each.in_stock else "Otsas",
                state="instock" if each.in_stock else "outofstock",
                badge=each.badge,
            )
            for at, each in enumerate(products)
        )
    )
    top = f'<h1>Kruvid</h1><p>{len(products)} toodet, 1 € – 900 €</p><a href="/cat?sort=price">Hind</a>'
    return (
        f'{MENU}<main>{top}{html}<a rel="next" href="/cat?page=9">Edasi</a></main>'
        if whole
        else html
    )


cents = st.integers(1, 300_000)
badges = st.sampled_from(["", "-10%", "-20%", "Osta 3, maksa 2", "Osta 4, maksa 2", "Uus"])
priced = st.builds(Product, st.just(0), cents, st.none() | cents, st.booleans(), badges)
neighbours = st.lists(priced | st.just(Product(0, None, in_stock=False)), max_size=4).map(
    lambda products: [each._replace(number=n) for n, each in enumerate(products, 1)]
)
styles = st.tuples(st.sampled_from(THEMES), st.sampled_from(MONEY))


def decimals(cents):
    return [f"{(Decimal(cents) / 100).normalize():f}"] if cents else []


@settings(max_examples=150)
@given(priced, neighbours, st.integers(0, 4), styles, st.booleans())
def test_each_tile_has_its_own_price_and_no_other(product, others, at, style, whole):
    products = [*others[:at], product, *others[at:]]
    found = tiles(listing(products, *style, whole=whole))
    assert {path: (t.label, t.amounts, t.struck, t.availability) for path, t in found.items()} == {
        f"/p/{each.number}": (
            f"Puidukruvi nr {each.number}",
            decimals(each.cents),
            decimals(each.old),
            "InStock" if each.in_stock else "OutOfStock",
        )
        for each in products
    }


@given(priced, neighbours, st.integers(0, 4), styles)
def test_a_tile_is_the_same_on_any_page_and_at_any_position(product, others, at, style):
    alone = tiles(listing([product], *style))
    among = tiles(listing([*others[:at], product, *others[at:]], *style), "/other?page=2")
    assert alone["/p/0"] == among["/p/0"]


@given(priced, priced, st.sampled_from(Product._fields[1:]), neighbours, styles)
def test_any_change_of_price_sale_or_stock_changes_the_tile(before, other, field, others, style):
    after = before._replace(**{field: getattr(other, field)})
    old, new = (tiles(listing([each, *others], *style)) for each in (before, after))
    assert (old.pop("/p/0") == new.pop("/p/0")) == (before == after)
    assert old == new


@pytest.mark.parametrize(
    ("html", "amounts", "struck"),
    [
        ("<p>1 299,90 €</p>", ["1299.9"], []),
        ("<p>$1,299.90</p>", ["1299.9"], []),
        ("<p>$1,299<sup>90</sup></p>", ["1299.9"], []),
        ("<p>1.299<sup>90</sup> €</p>", ["1299.9"], []),
        ("<p>12 990 ₽</p>", ["12990"], []),
        ("<p>12€<sup>90</sup></p>", ["12.9"], []),
        ('<p class="price">12<sup>90</sup></p>', ["12.9"], []),
        ('<div class="price"><div>12</div><div>90</div><div>€</div></div>', ["12.9"], []),
        ('<p class="price"><b>1</b> <b>299</b> <i>₽</i></p>', ["1299"], []),
        ("<p>100,- €</p>", ["100"], []),
        ("<p>10,00 – 20,00 €</p>", ["10", "20"], []),
        ("<p><span>5</span> <span>12 €</span></p>", ["12"], []),
        ("<p><s><i>€</i>5</s><i>€</i>4</p>", ["4"], ["5"]),
        ("<p>2,50 €</p><p>5,00 €/kg</p><p><b>0.50</b><i>kg</i></p>", ["2.5", "5"], []),
        ('<b class="price-old">9 €</b><b class="bold">8 €</b>', ["8"], ["9"]),
        ('<b class="regular-price">9 €</b>', ["9"], []),
        ('<b class="regular-price">9 €</b><b>8 €</b>', ["8"], ["9"]),
        ("<p>Tavahind: <b>9 €</b></p><p>8 €</p>", ["8"], ["9"]),
        ("<p hidden>9 €</p><p>8 €</p>", ["8"], []),
    ],
)
def test_amounts_are_read_as_shops_write_them(html, amounts, struck):
    assert one(html)[3:5] == (amounts, struck)


@pytest.mark.parametrize(
    ("html", "availability"),
    [
        ("", None),
        ("<p>Нет в наличии</p>", "OutOfStock"),
        ("<p>Tellimisel</p>", "BackOrder"),
        ('<i class="stock in-stock"></i>', "InStock"),
        ('<link itemprop="availability" href="https://schema.org/PreOrder">', "PreOrder"),
        ('<p style="display: none">Sold out</p>', None),
        ("<p>Sold out</p><p>In stock</p>", None),
    ],
)
def test_availability_is_given_only_if_the_tile_says_it(html, availability):
    assert one(f"<b>5 €</b>{html}").availability == availability


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<button>Osta</button>", "<button disabled>Osta</button>"),
        ('<i class="stock green"></i>', '<i class="stock red"></i>'),
        ('<p class="qty">Jääk: 3</p>', '<p class="qty">Jääk: 0</p>'),
        ("<p hidden>Otsas</p>", "<p>Otsas</p>"),
        ("<p>Kliendile 4,50</p>", "<p>Kliendile 4,20</p>"),
        ("<p>2 tk 9 €</p>", "<p>3 tk 9 €</p>"),
        ("<p>500 g</p>", "<p>450 g</p>"),
        ("", '<img src="/badges/sale.png">'),
        ("<i data-stock='1'></i>", "<i data-stock='0'></i>"),
        ("<p hidden>4 €</p>", "<p hidden>3 €</p>"),
        ('<meta itemprop="price" content="5">', '<meta itemprop="price" content="4">'),
        ("<select><option>S 5 €</option><option>L 6 €</option></select>", "<select><option>S 5 €</option><option disabled>L 6 €</option></select>"),
        ("<p>S <b>5 €</b></p><p>M <b>5 €</b></p><p>L <b>6 €</b></p>", "<p>S <b>5 €</b></p><p>M <b>6 €</b></p><p>L <b>6 €</b></p>"),
    ],
)  # fmt: skip
def test_quiet_changes_change_the_tile(before, after):
    assert one(f"<b>5 €</b>{before}") != one(f"<b>5 €</b>{after}")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<p>Laos 12 tk</p>", "<p>Laos 7 tk</p>"),
        ("<p>Tarne reedel, 30. jaanuar</p>", "<p>Tarne esmaspäeval, 2. veebruar</p>"),
        ("<p>Delivery 24.12</p>", "<p>Delivery 02.01</p>"),
        ("<p>1 review</p>", "<p>2 reviews</p>"),
        ('<p class="countdown">1 day 02:11</p>', '<p class="countdown">03:15</p>'),
        ('<input type="hidden" value="a1f3">', '<input type="hidden" value="77bc">'),
    ],
)
def test_counters_dates_and_tokens_do_not_change_the_tile(before, after):
    assert one(f"<b>5 €</b>{before}") == one(f"<b>5 €</b>{after}")


@pytest.mark.parametrize(
    "neighbour",
    [
        '<div class="x"><b>Mutter</b> <i>9 €</i></div>',
        '<div class="x sold"><b>Mutter</b> <a href="/cat">Vaata</a> <i>9 €</i></div>',
        '<div class="y"><a href="/q/2">Mutter</a> <i>9 €</i></div>',
        '<div class="y"><a href="http://other.test/2">Mutter</a> <i>9 €</i></div>',
        '<div class="y"><h3>Mutter</h3> <i>9 €</i></div>',
    ],
)
def test_an_odd_neighbour_keeps_its_price(neighbour):
    tile = '<div class="x"><a href="/p/1"><img src="/1.jpg">Kruvi</a> <i>5 €</i></div>'
    assert prices(f"<div>{tile}{neighbour}</div>").get("/p/1", ["5"]) == ["5"]
    second = tile.replace("/p/1", "/p/3")
    assert prices(f"<div>{tile}{neighbour}{second}</div>")["/p/1"] == ["5"]


@pytest.mark.parametrize(
    "html",
    [
        '<p><a href="/p/1"><img src="/1.jpg">Kruvi</a> 5 €<br><a href="/p/2">Mutter</a> 9 €</p>',
        '<dl><dt><a href="/p/1">Kruvi</a></dt><dd>5 €</dd><dt><a href="/p/2">Nael</a></dt><dd>9 €</dd></dl>',
        '<table><tr><td><a href="/a/1">Kruvi</a></td><td><a href="/b/2">Seibike</a></td></tr><tr><td>5 €</td><td>9 €</td></tr></table>',
        '<table><tr><td><a href="/a/1">Kruvi</a></td><td>5 €</td><td><a href="/b/2">Seibike</a></td><td>9 €</td></tr></table>',
        '<p>Tasuta tarne alates 50 € <a href="/tarne">Loe lisa</a></p>',
        '<ul><li><a href="/cat?hind=10">Kuni 10 €</a></li><li><a href="/cat?hind=20">Kuni 20 €</a></li></ul>',
    ],
)
def test_there_is_no_tile_where_a_price_has_no_clear_owner(html):
    assert prices(html) == {}


def test_a_sold_out_product_does_not_take_the_price_beside_it():
    html = """<div><div><a href="/a/1"><img src="/1.jpg"><h3>Kruvi</h3></a></div>
        <div><a href="/b/2">Mutter</a> 9 €</div></div>"""
    assert prices(html).get("/a/1", []) == []


@pytest.mark.parametrize(
    "tile",
    [
        '<table><tr><td><a href="/p/{0}"><img src="/i.jpg"></a></td></tr><tr><td><a href="/p/{0}">Kruvi</a> 5 €</td></tr><tr><td>Otsas</td></tr></table>',
        '<div><div class="product-preview position-relative"><a class="product-preview__link" href="/p/{0}">Kruvi</a> <b>5,00</b><p>Otsas</p></div></div>',
        '<div><div class="outofstock"><a href="/p/{0}"><img src="/i.jpg">Kruvi</a> 5 €</div></div>',
        '<div><a href="/p/{0}"><img src="/i.jpg">Kruvi</a><ul><li><a href="/p/{0}?v=1">S</a></li><li><a href="/p/{0}?v=2">M</a></li></ul>5 €<p>Otsas</p></div>',
        '<div><a href="/p/{0}"><img src="/i.jpg">Kruvi</a><div><a href="/firma/1">Firma</a> 5 €</div><p>Otsas</p></div>',
    ],
)
def test_a_tile_is_read_whole(tile):
    found = tiles(tile.format(1) + tile.format(2))
    assert {path: each[2:6] for path, each in found.items()} == {
        path: ("Kruvi", ["5"], [], "OutOfStock") for path in ("/p/1", "/p/2")
    }


def test_variants_that_share_a_page_share_a_tile():
    rows = "".join(f'<li><a href="/p/1#{n}">Kruvi</a> {n} €</li>' for n in (3, 4))
    assert prices(f"<ul>{rows}</ul>") == {"/p/1": ["3", "4"]}


def links(pattern, numbers=range(3)):
    return "".join(pattern.format(n) for n in numbers)


@pytest.mark.parametrize(
    "products",
    [
        "<ul>" + links('<li><a href="/p/{0}">Kruvi {0}</a></li>') + "</ul>",
        links('<div class="card"><a href="/p/{0}"><img src="/i.jpg"></a><a href="/p/{0}">Kruvi</a></div>'),
        links('<div><a href="/p/{0}">Kruvi {0}</a> <span>1{0} €</span></div>'),
        '<div class="menu-list">' + links('<div class="menu-item"><a href="/p/{0}">Pitsa {0}</a> 1{0} €</div>') + "</div>",
        '<div class="accessories-list">' + links('<div><a href="/p/{0}">Rihm {0}</a> 1{0} €</div>') + "</div>",
    ],
)  # fmt: skip
def test_product_links_are_those_of_the_list_alone(products):
    many = range(2, 9)
    html = f"""{MENU}<main><div class="breadcrumbs">{links('<a href="/k/{0}">Rühm</a>', many)}</div>
        <h1>Kruvid</h1><p>{links('<a href="/cat?color={0}">Värv</a>', many)}</p>
        <div class="filters">{links('<a href="/cat/suurus-{0}">Suurus</a>', many)}</div>
        {products}<p>{links('<a href="/cat/page/{0}">{0}</a>', many)}</p>
        <div class="related">{links('<div><a href="/r/{0}">Seib</a> 2 €</div>', many)}</div>
        <h2>Viimati vaadatud</h2><div>{links('<div><a href="/v/{0}">Nael</a> 3 €</div>', many)}</div></main>"""
    assert list(product_links(document(html)).values()) == [f"{SHOP}/p/{n}" for n in range(3)]


@pytest.mark.parametrize(
    "html",
    [
        links('<div><a href="/p/{0}">Kruvi</a> 5 €</div>', range(3000)),
        links('<div><a href="/p/{0}">Kruvi</a> 5 €', range(1500)),
        links('<li><a href="/p/1">Kruvi</a> {0} €</li>', range(3000)),
        "<div>" * 1500 + links('<a href="/p/{0}">Kruvi</a>', range(3000)) + "5 €",
        '<div><a href="/p/1">Kruvi</a>5 €' + "<p>" + "1 " * 50_000,
    ],
    ids=["long", "unclosed", "one product", "deep", "digits"],
)
def test_large_pages_take_little_time(html):
    page, start = document(html), time.process_time()
    tiles_of(page), product_links(page)
    assert time.process_time() - start < 5


def test_a_page_that_is_read_twice_gives_each_reader_its_own_products():
    card = '<li><a href="/p/{0}"><img src="/i.jpg"><h3>Kruvi {0}</h3></a><b>{0},50 €</b></li>'
    listed, related = ("".join(map(card.format, numbers)) for numbers in ((1, 2), (3, 4)))
    html = f'<h1>Kruvid</h1><ul>{listed}</ul><ul class="related">{related}</ul>'
    page = document(html)
    for _ in range(2):
        assert list(product_links(page)) == [f"{SHOP}/p/1", f"{SHOP}/p/2"]
        assert [tile.amounts for tile in tiles_of(page)] == [["1.5"], ["2.5"], ["3.5"], ["4.5"]]
