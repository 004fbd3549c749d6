"""Microdata, read by extruct."""

from functools import cache
from typing import Any

from lxml.etree import _Element as Element

from shopsift.extract.html.document import Document
from shopsift.extract.markup.nodes import Literal, Node, literal_of, term


@cache
def _extractor() -> Any:
    from extruct.w3cmicrodata import LxmlMicrodataExtractor  # It is slow to load.

    class ElementExtractor(LxmlMicrodataExtractor):  # type: ignore[misc]
        """Gives each property's element for its value.

        extruct's own values lose the text of a link, raised cents and what is crossed out.
        """

        def _extract_property_value(self, node: Element, *args: Any, **kwargs: Any) -> Element:
            return node

    return ElementExtractor(nested=False, strict=True, add_html_node=True)


def read(document: Document) -> list[Node]:
    """Every item, nested ones too."""
    if not document.mentions(b"itemscope"):
        return []
    items = _extractor().extract_items(document.root, document.url)
    nodes = {
        item["htmlNode"]: Node(
            types=set(map(term, item.get("type", ()))), id=item.get("id"), element=item["htmlNode"]
        )
        for item in items
    }
    for item in items:
        for name, elements in item.get("properties", {}).items():
            for element in elements:
                nodes[item["htmlNode"]].add(name, _value(element, nodes))
    for element, node in nodes.items():
        # A common slip: an offer inside its product, without `itemprop="offers"`.
        if node.types & {"offer", "aggregateoffer"} and not element.get("itemprop"):
            owner = next((nodes[each] for each in element.iterancestors() if each in nodes), None)
            if owner:
                owner.add("offers", node)
    return list(nodes.values())


def _value(element: Element, nodes: dict[Element, Node]) -> Node | Literal:
    node = nodes.get(element)
    if node and (len(element) or element.get("itemref")):
        return node
    return literal_of(element)
