"""The URL-seen test: a Bloom filter in front of an exact set, so that a false hit costs only time.

The filter is pybloom-live's scalable one (Almeida et al., "Scalable Bloom Filters", 2007).
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from pybloom_live import ScalableBloomFilter

_RECENT_KEYS = 4096


class SeenFilter:
    """Answers "has this key been added?" exactly, and for most new keys from memory alone.

    `confirm` looks a key up in the exact set, into which the caller must put every new key. `known`
    are the keys that the set has already. `shop_of` gives a key's shop: each shop has a Bloom
    filter of its own, so that a large shop slows no other, and a small one takes little room.
    """

    def __init__(
        self,
        confirm: Callable[[str], bool],
        known: Iterable[str] = (),
        *,
        shop_of: Callable[[str], str] = lambda key: "",
        error_rate: float = 0.01,
    ) -> None:
        self.false_hits = 0
        self._confirm = confirm
        self._shop_of = shop_of
        self._blooms = defaultdict[str, ScalableBloomFilter](
            lambda: ScalableBloomFilter(initial_capacity=1024, error_rate=error_rate)
        )
        # A shop's menu is on every page, so keys that were confirmed lately are answered from this
        # set, without hashing or a look-up.
        self._recent: set[str] = set()
        for key in known:
            self._blooms[shop_of(key)].add(key)

    def add(self, key: str) -> bool:
        """Add a key, and return whether it is new."""
        if key in self._recent:
            return False
        if not self._blooms[self._shop_of(key)].add(key):
            return True
        if not self._confirm(key):
            self.false_hits += 1
            return True
        if len(self._recent) >= _RECENT_KEYS:
            self._recent.clear()
        self._recent.add(key)
        return False
