"""The kinds of crawler trap, and the decision to give one up or to take it back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from xxhash import xxh32_hexdigest

from shopsift.dedup.kv_protocol import Tables

# A trap is given up after this many barren pages in a row, and more for each fruitful page.
_BARREN_LIMIT, _BARREN_LIMIT_WHEN_FAR, _EXTRA_PER_FRUITFUL_PAGE = 8, 50, 4
_BARREN_LIMIT_IF_GIVEN_UP_BEFORE = 2
# A trap that is given up gets one more page after this many skips, then after four times as many,
# and so on.
_FIRST_RETRY = 50
_MAX_FRUITFUL_KEPT = 1000


class TrapKind(StrEnum):
    """The kinds of trap, which `_DESCRIPTIONS` explains. Rule files store the values."""

    PARAMETER = "parameter"
    COMBINATION = "combination"
    SERIES = "series"
    PATH = "path"
    TOKEN = "token"
    SEARCH = "search"
    DATE = "date"
    LOOP = "loop"
    PAST_THE_END = "end"
    FAR = "far"


_DESCRIPTIONS = {
    TrapKind.PARAMETER: "the parameter {}",
    TrapKind.COMBINATION: "the parameter {} combined with others",
    TrapKind.SERIES: "ever further values of {}",
    TrapKind.PATH: "filters in the path, and ever-growing paths",
    TrapKind.TOKEN: "tokens in {}",
    TrapKind.SEARCH: "search pages",
    TrapKind.DATE: "dates in {}",
    TrapKind.LOOP: "paths that repeat themselves",
    TrapKind.PAST_THE_END: "pages past a listing's last product",
    TrapKind.FAR: "pages far from any new product",
}


class Trap(NamedTuple):
    """A pattern of a shop's URLs that may be endless."""

    kind: TrapKind
    # This is a parameter's name or a section of the shop, for the kinds that need one.
    subject: str = ""

    @classmethod
    def named(cls, name: str) -> Self:
        """Return the trap that has this `name`."""
        kind, _, subject = name.partition(" ")
        return cls(TrapKind(kind), subject)

    @property
    def name(self) -> str:
        return f"{self.kind} {self.subject}".strip()

    def id(self, shop: str) -> str:
        """Return the id by which the user names this trap of a shop."""
        return xxh32_hexdigest(f"{shop} {self.name}".encode(errors="replace"))

    def in_words(self) -> str:
        return _DESCRIPTIONS[self.kind].format(self.subject)

    def forms(self) -> list["Trap"]:
        """Return the traps whose counts apply to this one, itself last.

        A parameter that gives nothing alone is taken to give nothing in combinations either.
        """
        is_combined = self.kind == TrapKind.COMBINATION
        return [Trap(TrapKind.PARAMETER, self.subject), self] if is_combined else [self]


@dataclass
class LearnedTrap:
    """What a crawl leaves for the next one about a trap. Rule files store these fields."""

    # This counts the requests that giving the trap up saved. It is None if it was not given up.
    saved: int | None = None
    # The next crawl fetches these keys of fruitful pages, whatever the trap's other pages give.
    fruitful: list[str] = field(default_factory=list)
    # A trap that the user has banned is never given up.
    is_banned: bool = False


@dataclass(slots=True)
class _Counts:
    barren_in_a_row: int = 0
    fruitful: int = 0
    skipped: int = 0
    retry_at: int = _FIRST_RETRY


class TrapDetector:
    """The counts of barren and fruitful pages for each trap of each shop.

    `on_revival` is called when a trap that was given up has a fruitful page, since the links that
    were skipped must then be fetched.
    """

    def __init__(self, tables: Tables, on_revival: Callable[[], None]) -> None:
        self._counts, self._fruitful_keys = tables("streaks"), tables("fruitful")
        # This marks the keys that are never skipped, and the traps that are never given up.
        self._exempt = tables("spared")
        self._on_revival = on_revival

    def remember(self, shop: str, traps: dict[str, LearnedTrap]) -> None:
        """Take over an earlier crawl's traps. One that gave nothing then is given up sooner."""
        for name, learned in traps.items():
            trap = Trap.named(name)
            self._exempt.set(f"{shop} {name}", learned.is_banned)
            for key in learned.fruitful:
                self._exempt.set(key, True)
            if learned.saved is not None and not learned.fruitful:
                counts = _Counts(_barren_limit(trap, _Counts()) - _BARREN_LIMIT_IF_GIVEN_UP_BEFORE)
                self._counts.add(f"{shop} {name}", astuple(counts))

    def learned_traps(self, shop: str) -> Iterator[tuple[Trap, bool, list[str]]]:
        """Yield (trap, whether it is given up, its fruitful keys) for each trap with either."""
        for row, counts in self._counts.items():
            row_shop, _, name = row.partition(" ")
            if row_shop != shop:
                continue
            trap, fruitful = Trap.named(name), self._fruitful_keys.get(row) or []
            is_given_up = _is_given_up(trap, _Counts(*counts))
            if is_given_up or fruitful:
                yield trap, is_given_up, fruitful

    def reason_to_skip(self, shop: str, key: str, traps: Sequence[Trap]) -> Trap | None:
        """Return the first of a link's traps if all are given up and no retry is due.

        The skip or the retry is counted.
        """
        given_up = [self._given_up_form(shop, trap) for trap in traps]
        if not given_up or not all(given_up) or not (trap := given_up[0]) or self._exempt.get(key):
            return None
        counts = self._get(shop, trap)
        is_retry = counts.skipped >= counts.retry_at
        if is_retry:
            counts.retry_at *= 4
        else:
            counts.skipped += 1
        self._set(shop, trap, counts)
        return None if is_retry else trap

    def count_barren(self, shop: str, traps: Sequence[Trap]) -> None:
        for trap in traps:
            counts = self._get(shop, trap)
            counts.barren_in_a_row += 1
            self._set(shop, trap, counts)

    def count_fruitful(self, shop: str, key: str, traps: Sequence[Trap]) -> None:
        """Record a fruitful page, which ends each of its traps' runs of barren pages."""
        for trap in (form for each in traps for form in each.forms()):
            counts = self._get(shop, trap)
            self._set(shop, trap, _Counts(0, counts.fruitful + 1))
            if counts.fruitful < _MAX_FRUITFUL_KEPT:
                row = f"{shop} {trap.name}"
                self._fruitful_keys.set(row, [*(self._fruitful_keys.get(row) or ()), key])
            if _is_given_up(trap, counts):
                self._on_revival()

    def _given_up_form(self, shop: str, trap: Trap) -> Trap | None:
        forms = (form for form in trap.forms() if not self._exempt.get(f"{shop} {form.name}"))
        return next((form for form in forms if _is_given_up(form, self._get(shop, form))), None)

    def _get(self, shop: str, trap: Trap) -> _Counts:
        return _Counts(*self._counts.get(f"{shop} {trap.name}") or ())

    def _set(self, shop: str, trap: Trap, counts: _Counts) -> None:
        self._counts.set(f"{shop} {trap.name}", astuple(counts))


def _barren_limit(trap: Trap, counts: _Counts) -> int:
    limit = _BARREN_LIMIT_WHEN_FAR if trap.kind == TrapKind.FAR else _BARREN_LIMIT
    return limit + _EXTRA_PER_FRUITFUL_PAGE * counts.fruitful


def _is_given_up(trap: Trap, counts: _Counts) -> bool:
    return counts.barren_in_a_row >= _barren_limit(trap, counts)
