import datetime
import gzip
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.errors import InputError
from shopsift.importers.entries import ReadOptions
from shopsift.importers.formats import read_entries
from shopsift.importers.opening import Source
from shopsift.records import as_row
from shopsift.text import as_json

CLEAN = [("Šokolaad, tume", "1299.50", "4006381333931"), ("Žele õuntega", "0.85", None)]
OBJECTS = [dict(zip(("name", "price", "gtin"), row, strict=True)) for row in CLEAN]


def entries(content, name="table.csv", **read_options):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_entries(Source(Path(name)), ReadOptions(**read_options), whole_pages=False)


def read(content, name="table.csv", fields=("name", "price", "gtin"), **read_options):
    found = list(entries(content, name, **read_options))
    assert [entry.problem for entry in found if entry.problem] == []
    return [tuple(as_json(as_row(o))[f] for f in fields) for entry in found for o in entry.offers]


def problems(content, name="table.csv", **read_options):
    return [
        (e.place, e.problem, len(e.offers))
        for e in entries(content, name, **read_options)
        if e.problem
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1257", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "text",
    [
        'name,price,gtin\n"Šokolaad, tume",1299.50,4006381333931\nŽele õuntega,0.85,\n',
        "Hinnakiri 2026;;\r\n;;\r\nNIMETUS;Hind (€);Triipkood\r\nŠokolaad, tume;1 299,50;4,006381333931E+12\r\n;;\r\nŽele õuntega;0,85 €;-\r\nKokku;1300,35;\r\n",
        "sep=|\nEAN | Product Name | Price\n'4006381333931|Šokolaad, tume|1,299.50\n|Žele õuntega|.85",
        "title\tprice\tbarcode\rŠokolaad, tume\t1.299,50\t4006381333931.0\rŽele õuntega\t0,850\r",
    ],
    ids=["clean", "Excel in Estonia", "pipes", "tabs"],
)
def test_csv_as_people_save_it(text, encoding):
    assert read(text.encode(encoding)) == CLEAN


def test_russian_headings_in_their_own_encoding():
    text = "Наименование;Цена, руб.;Наличие\nЧайник электрический;990;в наличии"
    fields = ("name", "price", "currency", "availability")
    assert read(text.encode("cp1251"), fields=fields) == [
        ("Чайник электрический", "990.00", "RUB", "InStock")
    ]


@pytest.mark.parametrize("encoding", ["cp1257", "utf-8"])
def test_the_first_letter_beyond_ascii_may_come_late(encoding):
    text = "name\n" + "Kann kann kann kann\n" * 10_000 + "Šokolaad"
    assert read(text.encode(encoding), fields=["name"])[-1] == ("Šokolaad",)


@pytest.mark.parametrize("shift", ["", "x"])
def test_a_long_utf8_file_is_read_wherever_its_sample_ends(shift):
    text = f"name\n{shift}Kann\n" + f"{'Чайник' * 30}x\n" * 1000
    assert read(text, fields=["name"])[-1] == ("Чайник" * 30 + "x",)


def test_the_encoding_that_the_user_names_is_used():
    content = "name\nŠokolaad".encode("cp775")
    assert read(content, fields=["name"], encoding="cp775") == [("Šokolaad",)]


def test_columns_that_the_user_names():
    text = "Asi,price,Raha\nKann,1,2"
    assert read(text, columns={"name": "asi", "price": "Raha"}) == [("Kann", "2.00", None)]
    with pytest.raises(InputError, match=r"--column name=HEADING \(it has Asi, price, Raha\)"):
        read(text)
    with pytest.raises(InputError, match="no column Summa"):
        read(text, columns={"name": "Asi", "price": "Summa"})


def test_bad_rows_are_named_and_the_rest_is_read():
    lines = [
        "name,price,gtin",
        ",1,",
        "A,1,50,x",
        '"B,2,',
        "C,3,4.74E+12",
        "D,12.mai,",
        "E,-1,",
        '"F" G,4,',
    ]
    found = problems("\n".join(lines))
    assert [(place, offers) for place, _, offers in found] == [
        ("line 2", 0), ("line 3", 0), ("line 4", 0), ("line 5", 1), ("line 6", 0), ("line 7", 0),
    ]  # fmt: skip
    causes = [
        "no name",
        "4 cells, not 3",
        "quote",
        "rounded the gtin",
        "into the date",
        "not a price",
    ]
    assert all(cause in problem for cause, (_, problem, _) in zip(causes, found, strict=True))


