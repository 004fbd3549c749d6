"""Learns from successive requests how a list is paged, and turns its pages."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from shopsift.crawler.http.call import Call
from shopsift.crawler.shops.sources.learned import parameters as request
from shopsift.crawler.shops.sources.learned.paths import Path, at, frozen, leaves, plain, written
from shopsift.crawler.shops.sources.platforms.answers import MOST_PAGES
from shopsift.errors import PageError
from shopsift.extract.apis.values import as_url
from shopsift.records import Row

PAGE, OFFSET, SIZE, CURSOR, ADDRESS = "page number", "offset", "growing size", "cursor", "address"
# Until a list has been seen to end, no value can prove a total, so its name is heard as well.
_TOTAL = re.compile(r"(?i)total|count|hits|found|results")
_NO_TOTAL = re.compile(r"(?i)(pages?|page_?count|id|time|ms|status|code|limit|max)$|price")


class Page(NamedTuple):
    """One answer of a list, with the address of each of its records."""

    call: Call
    data: Any
    urls: Sequence[str]


class Step(NamedTuple):
    """How one parameter changes from page to page. `source` is a cursor's path in the answer."""

    kind: str
    parameter: Path = ()
    source: Path = ()


def count_of(value: Any) -> int | None:
    if type(value) is str and re.fullmatch(r"[0-9]{1,9}", value):
        return int(value)
    return value if type(value) is int and 0 <= value < 10**9 else None


def _values(call: Call) -> dict[Path, Any]:
    found = request.parameters(call, splits_path=True)
    return {path: value for path, value in found.items() if value not in (None, "")}


def steps_between(one: Page, other: Page, records: Path) -> tuple[Step, ...] | None:
    """Return how a request follows from the page before, or None if it is not the next page.

    The result is empty if it may be the next page, but another is needed to tell how.
    """
    if set(other.urls) <= set(one.urls) and other.urls:
        return None
    last = (*records, -1)
    given = leaves(one.data, skip=at(one.data, records)) | leaves(at(one.data, last), last)
    for path, value in given.items():
        if _next_address(value, one.call) == other.call.url != one.call.url:
            return (Step(ADDRESS, source=path),)
    old, new = _values(one.call), _values(other.call)
    changed = [p for p in new if old.get(p) != new[p] and not request.is_cache_buster(new[p])]
    cursors = [
        Step(CURSOR, parameter, path)
        for parameter in new
        if old.get(parameter) != new[parameter] and parameter[0] != "host"
        for path, value in given.items()
        if type(value) is not bool and str(value) == str(new[parameter])
    ]
    steps = [step for p in changed if (step := _counter(p, old.get(p), new[p], one, other))]
    # An answer may repeat any parameter that is new, but a cursor is also new in each answer.
    cursors = [s for s in cursors if at(other.data, s.source) != at(one.data, s.source)]
    steps += [s for s in cursors if all(s.parameter != each.parameter for each in steps)][:1]
    unexplained = {*changed} - {each.parameter for each in steps}
    if not steps or old.keys() - new.keys() or any(_must_stay(p, old) for p in unexplained):
        return None
    is_certain = len(steps) == 1 or all(each.parameter in old for each in steps)
    return tuple(steps) if is_certain else ()


def _must_stay(parameter: Path, old: dict[Path, Any]) -> bool:
    return parameter in old and not request.is_operation(parameter)


def _next_address(value: Any, call: Call) -> str | None:
    """Return the address that a value gives, unless it would take the headers to another host."""
    is_address = type(value) is str and value.startswith(("http", "/", "?"))
    url = as_url(value, call.url) if is_address else None
    return url if url and urlsplit(url)[:2] == urlsplit(call.url)[:2] else None


def _counter(parameter: Path, old: Any, new: Any, one: Page, other: Page) -> Step | None:
    before, after = count_of(old), count_of(new)
    if after is None or (old is not None and before is None):
        return None
    if len(other.urls) > len(one.urls):
        is_growth = set(one.urls) <= set(other.urls) and after > (before or 0)
        return Step(SIZE, parameter) if is_growth else None
    if after - (before or 0) == len(one.urls) > 2:
        return Step(OFFSET, parameter)
    if after in ((1, 2) if before is None else (before + 1,)):
        return Step(PAGE, parameter)
    return Step(OFFSET, parameter) if after - (before or 0) == len(one.urls) else None


