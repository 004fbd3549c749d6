"""Matching a set of offers: a few in one task, and more by their neighbourhoods."""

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
from shopsift.dedup.products.explanations import accounts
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
from shopsift.spark_batch.matching.connected_components import labelled, linked_offers
from shopsift.spark_batch.matching.partitions import neighbourhoods
from shopsift.spark_batch.matching.records import LISTINGS, links_in, listings, listings_in
from shopsift.spark_batch.matching.review_decisions import reviewed_neighbourhoods
from shopsift.spark_batch.matching.rule_links import rule_links
from shopsift.spark_batch.options import Options
from shopsift.store.model_files import adaptation_from, adaptation_text
from shopsift.store.schemas import ADAPTATION, KEYS, MATCHES


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A task keeps millions of small objects, and looking for garbage among them is slow."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Matched(NamedTuple):
    matches: Dataset
    valid: int
    # What a later night needs to match only its changes. Few offers have none.
    keys: Dataset | None = None
    adaptation: Dataset | None = None


@dataclass(frozen=True)
class Matching:
    options: Options
    model: Model
    decisions: Decisions

    def of_all(self, flow: Flow, offers: Dataset, count: int) -> Matched:
        """`offers` is a kept dataset of `count` rows."""
        flow = flow.sized(count)
        links, valid = rule_links(flow, offers, self.options, self.decisions)
        if self.options.method == "snm":
            return Matched(flow.keep(_by_links(flow, links, self.decisions)), valid)
        if count <= flow.sizes.whole:
            inputs = [flow.map(offers, listings, LISTINGS), links]
            matches = flow.together(inputs, partial(self._matched, None), MATCHES)
            return Matched(flow.keep(matches), valid)
        keys = flow.keep(flow.map(offers, keys_of, KEYS))
        tasks = _Tasks(flow, offers, keys, links, valid)
        adaptation = flow.together(tasks.lesson(self.decisions), self._adapted, ADAPTATION)
        adaptation = flow.keep(adaptation)
        return Matched(self._in_tasks(tasks, adaptation), valid, keys, adaptation)

    def of_some(self, flow: Flow, offers: Dataset, keys: Dataset, adaptation: Dataset) -> Dataset:
        """The matches among a part of many offers."""
        count = flow.count(keys)
        flow = flow.sized(count)
        links, _ = rule_links(flow, offers, self.options, self.decisions)
        return self._in_tasks(_Tasks(flow, offers, keys, links, count), adaptation)

    def matcher(self, listed: pa.Table, links: pa.Table) -> Matcher:
        passes = (*DEFAULT_PASSES, *self.options.extra_passes)
        return Matcher(listings_in(listed), links_in(links), self.model, passes, self.decisions)

    def _in_tasks(self, tasks: "_Tasks", adaptation: Dataset) -> Dataset:
        engine = tasks.flow.engine
        texts = engine.collect(adaptation)["json"].to_pylist()
        step = partial(self._matched, adaptation_from(texts[0]) if texts else None)
        return engine.keep(engine.by_key(tasks.routed(), step, MATCHES))

    @_without_collecting()
    def _adapted(self, listed: pa.Table, links: pa.Table) -> pa.Table:
        return table_of([[adaptation_text(self.matcher(listed, links).adaptation())]], ADAPTATION)

    @_without_collecting()
    def _matched(
        self, adaptation: Adaptation | None, listed: pa.Table, links: pa.Table
    ) -> pa.Table:
        matcher = self.matcher(listed, links)
        return table_of(accounts(matcher.run(adaptation), matcher.reasons), MATCHES)


class _Tasks:
    """Listings and links, each with its neighbourhood, and the task that each of those goes to."""

    def __init__(
        self, flow: Flow, offers: Dataset, keys: Dataset, links: Dataset, count: int
    ) -> None:
        self.flow, self._count = flow, -(-count // flow.sizes.task) or 1
        places = flow.keep(neighbourhoods(flow, keys, count, links))
        listed = flow.by(["offer_id", "node"], [offers, places], _listed, LISTINGS)
        links = labelled(flow, links, "left_offer_id", places, "neighbourhood")
        self._inputs = [flow.keep(listed), flow.keep(links)]

    def routed(self) -> list[tuple[Dataset, Router]]:
        router = Router(self._count, partial(_task_of, self._count))
        return [(each, router) for each in self._inputs]

    def lesson(self, decisions: Decisions) -> list[Dataset]:
        """What to adapt on: the first task, which is a random sample, and what was reviewed."""
        count, reviewed = (
            self._count,
            reviewed_neighbourhoods(self.flow, self._inputs[0], decisions),
        )

        def chosen(table: pa.Table) -> pa.Table:
            is_reviewed = np.isin(values(table["neighbourhood"]), np.array(reviewed, np.uint64))
            return table.filter(is_reviewed | (_task_of(count, table) == 0))

        return [self.flow.map(each, chosen) for each in self._inputs]


def _listed(offers: pa.Table, places: pa.Table) -> pa.Table:
    in_company = pc.is_in(pa.array(hashes(offers["offer_id"])), places["node"])
    listed = listings(offers.filter(in_company))
    found = looked_up(pa.array(hashes(listed["offer_id"])), places, "node")
    return with_columns(listed, LISTINGS, neighbourhood=found["other"])


def _task_of(tasks: int, table: pa.Table) -> Ints:
    """Jump consistent hashing (Lamping and Veach): one more task moves few neighbourhoods."""
    draws = values(table["neighbourhood"])
    task, jump = np.zeros((2, len(table)), np.int64)
    while (is_open := jump < tasks).any():
        task = np.where(is_open, jump, task)
        draws = mixed(draws, 1)
        further = (task + 1) * 2.0**31 / ((draws >> np.uint64(33)) + 1)
        jump = np.where(is_open, further.astype(np.int64), jump)
    return task


def _by_links(flow: Flow, links: Dataset, decisions: Decisions) -> Dataset:
    def clustered(links: pa.Table) -> pa.Table:
        clusters = Clusters(decisions)
        clusters.join_certain(links_in(links), careful=False)
        return table_of(accounts(clusters, lambda edge: RULES[edge.reason]), MATCHES)

    if flow.groups == 1:
        return flow.together([links], clustered, MATCHES)
    links = labelled(flow, links, "left_offer_id", linked_offers(flow, links), "component")
    return flow.by("component", [links], clustered, MATCHES)
