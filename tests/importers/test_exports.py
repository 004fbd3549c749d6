"""The CSV exports of shop platforms."""

import csv
import io

import pytest

from tests.importers.test_tables import entries, read

FIELDS = ("name", "sku", "price", "regular_price", "availability")


def test_shopifys_current_headings():
    text = """\
Title,URL handle,Published on online store,Status,SKU,Variant Barcodes,Option1 name,Option1 value,Price,Compare-at price,Cost per item,Price / Finland,Inventory tracker,Inventory quantity,Continue selling when out of stock
Särk,sark,TRUE,Active,S-1,ean:4006381333931; upc:036000291452,Suurus,S,10.00,12.00,4.00,15.00,shopify,0,DENY
,sark,,,S-2,,,M,11.00,,4.00,,shopify,0,CONTINUE
,sark,,,,,,,,,,,,,
Kaart,kaart,TRUE,active,K,,Title,Default Title,5.00,,,,,0,DENY
Mustand,mustand,TRUE,draft,M-1,,Suurus,S,1.00,,,,shopify,1,DENY
,mustand,,,M-2,,,M,1.00,,,,shopify,1,DENY
Vana,vana,FALSE,archived,V,,Title,Default Title,1.00,,,,shopify,1,DENY
"""
    assert read(text, fields=(*FIELDS, "gtin")) == [
        ("Särk - S", "S-1", "10.00", "12.00", "OutOfStock", "4006381333931"),
        ("Särk - M", "S-2", "11.00", None, "InStock", None),
        ("Kaart", "K", "5.00", None, "InStock", None),
    ]
    assert [each.note for each in entries(text) if each.note] == [
        "3 draft or hidden offers left out"
    ]
    assert read(text, fields=["price"], columns={"price": "Price / Finland"})[0] == ("15.00",)


WOO_ROWS = [
    # A variation may come before its product.
    ("3", "variation", "S-1", "Särk", "1", "", "", "0", "8,50", "10", "S", "Suurus", "S"),
    ("2", "variable", "S", "Särk", "1", "", "", "1", "", "", "", "Suurus", "S, M"),
    ("4", "variation", "S-2", "Särk - M", "1", "2099-01-01 0:00:00", "", "backorder", "8", "10", "id:2", "Suurus", "M"),
    ("5", "simple", "K", "Kann", "1", "2020-01-01 0:00:00", "2020-01-31 23:59:59", "1", "3", "5", "", "Värv", "Must, Valge"),
    ("6", "simple", "M", "Mustand", "'-1", "", "", "1", "", "1", "", "", ""),
    ("7", "variable", "P", "Privaatne", "0", "", "", "1", "", "", "", "Suurus", "S"),
    ("8", "variation", "P-1", "Privaatne", "1", "", "", "1", "", "1", "P", "Suurus", "S"),
]  # fmt: skip
WOO_OFFERS = [
    ("Särk - S", "S-1", "8.50", "10.00", "OutOfStock"),
    ("Särk - M", "S-2", "10.00", None, "BackOrder"),
    ("Kann", "K", "5.00", None, "InStock"),
]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "headings",
    [
        "ID;Type;SKU;Name;Published;Date sale price starts;Date sale price ends;In stock?;Sale price;Regular price;Parent;Attribute 1 name;Attribute 1 value(s)",
        "ID;Tüüp;Tootekood;Nimi;Avaldatud;Soodushinna alguskuupäev;Soodushinna lõpukuupäev;Laos?;Soodushind;Tavahind;Ülem;Omaduse 1 nimi;Omaduse 1 väärtus(ed)",
        "ID;Тип;Артикул;Имя;Опубликован;Дата начала действия продажной цены;Дата окончания действия продажной цены;В наличии?;Цена распродажи;Базовая цена;Родительский;Имя атрибута 1;Значение(-я) аттрибута(-ов) 1",
        "ID;Тип;Артикул;Имя;Опубликован;Дата начала действия скидки;Дата окончания действия скидки;Наличие;Акционная цена;Базовая цена;Родительский;Название атрибута 1;Значения атрибутов 1",
        "ID;Typ;Artikelnummer;Name;Veröffentlicht;Datum, an dem Angebotspreis beginnt;Datum, an dem Angebotspreis endet;Vorrätig?;Angebotspreis;Regulärer Preis;Übergeordnetes Produkt;Attribut 1 Name;Attribut 1 Wert(e)",
        "ID;Type;UGS;Nom;Publié;Date de début de promo;Date de fin de promo;En stock ?;Tarif promo;Tarif régulier;Parent;Nom de l’attribut 1;Valeur(s) de l’attribut 1",
    ],
    ids=["en", "et", "ru", "newer ru", "de", "fr"],
)
def test_woocommerce_with_chosen_columns(headings):
    assert read(as_csv([headings.split(";"), *WOO_ROWS]), fields=FIELDS) == WOO_OFFERS


