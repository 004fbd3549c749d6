"""An upload's preview, its corrections, and what becomes of its files."""

import io
import os
import time
from datetime import timedelta
from pathlib import Path

import lxml.html
import pytest

from shopsift.records import now
from shopsift.store.own_shop import set_own_shop
from shopsift.store.segments.segment_files import committed
from tests.support import rows, shopsift

LIST = "Nimi;Hind;Kliendihind;Pood\nTool;5,50;4,90;a.ee\nLaud;7,10;6,20;\n"


def uploaded(client, **files):
    files = [(io.BytesIO(text.encode()), f"{name}.csv") for name, text in files.items()]
    answer = client.post("/api/uploads", data={"files": files})
    assert answer.status_code == 201, answer.json
    return answer


def seen(answer, *names):
    offers = answer.json["parts"][0]["preview"]["offers"]
    return [tuple(offer[name] for name in names) for offer in offers]


def submitted(client, path, changes, action=""):
    """Post the preview's form as a browser would, and return the page that follows."""
    (form,) = lxml.html.fromstring(client.get(path).text).cssselect("main form")
    values = dict(form.form_values()) | changes
    return client.post(path + action, data=values, follow_redirects=True)


def test_what_the_preview_shows_is_what_is_stored(store, site, client, monkeypatch):
    added = uploaded(client, hinnad=LIST)
    assert seen(added, "name", "price", "shop") == [
        ("Tool", "5.50", "a.ee"),
        ("Laud", "7.10", "hinnad"),
    ]
    choices = {"shop": "Minu", "currency": "usd", "date": "2026-03-01"}
    choices["columns"] = {"price": "Kliendihind"}
    corrected = client.post(added.location, json={"parts": [choices]})
    names = ("name", "price", "currency", "shop")
    expected = [("Tool", "4.90", "USD", "a.ee"), ("Laud", "6.20", "USD", "Minu")]
    assert (seen(corrected, *names), committed(store)) == (expected, [])
    assert seen(corrected, "date") == [("2026-03-01",)] * 2

    upload = site.uploads.get(added.json["id"])
    shopsift(*upload.parts[0].command(), "--store", store.root, cwd=upload.folder)
    stored = {(o["name"], f"{o['price']:.2f}", o["currency"], o["shop"]) for o in rows("offers")}
    assert stored == set(expected)
    # The next file of these shops is shown with the columns that were chosen for this one.
    assert seen(uploaded(client, hinnad=LIST), "price") == [("4.90",), ("6.20",)]


def test_a_list_that_may_be_ones_own_does_not_become_a_rival_unasked(store, site, client):
    set_own_shop(store, "minu.ee")
    added = uploaded(client, uued="Nimi;Hind\nTool;5,50\n")
    path = added.location.removeprefix("/api")
    assert "say whether it is yours" in submitted(client, path, {}, "/import").text
    assert not site.jobs.recent()
    submitted(client, path, {"0.is_mine": "on"})
    assert seen(client.get(added.location), "shop") == [("minu.ee",)]


def test_columns_that_the_typed_shop_brings_are_shown_before_they_are_used(site, client):
    Path("vana.csv").write_text(text := "Nimi;Hind;Kliendihind\nTool;5,50;4,90\n")
    shopsift("import", "vana.csv", "--shop", "Minu", "--column", "price=Kliendihind")
    path = uploaded(client, uus=text).location.removeprefix("/api")
    page = submitted(client, path, {"0.shop": "Minu"}, "/import")
    assert ("look at them again" in page.text, site.jobs.recent()) == (True, [])


def test_the_form_changes_only_what_the_user_changed(site, client):
    added = uploaded(client, hinnad=LIST, teine="name,price\nKann,3\n")
    path = added.location.removeprefix("/api")
    submitted(client, path, {"0.shop": "Minu", "0.overrides_shop": "on"})
    first, second = site.uploads.get(added.json["id"]).parts
    assert (first.columns, second.columns, second.shop) == ({}, {}, None)
    assert seen(client.get(added.location), "shop") == [("Minu",), ("Minu",)]
    submitted(client, path, {"0.column.price": "Kliendihind"})
    columns = client.get(added.location).json["parts"][0]["preview"]["columns"]
    assert columns == {"name": "Nimi", "price": "Kliendihind", "shop": "Pood"}


@pytest.mark.parametrize(
    ("text", "changes", "cause"),
    [
        (LIST, {"0.currency": "raha"}, "no code such as EUR"),
        (LIST, {"0.date": "2999-01-01"}, "in the future"),
        (LIST, {"0.column.name": ""}, "choose one in the preview"),
        ("Nimi;Kogus\nTool;5\n", {}, "no column is surely the price"),
        ("", {}, "it is empty"),
    ],
)
def test_a_file_that_cannot_be_imported_stays_in_its_preview(site, client, text, changes, cause):
    path = uploaded(client, hinnad=text).location.removeprefix("/api")
    page = submitted(client, path, changes, "/import")
    assert (page.request.path, cause in page.text, "--" in page.text) == (path, True, False)
    assert ("The first rows" in page.text, site.jobs.recent()) == (bool(text), [])


def test_a_file_that_is_named_by_a_date_asks_for_its_shop(client):
    added = uploaded(client, **{"2026-01-05": "name,price\nKann,3\n"})
    assert "say whose offers" in client.post(f"{added.location}/import").json["error"]


@pytest.mark.parametrize(
    "part",
    [{"files": ["../x"]}, {"shop": 1}, {"columns": {"x": "Hind"}}, {"columns": {"sku": 1}}, "x"],
)
def test_the_api_refuses_bad_choices(client, part):
    added = uploaded(client, hinnad=LIST)
    assert client.post(added.location, json={"parts": [part]}).status_code == 400
    assert client.get(added.location).json["parts"] == added.json["parts"]


def test_abandoned_and_discarded_uploads_are_deleted(site, client):
    old, discarded, fresh = (uploaded(client, hinnad=LIST) for _ in range(3))
    yesterday = time.time() - timedelta(hours=25).total_seconds()
    os.utime(site.uploads.get(old.json["id"]).folder, (yesterday, yesterday))
    assert client.post(f"{discarded.location}/discard").status_code == 204
    site.do_chores(now())
    assert [path.name for path in (site.store.server / "uploads").iterdir()] == [fresh.json["id"]]
    assert client.get(old.location).status_code == client.get("/uploads/..").status_code == 404
