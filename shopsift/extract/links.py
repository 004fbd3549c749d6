"""The links that a page offers a crawler, and the record that the store keeps of the page."""

import re
from collections.abc import Iterable

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.extract.document import Document
from shopsift.records import Page

_REFRESH = re.compile(r"\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?[\"']?([^\"']+)", re.IGNORECASE)


def links_of(document: Document, more: Iterable[str] = ()) -> dict[str, str]:
    """Canonical key -> the address as first written, for the page's links and `more`.

    `nofollow` is ignored: it is advice on ranking, and shops put it on their pagination.
    """
    hrefs = [
        tag.get("href")
        for tag in document.link_tags
        if tag.get("rel") in ("next", "prev") or tag.get("hreflang")
    ]
    hrefs += (href for href, _ in document.anchors)
    links: dict[str, str] = {}
    for href in dict.fromkeys([*hrefs, refresh_target(document), *more]):
        if href and not href.startswith("#") and (url := document.resolve(href)):
            links.setdefault(canonical_key(url), url)
    return links


def refresh_target(document: Document) -> str | None:
    """Where a `meta` refresh sends the visitor. Those meant for browsers without scripts aside."""
    for meta in document.meta_tags:
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        match = _REFRESH.match(meta.get("content", "")) if is_refresh else None
        if match and next(meta.iterancestors("noscript"), None) is None:
            return document.resolve(match[1])
    return None


def page_of(
    document: Document,
    links: Iterable[str],
    md5: str | None,
    simhash: str | None,
    duplicate_of: str | None,
) -> Page:
    key = canonical_key(document.url)
    return Page(
        url=document.url,
        key=key,
        title=document.title,
        text=document.main_text,
        links=[link for link in links if shop_of(link) == shop_of(key)],
        md5=md5,
        simhash=simhash,
        duplicate_of=duplicate_of,
        canonical=document.claimed_url and canonical_key(document.claimed_url),
        translations={
            language: other
            for language, other in document.translations.items()
            if other not in document.own_keys
        },
    )
