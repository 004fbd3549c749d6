"""Rules are learned in a real crawl, checked, withdrawn, kept, and shown."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from tests import shops
from tests.support import IN_TURN, SHOPSIFT, crawl, names, redirect, shopsift, verdict, warc


def product_visits(site):
    return sum(bool(re.match(r"/p/|.*/toode", path)) for path in site.paths)


def rules():
    rows = map(json.loads, shopsift("rules", "--json").stdout.splitlines())
    return [row for row in rows if row["id"]]


class Redirecting(shops.Referring):
    def route(self, *segments):
        return redirect(self.path, 301) if "from" in self.query else super().route(*segments)


class Required(shops.Referring):
    """The parameter's value means nothing, but without it there is an error page."""

    def product(self, number):
        return super().product(number) if "from" in self.query else shops.page("Viga")

    def front(self):
        return "".join(shops.anchor(f"/p/{number}") for number in range(3))


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (shops.Referring, "the parameter from means nothing"),
        (shops.Nested, "only the last part of the path counts"),
        (Required, "the parameter from must be there"),
    ],
)
def test_a_rule_is_learned_and_kept(serve, kind, words):
    site = serve(shop := kind())
    crawl(site.url, *IN_TURN)
    assert names() == shop.names
    assert product_visits(site) <= 80  # Of 160.
    (rule,) = (each for each in rules() if each["status"] == "in use")
    assert words in rule["rule"]
    # A narrower rule may have saved some requests before this one replaced it.
    assert 80 <= rule["saved"] <= verdict(site)["skipped"]["by URL rules"]
    site.visits.clear()
    crawl(site.url, *IN_TURN)
    assert 40 < product_visits(site) <= 62  # A sixth of the skipped links are checked.
    assert verdict(site)["offers"] == 40
    (again,) = (each for each in rules() if each["status"] == "in use")
    assert again["saved"] - rule["saved"] == verdict(site)["skipped"]["by URL rules"]


def test_redirects_teach_a_rule(serve):
    site = serve(shop := Redirecting())
    crawl(site.url, *IN_TURN)
    assert names() == shop.names
    assert product_visits(site) <= 130  # Of 200.


class VariantFirst(shops.LabelledVariant):
    """The variant is on the front page, so it is fetched before the product that it belongs to."""

    def front(self):
        return self.tile(37, 3) + super().front()


@pytest.mark.parametrize(
    "kind",
    [
        VariantFirst,
        shops.SometimesMatters,
        shops.LabelledVariant,
        shops.PricedVariant,
        shops.OwnVariants,
        shops.WrongCanonicals,
    ],
)
def test_no_product_is_lost_to_a_wrong_rule(serve, kind):
    site = serve(shop := kind())
    crawl(site.url)
    assert names() == shop.names
    assert "by URL rules" not in verdict(site)["skipped"]
    assert "in use" not in {rule["status"] for rule in rules()}


def test_a_rule_is_withdrawn_when_its_parameter_begins_to_matter(serve):
    site = serve(shop := shops.Referring())
    crawl(site.url)
    shop.name = lambda number: f"Toode {number} {shop.query['from']}"
    crawl(site.url)
    assert verdict(site)["offers"] == 160
    (rule,) = rules()
    assert rule["status"] == "withdrawn"
    assert len(rule["counter_example"]) == 2


def test_every_skipped_link_is_fetched_once_in_its_first_seven_nights(serve):
    site = serve(shops.Referring())
    every_link = {f"/p/{number}?from={source}" for number in range(40) for source in range(4)}
    said = crawl(site.url, *IN_TURN)
    unchecked = verdict(site)["unchecked"]
    assert f"still to be checked: {unchecked}" in said.stdout + said.stderr
    assert unchecked == len(every_link - set(site.paths)) > 60
    for _ in range(6):
        crawl(site.url, *IN_TURN)
        assert verdict(site)["unchecked"] == len(every_link - set(site.paths))
    assert verdict(site)["unchecked"] == 0
    site.visits.clear()
    crawl(site.url, *IN_TURN)
    assert product_visits(site) <= 43


def test_a_check_that_finds_another_product_withdraws_the_rule(serve):
    site = serve(shop := shops.RareVariant())
    crawl(site.url, *IN_TURN)
    # Two links that the first night skipped become the only ones to other articles.
    skipped = [(n, "3") for n in range(40) if f"/p/{n}?from=3" not in site.paths]
    shop.special = skipped[-2:]
    for _ in range(6):
        crawl(site.url)
        if verdict(site)["offers"] > 40:
            break
    assert names() == shop.names
    assert (verdict(site)["offers"], verdict(site)["unchecked"]) == (42, 0)
    assert [rule["status"] for rule in rules()] == ["withdrawn"]


