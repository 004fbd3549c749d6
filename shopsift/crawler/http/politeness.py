"""When a shop may be sent its next request, going by what the shop itself has signalled."""

import time

from shopsift.crawler.http.errors import Cause, FetchError

# A shop that asks for a longer wait than this is left for the next command.
MAX_WAIT_SECONDS = 15 * 60
_ERRORS_OF_A_DOUBT, _ERRORS_OF_AN_OUTAGE = 3, 10
_MAX_BACKOFF_SECONDS = 30
# A rate limit that is this brief costs little, so it is obeyed even if it concerns only one page.
_BRIEF_LIMIT_SECONDS = 60
# So is one that more pages than this meet in a row, as the page that works may come from a cache.
_MAX_LIMITED_PAGES = 3


class Politeness:
    """Adds `Crawl-delay`, `Retry-After` and backoff to the spacing of Scrapy's AutoThrottle.

    `crawl_delay` is in seconds. `not_before` and `ready_at` are in seconds since the epoch.
    """

    def __init__(self, concurrency: int, not_before: float = 0) -> None:
        self.crawl_delay = 0.0
        self.not_before = not_before
        self._concurrency = concurrency
        self._last_result_at = 0.0
        self._errors_in_a_row = self._limited_pages = 0
        self._was_asked_to_wait = False

    @property
    def concurrency(self) -> int:
        return 1 if self.crawl_delay or self._errors_in_a_row else self._concurrency

    @property
    def ready_at(self) -> float:
        return max(self.not_before, self._last_result_at + self.crawl_delay)

    @property
    def outage(self) -> bool:
        return self._errors_in_a_row >= _ERRORS_OF_AN_OUTAGE

    @property
    def is_in_doubt(self) -> bool:
        """Whether the latest errors call for a request to a page that is known to work."""
        return self._was_asked_to_wait or self._errors_in_a_row >= _ERRORS_OF_A_DOUBT

    def rest(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.time() + seconds)

    def record_result(
        self, error: FetchError | None, *, first_try: bool, may_be_local: bool
    ) -> None:
        """Note the result of a fetch, and back off if its error may concern the whole shop.

        If the error `may_be_local`, then its `Retry-After` is not taken to speak for the whole
        shop. The shop is in doubt instead, until a page that is known to work has answered.
        """
        self._last_result_at, self._was_asked_to_wait = time.time(), False
        if error is None or not error.is_shop_wide:
            self._errors_in_a_row = 0
            if may_be_local:
                self._limited_pages = 0
            return
        # Retries come last and together, so a few broken pages would pass for an outage.
        self._errors_in_a_row += first_try
        backoff = min(0.125 * 2**self._errors_in_a_row, _MAX_BACKOFF_SECONDS) * error.is_retryable
        wait = error.retry_after or backoff
        if error.cause is Cause.RATE_LIMIT:
            self._limited_pages += 1
            if wait <= _BRIEF_LIMIT_SECONDS or self._limited_pages > _MAX_LIMITED_PAGES:
                may_be_local = False
        self._was_asked_to_wait = may_be_local and wait > backoff
        self.rest(min(wait, backoff) if may_be_local else wait)
