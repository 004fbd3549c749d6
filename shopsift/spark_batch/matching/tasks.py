"""Matching a set of offers: few in one task, and many in tasks that each hold some partitions."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sparse import Ints
from shopsift.dedup.products.blocking.passes import DEFAULT_PASSES
from shopsift.dedup.products.clustering.clusters import Clusters
from shopsift.dedup.products.clustering.earlier_joins import NO_JOINS, EarlierJoins
from shopsift.dedup.products.clustering.review_decisions import Decisions
from shopsift.dedup.products.explanations import explain_matches
from shopsift.dedup.products.matcher import Matcher
from shopsift.dedup.products.reasons import RULES
from shopsift.dedup.products.scoring.model import Adaptation, Model
from shopsift.spark_batch.engines.arrow_columns import (
    hashes,
    looked_up,
    mixed,
    table_of,
    values,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset, Router, Step
from shopsift.spark_batch.matching.blocking_keys import keys_of
from shopsift.spark_batch.matching.connected_components import linked_offers, with_component
from shopsift.spark_batch.matching.earlier_joins import joins_in, with_earlier_joins
from shopsift.spark_batch.matching.partitions import partition_offers
from shopsift.spark_batch.matching.records import LISTINGS, links_in, listings, listings_in
from shopsift.spark_batch.matching.relations import EXPLAINED, matches_and_relations
from shopsift.spark_batch.matching.review_decisions import reviewed_partitions
from shopsift.spark_batch.matching.rule_links import rule_links
from shopsift.spark_batch.options import Options
from shopsift.store.model_files import adaptation_from, adaptation_text
from shopsift.store.schemas import ADAPTATION, KEYS

# A task returns one table, so the only task of a small store adds a row for its adaptation.
_WITH_ADAPTATION = pa.schema([*EXPLAINED, *ADAPTATION])


@contextmanager
def _without_gc() -> Iterator[None]:
    """Pause garbage collection, which is slow among a task's millions of small objects."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Matched(NamedTuple):
    """The result of matching: `MATCHES`, `RELATED_OFFERS`, and the number of valid offers."""

    matches: Dataset
    relations: Dataset
    valid: int
    # Incremental matching needs these two. There are no keys if all offers fitted in one task, and
    # `snm` has neither.
    keys: Dataset | None = None
    adaptation: Dataset | None = None


@dataclass(frozen=True)
class Matching:
    """All that decides matches other than the offers, and the ways to apply it to them."""

    options: Options
    model: Model
    decisions: Decisions
    # A task judges as carefully as this many offers call for, however few of them it holds.
    store_size: int = 0

    def match_all(self, flow: Flow, offers: Dataset, count: int) -> Matched:
        """Match all the offers, which are a kept dataset of `count` rows."""
        flow = flow.sized(count)
        links, valid = rule_links(flow, offers, self.options, self.decisions)
        if self.options.method == "snm":
            explained = _cluster_by_links(flow, links, self.decisions)
            return Matched(*matches_and_relations(flow, explained), valid)
        if count <= flow.sizes.whole:
            inputs = [flow.map(offers, listings, LISTINGS), links]
            both = flow.keep(flow.together(inputs, self._adapt_and_match, _WITH_ADAPTATION))
            explained, adaptation = (
                flow.map(both, partial(_rows_with, each), each) for each in (EXPLAINED, ADAPTATION)
            )
            return Matched(*matches_and_relations(flow, explained), valid, None, adaptation)
        keys = flow.keep(flow.map(offers, keys_of, KEYS))
        tasks = _Tasks(flow, offers, keys, links, valid)
        adaptation = flow.together(
            tasks.adaptation_sample(self.decisions), self._fit_adaptation, ADAPTATION
        )
        adaptation = flow.keep(adaptation)
        explained = flow.engine.by_key(tasks.routed(), self._adapted(flow, adaptation), EXPLAINED)
        return Matched(*matches_and_relations(flow, explained), valid, keys, adaptation)

    def match_subset(
        self,
        flow: Flow,
        offers: Dataset,
        keys: Dataset | None,
        adaptation: Dataset,
        earlier: Dataset,
    ) -> tuple[Dataset, Dataset]:
        """Return the matches and relations among some offers, given what an earlier run found.

        `earlier` has `EARLIER` rows. Without `keys`, the offers are matched in one task.
        """
        links, count = rule_links(flow, offers, self.options, self.decisions)
        step = self._adapted(flow, adaptation)
        if keys:
            tasks = _Tasks(flow, offers, keys, links, count, earlier)
            explained = flow.engine.by_key(tasks.routed(), step, EXPLAINED)
        else:
            inputs = [flow.map(offers, listings, LISTINGS), links, earlier]
            explained = flow.together(inputs, step, EXPLAINED)
        return matches_and_relations(flow, explained)

    def matcher(self, listed: pa.Table, links: pa.Table) -> Matcher:
        passes = (*DEFAULT_PASSES, *self.options.extra_passes)
        ours = listings_in(listed), links_in(links)
        return Matcher(*ours, self.model, passes, self.decisions, self.store_size)

    def _adapted(self, flow: Flow, adaptation: Dataset) -> Step:
        """Return the step that matches one task with the adaptation."""
        texts = flow.engine.collect(adaptation)["json"].to_pylist()
        return partial(self._match_task, adaptation_from(texts[0]) if texts else None)

    @_without_gc()
    def _fit_adaptation(self, listed: pa.Table, links: pa.Table) -> pa.Table:
        return table_of([[adaptation_text(self.matcher(listed, links).adaptation())]], ADAPTATION)

    @_without_gc()
    def _adapt_and_match(self, listed: pa.Table, links: pa.Table) -> pa.Table:
        matcher = self.matcher(listed, links)
        explained = _explained(matcher, adaptation := matcher.adaptation(), NO_JOINS)
        adapted = table_of([[adaptation_text(adaptation)]], ADAPTATION)
        return pa.concat_tables([explained, adapted], promote_options="default")

    @_without_gc()
    def _match_task(
        self,
        adaptation: Adaptation | None,
        listed: pa.Table,
        links: pa.Table,
        earlier: pa.Table | None = None,
    ) -> pa.Table:
        joins = NO_JOINS if earlier is None else joins_in(earlier)
        return _explained(self.matcher(listed, links), adaptation, joins)


