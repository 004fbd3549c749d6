"""What the platforms' modules share: finding an API's address, and ending a list's paging."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.extract.apis.values import as_url
from shopsift.extract.html.document import Document
from shopsift.extract.variants.variant import as_text

# This ends a list whose server makes up a different page for every number.
MOST_PAGES = 5000


class Turn(NamedTuple):
    """What follows one page of a list."""

    # This is the context of the call for the next page, or None if the list has ended.
    context: dict[str, Any] | None
    is_cut_short: bool = False


def turn_page(
    context: Mapping[str, Any], ids: Iterable[Any], *, has_more: bool | None, last: int = MOST_PAGES
) -> Turn:
    """Decide whether to go on after the page `context["page"]`, which held `ids`.

    `has_more` is what the server says. If it says nothing, the list ends with a page that is
    shorter than an earlier one, since a server may allow fewer items than were asked for.
    `last` is the last page that the platform serves.
    """
    texts = sorted(map(as_text, ids))
    if not texts:
        return Turn(None, is_cut_short=bool(has_more))
    digest = hashlib.sha256(" ".join(texts).encode()).hexdigest()[:16]
    if digest == context.get("digest"):
        # The server ignores the page's number, so the rest cannot be reached.
        return Turn(None, is_cut_short=True)
    longest = max(len(texts), context.get("longest", 0))
    if not (len(texts) == longest if has_more is None else has_more):
        return Turn(None)
    if context["page"] >= last:
        return Turn(None, is_cut_short=True)
    return Turn({**context, "page": context["page"] + 1, "digest": digest, "longest": longest})


def site_root(url: str) -> str:
    """Return the URL of the front page of a URL's host, with its closing slash."""
    return urljoin(url, "/")


def on_own_host(url: str | None, page_url: str) -> str | None:
    """Return a URL with the page's scheme and host, or None if it belongs to another shop."""
    url = as_url(url, page_url)
    if not url or shop_of(canonical_key(url)) != shop_of(canonical_key(page_url)):
        return None
    page = urlsplit(page_url)
    return urlsplit(url)._replace(scheme=page.scheme, netloc=page.netloc, fragment="").geturl()


def in_scripts(document: Document, pattern: re.Pattern[str]) -> str | None:
    """Return the first group of the pattern's first match in a page's scripts."""
    matches = (pattern.search(script.text or "") for script in document.scripts)
    return next((match[1].replace("\\/", "/") for match in matches if match), None)
