"""Parses HTML into a tree, and lists the elements that nearly every page is searched for."""

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.errors import PageError
from shopsift.extract.html.main_part import BOILERPLATE_TAGS

# This maps each tag that is listed to the name of its list.
_LISTS = {
    **{tag: tag for tag in ("base", "link", "meta", "title", "h1", "main", "select")},
    **dict.fromkeys(("a", "area"), "anchors"),
    **dict.fromkeys(("button", "input"), "buttons and inputs"),
    **dict.fromkeys(BOILERPLATE_TAGS, "boilerplate"),
}


def parse(source: bytes) -> Element:
    """Return the root of a page in UTF-8, or raise `PageError`."""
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


def list_elements(root: Element) -> dict[str, list[Element]]:
    """Return each of `_LISTS` in the page's order. One walk of the tree fills them all."""
    found: dict[str, list[Element]] = {name: [] for name in _LISTS.values()}
    for element in root.iter(*_LISTS):
        found[_LISTS[str(element.tag)]].append(element)
    return found
