from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from shopsift import ShopsiftError, open_store
from tests.support import dedup, offer, record_night, shopsift


def test_its_tables_are_those_that_export_writes(store):
    record_night(store, offer("Kann", "9.90"), offer("Tass"))
    record_night(store, offer("Kann", "8.90"))
    dedup(store)
    reader = open_store(store.root)
    for name in ("offers", "products", "prices"):
        shopsift("export", name, "-o", "table.parquet")
        assert getattr(reader, name)().to_pylist() == pq.read_table("table.parquet").to_pylist()
    seen = reader.prices(seen_only=True).to_pylist()
    assert [row["price"] for row in seen if row["name"] == "Kann"] == [
        Decimal("9.9"),
        Decimal("8.9"),
    ]
    with reader.batches("pages") as batches:
        assert sum(map(len, batches)) == 2


def test_what_is_missing_is_named(store):
    with pytest.raises(ShopsiftError, match="there is no store at elsewhere"):
        open_store("elsewhere")
    assert not Path("elsewhere").exists()
    assert len(open_store().offers()) == 0
    with pytest.raises(ShopsiftError, match="run `shopsift dedup` first"):
        open_store().products()
    with pytest.raises(ShopsiftError, match="there is no table 'hinnad'"):
        open_store().batches("hinnad")
