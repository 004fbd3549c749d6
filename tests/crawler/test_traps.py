"""A crawl stops where nothing is new, and nowhere else."""

import json

import pytest

from tests import shops
from tests.support import IN_TURN, crawl, names, shopsift, verdict

ENDLESS = ("--max-pages", 1000)


@pytest.mark.parametrize(
    ("kind", "most", "pattern"),
    [
        (shops.Filtered, 125, "the parameter colour"),
        (shops.Searching, 110, "search pages"),
        (shops.Calendar, 75, "dates in /kalender/*"),
        (shops.Growing, 120, "paths"),
        (shops.Maze, 190, "far from any new product"),
        # The date decides which links check a rule, and with that this takes 80 to 170 requests.
        (shops.Sessions, 200, "kylastus"),
        (shops.RestlessSessions, 130, "tokens"),
        (shops.CountedSessions, 150, "tokens"),
        (shops.Tagged, 130, "filters in the path"),
        (shops.EndlessPages, 90, "past a listing's last product"),
        (shops.Weeks, 190, "ever further values of n"),
        (shops.Mixtures, 150, "the parameter a"),
        (shops.HeadedMixtures, 150, "combined with others"),
        (shops.PresetMixtures, 150, "ever further values of a and b"),
        (shops.NumberedMixtures, 200, "combined with others"),
        (shops.RaisedMixtures, 150, "the parameter a"),
        (shops.PathMixtures, 150, "filters in the path"),
        (shops.FrontMixtures, 150, "the parameter"),
    ],
)
def test_a_trap_is_given_up(serve, kind, most, pattern):
    site = serve(shop := kind())
    crawl(site.url, *ENDLESS, *IN_TURN)
    assert names() == shop.names
    assert verdict(site)["complete"]
    assert len(site.visits) <= most
    assert pattern in shopsift("rules").stdout


@pytest.mark.parametrize(
    "kind",
    [
        shops.DeepPages,
        shops.ShowMore,
        shops.OneHeading,
        shops.MarkedUpListings,
        shops.StaleSitemap,
        shops.QueryTree,
        shops.Truncated,
        shops.HiddenByFilter,
        shops.HiddenOnAFiltersLastPage,
        shops.HiddenByIdleFilter,
        shops.HiddenBySearch,
        shops.HiddenByShade,
        shops.HiddenInSubcategory,
    ],
)
def test_what_only_looks_like_a_trap_is_crawled(serve, kind):
    site = serve(shop := kind())
    for _ in range(2):
        crawl(site.url, *ENDLESS)
        assert verdict(site)["complete"]
        assert verdict(site)["offers"] == len(shop.names)


def test_a_small_budget_goes_to_products(serve):
    site = serve(shops.Filtered())
    crawl(site.url, "--max-pages", 55, *IN_TURN)
    assert verdict(site)["offers"] == 40


def test_a_trap_gets_a_short_trial_in_the_next_crawl(serve):
    site = serve(shops.Filtered())
    crawl(site.url, *IN_TURN)
    first = len(site.visits)
    crawl(site.url, *IN_TURN)
    assert 0 < sum("colour" in path for path in site.paths[first:]) <= 5


def test_later_nights_try_the_values_of_a_filter_in_turn(serve):
    site = serve(shop := shops.HiddenByFilter())
    shop.categories, shop.hiding = 1, None
    shop.controls = lambda _: "".join(shops.anchor(f"/c/0?toon=t{n}") for n in range(12))
    crawl(site.url, *IN_TURN)
    site.visits.clear()
    for _ in range(6):
        crawl(site.url, *IN_TURN)
    assert sorted(path for path in site.paths if "toon" in path) == sorted(
        f"/c/0?toon=t{n}" for n in range(12)
    )


def test_giving_up_can_be_turned_off(serve):
    site = serve(shops.Calendar())
    crawl(site.url, "--max-pages", 150, "-s", "SHOPSIFT_GIVE_UP_BARREN=False")
    assert verdict(site)["pending"]


def test_a_pattern_can_be_banned(serve):
    site = serve(shops.Calendar())
    crawl(site.url)
    (pattern,) = map(json.loads, shopsift("rules", "--json").stdout.splitlines())
    shopsift("rules", "--store", "shopsift-data", "ban", pattern["id"])
    crawl(site.url, "--max-pages", 150)
    assert verdict(site)["pending"]
    assert "banned" in shopsift("rules", site.url).stdout
    assert "no crawl of pood.ee" in shopsift("rules", "pood.ee", expect=1).stderr
