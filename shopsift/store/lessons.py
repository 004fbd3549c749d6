"""Each shop's URL rules and barren patterns, and the user's word on the rules.

The user's word has a file of its own, so that a crawl which ends later cannot undo it.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from shopsift.dedup.urls.guide import Lessons
from shopsift.dedup.urls.rule import Choice, Rule, in_order
from shopsift.errors import StoreError
from shopsift.records import as_row, now
from shopsift.store.files import read_json, write_json, writing_to
from shopsift.store.folder import Store, file_name

# A price that changed between two fetches looks like a counter-example too, so none is for ever.
_WITHDRAWN_FOR = timedelta(days=90)


def read_lessons(store: Store, shop: str) -> Lessons:
    learned, chosen = _read(_learned(store, shop)), _read(_chosen(store, shop))
    oldest = (now() - _WITHDRAWN_FOR).date().isoformat()
    rules = {r.id: r for r in learned.rules if r.withdrawn_on is None or r.withdrawn_on >= oldest}
    for rule in chosen.rules:
        rules[rule.id] = replace(rules.get(rule.id, rule), choice=rule.choice)
    return Lessons(in_order(rules.values()), learned.barren)


def write_lessons(store: Store, shop: str, lessons: Lessons) -> None:
    kept = (r for r in lessons.rules if r.is_proved or r.counter_example or r.listed_pairs)
    rules = [replace(rule, choice=None) for rule in kept]
    if rules or lessons.barren or _learned(store, shop).exists():
        _write(_learned(store, shop), shop, Lessons(rules, lessons.barren))


def choose(store: Store, rule: Rule, choice: Choice | None) -> None:
    path = _chosen(store, rule.shop)
    others = [each for each in _read(path).rules if each.id != rule.id]
    _write(path, rule.shop, Lessons(others + [replace(rule, choice=choice)] * bool(choice)))


def shops_with_lessons(store: Store) -> Iterator[str]:
    paths = sorted(store.rules.glob("*/*.json"))
    return iter(dict.fromkeys(read_json(path, "shop")["shop"] for path in paths))


def _learned(store: Store, shop: str) -> Path:
    return store.rules / file_name(shop) / "learned.json"


def _chosen(store: Store, shop: str) -> Path:
    return store.rules / file_name(shop) / "chosen.json"


def _read(path: Path) -> Lessons:
    if not path.exists():
        return Lessons()
    content = read_json(path, "rules", "barren")
    try:
        return Lessons(list(map(Rule.from_row, content["rules"])), dict(content["barren"]))
    except (TypeError, ValueError, KeyError) as error:
        raise StoreError(f"{path} is damaged: delete it, and the rules are learned anew") from error


def _write(path: Path, shop: str, lessons: Lessons) -> None:
    content: dict[str, Any] = {"shop": shop, "rules": list(map(as_row, lessons.rules))}
    with writing_to(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, content | {"barren": lessons.barren})
