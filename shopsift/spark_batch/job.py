"""The nightly job: from observations to offers, their matches, product ids, and products."""

from functools import partial

from shopsift.errors import StoreError
from shopsift.records import as_row, now
from shopsift.spark_batch.counts import count_id_changes, count_offers, count_products
from shopsift.spark_batch.engines.operations import SIZES, Flow, Sizes
from shopsift.spark_batch.engines.protocol import Engine
from shopsift.spark_batch.matching.previous_run import config_digest, match_or_reuse
from shopsift.spark_batch.matching.tasks import Matching
from shopsift.spark_batch.options import Options
from shopsift.spark_batch.revision import revise
from shopsift.spark_batch.steps import product_ids, products, removed_offers
from shopsift.spark_batch.steps.latest_offers import read_offers
from shopsift.spark_batch.steps.related_products import related_products
from shopsift.spark_batch.steps.states import survey, with_states
from shopsift.store.applied_decisions import changes_since, note_obeyed
from shopsift.store.folder import Store
from shopsift.store.migration import migrate
from shopsift.store.model_files import read_model
from shopsift.store.offer_states import Today
from shopsift.store.own_shop import own_shop
from shopsift.store.removals import Removals, read_removals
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
    counts = _run_beside_removals(store, engine, options, full=full)
    if counts["unlisted"] > counts["retired"]:
        again = _run_beside_removals(store, engine, options, full=False)
        counts |= {name: again[name] for name in ("products", "in_several_shops", "possible")}
        counts |= {name: counts[name] + again[name] for name in ("merged", "split")}
    return counts


def _run_beside_removals(
    store: Store, engine: Engine, options: Options, *, full: bool
) -> dict[str, int]:
    """Run the job, and again if it fails because something was removed or restored meanwhile."""
    while True:
        last, stamp = latest_run(store), read_removals(store).stamp
        try:
            counts = run_job(store, engine, options, full=full)
        except StoreError:
            run = latest_run(store)
            is_revised = run and run != last and run.manifest().get("is_revision")
            if not is_revised and read_removals(store).stamp == stamp:
                raise
        else:
            # A removal may have come when there was no run to revise.
            revise(store, engine)
            return counts


def run_job(
    store: Store, engine: Engine, options: Options, *, full: bool = False, sizes: Sizes = SIZES
) -> dict[str, int]:
    """Write a new run, and return its counts.

    With `full`, everything is read and matched again, and only product ids are taken from the last
    run.
    """
    migrate(store)
    started, today = now(), Today.of(store.calendar, [own_shop(store)])
    last = _last_run(store, removals := read_removals(store), full)
    # The input is fixed here, and what crawlers commit later is for the next run.
    segments = committed(store)
    before = last.manifest() if last else {}
    number = before.get("number", 0) + 1
    events = DecisionLog(store).events()
    decisions, review = decisions_of(events), changes_since(last, events)
    matching = Matching(options, read_model(options.model), decisions)
    digest = config_digest(matching)
    is_same_config = before.get("recipe") == digest
    is_outdated = bool(last and last.outdated(removals))
    reads_all = full or is_outdated or not (last and last.can_be_continued(today.cutoff))
    with new_run(store) as run:
        flow = Flow(engine, sizes)
        offers = flow.keep(read_offers(flow, segments, last, today.cutoff, full=reads_all))
        ids = None
        if last and (removals.all or last.files("removed_offers")):
            flow = flow.sized(before["counts"]["offers"])
            ids = removed_offers.every_id(flow, last)
            offers = flow.keep(removed_offers.with_former_ids(flow, offers, ids))
        found = survey(flow, offers, today)
        offers = with_states(flow, offers, today, found)
        counts = count_offers(flow, offers) | {"new_recipe": int(bool(last) and not is_same_config)}
        flow = flow.sized(counts["offers"])
        is_rematched = full or is_outdated or before.get("is_revision")
        reusable = last if is_same_config and not is_rematched else None
        matched, changed, rematched, drift = match_or_reuse(
            flow, matching, offers, counts, reusable, review
        )
        counts |= {"changed": changed, "matched": rematched, "decisions": len(standing(events))}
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
        if ids and removals.all:
            removed = removed_offers.left_out(flow, ids, offers)
            tables["removed_offers"] = removed_offers.following_merges(flow, removed, changes)
        files = {name: engine.write(its, run.folder / name) for name, its in tables.items() if its}
        note_obeyed(run, events)
        written = [run.folder / "products" / name for name in files["products"]]
        counts |= count_products(flow, written, relations) | count_id_changes(flow, changes)
        due = [found.next_due and as_text(found.next_due), not reads_all and before["next_due"]]
        manifest = {
            "started_at": as_text(started),
            "number": number,
            "cutoff": as_text(today.cutoff),
            "next_due": min(filter(None, due), default=None),
            "options": as_row(options) | {"model": options.model and str(options.model.absolute())},
            "recipe": digest,
            "drift": drift,
            "removed": removals.digests,
            "counts": counts,
            "files": files,
            "segments": [segment.name for segment in segments],
        }
        run.succeed(store, last, manifest)
    return counts


def _last_run(store: Store, removals: Removals, full: bool) -> Run | None:
    """Return the latest run, if any, and raise `StoreError` if the job cannot go on from it.

    Product ids cannot be worked out again, so damage to them is reported before hours of work.
    """
    last = latest_run(store)
    if last and (damage := last.damage(["offers", "id_changes"])):
        raise StoreError(f"{damage}; restore it, or delete {last.folder} and lose its new ids")
    is_continued = last and not full and not last.outdated(removals)
    if last and is_continued and (gone := lost(store, last.manifest()["segments"])):
        raise StoreError(
            f"{gone[0].marker} is gone: see `shopsift check`, or go on without it with --full"
        )
    return last
