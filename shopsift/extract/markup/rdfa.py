"""Reads RDFa, as far as shops use it: `typeof`, `property`, and `rel` to nest an item.

extruct's RDFa reader needs a second parse of the page and loses which element gave a value.
"""

from lxml.etree import _Element as Element

from shopsift.extract.html.document import Document
from shopsift.extract.markup.nodes import Literal, Node, literal_of, term


def read(document: Document) -> list[Node]:
    """Return a node for each RDFa item on the page, including nested items."""
    if not document.mentions(b"typeof="):
        return []
    nodes = {
        element: Node(
            types=set(map(term, element.get("typeof", "").split())),
            id=element.get("about") or element.get("resource"),
            element=element,
        )
        for element in document.root.xpath("//*[@typeof]")
    }
    by_id = {node.id: node for node in nodes.values() if node.id}
    parts = "//*[@typeof or @property or @rel][ancestor::*[@typeof]]"
    for element in document.root.xpath(parts) if nodes else ():
        owner, names = _owner(element, nodes)
        value: Node | Literal | None = nodes.get(element) or by_id.get(element.get("resource"))
        if value is None:
            value = literal_of(element)
            names = element.get("property") or (element.get("rel", "") if value.link else "")
        for name in names.split():
            owner.add(name, value)
    return list(nodes.values())


def _owner(element: Element, nodes: dict[Element, Node]) -> tuple[Node, str]:
    """Return the item around an element, and the nearest `property` or `rel` on the way to it."""
    names = element.get("property") or element.get("rel")
    for ancestor in element.iterancestors():
        if ancestor in nodes:
            return nodes[ancestor], names or ""
        names = names or ancestor.get("rel")
    raise AssertionError("the XPath selects only elements inside an item")
