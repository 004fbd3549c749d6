"""What a link's URL and text suggest by themselves: a next page, a search, a date or a loop."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from shopsift.dedup.urls.patterns import name_of, page_number, section_of, url_parts, words_of
from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.dedup.urls.traps.detector import Trap, TrapKind

# If a page raises more numbers than this, they are filters, and none is its page number.
_MAX_NEXT_PAGES = 3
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


def trap_by_url(key: str) -> Trap | None:
    """Return the trap that the URL alone suggests: a search, a date, or repeated path segments."""
    parts = url_parts(key)
    rest, segments = key[len(parts.origin) :], parts.segments
    if _SEARCH.search(rest):
        return Trap(TrapKind.SEARCH)
    if _DATE.search(rest):
        return Trap(TrapKind.DATE, section_of(key))
    return Trap(TrapKind.LOOP) if len(segments) - len(set(segments)) > 1 else None


def is_numbered_page(link: LinkSummary) -> bool:
    """Return whether a link leads to a page of its own listing, by a usual name for the number."""
    listing, number = page_number(link.key)
    own_listing = page_number(link.source or "")[0]
    return number is not None and listing.rstrip("/") == own_listing.rstrip("/")


def looks_like_pagination(link: LinkSummary, its_next_pages: Sequence[str]) -> bool:
    """Return whether a link seems to turn the page, by the shop's own name for the number."""
    if _DATE.search(link.key):
        return False
    added_words = words_of(link.key) - words_of(link.source or "")
    is_number = len(added_words) == 1 and re.search(r"\d", added_words.pop())
    return link.key in its_next_pages or bool(is_number and _PAGINATION_TEXT.fullmatch(link.label))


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
    found = [links[0] for links in raised.values() if len(links) == 1]
    return found if len(found) <= _MAX_NEXT_PAGES else []


def changes_values(link: LinkSummary) -> bool:
    """Return whether a link has the path and the parameters of its page, with other values."""
    source = link.source or link.key
    is_same_path = url_parts(link.key).path == url_parts(source).path
    return is_same_path and parameter_names(link.key) == parameter_names(source) != []


def parameter_names(key: str) -> list[str]:
    return sorted({unquote(name_of(each)) for each in url_parts(key).parameters})


def _is_count(text: str) -> bool:
    return text.isdecimal() and len(text) < 7


def words_added(base: str, key: str) -> set[str]:
    return fine_words(key) - fine_words(base)


def fine_words(key: str) -> set[str]:
    """Return `words_of(key)` with path segments split, as filters grow in one: `/red+m`."""
    words = words_of(key)
    pieces = (
        piece for word in words if word[0] == "/" for piece in _PIECE_SEPARATOR.split(word[1:])
    )
    return {f"/{piece}" for piece in pieces} | {word for word in words if word[0] != "/"}
