"""What programs may rely on. A line of the list may be added, and never taken away."""

import inspect
import json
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

ANSWERS = (
    "/ /products /pages /products/ID /products/ID/prices /shops /shops/NAME /review /decisions"
)


def python_names():
    for name in shopsift.__all__:
        value = getattr(shopsift, name)
        assert value.__name__ == name
        if inspect.isclass(value):
            yield from (f"python {name}.{each}" for each in vars(value) if each[0] != "_")
            yield f"python {name}"
        else:
            yield f"python {name}({', '.join(inspect.signature(value).parameters)})"


def command_names(command, path):
    for parameter in command.params:
        names = parameter.opts if isinstance(parameter, click.Option) else ["ARGUMENT"]
        choices = [f"={each}" for each in getattr(parameter.type, "choices", ())] or [""]
        yield from (f"{path} {name}{choice}" for name in names for choice in choices)
    for name, each in getattr(command, "commands", {}).items():
        yield from command_names(each, f"{path} {name}")


def json_names(path, value):
    if isinstance(value, list):
        for each in value:
            yield from json_names(path, each)
    elif isinstance(value, dict):
        for name, each in value.items():
            if name.isidentifier():  # Other keys are data, such as days.
                yield f"json {path}.{name}"
                yield from json_names(f"{path}.{name}", each)


def printed_names(product):
    """Of the commands whose JSON has no schema."""
    views = ("cheapest", "changes", "spells", "frequency", "sizes", "sync", "index")
    for words in (*(f"prices {view}" for view in views), "prices cheapest --by shop", "check"):
        lines = command(*words.split(), "--json").stdout.splitlines()
        yield from json_names(words, list(map(json.loads, lines)))
    for words in (("explain", product["product_id"]), ("search", product["name"]), ("rules",)):
        lines = command(*words, "--json").stdout.splitlines()
        yield from json_names(words[0], list(map(json.loads, lines)))


def served_names(store, product):
    with Site(store) as site:
        app = make_app(site)
        for rule in app.url_map.iter_rules():
            if rule.rule.startswith("/api"):
                yield from (f"route {verb} {rule}" for verb in rule.methods & {"GET", "POST"})
        client = app.test_client()
        shop = rows("pages")[0]["shop"]
        left, right = [each for each in rows("offers") if each["shop"] == shop][:2]
        values = {"ID": product["product_id"], "NAME": shop}
        arguments = {"q": left["name"], "left_id": left["offer_id"], "right_id": right["offer_id"]}
        for path in ANSWERS.split():
            address = "/".join(values.get(part, part) for part in path.split("/"))
            answer = client.get(f"/api{address}", query_string=arguments)
            assert answer.status_code == 200, answer.json
            yield from json_names(f"/api{path}", answer.json)


def public_names(store):
    unpack(1)
    product = max(rows("products"), key=lambda each: (each["shop_count"], each["name"]))
    yield from printed_names(product)
    yield from served_names(store, product)
    yield from (f"verdict {name}" for name in as_row(Verdict(shop="")) if name != "guessed_in_vain")
    yield from python_names()
    yield from command_names(command_line, "shopsift")
    yield from (f"setting {name}" for name in OWN_SETTINGS)
    yield from (f"meta shopsift_page.{name}" for name in Fingerprints._fields)
    schemas = tables.SCHEMAS | {"decisions": DECISIONS, "match": MATCHED, "link": LINKED}
    yield from (f"field {table}.{name}" for table in schemas for name in schemas[table].names)


def test_the_public_names_are_those_listed(store):
    listed = Path(__file__).with_name("public_names.txt").read_text(encoding="utf-8").splitlines()
    assert sorted(set(public_names(store))) == listed
