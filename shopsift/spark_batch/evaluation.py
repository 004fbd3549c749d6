"""Matching and training on a store's offers, prepared as the job does, without writing a run."""

from shopsift.dedup.products.clustering.review_decisions import NONE
from shopsift.dedup.products.evaluation.ground_truth import Truth
from shopsift.dedup.products.scoring.fine_tuning import Learned, learn
from shopsift.dedup.products.scoring.model import Model
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset, Engine
from shopsift.spark_batch.matching.records import LISTINGS, listings
from shopsift.spark_batch.matching.rule_links import rule_links
from shopsift.spark_batch.matching.tasks import Matching
from shopsift.spark_batch.options import Options
from shopsift.spark_batch.steps.latest_offers import read_offers
from shopsift.store.folder import Store
from shopsift.store.model_files import read_model
from shopsift.store.segments.segment_files import committed


class Evaluation:
    """A store's offers, ready to be matched with any options or to train a model.

    Review decisions take no part, since they may be the very labels that are being scored.
    """

    def __init__(self, store: Store, engine: Engine) -> None:
        self._flow = Flow(engine)
        offers = read_offers(self._flow, committed(store), None, store.calendar.cutoff(), full=True)
        self._offers = engine.keep(offers)
        # This maps each offer's id to its shop.
        self.shops = self._mapping(self._offers, "shop")

    def leaders(self, options: Options) -> dict[str, str]:
        """Match all offers, and return the leader of each one that has a row in the matches."""
        matching = Matching(options, read_model(options.model), NONE)
        matched = matching.match_all(self._flow, self._offers, len(self.shops))
        return self._mapping(matched.matches, "leader")

    def train(self, base: Model, truth: Truth) -> Learned:
        """Return `base` fine-tuned on the labelled offers, with its scores before and after."""
        flow, options = self._flow, Options()
        links, _ = rule_links(flow, self._offers, options, NONE)
        tables = map(flow.engine.collect, (flow.map(self._offers, listings, LISTINGS), links))
        return learn(Matching(options, base, NONE).matcher(*tables), base, truth, self.shops)

    def _mapping(self, dataset: Dataset, column: str) -> dict[str, str]:
        table = self._flow.engine.collect(self._flow.select(dataset, "offer_id", column))
        return dict(zip(*table.to_pydict().values(), strict=True))
