"""XML and JSON feeds: those for comparison sites, and any with a repeated record."""

import json
import re
from contextlib import suppress
from unittest import mock
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.errors import InputError
from shopsift.importers.downloads.sniffing import holds_a_feed
from shopsift.importers.feeds import tree, xml_tree
from shopsift.importers.opening import Download
from tests.feed_support import entries, offers, read

EAN = "4740123000018"
FEEDS = {
    "yandex": (
        f"""<yml_catalog><shop><name>Лавка</name><currencies><currency id="RUR" rate="1"/></currencies>
        <categories><category id="1">Дом</category><category id="2" parentId="1">Кухня</category></categories>
        <delivery-options><option cost="300" days="1"/></delivery-options><offers>
        <offer id="1" type="vendor.model" available="false"><price>1590.50</price><oldprice>1990</oldprice><purchase_price>900</purchase_price>
        <currencyId>RUR</currencyId><categoryId>2</categoryId><typePrefix>Тостер</typePrefix><vendor>Гром</vendor><model>Т-20</model>
        <vendorCode>T20</vendorCode><barcode>{EAN}</barcode><param name="Цвет">белый</param><condition type="preowned"><reason>Царапина</reason></condition></offer>
        <offer id="2" group_id="7" available="true"><name>Рубашка</name><price>900</price><currencyId>RUR</currencyId><param name="Размер" unit="RU">48</param></offer>
        <offer id="3"><name>Снят</name><price>1</price><disabled>true</disabled></offer>
        </offers><gifts><gift id="9"><name>Кружка</name><price>1</price></gift></gifts></shop></yml_catalog>""",
        [
            {"name": "Тостер Гром Т-20", "price": "1590.50", "regular_price": "1990.00", "currency": "RUB", "category": "Дом > Кухня", "mpn": "T20", "gtin": EAN, "availability": "OutOfStock", "condition": "Used", "brand": "Гром"},
            {"name": "Рубашка - 48", "price": "900.00", "group_id": "7", "options": {"Размер": "48"}, "availability": "InStock"},
        ],
    ),
    "heureka": (
        """<SHOP><SHOPITEM><ITEM_ID>K-1</ITEM_ID><PRODUCTNAME>Konvice</PRODUCTNAME><PRODUCT>Konvice + dárek</PRODUCT><PRICE_VAT>1 210,50</PRICE_VAT>
        <CATEGORYTEXT>Dům | Kuchyně</CATEGORYTEXT><DELIVERY_DATE>0</DELIVERY_DATE><PRODUCTNO>H17</PRODUCTNO><ITEM_TYPE>bazar</ITEM_TYPE>
        <DELIVERY><DELIVERY_ID>DPD</DELIVERY_ID><DELIVERY_PRICE>99</DELIVERY_PRICE></DELIVERY><GIFT>Hrnek</GIFT></SHOPITEM>
        <SHOPITEM><PRODUCT>Topinkovač</PRODUCT><PRICE>1000</PRICE><VAT>12%</VAT><DELIVERY_DATE>2020-01-01</DELIVERY_DATE></SHOPITEM>
        <SHOPITEM><PRODUCT>Hrnek</PRODUCT><DELIVERY><DELIVERY_PRICE>99</DELIVERY_PRICE></DELIVERY></SHOPITEM></SHOP>""",
        [
            {"name": "Konvice", "price": "1210.50", "sku": "K-1", "mpn": "H17", "category": "Dům > Kuchyně", "availability": "InStock", "condition": "Used"},
            {"name": "Topinkovač", "price": "1120.00", "net_price": "1000.00", "availability": "PreOrder"},
            {"name": "Hrnek", "price": None},
        ],
    ),
    "ceneo": (
        f"""<offers version="1"><group name="other"><o id="1" url="https://a.pl/1?a=1&b=2" price="109.90" avail="99" weight="2"><cat>Dom/Czajniki</cat><name>Czajnik</name>
        <imgs><main url="https://a.pl/1.jpg"/></imgs><attrs><a name="Producent">Grom</a><a name="Kod_producenta">G17</a><a name="EAN">{EAN}</a><a name="Nazwa">Inna</a></attrs></o>
        <o id="2" price="79" avail="7"><name>Toster</name></o></group></offers>""",
        [
            {"name": "Czajnik", "price": "109.90", "currency": "PLN", "url": "https://a.pl/1?a=1&b=2", "image_url": "https://a.pl/1.jpg", "brand": "Grom", "mpn": "G17", "gtin": EAN, "availability": None, "category": "Dom > Czajniki"},
            {"name": "Toster", "price": "79.00", "availability": "BackOrder"},
        ],
    ),
    "salidzini": (
        """<root><item><name>Tējkanna</name><category_link>https://a.lv/k</category_link><link>https://a.lv/1</link><delivery_cost_riga>3</delivery_cost_riga><service_fee>1</service_fee>
        <price>24.90</price><category_full>Virtuve &gt;&gt; Tējkannas</category_full><in_stock>0</in_stock><used>1</used></item></root>""",
        [{"name": "Tējkanna", "price": "24.90", "currency": "EUR", "url": "https://a.lv/1", "category": "Virtuve > Tējkannas", "availability": "OutOfStock", "condition": "Used"}],
    ),
    "kaina24": (
        f"""<products><product id="5"><title>Virdulys</title><price>24.90</price><condition>new</condition><stock>3</stock><ean_code>{EAN}</ean_code>
        <manufacturer_code>V17</manufacturer_code><manufacturer>Kõu</manufacturer><product_url>https://a.lt/1</product_url><category_id>4</category_id><category_name>Virtuvė</category_name>
        <category_link>https://a.lt/k</category_link><delivery><home_delivery><price>3</price></home_delivery></delivery><specs><spec name="Galia">2 kW</spec></specs></product></products>""",
        [{"name": "Virdulys", "price": "24.90", "gtin": EAN, "mpn": "V17", "brand": "Kõu", "url": "https://a.lt/1", "category": "Virtuvė", "availability": "InStock", "condition": "New"}],
    ),
    "hinnavaatlus": (
        "<Pricelist><Product><Vendor>Kõu</Vendor><Name>Röster</Name><Price>19,9</Price><InStore>Otsas</InStore></Product></Pricelist>",
        [{"name": "Röster", "price": "19.90", "brand": "Kõu", "currency": "EUR", "availability": "OutOfStock"}],
    ),
    "facebook": (
        """<feed><title>Pood</title><entry><g:id>A</g:id><title type="text">Kann</title><link href="https://a.ee/1"/><updated>2020-01-01</updated>
        <g:installment><g:amount>1 EUR</g:amount></g:installment><g:price>9.90 EUR</g:price><g:sale_price>5 EUR</g:sale_price>
        <g:sale_price_effective_date>2020-01-01T00:00+02:00/2020-02-01T00:00+02:00</g:sale_price_effective_date>
        <g:loyalty_program><g:price>8.00 EUR</g:price></g:loyalty_program></entry>
        <entry><g:id>B</g:id><title>Vana</title><g:price>1 EUR</g:price><g:status>archived</g:status></entry></feed>""",
        [{"name": "Kann", "sku": "A", "price": "9.90", "member_price": "8.00", "url": "https://a.ee/1"}],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", FEEDS)
def test_comparison_sites(name):
    content, wanted = FEEDS[name]
    assert offers(content, wanted) == wanted
    assert not any(entry.time for entry in entries(content))
    assert holds_a_feed("https://a.ee/export.php", "text/html", content.encode())


KANN, TASS = {"name": "Kann", "price": 9.9}, {"name": "Tass", "price": 4}
TWO = "<toode><nimi>Kann</nimi><hind>9,90</hind></toode><toode><nimi>Tass</nimi><hind>4</hind></toode>"


@pytest.mark.parametrize(
    "content",
    [
        f"<pood><nimi>Pood</nimi><grupid><grupp><nimi>A</nimi></grupp><grupp><nimi>B</nimi></grupp></grupid><tooted>{TWO}</tooted></pood>",
        f'<catalog><category name="Köök">{TWO}</category><category name="Tühi"/></catalog>',
        f'<price-list><shipping><method name="DPD" price="3"/></shipping><products name="Kõik">{TWO}</products></price-list>',
        '<x:r xmlns:x="u"><x:p x:name="Kann" price="9.90"/><x:p name=\'Tass\' price=4 /></x:r>',
        '<r><row><field name="name">Kann</field><field name="price">9.90</field></row><row><field name="name">Tass</field><field name="price">4</field></row></r>',
        '<r><item><name lang="ru">Кувшин</name><name lang="et">Kann</name><price type="wholesale">5</price><price type="retail">9.90</price></item>'
        '<item><name>Tass</name><price type="retail">4</price><price type="wholesale">2</price></item></r>',
        "<r><item><info><name>Kann</name></info><prices><net>8</net><gross>9.90</gross></prices></item><item><info><name>Tass</name></info><prices><gross>4</gross></prices></item></r>",
        f"<br />\n<b>Warning</b>: on line <b>3</b><br />\n<?xml version='1.0'?><r>{TWO}</r>junk",
        {"sections": [{"id": 1, "name": "Köök"}], "result": {"list": [KANN, TASS]}},
        {"menu": [{"name": "A", "items": [KANN]}, {"name": "B", "items": [{"name": "C", "items": [TASS]}]}]},
        {"banner": {"title": "Ale", "price": 1}, "data": [{"attributes": KANN}, {"attributes": TASS}]},
        json.dumps({"name": "Hinnakiri", "prices": [KANN, TASS]}, indent=1),
        [{"name": "Kann", "price": {"amount": 990, "divisor": 100}}, {"name": "Tass", "price": {"amount": 4000, "scale": 3}}],
        [{"name": each["name"], "prices": [{"min_qty": 10, "price": 1}, {"min_qty": 1, "price": each["price"]}]} for each in (KANN, TASS)],
        "<П><Имя>Пакет</Имя><ТипыЦен><Ид>1</Ид></ТипыЦен><Все><Т><Имя>Kann</Имя><Цены><Цена>9.90</Цена></Цены></Т><Т><Имя>Tass</Имя><Цены><Цена>4</Цена></Цены></Т></Все></П>",
        {"17": KANN, "20": TASS},
        {"hits": {"hits": [{"_id": "1", "_source": KANN}, {"_id": "2", "_source": TASS}]}},
        [{"shipping": {"name": "DPD", "price": 3}, "related": [{"name": "X", "price": 1}], **each} for each in (KANN, TASS)],
        [{"@type": "Product", "name": each["name"], "offers": [{"price": each["price"]}]} for each in (KANN, TASS)],
        [{"name": {"ru": "Х", "et": each["name"]}, "price": {"value": each["price"], "currency": "EUR"}} for each in (KANN, TASS)],
        f'{json.dumps({"products": [KANN]})}\n{json.dumps({"products": [TASS]})}',
    ],
    ids=lambda each: str(each)[:20],
)  # fmt: skip
def test_the_record_is_the_product(content):
    assert read(content) == [("Kann", "9.90"), ("Tass", "4.00")]


def test_a_record_has_the_currency_and_category_around_it():
    content = f'<list currency="SEK"><category name="Köök">{TWO}</category></list>'
    assert read(content, "currency", "category") == [("SEK", "Köök")] * 2


def test_nested_variants():
    content = f"""<r><product><name>Särk</name><ean>{EAN}</ean><price>10</price><old_price>30</old_price><variants>
    <variant><sku>S</sku><size>S</size></variant><variant><sku>M</sku><name>Särk M</name><price>12</price></variant></variants></product></r>"""
    assert read(content, "name", "sku", "price", "regular_price", "gtin") == [
        ("Särk - S", "S", "10.00", "30.00", None),
        ("Särk M", "M", "12.00", None, None),
    ]


def test_variants_are_named_by_the_parameters_in_which_they_differ():
    variants = [{"price": 5, "options": {"Maht": each, "Aine": "savi"}} for each in ("1 l", "2 l")]
    assert read([{"name": "Kann", "variants": variants}], "name") == [
        ("Kann - 1 l",),
        ("Kann - 2 l",),
    ]


def test_columns_can_be_chosen():
    content = "<r><x><a>Kann</a><b><c>9.90</c></b></x></r>"
    assert read(content, columns={"name": "a", "price": "b.c"}) == [("Kann", "9.90")]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Black & Decker B&Q", "Black & Decker B&Q"),
        ("K&otilde;u&nbsp;kann &#x1F; &bogus;", "Kõu kann &bogus;"),
        ("Kann\x0bsuur\x01", "Kann suur"),
        ("Kann <1 l, <USB> > 2", "Kann <1 l, <USB> > 2"),
        ("<![CDATA[Kann </name> ]]>&amp; <!-- <a> -->tass", "Kann </name> & tass"),
        ("<b>Kann</b><br>suur", "Kann suur"),
    ],
)
def test_no_word_of_a_name_is_lost(written, name):
    content = f"<r><ITEM><name>{written}</NAME><description><p>a<p>b</description><price>1</price></item></r>"
    assert read(content) == [(name, "1.00")]


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("UTF-8", "utf-8-sig"), ("UTF-16", "utf-16"), ("windows-1250", "cp1250"), ("windows-1250", "utf-8")],
)  # fmt: skip
def test_encodings(declared, encoding):
    content = (
        f'<?xml version="1.0" encoding="{declared}"?><r><p name="Žlutý kůň 32"" price="1"/></r>'
    )
    assert read(content.encode(encoding)) == [('Žlutý kůň 32"', "1.00")]


