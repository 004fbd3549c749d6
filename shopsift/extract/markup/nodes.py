"""Defines the graph of nodes and literals into which every syntax of markup is read."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml.etree import _Element as Element

from shopsift.extract.values.text import is_struck_through, text_of

# No shop nests items this deep, and it keeps recursion far from Python's limit.
MAX_DEPTH = 50
_STRUCK_CLASS = re.compile(
    r"(?:(?<!\b[bgs])(?<!_[bgs])old|was|compare)[-_]*(?:at[-_]*)?price|price[-_]*(?:old|was)", re.I
)


class Literal(NamedTuple):
    """A property's plain value.

    `content` is a value meant for machines, such as a JSON string or a `content` attribute, and
    `link` is a URL. `text` is the content or, failing that, what the `element` shows.
    """

    content: str | None = None
    link: str | None = None
    element: Element | None = None
    language: str | None = None

    @property
    def text(self) -> str:
        if self.content is not None:
            return self.content
        return "" if self.element is None else text_of(self.element)

    @property
    def struck(self) -> bool:
        """Return whether the page shows the value crossed out."""
        if self.element is None:
            return False
        parent = self.element.getparent()
        return _is_struck(self.element) or (parent is not None and _is_struck(parent))

    @property
    def price_text(self) -> str:
        """Return the text without crossed-out parts, and with a comma before raised cents."""
        if self.content is not None or self.element is None:
            return self.text
        struck = {inner for part in self.element if _is_struck(part) for inner in part.iter()}
        text = ""
        for piece in self.element.xpath(".//text()"):
            owner = piece.getparent().getparent() if piece.is_tail else piece.getparent()
            if owner in struck or not piece.strip():
                continue
            if re.match(r"\s*\d\d(?![\d.,]|\s*%)", piece) and re.search(r"\d[.,]?\s*$", text):
                if not re.search(r"[.,]\d\d?\s*$", text):
                    text, piece = text.rstrip().rstrip(".,") + ",", piece.lstrip()
            elif re.match(r"\s*[.,]", piece):
                text, piece = text.rstrip(), piece.lstrip()
            text = (text + piece)[:300]
        return text


@dataclass(eq=False, slots=True)
class Node:
    """An item of markup. Its types and property names are `term`s, so vocabularies share them."""

    types: set[str] = field(default_factory=set)
    properties: dict[str, list["Node | Literal"]] = field(default_factory=dict)
    id: str | None = None
    element: Element | None = None

    def add(self, name: str, value: "Node | Literal") -> None:
        self.properties.setdefault(term(name), []).append(value)

    def values(self, *names: str) -> list["Node | Literal"]:
        return [value for name in names for value in self.properties.get(name, ())]

    def nodes(self, *names: str) -> list["Node"]:
        return [value for value in self.values(*names) if isinstance(value, Node)]

    def literals(self, *names: str) -> list[Literal]:
        return [value for value in self.values(*names) if isinstance(value, Literal)]


def term(iri: str) -> str:
    """Return an IRI's last part in lower case: `schema.org/Product` and `v:Product` are one."""
    return re.split(r"[/#:]", iri.strip().rstrip("/"))[-1].lower()


def literal_of(element: Element) -> Literal:
    """Return the value that an element gives a property, in microdata and RDFa alike."""
    content = element.get("content")
    if content is None and element.tag in ("data", "meter", "input"):
        content = element.get("value")
    link = element.get("href") or element.get("resource") or element.get("src")
    if element.tag == "img" and (not link or link.startswith("data:")):
        link = element.get("data-src")
    return Literal(content if content and content.strip() else None, link, element)


def _is_struck(element: Element) -> bool:
    return is_struck_through(element) or bool(_STRUCK_CLASS.search(element.get("class", "")))
