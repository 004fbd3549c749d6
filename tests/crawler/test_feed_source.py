"""A feed's address is a source of its shops, which is read again each night."""

import gzip
import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from itertools import count
from pathlib import Path

import openpyxl
import pytest

from shopsift.catalogue.crawl_history import shop_histories
from shopsift.crawler.shops.sources.feeds import is_feed, is_feed_address, load_feed, record_failure
from shopsift.importers.downloads import storing, workspace
from shopsift.importers.lists import history
from shopsift.records import LANGUAGES, now
from shopsift.store import calendar, feed_notes
from shopsift.store.journal.journal import Journal
from shopsift.store.moves import Move, write_move
from shopsift.store.previous_offers import previous_offers
from shopsift.store.scratch_database import scratch_database
from shopsift.store.segments.segment_files import committed
from tests import nights
from tests.support import offer, record_night, rows, shopsift, sitemap

SECRET = "s3cr3tT0ken99"
ADDRESS = f"https://feeds.example/{SECRET}/export?key={SECRET}"


def items(numbers, price="5.50", shop="pood.ee"):
    return [
        {"name": f"Šokolaad {n}", "sku": f"K{n}", "url": f"https://{shop}/p/{n}", "price": price}
        for n in numbers
    ]


def csv(found):
    lines = ["Nimetus;Tootekood;Link;Hind", *(";".join(each.values()) for each in found)]
    return "".join(f"{line}\r\n" for line in lines).encode("cp1257")


def merchant(found, encoding="utf-8"):
    item = "<item><g:id>{sku}</g:id><title>{name}</title><link>{url}</link><g:price>{price} EUR"
    body = "".join(item.format(**each) + "</g:price></item>" for each in found)
    root = '<rss xmlns:g="http://base.google.com/ns/1.0">'
    return f"{root}<channel>{body}</channel></rss>".encode(encoding)


def xlsx(found):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [found[0].keys(), *(each.values() for each in found)]:
        book.active.append(list(row))
    book.save(file)
    return file.getvalue()


FORMATS = {
    "csv": csv,
    "xml": merchant,
    "json": lambda found: json.dumps({"products": found}).encode(),
    "jsonl": lambda found: "\n".join(map(json.dumps, found)).encode(),
    "xlsx": xlsx,
    "gzip": lambda found: gzip.compress(merchant(found)),
}


@pytest.fixture
def night(store, monkeypatch):
    """Return a function that loads a feed on a day of January 2026, or with None, now."""
    serial = count()

    def load(day, body, address=ADDRESS, content_type="application/octet-stream"):
        time = now() if day is None else nights.FIRST_DAY + timedelta(day, minutes=next(serial))
        with monkeypatch.context() as clock:
            if day is not None:
                clock.setattr(feed_notes, "new_id", lambda: f"{time:%Y%m%dT%H%M%S%f}Z-000000")
                for module in (calendar, history):
                    clock.setattr(module, "now", lambda: time)
            verdicts = load_feed(
                store,
                store.journals,
                shop="feeds.example",
                address=address,
                url=address,
                content_type=content_type,
                body=body if isinstance(body, bytes) else csv(items(body)),
                languages=LANGUAGES,
            )
        return verdicts[0] if len(verdicts) == 1 else verdicts

    return load


def in_state(state):
    return sorted(int(each["sku"][1:]) for each in rows("offers") if each["state"] == state)


def crawls(store):
    with scratch_database("offers") as database:
        (history,) = shop_histories(database, store, committed(store))
    return [(each.source, each.outcome) for each in history.crawls]


@pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)
def test_each_format_is_recognised_and_followed_over_nights(store, night, write):
    assert is_feed(ADDRESS, "text/html", write(items(range(6))))
    first = night(0, write(items(range(6))))
    assert (first.shop, first.offers, first.complete, first.warning) == ("pood.ee", 6, True, None)
    assert (first.requests, first.pages, first.earlier_offers) == (1, 0, None)
    assert first.sources[0].items() >= {"name": "feed", "offers": 6}.items()
    last = night(1, write(items(range(4)) + items([4, 9], "7.00")))
    changes = (last.earlier_offers, last.new_offers, last.repriced_offers, last.gone_offers)
    assert (changes, last.complete) == ((6, 1, 1, 1), True)
    assert in_state("gone") == [5]
    assert {each["name"] for each in rows("offers")} >= {"Šokolaad 0"}
    assert crawls(store) == [(feed_notes.feed_source(ADDRESS), "whole")] * 2


@pytest.mark.parametrize(
    "body",
    [
        b"<!DOCTYPE html><html><body>name,price",
        b"Warning: a, b\n<html><body>c, d",
        b'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><price>',
        sitemap("https://pood.ee/price").encode(),
        gzip.compress(b'<?xml version="1.0"?>' + sitemap("https://pood.ee/a").encode()),
        b"https://pood.ee/a,b\nhttps://pood.ee/c,d\n",
        b"<rss><channel><item><title>Our price</title><link>https://pood.ee/a</link></item>",
        b"%PDF-1.4\na,b\n",
        b"\x89PNG\r\n\x1a\n\0\0",
        b"Closed for the night.",
    ],
)
def test_other_answers_are_no_feeds(body):
    assert not is_feed("https://pood.ee/a.xml", "text/xml", body)
    assert not is_feed("https://pood.ee/", "text/html", body)


def test_an_address_may_plainly_name_a_feed():
    feeds = ["/a.csv", "/a.XML.gz?x=1", "/product-feed", "/feed/", "/x.php?format=csv", "/?feed=g"]
    others = ["/", "/sitemap.xml", "/?feed=sitemap", "/horse-feed", "/feeders", "/?type=shoes"]
    assert [each for each in feeds + others if is_feed_address(f"https://a.ee{each}")] == feeds


@pytest.mark.parametrize(
    ("body", "charset", "name"),
    [
        ("name,price\nCrème,5\n".encode("cp1252"), "windows-1252", "Crème"),
        ("name,price\nCrème,5\n".encode(), "ISO-8859-1", "Crème"),
        ("name,price\nCrème,5\n".encode("utf-16"), "utf-8", "Crème"),
        ("name,price\nCrème,5\n".encode(), "hex", "Crème"),
        (csv(items([1])), "utf-8", "Šokolaad 1"),
        (merchant(items([1]), "cp1257"), "windows-1257", "Šokolaad 1"),
    ],
)
def test_the_charset_counts_unless_the_bytes_disprove_it(night, body, charset, name):
    night(0, body, content_type=f"text/plain; charset={charset}")
    assert [each["name"] for each in rows("offers")] == [name]


def test_links_name_the_shops_and_the_secret_is_kept_nowhere(store, night):
    write_move(store, Move("vana.ee", "https://uus.ee", ["uus.ee"]))
    links = ["https://uus.ee/a", "/p/b", "../c", "d.html", "?id=5", ""]
    table = "".join(f"Toode {n},5,{link},2001-01-01\n" for n, link in enumerate(links))
    verdicts = night(0, f"name,price,url,date\n{table}Viga,#{SECRET}!,,\n".encode())
    assert [(v.shop, v.offers) for v in verdicts] == [("feeds.example", 5), ("vana.ee", 1)]
    found = rows("offers")
    urls = {"https://uus.ee/a", "https://feeds.example/p/b", "https://feeds.example/c", None}
    assert {each["url"] for each in found} == urls
    assert {each["last_seen"] for each in found} == {nights.FIRST_DAY}
    assert "1 skipped row" in verdicts[0].warning
    assert SECRET not in repr([found, verdicts])
    assert not any(SECRET.encode() in p.read_bytes() for p in store.root.rglob("*") if p.is_file())


