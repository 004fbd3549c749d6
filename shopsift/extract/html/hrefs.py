"""Resolves the `href` of a link against its page's address, as a browser would."""

import re
from functools import lru_cache
from urllib.parse import quote, urljoin

from shopsift.dedup.urls.canonical import canonical_key

# This matches a root-relative or absolute link that `urljoin`, which is slow, would not change.
_PLAIN_LINK = re.compile(r"(https?://[a-z\d.:-]+)?(?:/[\w-][\w.-]*)+/?(?:\?[\w%&=+,./-]+)?")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_IGNORED_IN_LINKS = str.maketrans("", "", "\t\n\r")
# The shops that are crawled side by side take turns, so the cache must hold the menus of them all.
_CACHED_LINKS = 16_384


@lru_cache(maxsize=_CACHED_LINKS)
def join(base: str, href: str, encoding: str) -> tuple[str, str] | None:
    """Return the key and the absolute URL of a link, or None if it is no http(s) URL."""
    href = _encode_query(href, encoding)
    try:
        if (plain := _PLAIN_LINK.fullmatch(href)) and base.count("/") == 3 and base[-1] == "/":
            url = href if plain[1] else base + href[1:]
        else:
            url = urljoin(base, href.translate(_IGNORED_IN_LINKS)).partition("#")[0]
        return canonical_key(url), url
    except ValueError:
        return None


def _encode_query(href: str, encoding: str) -> str:
    """Escape a link's query in its page's legacy encoding, as the URL Standard has browsers do.

    A path is always sent in UTF-8. A character that the encoding lacks is sent as `&#NUMBER;`.
    """
    if href.isascii() or encoding.startswith("utf"):
        return href
    path, mark, query = href.partition("?")
    escaped = _NOT_ASCII.sub(lambda run: quote(run[0], "", encoding, "xmlcharrefreplace"), query)
    return path + mark + escaped