@pytest.mark.parametrize("has_barcode", [False, True])
def test_a_whole_woocommerce_export_is_read_in_any_language(has_barcode):
    places = [0, 1, 2, 3, 4, 9, 10, 13, 24, 25, 32, 39, 40]
    headings = [f"列{chr(0x4E00 + at)}" for at in range(41)]
    headings[18:22] = ["重量 (kg)", "长 (cm)", "宽 (cm)", "高 (cm)"]
    headings[39:] = ["属性 1 名称", "属性 1 值"]
    rows = [headings]
    for cells in WOO_ROWS:
        filled = dict(zip(places, cells, strict=True)) | {11: "taxable"}
        rows.append([filled.get(at, "") for at in range(41)])
    rows = [[*row[:3], *[""] * has_barcode, *row[3:]] for row in rows]
    assert read(as_csv(rows), fields=FIELDS) == WOO_OFFERS


def test_magento():
    text = """\
sku,store_view_code,product_type,name,product_online,visibility,price,special_price,special_price_from_date,special_price_to_date,msrp_price,additional_attributes,is_in_stock,manage_stock,use_config_manage_stock,configurable_variations,configurable_variation_labels
S-1,,simple,Särk-S-Must,1,Not Visible Individually,10.000000,8.000000,1/2/20,12/31/99,15,"ean=4006381333931,size=S",1,1,1,,
S,,configurable,Särk,1,"Catalog, Search",,,,,,manufacturer=Ahi,1,1,1,"sku=S-1,size=S,color=Must","size=Suurus,color=Värv"
K,,simple,Kann,1,Catalog,5.000,3.000,1/2/20,2/1/20,,,0,0,0,,
K,ru,simple,Кувшин,,,,,,,,,,,,,
V,,simple,Vana,2,Catalog,1,,,,,,1,1,1,,
B,,bundle,Komplekt,1,Catalog,20,75,,,,,0,1,1,,
"""
    assert read(text, fields=FIELDS) == [
        ("Särk - S / Must", "S-1", "8.00", "10.00", "InStock"),
        ("Kann", "K", "5.00", None, "InStock"),
        ("Komplekt", "B", "15.00", "20.00", "OutOfStock"),
    ]
    assert read(text, fields=("brand", "gtin", "group_id", "options"))[0] == (
        "Ahi",
        "4006381333931",
        "S",
        {"Suurus": "S", "Värv": "Must"},
    )


@pytest.mark.parametrize(
    "headings",
    [
        "Product ID;Image;Name;Reference;Category;Price (tax excl.);Price (tax incl.);Quantity;Status",
        "ID;Image;Name;Reference;Category;Base price;Final price;Quantity;Status",
        "ID produit;Image;Nom;Référence;Catégorie;Montant HT;Montant TTC;Quantité;État",
    ],
)
def test_prestashops_list(headings):
    rows = "1;;Kann;K;Köök;10.000000;12.40;0;1\n2;;Vana;V;Köök;1.000000;1.24;5;0"
    assert read(f"{headings}\n{rows}", fields=FIELDS) == [
        ("Kann", "K", "12.40", None, "OutOfStock")
    ]


