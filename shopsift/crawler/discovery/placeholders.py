"""Recognising pages that only hold a place: parked or closed ones, and those that lead on."""

import re
from urllib.parse import unquote, urlsplit

from shopsift.crawler.discovery import vocabulary
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.deny import is_action
from shopsift.extract.heuristics.details import FRONT_PAGE
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import refresh_href, refresh_target

_LINKS_OF_A_PARKED_PAGE = 8
_TEXT_OF_A_NOTICE, _LINKS_OF_A_NOTICE = 600, 3
_TEXT_OF_A_FORWARDING_PAGE, _CODE_THAT_FORWARDS = 300, 300
_OF_A_LOGO = ("a", "header", "nav")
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
    # A broker's page has the broker's own menus around the name that is for sale.
    if document.host.removeprefix("www.") in (main := document.main_text[:1000]).lower():
        words.append(main)
    text = " ".join(words).lower()
    for domain in vocabulary.DOMAIN.finditer(text):
        if vocabulary.FOR_SALE.search(text[max(domain.start() - 40, 0) : domain.end() + 60]):
            return True
    # In any language, such a page has the domain's name over a price, and no page to go on to.
    return names_a_domain(document) and 0 < prices <= 2 and not pages


def names_a_domain(document: Document) -> bool:
    """Return whether a page's heading has its own host in it, or a word for a domain."""
    heading = " ".join(document.headings[:1]).lower()
    if vocabulary.DOMAIN.search(heading):
        return True
    return document.host.removeprefix("www.") in heading and not _has_a_logo(document)


def _has_a_logo(document: Document) -> bool:
    """Return whether the first heading is a logo above a menu. Many shops are named by a host."""
    first = next(document.root.iter("h1"))
    is_apart = first.find(".//a") is not None or any(True for _ in first.iterancestors(*_OF_A_LOGO))
    return is_apart and len(document.anchors) > _LINKS_OF_A_NOTICE


def is_closed(document: Document) -> bool:
    """Return whether a page only says that its site is closed for a while."""
    is_brief = len(document.text) <= _TEXT_OF_A_NOTICE
    if not is_brief or len(document.anchors) > _LINKS_OF_A_NOTICE:
        return False
    return vocabulary.CLOSED.search(document.text.lower()) is not None


def is_page_about(domain: str, url: str) -> bool:
    """Return whether a URL is another site's page about a domain, as on a market for domains."""
    host, parts = domain.partition(":")[0], urlsplit(canonical_key(url).lower())
    if host in parts.netloc:
        return False
    # A shop that has moved names its old domain too, but in `utm_source` or `ref`.
    parameters = unquote(parts.query).split("&")
    named = [e.partition("=")[2] for e in parameters if e.startswith(("d=", "domain"))]
    return not {host, f"www.{host}"}.isdisjoint([*parts.path.split("/"), *named])


def scripted_links(document: Document) -> list[str]:
    """Return the URLs to which a click or a choice from a list leads by a script."""
    clicks = (each.get("onclick", "") for each in document.root.iterfind(".//*[@onclick]"))
    hrefs = [each[1] for each in map(_SET_LOCATION.search, clicks) if each]
    values = (each.get("value", "") for each in document.root.iter("option"))
    hrefs += [each for each in values if each.startswith(("/", "?", "http"))]
    return list(filter(None, map(document.resolve, hrefs)))


def forward_of(document: Document, refresh_header: str) -> str | None:
    """Return where a page leads by a refresh, or a nearly empty one by a frame or a script."""
    href = refresh_href(refresh_header)
    target = (href and document.resolve(href)) or refresh_target(document)
    if len(document.text) > _TEXT_OF_A_FORWARDING_PAGE:
        # Within its own site, a full page refreshes only to renew itself or to end a session.
        own = shop_of(canonical_key(document.url))
        return target if target and shop_of(canonical_key(target)) != own else None
    hrefs = [target]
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
