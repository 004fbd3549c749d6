"""The JSON API, and the guards that need no browser."""

import html
import io
import socket
import threading
import time
from dataclasses import replace
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

from shopsift.ingest.recorder import record
from shopsift.records import Verdict
from shopsift.search.index_file import Index
from shopsift.store.folder import new_id
from shopsift.store.journal.journal import Journal
from shopsift.store.review_decisions import DecisionLog
from shopsift.store.runs import latest_run
from shopsift.store.verdicts import write_verdict
from shopsift.web import template_filters
from shopsift.web.app import make_app
from shopsift.web.site import Site
from tests.support import chain_of_products, dedup, offer, record_night, rows, shopsift

TOKEN = "a-long-enough-token"
EMPTY_PAGES = {
    "/search": "The catalogue is empty",
    "/products?q=a": "The catalogue is empty",
    "/pages": "No pages yet",
    "/pages?q=a": "No pages yet",
    "/shops": "No shops yet",
    "/review": "Nothing to review",
    "/jobs": "Add to the catalogue",
}


def ended(client, started):
    """Wait for the job that the response has started, and return it as the API gives it."""
    assert started.status_code == 202, started.json
    client.application.extensions["shopsift"].jobs.wait(200)
    return client.get(started.location).json


@pytest.mark.parametrize(("path", "heading"), EMPTY_PAGES.items())
def test_an_empty_store_has_every_page(client, path, heading):
    page = client.get(path)
    assert (page.status_code, heading in page.text) == (200, True)
    assert client.get(f"/api{path}").json["up_to_date"]


def test_a_product_and_its_prices(stocked, client):
    (found,) = client.get("/api/products?q=aurik&in_stock=1&max_price=30").json["results"]
    cheapest = found["offers"][0]["offer_id"]
    product = client.get(f"/api/products/{cheapest}").json
    assert (product["product_id"], product["min_price"]) == (found["product_id"], "22.50")
    assert client.get(f"/products/{cheapest}").location == f"/products/{found['product_id']}"
    history = client.get(f"/api/products/{cheapest}/prices").json["offers"]
    assert [[*each["prices"].values()] for each in history] == [["22.50"], ["24.90"]]


def test_results_and_the_catalogue_download_in_every_format(stocked, client):
    for ending in ("csv", "tsv", "xlsx", "json", "jsonl", "parquet"):
        for name in ("products", "pages", "catalogue"):
            file = client.get(f"/api/{name}.{ending}?q=aurik")
            assert file.headers["Content-Disposition"] == f"attachment; filename={name}.{ending}"
            if ending == "xlsx":
                text = str(list(openpyxl.load_workbook(io.BytesIO(file.data)).active.values))
            elif ending == "parquet":
                text = str(pq.read_table(io.BytesIO(file.data)).to_pylist())
            else:
                text = file.text
            # The catalogue ignores the query.
            assert ("Aurik" in text, "Taru" in text) == (True, name == "catalogue")


def test_a_shop_that_gave_nothing_is_listed(store, client):
    write_verdict(store, new_id(), Verdict(shop="maas.ee", problem="unreachable <b>"))
    (shop,) = client.get("/api/shops").json["shops"]
    assert (shop["offers"], shop["last_crawl"]["problem"]) == (0, "unreachable <b>")
    assert "nreachable &lt;b&gt;" in client.get("/shops/maas.ee").text


def test_an_answer_leaves_the_questions(stocked, client):
    first, *others = client.get("/api/review").json["pairs"]
    ids = {side: first[side] for side in ("left_id", "right_id")}
    assert client.post("/api/decisions", json=ids | {"answer": "same"}).status_code == 201
    review = client.get("/api/review").json
    assert (review["pairs"], review["waiting"]) == (others, 1)
    assert [each["label"] for each in client.get("/api/decisions").json["decisions"]] == [1]


def test_an_overruled_answer_is_shown(store, client):
    a, b, c = record_night(
        store, *(offer(f"Galaxy S21{e}", shop=f"{len(e)}.ee") for e in ("", "+", " FE"))
    )
    for pair in ((a, b, True), (b, c, True), (a, c, False)):
        DecisionLog(store).add(*pair)
    dedup(store)
    (pair,) = client.get("/api/review").json["overruled"]
    assert b in pair
    page = client.get(f"/review?left_id={a}&right_id={b}").text
    assert ("could not be obeyed" in page, "<mark>S21+</mark>" in page) == (True, True)


