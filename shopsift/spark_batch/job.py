"""The nightly job: observations -> offers -> matches -> ids -> products."""

from contextlib import AbstractContextManager
from functools import partial
from importlib.metadata import version
from types import ModuleType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from shopsift.errors import EngineError
from shopsift.records import as_row, as_text, now
from shopsift.spark_batch import ids, products
from shopsift.spark_batch.columns import flags
from shopsift.spark_batch.embedded import embedded_engine
from shopsift.spark_batch.engine import Dataset, Engine
from shopsift.spark_batch.flow import SIZES, Flow, Sizes
from shopsift.spark_batch.matching.changes import match_changes
from shopsift.spark_batch.matching.tasks import Matched, Matching
from shopsift.spark_batch.offers import Change, read_offers
from shopsift.spark_batch.options import Options
from shopsift.store.folder import Store
from shopsift.store.models import read_model
from shopsift.store.runs import Run, latest_run, new_run
from shopsift.store.schemas import ID_CHANGES, OFFERS, PRODUCTS, RUN_TABLES
from shopsift.store.segments import committed
from shopsift.store.verdicts import last_complete_crawls

# Once this share of the offers has changed since all were matched, all are matched again.
_MOST_DRIFT = 0.1


def check_master(master: str | None) -> None:
    """Refuse, without starting it, a Spark that could not run."""
    if master is not None:
        spark_module().check_master(master)


def open_engine(master: str | None) -> AbstractContextManager[Engine]:
    engine: AbstractContextManager[Engine]
    engine = embedded_engine() if master is None else spark_module().spark_engine(master)
    return engine


def spark_module() -> ModuleType:
    try:
        from shopsift.spark_batch import spark
    except ModuleNotFoundError as error:
        raise EngineError("this needs PySpark: install shopsift's extra `spark`") from error
    return spark


def run_job(
    store: Store, engine: Engine, options: Options, *, full: bool = False, sizes: Sizes = SIZES
) -> dict[str, int]:
    """Write a new run, and return its counts. With `full`, only ids are taken from the last."""
    started, last = now(), latest_run(store)
    if last:
        last.check(("offers", "id_changes") if full else RUN_TABLES)
    # Pinned here: what crawlers commit from now on is for the next run.
    # Verdicts first, so that a complete crawl's segments are all among these.
    crawled = last_complete_crawls(store)
    segments = committed(store)
    before = last.manifest() if last else {}
    night = before.get("night", bool(last)) + 1
    matching = Matching(options, read_model(options.model))
    recipe = _recipe(matching)
    with new_run(store) as run:
        flow = Flow(engine, sizes)
        offers = flow.keep(read_offers(flow, segments, last, full=full))
        counts = flow.totals(
            offers,
            offers=len,
            changed=partial(_equal, "change", Change.NEW_OR_ALTERED.value),
            repriced=partial(_equal, "change", Change.REPRICED.value),
        )
        flow = flow.sized(counts["offers"])
        usable = last if not full and before.get("recipe") == recipe else None
        matched, count, drift = _match(flow, matching, offers, counts, usable)
        counts |= {"matched": count, "invalid": counts["offers"] - matched.valid}

        identified = flow.keep(ids.with_ids(flow, offers, matched.matches, night))
        catalogue = flow.map(identified, partial(products.products_of, crawled), PRODUCTS)
        changes = flow.keep(flow.map(identified, partial(ids.id_changes, started), ID_CHANGES))
        results = {
            "offers": flow.select(identified, *OFFERS.names),
            "products": catalogue,
            "id_changes": flow.together(
                [changes, _read(engine, last, "id_changes")], _all_rows, ID_CHANGES
            ),
            **{name: each for name, each in matched._asdict().items() if isinstance(each, Dataset)},
        }
        files = {name: engine.write(each, run.folder / name) for name, each in results.items()}
        written = pa.schema([PRODUCTS.field("shop_count")])
        counts |= flow.totals(
            engine.read([run.folder / "products" / name for name in files["products"]], written),
            products=len,
            in_several_shops=lambda table: len(table) - _equal("shop_count", 1, table),
        )
        counts |= flow.totals(
            changes,
            merged=partial(_equal, "change", "merged"),
            split=partial(_equal, "change", "split"),
        )
        manifest = {
            "started_at": as_text(started),
            "night": night,
            "options": as_row(options) | {"model": options.model and str(options.model)},
            "recipe": recipe,
            "drift": drift,
            "counts": counts,
            "files": files,
            "segments": [segment.name for segment in segments],
        }
        run.succeed(store, last, manifest)
    return counts


def _recipe(matching: Matching) -> str:
    """A digest of all that decides matches, other than the offers."""
    options: dict[str, Any] = as_row(matching.options) | {"model": matching.model}
    return xxh3_64_hexdigest(repr((version("shopsift"), options)).encode())


def _match(
    flow: Flow, matching: Matching, offers: Dataset, counts: dict[str, int], last: Run | None
) -> tuple[Matched, int, int]:
    """With how many offers that took, and how many have changed since all were matched."""
    if last:
        manifest = last.manifest()
        drift = manifest["drift"] + counts["changed"]
        matches, valid = _read(flow.engine, last, "matches"), manifest["counts"]["offers"]
        kept = Matched(matches, valid - manifest["counts"]["invalid"])
        if "keys" in manifest["files"]:
            keys, adaptation = (_read(flow.engine, last, name) for name in ("keys", "adaptation"))
            kept = kept._replace(keys=keys, adaptation=adaptation)
        if not counts["changed"] and (kept.keys or not counts["repriced"]):
            return kept, 0, drift
        if kept.keys and drift <= _MOST_DRIFT * counts["offers"]:
            return *match_changes(flow, matching, offers, kept), drift
    return matching.of_all(flow, offers, counts["offers"]), counts["offers"], 0


def _read(engine: Engine, run: Run | None, table: str) -> Dataset:
    return engine.read(run.files(table) if run else [], RUN_TABLES[table])


def _equal(column: str, value: object, table: pa.Table) -> int:
    return int(flags(pc.equal(table[column], value)).sum())


def _all_rows(*tables: pa.Table) -> pa.Table:
    return pa.concat_tables(tables)
