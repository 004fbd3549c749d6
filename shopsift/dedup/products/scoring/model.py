"""A model: plain data, as its JSON file has it."""

from dataclasses import dataclass

from shopsift.dedup.products.scoring.trees import Tree


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """What labelled pairs have taught."""

    # What it says of a pair, in log-odds, that only one of its names has the word.
    words: dict[str, float]
    trees: list[Tree]
    # Their share of the last word.
    share: float


@dataclass(frozen=True)
class Adaptation:
    """How a model's odds are fitted to one store's offers."""

    # Added to the log-odds.
    shift: float
    tuning: Tuning | None = None


@dataclass(frozen=True, kw_only=True)
class Model:
    # The trees that judge a pair by itself, and those of each round that adds its context.
    alone: list[Tree]
    rounds: list[list[Tree]]
    # What `shopsift train` adds.
    tuning: Tuning | None = None
    # The least chance at which two groups of offers are joined.
    threshold: float = 0.5
    # The same where both have an offer of one shop. None is never.
    repeat_threshold: float | None = None
