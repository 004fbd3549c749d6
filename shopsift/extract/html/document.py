"""Parses a page once, and caches what several readers want from it.

A key is a URL's canonical form, as `canonical_key` gives it.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from urllib.parse import quote, urljoin, urlsplit

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.dedup.urls.canonical import canonical_key, origin_of
from shopsift.errors import PageError, TooLargeError
from shopsift.extract.html.decoding import decode_page
from shopsift.extract.html.main_part import MainPart
from shopsift.extract.values.text import clean, one_line, text_of
from shopsift.records import MAX_PAGE_BYTES, MEGABYTE

# This is the URL of a saved page that does not say where it came from. Relative links need a base.
NOWHERE = "http://unknown.invalid/"
_MAX_MAIN_TEXT = 100_000
_LANDMARKS = ("base", "link", "meta", "title", "h1", "main")
_ALL_TEXT = etree.XPath("descendant::text()", smart_strings=False)
_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3})\b")
_LANGUAGE_IN_URL = re.compile(
    r"^(et|ru|en|fi|lv|lt)(?:[-_][a-z]{2})?/|[?&]lang(?:uage)?=(et|ru|en)\b"
)
_PLACEHOLDER = re.compile(
    r"(?i)placeholder|(?<![a-z])no[-_]?(?:im(?:g|age)|photo|pic)|/p/\w\w-default"
)
# This matches a root-relative or absolute link that `urljoin`, which is slow, would not change.
_PLAIN_LINK = re.compile(r"(https?://[a-z\d.:-]+)?(?:/[\w-][\w.-]*)+/?(?:\?[\w%&=+,./-]+)?")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_IGNORED_IN_LINKS = str.maketrans("", "", "\t\n\r")


class Document:
    """A parsed page: its lxml tree (`root`), and its `scripts`, which are taken out of the tree.

    `content_type` is the HTTP header, for the charset that it may name. A page that is too large or
    too deeply nested raises `PageError`.
    """

    def __init__(self, url: str, body: bytes, content_type: str = "") -> None:
        if len(body) > MAX_PAGE_BYTES:
            raise TooLargeError(f"larger than {MAX_PAGE_BYTES // MEGABYTE} MB")
        self.url = url
        self._encoding, text = decode_page(body, content_type)
        self._source = text.encode()
        self._mentions: dict[bytes, bool] = {}
        self.root = _parse(self._source)
        # Scripts leave the tree, so that all the text in it is text that a visitor sees.
        self.scripts = list(self.root.iter("script"))
        etree.strip_elements(self.root, "script", "style", "template", with_tail=False)
        # Each search walks the whole tree, so the few tags that are always wanted share one.
        self._tags: dict[str, list[Element]] = {tag: [] for tag in _LANDMARKS}
        for element in self.root.iter(_LANDMARKS):
            self._tags[str(element.tag)].append(element)
        base = next((each for each in self._tags["base"] if "href" in each.attrib), None)
        place = None if base is None else _join(url, base.get("href", ""), self._encoding)
        self._base = place[1] if place else url

    def mentions(self, word: bytes) -> bool:
        """Return whether the page's source holds `word`, which is in lower case, in any case.

        This is a quick way to tell whether a search of the tree could find anything.
        """
        if word not in self._mentions:
            self._mentions[word] = word in self._lower_source
        return self._mentions[word]

    @cached_property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @cached_property
    def _lower_source(self) -> bytes:
        return self._source.lower()

    def resolve(self, href: str) -> str | None:
        """Return a link's absolute URL without its fragment, or None if it is no http(s) URL."""
        place = self._locate(href)
        return place and place[1]

    def _locate(self, href: str) -> tuple[str, str] | None:
        """Return a link's key and absolute URL, or None if it is no http(s) URL."""
        href = href.strip()
        # Such a link does not depend on the page's path, so all pages share `_join`'s cached
        # result.
        from_root = href.startswith(("/", "http://", "https://"))
        return _join(self._base_origin if from_root else self._base, href, self._encoding)

    def picture(self, href: str | None) -> str | None:
        """Return a picture's absolute URL, or None if its name shows it to be a placeholder."""
        return self.resolve(href) if href and not _PLACEHOLDER.search(href) else None

    def key_of(self, href: str) -> str | None:
        place = self._locate(href)
        return place and place[0]

    @cached_property
    def _base_origin(self) -> str:
        base = _join(self._base, "", self._encoding)
        return origin_of(base[0]) + "/" if base else ""

    @cached_property
    def own_keys(self) -> set[str]:
        """Return the keys of the page's URL and of the URL that it declares canonical."""
        return {canonical_key(url) for url in (self.url, self.claimed_url) if url}

    @cached_property
    def claimed_url(self) -> str | None:
        """Return the URL that the page declares canonical, by `rel=canonical` or `og:url`."""
        link = next((each for each in self._tags["link"] if each.get("rel") == "canonical"), None)
        href = self.meta.get("og:url") if link is None else link.get("href")
        return self.resolve(href) if href else None

    @cached_property
    def meta(self) -> dict[str, str]:
        """Return the first content of each `meta` tag, by its property or name in lower case."""
        found: dict[str, str] = {}
        for tag in self._tags["meta"]:
            name, content = tag.get("property") or tag.get("name"), tag.get("content", "").strip()
            if name and content:
                found.setdefault(name.lower(), content)
        return found

    def meta_text(self, tag: str) -> str | None:
        """Return a `meta` tag's content as clean text."""
        return clean(self.meta.get(tag, "")) or None

    @cached_property
    def title(self) -> str | None:
        titles = self._tags["title"]
        return (clean(titles[0].text or "") or None) if titles else None

    @cached_property
    def headings(self) -> list[str]:
        """Return the texts of the `h1` elements."""
        return [text for each in self._tags["h1"] if (text := clean(text_of(each)))]

    @cached_property
    def translations(self) -> dict[str, str]:
        """Return the key of the page's version in each language, as hreflang gives them."""
        found: dict[str, str] = {}
        for link in self._tags["link"]:
            language = _LANGUAGE.match(link.get("hreflang", ""))
            if language and (key := self.key_of(link.get("href", ""))):
                found.setdefault(language[1].lower(), key)
        return found

    @cached_property
    def language(self) -> str | None:
        """Return the page's language code, such as "et".

        Themes often leave `lang` at its default, so hreflang and the URL are asked first.
        """
        own = canonical_key(self.url)
        named = [language for language, key in self.translations.items() if key == own]
        if len(named) == 1:
            return named[0]
        if match := _LANGUAGE_IN_URL.search(own.split("/", 3)[3]):
            return match[1] or match[2]
        tag = self.root.get("lang") or self.meta.get("og:locale", "")
        match = _LANGUAGE.match(tag.replace("_", "-"))
        return match[1].lower() if match else None

    @cached_property
    def text(self) -> str:
        return one_line(" ".join(_ALL_TEXT(self.root)))

    @cached_property
    def main_text(self) -> str:
        """Return the text without menus, footers and breadcrumbs, cut to a limit."""
        return self._main_part.text()[:_MAX_MAIN_TEXT]

    @cached_property
    def anchors(self) -> dict[str, tuple[str, list[Element]]]:
        """Return, for each key that `a` and `area` link to, its first URL and the elements."""
        found: dict[str, tuple[str, list[Element]]] = {}
        for anchor in self.root.iter("a", "area"):
            href = anchor.get("href")
            if href and href[0] != "#" and (place := self._locate(href)):
                found.setdefault(place[0], (place[1], []))[1].append(anchor)
        return found

    @property
    def link_tags(self) -> list[Element]:
        return self._tags["link"]

    @property
    def meta_tags(self) -> list[Element]:
        return self._tags["meta"]

    def main_pieces(self) -> list[str | Element]:
        return self._main_part.pieces

    def main_anchors(self) -> Iterator[Element]:
        return self._main_part.anchors()

    @cached_property
    def _main_part(self) -> MainPart:
        main = next(iter(self._tags["main"]), None)
        return MainPart(self.root, main, has_breadcrumbs=self.mentions(b"crumb"))


