"""Traps, the patterns of addresses that may be endless; and when each is given up."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from xxhash import xxh32_hexdigest

from shopsift.dedup.kv_protocol import Table

# Barren pages in a row before a pattern is given up; more for each that has been fruitful.
_PATIENCE, _PATIENCE_WHEN_FAR, _PATIENCE_PER_FRUIT = 8, 50, 4
_PATIENCE_ON_LATER_NIGHTS = 2
# A pattern that is given up is tried again after this many skips, and then four times as many.
_FIRST_RETRY = 50
_MOST_FRUITFUL_KEPT = 1000


class TrapKind(StrEnum):
    PARAMETER = "parameter"
    COMBINATION = "combination"
    PATH = "path"
    TOKEN = "token"
    SEARCH = "search"
    DATE = "date"
    LOOP = "loop"
    PAST_THE_END = "end"
    FAR = "far"


_WORDS = {
    TrapKind.PARAMETER: "the parameter {}",
    TrapKind.COMBINATION: "the parameter {} combined with others",
    TrapKind.PATH: "filters in the path, and ever-growing paths",
    TrapKind.TOKEN: "tokens in {}",
    TrapKind.SEARCH: "search pages",
    TrapKind.DATE: "dates in {}",
    TrapKind.LOOP: "paths that repeat themselves",
    TrapKind.PAST_THE_END: "pages past a listing's last product",
    TrapKind.FAR: "pages far from any new product",
}


class Trap(NamedTuple):
    kind: TrapKind
    # A parameter's name, or a section of the shop.
    subject: str = ""

    @classmethod
    def named(cls, name: str) -> Self:
        kind, _, subject = name.partition(" ")
        return cls(TrapKind(kind), subject)

    @property
    def name(self) -> str:
        return f"{self.kind} {self.subject}".strip()

    def id(self, shop: str) -> str:
        return xxh32_hexdigest(f"{shop} {self.name}".encode(errors="replace"))

    def in_words(self) -> str:
        return _WORDS[self.kind].format(self.subject)

    def forms(self) -> list["Trap"]:
        """A parameter that gives nothing alone gives nothing in combinations."""
        is_combined = self.kind == TrapKind.COMBINATION
        return [Trap(TrapKind.PARAMETER, self.subject), self] if is_combined else [self]


@dataclass
class LearnedTrap:
    """What a night has shown of a pattern."""

    # The requests that giving it up saved; None if it was not given up.
    saved: int | None = None
    # Its pages that were fruitful. They are fetched the next night, whatever the others give.
    fruitful: list[str] = field(default_factory=list)
    # By the user: it is never given up.
    is_banned: bool = False


@dataclass(slots=True)
class _Streak:
    barren_in_a_row: int = 0
    fruitful: int = 0
    skipped: int = 0
    retry_at: int = _FIRST_RETRY


class TrapDetector:
    """How each shop's traps have fared. `on_revival` is told when one that was barren is not."""

    def __init__(self, tables: Callable[[str], Table], on_revival: Callable[[], None]) -> None:
        self._streaks, self._fruitful = tables("streaks"), tables("fruitful")
        # Keys, and shops' traps, that are never given up.
        self._spared = tables("spared")
        self._on_revival = on_revival

    def remember(self, shop: str, learned_rules: dict[str, LearnedTrap]) -> None:
        for name, lesson in learned_rules.items():
            trap = Trap.named(name)
            self._spared.set(f"{shop} {name}", lesson.is_banned)
            for key in lesson.fruitful:
                self._spared.set(key, True)
            if lesson.saved is not None and not lesson.fruitful:
                streak = _Streak(_patience(trap, _Streak()) - _PATIENCE_ON_LATER_NIGHTS)
                self._streaks.add(f"{shop} {name}", astuple(streak))

    def learned_rules(self, shop: str) -> Iterator[tuple[Trap, bool, list[str]]]:
        """Each trap that was given up or fruitful: which of those, and its fruitful keys."""
        for row, streak in self._streaks.items():
            whose, _, name = row.partition(" ")
            is_barren = whose == shop and _is_barren(Trap.named(name), _Streak(*streak))
            if is_barren or (whose == shop and self._fruitful.get(row)):
                yield Trap.named(name), is_barren, self._fruitful.get(row) or []

    def reason_to_skip(self, shop: str, key: str, traps: Sequence[Trap]) -> Trap | None:
        """The first of a link's traps, if all are barren and it is not time to try again."""
        barren = [self._barren_form(shop, trap) for trap in traps]
        if not barren or not all(barren) or not (trap := barren[0]) or self._spared.get(key):
            return None
        streak = self._get(shop, trap)
        is_retry = streak.skipped >= streak.retry_at
        streak.retry_at *= 4 if is_retry else 1
        streak.skipped += not is_retry
        self._set(shop, trap, streak)
        return None if is_retry else trap

    def count_barren(self, shop: str, traps: Sequence[Trap]) -> None:
        for trap in traps:
            streak = self._get(shop, trap)
            streak.barren_in_a_row += 1
            self._set(shop, trap, streak)

    def count_fruitful(self, shop: str, key: str, traps: Sequence[Trap]) -> None:
        for trap in (form for each in traps for form in each.forms()):
            streak = self._get(shop, trap)
            self._set(shop, trap, _Streak(0, streak.fruitful + 1))
            if streak.fruitful < _MOST_FRUITFUL_KEPT:
                row = f"{shop} {trap.name}"
                self._fruitful.set(row, [*(self._fruitful.get(row) or ()), key])
            if _is_barren(trap, streak):
                self._on_revival()

    def _barren_form(self, shop: str, trap: Trap) -> Trap | None:
        forms = (form for form in trap.forms() if not self._spared.get(f"{shop} {form.name}"))
        return next((form for form in forms if _is_barren(form, self._get(shop, form))), None)

    def _get(self, shop: str, trap: Trap) -> _Streak:
        return _Streak(*self._streaks.get(f"{shop} {trap.name}") or ())

    def _set(self, shop: str, trap: Trap, streak: _Streak) -> None:
        self._streaks.set(f"{shop} {trap.name}", astuple(streak))


def _patience(trap: Trap, streak: _Streak) -> int:
    least = _PATIENCE_WHEN_FAR if trap.kind == TrapKind.FAR else _PATIENCE
    return least + _PATIENCE_PER_FRUIT * streak.fruitful


def _is_barren(trap: Trap, streak: _Streak) -> bool:
    return streak.barren_in_a_row >= _patience(trap, streak)
