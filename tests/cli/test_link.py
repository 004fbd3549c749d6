"""`shopsift link`, from two owners' tables to their pairs."""

import hashlib
import json
import os
import random
import string
from datetime import date
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.dedup.pprl.encoding import HARDENINGS, Encoder, Settings
from shopsift.errors import InputError
from shopsift.importers.pprl_encodings import read_encodings
from shopsift.importers.tables.cell_text import cell_text
from tests.support import shopsift

pytestmark = pytest.mark.xdist_group("kernel")
SECRET = "0123456789abcdef" * 2
PEOPLE = [
    {"id": "1", "name": "Jüri Mägi", "street": "Pikk 12, Tartu", "born": date(1980, 3, 25)},
    {"id": "2", "name": "Анна Петрова", "street": "Narva mnt 5", "born": date(1975, 6, 7)},
    {"id": "3", "name": "Mari Tamm", "street": None, "born": date(1991, 12, 1)},
]
CLEAN = "id,name,street,born\n" + "".join(
    f'{p["id"]},{p["name"]},"{p["street"] or ""}",{p["born"]}\n' for p in PEOPLE
)


def encode(source, output="a", *words, fields="name,street,born", secret=SECRET, expect=0):
    if "\n" in source:
        Path("table.csv").write_text(source, encoding="utf-8")
        source = "table.csv"
    Path("secret").write_bytes(secret if isinstance(secret, bytes) else secret.encode())
    words = ("--fields", fields, "--secret-file", "secret", "-o", output, *words)
    return shopsift("link", "encode", source, *words, expect=expect)


def pairs(*words):
    rows = map(json.loads, shopsift("link", "match", *words).stdout.splitlines())
    return [(row["left_id"], row["right_id"]) for row in rows]


def similarity(one, other):
    one, other = int.from_bytes(one), int.from_bytes(other)
    return (one & other).bit_count() / (one | other).bit_count()


@pytest.mark.parametrize("harden", HARDENINGS)
def test_two_owners_find_whom_they_share(harden):
    theirs = """Sünd;Nr;Nimi;Aadress
        25.03.1980;=x;MAGI, Juri;Tartu, Pikk 12
        25.03.1980;y;Jüri Mäggi;Pikk 12, Tartu
        07.06.1975;z;Peeter Kask;Lai 1"""
    encode(CLEAN, "a", "--harden", harden)
    encode(
        theirs,
        "b",
        "--id",
        "nr",
        "--readable-ids",
        "--harden",
        harden,
        fields="born=Sünd,street=aadress,name",
    )
    assert pairs("a", "b") == [("1", "=x"), ("1", "y")]
    assert (pairs("b"), pairs("a")) == ([("y", "=x")], [])
    shopsift("link", "match", "a", "b", "--one-to-one", "--threshold", "0,75", "-o", "out.csv")
    assert Path("out.csv").read_text("utf-8-sig").split() == [
        "left_id,right_id,similarity",
        "1,'=x,1.0",
    ]


def test_every_form_of_a_table_gives_the_same_file():
    encode(CLEAN, "clean")
    book = openpyxl.Workbook()
    for row in [
        ["Kliendid"],
        [],
        ["ID", "Name", "Street", "Born"],
        *([int(p["id"]), *list(p.values())[1:]] for p in PEOPLE),
    ]:
        book.active.append(row)
    book.save("a.xlsx")
    pq.write_table(pa.Table.from_pylist(PEOPLE), "a.parquet")
    texts = [{name: str(value) for name, value in p.items() if value} for p in PEOPLE]
    Path("a.json").write_text(json.dumps({"people": texts}))
    Path("a.jsonl").write_text("\n".join(map(json.dumps, texts[::-1])))
    items = ("".join(f"<{name}>{value}</{name}>" for name, value in p.items()) for p in texts)
    Path("a.xml").write_text(f"<rss><item>{'</item><item>'.join(items)}</item></rss>", "utf-8")
    lines = [
        f"{p['id']}\t{p['name'].upper()}\t{p['street'] or ''}\t{p['born']:%m/%d/%Y}" for p in PEOPLE
    ]
    headings = "ID\tNAME\tSTREET\tBORN"
    Path("a.txt").write_text(
        "\r\n".join(["Export", "", headings, *lines[:2], "\t\t\t", headings, lines[2]]), "utf-16"
    )
    for ending in ("xlsx", "parquet", "json", "jsonl", "xml", "txt"):
        encode(
            f"a.{ending}",
            "a",
            "--readable-ids",
            secret=f"{SECRET}\r\n".encode("utf-16" if ending == "txt" else "utf-8-sig"),
        )
        assert Path("a").read_text() == Path("clean").read_text(), ending


