"""The jobs that the page can start, each with its title and its steps."""

from collections.abc import Sequence

from shopsift.crawler.seeds import by_shop
from shopsift.errors import InputError
from shopsift.reports.morning.notification import wants_news
from shopsift.store.folder import Store
from shopsift.store.shop_addresses import crawlable_shops
from shopsift.text import plural
from shopsift.web.jobs.job import URLS_FILE, Job
from shopsift.web.uploads.upload import Upload

NIGHT = "Nightly refresh"


def crawl_job(urls: Sequence[str]) -> Job:
    """Return a job that adds shops. A bad address raises `AddressError` now, and not in the job."""
    if not urls:
        raise InputError("name a shop, such as pood.ee")
    # The title names only the shops, since a feed's address may hold a key.
    title = f"Crawl {_first_of(list(by_shop(urls)))}"
    return Job(title=title, steps=[["crawl", f"--file={URLS_FILE}"], ["dedup"]], urls=list(urls))


def refresh_job(store: Store, shop: str | None) -> Job:
    """Return a job that crawls one known shop again, or all of them."""
    shops = crawlable_shops(store)
    if shop is None and not shops:
        raise InputError("no shop has an address to refresh it from: add one")
    if shop is None:
        return Job(title="Refresh all shops", steps=[["crawl"], ["dedup"]])
    if shop not in shops:
        raise InputError(f"{shop} has no address to refresh it from: upload its newer file")
    return Job(title=f"Refresh {shop}", steps=[["crawl", f"--shop={shop}"], ["dedup"]])


def night_job(store: Store) -> Job:
    crawl = [["crawl"]] if crawlable_shops(store) else []
    news = [["report", "--only-news"]] if wants_news(store) else []
    return Job(title=NIGHT, steps=[*crawl, ["dedup"], *news])


def import_job(upload: Upload) -> Job:
    steps = [*(part.command() for part in upload.parts), ["dedup"]]
    return Job(title=f"Import {_first_of(upload.names)}", steps=steps, upload=upload.id)


def _first_of(names: Sequence[str]) -> str:
    return names[0][:100] + f" and {plural(len(names) - 1, 'other')}" * (len(names) > 1)
