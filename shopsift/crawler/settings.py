"""Settings. docs/settings.md describes each.

This is also the settings module of the Scrapy project that `scrapy.cfg` names.
"""

from importlib.metadata import version
from typing import Any

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from shopsift.dedup.pages.signatures.methods import DEFAULT_DISTANCE, DEFAULT_SIGNATURE
from shopsift.records import LANGUAGES, MAX_PAGE_BYTES

BOT_NAME = "shopsift"
SPIDER_MODULES = ["shopsift.crawler.shops.spider"]
COMMANDS_MODULE = "shopsift.crawler.commands"
LOG_LEVEL = "INFO"

PRODUCT_TOKEN = "shopsift"

OWN_SETTINGS: dict[str, Any] = {
    "SHOPSIFT_CANONICAL_KEYS": True,
    "SHOPSIFT_BLOOM_FILTER": True,
    "SHOPSIFT_URL_RULES": True,
    "SHOPSIFT_GIVE_UP_BARREN": True,
    "SHOPSIFT_FINGERPRINTS": True,
    "SHOPSIFT_SIGNATURE": DEFAULT_SIGNATURE,
    "SHOPSIFT_DISTANCE": DEFAULT_DISTANCE,
    "SHOPSIFT_EXTRACT": False,
    "SHOPSIFT_STORE": None,
    "SHOPSIFT_JOURNAL_DIR": None,
    "SHOPSIFT_RULES_FILE": None,
    "SHOPSIFT_LANGUAGES": LANGUAGES,
    "SHOPSIFT_CONTACT": None,
    "SHOPSIFT_MAX_PAGES": 0,
    "SHOPSIFT_SHARD": None,
    "SHOPSIFT_WARC": None,
    # Each holds five files and its connections open, and macOS allows 256.
    "SHOPSIFT_ACTIVE_SHOPS": 32,
    "SHOPSIFT_TURN_SECONDS": 600.0,
}

GUIDE_SETTINGS = {"learns": "SHOPSIFT_URL_RULES", "gives_up": "SHOPSIFT_GIVE_UP_BARREN"}

# For the `shops` spider alone. They rank below anything that a project or a command sets.
SHOPS_SETTINGS: dict[str, Any] = {
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 0.5,
    # Scrapy starts this many tasks for each response, and a page has one offer or a few.
    "CONCURRENT_ITEMS": 1,
    "CONCURRENT_REQUESTS": 64,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    # A link that switches currency or language must not change the pages that follow it.
    "COOKIES_ENABLED": False,
    "DEFAULT_REQUEST_HEADERS": {
        "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
        "Accept-Language": "et,ru;q=0.8,en;q=0.7,*;q=0.5",
    },
    "DOWNLOAD_DELAY": 0.25,
    "DOWNLOAD_DELAY_JITTER": 0,
    "DOWNLOAD_MAXSIZE": MAX_PAGE_BYTES,
    "DOWNLOAD_TIMEOUT": 30,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_WARNSIZE": 0,
    "FEED_EXPORT_ENCODING": "utf-8",
    "REMOTE_CONTROL_ENABLED": False,
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
}

# Scrapy loads a component to learn that it is off, and these load whole libraries.
_LOADED_ONLY_IF = {
    "remote_control": "REMOTE_CONTROL_ENABLED",
    "telnet": "TELNETCONSOLE_ENABLED",
    "cookies": "COOKIES_ENABLED",
    "httpcache": "HTTPCACHE_ENABLED",
}
# The journal does the work of these, so that it outlives a crash and never leads off the shop.
_REPLACED = ("robotstxt", "retry", "redirect", "httperror")
_UNUSED = ("datauri", "file", "s3", "ftp", "depth", "referer", "urllength", "metacopy")


def choose_components(settings: BaseSettings) -> None:
    """Take from Scrapy's own components those that the `shops` spider has no use for."""
    off = [module for module, name in _LOADED_ONLY_IF.items() if not settings.getbool(name)]
    left_out = tuple(f".{module}." for module in (*off, *_REPLACED, *_UNUSED))
    for kind in ("EXTENSIONS", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "DOWNLOAD_HANDLERS"):
        components = {
            name: value
            for name, value in settings.getdict(f"{kind}_BASE").items()
            if not any(module in f"{name} {value}" for module in left_out)
        }
        if kind == "DOWNLOAD_HANDLERS":
            components |= dict.fromkeys(
                ("http", "https"), "shopsift.crawler.http.connections.Handler"
            )
        if kind == "EXTENSIONS" and settings["SHOPSIFT_WARC"]:
            components["shopsift.crawler.http.warc.WarcArchive"] = 0
        # At their own priority, Scrapy would put the defaults back as the crawl starts.
        settings.set(f"{kind}_BASE", components, priority="addon")


def user_agent(contact: str | None) -> str:
    # On one line, so that the contact cannot add a header.
    notes = ["product catalogue crawler", " ".join((contact or "").split())]
    return f"{PRODUCT_TOKEN}/{version('shopsift')} ({'; +'.join(filter(None, notes))})"


def policy_options(crawler: Crawler) -> dict[str, bool]:
    return {option: crawler.settings.getbool(name) for option, name in GUIDE_SETTINGS.items()}
