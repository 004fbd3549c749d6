"""Which of one's own price lists holds."""

import pytest

from tests.mornings import MINE, command, report_rows
from tests.support import dedup

OLD = {"Rukkileib": "0.95", "Piim": "1.10", "Kohv": "5.00", "Tee": "2.00", "Sool": "0.50"}
NEW = {"Rukkileib": "1.05", "Piim": "1.10", "Mesi": "8.00"}
GARDEN = {"Reha": "9.00", "Labidas": "12.00", "Kastekann": "6.00"}


@pytest.fixture
def load(store, tmp_path):
    def load(name, prices, code="A"):
        lines = [f"{code}-{article};{article};{price}" for article, price in prices.items()]
        (tmp_path / name).write_text("\n".join(["Kood;Nimetus;Hind", *lines]))
        command("import", tmp_path / name, "--shop", MINE)

    load("hinnakiri.csv", OLD)
    dedup(store)
    return load


def my_prices():
    return sorted((row["name"], row["my_price"]) for row in report_rows())


@pytest.mark.parametrize(("is_chosen", "code"), [(True, "A"), (False, "B")])
def test_a_list_of_another_name_replaces_the_own_list_until_it_is_removed(load, is_chosen, code):
    if is_chosen:
        my_prices()
    load("uued.csv", NEW, code)
    assert my_prices() == sorted(NEW.items())
    command("remove", "--import", "uued.csv")
    assert my_prices() == sorted(OLD.items())


def test_an_own_list_that_names_no_shop_does_not_become_a_rival(load, tmp_path):
    my_prices()
    text = (tmp_path / "hinnakiri.csv").read_text().replace("0.95", "0.99")
    for name in ("uued.csv", "hinnakiri (1).csv"):
        (tmp_path / name).write_text(text)
    assert "like those of your shop" in command("import", tmp_path / "uued.csv", expect=1).stderr
    command("import", tmp_path / "hinnakiri (1).csv")
    assert ("Rukkileib", "0.99") in my_prices()


def test_a_correction_and_another_range_replace_nothing(load):
    my_prices()
    load("parandus.csv", {"Tee": "2.20", "Kohv": "5.50"})
    load("parandus2.csv", {"Tee": "2.30"})
    load("aed.csv", GARDEN)
    assert my_prices() == sorted((OLD | GARDEN | {"Tee": "2.30", "Kohv": "5.50"}).items())
    load("uued.csv", NEW)
    assert my_prices() == sorted((NEW | GARDEN).items())
