"""Taking turns at a server, which is an IP address that may host thousands of domains."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable

from scrapy.http import Response

from shopsift.crawler.http.errors import Cause, FetchError, classify_response
from shopsift.crawler.http.politeness import Politeness

Result = Response | FetchError
TIMED_OUT = FetchError(Cause.NO_ANSWER, "timed out")
# A domain that would have to wait longer than this is left for a later run.
PATIENCE_SECONDS = 60
# After this many time-outs in a row, only one request in so many is sent, until one is answered.
_TIME_OUTS_OF_A_SILENT_PORT, _REQUESTS_PER_TRIAL = 10, 50


async def wait_for(politeness: Politeness) -> FetchError | None:
    """Sleep until a request may be sent, or return an error if that would take too long."""
    while (wait := politeness.ready_at - time.time()) > 0:
        if wait > PATIENCE_SECONDS:
            return FetchError(Cause.RATE_LIMIT, f"asks for a wait of {wait:.0f} s")
        await asyncio.sleep(wait)
    return None


class Server:
    """Sends `concurrency` requests at a time, each `delay` seconds after the last answer."""

    def __init__(self, delay: float, concurrency: int) -> None:
        self._turns = asyncio.Semaphore(concurrency)
        self._politeness = Politeness(concurrency)
        self._delay = delay
        # This counts, for each port, the requests since the last one that did not time out.
        self._unanswered = Counter[int]()

    async def ask(self, port: int, send: Callable[[], Awaitable[Result]]) -> Result:
        async with self._turns:
            unanswered = self._unanswered[port]
            self._unanswered[port] += 1
            if unanswered >= _TIME_OUTS_OF_A_SILENT_PORT and unanswered % _REQUESTS_PER_TRIAL:
                return FetchError(Cause.NO_ANSWER, "its server has stopped answering")
            result = await wait_for(self._politeness) or await self._send(send)
            if result != TIMED_OUT:
                self._unanswered[port] = 0
            return result

    async def _send(self, send: Callable[[], Awaitable[Result]]) -> Result:
        result = await send()
        error = classify_response(result) if isinstance(result, Response) else None
        # A 503 or a bad certificate is usually one domain's, and no reason to slow the others.
        limit = error if error and error.cause is Cause.RATE_LIMIT else None
        self._politeness.record_result(limit, first_try=True, may_be_local=True)
        self._politeness.rest(self._delay)
        return result
