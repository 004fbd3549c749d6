"""What the demo's store gets before its crawl: the shops' names, and one's own price list."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from importlib.resources import as_file, files
from pathlib import Path

from shopsift.dedup.urls.canonical import canonical_key, origin_of, shop_of
from shopsift.demo.shops import Shop
from shopsift.store.folder import Store
from shopsift.store.moves import Move, write_move

OWN_SHOP = "minu-pood.example"


def name_shops(store: Store, shops_by_url: Mapping[str, Shop]) -> None:
    """Record each shop as having moved to loopback, as a shop that moves keeps its name."""
    for url, shop in shops_by_url.items():
        key = canonical_key(url)
        write_move(store, Move(shop.host, origin_of(key), [shop_of(key)]))


def own_list() -> AbstractContextManager[Path]:
    return as_file(files(__package__) / "my-prices.csv")
