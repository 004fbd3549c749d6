"""Reads JSON-LD block by block, so that one broken block spoils no other."""

import html
import json
import re
from contextlib import suppress
from typing import Any

from lxml.etree import _Element as Element

from shopsift.extract.html.document import Document
from shopsift.extract.markup.nodes import MAX_DEPTH, Literal, Node, term

# Repair is slow on long text.
_MAX_REPAIRED = 100_000
_OPENING = re.compile(r"(?<!<!)(?<!CDATA)[{\[]")
_LEADING_ZERO = re.compile(r'("\s*:\s*)(0\d+)(?=\s*[,}])')
_DECODER = json.JSONDecoder(strict=False)


def read(document: Document) -> list[Node]:
    """Return every node, including nested ones. Objects with one `@id` are one node, page-wide."""
    graph = _Graph()
    for script in document.scripts:
        if "ld+json" in script.get("type", "").lower():
            graph.values(_load(script), depth=0)
    return graph.nodes


def _load(script: Element) -> list[Any]:
    # Most blocks are plain JSON, and then need none of the libraries, which are slow to load.
    with suppress(RecursionError, ValueError):
        if isinstance(data := _DECODER.decode(script.text or ""), dict | list):
            return [data]
    # A barcode that is written as a bare number may begin with a zero, which JSON forbids.
    text = _LEADING_ZERO.sub(r'\1"\2"', script.text or "")
    from extruct.jsonld import JsonLdExtractor

    try:
        with suppress(ValueError):
            # lxml refuses a text that has a control character.
            script.text = text
            if items := JsonLdExtractor().extract_items(script):
                return list(items)
        return _load_broken(text)
    except (RecursionError, ValueError):
        return []


def _load_broken(text: str) -> list[Any]:
    """Return the JSON values that can be saved from a block that is not valid JSON."""
    from json_repair import repair_json

    if text.count("&quot;") + text.count("&#34;") > text.count('"'):
        text = html.unescape(text)
    text = text.replace("]]>", "")
    # Whatever stands around and between whole values is skipped: comments, semicolons, CDATA.
    values, position = [], 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except ValueError:
            # Repair stops at the last bracket, since a block that was cut off may end in the 2 of
            # 24.90.
            rest = text[opening.start() : max(text.rfind("}"), text.rfind("]")) + 1]
            if rest and len(rest) <= _MAX_REPAIRED:
                values.append(repair_json(rest, return_objects=True))
            break
        values.append(value)
    return values


class _Graph:
    """Collects the nodes of all of a page's blocks."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._by_id: dict[str, Node] = {}

    def values(self, data: Any, depth: int) -> list[Node | Literal]:
        """Return the nodes and literals that a JSON value stands for, and add the nodes."""
        if data is None or depth > MAX_DEPTH:
            return []
        if isinstance(data, list):
            return [value for each in data for value in self.values(each, depth + 1)]
        if not isinstance(data, dict):
            return [Literal(str(data))]
        for keyword in ("@value", "@list", "@set"):
            if keyword in data:
                return self.values(data[keyword], depth + 1)
        node = self._node(data)
        for name, value in data.items():
            for each in self.values(value, depth + 1):
                if name in ("@type", "type") and isinstance(each, Literal):
                    node.types.add(term(each.text))
                elif not name.startswith("@"):
                    node.add(name, each)
        return [node]

    def _node(self, data: dict[str, Any]) -> Node:
        identifier = data["@id"] if isinstance(data.get("@id"), str) and data["@id"] else None
        known = self._by_id.get(identifier or "")
        if known and not _contradicts(known, data):
            return known
        node = Node(id=identifier)
        self.nodes.append(node)
        if identifier:
            self._by_id.setdefault(identifier, node)
        return node


def _contradicts(node: Node, data: dict[str, Any]) -> bool:
    """Return whether an object cannot be the node that has its `@id`.

    Templates give one `@id` to all of a page's products, or to a product and its offer.
    """
    kind = data.get("@type")
    if node.types and isinstance(kind, str) and term(kind) not in node.types:
        return True
    return any(
        name in data and (known := node.literals(name)) and known[0].text != str(data[name])
        for name in ("name", "sku", "price", "gtin", "gtin13", "color", "size")
    )
