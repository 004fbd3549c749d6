"""Tells by a node's keys whether it is a product, holds products, or is something else."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from typing import Any

from shopsift.importers.feeds.flattening import PRICES, flatten, is_about_prices
from shopsift.importers.feeds.saved_answers import is_api_product
from shopsift.importers.feeds.tree import TEXT, Node, members
from shopsift.importers.tables import columns

_SAMPLE, _MAX_DEPTH = 20, 30
# What is under these keys may have a name and a price, but is not one of the document's offers.
# With a capital, "Gifts" and "Services" are more likely the names of categories.
ASIDE = re.compile(
    r"deliver|shipping|shipment|pickup|postage|tarne|dostaw|doprav|доставк|currencies|promos"
    r"|related|similar|^accessory$|upsell|cross.?sell|recommendations|(?<!p)reviews?$|warrant"
    r"|instal+ment|subscription|payment|^_?links$|(?-i:^filters$|^gifts?$|services?$)|facets"
    r"|aggregations|^errors$",
    re.IGNORECASE,
)
VARIANTS = re.compile(
    r"(?:product|item)?_?(?:vari(?:ant|ation|andid)|combination|modification|sku|size|wariant)"
    r"[sy]?(?:_?list)?",
    re.IGNORECASE,
)
PRODUCTS = re.compile(
    r"(?:shop)?(?:product|item|offer|entry|article|good|too(?:de|ted)|kaup|товар|produkt)[sыy]?",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\d+[.,]\d\d?(?: ?\D{1,4})?")


class Shape(Enum):
    PRODUCT = auto()
    CONTAINER = auto()
    OTHER = auto()


class Shapes:
    """Judges one document's nodes. `chosen` maps fields to the headings that the user named."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._fields = lru_cache(maxsize=1024)(lambda keys: set(columns.recognise(keys, chosen)))

    def of(self, key: str, node: Any, depth: int = 0) -> Shape:
        """Return the shape of the node under a key, which is empty for the document's root."""
        if not isinstance(node, Node) or depth > _MAX_DEPTH:
            return Shape.OTHER
        own = self._fields(tuple(node) if node.is_flat else _plain_keys(node))
        if "name" in own and own & PRICES and (node.is_flat or not _lists_products(node, 0)):
            return Shape.PRODUCT
        if is_api_product(node) or node.get("@type") == "Product":
            return Shape.PRODUCT
        is_item = bool(PRODUCTS.fullmatch(key))
        if self._holds_products(key, node, depth) and not (is_item and "price" in own):
            return Shape.CONTAINER
        if not is_item and _lists_products(node, 2):
            return Shape.OTHER
        paths = tuple(each for each in flatten(node) if not ASIDE.search(each))
        fields = self._fields(paths)
        is_priced = fields & PRICES or (is_item and any(map(is_about_prices, paths)))
        has_name = "name" in fields or "model" in map(str.lower, paths)
        return Shape.PRODUCT if has_name and is_priced else Shape.OTHER

    def has_name(self, node: Node) -> bool:
        plain = _plain_keys(node)
        keys = tuple(key for key in node if key in plain or not PRODUCTS.fullmatch(key))
        return "name" in self._fields(keys)

    def _holds_products(self, key: str, node: Node, depth: int) -> bool:
        is_named = self.has_name(node)
        # In XML, `<products>` is the list. In JSON, `products` is the key of each of its members.
        is_item = PRODUCTS.fullmatch(key) and not (node.line and key.lower().endswith("s"))
        for name, value in node.items():
            if not isinstance(value, Node | list) or ASIDE.search(name):
                continue
            # A product's own parts, such as its variants and its prices, may have names too.
            is_part = is_item or VARIANTS.fullmatch(name) or (key and is_about_prices(name))
            if is_named and is_part and not PRODUCTS.fullmatch(name):
                continue
            sample = islice(members(value), _SAMPLE)
            if any(self.of(name, each, depth + 1) is not Shape.OTHER for each in sample):
                return True
        return False


def has_amount(node: Node) -> bool:
    """Return whether a node has what looks like a price, whatever its keys mean."""
    return len(node) > 1 and any(_AMOUNT.fullmatch(str(node[key])) for key in _plain_keys(node))


def _plain_keys(node: Node) -> tuple[str, ...]:
    """Return the keys of a node's single values. An element's attributes do not count."""
    return tuple(
        [k for k, v in node.items() if type(v) is not list and (type(v) is not Node or TEXT in v)]
    )


def _lists_products(node: Node, depth: int) -> bool:
    """Return whether a node has a list of products, so that its own name may be no product's."""
    return any(
        (isinstance(value, list) and bool(PRODUCTS.fullmatch(key)))
        or (depth > 0 and isinstance(value, Node) and _lists_products(value, depth - 1))
        for key, value in node.items()
    )
