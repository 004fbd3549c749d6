"""Finds the repeated record of a document, which is its product, wherever it is nested."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from shopsift.errors import InputError
from shopsift.importers.feeds.flattening import field_of, lowered
from shopsift.importers.feeds.shapes import ASIDE, PRODUCTS, Shape, Shapes, has_amount
from shopsift.importers.feeds.tree import MAX_VALUES, TEXT, Node, members

_MOST_CATEGORIES, _MOST_LEVELS = 200_000, 10
_OTHER_LISTS = re.compile(r"categor|brands?$|tags?$|currenc|images?$|param", re.IGNORECASE)
_GROUP = re.compile(r"categor|kategoor|group|section|категор|групп", re.IGNORECASE)
_USUAL_RECORDS = ("item", "entry", "product", "offer", "shopitem")


class Record(NamedTuple):
    place: str
    # This is an object or, if the record could not be read, the `InputError` that says why.
    fields: Any
    # These are the names of the elements or keys that lead to it, in lower case.
    path: tuple[str, ...] = ()
    # The record has these fields from the document around it, unless it has its own.
    inherited: Mapping[str, Any] = {}


class RecordFinder:
    """Finds the records of one document: its products, and their siblings, whatever those lack."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._shapes, self._number = Shapes(chosen), 0
        self._paths: set[tuple[str, ...]] = set()
        # This maps a category's id to its name and its parent's id.
        self._categories: dict[str, tuple[str, str]] = {}
        # In a document without plain products, this says which objects will do.
        self._will_do: Callable[[Node], bool] | None = None

    def records(self, pieces: Callable[[], Iterable[Node]]) -> Iterator[Record]:
        """Yield the records or, if there are none, the objects of the likeliest list."""
        for will_do in (None, has_amount, self._shapes.has_name, bool):
            self._will_do = will_do
            for piece in pieces():
                yield from self._inside(piece, (), {})
            if self._number:
                return

    def has_products(self, pieces: Iterable[Node]) -> bool:
        return any(True for piece in pieces for _ in self._inside(piece, (), {}))

    def in_line(self, place: str, value: Any) -> Iterator[Record]:
        """Yield a line of JSON Lines, or the records in it if it is a whole answer."""
        if self._shapes.of("item", value) is Shape.CONTAINER:
            yield from (each._replace(place=place) for each in self._inside(value, ("",), {}))
        else:
            yield Record(place, value)

    def _inside(
        self, node: Node, path: tuple[str, ...], inherited: Mapping[str, Any]
    ) -> Iterator[Record]:
        inherited = {**inherited, **self._context(node, path)}
        children = {
            key: [(each, self._shapes.of(_role(path, key, value), each)) for each in members(value)]
            for key, value in node.items()
            if isinstance(value, Node | list) and not (path and ASIDE.search(key))
        }
        has_a_list = not node.line and any(
            shape is Shape.CONTAINER or (shape is Shape.PRODUCT and isinstance(node[key], list))
            for key, shapes in children.items()
            for _, shape in shapes
        )
        for key, shapes in children.items():
            value, below = node[key], (*path, "*" if re.search(r"\d", key) else key.lower())
            # In JSON, a lone object beside a list of products is a banner or the like.
            is_lone = isinstance(value, Node) and shapes[0][1] is Shape.PRODUCT
            if has_a_list and is_lone and below[-1] != "*" and not PRODUCTS.fullmatch(key):
                continue
            if self._are_records(below, value, [shape for _, shape in shapes]):
                self._paths.add(below)
            for each, shape in shapes:
                if shape is not Shape.CONTAINER and below in self._paths:
                    yield from self._record(each, below, inherited)
                elif isinstance(each, Node):
                    # Such an item holds no products, so the rest of it need not be searched.
                    if each.is_large and _is_a_list(below, value) and _has_only_values(each):
                        raise self._too_large()
                    yield from self._inside(each, below, inherited)

    def _too_large(self) -> InputError:
        return InputError(f"item {self._number + 1} has more than {MAX_VALUES} values")

    def _are_records(self, path: tuple[str, ...], value: Any, shapes: list[Shape]) -> bool:
        if self._will_do is None:
            return Shape.PRODUCT in shapes
        if not _is_a_list(path, value) or self._paths or _OTHER_LISTS.search(path[-1]):
            return False
        return any(isinstance(each, Node) and self._will_do(each) for each in members(value))

    def _record(
        self, node: Any, path: tuple[str, ...], inherited: Mapping[str, Any]
    ) -> Iterator[Record]:
        is_node = isinstance(node, Node)
        if is_node and node.is_large:
            raise self._too_large()
        if node == "" or (is_node and node.is_partial):
            return
        self._number += 1
        place = f"line {node.line}" if is_node and node.line else f"item {self._number}"
        if is_node and node.damage:
            yield Record(place, InputError(node.damage))
            # A record that lacks its end tag has swallowed those that follow it.
            for each in members(lowered(node).get(path[-1], "")):
                yield from self._record(each, path, inherited)
        elif self._categories and (category := self._category_of(node)):
            yield Record(place, node, path, {**inherited, "category": category})
        else:
            yield Record(place, node, path, inherited)

    def _context(self, node: Node, path: tuple[str, ...]) -> dict[str, Any]:
        """Note a container's categories, and return what it says of all the records in it."""
        fields, context = lowered(node), {}
        listed = fields.get("categories")
        for each in map(lowered, members(lowered(listed).get("category", listed))):
            name = each.get(TEXT) or each.get("name") or each.get("title")
            if isinstance(name, str) and "id" in each and len(self._categories) < _MOST_CATEGORIES:
                parent = each.get("parentid") or each.get("parent_id") or each.get("parent")
                self._categories[str(each["id"])] = name, str(parent)
        for each in (lowered(fields.get("settings") or fields.get("meta")), fields):
            if isinstance(each.get("currency"), str):
                context["currency"] = each["currency"]
        for key, value in node.items() if path and _GROUP.search(path[-1]) else ():
            if isinstance(value, str) and field_of(key) == "name":
                context.setdefault("category", value)
        return context

    def _category_of(self, node: Any) -> str:
        """Return the path of the category that a record names by its id."""
        fields, names = lowered(node), list[str]()
        key = str(next(members(fields.get("categoryid", fields.get("category_id"))), None))
        # The limit also ends a loop of parents.
        while key in self._categories and len(names) < _MOST_LEVELS:
            name, key = self._categories[key]
            names.append(name)
        return " > ".join(reversed(dict.fromkeys(names)))


def _is_a_list(path: tuple[str, ...], value: Any) -> bool:
    """Return whether a value is a list of items, which in XML may have only one."""
    return isinstance(value, list) or (len(path) > 1 and path[-1] in _USUAL_RECORDS)


def _has_only_values(node: Node) -> bool:
    """Return whether a piece of a node is large by its plain values, and has nothing else."""
    values = list(members(list(node.values())))
    return len(values) > MAX_VALUES // 2 and not any(isinstance(each, Node) for each in values)


def _role(path: tuple[str, ...], key: str, value: Any) -> str:
    """Return the key to judge a node by. A document that is a list has items, and no root."""
    return key if path else "item" if isinstance(value, list) else ""