def test_links_with_session_tokens_are_not_left_to_check(serve):
    site = serve(shops.Sessions())
    crawl(site.url)
    assert verdict(site)["skipped"]["by URL rules"]
    assert not verdict(site)["unchecked"]


def test_a_damaged_schedule_is_reported_and_costs_only_requests(serve):
    site = serve(shops.Referring())
    crawl(site.url)
    (schedule,) = Path("shopsift-data/rules").glob("*/checks.parquet")
    schedule.write_text("damaged")
    said = shopsift("check", expect=1)
    assert "which links have been checked" in said.stdout + said.stderr
    crawl(site.url)
    assert verdict(site)["offers"] == 40
    shopsift("check")


def test_a_rule_holds_only_in_its_context(serve):
    class Paged(shops.DeepPages):
        def tile(self, number, category):
            return shops.anchor(f"/p/{number}?page={self.query.get('page', 1)}", f"Toode {number}")

    site = serve(shop := Paged())
    crawl(site.url)
    assert names() == shop.names
    assert [rule["rule"] for rule in rules()] == [
        "On product pages, the parameter page means nothing."
    ]


def test_pin_ban_and_explain(serve):
    site = serve(shops.Referring())
    crawl(site.url)
    skipped = next(
        f"{site.url}/p/{n}?from=3" for n in range(40) if f"/p/{n}?from=3" not in site.paths
    )
    (rule,) = rules()
    words = shopsift("url", "--explain", skipped, f"{site.url}/c/0", f"{site.url}/cart/add").stdout
    assert f"skipped: it repeats {site.url}/p/" in words
    assert f"rule {rule['id']}: {rule['rule']}" in words
    assert "fetched in the last crawl" in words
    assert "never fetched: cart and account" in words

    for command, status, visits in (("pin", "pinned", 40), ("ban", "banned", 160)):
        shopsift("rules", command, rule["id"])
        site.visits.clear()
        crawl(site.url)
        assert (product_visits(site), rules()[0]["status"]) == (visits, status)
    shopsift("rules", "reset", rule["id"])
    assert rules()[0]["status"] == "in use"
    assert "there is no rule 'x'" in shopsift("rules", "ban", "x", expect=1).stderr


def test_rules_can_be_turned_off(serve):
    site = serve(shops.Referring())
    crawl(site.url, "-s", "SHOPSIFT_URL_RULES=False")
    assert product_visits(site) == 160


def test_a_killed_crawl_goes_on_with_its_rules(serve):
    site = serve(shop := shops.SometimesMatters())
    process = subprocess.Popen(
        [*SHOPSIFT, "crawl", site.url, "--delay", "0"], stderr=subprocess.DEVNULL
    )
    site.on_visit = lambda: len(site.visits) == 100 and process.kill()
    assert process.wait(120)
    crawl(site.url)
    assert names() == shop.names
    assert max(Counter(site.paths).values()) <= 2


def test_learning_from_an_archive(serve):
    site = serve(shop := shops.Referring())
    paths = [f"/p/{number}?from={source}" for number in range(12) for source in range(4)]
    records = (warc(site.url + path, shop.get(path, None)) for path in paths)
    Path("old.warc").write_bytes(b"".join(records))
    assert (
        "in use     On product pages, the parameter from"
        in shopsift("rules", "learn", "old.warc").stdout
    )
    assert not site.visits
    crawl(site.url, *IN_TURN)
    assert product_visits(site) <= 54


def test_a_list_of_urls_gives_only_candidate_rules():
    urls = [
        f"https://pood.ee/toode?id={n}{more}"
        for n in range(20)
        for more in ("", "&ref=a", "&ref=b")
    ]
    Path("urls.csv").write_text("aadress;olek\n" + "".join(f"{url};200\n" for url in urls))
    shopsift("rules", "learn", "urls.csv")
    assert [(r["status"], r["rule"]) for r in rules()] == [
        ("suspected", "On product pages, the parameter ref means nothing.")
    ]


def test_equal_offers_without_codes_prove_nothing(serve):
    site = serve(shops.Flavours())
    crawl(site.url)
    assert product_visits(site) == 60
