"""Reading and writing matching models as JSON, so that loading a model never runs its code."""

import json
from dataclasses import asdict
from math import inf, isfinite
from pathlib import Path
from typing import Any

from shopsift.dedup.products.scoring.adaptation import TUNING_FEATURES
from shopsift.dedup.products.scoring.model import Adaptation, Model, Tuning
from shopsift.dedup.products.scoring.rounds import feature_names
from shopsift.dedup.products.scoring.trees import MOST_LEAVES
from shopsift.errors import InputError, first_line
from shopsift.records import MEGABYTE
from shopsift.store.fs.atomic import replacing, writing_to

SHIPPED = Path(__file__).with_name("model.json")
# A model of format 1 uses only some of the features of format 2.
FORMAT = 2
_MAX_BYTES, _MAX_DEPTH = 10 * MEGABYTE, 50


def read_model(path: Path | None) -> Model:
    """Return the model in a file, or the one that ships with shopsift if `path` is None."""
    path = path or SHIPPED
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is over {_MAX_BYTES // MEGABYTE} MB")
        return _model(json.loads(path.read_bytes()))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"cannot read the model {path}: it is no whole JSON file") from error
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the model {path}: {first_line(error)}") from error


def write_model(model: Model, path: Path) -> None:
    text = json.dumps({"shopsift_model": FORMAT, **asdict(model)}, separators=(",", ":"))
    with writing_to(path), replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def adaptation_text(adaptation: Adaptation) -> str:
    """Return a model's adaptation to a store as JSON, the form in which a run keeps it."""
    return json.dumps(asdict(adaptation), separators=(",", ":"))


def adaptation_from(text: str) -> Adaptation:
    content = json.loads(text)
    return Adaptation(content["reworded_offers"], content["tuning"] and Tuning(**content["tuning"]))


def _model(content: Any) -> Model:
    """Return the model that parsed JSON describes. Raise `ValueError` if it describes none."""
    if not isinstance(content, dict) or "shopsift_model" not in content:
        raise ValueError("it is not one that `shopsift train` wrote")
    if content.pop("shopsift_model") not in range(1, FORMAT + 1):
        raise ValueError(f"its format is not 1 to {FORMAT}: it may be from a newer shopsift")
    try:
        tuning = content.pop("tuning", None)
        model = Model(**content, tuning=None if tuning is None else Tuning(**tuning))
        is_valid = _is_valid(model)
    except (TypeError, AttributeError, OverflowError):
        is_valid = False
    if not is_valid:
        raise ValueError("it is damaged")
    return model


def _is_valid(model: Model) -> bool:
    """Return whether the model has only known features, bounded trees and numbers in range."""
    alone, in_context = feature_names()
    tuning = model.tuning or Tuning(words={}, trees=[], share=0)
    forests = [(model.alone, alone), (tuning.trees, {*in_context, *TUNING_FEATURES})]
    forests += [(trees, in_context) for trees in model.rounds]
    fractions = model.threshold, tuning.share, model.repeat_threshold or 0
    return (
        0 < len(model.rounds) < 10
        and all((model.alone, *model.rounds))
        and all(
            _count_leaves(tree, names) <= MOST_LEAVES for trees, names in forests for tree in trees
        )
        and all(0 <= fraction <= 1 for fraction in fractions)
        and all(map(isfinite, tuning.words.values()))
    )


def _count_leaves(tree: Any, names: set[str], depth: int = 0) -> float:
    """Return the number of a tree's leaves, or infinity if it is not a valid tree."""
    if not isinstance(tree, list):
        return 1 if isfinite(tree) else inf
    is_split = len(tree) == 5 and tree[0] in names and isfinite(tree[1]) and depth < _MAX_DEPTH
    return sum(_count_leaves(side, names, depth + 1) for side in tree[3:]) if is_split else inf
