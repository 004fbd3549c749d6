"""The append-only log of review decisions on pairs of offers, with one file for each event."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from shopsift.dedup.products.clustering.review_decisions import Decisions, pair_of
from shopsift.errors import StoreError
from shopsift.store.folder import Store, new_id, time_of
from shopsift.store.fs.atomic import StorePath, listing, read_json, write_json, writing_to
from shopsift.store.runs import Run

_APPLIED = "decisions.json"


class Event(NamedTuple):
    """One answer on whether a pair of offers is the same product, or the undoing of one."""

    id: str
    pair: tuple[str, str]
    # None undoes the last answer on the pair.
    same: bool | None


class DecisionLog:
    """A store's review decisions. Each file is read once, however often the log is asked."""

    def __init__(self, store: Store) -> None:
        self._folder = store.decisions
        self._read: dict[str, Event] = {}
        self._lock = threading.Lock()

    def add(self, one: str, other: str, same: bool | None) -> None:
        """Record whether two offers are the same product. None undoes the pair's last answer."""
        left, right = pair_of(one, other)
        with writing_to(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            event = {"left_id": left, "right_id": right, "same": same}
            last = max((path.name for path in listing(self._folder, "[0-9]*.json")), default="")
            write_json(self._folder / f"{new_id(after=last)}.json", event)

    def events(self) -> list[Event]:
        """Return all events, oldest first."""
        paths = listing(self._folder, "*.json")
        with self._lock:
            self._read |= {p.name: read_event(p) for p in paths if p.name not in self._read}
            return [self._read[path.name] for path in paths]

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield the answers that hold, as the labels that `train` and `evaluate` read."""
        for event in standing(self.events()):
            left, right = event.pair
            label, time = int(bool(event.same)), time_of(event.id)
            yield {"left_id": left, "right_id": right, "label": label, "decided_at": time}


def standing(events: Iterable[Event]) -> list[Event]:
    """Return each pair's last answer that has not been undone, oldest first."""
    answers = defaultdict[tuple[str, str], list[Event]](list)
    for event in events:
        earlier = answers[event.pair]
        answers[event.pair] = earlier[:-1] if event.same is None else [*earlier, event]
    return sorted(kept[-1] for kept in answers.values() if kept)


def decisions_of(events: Iterable[Event]) -> Decisions:
    return {event.pair: bool(event.same) for event in standing(events)}


def note_obeyed(run: Run, decisions: Decisions) -> None:
    """Record in a run's folder the decisions that it applies."""
    with writing_to(run.folder):
        write_json(run.folder / _APPLIED, {"pairs": [[*p, same] for p, same in decisions.items()]})


def obeyed(run: Run | None) -> Decisions:
    """Return the decisions that a run applied, which are those that held when it began."""
    if run is None or not (run.folder / _APPLIED).exists():
        return {}
    return {(a, b): same for a, b, same in read_json(run.folder / _APPLIED, "pairs")["pairs"]}


def read_event(path: StorePath) -> Event:
    content = read_json(path, "left_id", "right_id", "same")
    left, right, same = content["left_id"], content["right_id"], content["same"]
    try:
        time_of(path.name)
        if not (isinstance(left, str) and isinstance(right, str) and isinstance(same, bool | None)):
            raise ValueError
    except ValueError as error:
        raise StoreError(f"{path} is no review decision: restore or delete it") from error
    return Event(path.name.removesuffix(".json"), pair_of(left, right), same)
