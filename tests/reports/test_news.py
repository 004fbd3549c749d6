"""The news, as a web hook on loopback hears it."""

import json
import logging

import pytest

from shopsift.reports.morning.news import message_of
from shopsift.reports.morning.notification import wants_news
from tests.mornings import (
    BEER,
    FORMULA,
    KETTLE,
    MINE,
    PAN,
    SHOPS,
    SOLD_OUT,
    TOWEL,
    command,
    fail_night,
    report_rows,
    stock_market,
    write_night,
)
from tests.support import Reply, dedup

pytestmark = pytest.mark.xdist_group("morning report")
SECRET = "s4lajane"


@pytest.fixture
def market(store):
    return stock_market(store)


@pytest.fixture
def hook(serve):
    return serve({f"/{SECRET}": "{}", "/other": "{}"})


def tell(hook, *words, path=SECRET, expect=0):
    """Send the news, and return the lines of the last message that this sent."""
    hook.visits.clear()
    url = f"json://anna:{SECRET}@{hook.shop}/{path}?wait=0"
    done = command("report", "--mine", MINE, "--only-news", "--notify", url, *words, expect=expect)
    assert SECRET not in done.output
    return json.loads(hook.visits[-1].body)["message"].splitlines() if hook.visits else []


def test_each_destination_hears_once_of_what_is_past_the_threshold(market, hook):
    write_night(market, "a.ee", 1, {BEER: "1.49", PAN: "32.10", TOWEL: "1.00"})
    write_night(market, "b.ee", 1, {KETTLE: "19.00"})
    write_night(market, MINE, 1, {KETTLE: "28.00"})
    undercut = f"{BEER}, a.ee: price fell, 1.50 EUR → 1.49 EUR (-0.7%). Now below my 1.50 EUR."
    cut = f"{KETTLE}, b.ee: price fell, 20.00 EUR → 19.00 EUR (-5.0%). Mine is 28.00 EUR."
    assert tell(hook) == [undercut, cut]
    assert tell(hook) == []
    assert tell(hook, "--threshold", 10, path="other") == [undercut]


def test_an_offer_that_came_before_its_dedup_is_news_after_it_and_only_then(market, hook):
    command("watch", "--category", "Kodu")
    write_night(market, "b.ee", 1, {FORMULA: ("4.00", {"category": "Kodu"})})
    for _ in range(2):
        assert (tell(hook), report_rows("changes")) == ([], [])
    dedup(market)
    write_night(market, "b.ee", 2, {FORMULA: "4.00"})
    assert tell(hook) == [f"{FORMULA}, b.ee: newly listed, 4.00 EUR. Now below my 5.00 EUR."]
    assert [row["event"] for row in report_rows("changes")] == ["new"]
    assert tell(hook) == []


def test_a_restored_shops_news_is_not_sent_again_and_a_purge_leaves_no_mark(market, hook):
    write_night(market, "b.ee", 1, {KETTLE: "19.00"})
    fail_night(market, "b.ee", 2)
    assert len(tell(hook)) == 2
    for action in ("remove", "restore"):
        command(action, "b.ee")
        assert tell(hook) == []
    report_rows("products", "--mine", "b.ee")
    command("remove", "--purge", "b.ee")
    assert ["b.ee" in each.read_text() for each in market.root.glob("report/marks/*")] == [False]


def test_a_failed_sending_is_tried_again_and_gives_no_secret_away(market, hook, caplog):
    caplog.set_level(logging.DEBUG)
    write_night(market, "b.ee", 1, {KETTLE: "19.00"})
    hook.pages[f"/{SECRET}"] = Reply(500, f"no such token: {SECRET}")
    tell(hook, expect=1)
    assert len(hook.visits) == 3
    write_night(market, "b.ee", 2, {KETTLE: "19.00"})
    hook.pages[f"/{SECRET}"] = [Reply(503), "{}"]
    assert ["20.00 EUR → 19.00 EUR" in line for line in tell(hook)] == [True]
    assert tell(hook) == []
    refused = command("report", "--notify", f"nowhere://{SECRET}", expect=1).output
    assert "not one of Apprise's URLs" in refused
    assert SECRET not in refused + caplog.text
    stored = (path for path in market.root.rglob("*") if path.is_file())
    assert not any(SECRET.encode() in bytes(path) + path.read_bytes() for path in stored)


def test_a_shop_that_stops_giving_prices_is_news_once_each_time(market, hook):
    for day in (1, 2):
        fail_night(market, "b.ee", day)
        assert tell(hook) == ["b.ee has given no prices since 2026-03-02."] * (day == 1)
    write_night(market, "b.ee", 3)
    assert tell(hook) == []
    write_night(market, "b.ee", 4, dict.fromkeys(SHOPS["b.ee"]))
    write_night(market, "a.ee", 4, earlier_offers=60)
    assert tell(hook)[:2] == [
        "a.ee gave far fewer prices than before on 2026-03-06.",
        "b.ee has offers, but gives no prices.",
    ]
    write_night(market, "a.ee", 5, earlier_offers=60)
    assert tell(hook) == []


def test_the_environment_names_the_destination_and_what_is_watched_is_news(
    market, hook, monkeypatch
):
    command("watch", "--category", "Kodu > Tekstiil")
    assert not wants_news(market)
    monkeypatch.setenv("SHOPSIFT_NOTIFY", f"json://{hook.shop}/other")
    assert wants_news(market)
    write_night(market, "b.ee", 1, {TOWEL: ("6.50", SOLD_OUT)})
    assert "Sent 1 event" in command("report", "--only-news").stderr
    assert json.loads(hook.visits[0].body)["message"] == f"{TOWEL}, b.ee: sold out, 6.50 EUR."


@pytest.mark.parametrize("room", [60, 160, 2000, 10**6])
def test_a_message_fits_its_service_and_counts_what_it_leaves_out(room):
    lines = [f"Event number {n}." for n in range(500)]
    *kept, rest = (message := message_of(lines, room)).splitlines()
    assert len(message) <= room
    assert (kept, rest) == (
        lines[: len(kept)],
        f"And {500 - len(kept)} more, which the report lists.",
    )
