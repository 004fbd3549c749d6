"""Recognising pages that only hold a domain's place: parked ones, and those that lead on."""

import re
from urllib.parse import unquote, urlsplit

from shopsift.crawler.discovery import vocabulary
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.deny import is_action
from shopsift.extract.heuristics.details import FRONT_PAGE
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import refresh_target

_LINKS_OF_A_PARKED_PAGE = 8
_TEXT_OF_A_FORWARDING_PAGE, _CODE_THAT_FORWARDS = 300, 300
_SET_LOCATION = re.compile(
    r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*["']([^"'\s]+)["']\s*(?:[;)}]|$)"""
)


def is_parked(document: Document, prices: int) -> bool:
    """Return whether what a page has for sale, or keeps a place for, is the domain itself."""
    shop = shop_of(canonical_key(document.url))
    pages = [
        key
        for key in document.anchors
        if shop_of(key) == shop and not (FRONT_PAGE.search(key) or is_action(key))
    ]
    words = [document.title or "", *document.headings[:1]]
    if len(pages) <= _LINKS_OF_A_PARKED_PAGE:
        words.append(document.text[:1000])
    text = " ".join(words).lower()
    for domain in vocabulary.DOMAIN.finditer(text):
        if vocabulary.FOR_SALE.search(text[max(domain.start() - 40, 0) : domain.end() + 60]):
            return True
    # In any language, such a page has the domain's name over a price, and no page to go on to.
    return names_a_domain(document) and 0 < prices <= 2 and not pages


def names_a_domain(document: Document) -> bool:
    """Return whether a page's heading has its own host in it, or a word for a domain."""
    heading = " ".join(document.headings[:1]).lower()
    return document.host.removeprefix("www.") in heading or bool(vocabulary.DOMAIN.search(heading))


def is_page_about(domain: str, url: str) -> bool:
    """Return whether a URL is another site's page about a domain, as on a market for domains."""
    host, parts = domain.partition(":")[0], urlsplit(canonical_key(url).lower())
    if host in parts.netloc:
        return False
    # A shop that has moved names its old domain too, but in `utm_source` or `ref`.
    parameters = unquote(parts.query).split("&")
    named = [e.partition("=")[2] for e in parameters if e.startswith(("d=", "domain"))]
    return not {host, f"www.{host}"}.isdisjoint([*parts.path.split("/"), *named])


def forward_of(document: Document) -> str | None:
    """Return where a nearly empty page leads, by a refresh, a frame or a script."""
    if len(document.text) > _TEXT_OF_A_FORWARDING_PAGE:
        return None
    hrefs = [refresh_target(document)]
    if document.text == (document.title or "") or document.mentions(b"<frameset"):
        # Tag managers leave a frame for visitors without scripts.
        frames = document.root.iter("frame", "iframe")
        hrefs += [e.get("src") for e in frames if next(e.iterancestors("noscript"), None) is None]
    if len(document.anchors) <= 1 and not document.mentions(b"<button"):
        scripts = (each.text or "" for each in document.scripts)
        found = (_SET_LOCATION.search(each) for each in scripts if len(each) < _CODE_THAT_FORWARDS)
        hrefs += [each[1] for each in found if each]
    urls = filter(None, (document.resolve(href) for href in hrefs if href))
    return next((url for url in urls if canonical_key(url) != canonical_key(document.url)), None)
