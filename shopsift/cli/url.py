"""The `shopsift url` command, which prints URLs' canonical keys."""

import sys
from collections import defaultdict
from pathlib import Path

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import store_option
from shopsift.errors import AddressError
from shopsift.store.folder import DEFAULT_STORE, Store
from shopsift.text import printable


@click.command(cls=Command)
@click.argument("urls", metavar="[URL...]", nargs=-1)
@click.option(
    "--explain", is_flag=True, help="Also say what the last crawl did with each URL, and why."
)
@store_option()
def url(urls: tuple[str, ...], explain: bool, store: str) -> None:
    """Print each URL's canonical key. Without arguments, read them from stdin.

    A line that is no URL gives an empty line, so that the output lines up with the input.
    """
    from shopsift.dedup.urls.canonical import canonical_key

    failed, keys = False, []
    for number, line in enumerate(urls or sys.stdin, start=1):
        text, key = line.lstrip("\ufeff").strip(), ""
        try:
            key = text and canonical_key(text)
        except AddressError as error:
            say(f"Error: {'argument' if urls else 'line'} {number}: {error}")
            failed = True
        if not explain:
            print(key)
        elif key:
            keys.append(key)
    if keys:
        _explain(
            keys, None if store == DEFAULT_STORE and not Path(store).exists() else Store(store)
        )
    if failed:
        raise click.exceptions.Exit(1)


def _explain(keys: list[str], store: Store | None) -> None:
    """Print each key with what the last crawl did with it. There may be no store."""
    from shopsift.dedup.urls.canonical import shop_of
    from shopsift.reports.url_rules import explain
    from shopsift.store.crawl_log import read_outcomes
    from shopsift.store.url_rules import read_learned_rules

    by_shop, reasons = defaultdict(list), dict[str, list[str]]()
    for key in keys:
        by_shop[shop_of(key)].append(key)
    for shop, shop_keys in by_shop.items():
        outcomes = store and read_outcomes(store, shop, shop_keys)
        learned_rules = store and read_learned_rules(store, shop)
        known = (
            learned_rules
            if learned_rules and (outcomes is not None or learned_rules.rules)
            else None
        )
        reasons |= {key: list(explain(key, (outcomes or {}).get(key), known)) for key in shop_keys}
    for key in keys:
        print(key, *(f"  {printable(line)}" for line in reasons[key]), sep="\n")