@pytest.mark.parametrize("cell", ["2 tk 5.00", "küsi 5551234", "2026-05-12", "12 50", "20%"])
def test_a_cell_that_is_more_than_a_price_is_refused(cell):
    assert problems(f"name,price\nKann,{cell}") == [("line 2", f"{cell} is not a price", 0)]


def test_tables_pasted_together_and_a_brand_called_total():
    text = "Bränd;Nimetus;Hind\nTotal;Õli;39,90\n\nHind;Nimetus;EAN;Värv\n3,50;Tass;;punane\n43,40;Kokku;;"
    assert read(text) == [("Õli", "39.90", None), ("Tass - punane", "3.50", None)]


def test_inch_marks_swallow_no_rows():
    found = list(entries('name,price\n"Teler 55,499\nKann,12.50\nMonitor 24",99'))
    assert [entry.problem or entry.offers[0].name for entry in found] == [
        "a quote is not closed",
        "Kann",
        'Monitor 24"',
    ]


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("name,Hind,Hind km-ga\nKann,100,124", "124.00"),
        ("name,price,sale price\nKann,100,150", "100.00"),
        (
            "name,price,sale price,sale_price_effective_date\nKann,20,10,2020-01-01/2020-02-01",
            "20.00",
        ),
        (
            "name,price,sale price,sale_price_effective_date\nKann,20,10,2020-01-01/2999-02-01",
            "10.00",
        ),
        ("name,Цена,Стоимость\nKann,,500", None),
    ],
)
def test_which_column_is_the_price(text, price):
    assert read(text, fields=["price"]) == [(price,)]


def test_json_with_other_lists_and_variants():
    variants = [{"title": "S", "price": "10.00"}, {"title": "M", "price": "12.00"}]
    content = json.dumps(
        {"categories": [{"name": "Riided"}], "products": [{"title": "Särk", "variants": variants}]}
    )
    assert read(content, "a.json") == [("Särk - S", "10.00", None), ("Särk - M", "12.00", None)]


def test_an_ambiguous_price_is_not_guessed():
    text = 'name,price\nKann,"1,299"\n'
    assert "--decimal" in problems(text)[0][1]
    assert read(text, decimal=",")[0][1] == "1.299"
    assert read(text + "Tass,2.50")[0][1] == "1299.00"


@pytest.mark.parametrize("cell", ["8.5E-01", "０．８５", "\x1b[32m0.85\x1b[0m"])
def test_odd_numbers(cell):
    assert read(f'name,price,ean\nKann,{cell},"4,006,381,333,931"') == [
        ("Kann", "0.85", "4006381333931")
    ]


def test_dates():
    def days(*dates):
        found = entries("name,date\n" + "".join(f"Kann,{date}\n" for date in dates))
        return [entry.problem or f"{entry.time:%m-%d}" for entry in found if entry.is_row]

    assert days("2026-02-01", "1.02.2026 9:30", "13/02/2026", "01/02/2026") == [
        "02-01",
        "02-01",
        "02-13",
        "02-01",
    ]
    assert set(days("1 Feb 2026", "1. veebruar 2026", '"Feb 1, 2026"', "46054")) == {"02-01"}
    assert "day or the month" in days("01/02/2026")[0]


def test_xlsx():
    book = openpyxl.Workbook()
    book.active.append(["Loe mind"])
    sheet = book.create_sheet("Hinnad")
    for row in (
        ["Hinnakiri"],
        [],
        ["Nimetus", "Hind", "EAN"],
        ["Šokolaad, tume", 1299.5, 4006381333931],
        ["Žele õuntega", 0.85],
    ):
        sheet.append(row)
    book.save("a.xlsx")
    assert read(None, "a.xlsx") == CLEAN
    sheet.append(["Kann", datetime.date(2026, 5, 12)])
    book.save("a.xlsx")
    assert problems(None, "a.xlsx") == [
        ("sheet Hinnad, row 6", "a spreadsheet has turned the price into the date 2026-05-12", 0)
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(OBJECTS)),
        ("a.json", json.dumps(OBJECTS).replace("null", "NaN")),
        ("a.json", json.dumps({"count": 2, "tags": ["a"], "products": OBJECTS}, indent=1)),
        ("a.json", json.dumps({"products": OBJECTS})),
        ("a.json", "\n".join(map(json.dumps, OBJECTS))),
        ("a.jl", "\n\n".join(json.dumps({k: [v] for k, v in row.items()}) for row in OBJECTS)),
        ("a.jsonl.gz", gzip.compress("\n".join(map(json.dumps, OBJECTS)).encode())),
        (
            "a.json",
            json.dumps([row | {"price": {"amount": float(row["price"])}} for row in OBJECTS]),
        ),
    ],
)
def test_json(name, content):
    assert read(content, name) == CLEAN


