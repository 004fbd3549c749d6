"""Reads what shop platforms say of a page itself: its kind, and its product's internal id."""

import re

from shopsift.extract.html.document import Document

# WooCommerce and PrestaShop put the id among the classes of `body`.
_ID_CLASS = re.compile(r"(?:^|\s)(?:postid|product-id|product product)-(\d+)(?!\S)")
_LISTING_CLASSES = {
    *("tax-product_cat", "tax-product_tag", "post-type-archive-product"),
    *("catalog-category-view", "catalogsearch-result-index", "page-category"),
    "template-collection",
}
_SHOPIFY_META = re.compile(r'\bvar meta = (\{"product":.*)')
_SHOPIFY_ID = re.compile(r'"id":(\d{9,})')


def product_id(document: Document) -> str | None:
    """Return the number under which the platform's database holds the page's product."""
    if match := _ID_CLASS.search(_body_classes(document)):
        return match[1]
    if "catalog-product-view" in _body_classes(document):
        field = document.root.find(".//form[@id='product_addtocart_form']//input[@name='product']")
        return None if field is None else field.get("value")
    return next(iter(_shopify_ids(document)), None)


def internal_ids(document: Document) -> set[str]:
    """Return the numbers that a platform writes into markup where the shop has given no SKU."""
    return set(filter(None, [product_id(document), *_shopify_ids(document)]))


def is_collection(document: Document) -> bool:
    """Return whether the platform calls the page a category, a collection or a search."""
    if product_id(document):
        return False
    is_listed = not _LISTING_CLASSES.isdisjoint(_body_classes(document).split())
    return is_listed or document.mentions(b'"page":{"pagetype":"collection"')


def _body_classes(document: Document) -> str:
    body = document.root.find("body")
    return "" if body is None else body.get("class", "")


def _shopify_ids(document: Document) -> list[str]:
    """Return the id of the product, and then those of its variants."""
    if not document.scripts_mention(b'var meta = {"product":'):
        return []
    found = (_SHOPIFY_META.search(script.text or "") for script in document.scripts)
    return _SHOPIFY_ID.findall(next((match[1] for match in found if match), ""))
