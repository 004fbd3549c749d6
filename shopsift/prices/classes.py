"""Gives offers the user's own classes, by a table of products or of shops' categories."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

import pyarrow as pa

from shopsift.catalogue.product_redirects import current_ids
from shopsift.importers.class_tables import KEYS, ClassKey, folded
from shopsift.store.runs import Run
from shopsift.store.scratch_database import BATCH_ROWS, Database

_OFFERS = """
    SELECT offer_id, key AS product_id, gtin, url, sku, offer_name AS name,
        name AS product_name, own_category AS category, shop
    FROM named"""
_STEP = " > "


def classify(
    database: Database, run: Run | None, table: Mapping[ClassKey, str]
) -> tuple[pa.Table, list[ClassKey]]:
    """Return the `class` of each `offer_id` in `named` that has one, and the keys that fit none.

    A row that names an offer holds for the other offers of its product too, and comes before the
    rows of categories. An offer that no row fits has the class that its product's others agree on.
    """
    rows = _Rows(run, table)
    found: list[tuple[str, str, str | None, str | None]] = []
    by_name, by_category = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for batch in database.connection.sql(_OFFERS).to_arrow_reader(BATCH_ROWS):
        for offer in batch.to_pylist():
            named, filed = rows.naming(offer), rows.of_category(offer["shop"], offer["category"])
            found.append((offer["offer_id"], offer["product_id"], named, filed))
            for classes, name in ((by_name, named), (by_category, filed)):
                if name:
                    classes[offer["product_id"]].add(name)

    def agreed(classes: set[str] | None) -> str | None:
        return min(classes) if classes and len(classes) == 1 else None

    names = [
        named or agreed(by_name.get(product)) or filed or agreed(by_category.get(product))
        for _, product, named, filed in found
    ]
    columns = {"offer_id": [offer_id for offer_id, *_ in found], "class": names}
    schema = pa.schema(dict.fromkeys(columns, pa.string()))
    return pa.table(columns, schema).drop_null(), list(rows.unused)


class _Rows:
    """Looks up the table's rows, and notes which of them have fitted no offer."""

    def __init__(self, run: Run | None, table: Mapping[ClassKey, str]) -> None:
        ids = [key.value for key in table if key.field == "product_id"]
        today = dict(zip(ids, current_ids(run, ids), strict=True))
        self._classes = {
            key._replace(value=today[key.value]) if key.field == "product_id" else key: name
            for key, name in table.items()
        }
        self.unused = dict.fromkeys(self._classes)
        used = {key.field for key in table}
        self._columns = [(field, field) for field in KEYS if field in used - {"category"}]
        self._columns += [("name", "product_name")] * ("name" in used)
        self.of_category = cache(self._of_category)

    def naming(self, offer: dict[str, str]) -> str | None:
        values = ((field, offer[column]) for field, column in self._columns)
        return self._first(offer["shop"], ((f, folded(value)) for f, value in values if value))

    def _of_category(self, shop: str, category: str | None) -> str | None:
        """Return the class of the deepest, and then the longest, part of a category's path."""
        steps = folded(category or "").split(_STEP)
        spans = (steps[start:end] for end in range(len(steps), 0, -1) for start in range(end))
        return self._first(shop, (("category", _STEP.join(span)) for span in spans))

    def _first(self, shop: str, values: Iterator[tuple[str, str]]) -> str | None:
        keys = (ClassKey(f, its, value) for f, value in values for its in (folded(shop), None))
        fitting = [key for key in keys if key in self._classes]
        for key in fitting:
            self.unused.pop(key, None)
        return self._classes[fitting[0]] if fitting else None
