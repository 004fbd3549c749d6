"""The append-only log of a review's answers, with one file for each event, and what they decide."""

import threading
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

from shopsift.dedup.products.clustering.review_decisions import KEPT, Decision, Decisions, pair_of
from shopsift.errors import StoreError
from shopsift.store.folder import Store, new_id, time_of
from shopsift.store.fs.atomic import StorePath, listing, read_json, write_json, writing_to


class Event(NamedTuple):
    """One answer on whether two offers are the same product, or the undoing of one."""

    left_id: str
    right_id: str
    # None undoes the answer that `undoes` names, or else the last one on the pair.
    same: bool | None
    # The answer is also on these other offers of the left one's product, and of the right one's.
    with_left: tuple[str, ...] = ()
    with_right: tuple[str, ...] = ()
    # These pairs stay together, which keeps each of the two products whole.
    kept: tuple[tuple[str, str], ...] = ()
    # This says that the left offer is taken out of the right one's product, which keeps its id.
    is_out: bool = False
    # Taking the answer back restores this: whether the two offers were one product, if it is known.
    were_one: bool | None = None
    undoes: str | None = None
    id: str = ""

    @property
    def pair(self) -> tuple[str, str]:
        return pair_of(self.left_id, self.right_id)

    @property
    def sides(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return (self.left_id, *self.with_left), (self.right_id, *self.with_right)

    def repeats(self, other: "Event") -> bool:
        is_same_offer_out = self.is_out == other.is_out and self.left_id == other.left_id
        is_like = is_same_offer_out or not (self.is_out or other.is_out)
        return is_like and (self.pair, self.same) == (other.pair, other.same)


class DecisionLog:
    """A store's review decisions. Each file is read once, however often the log is asked."""

    def __init__(self, store: Store) -> None:
        self._folder = store.decisions
        self._read: dict[str, Event] = {}
        self._lock = threading.RLock()

    def add(self, one: str, other: str, same: bool | None) -> None:
        """Record whether two offers are the same product. None undoes the pair's last answer."""
        self._append(Event(*pair_of(one, other), same))

    def give(self, answer: Event) -> Event:
        """Record an answer, unless it holds already, and return it with its id."""
        with self._lock:
            events = self.events()
            given = next(filter(answer.repeats, standing(events)), None)
            if given and decisions_of([*events, answer]) == decisions_of(events):
                return given
            return self._append(answer)

    def take_back(self, answer_id: str) -> Event | None:
        """Undo the answer of that id, unless that is done. Return it, or None if there is none."""
        with self._lock:
            events = self.events()
            answer = next((e for e in events if e.id == answer_id and e.same is not None), None)
            if answer and answer in not_undone(events):
                self._append(Event(*answer.pair, None, undoes=answer.id))
            return answer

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

    def _append(self, event: Event) -> Event:
        content = {name: value for name, value in event._asdict().items() if value}
        content |= {"same": event.same, "were_one": event.were_one}
        with writing_to(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            last = max((path.name for path in listing(self._folder, "[0-9]*.json")), default="")
            name = new_id(after=last)
            write_json(self._folder / f"{name}.json", content)
        return event._replace(id=name)


def decisions_of(events: Iterable[Event]) -> Decisions:
    """Return what the answers decide on each pair. A later answer overrules an earlier one."""
    decisions: dict[tuple[str, str], Decision] = {}
    for answer in not_undone(events):
        for pair in (pair_of(*each) for each in product(*answer.sides)):
            if not answer.same:
                decisions[pair] = False
            elif decisions.get(pair) is False:
                del decisions[pair]
        decisions[answer.pair] = bool(answer.same)
        for pair in answer.kept:
            decisions.setdefault(pair, KEPT)
    return decisions


def standing(events: Iterable[Event]) -> list[Event]:
    """Return the answers that are neither undone nor overruled by later ones, oldest first."""
    answers = not_undone(events)
    decisions, last = decisions_of(answers), {each.pair: each for each in answers}
    return [a for a in answers if last[a.pair] is a and decisions.get(a.pair) is a.same]


def not_undone(events: Iterable[Event]) -> list[Event]:
    """Return the answers that have not been taken back, oldest first."""
    answers: dict[tuple[str, str], list[Event]] = {}
    events = list(events)
    for event in events:
        on_pair = answers.setdefault(event.pair, [])
        if event.same is not None:
            on_pair.append(event)
        elif event.undoes is None:
            del on_pair[-1:]
        else:
            # An answer that was given twice running is taken back as one.
            end = next((at + 1 for at, each in enumerate(on_pair) if each.id == event.undoes), 0)
            start = end
            while start and on_pair[start - 1].repeats(on_pair[end - 1]):
                start -= 1
            del on_pair[start:end]
    left = {each for on_pair in answers.values() for each in on_pair}
    return [each for each in events if each in left]


def read_event(path: StorePath) -> Event:
    content = read_json(path, "left_id", "right_id", "same")
    try:
        time_of(path.name)
        if not all(isinstance(content.get(each), bool | None) for each in ("same", "were_one")):
            raise ValueError
        left, right = _ids([content["left_id"], content["right_id"]])
        return Event(
            left,
            right,
            content["same"],
            with_left=_ids(content.get("with_left", [])),
            with_right=_ids(content.get("with_right", [])),
            kept=tuple(pair_of(*_ids(each)) for each in content.get("kept", [])),
            is_out=bool(content.get("is_out")),
            were_one=content.get("were_one"),
            undoes=content.get("undoes"),
            id=path.name.removesuffix(".json"),
        )
    except (TypeError, ValueError) as error:
        raise StoreError(f"{path} is no review decision: restore or delete it") from error


def _ids(values: object) -> tuple[str, ...]:
    if not (isinstance(values, list) and all(isinstance(each, str) for each in values)):
        raise ValueError
    return tuple(values)
