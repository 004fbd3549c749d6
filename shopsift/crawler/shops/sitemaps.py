"""Reading sitemaps and their indexes (sitemaps.org), as XML, text, RSS or Atom, gzipped or not."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO

from lxml.etree import XMLSyntaxError, _Element, iterparse
from scrapy.utils.sitemap import Sitemap

from shopsift.crawler.shops.frontier import ItemKind
from shopsift.errors import PageError, TooLargeError
from shopsift.records import MEGABYTE

MAX_SITEMAP_BYTES = 50 * MEGABYTE
DEFAULT_PATH = "/sitemap.xml"
# These paths are tried only if neither robots.txt nor the default path gave a sitemap.
GUESSED_PATHS = (
    "/sitemap_index.xml",
    "/sitemap.xml.gz",
    "/wp-sitemap.xml",
    "/1_index_sitemap.xml",  # PrestaShop
    "/index.php?route=extension/feed/google_sitemap",  # OpenCart
)
_END = re.compile(rb"</(?:\w+:)?(?:urlset|sitemapindex)\s*>|<(?:urlset|sitemapindex)[^<>]*/>")
_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>]")
_FEED_END = re.compile(rb"</(?:\w+:)?(?:rss|RDF|feed)\s*>|<(?:rss|feed)[^<>]*/>")
_FEED_ROOT = re.compile(rb"<(?:\w+:)?(?:rss|RDF|feed)[\s>]")
# After one entity that XML lacks, such as `&nbsp;`, lxml would drop every `&amp;` too.
_CDATA_OR_BARE_AMPERSAND = re.compile(rb"<!\[CDATA\[[^<]*?\]\]>|&(?!(?:#\w+|amp|lt|gt|quot|apos);)")


class NotASitemapError(PageError):
    pass


def is_xml_sitemap(body: bytes) -> bool:
    return _ROOT.search(body, 0, 500) is not None


def read_sitemap(body: bytes) -> Iterator[tuple[str, ItemKind]]:
    """Return each listed URL with its kind, which is a page or another sitemap.

    A sitemap that is cut off gives the URLs that it has, and then raises `PageError`.
    """
    if body.startswith(b"\x1f\x8b"):
        body = _gunzip(body)
    body = body.lstrip(b"\xef\xbb\xbf \t\r\n")
    if body.startswith((b"http://", b"https://")):
        return ((url, ItemKind.PAGE) for url in body.decode("utf-8", "replace").split())
    root = _ROOT.search(body, 0, 10_000)
    # A page of HTML may hold RDF too, such as its licence.
    if root is None and not re.search(rb"(?i)\A(?:<!--.*?-->|\s)*+<(?:!doctype )?html", body):
        root = _FEED_ROOT.search(body, 0, 10_000)
    if root is None:
        raise NotASitemapError
    # PHP may print warnings before the XML, and an unescaped `&` would cost a URL its query.
    declaration = body.find(b"<?xml ", 0, root.start())
    start = declaration if declaration >= 0 else root.start()
    xml = _CDATA_OR_BARE_AMPERSAND.sub(_escaped, body[start:])
    return _entries(xml) if root.re is _ROOT else _feed_entries(xml)


def _escaped(match: re.Match[bytes]) -> bytes:
    return b"&amp;" if match[0] == b"&" else match[0]


def _entries(xml: bytes) -> Iterator[tuple[str, ItemKind]]:
    try:
        sitemap = Sitemap(xml)
        kind = ItemKind.SITEMAP if sitemap.type == "sitemapindex" else ItemKind.PAGE
        for entry in sitemap:
            yield from ((url, kind) for url in (entry["loc"], *entry.get("alternate", ())) if url)
    except (XMLSyntaxError, StopIteration) as error:
        raise NotASitemapError from error
    if not _END.search(xml):
        raise PageError("cut off")


def _feed_entries(xml: bytes) -> Iterator[tuple[str, ItemKind]]:
    entries = iterparse(
        BytesIO(xml), tag=("{*}item", "{*}entry"), recover=True, resolve_entities=False
    )
    try:
        for _, entry in entries:
            yield from ((url, ItemKind.PAGE) for url in _pages_of(entry))
            entry.clear()
    except XMLSyntaxError as error:
        raise NotASitemapError from error
    if not _FEED_END.search(xml):
        raise PageError("cut off")


def _pages_of(entry: _Element) -> list[str]:
    """Return the pages of an RSS item or an Atom entry, without its enclosures and comments."""
    urls = [
        link.get("href") or link.text or ""
        for link in entry.iterfind("{*}link")
        if link.get("rel", "alternate") == "alternate"
    ]
    if not any(map(str.strip, urls)):
        guids = (each for each in entry.iterfind("{*}guid") if each.get("isPermaLink") != "false")
        urls = [guid.text for guid in guids if guid.text and "://" in guid.text]
    return list(filter(None, map(str.strip, urls)))


def _gunzip(gzipped: bytes) -> bytes:
    try:
        body = zlib.decompressobj(wbits=31).decompress(gzipped, MAX_SITEMAP_BYTES + 1)
    except zlib.error as error:
        raise NotASitemapError from error
    if len(body) > MAX_SITEMAP_BYTES:
        raise TooLargeError(f"larger than {MAX_SITEMAP_BYTES // MEGABYTE} MB unpacked")
    return body
