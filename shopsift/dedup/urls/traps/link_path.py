"""How a link was reached (what Heritrix calls its hop path), and the traps that this suggests."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from shopsift.dedup.urls.patterns import name_of, page_number, section_of, url_parts, words_of
from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.dedup.urls.traps.detector import Trap, TrapKind

# A link is far from anything new if none of this many pages before it was fruitful.
_FAR_HOPS = 6
# A listing is taken to have ended after this many pages in a row without a further product.
_MAX_PAGES_WITHOUT_MORE = 3
_FRONT_PAGE = re.compile(r"/(?:\w\w/?)?(?:index\.\w+)?")
_PIECE_SEPARATOR = re.compile(r"[-_+,;]|%2[BC]")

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
_PAGINATION_TEXT = re.compile(
    r"\d{1,5}|[>›»→|]+|.*\b(?:next|more|järgmi\w+|edasi|rohkem|veel|далее|следующ\w+|ещ[её])\b.*",
    re.IGNORECASE,
)


class LinkPath(NamedTuple):
    """How a link was reached. Journals store the fields in this order.

    A link *refines* a page if its URL is that page's with something added, such as a filter or a
    sort order: `/kannud?colour=red` refines `/kannud`.
    """

    # This is the key of the page that the link refines, or else the link's own key.
    base: str
    # These count the words that the link adds to the base's URL, and the links that added them.
    added_words: int = 0
    steps: int = 0
    # The link may be in these traps. It is skipped only if all of them are given up.
    traps: Sequence[Trap] = ()
    # For a pagination link this is the key of the listing's first page, or else the link's own.
    first_page: str = ""
    # This counts the pages in a row of that listing that showed no further product.
    pages_without_more: int = 0


class Visit(NamedTuple):
    """What is kept of a fetched page for judging its links. Journals store the fields in order."""

    # This is the key of the page that linked to it.
    source: str | None
    link_path: LinkPath
    heading: str
    is_product: bool
    # A hub has its own heading and no products, as a list of categories does.
    is_hub: bool
    # This is true for a listing's later page with products that its earlier pages lacked.
    shows_more: bool
    # These are the keys of its links that look like its next page.
    next_pages: Sequence[str]
    # This is set once the page has given, or led to, something new.
    is_fruitful: bool = False

    @classmethod
    def from_row(cls, row: list[Any]) -> Self:
        source, (base, added_words, steps, traps, *more), *rest = row
        traps = [Trap(TrapKind(kind), subject) for kind, subject in traps]
        return cls(source, LinkPath(base, added_words, steps, traps, *more), *rest)


# Such a function returns the visit of a key, or None if the key has not been fetched.
Visits = Callable[[str | None], Visit | None]


def link_path_of(link: LinkSummary, visits: Visits, token_duplicate: str | None) -> LinkPath:
    """Work out how a link was reached, and which traps it may be in.

    `token_duplicate` is the key of a fetched page whose URL differs from the link's only in what
    looks like a session token. Seeds and a sitemap's links are in no trap.
    """
    key, source = link.key, visits(link.source)
    if source and not source.is_product and not token_duplicate and _is_pagination(link, source):
        return _as_next_page(key, source)
    link_path = _as_refinement(link, source, visits)
    if source is None:
        return link_path
    if trap := _trap_by_url(key):
        # Two steps rank the link last, with the combinations of filters.
        return link_path._replace(traps=[trap], steps=max(link_path.steps, 2))
    if token_duplicate:
        trap = Trap(TrapKind.TOKEN, section_of(token_duplicate))
        return LinkPath(token_duplicate, added_words=1, steps=1, traps=[trap], first_page=key)
    if link_path.steps < 2 and _is_far(source, visits):
        return link_path._replace(traps=[Trap(TrapKind.FAR)])
    return link_path


def next_pages(key: str, links: Iterable[str]) -> list[str]:
    """Return the links that look like a page's next page, whatever the shop calls its parameter.

    Such a link raises one number in the query, as "show more" does, and is the only link that
    raises that number.
    """
    own, raised = url_parts(key), defaultdict[str, list[str]](list)
    for link in links:
        other = url_parts(link)
        added_words = set(other.parameters) - set(own.parameters) if other[:2] == own[:2] else set()
        name, _, value = added_words.pop().partition("=") if len(added_words) == 1 else ("", "", "")
        before = next(iter(own.values(name)), "1")
        if _is_count(value) and _is_count(before) and int(value) > int(before):
            raised[name].append(link)
    return [links[0] for links in raised.values() if len(links) == 1]


def _is_count(text: str) -> bool:
    return text.isdecimal() and len(text) < 7


def _is_pagination(link: LinkSummary, source: Visit) -> bool:
    """Return whether the link leads to another page of the listing that it is on."""
    (listing, number), before = page_number(link.key), link.source or ""
    if number is not None and listing.rstrip("/") == page_number(before)[0].rstrip("/"):
        return True
    if _DATE.search(link.key):
        return False
    # A shop may have its own name for the page number, but then the anchor text shows it.
    added_words = words_of(link.key) - words_of(before)
    is_number = len(added_words) == 1 and re.search(r"\d", added_words.pop())
    return link.key in source.next_pages or bool(
        is_number and _PAGINATION_TEXT.fullmatch(link.label)
    )


def _as_next_page(key: str, source: Visit) -> LinkPath:
    """Return the path of a pagination link, which inherits from the page that it is on."""
    link_path = source.link_path
    if source.is_fruitful:
        return LinkPath(page_number(key)[0], first_page=link_path.first_page)
    if link_path.pages_without_more >= _MAX_PAGES_WITHOUT_MORE:
        return link_path._replace(traps=[Trap(TrapKind.PAST_THE_END)])
    # A filter's later pages stay in its trap. Any other listing goes on while it shows more.
    return link_path._replace(
        traps=[t for t in link_path.traps if t.kind not in (TrapKind.FAR, TrapKind.PAST_THE_END)]
    )


def _as_refinement(link: LinkSummary, source: Visit | None, visits: Visits) -> LinkPath:
    """Return the path of a link that refines a fetched page, or a path without traps otherwise."""
    key, own = link.key, LinkPath(link.key, first_page=link.key)
    if source is None or link.source is None:
        return own
    # The base is the first of these that the link refines: the page that it is on, unless that is
    # itself a refinement that gave nothing; that page's base; and the link without its query.
    starts_anew = source.is_fruitful or source.is_hub or not source.link_path.steps
    bases = [(link.source, own)] * starts_anew
    bases += [(source.link_path.base, source.link_path), (key.partition("?")[0], own)]
    words = _fine_words(key)
    for base, before in bases:
        base_words, page = _fine_words(page_number(base)[0]), visits(base)
        if page and base_words < words and (base_words or "?" in key):
            added_words = words - base_words
            steps = before.steps + (len(added_words) > before.added_words)
            # A link that adds to the front page is a category. A product's own variants are left to
            # the URL rules, which are more careful.
            is_front = _FRONT_PAGE.fullmatch(base.removeprefix(url_parts(base).origin))
            is_safe = steps < 2 and (page.is_product or is_front)
            traps = () if is_safe else _refinement_traps(added_words, steps)
            return LinkPath(base, len(added_words), steps, traps, first_page=key)
    return own


def _fine_words(key: str) -> set[str]:
    """Return `words_of(key)` with path segments split, as filters grow in one: `/red+m`."""
    words = words_of(key)
    pieces = (
        piece for word in words if word[0] == "/" for piece in _PIECE_SEPARATOR.split(word[1:])
    )
    return {f"/{piece}" for piece in pieces} | {word for word in words if word[0] != "/"}


def _refinement_traps(added_words: set[str], steps: int) -> list[Trap]:
    """Return the traps for what a link adds. One addition to the path may be a subcategory."""
    if any(word.startswith("/") for word in added_words):
        return [Trap(TrapKind.PATH)] if steps > 1 else []
    kind = TrapKind.COMBINATION if steps > 1 else TrapKind.PARAMETER
    return [Trap(kind, name) for name in sorted({unquote(name_of(word)) for word in added_words})]


def _trap_by_url(key: str) -> Trap | None:
    """Return the trap that the URL alone suggests: a search, a date, or repeated path segments."""
    parts = url_parts(key)
    rest, segments = key[len(parts.origin) :], parts.segments
    if _SEARCH.search(rest):
        return Trap(TrapKind.SEARCH)
    if _DATE.search(rest):
        return Trap(TrapKind.DATE, section_of(key))
    return Trap(TrapKind.LOOP) if len(segments) - len(set(segments)) > 1 else None


def _is_far(visit: Visit | None, visits: Visits) -> bool:
    """Return whether the last `_FAR_HOPS` pages on the way to a link all gave nothing new."""
    for _ in range(_FAR_HOPS):
        if visit is None or visit.is_fruitful or visit.shows_more:
            return False
        visit = visits(visit.source)
    return True