@pytest.mark.parametrize(
    ("request_", "body", "status", "cause"),
    [
        ("GET /products?min_price=1e9", None, 400, "not a price"),
        ("GET /products?min_price=1,299", None, 400, "two ways"),
        ("GET /products?currency=xyz", None, 400, "no prices in xyz"),
        ("GET /products?limit=5000", None, 400, "limit must be"),
        ("GET /products?offset=-1", None, 400, "offset must be"),
        ("GET /products?sort=name", None, 400, "sort must be"),
        ("GET /pages?shop=x", None, 400, "no pages of the shop x"),
        ("GET /products/x", None, 404, "no product"),
        ("GET /products.exe", None, 404, ".csv"),
        ("GET /catalogue.csv", None, 404, "no catalogue yet"),
        ("GET /shops/..%2F..", None, 404, "no shop"),
        ("POST /decisions", {"left_id": "a", "right_id": "b", "answer": "same"}, 404, "no offer a"),
        ("POST /decisions", {"answer": {}}, 400, "must be text"),
        ("POST /decisions", [], 400, "not a JSON object"),
        ("POST /jobs/crawl", {"urls": ["--debug"]}, 400, "not a shop's address"),
        ("POST /jobs/crawl", {"urls": "x" * 2_000_000}, 413, "limit is 1 MB"),
        ("POST /jobs/import", {}, 400, "choose a file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_name_their_cause(client, request_, body, status, cause):
    method, path = request_.split()
    answer = client.open(f"/api{path}", method=method, json=body)
    assert (answer.status_code, cause in answer.json["error"]) == (status, True), answer.json
    page = client.open(path, method=method, json=body)
    assert (page.status_code, cause in html.unescape(page.text)) == (status, True)


def test_the_old_index_answers_while_a_new_one_is_made(store, client, monkeypatch):
    monkeypatch.setattr("shopsift.web.live_index._WAIT_SECONDS", 0)
    refresh, may_go = Index.refresh, threading.Semaphore(0)
    monkeypatch.setattr(Index, "refresh", lambda index: may_go.acquire() and refresh(index))

    def total_once_made():
        may_go.release()
        while not (answer := client.get("/api/products").json).get("up_to_date"):
            time.sleep(0.02)
        return answer["total"]

    assert client.get("/products").status_code == 503
    assert total_once_made() == 0
    record_night(store, offer("Kann"))
    client.application.extensions["shopsift"].products.expire()
    assert "newer data" in client.get("/products").text
    assert total_once_made() == 1


def test_an_upload_keeps_to_its_folder_and_dedup_to_its_options(stocked, client):
    shopsift("dedup", "--window", "7", "--extra-pass", "ppjoin")
    before = latest_run(stocked)
    files = [(io.BytesIO(b"name,price\nTool,5\n"), "../../--help.csv")]
    job = ended(client, client.post("/api/jobs/import", data={"files": files, "shop": "--x"}))
    assert (job["state"], "--help.csv: 1 offer of 1 shop" in job["lines"]) == ("done", True)
    assert latest_run(stocked) != before
    assert latest_run(stocked).manifest()["options"] == before.manifest()["options"]
    assert client.get("/api/products?shop=--x").json["total"] == 1

    files = [(io.BytesIO(), "a.xlsx"), (io.BytesIO(b"name,price\nLaud,7\n"), "b.csv")]
    job = ended(client, client.post("/api/jobs/import", data={"files": files}))
    assert (job["state"], "a.xlsx" in job["lines"][0]) == ("failed", True)
    assert "Laud" in client.get("/api/catalogue.csv").text


def test_a_crawl_shows_progress_runs_alone_and_can_be_stopped(serve, client):
    started = client.post("/api/jobs/crawl", json={"urls": [serve(chain_of_products(2000)).url]})
    while "offers" not in (job := client.get(started.location).json)["status"]:
        assert job["state"] == "running", job
        time.sleep(0.1)
    assert client.post("/api/jobs/dedup").status_code == 409
    assert ended(client, client.post(f"{started.location}/stop"))["state"] == "stopped"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "[::1]:8765"}, 204),
        ({"Host": "127.0.0.1.pood.ee"}, 403),
        ({"Origin": "http://localhost"}, 204),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:81"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused(store, client, headers, status):
    click = {"kind": "pages", "q": "a", "target": "b"}
    assert client.post("/clicks", data=click, headers=headers).status_code == status
    assert (store.indexes / "log.sqlite").exists() == (status == 204)


def test_a_token_guards_every_route(store):
    app = make_app(Site(store), TOKEN)
    client = app.test_client()
    for rule in app.url_map.iter_rules():
        if rule.endpoint != "static":
            path = app.url_map.bind("").build(rule.endpoint, dict.fromkeys(rule.arguments, "x"))
            method = "POST" if "POST" in rule.methods else "GET"
            wrong = {"Authorization": "Bearer ö"}
            assert client.open(path, method=method, headers=wrong).status_code == 401, path
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "hinnad.example"}
    assert client.get("/api/shops", headers=headers).status_code == 200
    for wanted, then in (("/shops", "/shops"), ("//pood.ee", "/"), ("/\\pood.ee", "/")):
        assert client.post("/sign-in", data={"token": TOKEN, "wanted": wanted}).location == then
    assert client.get("/shops").status_code == 200


def test_the_command_refuses_what_it_cannot_serve():
    assert "needs a token" in shopsift("serve", "--host", "0.0.0.0", expect=2).stderr
    Path("token").write_text("short\n")
    assert "at least 16" in shopsift("serve", "--token-file", "token", expect=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = shopsift("serve", "--port", taken.getsockname()[1], expect=1)
    assert done.stderr.startswith("Error: cannot listen on 127.0.0.1")


def test_a_javascript_url_is_never_linked(store, client):
    journal = Journal(store, "pood.ee", store.journals)
    script = "javascript:alert(1)//https://pood.ee/"
    record(journal, [replace(offer("Kann", image_url=script), url=None)], None, key="kann")
    journal.discard()
    page = client.get(f"/products/{rows('offers')[0]['offer_id']}")
    assert (page.status_code, "javascript:" in page.text) == (200, False)
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]
    assert template_filters.link(script) is template_filters.link(f" {script}") is None


@pytest.mark.parametrize(
    "host", ["10.0.0.1", "localhost:8765", "[::1]", "0x7f.1", "router", "a.ee\\@10.0.0.1"]
)
def test_a_private_host_serves_pictures_only_for_its_own_shop(host):
    assert template_filters.image(f"http://{host}/a.png", "pood.ee") is None
    assert template_filters.image("http://10.0.0.1/a.png", "10.0.0.1")
    assert template_filters.image("https://cdn.example.com/a.png", "pood.ee")


def test_a_deeply_nested_body_is_a_bad_request(client):
    answer = client.post("/api/jobs/crawl", data="[" * 500_000, content_type="application/json")
    assert (answer.status_code, answer.json["error"]) == (
        400,
        "the request's body is not a JSON object",
    )
