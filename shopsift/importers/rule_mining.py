"""Learning URL rules from the pages of an archive, as a crawl would have."""

from collections import Counter
from functools import partial
from urllib.parse import urljoin

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.dust.learner import DustLearner
from shopsift.dedup.urls.dust.rule import UrlRule
from shopsift.dedup.urls.patterns import site_of
from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.errors import ShopsiftError
from shopsift.importers.entries import ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.pages.page_entries import document_of
from shopsift.importers.pages.warc_records import StoredPage, pages_in, warc_records
from shopsift.ingest.ingester import Ingester
from shopsift.records import now
from shopsift.store.folder import Store
from shopsift.store.journal.kv import JsonTable, connect
from shopsift.store.url_rules import read_learned_rules


class RuleMiner:
    """Learns URL rules from WARC files, and counts their `pages` and `unreadable` records.

    It starts from the store's rules, so that an archive can also refute them.
    """

    def __init__(self, store: Store, read_options: ReadOptions) -> None:
        self.counts = Counter[str]()
        self._store = store
        self._ingester = Ingester(read_options.rules, read_options.signature)
        self._database = connect(None)
        self._sites: dict[str, DustLearner] = {}
        self._shops: dict[str, DustLearner] = {}

    def read(self, source: Source) -> None:
        """Learn from a WARC file. Damage raises an error after the pages before it."""
        for record, url in warc_records(source):
            http = record.http_headers
            location = (
                http and http.get_statuscode().startswith("3") and http.get_header("Location")
            )
            try:
                if location:
                    self._add_redirect(canonical_key(url), canonical_key(urljoin(url, location)))
                for page in pages_in(record, url, None):
                    self._add_page(page)
            except (ShopsiftError, ValueError):
                self.counts["unreadable"] += 1

    def rules(self) -> dict[str, list[UrlRule]]:
        """Return the rules of each shop that the archives had pages or redirects of."""
        return {
            shop: [rule for rule in learner.rules.values() if rule.shop == shop]
            for shop, learner in self._shops.items()
        }

    def _add_page(self, stored: StoredPage) -> None:
        page = self._ingester.ingest(document_of(stored), stored.body)
        if page.error:
            self.counts["unreadable"] += 1
            return
        self._learner_for(page.key).saw(LinkSummary(page.key), page.summary)
        self.counts["pages"] += 1

    def _add_redirect(self, key: str, target: str) -> None:
        if site_of(key) == site_of(target):
            self._learner_for(key).saw_redirect(LinkSummary(key), target)

    def _learner_for(self, key: str) -> DustLearner:
        """Return the learner of the key's site, and give it the stored rules of the key's shop."""
        shop, site = shop_of(key), site_of(key)
        if site not in self._sites:
            tables = partial(JsonTable, self._database, owner=site)
            self._sites[site] = DustLearner(tables, now().date(), lambda: None)
        if shop not in self._shops:
            self._shops[shop] = self._sites[site]
            self._shops[shop].remember(read_learned_rules(self._store, shop).rules)
        return self._shops[shop]
