"""The crawl policies of the shops that a project's spider visits, and their files in a store."""

import logging
import sqlite3
from functools import partial

from scrapy.crawler import Crawler

from shopsift.crawler.addon.skipped_requests import SkippedRequests
from shopsift.crawler.settings import policy_options
from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.patterns import site_of
from shopsift.dedup.urls.policy import CrawlPolicy, LearnedRules
from shopsift.errors import StoreError
from shopsift.records import now
from shopsift.store import url_rules
from shopsift.store.crawl_log import write_outcomes
from shopsift.store.folder import Store
from shopsift.store.journal.kv import JsonTable

logger = logging.getLogger(__name__)


class ShopPolicies:
    """A store that cannot be read or written is reported, and the spider goes on without it."""

    def __init__(self, crawler: Crawler, database: sqlite3.Connection) -> None:
        store = crawler.settings["SHOPSIFT_STORE"]
        self._store = Store(store, create=True) if store else None
        self._database, self._options = database, policy_options(crawler)
        self._by_site: dict[str, CrawlPolicy] = {}
        self._by_shop: dict[str, CrawlPolicy] = {}

    def of(self, key: str) -> CrawlPolicy:
        """Return the policy of a key's shop, which hosts that may be its mirrors share."""
        shop = shop_of(key)
        if shop not in self._by_shop:
            if (site := site_of(key)) not in self._by_site:
                tables = partial(JsonTable, self._database, owner=site)
                self._by_site[site] = CrawlPolicy(tables, now().date(), **self._options)
            self._by_shop[shop] = self._by_site[site]
            checks = url_rules.read_link_checks(self._store, shop) if self._store else ()
            self._by_shop[shop].remember(shop, self._learned_rules(shop), checks)
        return self._by_shop[shop]

    def save(self, skipped: SkippedRequests) -> None:
        """Write each shop's crawl log, rules and checks to the store, if there is one."""
        if self._store is None:
            return
        for shop, policy in self._by_shop.items():
            try:
                skips = write_outcomes(self._store, shop, skipped.outcomes(shop))
                url_rules.write_learned_rules(self._store, shop, policy.learned_rules(shop, skips))
                url_rules.write_link_checks(self._store, shop, policy.link_checks(shop))
            except StoreError as error:
                logger.error("%s", error)

    def _learned_rules(self, shop: str) -> LearnedRules:
        if self._store:
            try:
                return url_rules.read_learned_rules(self._store, shop)
            except StoreError as error:
                logger.error("%s", error)
        return LearnedRules()