@pytest.mark.parametrize("missing", ["</hind>", "</toode>"])
def test_a_missing_end_tag_loses_one_record(missing):
    found = entries(f"<r>\n{TWO.replace(missing, '', 1)}</r>")
    assert [each.place for each in found if each.problem] == ["line 2"]
    assert [offer.name for each in found for offer in each.offers] == ["Tass"]


@pytest.mark.parametrize("content", [f"<r>{TWO}</r>", json.dumps({"a": [KANN, TASS]}, indent=0)])
def test_no_cut_gives_a_wrong_price(content):
    for end in range(4, len(content)):
        found = []
        with pytest.raises(InputError):
            entries(content[:end], into=found)
        prices = [float(offer.price) for each in found for offer in each.offers]
        assert prices == [9.9, 4][: len(prices)]


@pytest.mark.parametrize("kind", ["xml", "json"])
def test_a_large_document_is_read_in_pieces(kind, monkeypatch):
    monkeypatch.setattr(tree, "MAX_VALUES", 30)
    monkeypatch.setattr(tree, "_VALUES_IN_A_PIECE", 7)
    monkeypatch.setattr(xml_tree, "_CHUNK", 13)
    rows = [{"name": f"Kann {n}", "price": n + 1, "category_id": n} for n in range(50)]
    groups = [{"id": n, "name": f"G{n}"} for n in range(50)]
    content = {"currency": "SEK", "categories": groups, "products": rows}
    if kind == "xml":
        cells = ("".join(f"<{k}><![CDATA[{v}]]></{k}>" for k, v in row.items()) for row in rows)
        listed = "".join("<category id='{id}'>{name}</category>".format(**each) for each in groups)
        content = f"<r currency='SEK'><categories>{listed}</categories><ps><p>{'</p><p>'.join(cells)}</p></ps></r>"
    wanted = [(f"Kann {n}", f"{n + 1}.00", f"G{n}", "SEK") for n in range(50)]
    assert read(content, "name", "price", "category", "currency") == wanted


