"""When a table's sale price holds, and what it is with VAT."""

from datetime import UTC, datetime

import pytest

from tests.feed_support import read

TIME = datetime(2026, 3, 10, 12, tzinfo=UTC)
PAST, NOW, FUTURE = "01.01.2026;31.01.2026", "01.03.2026;10.03.2026", "11.03.2026;31.03.2026"


def prices(table):
    return [price for (price,) in read(table, "price", time=TIME)]


@pytest.mark.parametrize(
    ("heading", "no", "yes"),
    [
        ("On Sale", "No", "Yes"),
        ("is_on_sale", "0", "1"),
        ("Soodustus aktiivne", "VÄÄR", "TÕENE"),
        ("Акция", "нет", "да"),
        ("Sale price enabled", "false", ""),
        ("Angebot aktiv", "nein", "ja"),
    ],
)
def test_a_sale_that_is_switched_off_is_not_taken(heading, no, yes):
    table = f"Name;Price;Sale price;{heading}\nKann;10;5;{no}\nPann;10;5;{yes}\n"
    assert prices(table) == ["10.00", "5.00"]


def test_only_a_switch_switches_a_sale_off():
    assert prices([{"name": "Kann", "price": 10, "discount": {"price": 5, "active": False}}]) == [
        "10.00"
    ]
    assert prices("Name;Price;Sale price;Discount\nKann;10;5;0\n") == ["5.00"]
    assert prices("Name;Cost price;Sale price;On sale\nKann;3;5;no\n") == ["5.00"]
    assert prices("Name;Price;Sale price;Best before\nKann;10;5;01.01.2020\n") == ["5.00"]


@pytest.mark.parametrize(
    "headings",
    [
        "Algus;Lõpp",
        "Kampaania algus;Kampaania lõpp",
        "Hind kehtib alates;Hind kehtib kuni",
        "Valid from;Valid to",
        "Sale starts;Sale expires",
        "Акция с;Акция по",
        "Действует с;Действует до",
        "gültig von;gültig bis",
        "Akcija no;Akcija līdz",
        "Tarjous alkaa;Tarjous päättyy",
    ],
)
def test_the_dates_beside_a_sale_price_are_its_own(headings):
    rows = "".join(f"Kann;10;5;{dates}\n" for dates in (PAST, NOW, FUTURE, ";"))
    assert prices(f"Name;Price;Sale price;{headings}\n{rows}") == ["10.00", "5.00", "10.00", "5.00"]


@pytest.mark.parametrize(
    ("period", "price"),
    [
        ("до 09.03.2026", "10.00"),
        ("kuni 10.03.2026", "5.00"),
        ("alates 01.03.2026", "5.00"),
        ("с 11.03.2026 по 31.03.2026", "10.00"),
        ("2026-03-10T0:00-23:59/2026-03-10T0:00-23:59", "5.00"),
        ("2026-03-01T0:00+02:00/2026-03-10T9:00+02:00", "10.00"),
    ],
)
def test_a_period_in_one_cell(period, price):
    assert prices(f"Nimetus;Hind;Soodushind;Kehtivus\nKann;10;5;{period}\n") == [price]


@pytest.mark.parametrize(
    ("headings", "cells", "wanted"),
    [
        ("Hind km-ta;Soodushind km-ga", "10;6,20", ("6.20", "12.40", "5.00")),
        ("Hind km-ga;Soodushind km-ta", "12,40;5", ("6.20", "12.40", "5.00")),
        ("Hind km-ta;Hind km-ga;Soodushind km-ta", "10;10,90;5", ("5.45", "10.90", "5.00")),
        ("Hind km-ta;Hind km-ga;Soodushind", "10;12,40;6,20", ("6.20", "12.40", "5.00")),
        ("Hind km-ga;Soodushind km-ta", "12,40;11", ("12.40", None, None)),
    ],
)
def test_a_sale_price_may_differ_from_the_price_in_vat(headings, cells, wanted):
    table = f"Nimetus;{headings}\nKann;{cells}\n"
    assert read(table, "price", "regular_price", "net_price", shop="a.ee") == [wanted]


@pytest.mark.parametrize("heading", ["Sale", "Kampaania", "Акция"])
@pytest.mark.parametrize(
    ("cell", "price"), [("59,90", "59.90"), ("50", "80.00"), ("7,50", "80.00")]
)
def test_a_column_headed_sale_has_prices_unless_it_may_have_discounts(heading, cell, price):
    assert prices(f"Name;Price;{heading}\nKann;80;{cell}\n") == [price]
