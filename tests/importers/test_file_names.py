"""A file's name gives its shop only without dates, and only if its offers agree."""

import datetime
import json
from pathlib import Path

import pytest

from shopsift.importers.lists.file_names import has_date, undated
from shopsift.importers.lists.name_dates import Version, period_of, time_by_name
from tests.importers.test_lists import run, table
from tests.support import rows

DATES = """2026-11; 2026_11_05; 20261105; 05.11.2026; 5.1.26; 11-2026; 202611; 261105; 05112026
    2026-11-05T10-30-00; 20261105_1030; 2026-11-05 10.30.00; 20261105103000; 1793836800; 05.11
    november; Nov 2026; 5 Nov 2026; Nov 5, 2026; November 5th; nov26; 2026-nov; 2026 Q4; week 45
    detsember 2026; 5. märts 2026; veebr; jaanuari; nädal 3; ноябрь 2026; от 5 мая 2026 г.; Дек
    marraskuu; Dezember 2026; 5 grudnia 2026; février; fevrier; lapkritis; листопад
    (2026-11-05); [11.2026]"""


@pytest.mark.parametrize("date", [each.strip() for each in DATES.replace("\n", ";").split(";")])
def test_a_date_is_left_out(date):
    for stem in (f"hinnad-{date}", f"hinnad {date} (2)", f"{date}_hinnad"):
        assert (undated(stem), has_date(stem)) == ("hinnad", True)
    assert undated(f"Hulgi_{date}_hinnad") == "Hulgi_hinnad"


@pytest.mark.parametrize(
    "stem",
    [
        "hinnad (1)",
        "hinnad - Copy (2)",
        "Copy of hinnad",
        "hinnad — копия",
        "hinnad_v2",
        "hinnad2026",
    ],
)
def test_a_copy_or_a_year_is_left_out_but_dates_nothing(stem):
    assert (undated(stem), has_date(stem)) == ("hinnad", False)


@pytest.mark.parametrize(
    "stem",
    [
        "1a.ee",
        "mai.ee",
        "pood24",
        "220",
        "pood-2",
        "Maxima",
        "marcus",
        "Auto2000",
        "Майка",
        "k_rauta",
    ],
)
def test_other_names_stay(stem):
    assert undated(stem) == stem


def load(name, content, *words, expect=0):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content)
    return run(name, *words, expect=expect)


def shops():
    return {(offer["shop"], offer["price"]) for offer in rows("offers")}


def test_dated_files_are_one_shops():
    load("Hulgi-2026-11.csv", table(range(4), 10))
    assert "so it is Hulgi;" in load("hulgi detsember.csv", table(range(6), 14))
    assert shops() == {("Hulgi", 14)}


@pytest.mark.parametrize("other", [table(range(3, 9)), table(range(4)).replace(";K", ";X")])
def test_another_shops_file_of_the_same_name_needs_its_shop(other):
    load("a/hinnad.csv", table(range(4), 10))
    assert "say whose they are with --shop" in load("b/hinnad (1).csv", other, expect=1)
    assert shops() == {("hinnad", 10)}
    load("b/hinnad (1).csv", other, "--shop", "b")
    assert shops() == {("hinnad", 10), ("b", 5)}


def test_a_date_alone_names_no_shop():
    assert "--shop" in load("2026-11.csv", table([1]), expect=1)


@pytest.mark.parametrize("prefix", ["hinnad-", ""])
def test_a_shop_that_was_named_after_a_dated_file_goes_on(prefix):
    for month in ("10", "11"):
        load(
            "a.csv", table([1], 10), "--shop", f"{prefix}2026-{month}", "--date", f"2026-{month}-01"
        )
    load(f"{prefix}2026-12.csv", table([1], 14))
    assert {(o["shop"], o["price"], o["state"]) for o in rows("offers")} == {
        (f"{prefix}2026-10", 10, "gone"),
        (f"{prefix}2026-11", 14, "current"),
    }


@pytest.mark.parametrize(
    ("dates", "first", "last"),
    [
        ("2026-11-05; 20261105_1030; 05.11.2026; 5.11.26; Nov 5, 2026", (11, 5), (11, 5)),
        ("от 5 ноября 2026 г.; 5. marraskuuta 2026; 2026-11-05T10-30-00", (11, 5), (11, 5)),
        ("28-11-2026; 11-28-2026; 28112026", (11, 28), (11, 28)),
        ("2026-11; 11.2026; 202611; november 2026; nov", (11, 1), (11, 30)),
        ("05-11-2026; 05112026", (5, 11), (11, 5)),
    ],
)
def test_the_days_that_a_name_may_mean(dates, first, last):
    for each in dates.split("; "):
        period = period_of(f"hinnad {each}", datetime.date(2026, 12, 29))
        assert period[:2] == (datetime.date(2026, *first), datetime.date(2026, *last)), each


@pytest.mark.parametrize("name", ["2026", "2026 Q4", "2026-02-30", "2031-01-01", "261105", "05.11"])
def test_other_numbers_date_nothing(name):
    assert period_of(f"hinnad {name}", datetime.date(2026, 12, 29)) is None


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "dates",
    [
        ("2025-03-01", "2025-12-28"),
        ("2025-03", "2025-12"),
        ("2025-12", "2025-12-28"),
        ("05-11-2025", "2025-08-01"),
        ("28-11-2025", "13-12-2025"),
    ],
)
def test_the_version_with_the_later_name_holds_in_any_order(dates, step):
    versions = zip(dates, (table(range(9), 10), table(range(1, 10), 14)), strict=True)
    for day, content in list(versions)[::step]:
        assert "by its name" in load(f"hulgi-{day}.csv", content)
    offers = rows("offers")
    assert [o["price"] for o in offers if o["state"] == "current"] == [14] * 9
    assert [o["name"] for o in offers if o["state"] == "gone"] == ["Toode 0"]


def test_a_given_date_wins_over_the_name():
    assert "by its name" not in load("a-2025-03-01.csv", table([1]), "--date", "2025-06-02 12:00")
    assert [o["last_seen"].month for o in rows("offers")] == [6]


@pytest.mark.parametrize(
    ("first", "second", "holds"),
    [
        ("marraskuu", "joulukuu", True),
        ("joulukuu", "marraskuu", False),
        ("detsember", "jaanuar", True),
        ("jaanuar", "veebruar", True),
        ("2026-12-28", "märts", False),
        ("2027-01", "2026-12", False),
        ("2026-12", "2026-12-28", True),
        ("28-11-2026", "05-12-2026", True),
    ],
)
def test_a_vague_name_holds_only_if_no_version_is_later(store, first, second, holds):
    now = datetime.datetime(2026, 12, 29, 12, tzinfo=datetime.UTC)
    held_at = time_by_name(f"a {first}", [], store.calendar, now)
    time = time_by_name(f"a {second}", [Version(f"a {first}", now, held_at)], store.calendar, now)
    assert (time >= held_at) == holds


def test_a_dated_name_follows_a_file_that_format_1_dated_by_its_import(store):
    load("a.csv", table([1], 10))
    (path,) = store.imports.glob("*.json")
    import_id = json.loads(path.read_text())["import_id"]
    path.write_text(json.dumps({"file": "a-2025-01-01.csv", "import_id": import_id, "done": True}))
    load("a-2025-01-02.csv", table([1], 14))
    assert shops() == {("a", 14)}
