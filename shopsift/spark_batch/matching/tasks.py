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
from shopsift.spark_batch.engines.protocol import Dataset, Router
from shopsift.spark_batch.matching.blocking_keys import keys_of
from shopsift.spark_batch.matching.connected_components import linked_offers, with_component
from shopsift.spark_batch.matching.partitions import partition_offers
from shopsift.spark_batch.matching.records import LISTINGS, links_in, listings, listings_in
from shopsift.spark_batch.matching.relations import EXPLAINED, matches_and_relations
from shopsift.spark_batch.matching.review_decisions import reviewed_partitions
from shopsift.spark_batch.matching.rule_links import rule_links
from shopsift.spark_batch.options import Options
from shopsift.store.model_files import adaptation_from, adaptation_text
from shopsift.store.schemas import ADAPTATION, KEYS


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
    # Incremental matching needs these two. They are None if all offers fitted in one task.
    keys: Dataset | None = None
    adaptation: Dataset | None = None


@dataclass(frozen=True)
class Matching:
    """All that decides matches other than the offers, and the ways to apply it to them."""

    options: Options
    model: Model
    decisions: Decisions

    def match_all(self, flow: Flow, offers: Dataset, count: int) -> Matched:
        """Match all the offers, which are a kept dataset of `count` rows."""
        flow = flow.sized(count)
        links, valid = rule_links(flow, offers, self.options, self.decisions)
        if self.options.method == "snm":
            explained = _cluster_by_links(flow, links, self.decisions)
            return Matched(*matches_and_relations(flow, explained), valid)
        if count <= flow.sizes.whole:
            inputs = [flow.map(offers, listings, LISTINGS), links]
            explained = flow.together(inputs, partial(self._match_task, None), EXPLAINED)
            return Matched(*matches_and_relations(flow, explained), valid)
        keys = flow.keep(flow.map(offers, keys_of, KEYS))
        tasks = _Tasks(flow, offers, keys, links, valid)
        adaptation = flow.together(
            tasks.adaptation_sample(self.decisions), self._fit_adaptation, ADAPTATION
        )
        adaptation = flow.keep(adaptation)
        return Matched(*self._in_tasks(tasks, adaptation), valid, keys, adaptation)

    def match_subset(
        self, flow: Flow, offers: Dataset, keys: Dataset, adaptation: Dataset
    ) -> tuple[Dataset, Dataset]:
        """Return the matches and relations among some offers, with an earlier run's adaptation."""
        count = flow.count(keys)
        flow = flow.sized(count)
        links, _ = rule_links(flow, offers, self.options, self.decisions)
        return self._in_tasks(_Tasks(flow, offers, keys, links, count), adaptation)

    def matcher(self, listed: pa.Table, links: pa.Table) -> Matcher:
        passes = (*DEFAULT_PASSES, *self.options.extra_passes)
        return Matcher(listings_in(listed), links_in(links), self.model, passes, self.decisions)

    def _in_tasks(self, tasks: "_Tasks", adaptation: Dataset) -> tuple[Dataset, Dataset]:
        engine = tasks.flow.engine
        texts = engine.collect(adaptation)["json"].to_pylist()
        step = partial(self._match_task, adaptation_from(texts[0]) if texts else None)
        return matches_and_relations(tasks.flow, engine.by_key(tasks.routed(), step, EXPLAINED))

    @_without_gc()
    def _fit_adaptation(self, listed: pa.Table, links: pa.Table) -> pa.Table:
        return table_of([[adaptation_text(self.matcher(listed, links).adaptation())]], ADAPTATION)

    @_without_gc()
    def _match_task(
        self, adaptation: Adaptation | None, listed: pa.Table, links: pa.Table
    ) -> pa.Table:
        matcher = self.matcher(listed, links)
        return table_of(explain_matches(matcher.run(adaptation), matcher.reasons), EXPLAINED)


class _Tasks:
    """The listings and links, each with its partition, and the task that each partition goes to."""

    def __init__(
        self, flow: Flow, offers: Dataset, keys: Dataset, links: Dataset, count: int
    ) -> None:
        self.flow, self._count = flow, -(-count // flow.sizes.task) or 1
        partitions = flow.keep(partition_offers(flow, keys, count, links))
        listed = flow.by(
            ["offer_id", "node"], [offers, partitions], _partitioned_listings, LISTINGS
        )
        links = with_component(flow, links, "left_offer_id", partitions, "partition")
        self._inputs = [flow.keep(listed), flow.keep(links)]

    def routed(self) -> list[tuple[Dataset, Router]]:
        router = Router(self._count, partial(_task_of, self._count))
        return [(each, router) for each in self._inputs]

    def adaptation_sample(self, decisions: Decisions) -> list[Dataset]:
        """Return the listings and links to adapt the model on.

        They are those of the first task, which is a random sample, and of the most reviewed
        partitions.
        """
        count, reviewed = (
            self._count,
            reviewed_partitions(self.flow, self._inputs[0], decisions),
        )

        def chosen(table: pa.Table) -> pa.Table:
            is_reviewed = np.isin(values(table["partition"]), np.array(reviewed, np.uint64))
            return table.filter(is_reviewed | (_task_of(count, table) == 0))

        return [self.flow.map(each, chosen) for each in self._inputs]


def _partitioned_listings(offers: pa.Table, partitions: pa.Table) -> pa.Table:
    has_partition = pc.is_in(pa.array(hashes(offers["offer_id"])), partitions["node"])
    listed = listings(offers.filter(has_partition))
    found = looked_up(pa.array(hashes(listed["offer_id"])), partitions, "node")
    return with_columns(listed, LISTINGS, partition=found["other"])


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
