"""The tree that an XML or JSON document is read into, which is handed on in pieces if large."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

# No record is larger than this. A text counts as one value for each `_TEXT_PER_VALUE` letters.
MAX_VALUES, _TEXT_PER_VALUE = 100_000, 200
_VALUES_IN_A_PIECE, _MOST_KEPT = 10_000, 100
# An element that has attributes or children keeps its own text under this key.
TEXT = "#text"


class Node(dict[str, Any]):
    """A JSON object or an XML element, with its attributes and its children by their names."""

    # An element has the number of its first line.
    line = 0
    # This is true if the node has more in another piece, or would have had after a cut.
    is_partial = False
    # This is true if it is partial because of its size.
    is_large = False
    # This is true of an element that is known to have only texts in it, each under its own key.
    is_flat = False
    # This says why the node cannot be trusted.
    damage: str | None = None

    def add(self, key: str, value: Any) -> None:
        """Add a child. Those of one name make a list."""
        if key not in self:
            self[key] = value
        elif isinstance(self[key], list):
            self[key].append(value)
        else:
            self[key] = [self[key], value]

    def add_all(self, children: list[tuple[str, str]]) -> None:
        for key, value in children:
            self.add(key, value)


@dataclass(slots=True)
class _Open:
    key: str
    value: Node | list[Any]
    # This many values came before it.
    start: int


class TreeBuilder:
    """Builds a document from its start. Each piece is a whole tree from the root down.

    A node that is too large to be a record is emptied into a piece from time to time. Its plain
    values, such as a list's currency, are repeated in each piece.
    """

    def __init__(self) -> None:
        self._open = [_Open("", Node(), 0)]
        self._count, self._due = 0, MAX_VALUES

    @property
    def depth(self) -> int:
        return len(self._open) - 1

    @property
    def is_full(self) -> bool:
        return self._count > self._due

    def open(self, key: str, value: Node | list[Any]) -> None:
        self._open.append(_Open(key, value, self._count))
        self._count += len(value)

    def close(self) -> tuple[str, Any]:
        """Return the innermost open node with its key, for the caller to `add`."""
        closed = self._open.pop()
        return closed.key, closed.value

    def add(self, key: str, value: Any) -> None:
        self._count += 1 + len(value) // _TEXT_PER_VALUE if type(value) is str else 1
        _put(self._open[-1].value, key, value)

    def add_texts(self, texts: list[tuple[str, str]], size: int) -> None:
        """Add children, each a key and a text, to the open element. They have `size` letters."""
        node = self._open[-1].value
        assert isinstance(node, Node)
        self._count += len(texts) + size // _TEXT_PER_VALUE
        node.add_all(texts)

    def add_record(self, key: str, texts: list[tuple[str, str]], size: int) -> Node:
        """Add and return a whole element that has only such children."""
        self._count += len(texts) + size // _TEXT_PER_VALUE
        node = Node(texts)
        node.is_flat = len(node) == len(texts)
        if not node.is_flat:
            node.clear()
            node.add_all(texts)
        self.add(key, node)
        return node

    def piece(self) -> Node:
        """Take away what the large nodes hold so far."""
        self._due = self._count + _VALUES_IN_A_PIECE
        large = [each for each in self._open if self._count - each.start > MAX_VALUES]
        for each in large:
            if isinstance(each.value, Node):
                each.value.is_large = True
        return self._take(large)

    def rest(self) -> Node:
        """Take away all. Nodes that are still open are marked as partial."""
        return self._take(self._open)

    def _take(self, nodes: list[_Open]) -> Node:
        values = [each.value for each in nodes]
        for each in nodes:
            if isinstance(old := each.value, Node):
                plain = ((k, v) for k, v in old.items() if not isinstance(v, dict | list))
                each.value = Node(islice(plain, _MOST_KEPT))
                each.value.line = old.line
                each.value.is_partial = old.is_partial = True
            else:
                each.value = []
        for parent, child, value in zip(values, nodes[1:], values[1:], strict=False):
            _put(parent, child.key, value)
        assert isinstance(values[0], Node)
        return values[0]


def _put(parent: Node | list[Any], key: str, value: Any) -> None:
    if isinstance(parent, list):
        parent.append(value)
    else:
        parent.add(key, value)


def members(value: Any) -> Iterator[Any]:
    """Yield a list's items at any depth, or else the value itself."""
    for each in value if isinstance(value, list) else (value,):
        if isinstance(each, list):
            yield from members(each)
        else:
            yield each
