"""Running the `shops` spider from a program rather than from `scrapy crawl`."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings
from twisted.logger import globalLogBeginner

from shopsift.crawler import settings as project
from shopsift.crawler.seeds import by_shop
from shopsift.crawler.shops.shop_scheduler import ShopScheduler
from shopsift.crawler.shops.spider import ShopsSpider
from shopsift.errors import InputError, first_line
from shopsift.records import Verdict

# With `--delay 0`, as for a user's own shop, nothing is throttled. A server still bears only so
# many connections.
UNTHROTTLED_CONCURRENCY = 4
# Settings with these endings take fractions, even where their default is a whole number.
_FRACTIONAL = ("_DELAY", "_JITTER", "_TIMEOUT")
_ACTIVE = "SHOPSIFT_ACTIVE_SHOPS"


class ShopProgress(NamedTuple):
    shop: str
    pages: int
    offers: int
    pending: int


class Progress(NamedTuple):
    active: list[ShopProgress]
    ended: int
    total: int


class Crawl(NamedTuple):
    """Some shops' addresses, with the settings that they share."""

    seed_urls: list[str]
    settings: dict[str, Any]
    delay: float | None


class CrawlProcess:
    """Runs crawls side by side. Twisted's reactor cannot restart, so a process can have only one.

    `settings` are those of the process itself, such as its log's.
    """

    def __init__(self, settings: dict[str, Any], crawls: list[Crawl], *, scrapy_log: bool) -> None:
        self._crawls, total = crawls, sum(len(each.seed_urls) for each in crawls)
        shared = _settings_of(Crawl([], settings, None), scrapy_log=scrapy_log)
        own = [_settings_of(each, scrapy_log=scrapy_log) for each in crawls]
        # Until told where to log, Twisted prints its tracebacks to stderr as well.
        globalLogBeginner.beginLoggingTo([], redirectStandardIO=False)
        for crawl, its in zip(crawls, own, strict=True) if len(crawls) > 1 else ():
            # The limit is on open files, so the crawls share it.
            limit = its.getint(_ACTIVE, project.OWN_SETTINGS[_ACTIVE])
            its.set(_ACTIVE, max(limit * len(crawl.seed_urls) // total, 1), priority="cmdline")
        with as_settings_error():
            self._process = AsyncCrawlerProcess(shared)
            self._crawlers = [Crawler(ShopsSpider, each) for each in own]

    def run(self) -> list[Verdict]:
        """Crawl to the end or to Ctrl-C, and return the shops' verdicts.

        An error that ended a whole crawl, such as a store that cannot be written, is raised.
        """
        shops = [set(by_shop(each.seed_urls)) for each in self._crawls]
        tasks = [
            self._process.crawl(crawler, url=crawl.seed_urls, elsewhere=set().union(*shops) - own)
            for crawler, crawl, own in zip(self._crawlers, self._crawls, shops, strict=True)
        ]
        # What is loaded by now lives to the end, so the collector need not walk it again.
        gc.freeze()
        gc.enable()
        # A page makes many short-lived objects, and few cycles.
        gc.set_threshold(20_000)
        self._process.start()
        with as_settings_error():
            for task in tasks:
                if task.done() and not task.cancelled():
                    task.result()
        for spider in self._spiders:
            if spider.error:
                raise spider.error
        return [verdict for each in self._schedulers for verdict in each.verdicts]

    @property
    def finished(self) -> bool:
        return all(each.stats.get_value("finish_reason") == "finished" for each in self._crawlers)

    def progress(self) -> Progress:
        """Return the counts so far. Another thread may call this."""
        active, schedulers = [], self._schedulers
        for shop, crawl in [item for each in schedulers for item in list(each.active.items())]:
            state = crawl.journal.state
            active.append(ShopProgress(shop, state.pages, state.offers, crawl.frontier.pending))
        ended = sum(len(each.verdicts) for each in schedulers)
        return Progress(active, ended, sum(each.shop_count for each in schedulers))

    @property
    def _spiders(self) -> list[ShopsSpider]:
        return [each.spider for each in self._crawlers if isinstance(each.spider, ShopsSpider)]

    @property
    def _schedulers(self) -> list[ShopScheduler]:
        return [each.shop_scheduler for each in self._spiders if each.shop_scheduler]


def _settings_of(crawl: Crawl, *, scrapy_log: bool) -> Settings:
    settings = Settings()
    settings.setmodule(project)
    settings["LOG_ENABLED"] = scrapy_log
    if crawl.delay == 0:
        settings["AUTOTHROTTLE_ENABLED"] = False
        settings["CONCURRENT_REQUESTS_PER_DOMAIN"] = UNTHROTTLED_CONCURRENCY
    if crawl.delay is not None:
        settings["DOWNLOAD_DELAY"] = crawl.delay
        settings["AUTOTHROTTLE_MAX_DELAY"] = max(crawl.delay, 60)
    settings.setdict(crawl.settings, priority="cmdline")
    validate_settings(settings, crawl.settings)
    return settings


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