def test_a_number_is_the_same_however_it_is_written():
    forms = ["1299.5", "1 299,50", "1,299.50", "1.299,5", "1.2995E+03", "１２９９.５"]
    encode(
        "id;sum\n" + "".join(f"1.0;{each}\n" for each in forms) + "Kokku;9\n",
        "a",
        "--readable-ids",
        fields="sum",
    )
    assert len(set(Path("a").read_text().splitlines()[1:])) == 1
    assert read_encodings(Path("a")).ids == ["1"] * 6
    assert "4,74E+12" in encode("id;ean\n1;4,74E+12\n", fields="ean", expect=1).stderr


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        (
            "19850304",
            ["1985-03-04", "1985-3-4", "04.03.1985 г.", "4 марта 1985 г.", "4. märts 1985"],
        ),
        ("36000291452", ["036000291452", 36000291452, "0 36000 29145 2", "3.6000291452E+10"]),
        ("37255512345", ["+372 5551 2345", "(372) 5551-2345"]),
        ("1500000", ["1,500,000", "1 500 000", "1500000,00"]),
        ("", ["N/A", "puudub", "0", "null", None]),
        ("7", [7, "7.0", "7E+00"]),
        ("Nan", ["Nan"]),
    ],
)
def test_the_texts_of_version_1_never_change(text, forms):
    assert {cell_text(each, None) for each in forms} == {text}


def test_every_row_keeps_its_number_and_columns_can_be_joined():
    ours = "Eesnimi,Perenimi,Linn\nTotal,Oil,Tartu\n,,Narva\n\nMari,Tamm,Tapa\n"
    said = encode(ours, fields="name=Eesnimi,name=Perenimi").stderr
    assert "line 3: those columns are empty" in said
    said = encode("Title\nTamm Mari\nTotal Oil\n", "b", fields="name").stderr
    assert "name is taken from the column Title" in said
    assert pairs("a", "b", "--threshold", "1") == [("1", "2"), ("3", "1")]


CODES = "id,name\n38001085718,Mari Tamm\n049001010001,Jaan Kask\n38001085718,Mari Tamm-Saar\n"


@pytest.mark.parametrize(("heading", "words"), [("id", []), ("Isikukood", ["--id", "isikukood"])])
def test_ids_are_handed_over_as_pseudonyms(heading, words):
    table = CODES.replace("id", heading)
    assert "Keep a.private.jsonl to yourself" in encode(table, "a", *words, fields="name").stderr
    assert not any(code in Path("a").read_text() for code in ("38001085718", "49001010001"))
    assert os.name != "posix" or Path("a.private.jsonl").stat().st_mode & 0o777 == 0o600
    encode(table, "again", *words, fields="name")
    assert Path("again").read_text() == Path("a").read_text()
    # Someone who has the secret and guesses an id does not get its pseudonym.
    encode(table.replace("Kask", "Kuusk"), "guess", *words, fields="name")
    ours, guessed = (set(read_encodings(Path(name)).ids) for name in ("a", "guess"))
    assert (len(ours), ours & guessed) == (2, set())


@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "xlsx", "parquet"])
def test_an_owner_gets_from_the_links_back_to_their_own_ids(ending):
    def revealed(*private):
        lines = shopsift("link", "reveal", f"links.{ending}", *private).stdout.splitlines()
        return [tuple(json.loads(line).values()) for line in lines]

    encode(CODES, "a", fields="name")
    encode("id,name\njaan@pood.ee,Kask Jaan\n", "b", fields="name")
    shopsift("link", "match", "a", "b", "-o", f"links.{ending}")
    assert revealed("a.private.jsonl") == [("049001010001", *read_encodings(Path("b")).ids, 1)]
    assert revealed("b.private.jsonl", "a.private.jsonl") == [("049001010001", "jaan@pood.ee", 1)]
    shopsift("link", "match", "a", "-o", f"links.{ending}")
    assert revealed("a.private.jsonl") == []


