"""Lists the links that a crawler may follow from a page, and builds the page's stored record."""

import re
from collections.abc import Iterable, Iterator

from shopsift.dedup.urls.canonical import canonical_key, origin_of, shop_of
from shopsift.extract.html.document import Document
from shopsift.records import Fingerprints, Page

_REFRESH = re.compile(r"\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?[\"']?([^\"']+)", re.IGNORECASE)


def links_of(document: Document, more: Iterable[str] = ()) -> dict[str, str]:
    """Return the page's links and those in `more`, as the first URL for each canonical key.

    `nofollow` is ignored: it is advice on ranking, and shops put it on their pagination.
    """
    links: dict[str, str] = {}

    def add(hrefs: Iterable[str | None]) -> None:
        for href in hrefs:
            if href and not href.startswith("#") and (url := document.resolve(href)):
                links.setdefault(canonical_key(url), url)

    tags = document.link_tags
    add(t.get("href") for t in tags if t.get("rel") in ("next", "prev") or t.get("hreflang"))
    for key, (url, _) in document.anchors.items():
        links.setdefault(key, url)
    add((refresh_target(document), *more))
    return links


def refresh_target(document: Document) -> str | None:
    """Return the URL that a `meta` refresh leads to, ignoring any inside `noscript`."""
    for meta in document.meta_tags:
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        href = refresh_href(meta.get("content", "")) if is_refresh else None
        if href and next(meta.iterancestors("noscript"), None) is None:
            return document.resolve(href)
    return None


def refresh_href(content: str) -> str | None:
    """Return the address in a refresh, such as `0; url=/et/`."""
    match = _REFRESH.match(content)
    return match[1] if match else None


def within_shop(keys: Iterable[str], own: str) -> Iterator[str]:
    """Yield the keys that belong to the same shop as the key `own`."""
    start, shop = origin_of(own) + "/", shop_of(own)
    return (key for key in keys if key.startswith(start) or shop_of(key) == shop)


def page_of(document: Document, links: Iterable[str], fingerprints: Fingerprints) -> Page:
    """Return the record that the store keeps of a page. `links` are canonical keys."""
    key = canonical_key(document.url)
    return Page(
        url=document.url,
        key=key,
        title=document.title,
        text=document.main_text,
        links=list(within_shop(links, key)),
        fingerprints=fingerprints,
        canonical=document.claimed_url and canonical_key(document.claimed_url),
        translations={
            language: other
            for language, other in document.translations.items()
            if other not in document.own_keys
        },
    )