def test_parquet():
    pq.write_table(pa.Table.from_pylist([r | {"price": Decimal(r["price"])} for r in OBJECTS]), "a")
    assert read(None, "a") == CLEAN


def test_shopify():
    text = """Handle,Title,Vendor,Option1 Value,Variant SKU,Variant Price,Variant Compare At Price,Image Src
sark,Särk,Ahi,S,S-1,10.00,12.00,https://a.ee/1.jpg
sark,,,M,S-2,11.00,,
sark,,,,,,,https://a.ee/2.jpg
kann,Kann,Ahi,Default Title,,5,,"""
    assert read(text, fields=("name", "brand", "sku", "price", "regular_price")) == [
        ("Särk - S", "Ahi", "S-1", "10.00", "12.00"),
        ("Särk - M", "Ahi", "S-2", "11.00", None),
        ("Kann", "Ahi", None, "5.00", None),
    ]


def test_woocommerce():
    text = """ID,Type,SKU,Name,Sale price,Regular price,Categories,Parent,In stock?
1,variable,S,Särk,,,Riided,,1
2,grouped,G,Komplekt,,,,,1
3,variation,S-1,Särk - S,8,10,,S,0
4,"variation, virtual",,Särk - M,,10,,id:1,1"""
    assert read(text, fields=("name", "category", "price", "regular_price", "availability")) == [
        ("Särk - S", "Riided", "8.00", "10.00", "OutOfStock"),
        ("Särk - M", "Riided", "10.00", None, "InStock"),
    ]


ITEM = """<item><g:id>S-1</g:id><title>Särk</title><link>https://www.pood.ee/s</link><g:size>M</g:size>
<g:item_group_id>S</g:item_group_id><g:shipping><g:price>3.00 EUR</g:price></g:shipping>
<g:price>10.00 EUR</g:price><g:sale_price>8.00 EUR</g:sale_price></item>"""
FEED = '<rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Pood</title>{}</channel></rss>'


def test_google_merchant():
    fields = ("name", "sku", "price", "regular_price", "currency")
    assert read(FEED.format(ITEM), "a.xml", fields) == [("Särk - M", "S-1", "8.00", "10.00", "EUR")]
    assert next(entries(None, "a.xml")).shop == "pood.ee"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", FEED.format(ITEM * 3)[:-60]),
        ("a.json", json.dumps([OBJECTS[0]] * 3)[:-10]),
        ("a.csv.gz", gzip.compress(b"name,price\nA,1\nB,2\nC,345\n", 0)[:-10]),
    ],
)
def test_a_cut_off_file_keeps_what_was_whole(name, content):
    offers = []
    with pytest.raises(InputError, match="cut off"):
        offers.extend(offer for entry in entries(content, name) for offer in entry.offers)
    assert len(offers) == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", '<!DOCTYPE rss [<!ENTITY a "b">]>' + FEED.format(ITEM), "entities"),
        ("a.xml", FEED.format("<a>" * 300 + ITEM), "depth"),
        ("a.json", "[" * 100 + "]" * 100, "nested more than 50"),
        ("a.json", '{"count": 0,\n"products": []}', "no list of offers"),
        ("a.csv", "name\n" + "a" * 11_000_000, "line of more than 10 MB"),
        ("a.csv", " \n", "empty"),
        ("a.xls", b"\xd0\xcf\x11\xe0\0", "save it as xlsx"),
        ("a.xlsx", b"PK\x03\x04\0", "no whole xlsx"),
        ("a.parquet", b"PAR1\0", "no whole Parquet"),
        ("a.png", b"\x89PNG\0\0", "not text"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_files_that_are_refused(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_a_file_that_unpacks_too_large():
    Path("a.csv.gz").write_bytes(gzip.compress(b"\n" * 2**24) * 17)
    with (
        pytest.raises(InputError, match="unpacks to more than"),
        Source(Path("a.csv.gz")).binary() as file,
    ):
        list(iter(lambda: len(file.read(2**20)), 0))


@given(st.text('ab1 ,;."\n\r-E+€', max_size=60), st.sampled_from(",;"))
def test_any_rows_give_offers_or_problems(text, separator):
    heading = separator.join(["name", "price", "gtin", "url", "stock", "date"])
    for entry in entries(f"{heading}\n{text}"):
        assert entry.offers or entry.problem