@pytest.mark.parametrize(
    "start",
    [
        '[{"name": "Kann", "sizes": [' + "0," * 150_000,
        "<feed><item><name>Kann</name>" + "<size>0</size>" * 150_000,
    ],
    ids=["json", "xml"],
)
def test_an_endless_item_is_refused_before_its_end(start):
    with pytest.raises(InputError, match="item 1 has more than 100000 values"):
        entries(start)


def test_a_long_list_of_values_may_stand_beside_the_products():
    content = {"name": "Pood", "ids": [0] * 150_000, "products": [{"name": "Kann", "price": 4}]}
    assert read(content, "name", "price") == [("Kann", "4.00")]


@given(st.text("a <>&\"';]!-?/=õ", max_size=20).map(str.strip))
def test_well_formed_xml_is_read_as_it_is(text):
    content = f"<r><a b={quoteattr(text)} c='1'/><d>{escape(text)}</d></r>"
    (piece,) = xml_tree.xml_pieces(Download("a", content.encode()), "utf-8")
    assert piece == {"r": {"a": {"b": text, "c": "1"}, "d": text}}


_LEAVES = [
    "<a>1 &gt; 2</a>",
    "<g:c> õ </g:c>\n",
    "<d><![CDATA[<b>&amp;]]></d>",
    "<b></b>",
    "<n>x</n>",
]
_OTHERS = ["<p>", "</p>", "<name>", "</name>", "<p k='1'>", "<br>", "\n", "text", "<!--", "-->"]


