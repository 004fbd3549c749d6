import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from shopsift import Offer, ShopsiftError, match_offers
from tests.support import shopsift

ROWS = [
    {"shop": "a.ee", "name": "Philips veekeetja HD9350 1,7 l", "price": 39.9, "ean": None},
    {"shop": "a.ee", "name": "Paulig Classic 500 g", "price": 6.49, "ean": 6411300158102},
    {"shop": "b.ee", "name": None, "price": 1.0, "ean": None},
    {"shop": "b.ee", "name": "Veekeetja Philips HD9350, 1.7L", "price": None, "ean": None},
    {"shop": "b.ee", "name": "Кофе Paulig Classic 500г", "price": 5.99, "ean": 6411300158102},
    {"shop": "b.ee", "name": "Paulig Classic 250 g", "price": 3.49, "ean": None},
]
ADDED = ["product_id", "confidence", "reasons", "matched_to"]
ADDED += ["possible_match", "possible_confidence", "possible_reason"]


def groups(rows):
    found = {}
    for position, row in enumerate(rows):
        found.setdefault(row["product_id"], []).append(position)
    return sorted(found.values())


@pytest.mark.parametrize(
    ("make", "back"),
    [
        (list, list),
        (pa.Table.from_pylist, pa.Table.to_pylist),
        (pl.DataFrame, pl.DataFrame.to_dicts),
        (pd.DataFrame, lambda frame: pa.Table.from_pandas(frame).to_pylist()),
    ],
    ids=["dicts", "arrow", "polars", "pandas"],
)
def test_a_table_comes_back_as_its_own_kind_with_products(make, back):
    table = make(ROWS)
    result = match_offers(table)
    assert type(result) is type(table)
    assert back(table) == ROWS
    rows = back(result)
    assert [list(row) for row in rows] == [[*ROWS[0], *ADDED]] * len(ROWS)
    assert [{name: row[name] for name in ROWS[0]} for row in rows] == ROWS
    assert groups(rows) == [[0, 3], [1, 4], [2], [5]]
    assert [row["matched_to"] for row in rows] == [3, 4, None, 0, 1, None]
    assert rows[1]["confidence"] == 1
    assert rows[1]["reasons"] == "same barcode"
    assert (rows[2]["product_id"], rows[2]["reasons"]) == (None, "not matched: it has no name")
    assert list(Path().iterdir()) == []


def test_the_command_finds_the_same():
    with Path("offers.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ROWS[0])
        writer.writeheader()
        writer.writerows(row for row in ROWS if row["name"])
    shopsift("match", "offers.csv", "-o", "matched.json")
    written = json.loads(Path("matched.json").read_bytes())
    returned = match_offers([row for row in ROWS if row["name"]])
    for name in ("product_id", "confidence", "reasons"):
        assert [row[name] for row in returned] == [row[name] for row in written]


def test_a_frames_index_and_its_own_product_ids_are_kept():
    frame = pd.DataFrame(ROWS, index=list("zzyxwv")).assign(product_id=range(6))
    result = match_offers(frame)
    assert list(result.index) == list("zzyxwv")
    assert list(result["original_product_id"]) == list(range(6))
    assert result["product_id"].iloc[0] == result["product_id"].iloc[3]


def test_a_column_can_be_named():
    rows = [{"shop": row["shop"], "tekst": row["name"]} for row in ROWS]
    with pytest.raises(ShopsiftError, match=r'columns=\{"name": HEADING\} \(it has shop, tekst\)'):
        match_offers(rows)
    assert [0, 3] in groups(match_offers(rows, columns={"name": "tekst"}))


def test_an_empty_table_gains_the_columns():
    assert match_offers([]) == []
    assert list(match_offers(pd.DataFrame({"name": []})).columns) == ["name", *ADDED]


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("offers.csv", {}, "dicts or offers, not str"),
        (ROWS, {"columns": {"nimi": "name"}}, "'nimi' is not a field"),
        (ROWS, {"columns": {"price": "hind"}}, "no column hind"),
        (ROWS, {"currency": "raha"}, "no code such as EUR"),
        (["Kann"], {}, "this list holds a str"),
        (pd.Series(["Kann"]), {}, "not pandas.Series"),
        (pd.DataFrame([["Kann", 1, 2]], columns=["name", "price", "price"]), {}, "named 'price'"),
        (ROWS, {"columns": ["name"]}, "columns must map fields to headings"),
        (ROWS, {"model": "none.json"}, "cannot read the model none.json"),
    ],
)
def test_bad_input_is_named(table, options, cause):
    with pytest.raises(ShopsiftError, match=cause):
        match_offers(table, **options)


def test_the_cells_of_pandas_and_numpy_are_read_as_plain_values():
    rows = [row | {"images": np.array(["a.jpg", "b.jpg"]), "brand": pd.NA} for row in ROWS]
    assert groups(match_offers(rows)) == [[0, 3], [1, 4], [2], [5]]
    ids = list(match_offers(pd.DataFrame(rows))["product_id"])
    assert ids[0] == ids[3] != ids[1] == ids[4]


def test_extracted_offers_can_be_matched():
    offers = [
        Offer(url=f"https://{row['shop']}/{number}", name=row["name"])
        for number, row in enumerate(ROWS[::3])
    ]
    first, second = match_offers(offers)
    assert first["product_id"] == second["product_id"] is not None
    assert first["name"] == ROWS[0]["name"]
