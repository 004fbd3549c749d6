"""Reads OpenGraph's product tags from anywhere in the page; extruct looks only in the head."""

from shopsift.extract.html.document import Document
from shopsift.extract.markup.nodes import Literal, Node
from shopsift.extract.markup.pricing import is_in_force

_PRICE = ("product:sale_price:amount", "product:price:amount", "og:price:amount")
# Each schema.org property has the tags that give it, the best first.
_TAGS = {
    "name": ("og:title",),
    "description": ("og:description",),
    "image": ("og:image", "og:image:secure_url", "og:image:url"),
    "brand": ("product:brand", "og:brand"),
    "category": ("product:category",),
    "sku": ("product:retailer_item_id", "product:retailer_part_no"),
    "mpn": ("product:mfr_part_no",),
    "gtin": ("product:gtin", "product:ean", "product:upc", "product:isbn", "og:upc"),
    "price": _PRICE,
    "listPrice": ("product:original_price:amount", "og:price:standard_amount", *_PRICE[1:]),
    "priceCurrency": ("product:price:currency", "og:price:currency", "product:sale_price:currency"),
    "availability": ("product:availability", "og:availability"),
}


def read(document: Document) -> list[Node]:
    """Return the page's product if it has a price.

    `og:type` is no evidence, since themes call every page of a shop a `product`.
    """
    meta = document.meta
    if not is_in_force(*(meta.get(f"product:sale_price_dates:{e}", "") for e in ("start", "end"))):
        meta = {tag: content for tag, content in meta.items() if tag != _PRICE[0]}
    if not any(tag in meta for tag in _PRICE):
        return []
    node = Node(types={"product"})
    for name, tags in _TAGS.items():
        for tag in tags:
            if tag in meta:
                node.add(name, Literal(meta[tag]))
    if "og:title" not in meta and document.headings:
        node.add("name", Literal(document.headings[0]))
    return [node]
