"""Which failed fetches are tried again, and when."""

import time

from scrapy.settings import BaseSettings

from shopsift.crawler.http.errors import Cause, FetchError
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind

# A URL is retried this many times if its responses have a `Retry-After` header.
_RETRIES_WITH_RETRY_AFTER = 5
# A crawl that has nothing else to do waits for about this long for a page that asks it to.
_PATIENCE_SECONDS = 30


class Retries:
    """Decides on the retries of one shop's fetches."""

    def __init__(self, settings: BaseSettings) -> None:
        self._limit = settings.getint("RETRY_TIMES") * settings.getbool("RETRY_ENABLED")
        # This maps the key of each page that has asked for a wait to the error that did so.
        self._postponed: dict[str, FetchError] = {}

    def next_attempt(self, item: FrontierItem, error: FetchError) -> FrontierItem | None:
        """Return the item as its next attempt, or None if the error is final."""
        limit = self._limit
        if error.retry_after is not None:
            limit, self._postponed[item.key] = max(limit, _RETRIES_WITH_RETRY_AFTER), error
        elif item.kind == ItemKind.GUESSED_SITEMAP:
            return None
        if not error.is_retryable or item.attempts >= limit:
            return None
        wait = max(_backoff(item.attempts), error.retry_after or 0)
        return item._replace(attempts=item.attempts + 1, due=time.time() + wait)

    def error_if_too_late(self, item: FrontierItem, wait: float) -> FetchError | None:
        """Return the item's last error, if it is not worth keeping a crawl idle for so long."""
        if wait <= max(_PATIENCE_SECONDS / max(item.attempts, 1), _backoff(item.attempts)):
            return None
        return self._postponed.get(item.key) or FetchError(Cause.PAGE, "asks for a long wait")


def _backoff(attempts: int) -> float:
    return 2.0**attempts / 2
