"""How a link stands to the pages that led to it, and so which traps it may be part of."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from shopsift.dedup.urls.patterns import name_of, page_number, section_of, url_parts, words_of
from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.dedup.urls.traps.detector import Trap, TrapKind

_FAR_STEPS = 6
_STALE_PAGES = 3
_FRONT_PAGE = re.compile(r"/(?:\w\w/?)?(?:index\.\w+)?")
_PIECE = re.compile(r"[-_+,;]|%2[BC]")

_SEARCH = re.compile(
    r"/(?:catalog)?(?:search|otsi(?:ng)?|poisk)(?:\.\w+)?(?:[/?]|$)|[?&]route=product%2Fsearch"
    r"|[?&](?:q|s|query|search(?:_?(?:query|term|text))?|keywords?|otsi(?:ng|s[oõ]na)?)=",
    re.IGNORECASE,
)
_YEAR = r"(?:1[89]|2\d)\d\d"
_DATE = re.compile(
    rf"[/=](?:{_YEAR}[-/.][01]?\d(?:[-/.][0-3]?\d)?|[0-3]?\d[-.][01]?\d[-.]{_YEAR})/?(?:$|[?&])"
    r"|[?&](?:month|kuu|week|date|day|kuupaev)=\d"
)
_TURNS_THE_PAGE = re.compile(
    r"\d{1,5}|[>›»→|]+|.*\b(?:next|more|järgmi\w+|edasi|rohkem|veel|далее|следующ\w+|ещ[её])\b.*",
    re.IGNORECASE,
)


class LinkPath(NamedTuple):
    """A link's place. `traps` are the patterns that it is part of: it is cut if all are barren."""

    # The page that it is a view of, with filters or the like added; else its own key.
    base: str
    # What it adds to that page's address, and in how many steps.
    added: int = 0
    steps: int = 0
    traps: Sequence[Trap] = ()
    # The first page of the listing that it turns a page of; else its own key.
    series: str = ""
    # The pages in a row of that listing that showed no further product.
    stale_pages: int = 0


class Visit(NamedTuple):
    """A fetched page's place."""

    source: str | None
    trail: LinkPath
    heading: str
    is_product: bool
    # Whether it is a way through, as a list of categories is.
    is_signpost: bool
    # Whether it is a listing's later page, with products that the earlier ones had not.
    shows_more: bool
    # Its links that look like its next page.
    next_pages: Sequence[str]
    # Whether it gave, or led to, something new.
    is_fruitful: bool = False

    @classmethod
    def from_row(cls, row: list[Any]) -> Self:
        source, (base, added, steps, traps, *more), *rest = row
        traps = [Trap(TrapKind(kind), subject) for kind, subject in traps]
        return cls(source, LinkPath(base, added, steps, traps, *more), *rest)


Visits = Callable[[str | None], Visit | None]


def link_path_of(link: LinkSummary, visits: Visits, twin: str | None) -> LinkPath:
    """`twin` is a fetched page whose address differs from the link's in a token alone."""
    key, source = link.key, visits(link.source)
    if source and not source.is_product and not twin and _turns_page(link, source):
        return _next_page(key, source)
    trail = _as_view(link, source, visits)
    if source is None:
        return trail
    if trap := _trap_by_form(key):
        return trail._replace(traps=[trap], steps=max(trail.steps, 2))
    if twin:
        return LinkPath(twin, 1, 1, [Trap(TrapKind.TOKEN, section_of(twin))], key)
    if trail.steps < 2 and _is_far(source, visits):
        return trail._replace(traps=[Trap(TrapKind.FAR)])
    return trail


def next_pages(key: str, links: Iterable[str]) -> list[str]:
    """The links that alone raise some number in the query, as "show more" does under any name."""
    own, raised = url_parts(key), defaultdict[str, list[str]](list)
    for link in links:
        other = url_parts(link)
        added = set(other.parameters) - set(own.parameters) if other[:2] == own[:2] else set()
        name, _, value = added.pop().partition("=") if len(added) == 1 else ("", "", "")
        before = next(iter(own.values(name)), "1")
        if _is_count(value) and _is_count(before) and int(value) > int(before):
            raised[name].append(link)
    return [links[0] for links in raised.values() if len(links) == 1]


