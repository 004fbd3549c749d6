"""Review decisions: events on pairs of offers, a file each, which are only ever added."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from shopsift.dedup.products.clustering.review_decisions import Decisions, pair_of
from shopsift.errors import StoreError
from shopsift.store.folder import Store, new_id, time_of
from shopsift.store.fs.atomic import StorePath, listing, read_json, write_json, writing_to
from shopsift.store.runs import Run

_OBEYED = "decisions.json"


class Event(NamedTuple):
    id: str
    pair: tuple[str, str]
    # None takes back the last answer on the pair.
    same: bool | None


class DecisionLog:
    """It reads each file once, however often it is asked."""

    def __init__(self, store: Store) -> None:
        self._folder = store.decisions
        self._read: dict[str, Event] = {}
        self._lock = threading.Lock()

    def add(self, one: str, other: str, same: bool | None) -> None:
        left, right = pair_of(one, other)
        with writing_to(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            event = {"left_id": left, "right_id": right, "same": same}
            write_json(self._folder / f"{new_id()}.json", event)

    def events(self) -> list[Event]:
        """The oldest first."""
        paths = listing(self._folder, "*.json")
        with self._lock:
            self._read |= {p.name: read_event(p) for p in paths if p.name not in self._read}
            return [self._read[path.name] for path in paths]

    def rows(self) -> Iterator[dict[str, Any]]:
        """What holds today, as labels that `train` and `evaluate` read."""
        for event in standing(self.events()):
            left, right = event.pair
            label, time = int(bool(event.same)), time_of(event.id)
            yield {"left_id": left, "right_id": right, "label": label, "decided_at": time}


def standing(events: Iterable[Event]) -> list[Event]:
    """Each pair's last answer that has not been taken back. The oldest first."""
    answers = defaultdict[tuple[str, str], list[Event]](list)
    for event in events:
        earlier = answers[event.pair]
        answers[event.pair] = earlier[:-1] if event.same is None else [*earlier, event]
    return sorted(its[-1] for its in answers.values() if its)


def decisions_of(events: Iterable[Event]) -> Decisions:
    return {event.pair: bool(event.same) for event in standing(events)}


def note_obeyed(run: Run, decisions: Decisions) -> None:
    with writing_to(run.folder):
        write_json(run.folder / _OBEYED, {"pairs": [[*p, same] for p, same in decisions.items()]})


def obeyed(run: Run | None) -> Decisions:
    """Those that held when the run began."""
    if run is None or not (run.folder / _OBEYED).exists():
        return {}
    return {(a, b): same for a, b, same in read_json(run.folder / _OBEYED, "pairs")["pairs"]}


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
