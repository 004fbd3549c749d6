"""How a link stands to the pages that led to it, and so which traps it may be part of."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from shopsift.dedup.urls.shapes import (
    address_of,
    masked,
    name_of,
    page_number,
    section_of,
    words_of,
)
from shopsift.dedup.urls.views import Link

COMBINED = " combined with others"
FAR = "pages far from any new product"
_PAST_THE_END = "pages past a listing's last product"
_FAR_STEPS = 6
_IDLE_PAGES = 3
_GROWTH_STEPS = 3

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
_TURNS_THE_PAGE = re.compile(r"\d{1,5}|[>›»→|]+|(?:next|järgmine|edasi|далее|следующая)\b.*", re.I)


class Trail(NamedTuple):
    """A link's place. `traps` are the patterns that it is part of: it is cut if all are barren."""

    # The page that it is a view of, with filters or the like added; else its own key.
    base: str
    # What it adds to that page's address, and in how many steps.
    added: int = 0
    steps: int = 0
    traps: tuple[str, ...] = ()
    # The first page of the listing that it turns a page of; else its own key.
    series: str = ""
    # The pages in a row of that listing that showed no further product.
    idle: int = 0


class Visit(NamedTuple):
    source: str | None
    trail: Trail
    name: str
    is_product: bool
    # Whether it gave, or led to, something new; or is a way through, as a list of categories is.
    is_fruitful: bool
    is_signpost: bool
    # Whether it is a listing's later page, with products that the earlier ones had not.
    shows_more: bool


Visits = Callable[[str | None], Visit | None]


def trail_of(link: Link, visits: Visits, twin: str | None) -> Trail:
    """`twin` is a fetched page whose address differs from the link's in a token alone."""
    key, source = link.key, visits(link.source)
    if source and link.source and not source.is_product and _turns_page(link, link.source):
        trail = source.trail
        if source.is_fruitful:
            return Trail(page_number(key)[0], series=trail.series)
        if trail.idle >= _IDLE_PAGES:
            return trail._replace(traps=(_PAST_THE_END,))
        return trail._replace(traps=()) if trail.traps in ((FAR,), (_PAST_THE_END,)) else trail
    trail = _as_view(link, source, visits)
    if source is None:
        return trail._replace(traps=())
    if trap := _trap_by_form(key):
        return trail._replace(traps=(trap,), steps=max(trail.steps, 2))
    if twin:
        return Trail(twin, 1, 1, (f"tokens in {section_of(masked(key))}",), key)
    if not trail.traps and _is_far(source, visits):
        return trail._replace(traps=(FAR,))
    return trail


def _turns_page(link: Link, source: str) -> bool:
    listing, number = page_number(link.key)
    if number is not None and listing.rstrip("/") == page_number(source)[0].rstrip("/"):
        return True
    # A shop may have its own name for the page number, but then the link's label tells.
    added = words_of(link.key) - words_of(source)
    is_number = len(added) == 1 and re.search(r"\d", added.pop())
    return bool(is_number and _TURNS_THE_PAGE.fullmatch(link.label) and not _DATE.search(link.key))


def _as_view(link: Link, source: Visit | None, visits: Visits) -> Trail:
    key, own = link.key, Trail(link.key, series=link.key)
    if source is None or link.source is None:
        return own
    starts_anew = source.is_fruitful or source.is_signpost or not source.trail.steps
    bases = [(link.source, own)] * starts_anew
    bases += [(source.trail.base, source.trail), (key.partition("?")[0], own)]
    words = words_of(key)
    for base, before in bases:
        base_words, page = words_of(page_number(base)[0]), visits(base)
        if page and base_words < words and (base_words or "?" in key):
            added = words - base_words
            steps = before.steps + (len(added) > before.added)
            traps = _traps_of_view(added, steps)
            # A product's own variants are for the URL rules to judge, which are more careful.
            return Trail(
                base, len(added), steps, () if page.is_product and steps < 2 else traps, key
            )
    return own


def _traps_of_view(added: set[str], steps: int) -> tuple[str, ...]:
    if any(word.startswith("/") for word in added):
        return ("ever-growing paths",) if steps >= _GROWTH_STEPS else ()
    names = sorted({unquote(name_of(word)) for word in added})
    return tuple(f"the parameter {name}{COMBINED * (steps > 1)}" for name in names)


def _trap_by_form(key: str) -> str | None:
    address = address_of(key)
    rest, segments = key[len(address.origin) :], address.segments
    if _SEARCH.search(rest):
        return "search pages"
    if _DATE.search(rest):
        return f"dates in {section_of(key)}"
    return "paths that repeat themselves" if len(segments) - len(set(segments)) > 1 else None


def _is_far(visit: Visit | None, visits: Visits) -> bool:
    for _ in range(_FAR_STEPS):
        if visit is None or visit.is_fruitful or visit.shows_more:
            return False
        visit = visits(visit.source)
    return True
