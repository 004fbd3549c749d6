"""Which of the addresses that a crawl meets go into its queue."""

from collections.abc import Iterable
from urllib.parse import urljoin

from scrapy.http import Response
from scrapy.statscollectors import StatsCollector
from w3lib.url import safe_url_string

from shopsift.crawler.shops.frontier import (
    TARGET,
    UNRANKED,
    Frontier,
    FrontierItem,
    ItemKind,
    State,
)
from shopsift.crawler.shops.frontier_policy import FrontierPolicy
from shopsift.dedup.urls.canonical import canonical_key, origin_of, shop_of
from shopsift.dedup.urls.deny import is_action, is_file
from shopsift.extract.html.anchor_text import AnchorTexts
from shopsift.extract.selectors import ShopRules
from shopsift.ingest.page import IngestedPage
from shopsift.records import MAX_URL_LENGTH
from shopsift.store.journal.journal import Journal

MAX_REDIRECTS = 10
ACTIONS = "cart and account"


class Scope:
    """Gives every address a row in the frontier: pending, or skipped with its reason."""

    def __init__(
        self,
        journal: Journal,
        frontier: Frontier,
        steering: FrontierPolicy,
        stats: StatsCollector,
        rules: ShopRules,
    ) -> None:
        self._journal, self._frontier, self._stats = journal, frontier, stats
        self._steering, self._rules = steering, rules

    @property
    def is_exhausted(self) -> bool:
        return not self._frontier.pending

    def seed(self, hrefs: Iterable[str], kind: ItemKind, rank: int = UNRANKED) -> None:
        """Add addresses of our own choosing, which are no links of the shop's."""
        entries = filter(None, (entry_for(h, kind, self._journal.state.home or "") for h in hrefs))
        self.meet(e._replace(rank=rank) for e in entries if not self._frontier.outcome(e.key))

    def settle(self, entry: FrontierItem, state: State, reason: str = "") -> None:
        self._frontier.update(entry, state, reason)
        if state in (State.BLOCKED, State.FAILED, State.GONE):
            self._stats.inc_value(f"shopsift/urls/{state}")

    def meet(self, entries: Iterable[FrontierItem]) -> None:
        for entry in entries:
            if self._frontier.is_new(entry.key):
                self._add(entry)
            else:
                self._count_known(1)

    def meet_links(self, item: IngestedPage, source: FrontierItem) -> None:
        # Most are the menu's, and are dropped before any other work.
        new = [key for key in item.links if self._frontier.is_new(key)]
        self._count_known(len(item.links) - len(new))
        labels = AnchorTexts(item.document, source.key)
        for key in new:
            self._add(FrontierItem(key, item.links[key], ItemKind.PAGE), labels)

    def _add(self, entry: FrontierItem, labels: AnchorTexts | None = None) -> None:
        if reason := self._reason_to_skip(entry):
            self._frontier.add(entry, State.SKIPPED, reason)
            self._stats.inc_value(f"shopsift/urls/skipped/{reason}")
            return
        if labels:
            link = labels.link(entry.key)
            entry = entry._replace(source=link.source, label=link.label, prices=link.prices)
        if entry.rank == UNRANKED and entry.kind == ItemKind.PAGE:
            entry = entry._replace(rank=self._steering.first_rank(entry))
        self._frontier.add(entry)
        self._stats.inc_value("shopsift/urls/new")

    def _count_known(self, count: int) -> None:
        self._journal.state.known_links += count
        self._stats.inc_value("shopsift/urls/known", count)

    def redirect(self, entry: FrontierItem, target: FrontierItem) -> None:
        """Follow a redirect, unless its target is fetched anyway."""
        target = entry._replace(key=target.key, url=target.url, attempts=0, due=0)
        target = target._replace(hops=entry.hops + 1, rank=min(entry.rank, TARGET))
        if target.hops > MAX_REDIRECTS:
            self.settle(entry, State.FAILED, "endless redirects")
            return
        self._frontier.update(entry, State.REDIRECTED, target.key)
        if shop_of(target.key) == self._journal.shop:
            self._steering.saw_redirect(entry, target)
        if self._leads_back(target.key, entry.key):
            # As from `/p?utm_source=x` to `/p`: the key is known, but no page was seen under it.
            self._frontier.update(target, State.PENDING)
        else:
            self.meet([target])

    def _leads_back(self, key: str, start: str) -> bool:
        for _ in range(MAX_REDIRECTS):
            if key == start:
                return True
            outcome = self._frontier.outcome(key)
            if outcome is None or outcome[0] != State.REDIRECTED:
                break
            key = outcome[1]
        return False

    def _reason_to_skip(self, entry: FrontierItem) -> str | None:
        if shop_of(entry.key) != self._journal.shop:
            return "other sites"
        if len(entry.url) > MAX_URL_LENGTH:
            return "overlong addresses"
        if entry.kind == ItemKind.START and not entry.hops:
            return None  # The user asked for it.
        if is_action(entry.key) or "@" in origin_of(entry.key):
            return ACTIONS
        if self._rules.skips(entry.url):
            return "by skip_urls"
        if entry.kind == ItemKind.PAGE and is_file(entry.key):
            return "files"
        return None


def entry_for(href: str, kind: ItemKind, base: str = "") -> FrontierItem | None:
    """None where the text is no web address."""
    try:
        url = urljoin(base, href.strip()).partition("#")[0]
        return FrontierItem(canonical_key(url), url, kind)
    except ValueError:
        return None


def redirect_target(response: Response, entry: FrontierItem) -> FrontierItem | None:
    location = response.headers.get("Location")
    if not location or not 300 <= response.status < 400:
        return None
    try:
        return entry_for(safe_url_string(location), entry.kind, response.url)
    except ValueError:
        return None