def _explained(matcher: Matcher, adaptation: Adaptation | None, joins: EarlierJoins) -> pa.Table:
    return table_of(explain_matches(matcher.run(adaptation, joins), matcher.reasons), EXPLAINED)


def _rows_with(schema: pa.Schema, table: pa.Table) -> pa.Table:
    return table.select(schema.names).filter(table[schema.names[0]].is_valid())


class _Tasks:
    """The listings and links, each with its partition, and the task that each partition goes to."""

    def __init__(
        self,
        flow: Flow,
        offers: Dataset,
        keys: Dataset,
        links: Dataset,
        count: int,
        earlier: Dataset | None = None,
    ) -> None:
        self.flow, self._offers = flow, count
        uncut = with_earlier_joins(flow, links, earlier) if earlier else links
        partitions = flow.keep(partition_offers(flow, keys, count, uncut))

        def placed(rows: Dataset, step: Step, to: pa.Schema) -> Dataset:
            return flow.by(["offer_id", "node"], [rows, partitions], partial(_placed, step, to), to)

        links = with_component(flow, links, "left_offer_id", partitions, "partition")
        self._inputs = [flow.keep(placed(offers, listings, LISTINGS)), flow.keep(links)]
        if earlier:
            schema = earlier.schema.append(LISTINGS.field("partition"))
            self._inputs.append(placed(earlier, lambda table: table, schema))

    def routed(self) -> list[tuple[Dataset, Router]]:
        tasks = -(-self._offers // self.flow.sizes.task) or 1
        router = Router(tasks, partial(_task_of, tasks))
        return [(each, router) for each in self._inputs]

    def adaptation_sample(self, decisions: Decisions) -> list[Dataset]:
        """Return the listings and links to adapt the model on.

        They are those of the most reviewed partitions, and of a random sample of the others. The
        sample is as large as one task can be, since more labels tune the model better.
        """
        sizes = self.flow.sizes
        parts = -(-self._offers // max(sizes.whole, sizes.task)) or 1
        reviewed = reviewed_partitions(self.flow, self._inputs[0], decisions)

        def chosen(table: pa.Table) -> pa.Table:
            is_reviewed = np.isin(values(table["partition"]), np.array(reviewed, np.uint64))
            return table.filter(is_reviewed | (_task_of(parts, table) == 0))

        return [self.flow.map(each, chosen) for each in self._inputs]


def _placed(step: Step, to: pa.Schema, rows: pa.Table, partitions: pa.Table) -> pa.Table:
    """Apply `step` to the rows of the offers that have a partition, and add that to its result."""
    rows = step(rows.filter(pc.is_in(pa.array(hashes(rows["offer_id"])), partitions["node"])))
    found = looked_up(pa.array(hashes(rows["offer_id"])), partitions, "node")
    return with_columns(rows, to, partition=found["other"])


def _task_of(tasks: int, table: pa.Table) -> Ints:
    """Return each row's task by jump consistent hashing (Lamping and Veach) of its partition.

    With that, adding a task moves few partitions.
    """
    draws = values(table["partition"])
    task, jump = np.zeros((2, len(table)), np.int64)
    while (is_open := jump < tasks).any():
        task = np.where(is_open, jump, task)
        draws = mixed(draws, 1)
        further = (task + 1) * 2.0**31 / ((draws >> np.uint64(33)) + 1)
        jump = np.where(is_open, further.astype(np.int64), jump)
    return task


def _cluster_by_links(flow: Flow, links: Dataset, decisions: Decisions) -> Dataset:
    """Return the matches of the method `snm`, whose clusters are the links' components."""

    def clustered(links: pa.Table) -> pa.Table:
        clusters = Clusters(decisions)
        clusters.join_by_rules(links_in(links), careful=False)
        return table_of(explain_matches(clusters, lambda edge: RULES[edge.reason]), EXPLAINED)

    if flow.groups == 1:
        return flow.together([links], clustered, EXPLAINED)
    links = with_component(flow, links, "left_offer_id", linked_offers(flow, links), "component")
    return flow.by("component", [links], clustered, EXPLAINED)
