"""Whether rows that name no shop are one shop's list or many shops' offers."""

import pytest

import shopsift

KETTLE, REWORDED = "Veekeetja Aurik 1,7 l", "AURIK veekeetja 1.7L"


def products(*cells, **options):
    table = [dict(zip(("name", "price", "sku", "shop"), row, strict=False)) for row in cells]
    return len({row["product_id"] for row in shopsift.match_offers(table, **options)})


def test_rows_with_their_own_skus_are_one_shops_articles():
    cards = [("Kinkekaart", 20, "K20"), ("Kinkekaart", 25, "K25"), ("KINKEKAART", 50, "K50")]
    assert products(*cards, ("Kinkekaart", 20, "K20")) == 3


@pytest.mark.parametrize(
    "cells",
    [
        [(KETTLE, 24.9), (KETTLE, 22.9)],
        [(KETTLE, 24.9, "A1"), (REWORDED, 22.9, "77")],
        [(KETTLE, 24.9, "A1", None), (KETTLE, 22.9, "77", None), (KETTLE, 23.9, "5", "pood.ee")],
    ],
    ids=["no skus", "reworded", "a shop named"],
)
def test_other_rows_are_different_shops_offers(cells):
    assert products(*cells) == 1


def test_any_column_can_stand_for_the_shop():
    assert products((KETTLE, 24.9, "A1"), (KETTLE, 22.9, "77"), columns={"shop": "sku"}) == 1