@given(
    st.lists(st.sampled_from([*_LEAVES * 2, *_OTHERS, f"<p>{''.join(_LEAVES)}</p>"]), max_size=25)
)
def test_runs_of_elements_are_read_as_single_ones_are(parts):
    def described(value):
        if isinstance(value, dict):
            return value.line, value.damage, [(k, described(v)) for k, v in value.items()]
        return list(map(described, value)) if isinstance(value, list) else value

    def pieces():
        found, source = [], Download("a", f"<r>{''.join(parts)}</r>".encode())
        with suppress(InputError):
            found.extend(map(described, xml_tree.xml_pieces(source, "utf-8")))
        return found

    at_once = pieces()
    with mock.patch.object(xml_tree._Reader, "_take_at_once", return_value=None):
        assert pieces() == at_once


@given(st.lists(st.sampled_from([*re.split("(?=<)", TWO), "<![CDATA[", "]]>", "<!--", "&", "<p a=", '"', "/>"]), max_size=20))  # fmt: skip
def test_any_markup_gives_offers_or_a_message(parts):
    with suppress(InputError):
        assert not any(
            each.is_row and not (each.offers or each.problem)
            for each in entries("<r>" + "".join(parts))
        )


@pytest.mark.parametrize("comment", ["# saved today\n", "// a\r\n\r\n// b\r\n", "/* saved */\n"])
@pytest.mark.parametrize("form", ["[{},\n{}]", '{{"items": [{}, {}]}}', "{}\n{}\n"])
def test_comments_before_json(comment, form):
    content = comment + form.format(json.dumps(KANN), json.dumps(TASS))
    assert read(content) == [("Kann", "9.90"), ("Tass", "4.00")]