def _is_count(text: str) -> bool:
    return text.isdecimal() and len(text) < 7


def _turns_page(link: LinkSummary, source: Visit) -> bool:
    (listing, number), before = page_number(link.key), link.source or ""
    if number is not None and listing.rstrip("/") == page_number(before)[0].rstrip("/"):
        return True
    if _DATE.search(link.key):
        return False
    # A shop may have its own name for the page number, but then the link's label tells.
    added = words_of(link.key) - words_of(before)
    is_number = len(added) == 1 and re.search(r"\d", added.pop())
    return link.key in source.next_pages or bool(
        is_number and _TURNS_THE_PAGE.fullmatch(link.label)
    )


def _next_page(key: str, source: Visit) -> LinkPath:
    trail = source.trail
    if source.is_fruitful:
        return LinkPath(page_number(key)[0], series=trail.series)
    if trail.stale_pages >= _STALE_PAGES:
        return trail._replace(traps=[Trap(TrapKind.PAST_THE_END)])
    # A filter's pages are as barren as the filter. Any other listing goes on while it shows more.
    return trail._replace(
        traps=[t for t in trail.traps if t.kind not in (TrapKind.FAR, TrapKind.PAST_THE_END)]
    )


def _as_view(link: LinkSummary, source: Visit | None, visits: Visits) -> LinkPath:
    key, own = link.key, LinkPath(link.key, series=link.key)
    if source is None or link.source is None:
        return own
    starts_anew = source.is_fruitful or source.is_signpost or not source.trail.steps
    bases = [(link.source, own)] * starts_anew
    bases += [(source.trail.base, source.trail), (key.partition("?")[0], own)]
    words = _pieces(key)
    for base, before in bases:
        base_words, page = _pieces(page_number(base)[0]), visits(base)
        if page and base_words < words and (base_words or "?" in key):
            added = words - base_words
            steps = before.steps + (len(added) > before.added)
            # What is added to the front page is a category. And a product's own variants are for
            # the URL rules to judge, which are more careful.
            is_front = _FRONT_PAGE.fullmatch(base.removeprefix(url_parts(base).origin))
            is_safe = steps < 2 and (page.is_product or is_front)
            return LinkPath(base, len(added), steps, () if is_safe else _traps(added, steps), key)
    return own


def _pieces(key: str) -> set[str]:
    """With the path's segments in pieces, since filters grow inside one: `/red`, `/red+m`."""
    words = words_of(key)
    pieces = (piece for word in words if word[0] == "/" for piece in _PIECE.split(word[1:]))
    return {f"/{piece}" for piece in pieces} | {word for word in words if word[0] != "/"}


def _traps(added: set[str], steps: int) -> list[Trap]:
    if any(word.startswith("/") for word in added):
        return [Trap(TrapKind.PATH)] if steps > 1 else []
    kind = TrapKind.COMBINATION if steps > 1 else TrapKind.PARAMETER
    return [Trap(kind, name) for name in sorted({unquote(name_of(word)) for word in added})]


def _trap_by_form(key: str) -> Trap | None:
    address = url_parts(key)
    rest, segments = key[len(address.origin) :], address.segments
    if _SEARCH.search(rest):
        return Trap(TrapKind.SEARCH)
    if _DATE.search(rest):
        return Trap(TrapKind.DATE, section_of(key))
    return Trap(TrapKind.LOOP) if len(segments) - len(set(segments)) > 1 else None


def _is_far(visit: Visit | None, visits: Visits) -> bool:
    for _ in range(_FAR_STEPS):
        if visit is None or visit.is_fruitful or visit.shows_more:
            return False
        visit = visits(visit.source)
    return True
