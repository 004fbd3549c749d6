"""Recording the final result of a fetch: a page, a sitemap, a redirect or an error."""

import logging
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from scrapy.http import Response

from shopsift.crawler.http.errors import Cause, FetchError
from shopsift.crawler.http.robots import RobotsFiles
from shopsift.crawler.seeds import Seed, is_private
from shopsift.crawler.shops import sitemaps
from shopsift.crawler.shops.frontier import PREVIOUS_PAGE_RANK, FrontierItem, ItemKind, State
from shopsift.crawler.shops.product_watch import PERMANENT, ProductWatch
from shopsift.crawler.shops.scope import Scope, frontier_item, redirect_target
from shopsift.crawler.shops.shop_hosts import carry_aliases_along, carry_aliases_home, host_of
from shopsift.crawler.shops.stated_size import StatedSize, is_product_sitemap
from shopsift.dedup.pages.soft_404 import is_soft_404
from shopsift.dedup.urls.canonical import canonical_key, origin_of, shop_of
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.errors import PageError, first_line
from shopsift.extract.html.document import is_html
from shopsift.extract.html.links import refresh_target
from shopsift.pipelines.page_pipeline import PagePipeline, items_of
from shopsift.pipelines.responses import document_of, header
from shopsift.store.journal.journal import Journal
from shopsift.store.verdicts import has_guessed_lately

logger = logging.getLogger(__name__)

_SITEMAP_PROBES = (ItemKind.DEFAULT_SITEMAP, ItemKind.GUESSED_SITEMAP)
_Offers = list[dict[str, Any]]


