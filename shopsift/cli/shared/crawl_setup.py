"""Setting a crawl up: the shops of a night, their Scrapy settings, and the log."""

import logging
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.shared.messages import OneLineLogHandler
from shopsift.cli.shared.options import signature_from
from shopsift.records import Verdict
from shopsift.store.folder import Store, is_store

if TYPE_CHECKING:
    from shopsift.crawler.known_shops import Batch
    from shopsift.crawler.shops.process import CrawlProcess

# This maps each option that is simply a setting to that setting.
_SETTINGS = {
    "max_pages": "SHOPSIFT_MAX_PAGES",
    "contact": "SHOPSIFT_CONTACT",
    "signature": "SHOPSIFT_SIGNATURE",
    "distance": "SHOPSIFT_DISTANCE",
    "languages": "SHOPSIFT_LANGUAGES",
    "rules": "SHOPSIFT_RULES_FILE",
}


class NothingToCrawl(click.UsageError):
    """The command names no shop, and the store knows no address."""


def night_of(
    store: str, given: dict[str, Any], shops: tuple[str, ...]
) -> tuple[list["Batch"], list[Verdict]]:
    """Return what `plan_night` does, or raise `NothingToCrawl` if that is nothing."""
    from shopsift.crawler.known_shops import plan_night

    batches, left_out = plan_night(Store(store), given, shops) if is_store(store) else ([], [])
    if not (batches or left_out):
        raise NothingToCrawl("name a shop, such as pood.ee, or a file of them with --file")
    for batch in batches:
        signature_from(batch.options.get("signature"), batch.options.get("distance"))
    return batches, left_out


def process_for(
    store: str, batches: list["Batch"], shared: dict[str, Any], settings: dict[str, str]
) -> "CrawlProcess":
    """Set up the crawls and the log. `settings` are those that this command was given."""
    from shopsift.crawler.shops.process import Crawl, CrawlProcess

    debug = click.get_current_context().meta.get("debug", False)
    scrapy_log = debug or "LOG_LEVEL" in settings or "LOG_FILE" in settings
    log = {"LOG_LEVEL": "DEBUG" if debug else "INFO"}
    crawls = []
    for batch in batches:
        own = {_SETTINGS[name]: value for name, value in batch.options.items() if name in _SETTINGS}
        own["SHOPSIFT_ONLY"] = batch.is_selective or None
        own["SHOPSIFT_BROWSER"] = False if batch.options.get("no_browser") else None
        own = {name: value for name, value in (own | shared).items() if value is not None}
        own = log | own | batch.options.get("settings", {}) | {"SHOPSIFT_STORE": store}
        crawls.append(Crawl(batch.urls, own, batch.options.get("delay")))
    process = CrawlProcess(log | settings, crawls, scrapy_log=scrapy_log)
    if not scrapy_log:
        logging.root.addHandler(OneLineLogHandler(logging.INFO))
        logging.root.setLevel(logging.INFO)
        logging.getLogger("scrapy").setLevel(logging.ERROR)
        # The connection errors that Twisted logs are in the shop's verdict too.
        logging.getLogger("twisted").disabled = True
    return process
