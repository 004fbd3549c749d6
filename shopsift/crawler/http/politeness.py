"""When a shop may be sent its next request, going by what the shop itself has signalled."""

import time

from shopsift.crawler.http.errors import FetchError

# A shop that asks for a longer wait than this is left for the next command.
MAX_WAIT_SECONDS = 15 * 60
_ERRORS_OF_AN_OUTAGE = 10
_MAX_BACKOFF_SECONDS = 30


class Politeness:
    """Adds `Crawl-delay`, `Retry-After` and backoff to the spacing of Scrapy's AutoThrottle.

    `crawl_delay` is in seconds. `not_before` and `ready_at` are in seconds since the epoch.
    """

    def __init__(self, concurrency: int, not_before: float = 0) -> None:
        self.crawl_delay = 0.0
        self.not_before = not_before
        self._concurrency = concurrency
        self._last_result_at = 0.0
        self._errors_in_a_row = 0

    @property
    def concurrency(self) -> int:
        return 1 if self.crawl_delay or self._errors_in_a_row else self._concurrency

    @property
    def ready_at(self) -> float:
        return max(self.not_before, self._last_result_at + self.crawl_delay)

    @property
    def outage(self) -> bool:
        return self._errors_in_a_row >= _ERRORS_OF_AN_OUTAGE

    def record_result(self, error: FetchError | None, *, first_try: bool) -> None:
        """Note the result of a fetch, and back off if its error concerns the whole shop."""
        self._last_result_at = now = time.time()
        if error is None or not error.is_shop_wide:
            self._errors_in_a_row = 0
            return
        # Retries come last and together, so a few broken pages would pass for an outage.
        self._errors_in_a_row += first_try
        backoff = min(0.125 * 2**self._errors_in_a_row, _MAX_BACKOFF_SECONDS) * error.is_retryable
        self.not_before = max(self.not_before, now + (error.retry_after or backoff))
