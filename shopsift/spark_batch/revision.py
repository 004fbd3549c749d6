"""Revising the last run after a removal or a restoration, without matching anything.

The revision is a run like any other, so every reader sees the change at once. The offers of the
shops concerned are read anew, and each keeps its product. The next job matches all offers again.
"""

from collections.abc import Collection
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.errors import BusyError
from shopsift.spark_batch.counts import count_offers, count_products
from shopsift.spark_batch.engines.arrow_columns import (
    Column,
    converted,
    flags,
    looked_up,
    whole,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset, Engine
from shopsift.spark_batch.steps import removed_offers
from shopsift.spark_batch.steps.latest_offers import TRACKED, Change, read_offers
from shopsift.spark_batch.steps.products import products_of
from shopsift.spark_batch.steps.related_products import related_products
from shopsift.spark_batch.steps.states import survey, with_states
from shopsift.store.applied_decisions import obeyed
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import listing, read_json, write_json
from shopsift.store.offer_states import Today
from shopsift.store.own_shop import own_shop
from shopsift.store.removals import Removals, read_removals
from shopsift.store.runs import Run, latest_run, new_run
from shopsift.store.schemas import (
    ID_CHANGES,
    MATCHES,
    PRODUCTS,
    RELATED_OFFERS,
    RUN_OFFERS,
    TEXT,
    TIME,
)
from shopsift.store.segments.segment_files import committed
from shopsift.text import as_text

_WITH_CONFIDENCE = RUN_OFFERS.append(MATCHES.field("confidence"))
# In each of these, the other columns say nothing without the offer that the first names.
_ENDS = [("matched_to", "reasons"), ("rival", "rival_confidence", "refusal")]


def revise(store: Store, engine: Engine, *, purged: Collection[str] = ()) -> None:
    """Commit a revision of the last run, unless that has the store's removals already.

    Rows have been purged from the folders in `purged`, and the revision keeps nothing of them.
    """
    while last := latest_run(store):
        removals = read_removals(store)
        if not (folders := last.outdated(removals).union(purged)):
            return
        try:
            with new_run(store) as run:
                manifest = _write(store, Flow(engine), last, run, removals, folders, purged)
                run.succeed(store, last, manifest)
        except BusyError:
            continue  # A job has ended meanwhile, so it is that one's run that needs revising.
        purged = ()


def _write(
    store: Store,
    flow: Flow,
    last: Run,
    run: Run,
    removals: Removals,
    folders: set[str],
    purged: Collection[str],
) -> dict[str, Any]:
    """Write the revision's tables, and return its manifest."""
    today, before = Today.of(store.calendar, [own_shop(store)]), last.manifest()
    segments, flow = committed(store), flow.sized(before["counts"].get("offers", 0))
    if not last.can_be_continued(today.cutoff):
        folders |= {name.partition("/")[0] for name in before["segments"]}
        before["next_due"] = None
    ids, engine = removed_offers.every_id(flow, last), flow.engine
    inputs = [
        flow.map(engine.read(last.files("offers"), RUN_OFFERS), partial(_kept, folders), TRACKED),
        read_offers(
            flow, [s for s in segments if s.folder in folders], None, today.cutoff, full=True
        ),
    ]
    offers = removed_offers.with_former_ids(flow, flow.union(*inputs, by="offer_id"), ids)
    offers = flow.keep(flow.map(offers, _identified))
    found = survey(flow, offers, today)
    offers = flow.keep(with_states(flow, offers, today, found))
    removed = flow.keep(removed_offers.left_out(flow, ids, offers))
    removed_ids = whole(engine.collect(flow.select(removed, "offer_id"))["offer_id"])
    # These are as the last job wrote them, so that a restoration brings back what was left out.
    matches, relations = (
        engine.read(last.files(f"unrevised_{name}") or last.files(name), schema)
        for name, schema in (("matches", MATCHES), ("relations", RELATED_OFFERS))
    )
    related = related_products(flow, relations, offers, obeyed(last))
    rated = flow.by("offer_id", [offers, ids], _with_confidence, _WITH_CONFIDENCE)
    tables: dict[str, Dataset] = {
        "offers": flow.select(offers, *RUN_OFFERS.names),
        "products": flow.by(
            "product_id", [rated], partial(products_of, found.currencies), PRODUCTS
        ),
        "id_changes": engine.read(last.files("id_changes"), ID_CHANGES),
        "matches": flow.map(matches, partial(_without, removed_ids)),
        "relations": related,
        "removed_offers": flow.map(removed, partial(_outside, set(purged) - {*removals.by_folder})),
    }
    if not purged:
        tables |= {"unrevised_matches": matches, "unrevised_relations": relations}
    files = {name: engine.write(its, run.folder / name) for name, its in tables.items()}
    for path in listing(last.folder, "*.json"):
        if path != last.manifest_path:
            write_json(run.folder / path.name, read_json(path))
    written = [run.folder / "products" / name for name in files["products"]]
    due = [found.next_due and as_text(found.next_due), before["next_due"]]
    return before | {
        "is_revision": True,
        "removed": removals.digests,
        "cutoff": as_text(today.cutoff),
        "next_due": min(filter(None, due), default=None),
        "counts": before["counts"]
        | count_offers(flow, offers)
        | count_products(flow, written, related),
        "files": files,
        # These shops' segments count as unread, since they may have offers that no job has seen.
        "segments": [name for name in before["segments"] if name.partition("/")[0] not in folders],
    }


def _outside(folders: set[str], rows: pa.Table) -> pa.Table:
    is_inside = pc.is_in(converted(rows["shop"], file_name), pa.array(folders, TEXT))
    return rows.filter(~flags(is_inside))


def _kept(folders: set[str], offers: pa.Table) -> pa.Table:
    offers = _outside(folders, offers)
    change = pa.repeat(pa.scalar(Change.NONE.value, pa.int8()), len(offers))
    due_at = pa.nulls(len(offers), TIME)
    return with_columns(offers, TRACKED, change=change, due_at=due_at, old_price=offers["price"])


def _identified(offers: pa.Table) -> pa.Table:
    return offers.filter(offers["product_id"].is_valid())


def _with_confidence(offers: pa.Table, ids: pa.Table) -> pa.Table:
    confidence = looked_up(offers["offer_id"], ids, "offer_id")["confidence"]
    return with_columns(offers, _WITH_CONFIDENCE, confidence=confidence)


def _without(removed: pa.Array, matches: pa.Table) -> pa.Table:
    """Return the matches without the removed offers' rows, and without any mention of them."""
    matches = matches.filter(~flags(pc.is_in(matches["offer_id"], removed)))
    cleared: dict[str, Column] = {}
    for names in _ENDS:
        is_removed = pc.is_in(matches[names[0]], removed)
        cleared |= {name: pc.if_else(is_removed, None, matches[name]) for name in names}
    return with_columns(matches, MATCHES, **cleared)
