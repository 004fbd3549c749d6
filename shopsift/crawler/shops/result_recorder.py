"""Recording the result of a fetch in one transaction, and retrying the errors that may pass."""

import logging
import time
from typing import Any

from scrapy.http import Response
from scrapy.signalmanager import SignalManager

from shopsift.crawler.browser.gateway import Gateway
from shopsift.crawler.browser.rendered_pages import Rendered
from shopsift.crawler.http.errors import Cause, FetchError, classify_response
from shopsift.crawler.http.politeness import Politeness
from shopsift.crawler.http.warc import page_revalidated
from shopsift.crawler.shops import verdicts
from shopsift.crawler.shops.crawl_parts import CrawlParts
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind, State
from shopsift.crawler.shops.page_handler import MustRender
from shopsift.crawler.shops.retries import Retries
from shopsift.errors import StoreError, first_line
from shopsift.store.journal.journal import Journal

logger = logging.getLogger(__name__)

Items = list[dict[str, Any]]


class ResultRecorder:
    """`suspended` says why the crawl cannot go on for now. The next command resumes it."""

    def __init__(
        self,
        journal: Journal,
        parts: CrawlParts,
        politeness: Politeness,
        retries: Retries,
        gateway: Gateway,
        signals: SignalManager,
    ) -> None:
        self._signals = signals
        self._journal, self._parts, self._gateway = journal, parts, gateway
        self._politeness, self._retries, self._began = politeness, retries, time.time()
        self.suspended: str | None = None

    def record(
        self, item: FrontierItem, result: Response | Rendered | FetchError
    ) -> Items | MustRender:
        """Return the offers that are new to this crawl, unless the page must be rendered first."""
        try:
            return self._commit(item, result)
        except StoreError:
            raise
        except Exception as error:
            # A bug that one page brings out must not end the crawl. The page's transaction has been
            # rolled back, so the state in memory must follow it.
            logger.debug("Cannot read %s", item.url, exc_info=True)
            self._parts.frontier.reload()
            self._parts.policy.reload()
            return self._commit(item, FetchError(Cause.PAGE, f"unreadable: {first_line(error)}"))

    def _commit(
        self, item: FrontierItem, result: Response | Rendered | FetchError
    ) -> Items | MustRender:
        rendered = result if isinstance(result, Rendered) else None
        answer = result.response if isinstance(result, Rendered) else result
        response = None if isinstance(answer, FetchError) else answer
        error = answer if isinstance(answer, FetchError) else classify_response(answer)
        # The trouble of a host that serves the shop's sitemap is no reason for the shop to rest.
        is_own = self._journal.covers(item.key) or item.kind == ItemKind.CALL
        self._politeness.record_result(
            error if is_own else None,
            first_try=not item.attempts,
            may_be_local=bool(self._parts.watch.controls) and item.kind >= ItemKind.SEED,
        )
        parts = self._parts
        cached_page = parts.revalidator.cached_page(item, response)
        if cached_page is not None:
            self._signals.send_catch_log(page_revalidated, response=cached_page)
        with self._journal.transaction():
            state = self._journal.state
            state.not_modified += cached_page is not None
            state.requests += (rendered is None) + self._gateway.requests
            self._gateway.requests = 0
            state.busy_seconds += max(time.time() - max(state.last_result_at, self._began), 0)
            state.last_result_at, state.not_before = time.time(), self._politeness.not_before
            parts.gates.jar.saw_request(item)
            handled = self._dispatch(item, cached_page or response, error, rendered)
            parts.gates.queue_due_pages()
            self.requeue_doubted_if_exhausted()
        if error and self._politeness.outage:
            self.suspended = verdicts.outage(error)
        return handled

    def _dispatch(
        self,
        item: FrontierItem,
        response: Response | None,
        error: FetchError | None,
        rendered: Rendered | None,
    ) -> Items | MustRender:
        if item.kind == ItemKind.CONTROL:
            if (
                self._journal.state.renders
                and not (error or rendered)
                and response
                and response.status == 200
            ):
                return MustRender()
            self._handle_control(response, error)
        elif item.kind == ItemKind.SESSION:
            self._parts.gates.jar.saw_new_session(response)
        elif error:
            self._retry_or_give_up(item, response, error)
        elif item.kind == ItemKind.ROBOTS:
            self._parts.robots.handle_result(item, response, None)
        elif response:
            handled = self._parts.handler.handle(item, response, rendered)
            if not isinstance(handled, FetchError):
                return handled
            self._retry_or_give_up(item, response, handled)
        return []

    def _handle_control(self, response: Response | None, error: FetchError | None) -> None:
        controls = self._parts.watch.controls
        controls.take_turns()
        if controls.show_products and not (error and error.is_shop_wide):
            self._parts.watch.saw_control(
                has_offers=bool(response and self._parts.pages.shows_offers(response))
            )
            if controls.stays_closed:
                self.suspended = verdicts.CLOSED
            elif controls.is_closed:
                self._politeness.rest(controls.pause)

    def requeue_doubted_if_exhausted(self) -> None:
        if not self._parts.frontier.pending:
            self._parts.watch.absences.requeue_doubted()

    def _retry_or_give_up(
        self, item: FrontierItem, response: Response | None, error: FetchError
    ) -> None:
        retry = self._retries.next_attempt(item, error)
        if retry is None or (error.is_network_error and self._parts.handler.has_fallback_url(item)):
            self.give_up(item, response, error)
        elif item.kind == ItemKind.ROBOTS:
            self._parts.robots.to_fetch = retry
        else:
            self._parts.frontier.update(retry, State.PENDING)

    def give_up(self, item: FrontierItem, response: Response | None, error: FetchError) -> None:
        if item.kind == ItemKind.ROBOTS:
            self._parts.robots.handle_result(item, response, error)
        else:
            self._parts.handler.fail(item, error)
