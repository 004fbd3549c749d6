"""Matching and training on a store's offers, prepared as the job does, without writing a run."""

from functools import partial

from shopsift.dedup.products.learning import Learned, learn
from shopsift.dedup.products.matcher import Matcher
from shopsift.dedup.products.scoring.model import Model
from shopsift.dedup.products.truth import Truth
from shopsift.spark_batch import offers as offer_steps
from shopsift.spark_batch.engine import Dataset, Engine
from shopsift.spark_batch.job import read_offers
from shopsift.spark_batch.linking import Options, match_offers, rule_links
from shopsift.spark_batch.tables import LISTINGS, RECORDS, links_of, listings_in
from shopsift.store.folder import Store
from shopsift.store.segments import committed


class Trials:
    def __init__(self, store: Store, engine: Engine) -> None:
        self._engine, self._offers = engine, read_offers(engine, committed(store))
        # Each offer's id -> its shop.
        self.shops = self._mapping(self._offers, "shop")

    def leaders(self, options: Options) -> dict[str, str]:
        records = self._records(options)
        return self._mapping(
            match_offers(self._engine, self._offers, records, options, 1), "leader"
        )

    def train(self, base: Model, truth: Truth) -> Learned:
        engine, offers, options = self._engine, self._offers, Options()
        tables = map(engine.collect, rule_links(engine, offers, self._records(options), options, 1))
        listings = listings_in(engine.collect(engine.map(offers, offer_steps.listings, LISTINGS)))
        matcher = Matcher(listings, (link for table in tables for link in links_of(table)), base)
        return learn(matcher, base, truth, self.shops)

    def _records(self, options: Options) -> Dataset:
        step = partial(offer_steps.valid_records, options.method == "snm")
        return self._engine.map(self._offers, step, RECORDS)

    def _mapping(self, dataset: Dataset, column: str) -> dict[str, str]:
        names = ["offer_id", column]
        schema = dataset.schema.empty_table().select(names).schema
        table = self._engine.collect(self._engine.map(dataset, lambda t: t.select(names), schema))
        return dict(zip(*table.to_pydict().values(), strict=True))
