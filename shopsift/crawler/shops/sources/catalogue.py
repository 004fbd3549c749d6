"""Reading a platform's public catalogue into the journal, one call at a time."""

import json
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from scrapy.http import Response

from shopsift.crawler.http.call import Call
from shopsift.crawler.shops.calls import Calls
from shopsift.crawler.shops.frontier import Frontier, FrontierItem, ItemKind, State
from shopsift.crawler.shops.scope import frontier_item, redirect_target
from shopsift.crawler.shops.sources.platforms import PLATFORMS
from shopsift.crawler.shops.sources.platforms.platform import Answer, Platform
from shopsift.errors import PageError, first_line
from shopsift.extract.apis.listed import Listed
from shopsift.extract.html.document import Document
from shopsift.ingest.page_summary import digest
from shopsift.pipelines.responses import headers_of, json_of
from shopsift.records import Row, as_row
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.kv import JsonTable
from shopsift.text import as_text

# A platform is looked for on this many of a crawl's first pages.
_PAGES_TO_RECOGNISE = 3
_MAX_CALLS, _MAX_REDIRECTS = 20_000, 2


class Entry(NamedTuple):
    """One offer of the catalogue."""

    # This digest covers what names the article, so it outlasts a new price.
    mark: str
    page_url: str
    offer: Row
    read_at: float


class Entries(Protocol):
    """What an API has said in this crawl. `keys` are a page's, and those that lead to it."""

    @property
    def problem(self) -> str | None:
        """Why some or all of it could not be read."""

    @property
    def is_empty(self) -> bool: ...

    def entries(self, keys: list[str]) -> list[Entry]:
        """Return the offers of the first of these keys that has any."""

    def has(self, keys: list[str]) -> bool: ...

    def pages(self) -> Iterator[tuple[str, str]]:
        """Yield the key and the URL of each page that it names."""

    def count_pages(self) -> int: ...


class Catalogue:
    """Implements `Entries` for a platform's API.

    The constructor and every method must be called inside one of the journal's transactions.
    """

    def __init__(self, journal: Journal, frontier: Frontier, calls: Calls) -> None:
        self._journal, self._frontier, self._calls = journal, frontier, calls
        self._database = journal.database
        # This has the platform's `name`, the number of its `calls`, and its first `problem`.
        self._state = JsonTable(self._database, "catalogue")
        self._database.execute(
            """CREATE TABLE IF NOT EXISTS catalogue (
                key, id, mark, page_url, offer, read_at, PRIMARY KEY (key, id))"""
        )

    @property
    def platform(self) -> Platform | None:
        name = self._state.get("name")
        return next((each for each in PLATFORMS if name == each.NAME), None)

    @property
    def problem(self) -> str | None:
        return self._state.get("problem") or None

    def look_for_platform(self, document: Document, response: Response) -> bool:
        """Queue a platform's first calls if this page shows one, and return whether it does."""
        if self._journal.state.pages >= _PAGES_TO_RECOGNISE or self._state.get("name"):
            return False
        for platform in PLATFORMS:
            if calls := platform.recognise(document, headers_of(response)):
                self._state.set("name", platform.NAME)
                for call in calls:
                    self._queue(call)
                return True
        return False

    def handle(self, item: FrontierItem, response: Response) -> None:
        """Keep the offers of a call's answer, and queue the calls that follow from it."""
        call, platform = self._calls.get(item), self.platform
        assert platform
        target = redirect_target(response, item)
        if target and call.body is None and item.hops < _MAX_REDIRECTS:
            if not self._queue(call._replace(url=target.url), item.hops + 1):
                return self.fail(item, "it redirects elsewhere")
            return self._frontier.update(item, State.REDIRECTED, target.key)
        if response.status != 200:
            return self.fail(item, f"HTTP {response.status}")
        try:
            answer = platform.read(call, json_of(response), headers_of(response))
        except PageError as error:
            return self.fail(item, first_line(error))
        self._keep(answer)
        return self._frontier.update(item, State.DONE)

    def fail(self, item: FrontierItem, reason: str) -> None:
        """Replace a call that has failed with another way to ask, or else give it up."""
        platform = self.platform
        other = platform and platform.fallback(self._calls.get(item))
        if other and self._queue(other):
            self._frontier.update(item, State.ABSENT, reason)
            self._state.add("first error", reason)
        else:
            self.give_up(item, self._state.get("first error") or reason)

    def give_up(self, item: FrontierItem, reason: str) -> None:
        """Give a call up. That is no failure of the crawl, since the pages are fetched instead."""
        self._frontier.update(item, State.ABSENT, reason)
        self._state.add("problem", reason)

    def _keep(self, answer: Answer) -> None:
        rows = filter(None, map(self._row, answer.listed))
        self._database.executemany("REPLACE INTO catalogue VALUES (?, ?, ?, ?, ?, ?)", rows)
        for call in answer.calls:
            self._queue(call)
        if answer.is_cut_short:
            self._state.add("problem", "it gives only a part of the shop")

    def _row(self, listed: Listed) -> tuple[object, ...] | None:
        page, offer = frontier_item(listed.page_url, ItemKind.PAGE), listed.offer
        if page is None or not self._journal.covers(page.key):
            return None
        mark = digest([listed.id, offer.name, offer.sku, offer.gtin, offer.options])
        text = json.dumps(as_row(offer), default=as_text)
        return page.key, listed.id, mark, page.url, text, time.time()

    def _queue(self, call: Call, hops: int = 0) -> bool:
        """Queue a call unless it has been made, or leaves the shop. Return whether it is queued."""
        item = self._calls.item_for_api(call)
        is_own = item and (self._journal.covers(item.key) or self._is_on_a_subdomain(item))
        if item is None or not is_own:
            return False
        if (count := (self._state.get("calls") or 0) + 1) > _MAX_CALLS:
            self._state.add("problem", f"it takes more than {_MAX_CALLS:,} requests")
            return False
        if is_new := self._frontier.is_new(item.key):
            self._state.set("calls", count)
            self._calls.keep(item, call)
            self._frontier.add(item._replace(hops=hops))
        return is_new

    def _is_on_a_subdomain(self, item: FrontierItem) -> bool:
        return item.host.endswith(f".{self._journal.host}")

    def entries(self, keys: list[str]) -> list[Entry]:
        query = "SELECT mark, page_url, offer, read_at FROM catalogue WHERE key = ? ORDER BY rowid"
        found = (self._database.execute(query, (key,)).fetchall() for key in keys)
        rows: list[Any] = next(filter(None, found), [])
        return [Entry(mark, url, json.loads(text), read_at) for mark, url, text, read_at in rows]

    def pages(self) -> Iterator[tuple[str, str]]:
        return iter(self._database.execute("SELECT key, page_url FROM catalogue GROUP BY key"))

    def has(self, keys: list[str]) -> bool:
        query = "SELECT 1 FROM catalogue WHERE key = ? LIMIT 1"
        return any(self._database.execute(query, (key,)).fetchone() for key in keys)

    @property
    def is_empty(self) -> bool:
        return not self._database.execute("SELECT 1 FROM catalogue LIMIT 1").fetchone()

    def count_pages(self) -> int:
        return int(
            self._database.execute("SELECT count(DISTINCT key) FROM catalogue").fetchone()[0]
        )
