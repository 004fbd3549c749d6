"""A crawl that is resumed days later, or after the clock was wrong, gives tonight's prices."""

import time
from datetime import timedelta

import pytest

from shopsift.records import Verdict, now
from shopsift.store.folder import Store
from shopsift.store.journal.journal import Journal
from shopsift.store.verdicts import has_guessed_lately, last_verdicts, verdicts_of, write_verdict
from tests.support import IN_TURN, Reply, crawl, links, product, rows, verdict

LIMITED = Reply(429, headers={"Retry-After": "3600"})


def shop(price, numbers=range(8)):
    pages = {f"/p/{n}": product(f"Toode {n}", price, "/", sku=f"K{n}") for n in numbers}
    return pages | {"/": links(*pages)}


def crawl_id(days):
    return f"{now() + timedelta(days):%Y%m%dT%H%M%S%f}Z-000000"


def crawl_until(site, visits):
    """Crawl until the shop asks for a long wait, after so many requests."""
    pages = site.pages
    site.visits.clear()

    def limit():
        if len(site.visits) > visits:
            site.pages = dict.fromkeys(pages, LIMITED)

    site.on_visit = limit
    assert "asks crawlers to wait" in crawl(site.url, *IN_TURN).stderr
    site.pages, site.on_visit = pages, lambda: None


def shift(site, days):
    """Make the unfinished crawl seem to have been made so many days from now."""
    store = Store("shopsift-data")
    journal = Journal(store, site.shop, store.journals / "shops")
    with journal.transaction():
        journal.state.crawl_id = crawl_id(days)
        journal.state.not_before += days * 86400
        journal.state.last_result_at += days * 86400
        journal.database.execute("UPDATE frontier SET due = due + ? WHERE due", (days * 86400,))
    journal.close()
    site.visits.clear()
    time.sleep(1)  # Times are kept to the second.


def fetched(site):
    return [path for path in site.paths if path.startswith("/p/")]


@pytest.mark.parametrize("days", [-10, 365])
def test_what_was_read_long_ago_is_read_again(serve, days):
    site = serve(shop("9"))
    crawl_until(site, 7)
    shift(site, days)
    site.pages = shop("5", range(1, 10))
    assert "complete, 9 offers" in crawl(site.url).stderr
    prices = {row["name"]: row["price"] for row in rows("offers")}
    assert prices == {"Toode 0": 9} | {f"Toode {n}": 5 for n in range(1, 10)}


def test_a_shop_that_takes_several_nights_is_finished_before_it_is_begun_again(serve):
    site, seen = serve(shop("9", range(12))), []
    for visits in (7, 4, 3):
        crawl_until(site, visits)
        seen += fetched(site)[:-2]
        shift(site, -1)
    assert len(seen) == len(set(seen)) == 9
    crawl(site.url)
    assert len(fetched(site)) == 3 + 12
    assert verdict(site).items() >= {"complete": True, "offers": 12}.items()


def test_a_shop_that_fits_into_one_night_is_begun_again_at_once(serve):
    site = serve(shop("9"))
    crawl(site.url)
    crawl_until(site, 7)
    # The moved crawl's first verdict would pass for another crawl's.
    max(Store("shopsift-data").verdicts.glob("*/2*.json")).unlink()
    shift(site, -1)
    crawl(site.url)
    assert len(fetched(site)) == 8


def test_a_crawl_that_is_stuck_is_given_up(serve):
    site = serve(shop("9"))
    crawl_until(site, 7)
    for _ in range(2):
        shift(site, -1)
        crawl_until(site, 1)
    shift(site, -1)
    assert "going on" not in crawl(site.url).stderr


def test_a_verdict_from_the_future_is_not_the_newest():
    store = Store("shopsift-data", create=True)
    write_verdict(store, crawl_id(365), Verdict(shop="pood.ee", offers=1, guessed_in_vain=True))
    write_verdict(store, crawl_id(-1), Verdict(shop="pood.ee", offers=2))
    assert last_verdicts(store)["pood.ee"]["offers"] == 2
    assert [each["offers"] for each in verdicts_of(store, "pood.ee")] == [2, 1]
    assert not has_guessed_lately(store, "pood.ee")
