"""Deciding how much of the last run's matching to reuse: all, what has not changed, or none."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.products.scoring.adaptation import FEWEST_LABELS
from shopsift.records import as_row
from shopsift.spark_batch.code_digest import matching_code_digest
from shopsift.spark_batch.counts import count_changed
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset, Engine
from shopsift.spark_batch.matching.answers import apply_answers
from shopsift.spark_batch.matching.incremental import match_changes
from shopsift.spark_batch.matching.repricing import with_telling_prices
from shopsift.spark_batch.matching.tasks import Matched, Matching
from shopsift.spark_batch.steps.states import not_retired
from shopsift.store.applied_decisions import Changes, obeyed
from shopsift.store.runs import Run
from shopsift.store.schemas import RELATED_OFFERS, RUN_TABLES

# Once this share of the offers has changed since all were matched, all are matched again.
_MOST_DRIFT = 0.1
# In a small store, this many new answers are enough to tune the model on at once.
_ANSWERS_TO_TUNE = 2 * FEWEST_LABELS
_TABLES = ("matches", "keys", "adaptation")


class MatchingResult(NamedTuple):
    matched: Matched
    # `changed` includes the offers whose new price mattered. `rematched` counts those that this run
    # matched, and `drift` the new answers, and a large store's changed offers, since all last were.
    changed: int
    rematched: int
    drift: int


def config_digest(matching: Matching) -> str:
    """Return a digest of the code, options and model: what decides matches beside the data."""
    options = as_row(matching.options) | {"model": matching.model}
    return xxh3_64_hexdigest(repr((matching_code_digest(), options)).encode())


def match_or_reuse(
    flow: Flow,
    matching: Matching,
    offers: Dataset,
    counts: Mapping[str, int],
    last: Run | None,
    review: Changes,
) -> MatchingResult:
    """Match the offers, reusing what it can of `last`, a run with the same `config_digest`.

    Taking answers back is never a reason to match everything, which could move other offers.
    """
    count = counts["offers"] - counts["retired"]
    matching = replace(matching, store_size=count)
    if last and not last.damage([*_TABLES, "relations"]):
        kept, drift = _stored(flow.engine, last), last.manifest()["drift"] + len(review.given)
        changed, rematched = counts["changed"], 0
        if kept.keys:
            is_reusable = not (changed or review.given) or drift + changed <= _MOST_DRIFT * count
        else:
            can_reprice = kept.adaptation is not None and count > flow.sizes.quick
            are_offers_same = not changed and (can_reprice or not counts["repriced"])
            is_reusable = are_offers_same and (not review.given or drift < _ANSWERS_TO_TUNE)
        if is_reusable and counts["repriced"]:
            offers = with_telling_prices(flow, offers, last)
            changed = count_changed(flow, offers)
            is_reusable = not changed or drift + changed <= _MOST_DRIFT * count
        if is_reusable:
            if changed:
                as_before = replace(matching, decisions=obeyed(last))
                kept, rematched = match_changes(flow, as_before, offers, kept)
            if review.pairs:
                kept, more = apply_answers(flow, matching, offers, kept, review)
                rematched = min(rematched + more, count)
            return MatchingResult(kept, changed, rematched, drift + (changed if kept.keys else 0))
    if counts["retired"]:
        offers = flow.keep(flow.map(offers, not_retired))
    return MatchingResult(matching.match_all(flow, offers, count), counts["changed"], count, 0)


def _stored(engine: Engine, run: Run) -> Matched:
    manifest = run.manifest()
    names = (name for name in _TABLES if name in manifest["files"])
    tables = {name: engine.read(run.files(name), RUN_TABLES[name]) for name in names}
    tables["relations"] = engine.read(run.files("relations"), RELATED_OFFERS)
    counts = manifest["counts"]
    return Matched(valid=counts["offers"] - counts["retired"] - counts["invalid"], **tables)
