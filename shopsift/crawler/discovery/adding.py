"""Handing the shops that were found to the next night's crawl."""

from collections.abc import Iterable

from shopsift.crawler.discovery.findings import Finding
from shopsift.crawler.known_shops import add_shops
from shopsift.dedup.urls.canonical import canonical_key, origin_of
from shopsift.store.folder import Store
from shopsift.store.moves import read_moves, shops_by_host
from shopsift.store.removals import read_removals
from shopsift.store.shop_addresses import crawlable_shops


def add_found(store: Store, shops: Iterable[Finding], contact: str | None) -> int:
    """Add the shops, and return how many were new.

    A shop that is crawled already keeps its addresses and options, and a removed one stays removed.
    """
    known, removals = crawlable_shops(store), read_removals(store)
    moved = shops_by_host(read_moves(store).values())
    urls = [
        # A query that a redirect has added may hold a session or a visit's id.
        f"{origin_of(canonical_key(each.url))}/" if "?" in each.url else each.url
        for each in shops
        if each.shop and each.url
        if (shop := moved.get(each.shop, each.shop)) not in known and not removals.has_shop(shop)
    ]
    return len(add_shops(store, urls, {"contact": contact} if contact else None))
