"""The nightly job: from observations to offers, their matches, product ids, and products."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.record import Relation
from shopsift.errors import StoreError
from shopsift.records import as_row, now
from shopsift.spark_batch.engines.arrow_columns import flags
from shopsift.spark_batch.engines.operations import SIZES, Flow, Sizes
from shopsift.spark_batch.engines.protocol import Dataset, Engine
from shopsift.spark_batch.matching.previous_run import config_digest, match_or_reuse
from shopsift.spark_batch.matching.tasks import Matching
from shopsift.spark_batch.options import Options
from shopsift.spark_batch.steps import product_ids, products
from shopsift.spark_batch.steps.latest_offers import Change, read_offers
from shopsift.spark_batch.steps.related_products import related_products
from shopsift.spark_batch.steps.states import survey, with_states
from shopsift.store.applied_decisions import changes_since, note_obeyed
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath
from shopsift.store.migration import migrate
from shopsift.store.model_files import read_model
from shopsift.store.offer_states import Today
from shopsift.store.review_decisions import DecisionLog, decisions_of, standing
from shopsift.store.runs import Run, latest_run, new_run
from shopsift.store.schemas import ID_CHANGES, PRODUCTS, RUN_OFFERS
from shopsift.store.segments.segment_files import committed, lost
from shopsift.text import as_text


def run_night(
    store: Store, engine: Engine, options: Options, *, full: bool = False
) -> dict[str, int]:
    """Run the job, twice if need be, and return its counts.

    An offer is matched once even if it left its shop before any run saw it. It may then block the
    listing that took its place, and only a second run can retire it.
    """
    counts = run_job(store, engine, options, full=full)
    if counts["unlisted"] > counts["retired"]:
        again = run_job(store, engine, options)
        counts |= {name: again[name] for name in ("products", "in_several_shops", "possible")}
        counts |= {name: counts[name] + again[name] for name in ("merged", "split")}
    return counts


def run_job(
    store: Store, engine: Engine, options: Options, *, full: bool = False, sizes: Sizes = SIZES
) -> dict[str, int]:
    """Write a new run, and return its counts.

    With `full`, everything is read and matched again, and only product ids are taken from the last
    run.
    """
    migrate(store)
    started, today, last = now(), Today.of(store.calendar), _last_run(store, full)
    # The input is fixed here, and what crawlers commit later is for the next run.
    segments = committed(store)
    before = last.manifest() if last else {}
    number = before.get("number", 0) + 1
    events = DecisionLog(store).events()
    decisions, review = decisions_of(events), changes_since(last, events)
    matching = Matching(options, read_model(options.model), decisions)
    digest = config_digest(matching)
    is_same_config = before.get("recipe") == digest
    reads_all = full or not (last and last.can_be_continued(today.cutoff))
    with new_run(store) as run:
        flow = Flow(engine, sizes)
        offers = flow.keep(read_offers(flow, segments, last, today.cutoff, full=reads_all))
        found = survey(flow, offers, today)
        offers = with_states(flow, offers, today, found)
        counts = _count_offers(flow, offers) | {
            "new_recipe": int(bool(last) and not is_same_config)
        }
        flow = flow.sized(counts["offers"])
        reusable = last if is_same_config and not full else None
        matched, rematched, drift = match_or_reuse(flow, matching, offers, counts, reusable, review)
        counts |= {"matched": rematched, "decisions": len(standing(events))}
        counts["invalid"] = counts["offers"] - counts["retired"] - matched.valid

        identified = product_ids.with_ids(
            flow, offers, matched.matches, number, counts["retired"] > 0, review.pointed_at
        )
        changes = flow.keep(
            flow.map(identified, partial(product_ids.id_changes, started), ID_CHANGES)
        )
        logged = engine.read(last.files("id_changes") if last else [], ID_CHANGES)
        relations = related_products(flow, matched.relations, identified, decisions)
        tables = {
            "offers": flow.select(identified, *RUN_OFFERS.names),
            "products": flow.map(
                identified, partial(products.products_of, found.currencies), PRODUCTS
            ),
            "id_changes": flow.union(changes, logged, by="product_id"),
            "matches": matched.matches,
            "relations": relations,
            "keys": matched.keys,
            "adaptation": matched.adaptation,
        }
        files = {name: engine.write(its, run.folder / name) for name, its in tables.items() if its}
        note_obeyed(run, events)
        written = [run.folder / "products" / name for name in files["products"]]
        counts |= _count_products(flow, written, changes)
        counts |= flow.totals(
            relations, possible=partial(_count_equal, "relation", Relation.POSSIBLE.value)
        )
        due = [found.next_due and as_text(found.next_due), not reads_all and before["next_due"]]
        manifest = {
            "started_at": as_text(started),
            "number": number,
            "cutoff": as_text(today.cutoff),
            "next_due": min(filter(None, due), default=None),
            "options": as_row(options) | {"model": options.model and str(options.model.absolute())},
            "recipe": digest,
            "drift": drift,
            "counts": counts,
            "files": files,
            "segments": [segment.name for segment in segments],
        }
        run.succeed(store, last, manifest)
    return counts


def _last_run(store: Store, full: bool) -> Run | None:
    """Return the latest run, if any, and raise `StoreError` if the job cannot go on from it.

    Product ids cannot be worked out again, so damage to them is reported before hours of work.
    """
    last = latest_run(store)
    if last and (damage := last.damage(["offers", "id_changes"])):
        raise StoreError(f"{damage}; restore it, or delete {last.folder} and lose its new ids")
    if last and not full and (gone := lost(store, last.manifest()["segments"])):
        raise StoreError(
            f"{gone[0].marker} is gone: see `shopsift check`, or go on without it with --full"
        )
    return last


def _count_offers(flow: Flow, offers: Dataset) -> dict[str, int]:
    return flow.totals(
        offers,
        offers=len,
        unlisted=partial(_count_equal, "has_left", True),
        retired=partial(_count_equal, "is_retired", True),
        changed=partial(_count_equal, "change", Change.CHANGED.value),
        repriced=partial(_count_equal, "change", Change.REPRICED.value),
    )


def _count_products(flow: Flow, files: list[StorePath], changes: Dataset) -> dict[str, int]:
    counts = flow.totals(
        flow.engine.read(files, pa.schema([PRODUCTS.field("shop_count")])),
        products=len,
        in_several_shops=lambda table: len(table) - _count_equal("shop_count", 1, table),
    )
    kinds = {kind: partial(_count_equal, "change", kind) for kind in ("merged", "split")}
    return counts | flow.totals(changes, **kinds)


def _count_equal(column: str, value: object, table: pa.Table) -> int:
    return int(flags(pc.equal(table[column], value)).sum())
