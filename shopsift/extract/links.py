"""The links that a page offers a crawler."""

import re
from collections.abc import Iterable

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.extract.document import Document

_REFRESH = re.compile(r"\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?[\"']?([^\"']+)", re.IGNORECASE)


def links_of(document: Document, more: Iterable[str] = ()) -> dict[str, str]:
    """Canonical key -> the address as first written, for the page's links and `more`.

    `nofollow` is ignored: it is advice on ranking, and shops put it on their pagination.
    """
    hrefs = []
    for element in document.root.iter("a", "area", "link"):
        leads_on = element.tag != "link" or element.get("rel") in ("next", "prev")
        if leads_on or element.get("hreflang"):
            hrefs.append(element.get("href"))
    links: dict[str, str] = {}
    for href in dict.fromkeys([*hrefs, refresh_target(document), *more]):
        if href and not href.startswith("#") and (url := document.resolve(href)):
            links.setdefault(canonical_key(url), url)
    return links


def refresh_target(document: Document) -> str | None:
    """Where a `meta` refresh sends the visitor. Those meant for browsers without scripts aside."""
    for meta in document.root.iterfind(".//meta[@http-equiv]"):
        match = _REFRESH.match(meta.get("content", ""))
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        if match and is_refresh and next(meta.iterancestors("noscript"), None) is None:
            return document.resolve(match[1])
    return None
