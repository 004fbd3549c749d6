"""A file's name gives its shop only without dates, and only if its offers agree."""

from pathlib import Path

import pytest

from shopsift.importers.lists.file_names import has_date, undated
from tests.importers.test_lists import run, table
from tests.support import rows

DATES = """2026-11; 2026_11_05; 20261105; 05.11.2026; 5.1.26; 11-2026; 202611; 261105; 05112026
    2026-11-05T10-30-00; 20261105_1030; 2026-11-05 10.30.00; 20261105103000; 1793836800; 05.11
    november; Nov 2026; 5 Nov 2026; Nov 5, 2026; November 5th; nov26; 2026-nov; 2026 Q4; week 45
    detsember 2026; 5. märts 2026; veebr; jaanuari; nädal 3; ноябрь 2026; от 5 мая 2026 г.; Дек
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
        load("a.csv", table([1], 10), "--shop", f"{prefix}2026-{month}")
    load(f"{prefix}2026-12.csv", table([1], 14))
    assert shops() == {(f"{prefix}2026-10", 10), (f"{prefix}2026-11", 14)}
