"""Where algorithms keep what need not fit in memory. The caller supplies it."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol


class Table(Protocol):
    """Keys with values that JSON can hold."""

    def get(self, key: str) -> Any: ...

    def set(self, key: str, value: Any) -> None: ...

    def add(self, key: str, value: Any = True) -> bool:
        """Set the value only if the key is new, and return whether it is."""

    def items(self) -> Iterator[tuple[str, Any]]: ...

    def clear(self) -> None: ...


# Gives the table of a name.
Tables = Callable[[str], Table]
