"""The `shopsift explain` command, which shows why a product's offers were matched."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.options import store_option
from shopsift.store.folder import Store
from shopsift.text import plural, printable

_RELATED = {"possible_matches": "possibly the same as", "other_packs": "another pack of"}


@click.command(cls=Command)
@click.argument("wanted", metavar="ID|URL...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, one for each offer.")
@store_option()
def explain(wanted: tuple[str, ...], as_json: bool, store: str) -> None:
    """Show why a product's offers were matched, and which others nearly were.

    Name the product by its id, or by the id or URL of one of its offers.
    """
    opened = Store(store)

    from shopsift.reports.match_explanations import explanations

    rows = explanations(opened, wanted)
    if as_json:
        for row in rows:
            print(json.dumps(row, ensure_ascii=False))
        return
    for product, offers in groupby(rows, itemgetter("product_id")):
        for line in _product_lines(product, list(offers), opened):
            print(printable(line))


def _product_lines(product: str, offers: list[dict[str, Any]], store: Store) -> Iterator[str]:
    from shopsift.store.offer_states import in_words

    yield f"{product}: {plural(len(offers), 'offer')}"
    numbers = {offer["offer_id"]: number for number, offer in enumerate(offers, start=1)}
    related = {each["product_id"] for offer in offers for name in _RELATED for each in offer[name]}
    for number, offer in enumerate(offers, start=1):
        yield f"{number:3}  {_describe_offer(offer)}"
        day = store.calendar.day_of(datetime.fromisoformat(offer["last_seen"]))
        if state := offer["state"] and in_words(offer["state"], day):
            yield f"       {state}"
        if offer["is_retired"]:
            yield "       retired: it is here by an earlier match, or by its barcode"
        if other := numbers.get(offer["matched_to"]):
            yield f"       matched to {other} ({offer['confidence']:.0%}): {offer['reasons']}"
        for name, words in _RELATED.items():
            for each in offer[name]:
                yield f"       {words} {_describe_offer(each)}"
                yield f"         ({each['confidence']:.0%}): {each['reason']}"
        if (rival := offer["rival"]) and rival["product_id"] not in related:
            yield f"       not to {_describe_offer(rival)}"
            yield f"         ({rival['confidence']:.0%}): {rival['refusal']}"


def _describe_offer(offer: dict[str, Any]) -> str:
    price = f", {offer['price']} {offer['currency'] or ''}".rstrip() if offer["price"] else ""
    return f"{offer['shop']}: {offer['name']}{price} [{offer['offer_id']}]"
