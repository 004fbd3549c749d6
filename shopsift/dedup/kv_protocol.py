"""The key-value tables in which algorithms keep what may not fit in memory.

The caller supplies them, so that this package needs no database of its own.
"""

from collections.abc import Callable, Iterator
from typing import Any, Protocol


class Table(Protocol):
    """A mapping from strings to values that JSON can hold. A missing key gives None."""

    def get(self, key: str) -> Any: ...

    def set(self, key: str, value: Any) -> None: ...

    def add(self, key: str, value: Any = True) -> bool:
        """Set the value only if the key is new, and return whether it is."""

    def items(self) -> Iterator[tuple[str, Any]]: ...

    def clear(self) -> None: ...


# Such a function returns the table with a given name.
Tables = Callable[[str], Table]
