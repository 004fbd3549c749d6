"""shopsift turns online shops into one clean catalogue.

The names in `__all__` are the public API. Every module below this one is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shopsift.crawler.addon.addon import Addon
    from shopsift.dedup.pages.signatures.methods import Signature
    from shopsift.dedup.urls.canonical import canonical_key
    from shopsift.errors import ShopsiftError

__all__ = ["Addon", "ShopsiftError", "Signature", "canonical_key"]

# Loaded on first use, so that the command line and Spark's workers do not pay for Scrapy.
_MODULES = {
    "Addon": "shopsift.crawler.addon.addon",
    "ShopsiftError": "shopsift.errors",
    "Signature": "shopsift.dedup.pages.signatures.methods",
    "canonical_key": "shopsift.dedup.urls.canonical",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'shopsift' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
