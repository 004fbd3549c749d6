"""Running the `shops` spider from a program rather than from `scrapy crawl`."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings
from twisted.logger import globalLogBeginner

from shopsift.crawler import settings as project
from shopsift.crawler.shops.spider import ShopsSpider
from shopsift.errors import InputError, first_line
from shopsift.records import Verdict

# With `--delay 0`, as for a user's own shop, nothing is throttled. A server still bears only so
# many connections.
UNTHROTTLED_CONCURRENCY = 4
# Settings with these endings take fractions, even where their default is a whole number.
_FRACTIONAL = ("_DELAY", "_JITTER", "_TIMEOUT")


class ShopProgress(NamedTuple):
    shop: str
    pages: int
    offers: int
    pending: int


class Progress(NamedTuple):
    active: list[ShopProgress]
    ended: int
    total: int


class CrawlProcess:
    """Runs one crawl. Twisted's reactor cannot restart, so a process can have only one."""

    def __init__(self, settings: dict[str, Any], *, delay: float | None, scrapy_log: bool) -> None:
        self._settings = Settings()
        self._settings.setmodule(project)
        self._settings["LOG_ENABLED"] = scrapy_log
        if delay == 0:
            self._settings["AUTOTHROTTLE_ENABLED"] = False
            self._settings["CONCURRENT_REQUESTS_PER_DOMAIN"] = UNTHROTTLED_CONCURRENCY
        if delay is not None:
            self._settings["DOWNLOAD_DELAY"] = delay
            self._settings["AUTOTHROTTLE_MAX_DELAY"] = max(delay, 60)
        self._settings.setdict(settings, priority="cmdline")
        validate_settings(self._settings, settings)
        # Until told where to log, Twisted prints its tracebacks to stderr as well.
        globalLogBeginner.beginLoggingTo([], redirectStandardIO=False)
        with as_settings_error():
            self._process = AsyncCrawlerProcess(self._settings)
            self._crawler = self._process.create_crawler(ShopsSpider)

    def run(self, seed_urls: list[str]) -> list[Verdict]:
        """Crawl to the end or to Ctrl-C, and return the shops' verdicts.

        An error that ended the whole crawl, such as a store that cannot be written, is raised.
        """
        task = self._process.crawl(self._crawler, url=seed_urls)
        # What is loaded by now lives to the end, so the collector need not walk it again.
        gc.freeze()
        gc.enable()
        # A page makes many short-lived objects, and few cycles.
        gc.set_threshold(20_000)
        self._process.start()
        with as_settings_error():
            if task.done() and not task.cancelled():
                task.result()
        if self._spider and self._spider.error:
            raise self._spider.error
        return (
            self._spider.shop_scheduler.verdicts
            if self._spider and self._spider.shop_scheduler
            else []
        )

    @property
    def finished(self) -> bool:
        return bool(self._crawler.stats.get_value("finish_reason") == "finished")

    def progress(self) -> Progress:
        """Return the counts so far. Another thread may call this."""
        shop_scheduler = self._spider.shop_scheduler if self._spider else None
        if shop_scheduler is None:
            return Progress([], 0, 0)
        active = []
        for shop, crawl in list(shop_scheduler.active.items()):
            state = crawl.journal.state
            active.append(ShopProgress(shop, state.pages, state.offers, crawl.frontier.pending))
        return Progress(active, len(shop_scheduler.verdicts), shop_scheduler.shop_count)

    @property
    def _spider(self) -> ShopsSpider | None:
        spider = self._crawler.spider
        return spider if isinstance(spider, ShopsSpider) else None


def validate_settings(settings: Settings, names: Iterable[str]) -> None:
    """Raise `InputError` for an unknown setting of ours, or for a value of the wrong type.

    Scrapy would fail later, with a message that does not name the setting.
    """
    defaults = {**Settings(), **project.OWN_SETTINGS, **project.SHOPS_SETTINGS}
    for name in names:
        default = defaults.get(name)
        if name.startswith("SHOPSIFT_") and name not in defaults:
            raise InputError(f"there is no setting {name}")
        try:
            if isinstance(default, bool):
                settings.getbool(name)
            elif isinstance(default, int) and not name.endswith(_FRACTIONAL):
                settings.getint(name)
            elif isinstance(default, int | float):
                settings.getfloat(name)
        except ValueError:
            kind = "True or False" if isinstance(default, bool) else "a number"
            raise InputError(f"{name} must be {kind}, not {settings[name]!r}") from None


@contextmanager
def as_settings_error() -> Iterator[None]:
    # Scrapy reads most settings only as it starts, and raises whatever the value causes.
    try:
        yield
    except (ValueError, TypeError, ImportError, NameError, OSError) as error:
        raise InputError(
            f"the crawl cannot start with these settings: {first_line(error)}"
        ) from error
