"""How a link was reached (what Heritrix calls its hop path), and the traps that this suggests."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from shopsift.dedup.urls.patterns import name_of, page_number, section_of, url_parts, words_of
from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.dedup.urls.traps.detector import Trap, TrapKind
from shopsift.dedup.urls.traps.url_signs import (
    changes_values,
    fine_words,
    is_numbered_page,
    looks_like_pagination,
    parameter_names,
    trap_by_url,
    words_added,
)

# A link is far from anything new if none of this many pages before it was fruitful.
_FAR_HOPS = 6
# A listing is taken to have ended after this many pages in a row without a further product.
_MAX_PAGES_WITHOUT_MORE = 3
_SINGLE_KINDS = (TrapKind.PARAMETER, TrapKind.SEARCH, TrapKind.DATE, TrapKind.LOOP)
_FRONT_PAGE = re.compile(r"/(?:\w\w/?)?(?:index\.\w+)?")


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
    # This counts the suspect links, and those that only change a value in the query, that were
    # followed since the last fruitful page, this one included.
    generation: int = 0

    @property
    def is_single(self) -> bool:
        """Whether the link is a single value, of which the ordinary pages have only so many."""
        return self.generation <= 1 and any(trap.kind in _SINGLE_KINDS for trap in self.traps)


class Visit(NamedTuple):
    """What is kept of a fetched page for judging its links. Journals store the fields in order."""

    # This is the key of the page that linked to it.
    source: str | None
    link_path: LinkPath
    heading: str
    is_product: bool
    # A category has another heading than the page that it varies. A filter usually has the same.
    has_own_heading: bool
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
# Such a function returns whether a link has been met that adds a word to the URL of a key.
Offers = Callable[[str, str], bool]


def link_path_of(
    link: LinkSummary, visits: Visits, offers: Offers, token_duplicate: str | None
) -> LinkPath:
    """Work out how a link was reached, and which traps it may be in.

    `token_duplicate` is the key of a fetched page whose URL differs from the link's only in what
    looks like a session token. Seeds and a sitemap's links are in no trap.
    """
    key, source = link.key, visits(link.source)
    if source and not source.is_product and not token_duplicate:
        if is_numbered_page(link):
            return _as_next_page(key, source)
        if combination := _as_combination_with_page(link, source):
            return combination
        if looks_like_pagination(link, source.next_pages):
            return _as_next_page(key, source)
    link_path = _as_refinement(link, source, visits, offers)
    if source is None:
        return link_path
    before = _generation_before(link, source)
    if trap := trap_by_url(key):
        # Two steps rank the link last, with the combinations of filters.
        steps = max(link_path.steps, 2)
        return link_path._replace(traps=[trap], steps=steps, generation=before + 1)
    if token_duplicate:
        trap = Trap(TrapKind.TOKEN, section_of(token_duplicate))
        return LinkPath(token_duplicate, 1, 1, [trap], first_page=key, generation=before + 1)
    is_step = bool(link_path.traps) or (not source.is_product and changes_values(link))
    link_path = link_path._replace(generation=before + is_step)
    if link_path.steps < 2 and is_step and before:
        return link_path._replace(traps=[Trap(TrapKind.SERIES, " and ".join(parameter_names(key)))])
    if link_path.steps < 2 and _is_far(source, visits):
        return link_path._replace(traps=[Trap(TrapKind.FAR)])
    return link_path


def _generation_before(link: LinkSummary, source: Visit) -> int:
    if not source.is_fruitful:
        return source.link_path.generation
    # A filter's page may be fruitful by chance, and that makes its other values no single ones.
    is_filter = changes_values(link) and not source.has_own_heading
    return min(source.link_path.generation, 1) if is_filter else 0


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


def _as_combination_with_page(link: LinkSummary, source: Visit) -> LinkPath | None:
    """Return the path of a link that keeps its page's number and sets another parameter too.

    A filter with numbers for values looks like pagination, but a listing has only one page number.
    """
    before, source_key = source.link_path, link.source or link.key
    page_words = words_of(source_key) - words_of(before.first_page or source_key)
    added_words = words_of(link.key) - words_of(source_key)
    is_same_path = url_parts(link.key).path == url_parts(source_key).path
    if not (is_same_path and page_words and page_words <= words_of(link.key) and added_words):
        return None
    steps = max(before.steps, 1) + 1
    traps = _refinement_traps(added_words, steps)
    count = len(words_added(before.first_page, link.key))
    return LinkPath(before.first_page, count, steps, traps, link.key, generation=steps)


def _as_refinement(
    link: LinkSummary, source: Visit | None, visits: Visits, offers: Offers
) -> LinkPath:
    """Return the path of a link that refines a fetched page, or a path without traps otherwise."""
    key, own = link.key, LinkPath(link.key, first_page=link.key)
    if source is None or link.source is None:
        return own
    # The base is the first of these that the link refines: the page that it is on, unless that is
    # itself only a filter's; that page's base; and the link without its query.
    bases = [(link.source, own)] * _starts_anew(key, link.source, source, offers)
    bases += [(source.link_path.base, source.link_path), (key.partition("?")[0], own)]
    words = fine_words(key)
    for base, before in bases:
        base_words, page = fine_words(page_number(base)[0]), visits(base)
        if page and base_words < words and (base_words or url_parts(key).path == "/"):
            added_words = words - base_words
            steps = before.steps + (len(added_words) > before.added_words)
            # A link that adds to the front page is a category. A product's own variants are left to
            # the URL rules, which are more careful.
            is_front = _FRONT_PAGE.fullmatch(base.removeprefix(url_parts(base).origin))
            is_safe = steps < 2 and (page.is_product or is_front)
            traps = () if is_safe else _refinement_traps(added_words, steps)
            return LinkPath(base, len(added_words), steps, traps, first_page=key)
    return own


def _starts_anew(key: str, source_key: str, source: Visit, offers: Offers) -> bool:
    """Return whether what a link adds to its page is a first step, rather than a combination.

    Filters combine, so what a filter's page offers to add, its base offers too. A subcategory has
    its own heading or products, and its own choices.
    """
    if not source.link_path.steps or key.partition("?")[0] == source_key:
        return True
    is_combined = all(offers(source.link_path.base, w) for w in words_added(source_key, key))
    return (source.is_fruitful or source.has_own_heading) and not is_combined


def _refinement_traps(added_words: set[str], steps: int) -> list[Trap]:
    """Return the traps for what a link adds. One addition to the path may be a subcategory."""
    if any(word.startswith("/") for word in added_words):
        return [Trap(TrapKind.PATH)] if steps > 1 else []
    kind = TrapKind.COMBINATION if steps > 1 else TrapKind.PARAMETER
    return [Trap(kind, name) for name in sorted({unquote(name_of(word)) for word in added_words})]


def _is_far(visit: Visit | None, visits: Visits) -> bool:
    """Return whether the last `_FAR_HOPS` pages on the way to a link all gave nothing new."""
    for _ in range(_FAR_HOPS):
        if visit is None or visit.is_fruitful or visit.shows_more:
            return False
        visit = visits(visit.source)
    return True
