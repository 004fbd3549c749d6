"""Writes nights of observations and absences straight into a store's segments."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from shopsift.records import LIST_SOURCE, PAGES_SOURCE, Absence, Verdict
from shopsift.store.previous_offers import previous_offers
from shopsift.store.segments.segment_files import Segment
from shopsift.store.verdicts import write_verdict

FIRST_DAY = datetime(2026, 1, 1, 12, tzinfo=UTC)


def crawl(store, day, names, *, imported=False, whole=True, **fields):
    """Store a crawl or an import of each shop. A key of `names` is "shop/id", and the SKU too."""
    time, source = FIRST_DAY + timedelta(days=day), LIST_SOURCE if imported else PAGES_SOURCE
    crawl_id = f"{time:%Y%m%dT%H%M%S%f}Z-{imported:06}"
    for shop in {key.split("/")[0] for key in names}:
        when = {"shop": shop, "source": source, "observed_at": time, "crawl_id": crawl_id}
        seen = {"revision": 0, "price": Decimal(day + 20), "page_url": None if imported else "/"}
        found = [
            {"offer_id": key, "url": key, "sku": key, "name": name, **when, **seen, **fields}
            for key, name in names.items()
            if key.startswith(f"{shop}/")
        ]
        absences = [
            {"offer_id": row["offer_id"], "reason": Absence.NOT_LISTED, **when}
            for batch in previous_offers(store, shop, source, time)
            for row in batch.to_pylist()
            if whole and not row["is_shared"] and row["offer_id"] not in names
        ]
        tables = {"observations": found} | ({"absences": absences} if absences else {})
        Segment(store, f"{shop}/{crawl_id}-00001").commit(tables, 0)
        if not imported:
            write_verdict(store, crawl_id, Verdict(shop=shop, complete=whole, offers=len(found)))
