"""The answers that a run has applied, and how those that hold now differ from them."""

from itertools import product
from typing import Any, NamedTuple

from shopsift.dedup.products.clustering.review_decisions import Decisions, pair_of
from shopsift.store.fs.atomic import read_json, write_json, writing_to
from shopsift.store.review_decisions import Event, decisions_of, not_undone, standing
from shopsift.store.runs import Run

_APPLIED = "decisions.json"


class Changes(NamedTuple):
    """What waits for the next run."""

    given: list[Event]
    taken_back: list[Event]
    # These pairs' decisions differ from the last run's.
    pairs: set[tuple[str, str]]

    @property
    def pointed_at(self) -> list[str]:
        """The offers that are taken out of their products, or are put back."""
        return [each.left_id for each in (*self.given, *self.taken_back) if each.is_out]


def changes_since(run: Run | None, events: list[Event]) -> Changes:
    """Return the answers that were given or taken back since the run, and change a decision."""
    applied, answers = _applied(run), not_undone(events)
    before = _decisions_in(applied)
    pairs = {pair for pair, _ in decisions_of(answers).items() ^ before.items()}
    # A run of format 1 names no answers, so those that say what it did stand for them.
    agreeing = {e.pair: e.id for e in events if e.pair in before and before[e.pair] is e.same}
    ids = set(applied.get("answers", agreeing.values()))

    def is_felt(answer: Event) -> bool:
        return any(pair_of(*each) in pairs for each in product(*answer.sides))

    given = [each for each in standing(answers) if each.id not in ids and is_felt(each)]
    gone = ids - {each.id for each in answers}
    undone = {each.pair: each for each in reversed(events) if each.id in gone and is_felt(each)}
    return Changes(given, list(undone.values()), pairs)


def note_obeyed(run: Run, events: list[Event]) -> None:
    """Record in a run's folder the answers that it applies, and what they decide."""
    pairs = [[*pair, same] for pair, same in decisions_of(events).items()]
    answers = [each.id for each in not_undone(events)]
    with writing_to(run.folder):
        write_json(run.folder / _APPLIED, {"pairs": pairs, "answers": answers})


def obeyed(run: Run | None) -> Decisions:
    """Return the decisions that a run applied, which are those that held when it began."""
    return _decisions_in(_applied(run))


def _applied(run: Run | None) -> dict[str, Any]:
    if run is None or not (run.folder / _APPLIED).exists():
        return {"pairs": []}
    return read_json(run.folder / _APPLIED, "pairs")


def _decisions_in(applied: dict[str, Any]) -> Decisions:
    return {(left, right): same for left, right, same in applied["pairs"]}