@dataclass(frozen=True, kw_only=True)
class Paging:
    steps: tuple[Step, ...]
    # This is the request for a later page, since the first may lack the parameters.
    later: Call
    # These are the values that the steps' counters have, or would have, on the first page.
    starts: tuple[int, ...]
    size: int
    total: Path | None
    # A total that is not certain can show that a list was cut short, but cannot end it.
    is_total_certain: bool

    def next_call(self, call: Call, data: Any, ids: Sequence[str]) -> Call | None:
        """Return the request after `call`, whose answer held records with these `ids`."""
        state = call.context.get("paging") or {"pages": 0, "seen": 0, "digests": [], "total": None}
        digest = hashlib.sha256(ascii(sorted(ids)).encode()).hexdigest()[:12]
        is_repeated, kind = digest in state["digests"], self.steps[0].kind
        seen = len(ids) if kind == SIZE else state["seen"] + (0 if is_repeated else len(ids))
        # A search service may say that it has nothing at all once it is asked for too much.
        is_heard = bool(ids) or not state["pages"]
        stated = count_of(at(data, self.total)) if self.total and is_heard else None
        total, pages = state["total"] if stated is None else stated, state["pages"] + 1
        has_more = total is not None and max(seen, state["seen"]) < total
        is_reached = self.is_total_certain and total is not None and not has_more
        is_short = kind not in (CURSOR, ADDRESS) and len(ids) < self._expected(pages)
        if pages >= (20 if kind == SIZE else MOST_PAGES):
            raise PageError(f"the list has not ended after {pages} pages")
        has_ended = not ids or is_repeated or is_reached or (is_short and not has_more)
        following = None if has_ended else self._turned(call, data, pages, seen)
        if following is None:
            if has_more:
                raise PageError(f"the list ended after {seen} of its {total} products")
            return None
        digests = [*state["digests"][:1], *state["digests"][1:][-7:], digest]
        state = {"pages": pages, "seen": seen, "digests": digests, "total": total}
        return following._replace(headers=call.headers, context={**call.context, "paging": state})

    def _expected(self, page: int) -> int:
        # A size that has stopped growing is found by its repeated page, since a server may cap it.
        return self.size if page == 1 or self.steps[0].kind != SIZE else 0

    def _turned(self, call: Call, data: Any, pages: int, seen: int) -> Call | None:
        following = self.later
        for step, start in zip(self.steps, self.starts, strict=True):
            if step.kind == ADDRESS:
                url = _next_address(at(data, step.source), call)
                return following._replace(url=url) if url else None
            if step.kind == CURSOR:
                value = at(data, step.source)
                if type(value) not in (str, int) or value == "":
                    return None
            elif step.kind == SIZE:
                # Doubling keeps the records that are sent again fewer than those that are new.
                value = start * 2**pages
            else:
                value = start + (pages if step.kind == PAGE else seen)
            following = request.with_parameter(following, step.parameter, value)
        return following

    def describe(self) -> list[str]:
        lines = []
        for kind, parameter, source in self.steps:
            place = f" as {request.name_of(parameter)}" if parameter else ""
            lines.append(f"paging: {kind}{place}" + (f", from {written(source)}" if source else ""))
        return lines + ([f"total: {written(self.total)}"] if self.total else [])

    def as_row(self) -> Row:
        return {name: plain(value) for name, value in vars(self).items()}

    @classmethod
    def from_row(cls, row: Row) -> Self:
        steps = tuple(Step(**frozen(each)) for each in row["steps"])
        return cls(**frozen(row) | {"steps": steps, "later": Call(**row["later"])})


def learn_paging(pages: Sequence[Page], records: Path) -> tuple[Call, Paging] | None:
    """Return the request for the first page of a list of which these are successive pages."""
    found = [steps_between(one, other, records) for one, other in pairwise(pages)]
    if not found or not (steps := found[-1]):
        return None
    first, size = pages[0].call, len(pages[0].urls)
    own, later = _values(first), _values(pages[-1].call)
    offsets = [count_of(own.get(each.parameter)) or 0 for each in steps if each.kind == OFFSET]
    starts = []
    for kind, parameter, _ in steps:
        start = count_of(own.get(parameter))
        if kind == PAGE:
            # The page's HTML may have held the first records, so that it asked only for the rest.
            start = min(1, (count_of(later[parameter]) or 0) - len(pages) + 1)
        elif kind == OFFSET:
            start = (start or 0) - min(offsets) // size * size
        elif kind == SIZE:
            start = start or size
        if parameter in own:
            # The first page has no cursor, unless one such as 0 or "*" stands for the beginning.
            is_cursor = kind == CURSOR and len(str(own[parameter])) > 1
            value = None if is_cursor else own[parameter] if kind == CURSOR else start
            if str(value) != str(own[parameter]):
                first = request.with_parameter(first, parameter, value)
        starts.append(start or 0)
    total, is_certain = _total(pages, records, is_whole=first == pages[0].call)
    return first, Paging(
        steps=steps,
        later=pages[-1].call._replace(context={}),
        starts=tuple(starts),
        size=size,
        total=total,
        is_total_certain=is_certain,
    )


def _total(pages: Sequence[Page], records: Path, *, is_whole: bool) -> tuple[Path | None, bool]:
    """Return the path of the number of records in all, and whether that is certain."""
    seen, size = len({url for each in pages for url in each.urls}), len(pages[0].urls)
    data, asked = pages[0].data, {count_of(each) for each in _values(pages[0].call).values()}
    found = {
        path: count
        for path, value in leaves(data, skip=at(data, records)).items()
        if (count := count_of(value) or 0) >= seen
        and all(at(each.data, path) == value for each in pages if each.urls)
        # A number inside another list counts a filter's products.
        and all(isinstance(s, str) or path[: n + 1] == records[: n + 1] for n, s in enumerate(path))
    }
    if is_whole and len(pages[-1].urls) < size:
        exact = [path for path, count in found.items() if count == seen]
        if exact:
            return min(exact, key=lambda path: (not _TOTAL.search(written(path)), len(path))), True
    page_counts = {math.ceil(count / size) for count in found.values()}
    paths = [p for p, n in found.items() if n not in page_counts | asked]
    paths = [each for each in paths if each and not _NO_TOTAL.search(str(each[-1]))]
    named = [each for each in paths if _TOTAL.search(str(each[-1]))]
    if len({found[each] for each in named or paths}) != 1:
        return None, False
    return min(named or paths, key=len), bool(named)