class ResponseHandler:
    """Sets the outcome of each fetched URL of one shop, and queues the URLs that it leads to.

    Retries are the caller's job. The constructor and every method must be called inside one of the
    journal's transactions.
    """

    def __init__(
        self,
        journal: Journal,
        scope: Scope,
        robots: RobotsFiles,
        pipeline: PagePipeline,
        seeds: list[Seed],
        *,
        watch: ProductWatch,
        move_to: Callable[[str], bool],
        on_page: Callable[[FrontierItem, Response, PageSummary], None],
    ) -> None:
        self._journal, self._scope, self._robots = journal, scope, robots
        self._pipeline, self._watch, self._on_page = pipeline, watch, on_page
        # This is asked whether the shop may move to a host.
        self._move_to = move_to
        self._stated_size = StatedSize(journal)
        self._may_guess_sitemaps = not has_guessed_lately(journal.store, journal.shop)
        # A seed given as a bare host stands for several URLs. Each maps to the one to try next.
        self._fallback_urls = dict(pair for seed in seeds for pair in pairwise(seed))
        for seed in seeds:
            self._add_host(host_of(seed[0]))
        scope.add_urls([seed[0] for seed in seeds], ItemKind.SEED)

    def has_fallback_url(self, item: FrontierItem) -> bool:
        """Return whether a seed given as a bare host can still be tried with another URL."""
        origin = item.key if item.kind == ItemKind.ROBOTS else origin_of(item.key)
        return not self._journal.state.home and any(
            u.startswith(origin) for u in self._fallback_urls
        )

    def handle(self, item: FrontierItem, response: Response) -> _Offers | FetchError:
        """Process a response, and return those of its offers that are new to this crawl.

        For a response that proves nothing, return an error instead, and set no outcome.
        """
        self._watch.substitutes.forget(item.key)
        if target := redirect_target(response, item):
            if error := self._watch.saw_redirect(item, target, response.status):
                return error
            self._redirect(item, target, is_permanent=response.status in PERMANENT)
        elif response.status in (404, 410):
            return self._not_found(item)
        elif response.status >= 300:
            self.fail(item, FetchError(Cause.PAGE, f"HTTP {response.status} that leads nowhere"))
        elif item.is_sitemap or sitemaps.is_xml_sitemap(response.body):
            self._handle_sitemap(item, response)
        elif is_html(header(response, "Content-Type"), response.body):
            return self._handle_page(item, response)
        elif self._watch.previous_offers.are_expected_at(item.key):
            return self._watch.saw_no_product()
        else:
            self._set_outcome(item, State.SKIPPED, "files")
        return []

    def shows_offers(self, response: Response) -> bool:
        """Return whether a response is a product's page, without saving anything of it."""
        try:
            page = self._pipeline.read(document_of(response), response.body)
        except PageError:
            return False
        return response.status == 200 and self._watch.shows_product(page)

    def block(self, item: FrontierItem) -> None:
        """Record that robots.txt forbids a URL."""
        self._set_outcome(item, State.ABSENT if item.kind in _SITEMAP_PROBES else State.BLOCKED)

    def fail(self, item: FrontierItem, error: FetchError) -> None:
        """Record an error that will not be retried, or move on to the seed's fallback URL."""
        state = self._journal.state
        if item.kind == ItemKind.SEED and not (state.start_fault and error.cause is Cause.NO_HOST):
            state.start_fault = error.advice
        fallback = error.is_network_error and frontier_item(
            self._fallback_urls.pop(item.url, ""), ItemKind.SEED
        )
        # Shops answer a guessed path with all kinds of error, so any error means that there is no
        # sitemap. At /sitemap.xml, an error that may pass is a real failure.
        is_absent = item.kind == ItemKind.GUESSED_SITEMAP or (
            item.kind == ItemKind.DEFAULT_SITEMAP and not error.is_retryable
        )
        if fallback:
            self._robots.forget(origin_of(item.key))
            self._add_host(fallback.host)
            self._scope.redirect(item, fallback)
        elif is_absent and error.cause is not Cause.PAGE:
            self._set_outcome(item, State.ABSENT)
        elif not self._journal.covers(item.key) and (
            error.is_network_error or error.cause in (Cause.REFUSED, Cause.BOT_CHECK)
        ):
            # A robots.txt often goes on naming the shop's former domain, or its developer's copy.
            self._set_outcome(item, State.SKIPPED, "unreachable sitemaps on other sites")
        else:
            logger.debug("Failed: %s (%s)", item.url, error.reason)
            # Where the front page is refused, asking for more would only annoy the shop.
            refused = error.is_shop_wide or error.cause is Cause.REFUSED
            self._set_outcome(item, State.FAILED, error.reason, queues_entry_points=not refused)

    def _redirect(self, item: FrontierItem, target: FrontierItem, *, is_permanent: bool) -> None:
        state = self._journal.state
        leaves = item.kind == ItemKind.SEED and not self._journal.covers(target.key)
        # A shop on the internet must not send the crawler into the user's own network.
        if leaves and (is_private(item.url) or not is_private(target.url)):
            state.moved_to = [*state.moved_to, target.url]
            if state.home or not self._move_to(target.host):
                self._scope.set_outcome(item, State.REDIRECTED, target.key)
                if is_permanent and not state.home:
                    # The other host is another shop, so this one's offers may all be gone.
                    self._queue_known_pages()
                return
            self._add_host(target.host)
            if not is_permanent:
                self._watch.move_trial.begin()
        if state.moved_to and self._journal.covers(target.key):
            carry_aliases_along(self._journal, item.key, target.key)
        self._scope.redirect(item, target)
        self.guess_sitemaps_if_exhausted()

    def _add_host(self, host: str) -> None:
        self._journal.state.hosts = list(dict.fromkeys([*self._journal.state.hosts, host]))

    def _not_found(self, item: FrontierItem) -> _Offers | FetchError:
        if error := self._watch.saw_not_found(item):
            return error
        self._set_outcome(item, State.ABSENT if item.kind in _SITEMAP_PROBES else State.GONE)
        return []

    def _handle_page(self, item: FrontierItem, response: Response) -> _Offers | FetchError:
        try:
            document = document_of(response)
        except PageError as error:
            self.fail(item, FetchError(Cause.PAGE, first_line(error)))
            return []
        target = item.kind == ItemKind.SEED and refresh_target(document)
        if (
            target
            and (moved := frontier_item(target, ItemKind.SEED))
            and shop_of(moved.key) != shop_of(canonical_key(document.url))
        ):
            self._redirect(item, moved, is_permanent=False)
            return []
        # This must precede the page's links, or a link to a sitemap would be queued as a page.
        self._queue_entry_points(item)
        page = self._pipeline.read(document, response.body)
        if self._watch.move_trial.sets_aside(item, page):
            self._scope.add_links(page, item)
            self._watch.move_trial.end_if_hopeless()
            return []
        if not page.error and self._watch.lacks_product(item, page):
            # It may be a notice that stands in for every page, so nothing is learned from it.
            self._scope.add_links(page, item)
            if page.features and is_soft_404(page.features):
                return self._not_found(item)
            return self._watch.saw_page_without_product(item)
        self._pipeline.take_in(page, self._journal)
        if not page.error:
            self._watch.saw_page(item, page)
            self._stated_size.saw_page(item.key, page)
            self._on_page(item, response, page.summary)
        self._scope.add_urls(filter(None, [page.plain_key]), ItemKind.PAGE)
        self._scope.add_links(page, item)
        if page.error:
            self._set_outcome(item, State.FAILED, f"unreadable: {first_line(page.error)}")
        else:
            self._set_outcome(item, State.DONE)
        return [each | {"shop": self._journal.shop} for each in items_of(page)]

    def _handle_sitemap(self, item: FrontierItem, response: Response) -> None:
        is_of_shop, is_of_products = self._journal.covers(item.key), is_product_sitemap(item.url)
        try:
            for url, kind in sitemaps.read_sitemap(response.body):
                if listed := frontier_item(url, kind, item.url):
                    self._scope.add([listed])
                    self._watch.substitutes.saw_links([listed.key], item.key)
                    is_of_shop = is_of_shop or self._journal.covers(listed.key)
                    if is_of_products and kind == ItemKind.PAGE:
                        self._stated_size.saw_in_sitemap(listed.key)
        except sitemaps.NotASitemapError:
            # Many shops answer a request for any URL with an HTML page.
            state = State.ABSENT if item.kind in _SITEMAP_PROBES else State.SKIPPED
            self._set_outcome(item, state, "not sitemaps")
        except PageError as error:
            self.fail(item, FetchError(Cause.PAGE, first_line(error)))
        else:
            self._journal.state.sitemaps += is_of_shop
            self._set_outcome(item, State.DONE)

    def _set_outcome(
        self,
        item: FrontierItem,
        state: State,
        reason: str = "",
        *,
        queues_entry_points: bool = True,
    ) -> None:
        self._scope.set_outcome(item, state, reason)
        self._journal.state.fetched += not item.is_sitemap and state != State.BLOCKED
        if queues_entry_points:
            self._queue_entry_points(item)
        self.guess_sitemaps_if_exhausted()

    def _queue_entry_points(self, item: FrontierItem) -> None:
        """After a seed, queue the shop's sitemaps, its front page and its previous offers' pages.

        They wait for the seed because only its response shows that the shop is here, and under
        which scheme and host.
        """
        if item.kind == ItemKind.SEED:
            state = self._journal.state
            if not state.home and len(state.hosts) > 1:
                carry_aliases_home(self._journal, origin_of(item.key))
            state.home = state.home or origin_of(item.key)
            rules = self._robots.rules_for(state.home)
            self._scope.add_named_sitemaps(rules.sitemaps if rules else [])
            self._scope.add_urls([sitemaps.DEFAULT_PATH], ItemKind.DEFAULT_SITEMAP)
            self._scope.add_urls(["/"], ItemKind.PAGE)
            self._queue_known_pages()

    def _queue_known_pages(self) -> None:
        known_pages = self._watch.previous_offers.page_urls()
        self._scope.add_urls(known_pages, ItemKind.PAGE, PREVIOUS_PAGE_RANK)

    def guess_sitemaps_if_exhausted(self) -> None:
        """Queue the less common sitemap paths, if the frontier is empty and gave no sitemap."""
        state = self._journal.state
        if (
            self._scope.is_exhausted
            and state.home
            and not state.sitemaps
            and self._may_guess_sitemaps
        ):
            state.guessed_sitemaps = True
            self._scope.add_urls(sitemaps.GUESSED_PATHS, ItemKind.GUESSED_SITEMAP)
