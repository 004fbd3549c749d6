"""shopsift turns online shops into one clean catalogue.

The names in `__all__` are the public API. Every module below this one is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shopsift.api.extraction import extract_offers
    from shopsift.api.matching import match_offers
    from shopsift.api.store_reader import StoreReader, open_store
    from shopsift.crawler.addon.addon import Addon
    from shopsift.dedup.pages.signatures.methods import Signature
    from shopsift.dedup.urls.canonical import canonical_key
    from shopsift.errors import ShopsiftError
    from shopsift.records import Offer

__all__ = [
    "Addon",
    "Offer",
    "ShopsiftError",
    "Signature",
    "StoreReader",
    "canonical_key",
    "extract_offers",
    "match_offers",
    "open_store",
]

# Each is loaded on first use, so that the command line and Spark's workers do not pay for Scrapy.
_MODULES = {
    "Addon": "shopsift.crawler.addon.addon",
    "Offer": "shopsift.records",
    "ShopsiftError": "shopsift.errors",
    "Signature": "shopsift.dedup.pages.signatures.methods",
    "StoreReader": "shopsift.api.store_reader",
    "canonical_key": "shopsift.dedup.urls.canonical",
    "extract_offers": "shopsift.api.extraction",
    "match_offers": "shopsift.api.matching",
    "open_store": "shopsift.api.store_reader",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'shopsift' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
