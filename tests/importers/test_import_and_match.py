import csv
import gzip
from pathlib import Path

from tests.support import names, product, rows, shopsift, warc


def snapshot():
    return {
        path: path.read_bytes() for path in Path("shopsift-data").rglob("*.*") if path.is_file()
    }


def test_a_date_far_in_the_future_is_a_slip():
    Path("a.csv").write_text("name,price,date\nKann,5,2026-01-05\nKann,6,2206-01-06\n")
    said = shopsift("import", "a.csv", "--shop", "a.ee").stderr
    assert "line 3: the date 2206-01-06 is over 90 days in the future; skipped" in said
    assert [each["price"] for each in rows("offers")] == [5]


def test_an_address_is_not_taken_for_a_missing_file():
    said = shopsift("import", "s3://hinnad/a.csv", expect=1).stderr
    assert "s3://hinnad/a.csv is an address and not a file" in said


def test_importing_twice_changes_nothing():
    Path("a.csv").write_text("name,price,shop\nKann,5,A\nKann,6,https://www.b.ee/\n,7,A\nKann,5,A")
    said = shopsift("import", "a.csv").stderr
    assert "a.csv, line 4: it has no name; skipped" in said
    assert "a.csv: 2 offers of 2 shops, 1 repeated, 1 skipped" in said
    assert [each["shop"] for each in rows("offers")] == ["A", "b.ee"]
    before = snapshot()
    Path("a.csv").rename("b.csv")
    assert "already imported" in shopsift("import", "b.csv").stderr
    assert snapshot() == before


def test_later_files_and_dated_rows_make_a_history():
    Path("a.csv").write_text(
        "name,price,date\nKann,6,2.01.2026\nKann,5,1.01.2026\nTass,1,1.01.2026"
    )
    Path("b.csv").write_text("name,price\nKann,7")
    shopsift("import", "b.csv", "--shop", "A", "--date", "2026-01-03")
    shopsift("import", "a.csv", "--shop", "A")
    kann = [
        (row["observed_at"].day, row["price"]) for row in rows("prices") if row["name"] == "Kann"
    ]
    assert kann == [(1, 5), (2, 6), (3, 7)]
    assert [each["price"] for each in rows("offers")] == [7, 1]


def test_rows_of_one_name_are_not_lost():
    Path("a.csv").write_text(
        "name,price,sku,id\nKann,5,,\nKann,6,,\nKann,5,A,\nKann,5,B,\nTass,1,,1\nTass,1,,2"
    )
    assert "names no shop, so it is a;" in shopsift("import", "a.csv").stderr
    assert len(names()) == 6


def test_namesakes_keep_their_histories_and_equal_files_their_shops():
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("name,price,märkus\nKohv,5,\nKohv,15,\nTee,1,must\nTee,1,roheline")
    shopsift("import", "a.csv", "b.csv")
    shopsift("import", "a.csv", "--date", "2020-01-01")
    assert (
        len(rows("offers")) == len({(row["offer_id"], row["price"]) for row in rows("prices")}) == 8
    )


def test_an_export_can_be_imported():
    for name in ("csv", "xlsx"):
        Path(name).mkdir()
        Path(name, "store.json").write_text('{"format": 2, "time_zone": "Europe/Tallinn"}')
    Path("a.warc").write_bytes(warc("https://a.ee/1", product("=Kann", "1.299", sku="007")))
    shopsift("import", "a.warc")
    fields = ("shop", "url", "name", "price", "currency", "sku", "last_seen")
    for extension in ("csv", "xlsx", "jsonl", "parquet"):
        shopsift("export", "offers", "-o", f"a.{extension}")
        shopsift("import", f"a.{extension}", "--store", extension, "--decimal", ".")
        assert [rows("offers", extension)[0][f] for f in fields] == [
            rows("offers")[0][f] for f in fields
        ]


def test_a_folder_of_saved_pages():
    Path("pood.ee/kann_files").mkdir(parents=True)
    Path("pood.ee/kann.html").write_text(product("Kann"))
    Path("pood.ee/kann_files/frame.html").write_text(product("Reklaam"))
    tass = '<link rel="canonical" href="https://pood.ee/tass">' + product("Tass")
    Path("pood.ee/tass.htm.gz").write_bytes(gzip.compress(tass.encode()))
    shopsift("import", "pood.ee")
    assert [(o["shop"], o["name"], o["url"]) for o in rows("offers")] == [
        ("pood.ee", "Kann", None),
        ("pood.ee", "Tass", "https://pood.ee/tass"),
    ]


def test_a_cut_off_archive_keeps_its_whole_pages_and_stops_no_other_file():
    pages = [
        warc(f"https://a.ee/{n}", product(name)) for n, name in enumerate(["Kann", "Kann", "Tass"])
    ]
    Path("a.warc").write_bytes(b"".join(pages)[:-20])
    Path("b.csv").write_text("name,price\nPott,5")
    for _ in range(2):
        assert (
            "cannot read a.warc: it is cut off"
            in shopsift("import", "a.warc", "b.csv", expect=1).stderr
        )
    assert sorted(row["name"] for row in rows("prices")) == ["Kann", "Pott"]
    assert [page["duplicate_of"] for page in rows("pages")] == [None, "https://a.ee/0"]


def matched(*words):
    shopsift("match", *words, "-o", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        found = list(csv.DictReader(file))
    products = list(dict.fromkeys(row["product_id"] for row in found))
    assert all(products)
    return [(row["id"], products.index(row["product_id"])) for row in found]


def test_match_answers_for_every_row_in_order():
    Path("a.csv").write_text("id,shop,name\nz,A,Kann\ny,B,Tass\nx,B,KANN\nw,B,\nv,,Tass")
    assert matched("a.csv") == [("z", 0), ("y", 1), ("x", 0), ("w", 2), ("v", 1)]
    assert not Path("shopsift-data").exists()


def test_match_across_files():
    Path("a.csv").write_text("name,ean\nKann Aurik,4006381333931\nTass,")
    Path("b.jsonl").write_text('{"title": "Кувшин Aurik", "gtin": 4006381333931}')
    assert matched("a.csv", "b.jsonl") == [("1", 0), ("2", 1), ("3", 0)]
    assert (
        "nothing was matched" in shopsift("match", "a.csv", "c.csv", "-o", "x.csv", expect=1).stderr
    )
    assert "one of the files" in shopsift("match", "a.csv", "-o", "a.csv", expect=2).stderr