def test_an_unchanged_feed_is_observed_again_and_an_unread_one_goes_stale(night):
    night(0, [1], address="https://feeds.example/other.csv")
    for day in (0, 7):
        night(day, [2])
    assert in_state("current") == [1, 2]
    night(8, [2])
    assert (in_state("stale"), len(rows("prices"))) == ([1], 4)


def test_an_offer_is_gone_only_when_no_feed_shows_it(night):
    other = "https://feeds.example/other.csv"
    night(0, range(6))
    night(0, range(3, 9), address=other)
    assert night(1, range(1, 5)).gone_offers == 1
    assert in_state("gone") == [0]
    night(1, [3, 4, 6, 7, 8], address=other)
    assert in_state("gone") == [0, 5]


@pytest.mark.parametrize("left", [2, 10])
def test_a_fall_is_believed_on_a_later_day(night, left):
    night(0, range(20))
    for _ in range(2):
        verdict = night(1, range(left))
        assert not verdict.complete
        assert f"fell from 20 to {left}" in verdict.problem
    assert in_state("gone") == []
    verdict = night(2, range(left))
    assert (verdict.complete, verdict.gone_offers) == (True, 20 - left)


@pytest.mark.parametrize(
    "body",
    [
        merchant(items(range(9)))[:-40],
        csv(items(range(8)) + items([8], "59.90"))[:-6].replace(b";5.50", b";5.5") + b"9",
        gzip.compress(csv(items(range(9))))[:-8],
    ],
)
def test_a_feed_that_is_cut_off_drops_nothing_and_gives_no_wrong_price(store, night, body):
    night(0, range(10))
    verdict = night(1, body)
    assert "cut off" in verdict.problem
    assert (in_state("gone"), crawls(store)[-1][1]) == ([], "crawl_partial")
    assert {each["price"] for each in rows("offers")} == {Decimal("5.50")}


def test_a_feed_that_never_ends_its_last_line_is_whole(night):
    for day in range(2):
        verdict = night(day, csv(items(range(5))).rstrip())
        assert (verdict.offers, verdict.complete) == (5, True)


def test_an_unreadable_row_spares_its_offer(night):
    night(0, range(9))
    verdict = night(1, csv(items(range(7)) + items([7], "#REF!")))
    assert "1 skipped row" in verdict.warning
    assert in_state("gone") == [8]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"name,sku\nA,1\n", "no prices"),
        (b"name,price\n", "no offers"),
        (b"a,b\n1,2\n", "no column holds names"),
        (b"", "it is empty"),
        (b"PK\x03\x04 broken", "xlsx"),
        (b"SEQ\x06", "holds pages"),
    ],
)
def test_a_bad_feed_stores_nothing_and_is_no_crawl_of_the_pages(store, night, body, cause):
    night(0, range(3))
    verdict = night(1, body)
    assert (verdict.shop, verdict.offers, verdict.complete) == ("pood.ee", 0, False)
    assert cause in verdict.problem
    record_failure(store, shop="feeds.example", address=ADDRESS, problem="unreachable")
    source = feed_notes.feed_source(ADDRESS)
    assert crawls(store) == [(source, "whole"), *[(source, "crawl_failed")] * 2]
    assert in_state("current") == [0, 1, 2]


def test_a_shop_that_leaves_the_feed_is_gone_on_the_second_day(night):
    night(0, csv(items(range(3)) + items([7], shop="teine.ee")))
    assert "none of its offers" in night(1, range(3))[1].problem
    assert in_state("gone") == []
    assert night(2, range(3))[1].gone_offers == 1
    assert in_state("gone") == [7]
    assert night(3, range(3)).shop == "pood.ee"