def test_the_wrong_files_reveal_nothing():
    encode(CODES, "a", fields="name")
    encode(CODES + "1,Kati\n", "later", fields="name")
    shopsift("link", "match", "a", "a", "-o", "links.csv")
    for words, cause in [
        (
            ["links.csv", "later.private.jsonl"],
            "no pseudonym of later.private.jsonl is in links.csv",
        ),
        (["links.csv", "a"], "a is not a private file"),
        (["table.csv", "a.private.jsonl"], "it has no column right_id"),
    ]:
        assert cause in shopsift("link", "reveal", *words, expect=1).stderr


def test_the_default_threshold_rises_with_what_all_rows_share():
    rng = random.Random(0)
    names = ["".join(rng.choices(string.ascii_lowercase, k=12)) for _ in range(200)]
    rows = (f"{name},Tallinn Harju maakond Eesti Vabariik\n" for name in [*names, f"{names[0]}a"])
    encode("name,town\n" + "".join(rows), fields="name,town")
    assert len(pairs("a", "--threshold", "0.8")) > 1
    assert pairs("a") == [("1", "201")]


def test_a_threshold_that_chance_reaches_is_warned_of():
    rng = random.Random(0)
    names = ["".join(rng.choices(string.ascii_lowercase, k=12)) for _ in range(200)]
    table = "name,town\n" + "".join(
        f"{name},Tallinn Harju maakond Eesti Vabariik\n" for name in names
    )
    for fields, is_warned in (("name,town", True), ("name", False)):
        encode(table, fields=fields)
        assert (
            "expect false pairs" in shopsift("link", "match", "a", "--threshold", "0.8").stderr
        ) == is_warned


def test_the_bits_of_version_1_never_change():
    made = [Encoder(Settings(fields=("a", "b"), harden=each), b"secret") for each in HARDENINGS]
    rows = [
        ["Šokolaad 100g 4740000000018", "Чай ß"],
        [" ".join(map(str, range(0, 9999, 7))), string.ascii_letters],
    ]
    bits = b"".join(encoder.encode(row) for encoder in made for row in rows)
    assert (made[0].secret_check, hashlib.sha256(bits).hexdigest()[:16]) == (
        "bee5ea87b456ac76",
        "307ba36d7deb3f55",
    )


def test_barcodes_of_the_same_grams_differ():
    encode("ean\n4740010020001\n4740020010001\n4740010020001\n", fields="gtin")
    assert pairs("a", "--threshold", "1") == [("1", "3")]


def test_the_file_has_no_text_and_no_secret():
    encode(CLEAN, "a", "--row-numbers")
    content = Path("a").read_text().casefold()
    assert not any(
        word in content for word in ("tartu", "narva", "mari tamm", "19800", SECRET[:10])
    )
    encode(CLEAN, "b", secret=SECRET + "x")
    ours, theirs = read_encodings(Path("a")), read_encodings(Path("b"))
    assert max(similarity(a, b) for a in ours.vectors for b in theirs.vectors) < 0.7


@pytest.mark.parametrize("harden", HARDENINGS)
@pytest.mark.parametrize("words", [1, 4, 14, 40, 100])
def test_unrelated_texts_of_any_length_are_not_alike(harden, words):
    rng, encoder = random.Random(words), Encoder(Settings(fields=("a",), harden=harden), b"s")
    texts = (
        " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(words))
        for _ in range(2)
    )
    one, other = (encoder.encode([text]) for text in texts)
    assert similarity(one, other) < 0.78
    assert harden != "balance" or int.from_bytes(one).bit_count() == 1000


@pytest.mark.parametrize(
    ("words", "options", "cause"),
    [
        (["--bits", "512"], {}, "--bits 1000 and --bits 512"),
        (["--q", "3", "--harden", "fold"], {}, "--q 2 and --q 3; --harden none and --harden fold"),
        ([], {"fields": "name"}, "--fields born,name,street and --fields name"),
        ([], {"secret": "short"}, "different secrets"),
    ],
)
def test_files_with_different_settings_or_secrets_are_refused(words, options, cause):
    encode(CLEAN)
    encode(CLEAN, "b", *words, **options)
    message = shopsift("link", "match", "a", "b", expect=1).stderr
    assert message == f"Error: a and b were not encoded alike: {cause}\n"


