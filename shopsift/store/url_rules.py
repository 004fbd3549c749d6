"""Each shop's learned URL rules and traps, their checks, and the user's pins and bans.

The user's choices have a file of their own, so that a crawl which ends later cannot undo them.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.dedup.urls.dust.rule import Choice, UrlRule, in_order
from shopsift.dedup.urls.link_checks import LinkCheck
from shopsift.dedup.urls.policy import LearnedRules
from shopsift.dedup.urls.traps.detector import LearnedTrap, Trap
from shopsift.errors import StoreError
from shopsift.records import as_row, now
from shopsift.store import templates
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import (
    PARQUET,
    StorePath,
    listing,
    read_json,
    replacing,
    write_json,
    writing_to,
)
from shopsift.store.parquet import read_batches
from shopsift.store.schemas import LINK_CHECKS

# A withdrawal expires, since a price that changed between two fetches looks like a counter-example.
_WITHDRAWN_FOR = timedelta(days=90)
_BATCH_ROWS = 10_000


def read_learned_rules(store: Store, shop: str) -> LearnedRules:
    """Return a shop's rules and traps with the user's choices applied.

    A withdrawn rule is left out after 90 days, so that it can be learned again.
    """
    learned, chosen = read_file(_learned(store, shop)), read_file(_chosen(store, shop))
    oldest = (now() - _WITHDRAWN_FOR).date().isoformat()
    rules = {r.id: r for r in learned.rules if r.withdrawn_on is None or r.withdrawn_on >= oldest}
    for rule in chosen.rules:
        rules[rule.id] = replace(rules.get(rule.id, rule), choice=rule.choice)
    for name in chosen.traps:
        learned.traps.setdefault(name, LearnedTrap()).is_banned = True
    return LearnedRules(in_order(rules.values()), learned.traps)


def write_learned_rules(store: Store, shop: str, learned_rules: LearnedRules) -> None:
    """Save what a crawl has learned about a shop, without the user's choices."""
    # An unproved rule is worth keeping only if it would merge products or was mined from a list.
    kept = (r for r in learned_rules.rules if r.is_proved or r.merged_products or r.listed_pairs)
    rules = [replace(rule, choice=None) for rule in kept]
    traps = {name: replace(each, is_banned=False) for name, each in learned_rules.traps.items()}
    if rules or traps or _learned(store, shop).exists():
        _write(_learned(store, shop), shop, LearnedRules(rules, traps))


def read_link_checks(store: Store, shop: str) -> Iterator[tuple[str, LinkCheck]]:
    """Yield a shop's schedule of checks. A damaged file only makes its links be checked anew."""
    if (path := _checks(store, shop)).exists():
        with suppress(StoreError):
            for batch in read_batches(path, columns=LINK_CHECKS.names):
                for digest, *check in zip(*batch.to_pydict().values(), strict=True):
                    yield digest, LinkCheck(*check)


def write_link_checks(store: Store, shop: str, checks: Iterable[tuple[str, LinkCheck]]) -> None:
    path, rows = _checks(store, shop), ((digest, *check) for digest, check in checks)
    with writing_to(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, pq.ParquetWriter(draft, LINK_CHECKS, **PARQUET) as writer:
            while batch := list(islice(rows, _BATCH_ROWS)):
                writer.write_batch(pa.record_batch(list(zip(*batch, strict=True)), LINK_CHECKS))


def choose(store: Store, rule: UrlRule, choice: Choice | None) -> None:
    """Pin or ban a rule. A `choice` of None clears the user's earlier choice."""
    chosen = read_file(path := _chosen(store, rule.shop))
    chosen.rules = [each for each in chosen.rules if each.id != rule.id]
    chosen.rules += [replace(rule, choice=choice)] * bool(choice)
    _write(path, rule.shop, chosen)


def ban_trap(store: Store, shop: str, name: str, *, is_banned: bool) -> None:
    """Ban a learned trap, so that its URLs are not skipped, or lift that ban."""
    chosen = read_file(path := _chosen(store, shop))
    chosen.traps.pop(name, None)
    chosen.traps |= {name: LearnedTrap(is_banned=True)} if is_banned else {}
    _write(path, shop, chosen)


def shops_with_learned_rules(store: Store) -> Iterator[str]:
    paths = (path for path in listing(store.rules, "*/*.json") if path.name != templates.FILE_NAME)
    return iter(dict.fromkeys(read_json(path, "shop")["shop"] for path in paths))


def _learned(store: Store, shop: str) -> StorePath:
    return store.rules / file_name(shop) / "learned.json"


def _checks(store: Store, shop: str) -> StorePath:
    return store.rules / file_name(shop) / "checks.parquet"


def _chosen(store: Store, shop: str) -> StorePath:
    return store.rules / file_name(shop) / "chosen.json"


def read_file(path: StorePath) -> LearnedRules:
    """Return the rules and traps in one file. A missing file has none."""
    if not path.exists():
        return LearnedRules()
    content = read_json(path, "rules", "traps")
    try:
        traps = {Trap.named(n).name: LearnedTrap(**row) for n, row in content["traps"].items()}
        return LearnedRules(list(map(UrlRule.from_row, content["rules"])), traps)
    except (AttributeError, TypeError, ValueError, KeyError) as error:
        raise StoreError(f"{path} is damaged: delete it, and the rules are learned anew") from error


def _write(path: StorePath, shop: str, learned_rules: LearnedRules) -> None:
    content: dict[str, Any] = {"shop": shop, "rules": list(map(as_row, learned_rules.rules))}
    with writing_to(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(
            path, content | {"traps": {n: as_row(each) for n, each in learned_rules.traps.items()}}
        )