@pytest.mark.parametrize("feed_is_first", [False, True])
@pytest.mark.parametrize(
    ("on_page", "in_feed"),
    [
        ({}, {"name": "Kalev piimašokolaad 100 g"}),
        ({"sku": "K1"}, {"name": "Piimašokolaad Kalev, 100g", "sku": "K1"}),
        ({"gtin": "4006381333931"}, {"name": "Šokolaad piimaga 100g", "gtin": "4006381333931"}),
    ],
)
def test_pages_and_feed_share_an_offer(store, night, on_page, in_feed, feed_is_first):
    row = {"url": "https://pood.ee/p/1?utm_source=google&gclid=1", "price": "9.90"} | in_feed
    steps = [
        lambda: record_night(store, offer("Kalev piimašokolaad 100 g", url="/p/1", **on_page)),
        lambda: night(None, json.dumps([row]).encode()),
    ]
    for step in steps[::-1] if feed_is_first else steps:
        step()
    assert (len(rows("offers")), len(rows("prices"))) == (1, 2)


def test_a_feeds_own_ids_and_spelling_of_links_make_no_new_offer(store, night):
    ids = record_night(store, offer("Šokolaad 1", url="/p/1", sku="PAGE-1"))
    for _ in range(2):
        night(None, merchant(items([1], shop="www.pood.ee")))
    assert [(each["offer_id"], each["sku"]) for each in rows("offers")] == [(ids[0], "PAGE-1")]


def test_variants_that_share_a_link_and_a_name_keep_their_own_ids(store, night):
    record_night(store, offer("Šokolaad 1", url="/p/1", sku="PAGE-1"))
    night(None, merchant([items([1])[0] | {"sku": sku} for sku in ("A1", "B1")]))
    assert sorted(each["sku"] for each in rows("offers")) == ["A1", "B1", "PAGE-1"]


def test_a_store_of_format_1_keeps_its_ids(store, night):
    ids = record_night(store, offer("Šokolaad 1", url="/p/1", sku="K1"))
    store.set_format(1)
    night(None, [1])
    assert [each["offer_id"] for each in rows("offers")] == ids


def test_an_offer_that_the_pages_show_stays_and_is_then_theirs_alone(store, night):
    night(0, range(6))
    (shown,) = (each["offer_id"] for each in rows("offers") if each["sku"] == "K5")
    nights.crawl(store, 1, {"pood.ee/K5": "Šokolaad 5"}, offer_id=shown, sku="K5")
    night(2, range(4))
    assert in_state("gone") == [4]
    batches = previous_offers(store, "pood.ee", "pages", nights.FIRST_DAY + timedelta(3))
    assert [row["is_shared"] for batch in batches for row in batch.to_pylist()] == [False]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("day", [1, 2])
@pytest.mark.parametrize(
    "step",
    [
        (Journal, "publish"),
        (storing, "record_dropped_offers"),
        (storing, "write_verdict"),
        (workspace.Workspace, "delete"),
    ],
    ids=lambda step: step[1],
)
def test_a_kill_loses_and_repeats_nothing(store, night, monkeypatch, step, day):
    def kill(*arguments):
        raise Killed

    night(0, range(6))
    with monkeypatch.context() as patch:
        patch.setattr(*step, kill)
        with pytest.raises(Killed):
            night(1, range(5))
    verdict = night(day, range(5))
    assert (verdict.offers, verdict.complete, in_state("gone")) == (5, True, [5])
    assert len([each for each in rows("prices") if each["status"] == "seen"]) == 6 + 5 * day
    assert day == 2 or verdict.gone_offers == 1
    assert not list(store.journals.rglob("*.sqlite*"))


def test_feeds_in_threads_know_each_other_and_the_commands_show_them(night):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: night(None, range(3), f"https://a.ee/{name}.csv"), "ab"))
    shopsift("export", "offers", "-o", "offers.jsonl")
    assert len(Path("offers.jsonl").read_bytes().splitlines()) == 3


def test_prices_shows_a_feeds_changes(night):
    night(0, range(5))
    night(1, csv(items(range(3)) + items([3], "7.00")))
    said = shopsift("prices", "changes", "--json").stdout
    assert sorted(json.loads(line)["name"] for line in said.splitlines()) == [
        "Šokolaad 3",
        "Šokolaad 4",
    ]