def test_prestashops_file_for_importing():
    text = """\
Product ID;Active (0/1);Name *;Price tax excluded;Tax rules ID;Wholesale price;Discount amount;Discount percent;Discount from (yyyy-mm-dd);Discount to (yyyy-mm-dd);Reference #;Quantity
1;1;Kann;100;1;40;;10;0000-00-00;0000-00-00;K;1
2;1;Pann;100;1;40;4;;2020-01-01;2099-01-01;P;1
3;1;Tass;100;1;40;;10;2020-01-01;2020-02-01;T;1
4;0;Vana;100;1;40;;;;;V;1
"""
    assert read(text, fields=FIELDS[1:4], shop="a.ee") == [
        ("K", "111.60", "124.00"),
        ("P", "120.00", "124.00"),
        ("T", "124.00", None),
    ]


def test_wixs_older_catalogue():
    text = """\
handleId,fieldType,name,productImageUrl,sku,price,surcharge,visible,discountMode,discountValue,inventory,cost,productOptionName1,productOptionDescription1
p1,Product,Särk,a~mv2.jpg;b~mv2.jpg,,20.0,,true,PERCENT,10.0,InStock,5,Värv,#000000:Must;#ffffff:Valge
p1,Variant,,,S-1,,,true,,,0,5,,#000000:Must
p1,Variant,,,S-2,,-5.0,true,,,3,5,,#ffffff:Valge
p1,Variant,,,S-3,,,false,,,3,5,,#ff0000:Punane
p2,Product,Kann,,K,9.0,,true,AMOUNT,1.5,OutOfStock,2,,
p3,Product,Peidus,,P,9.0,,false,PERCENT,0.0,InStock,2,,
"""
    assert read(text, fields=FIELDS) == [
        ("Särk - Must", "S-1", "18.00", "20.00", "OutOfStock"),
        ("Särk - Valge", "S-2", "13.50", "15.00", "InStock"),
        ("Kann", "K", "7.50", "9.00", "OutOfStock"),
    ]
    assert read(text, fields=["image_url"])[0] == ("https://static.wixstatic.com/media/a~mv2.jpg",)


def test_wixs_newer_catalogue():
    text = """\
handle,fieldType,name,visible,media,price,strikethroughPrice,cost,inventory,sku,productOptionName1,productOptionChoices1
sark,PRODUCT,Särk,TRUE,,,,,,,Suurus,S;M
sark,VARIANT,,TRUE,,10,12,4,IN_STOCK,S-1,Suurus,S
sark,VARIANT,,TRUE,,11,,4,OUT_OF_STOCK,S-2,Suurus,M
sark,MEDIA,,,a~mv2.png,,,,,,,
"""
    assert read(text, fields=FIELDS) == [
        ("Särk - S", "S-1", "10.00", "12.00", "InStock"),
        ("Särk - M", "S-2", "11.00", None, "OutOfStock"),
    ]


def test_facebooks_catalogue():
    text = """\
# Required | A unique ID,# Required | A title,# Required | The price,,,,,,,
id,title,price,sale_price,sale_price_effective_date,availability,condition,image_link,size,status
K,Kann,10.00 EUR,8.00 EUR,2020-04-30T09:30-08:00/2020-05-30T23:59-08:00,in stock,used,,1 l,active
P,Pann,10.00 EUR,8.00 EUR,2020-04-30T09:30-08:00/2099-05-30T23:59-08:00,out of stock,new,,,
V,Vana,1.00 EUR,,,in stock,new,,,archived
"""
    assert read(text, fields=(*FIELDS, "condition")) == [
        ("Kann - 1 l", "K", "10.00", None, "InStock", "Used"),
        ("Pann", "P", "8.00", "10.00", "OutOfStock", "New"),
    ]


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("Title,URL handle,Price,Compare-at price\nKann,kann,5,10", "Price"),
        ("ID,Type,Name,Sale price,Regular price\n1,simple,Kann,5,10", "Regular price"),
        ("sku,product_online,name,price,special_price\nK,1,Kann,10,5", "price"),
        ("handleId,fieldType,name,price,discountValue\nk,Product,Kann,10,5\nk,Variant", "price"),
    ],
)
def test_an_exports_prices_may_lack_vat(text, heading):
    options = {"shop": "a.ee", "columns": {"net_price": heading}}
    assert read(text, fields=("price", "regular_price"), **options) == [("6.20", "12.40")]
