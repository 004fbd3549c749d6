"""What the last answer for an address means to a shop's crawl."""

import logging
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from scrapy.http import Response

from shopsift.crawler.http.errors import Cause, FetchError
from shopsift.crawler.http.robots import RobotsFiles
from shopsift.crawler.seeds import Seed, is_private
from shopsift.crawler.shops import sitemaps
from shopsift.crawler.shops.frontier import KNOWN, FrontierItem, ItemKind, State
from shopsift.crawler.shops.scope import Scope, entry_for, redirect_target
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

_GUESSES = (ItemKind.DEFAULT_SITEMAP, ItemKind.GUESSED_SITEMAP)


class ResponseHandler:
    """Its methods run inside the journal's transactions."""

    def __init__(
        self,
        journal: Journal,
        scope: Scope,
        robots: RobotsFiles,
        pipeline: PagePipeline,
        starts: list[Seed],
        *,
        known_pages: Callable[[], Iterable[str]],
        on_page: Callable[[FrontierItem, Response, PageSummary], None],
    ) -> None:
        self._journal, self._scope, self._robots = journal, scope, robots
        self._pipeline, self._known_pages, self._on_page = pipeline, known_pages, on_page
        self._guesses = not has_guessed_lately(journal.store, journal.shop)
        self._next_form = dict(pair for start in starts for pair in pairwise(start))
        scope.seed([start[0] for start in starts], ItemKind.START)

    def has_other_form(self, entry: FrontierItem) -> bool:
        """Whether a bare start address can still be tried with another scheme or host."""
        origin = entry.key if entry.kind == ItemKind.ROBOTS else origin_of(entry.key)
        return not self._journal.state.home and any(u.startswith(origin) for u in self._next_form)

    def take(self, entry: FrontierItem, response: Response) -> list[dict[str, Any]]:
        """Return the offers that are new to this crawl."""
        offers = []
        if target := redirect_target(response, entry):
            self._redirect(entry, target)
        elif response.status in (404, 410):
            self._settle(entry, State.ABSENT if entry.kind in _GUESSES else State.GONE)
        elif response.status >= 300:
            self.fail(entry, FetchError(Cause.PAGE, f"HTTP {response.status} that leads nowhere"))
        elif entry.is_sitemap or sitemaps.is_xml_sitemap(response.body):
            self._take_sitemap(entry, response)
        elif is_html(header(response, "Content-Type"), response.body):
            offers = self._take_page(entry, response)
        else:
            self._settle(entry, State.SKIPPED, "files")
        return offers

    def block(self, entry: FrontierItem) -> None:
        self._settle(entry, State.ABSENT if entry.kind in _GUESSES else State.BLOCKED)

    def fail(self, entry: FrontierItem, fault: FetchError) -> None:
        state = self._journal.state
        if entry.kind == ItemKind.START and not (
            state.start_fault and fault.cause is Cause.NO_HOST
        ):
            state.start_fault = fault.advice
        other = fault.is_network_error and entry_for(
            self._next_form.pop(entry.url, ""), ItemKind.START
        )
        # Shops answer a made-up address with all kinds of error, but /sitemap.xml is not made up.
        is_nothing = entry.kind == ItemKind.GUESSED_SITEMAP or (
            entry.kind == ItemKind.DEFAULT_SITEMAP and not fault.is_retryable
        )
        if other:
            self._robots.forget(origin_of(entry.key))
            self._scope.redirect(entry, other)
        elif is_nothing and fault.cause is not Cause.PAGE:
            self._settle(entry, State.ABSENT)
        else:
            logger.debug("Failed: %s (%s)", entry.url, fault.reason)
            # Where the front page is refused, asking for more would only annoy the shop.
            refused = fault.is_shop_wide or fault.cause is Cause.REFUSED
            self._settle(entry, State.FAILED, fault.reason, opens_shop=not refused)

    def _redirect(self, entry: FrontierItem, target: FrontierItem) -> None:
        state = self._journal.state
        moves = entry.kind == ItemKind.START and shop_of(target.key) != self._journal.shop
        # A shop on the internet must not send the crawler into the user's own network.
        if moves and (is_private(entry.url) or not is_private(target.url)):
            state.moved_to = [*state.moved_to, target.url]
            self._scope.settle(entry, State.REDIRECTED, target.key)
        else:
            self._scope.redirect(entry, target)
            self.guess_at_last()

    def _take_page(self, entry: FrontierItem, response: Response) -> list[dict[str, Any]]:
        try:
            document = document_of(response)
        except PageError as error:
            self.fail(entry, FetchError(Cause.PAGE, first_line(error)))
            return []
        target = entry.kind == ItemKind.START and refresh_target(document)
        if (
            target
            and (moved := entry_for(target, ItemKind.START))
            and shop_of(moved.key) != shop_of(canonical_key(document.url))
        ):
            self._redirect(entry, moved)
            return []
        # Before the page's links, one of which may be to a sitemap.
        self._open_shop(entry)
        page = self._pipeline.process(document, response.body, self._journal)
        if not page.error:
            self._on_page(entry, response, page.summary)
        self._scope.meet_links(page, entry)
        if page.error:
            self._settle(entry, State.FAILED, f"unreadable: {first_line(page.error)}")
        else:
            self._settle(entry, State.DONE)
        return items_of(page)

    def _take_sitemap(self, entry: FrontierItem, response: Response) -> None:
        try:
            listed = (entry_for(*each, entry.url) for each in sitemaps.read_sitemap(response.body))
            self._scope.meet(filter(None, listed))
        except sitemaps.NotASitemapError:
            # Many shops answer any address with a page.
            state = State.ABSENT if entry.kind in _GUESSES else State.SKIPPED
            self._settle(entry, state, "not sitemaps")
        except PageError as error:
            self.fail(entry, FetchError(Cause.PAGE, first_line(error)))
        else:
            self._journal.state.sitemaps += 1
            self._settle(entry, State.DONE)

    def _settle(
        self, entry: FrontierItem, state: State, reason: str = "", *, opens_shop: bool = True
    ) -> None:
        self._scope.settle(entry, state, reason)
        self._journal.state.fetched += not entry.is_sitemap and state != State.BLOCKED
        if opens_shop:
            self._open_shop(entry)
        self.guess_at_last()

    def _open_shop(self, entry: FrontierItem) -> None:
        """Only the start's answer shows that the shop is here, and under which scheme and host."""
        if entry.kind == ItemKind.START:
            state = self._journal.state
            state.home = state.home or origin_of(entry.key)
            rules = self._robots.of(state.home)
            self._scope.seed(rules.sitemaps if rules else (), ItemKind.SITEMAP)
            self._scope.seed([sitemaps.USUAL_PLACE], ItemKind.DEFAULT_SITEMAP)
            self._scope.seed(["/"], ItemKind.PAGE)
            self._scope.seed(self._known_pages(), ItemKind.PAGE, KNOWN)

    def guess_at_last(self) -> None:
        state = self._journal.state
        if self._scope.is_exhausted and state.home and not state.sitemaps and self._guesses:
            state.guessed_sitemaps = True
            self._scope.seed(sitemaps.OTHER_PLACES, ItemKind.GUESSED_SITEMAP)
