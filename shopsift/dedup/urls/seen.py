"""A scalable Bloom filter in front of an exact record, so that a false hit costs only time."""

from collections.abc import Callable, Iterable

from pybloom_live import ScalableBloomFilter

_RECENT_KEYS = 4096


class SeenFilter:
    """Answers "has this key been added?" exactly, and for most new keys from memory alone.

    `confirm` asks the exact record, in which the caller must put every key that it adds here.
    """

    def __init__(
        self,
        confirm: Callable[[str], bool],
        known: Iterable[str] = (),
        *,
        error_rate: float = 0.01,
    ) -> None:
        self.false_hits = 0
        self._confirm = confirm
        self._bloom = ScalableBloomFilter(initial_capacity=4096, error_rate=error_rate)
        # A shop's menu is on every page: its keys are answered here, before any hashing.
        self._recent: set[str] = set()
        for key in known:
            self._bloom.add(key)

    def add(self, key: str) -> bool:
        """Add a key, and return whether it is new."""
        if key in self._recent:
            return False
        if not self._bloom.add(key):
            return True
        if not self._confirm(key):
            self.false_hits += 1
            return True
        if len(self._recent) >= _RECENT_KEYS:
            self._recent.clear()
        self._recent.add(key)
        return False
