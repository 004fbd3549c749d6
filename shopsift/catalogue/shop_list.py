"""A row for each of the store's shops, with its sources, offers and last verdict."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from shopsift.catalogue.current_offers import offers_query
from shopsift.store.folder import Store
from shopsift.store.offer_states import State
from shopsift.store.removals import read_removals
from shopsift.store.runs import latest_run
from shopsift.store.scratch_database import scratch_database
from shopsift.store.shop_addresses import crawlable_shops
from shopsift.store.shop_names import shop_names
from shopsift.store.verdicts import last_verdicts

_TOTALS = f"""
    SELECT shop, list(DISTINCT source ORDER BY source), count(*) FILTER (state != '{State.GONE}'),
        max(epoch_ms(last_seen))
    FROM ({{offers}}) GROUP BY shop"""


@dataclass
class ShopRow:
    shop: str
    sources: list[str] = field(default_factory=list)
    # This counts the offers that are not gone.
    offers: int = 0
    last_seen: datetime | None = None
    # A shop without addresses has only been imported. No address or option shows a secret.
    addresses: list[str] = field(default_factory=list)
    is_selective: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    verdict: dict[str, Any] | None = None
    removed_at: datetime | None = None


def list_shops(store: Store, *, removed: bool = False) -> list[ShopRow]:
    """Return the shops by name, or else only the names and times of those that can be restored."""
    if removed:
        removals = (each for each in read_removals(store).all if not each.is_final)
        times = {each.shop: each.removed_at for each in removals if each.shop}
        return [ShopRow(shop, removed_at=times[shop]) for shop in sorted(times, key=str.casefold)]
    verdicts = last_verdicts(store)
    rows = {shop: ShopRow(shop, verdict=verdicts.get(shop)) for shop in shop_names(store)}
    for shop, record in crawlable_shops(store).items():
        row = rows.setdefault(shop, ShopRow(shop))
        row.addresses, row.options = record.addresses, record.options
        row.is_selective = record.is_selective
    with scratch_database("offers") as database:
        offers = offers_query(database, store, latest_run(store), ["shop"])
        totals = database.connection.sql(_TOTALS.format(offers=offers)).fetchall()
    for shop, sources, count, milliseconds in totals:
        row = rows.setdefault(shop, ShopRow(shop))
        row.sources, row.offers = list(filter(None, sources)), count
        row.last_seen = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return list(rows.values())
