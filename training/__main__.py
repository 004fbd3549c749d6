"""Train the shipped model.

python -m training DATA                   writes it into the package
python -m training DATA --held-out DIR    writes one without each of three sets, for scoring on it
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.special import expit

from shopsift.dedup.arrays.sparse import Bools, Floats, Pairs
from shopsift.dedup.products.blocking.passes import candidates
from shopsift.dedup.products.scoring.comparison import Features, rows_of
from shopsift.dedup.products.scoring.features import compare
from shopsift.dedup.products.scoring.model import Model
from shopsift.dedup.products.scoring.rounds import for_round, score_alone, with_context
from shopsift.dedup.products.scoring.trees import Tree, grow
from shopsift.store.model_files import SHIPPED, write_model
from training.labelled import CLUSTERED, Labelled, training_sets

MARKETS = 252
# The generated markets hold more look-alikes than real shops do, and most of all in two alphabets.
# A match therefore weighs this much across alphabets, and this much within one.
_WEIGHTS_OF_A_MATCH = 3.2, 1.15
Examples = tuple[Features, Bools, Floats]


def examples(each: Labelled, pairs: Pairs, features: Features, hardness: Floats) -> Examples:
    """Sample the labelled pairs, hard ones more often, with weights that make up for that."""
    labelled, same = each.labels(pairs)
    matches = max(np.count_nonzero(same), 1)
    share = min(1, 3 * each.weight / matches) * np.where(same, 1, np.clip(hardness, 0.03, 1))
    taken = labelled & (np.random.default_rng(0).random(len(same)) < share)
    boldness = np.where(features["other_alphabet"] > 0, *_WEIGHTS_OF_A_MATCH)
    weights = np.where(same, boldness, 1)[taken] * each.weight / matches / share[taken]
    return rows_of(features, taken), same[taken], weights


def fitted(parts: Iterable[Examples]) -> list[Tree]:
    features, labels, weights = zip(*parts, strict=True)
    columns = {name: np.concatenate([part[name] for part in features]) for name in features[0]}
    labels_and_weights = np.concatenate(labels), np.concatenate(weights)
    return grow(columns, *labels_and_weights, count=160, leaves=20, rate=0.1)


def train(sets: list[Labelled]) -> Model:
    """Fit the trees that score a pair alone, and then those of two rounds of context."""
    proposed = [(each, candidates(each.corpus)) for each in sets]
    comparison = ((each, pairs, compare(each.corpus, pairs).features) for each, pairs in proposed)
    alone = fitted(examples(e, pairs, f, (1.5 * f["letters"]) ** 3) for e, pairs, f in comparison)
    scored = [score_alone(each.corpus, pairs, alone) for each, pairs in proposed]
    rounds = []
    for number in range(2):
        seen = [with_context(for_round(each, alone, number)) for each in scored]
        both = zip(sets, seen, strict=True)
        rounds.append(
            fitted(examples(e, s.pairs, s.features, 8 * expit(s.log_odds)) for e, s in both)
        )
        scored = [each.rescored(rounds[-1]) for each in seen]
    return Model(alone=alone, rounds=rounds)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", type=Path, metavar="DIR")
    options = parser.parse_args()
    sets = training_sets(options.data, MARKETS)
    if not options.held_out:
        return write_model(train(sets), SHIPPED)
    options.held_out.mkdir(exist_ok=True)
    for name in CLUSTERED:
        model = train([each for each in sets if each.name != name])
        write_model(model, options.held_out / f"{name}.json")
    return None


if __name__ == "__main__":
    main()