@pytest.mark.parametrize(
    "content",
    [
        [{"name": "Kann", "prices": [{"quantity": 10, "price": 8}, {"quantity": 1, "price": 10}]}],
        [{"name": "Kann", "prices": [{"group": "wholesale", "price": 8}, {"group": "retail", "price": 10}]}],
        [{"name": "Kann", "price": {"value": 1000, "currency_minor_unit": 2}}],
        '<r><p><name>Kann</name><price qty="10">8</price><price qty="1">10</price></p></r>',
        "<yml_catalog><shop><offers><offer><name>Kann</name><price>10</price><prices><price><value>8</value><quantity>10</quantity></price></prices></offer></offers></shop></yml_catalog>",
        "<rss><channel><item><title>Kann</title><price>10 EUR</price><offer_price>8 EUR</offer_price></item><item><title>Peidus</title><price>1</price><visibility>hidden</visibility></item></channel></rss>",
        "id,title,image_link,price,offer_price\nA,Kann,https://a.ee/1.jpg,10 EUR,8 EUR\n",
    ],
)  # fmt: skip
def test_the_price_is_what_anyone_pays_for_one(content):
    assert read(content) == [("Kann", "10.00")]


def test_a_record_in_yml_is_named_with_its_artist():
    offer = "<offer><artist>Kõu</artist><title>Suvi</title><price>5</price></offer>"
    assert read(f"<yml_catalog><offers>{offer}</offers></yml_catalog>") == [("Kõu - Suvi", "5.00")]
