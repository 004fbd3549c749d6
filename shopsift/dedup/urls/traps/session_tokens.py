"""Recognising a fetched page in a link that has another session token."""

from collections.abc import Sequence

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.patterns import masked

_MAX_TOKEN_PARAMETERS = 10


class SessionTokens:
    def __init__(self, tables: Tables) -> None:
        # These map a key with its session tokens masked to the first page that had it, and a shop
        # to the parameters that carry its tokens.
        self._first_with_mask, self._parameters = tables("masks"), tables("carried")

    def saw(self, key: str, carried: Sequence[str]) -> None:
        """Remember a page, whose links have tokens in the parameters `carried`."""
        names = self._parameters.get(shop_of(key)) or []
        if not set(carried) <= set(names):
            names = sorted({*names, *carried})[:_MAX_TOKEN_PARAMETERS]
            self._parameters.set(shop_of(key), names)
        if (mask := masked(key, names)) != key:
            self._first_with_mask.add(mask, key)

    def duplicate_of(self, key: str) -> str | None:
        """Return the key of a fetched page that differs from this one only in its tokens."""
        mask = masked(key, self._parameters.get(shop_of(key)) or ())
        return self._first_with_mask.get(mask) if mask != key else None
