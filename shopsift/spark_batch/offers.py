"""The job's first steps: from observations to offers, and from offers to records."""

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.record import NEEDED_FIELDS, clean_record, listings_of
from shopsift.spark_batch.tables import LISTINGS, RECORDS, table_of
from shopsift.store.schemas import OFFERS

# Offers before they have products.
UNMATCHED = OFFERS.remove(OFFERS.get_field_index("product_id"))


def latest_offers(observations: pa.Table) -> pa.Table:
    """Each offer as it was last seen. All of an offer's observations must be in the table."""
    ordered = observations.sort_by(
        [("observed_at", "ascending"), ("crawl_id", "ascending"), ("revision", "ascending")]
    )
    numbered = ordered.append_column("row", pa.arange(0, len(ordered)))
    spans = numbered.group_by("offer_id").aggregate([("row", "max"), ("observed_at", "min")])
    spans = spans.sort_by("offer_id")
    latest = ordered.take(spans["row_max"])
    latest = latest.append_column("first_seen", spans["observed_at_min"])
    return latest.append_column("last_seen", latest["observed_at"]).select(UNMATCHED.names)


def valid_records(needs_details: bool, offers: pa.Table) -> pa.Table:
    rows = offers.select(NEEDED_FIELDS).to_pylist()
    records = (clean_record(row, needs_details=needs_details) for row in rows)
    return table_of(filter(None, records), RECORDS)


def translated_records(offers: pa.Table) -> pa.Table:
    """A record for each of an offer's names in other languages."""
    translated = offers.filter(pc.list_value_length(pc.field("other_names")) > 0)
    records = (
        clean_record(row | {"name": name}, needs_details=False)
        for row in translated.to_pylist()
        for name in row["other_names"]
    )
    return table_of(filter(None, records), RECORDS)


def listings(offers: pa.Table) -> pa.Table:
    rows = offers.select([*NEEDED_FIELDS, "other_names"]).to_pylist()
    return table_of((listing for row in rows for listing in listings_of(row)), LISTINGS)
