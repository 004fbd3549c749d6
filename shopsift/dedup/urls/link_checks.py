"""The schedule by which every link that the policy would skip on a guess is fetched in its turn.

A URL rule, or a filter whose other values gave nothing, is only a guess about one particular link.
So the schedule is kept from crawl to crawl. It counts time in *nights*, each of which is one
finished crawl of the shop.
"""

from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.canonical import shop_of

# A link that is skipped for the first time is fetched within this many nights, that one included.
_FIRST_CHECK_NIGHTS = 7
# A link that has been fetched is due again after one to two times this many nights.
_RECHECK_NIGHTS = 30
# A link that is this long overdue is no longer on the shop's pages, and is forgotten.
_OVERDUE_NIGHTS = 7


class LinkCheck(NamedTuple):
    """One link's place in the schedule. Journals and the store keep the fields in this order."""

    is_fetched: bool
    # The link is due once this many nights have passed since its last fetch, or its first skip.
    wait: int
    nights_passed: int = 0


class LinkChecks:
    """The schedule of one site. A link is known by a digest of its key."""

    def __init__(self, tables: Tables) -> None:
        self._checks = tables("link_checks")
        # Links take these waits in turn, so that the nights share the checks. The first night has
        # half a share, since it also fetches the duplicates from which the rules are learned.
        self._first_waits = cycle([*list(range(1, _FIRST_CHECK_NIGHTS)) * 2, 0])

    def remember(self, shop: str, checks: Iterable[tuple[str, LinkCheck]]) -> None:
        """Take over what `for_next_night` gave at the end of the shop's last crawl."""
        for digest, check in checks:
            self._checks.add(f"{shop} {digest}", check)

    def for_next_night(self, shop: str) -> Iterator[tuple[str, LinkCheck]]:
        for row, values in self._checks.items():
            (row_shop, _, digest), check = row.partition(" "), LinkCheck(*values)
            if row_shop == shop and check.nights_passed < check.wait + _OVERDUE_NIGHTS:
                yield digest, check._replace(nights_passed=check.nights_passed + 1)

    def get(self, key: str) -> LinkCheck | None:
        values = self._checks.get(_row(key))
        return LinkCheck(*values) if values else None

    def is_due(self, key: str) -> bool:
        check = self.get(key)
        return check is not None and check.nights_passed >= check.wait

    def is_fetched(self, key: str) -> bool:
        """Return whether this crawl or an earlier one has fetched the link."""
        check = self.get(key)
        return check is not None and check.is_fetched

    def schedule(self, key: str) -> None:
        """Give a link that is about to be skipped its turn, unless it has one."""
        if self.get(key) is None:
            self._checks.set(_row(key), LinkCheck(False, next(self._first_waits)))

    def fetched(self, key: str) -> None:
        # The digest spreads the links that one night has fetched over many later nights.
        spread = int(_digest(key), 16) % _RECHECK_NIGHTS
        self._checks.set(_row(key), LinkCheck(True, _RECHECK_NIGHTS + spread))


def _digest(key: str) -> str:
    return xxh3_64_hexdigest(key.encode())


def _row(key: str) -> str:
    return f"{shop_of(key)} {_digest(key)}"