def is_html(content_type: str, body: bytes) -> bool:
    """Return whether a response is HTML. The body is checked too, as servers mislabel pages."""
    if "html" in content_type.lower():
        return True
    start = body[:1024].lower()
    return b"<html" in start or b"<!doctype html" in start


def _parse(source: bytes) -> Element:
    # Without `huge_tree`, libxml2 stops 256 elements deep, which unclosed tags soon reach.
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    root: Element | None = etree.fromstring(source, parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise PageError("nested more than 2048 elements deep")
    if root is None:
        return etree.Element("html")
    # What follows a stray `</html>` becomes a second root.
    root.extend(list(root.itersiblings()))
    return root


def _encode_query(href: str, encoding: str) -> str:
    """Escape a link's query in its page's legacy encoding, as the URL Standard has browsers do.

    A path is always sent in UTF-8. A character that the encoding lacks is sent as `&#NUMBER;`.
    """
    if href.isascii() or encoding.startswith("utf"):
        return href
    path, mark, query = href.partition("?")
    escaped = _NOT_ASCII.sub(lambda run: quote(run[0], "", encoding, "xmlcharrefreplace"), query)
    return path + mark + escaped


@lru_cache(maxsize=8192)
def _join(base: str, href: str, encoding: str) -> tuple[str, str] | None:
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
