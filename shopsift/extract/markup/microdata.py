"""Reads microdata (https://html.spec.whatwg.org/multipage/microdata.html) with extruct."""

from copy import deepcopy

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.extract.html.document import Document
from shopsift.extract.markup.nodes import Literal, Node, literal_of, term

_ITEMS_AND_PROPERTIES = etree.XPath("descendant-or-self::*[@itemscope or @itemprop]")


def read(document: Document) -> list[Node]:
    """Return a node for each microdata item on the page, including nested items."""
    if not document.mentions(b"itemscope"):
        return []
    from extruct.w3cmicrodata import MicrodataExtractor  # It is slow to load.

    # extruct's values lose the text of a link, raised cents and what is crossed out. So it reads a
    # copy of the tree in which each value is the number of the element that holds the real one.
    elements: list[Element] = _ITEMS_AND_PROPERTIES(document.root)
    copy = deepcopy(document.root)
    for number, element in enumerate(_ITEMS_AND_PROPERTIES(copy)):
        element.tag = "meta"
        element.set("content", str(number))
    extractor = MicrodataExtractor(nested=False, strict=True, add_html_node=True)
    items = extractor.extract_items(copy, document.url)

    item_elements = {item["iid"]: elements[int(item["htmlNode"].get("content"))] for item in items}
    nodes = {
        element: Node(
            types=set(map(term, item.get("type", ()))), id=item.get("id"), element=element
        )
        for item, element in zip(items, item_elements.values(), strict=True)
    }
    for item, node in zip(items, nodes.values(), strict=True):
        for name, values in item.get("properties", {}).items():
            for value in values:
                is_item = isinstance(value, dict)
                element = item_elements[value["iid_ref"]] if is_item else elements[int(value)]
                node.add(name, _value(element, nodes))
    _attach_loose_offers(nodes)
    return list(nodes.values())


def _value(element: Element, nodes: dict[Element, Node]) -> Node | Literal:
    """Return a property's value. An item that can have no properties counts as a plain value."""
    node = nodes.get(element)
    if node and (len(element) or element.get("itemref")):
        return node
    return literal_of(element)


def _attach_loose_offers(nodes: dict[Element, Node]) -> None:
    """Give each offer that lacks `itemprop="offers"`, a common slip, to the item around it."""
    for element, node in nodes.items():
        if node.types & {"offer", "aggregateoffer"} and not element.get("itemprop"):
            owner = next((nodes[each] for each in element.iterancestors() if each in nodes), None)
            if owner:
                owner.add("offers", node)
