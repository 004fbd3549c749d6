"""A matching model as plain data. The field names are the keys of its JSON file."""

from dataclasses import dataclass

from shopsift.dedup.products.scoring.trees import Tree


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """What was learned from labelled pairs, on top of the model."""

    # Each word has the log-odds that it adds to a pair in which only one name has it.
    words: dict[str, float]
    trees: list[Tree]
    # This is the weight of the tuned trees when their log-odds are blended with the model's.
    share: float


@dataclass(frozen=True)
class Adaptation:
    """What a sample of one store's offers has shown, for the tasks that match all of them."""

    # This many offers have a sure match in other words, and so show which words are mere wording.
    reworded_offers: int
    tuning: Tuning | None = None


@dataclass(frozen=True, kw_only=True)
class Model:
    # `alone` scores a pair by its own features, and each round adds the context of other pairs.
    alone: list[Tree]
    rounds: list[list[Tree]]
    # Only a model that `shopsift train` wrote has a tuning.
    tuning: Tuning | None = None
    # Two clusters are joined from this match probability up.
    threshold: float = 0.5
    # Two clusters that both have an offer of one shop need this probability. None means never.
    repeat_threshold: float | None = None
