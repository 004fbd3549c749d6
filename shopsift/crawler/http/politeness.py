"""When a shop may be asked again, where that is the shop's wish rather than our throttle's."""

import time

from shopsift.crawler.http.errors import FetchError

# A shop that wants a longer wait is left for the next command.
MAX_WAIT_SECONDS = 15 * 60
_FAULTS_OF_AN_OUTAGE = 10
_MAX_BACKOFF_SECONDS = 30


class Politeness:
    """Scrapy's AutoThrottle spaces requests. This adds `Crawl-delay`, `Retry-After` and backoff."""

    def __init__(self, concurrency: int, not_before: float = 0) -> None:
        self.crawl_delay = 0.0
        self.not_before = not_before
        self._concurrency = concurrency
        self._last_answer = 0.0
        self._faults_in_a_row = 0

    @property
    def concurrency(self) -> int:
        return 1 if self.crawl_delay or self._faults_in_a_row else self._concurrency

    @property
    def ready_at(self) -> float:
        return max(self.not_before, self._last_answer + self.crawl_delay)

    @property
    def outage(self) -> bool:
        return self._faults_in_a_row >= _FAULTS_OF_AN_OUTAGE

    def answered(self, fault: FetchError | None, *, first_try: bool) -> None:
        self._last_answer = now = time.time()
        if fault is None or not fault.is_shop_wide:
            self._faults_in_a_row = 0
            return
        # Retries come last and together, so a few broken pages would pass for an outage.
        self._faults_in_a_row += first_try
        backoff = min(0.125 * 2**self._faults_in_a_row, _MAX_BACKOFF_SECONDS) * fault.is_retryable
        self.not_before = max(self.not_before, now + (fault.retry_after or backoff))
