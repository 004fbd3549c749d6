"""Parses a page once, and caches what several readers want from it.

A key is a URL's canonical form, as `canonical_key` gives it.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from typing import Any, TypeVar
from urllib.parse import urlsplit

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.dedup.urls.canonical import canonical_key, origin_of
from shopsift.errors import TooLargeError
from shopsift.extract.html.decoding import decode_page
from shopsift.extract.html.hrefs import join
from shopsift.extract.html.main_part import MainPart
from shopsift.extract.html.parsing import list_elements, parse
from shopsift.extract.values.text import clean, one_line, text_of
from shopsift.records import MAX_PAGE_BYTES, MEGABYTE

# This is the URL of a saved page that does not say where it came from. Relative links need a base.
NOWHERE = "http://unknown.invalid/"
_MAX_MAIN_TEXT = 100_000
_TEXT_NODES = etree.XPath("descendant::text()[normalize-space()]")
_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3})\b")
_LANGUAGE_IN_URL = re.compile(
    r"^(et|ru|en|fi|lv|lt)(?:[-_][a-z]{2})?/|[?&]lang(?:uage)?=(et|ru|en)\b"
)
_PLACEHOLDER = re.compile(
    r"(?i)placeholder|(?<![a-z])no[-_]?(?:im(?:g|age)|photo|pic)|/p/\w\w-default"
)

_Found = TypeVar("_Found")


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
        # This holds the result of each function that is decorated with `once_per_document`.
        self.results: dict[object, Any] = {}
        self.root = parse(self._source)
        # Scripts leave the tree, so that all the text in it is text that a visitor sees.
        self.scripts = list(self.root.iter("script"))
        etree.strip_elements(self.root, "script", "style", "template", with_tail=False)
        self._tags = list_elements(self.root)
        base = next((each for each in self._tags["base"] if "href" in each.attrib), None)
        place = None if base is None else join(url, base.get("href", ""), self._encoding)
        self._base = place[1] if place else url

    def mentions(self, word: bytes) -> bool:
        """Return whether the page's source holds `word`, which is in lower case, in any case.

        This is a quick way to tell whether a search of the tree could find anything.
        """
        if word not in self._mentions:
            self._mentions[word] = word in self._lower_source
        return self._mentions[word]

    def scripts_mention(self, word: bytes) -> bool:
        """Do as `mentions` does, but search only the scripts' code, which is quicker."""
        return word in self._lower_scripts

    @cached_property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @cached_property
    def _lower_source(self) -> bytes:
        return self._source.lower()

    @cached_property
    def _lower_scripts(self) -> bytes:
        return "\n".join(each.text or "" for each in self.scripts).encode().lower()

    def resolve(self, href: str) -> str | None:
        """Return a link's absolute URL without its fragment, or None if it is no http(s) URL."""
        place = self._locate(href)
        return place and place[1]

    def _locate(self, href: str) -> tuple[str, str] | None:
        """Return a link's key and absolute URL, or None if it is no http(s) URL."""
        href = href.strip()
        # Such a link does not depend on the page's path, so all pages share `join`'s cached result.
        from_root = href.startswith(("/", "http://", "https://"))
        return join(self._base_origin if from_root else self._base, href, self._encoding)

    def picture(self, href: str | None) -> str | None:
        """Return a picture's absolute URL, or None if its name shows it to be a placeholder."""
        return self.resolve(href) if href and not _PLACEHOLDER.search(href) else None

    def key_of(self, href: str) -> str | None:
        place = self._locate(href)
        return place and place[0]

    @cached_property
    def _base_origin(self) -> str:
        base = join(self._base, "", self._encoding)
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
    def text_nodes(self) -> list[Any]:
        """Return the texts that are not blank, as lxml's strings, which know their elements."""
        nodes: list[Any] = _TEXT_NODES(self.root)
        return nodes

    @cached_property
    def text(self) -> str:
        return one_line(" ".join(self.text_nodes))

    @cached_property
    def main_text(self) -> str:
        """Return the text without menus, footers and breadcrumbs, cut to a limit."""
        return self._main_part.text()[:_MAX_MAIN_TEXT]

    @cached_property
    def anchors(self) -> dict[str, tuple[str, list[Element]]]:
        """Return, for each key that `a` and `area` link to, its first URL and the elements."""
        found: dict[str, tuple[str, list[Element]]] = {}
        for anchor in self._tags["anchors"]:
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

    @property
    def buttons_and_inputs(self) -> list[Element]:
        return self._tags["buttons and inputs"]

    @property
    def selects(self) -> list[Element]:
        return self._tags["select"]

    def main_pieces(self) -> list[str | Element]:
        return self._main_part.pieces

    def main_anchors(self) -> Iterator[Element]:
        return self._main_part.anchors()

    @cached_property
    def _main_part(self) -> MainPart:
        main, boilerplate = next(iter(self._tags["main"]), None), self._tags["boilerplate"]
        return MainPart(self.root, main, boilerplate, has_breadcrumbs=self.mentions(b"crumb"))


def once_per_document(read: Callable[[Document], _Found]) -> Callable[[Document], _Found]:
    """Decorate a function so that each document keeps its result. No caller may change that."""

    @wraps(read)
    def cached(document: Document) -> _Found:
        if read not in document.results:
            document.results[read] = read(document)
        found: _Found = document.results[read]
        return found

    return cached


def is_html(content_type: str, body: bytes) -> bool:
    """Return whether a response is HTML. The body is checked too, as servers mislabel pages."""
    if "html" in content_type.lower():
        return True
    start = body[:1024].lower()
    return b"<html" in start or b"<!doctype html" in start
