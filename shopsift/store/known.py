"""A shop's known offers, in the form that `identify` asks for them."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any

from shopsift.dedup.products.identity import Alias, Sighting
from shopsift.store.keys import KeyTable

_COLUMNS = ", ".join(Alias._fields)
# A code that a shop gives to everything must not make each look-up read everything.
_MOST_CANDIDATES = 50
_INDEXES = ("offer_id", "key", "sku, name, image", "gtin, name", "name, look")


class KnownOffers:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._sightings = KeyTable(database, "sightings")
        database.execute(f"CREATE TABLE IF NOT EXISTS aliases (offer_id, {_COLUMNS})")
        for number, columns in enumerate(_INDEXES):
            database.execute(f"CREATE INDEX IF NOT EXISTS aliases_{number} ON aliases ({columns})")

    def load(self, rows: Iterable[dict[str, Any]]) -> None:
        """Take in aliases as the store has them."""
        values = ", ".join(f":{name}" for name in ("offer_id", *Alias._fields))
        self._database.executemany(f"INSERT INTO aliases VALUES ({values})", rows)

    def add_alias(self, offer_id: str, alias: Alias) -> bool:
        """Return whether the offer had not been shown in this way before."""
        query = f"SELECT {_COLUMNS} FROM aliases WHERE offer_id = ?"
        if alias in self._database.execute(query, (offer_id,)).fetchall():
            return False
        self.load([{"offer_id": offer_id, **alias._asdict()}])
        return True

    def add_sighting(self, offer_id: str, sighting: Sighting) -> bool:
        """Return whether this crawl had not seen the offer yet."""
        return self._sightings.put(offer_id, json.dumps(sighting))

    def find(self, **equal: str) -> list[tuple[str, Alias]]:
        condition = " AND ".join(f"{name} = :{name}" for name in equal)
        # The key is the narrowest index, but SQLite cannot know that.
        index = "INDEXED BY aliases_1" if "key" in equal else ""
        query = f"SELECT rowid, * FROM aliases {index} WHERE {condition} LIMIT {_MOST_CANDIDATES}"
        rows = sorted(self._database.execute(query, equal), reverse=True)
        return [(row[1], Alias(*row[2:])) for row in rows]

    def in_this_crawl(self, offer_id: str) -> Sighting | None:
        if (text := self._sightings.get(offer_id)) is None:
            return None
        alias, price = json.loads(text)
        return Sighting(Alias(*alias), price)

    def has(self, offer_id: str) -> bool:
        query = "SELECT 1 FROM aliases WHERE offer_id = ? LIMIT 1"
        return self._database.execute(query, (offer_id,)).fetchone() is not None