def test_damaged_files_are_refused():
    encode(CLEAN)
    whole = Path("a").read_text()
    damages = {
        "2 of its 3 records": whole.rstrip().rpartition("\n")[0],
        "line 4 is damaged": whole[:-20],
        "version 2": whole.replace('"version": 1', '"version": 2'),
        "bits must be": whole.replace("1000", "100000000000", 1),
        "no file of encodings": CLEAN,
    }
    for cause, content in damages.items():
        Path("b").write_text(content, "utf-8")
        with pytest.raises(InputError, match=cause):
            read_encodings(Path("b"))

    @given(
        st.integers(0, len(whole)),
        st.integers(0, 9),
        st.text('"[]{},:0-9e.\n\\ud8 null', max_size=5),
    )
    def any_damage_is_a_message(at, length, text):
        Path("b").write_text(whole[:at] + text + whole[at + length :])
        try:
            count = len(read_encodings(Path("b")).vectors)
        except InputError:
            count = 3
        assert count == 3

    any_damage_is_a_message()


def test_bad_rows_are_counted_and_bad_tables_named():
    done = encode(
        "id,name\n1,Mari\n2,\n,Jaan\n4,Tamm,Jaan\n1,Kati\n", "a", "--readable-ids", fields="name"
    )
    assert "\n3 rows skipped\n1 row with an earlier row's id" in done.stderr
    assert read_encodings(Path("a")).ids == ["1", "1"]
    for table, fields, cause in [
        (CLEAN, "name,age", 'no column age; its headings are "id", "name", "street", "born"'),
        (CLEAN, "id,name", "its ids would show one of the fields"),
        ("id,mail\nmari@x.ee,Mari@X.ee\n", "mail", "its ids would show one of the fields"),
        ("name,name\nMari,Tamm\n", "name", "several columns name"),
        (
            '{"name": "Mari", "home": {"town": "Tartu"}}\n',
            "name,home",
            'no column home; its headings are "name", "home.town"',
        ),
        (
            "name,born\nMari,07/06/1975\n",
            "born",
            "line 2: the date 07/06/1975 may start with the day or the month",
        ),
        ("<html>\n<h1>Pood</h1>", "name", "not a table"),
    ]:
        assert cause in encode(table, "b", "--readable-ids", fields=fields, expect=1).stderr
    assert not Path("b").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["b", "--id", "Born", "--readable-ids"], "--id cannot be one of the fields"),
        (["table.csv"], "table.csv is one of the files to read"),
        (["b", "--bits", "999", "--harden", "fold"], "an even number of bits"),
    ],
)
def test_wrong_options_are_refused_before_anything_is_written(words, cause):
    assert cause in encode(CLEAN, *words, expect=2).stderr
    assert not Path("b").exists()
    assert Path("table.csv").read_text(encoding="utf-8") == CLEAN


def test_too_many_pairs_and_bad_thresholds_are_refused():
    encode("name\n" + "Mari\n" * 5, fields="name")
    assert len(pairs("a", "--max-pairs", "10")) == 10
    assert "over 9 pairs" in shopsift("link", "match", "a", "--max-pairs", "9", expect=1).stderr
    for threshold in ("0", "80", "nan", "1e-9"):
        said = shopsift("link", "match", "a", "--threshold", threshold, expect=2).stderr
        assert f"'{threshold}' is not a number above 0 and at most 1" in said


def test_a_secret_is_made_once_and_read_from_the_environment(monkeypatch):
    shopsift("link", "secret", "-o", "made")
    assert os.name != "posix" or Path("made").stat().st_mode & 0o777 == 0o600
    made = Path("made").read_text()
    assert "cannot write made" in shopsift("link", "secret", "-o", "made", expect=1).stderr
    assert Path("made").read_text() == made
    assert len(made) == 65
    assert shopsift("link", "secret").stdout != made
    encode(CLEAN, secret=made)
    words = "link", "encode", "table.csv", "--fields", "name,street,born", "-o", "b"
    assert "give --secret-file, or set" in shopsift(*words, expect=2).stderr
    monkeypatch.setenv("SHOPSIFT_LINK_SECRET", made)
    shopsift(*words)
    assert Path("a").read_text() == Path("b").read_text()
