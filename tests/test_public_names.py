"""`public_names.txt` pins the names that the product has and the user docs show.

Each function below yields the product's names of one kind, and with each whether the docs show it.
"""

import inspect
import json
import re
from functools import cache
from pathlib import Path

import click

import shopsift
from shopsift.catalogue import tables
from shopsift.cli import shopsift as command_line
from shopsift.crawler.settings import OWN_SETTINGS
from shopsift.records import Fingerprints, Verdict, as_row
from shopsift.spark_batch.table_job import MATCHED
from shopsift.store.schemas import DECISIONS, LINKED
from shopsift.web.app import make_app
from shopsift.web.site import Site
from tests.store.formats.make import unpack
from tests.support import rows
from tests.support import shopsift as command
from tests.test_docs import PAGES

NOT_USER_DOCS = ("CHANGELOG", "architecture", "benchmarks", "development")
PRICE_VIEWS = ("cheapest", "changes", "spells", "frequency", "sizes", "sync", "index")
# These are the routes whose answers are read, each with the pages that describe its fields.
ANSWERS = {
    "/": "api",
    "/products": "api search",
    "/pages": "api search",
    "/products/ID": "api search",
    "/products/ID/prices": "api",
    "/shops": "api crawling",
    "/shops/NAME": "api crawling",
    "/review": "api",
    "/decisions": "api commands",
}


@cache
def code_words(pages):
    """Return the words in the inline code and the `sh` and `python` blocks of the named pages."""
    chosen = [page for page in PAGES if page.stem in pages.split()]
    text = "\n".join(page.read_text(encoding="utf-8") for page in chosen)
    text = re.sub(r"```(?!sh\n|python\n)\w+\n.*?```", "", text, flags=re.S)
    code = re.sub(r" # .*", "", " \n".join(re.findall(r"`+([^`]+)`+", text)))
    return set(re.findall(r"/api/[\w/.]*|[\w-]+", code))


def shown(pages, *words):
    return code_words(pages).issuperset(words)


def python_names():
    for name in shopsift.__all__:
        value = getattr(shopsift, name)
        pages = "duplicate-pages" if name == "Signature" else "python"
        if inspect.isclass(value):
            yield f"python {name}", shown(pages, name)
            for member in vars(value):
                yield f"python {name}.{member}", shown(pages, member)
        else:
            parameters = inspect.signature(value).parameters
            yield f"python {name}({', '.join(parameters)})", shown(pages, name, *parameters)


def command_names(command, path):
    pages = " ".join(page.stem for page in PAGES if page.stem not in NOT_USER_DOCS)
    yield " ".join(path), shown(pages, *path)
    for parameter in command.params:
        options = [[name] for name in parameter.opts if isinstance(parameter, click.Option)]
        choices = [[each] for each in getattr(parameter.type, "choices", ()) if each[0].isalpha()]
        for words in (*options, *(option + each for option in options or [[]] for each in choices)):
            yield " ".join(path + words), shown(pages, *path, *words)
    for name, each in getattr(command, "commands", {}).items():
        yield from command_names(each, [*path, name])


def json_names(source, value, pages, path=()):
    if isinstance(value, list):
        for each in value:
            yield from json_names(source, each, pages, path)
    elif isinstance(value, dict):
        for name, each in value.items():
            yield f"json {source}: {'.'.join((*path, name))}", shown(pages, *path, name)
            yield from json_names(source, each, pages, (*path, name))


def printed_names(product):
    def printed(*words):
        return list(map(json.loads, command(*words, "--json").stdout.splitlines()))

    for view in (*PRICE_VIEWS, "cheapest --by shop"):
        yield from json_names(f"prices {view}", printed("prices", *view.split()), "prices")
    yield from json_names("search", printed("search", product["name"]), "search")
    yield from json_names("explain", printed("explain", product["product_id"]), "matching")
    yield from json_names("rules", printed("rules"), "api")
    (check,) = printed("check")
    # The docs show each kind's fields, but not the names of the kinds.
    yield from json_names("check", check | {"kinds": list(check["kinds"].values())}, "store")


def served_names(store, product):
    with Site(store) as site:
        app = make_app(site)
        for rule in app.url_map.iter_rules():
            route = rule.rule.replace("<ending>", "csv").replace("<shop:name>", "NAME")
            route = re.sub(r"<\w+>", "ID", route)
            for verb in rule.methods & {"GET", "POST"}:
                yield f"route {verb} {route}", shown("api", route)
        client = app.test_client()
        shop = rows("pages")[0]["shop"]
        left, right = [each for each in rows("offers") if each["shop"] == shop][:2]
        values = {"ID": product["product_id"], "NAME": shop}
        arguments = {"q": left["name"], "left_id": left["offer_id"], "right_id": right["offer_id"]}
        for path, pages in ANSWERS.items():
            url = "/".join(values.get(part, part) for part in path.split("/"))
            answer = client.get(f"/api{url}", query_string=arguments)
            assert answer.status_code == 200, answer.json
            yield from json_names(f"/api{path}", answer.json, pages)


def declared_names():
    exported = tables.SCHEMAS | {"decisions": DECISIONS}
    for prefix, names, page in (
        ("setting ", OWN_SETTINGS, "settings"),
        ("meta shopsift_page.", Fingerprints._fields, "addon"),
        ("verdict ", as_row(Verdict(shop="")), "crawling"),
        ("field match.", MATCHED.names, "files"),
        ("field link.", LINKED.names, "link"),
        ("field match_offers.", shopsift.match_offers([{"name": "Kann"}])[0], "python"),
        *((f"field {table}.", schema.names, "commands") for table, schema in exported.items()),
    ):
        yield from ((prefix + name, shown(page, name)) for name in names)


def product_names(store):
    unpack(1)
    product = max(rows("products"), key=lambda each: (each["shop_count"], each["name"]))
    yield from printed_names(product)
    yield from served_names(store, product)
    yield from python_names()
    yield from command_names(command_line, ["shopsift"])
    yield from declared_names()


def test_the_pinned_names_are_those_that_the_product_has_and_the_docs_show(store):
    listed = Path(__file__).with_name("public_names.txt").read_text(encoding="utf-8")
    pinned, names = set(listed.splitlines()), dict(product_names(store))
    documented = {name for name, is_shown in names.items() if is_shown}
    assert pinned - names.keys() == set(), "the product has lost these names"
    assert pinned - documented == set(), "the docs no longer show these names"
    assert documented - pinned == set(), "add these names to public_names.txt"
