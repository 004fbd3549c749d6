"""The rules that a list of addresses suggests, with no page to prove them.

DustBuster's first phase: addresses that differ in one place fall into a bucket, and an edit is
likely if it explains many small buckets. A large bucket is a list of different pages.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.dust.edits import Action, Edit, edits_between
from shopsift.dedup.urls.dust.learner import LEAST_SUPPORT
from shopsift.dedup.urls.dust.rule import UrlRule, reduced
from shopsift.dedup.urls.patterns import name_of, selects_pages, site_of, url_parts

_SMALL_BUCKET = 8
_ENDING = re.compile(r"(?:/index)?\.(?:html?|php|aspx?)$|/$")


def candidate_rules(keys: Iterable[str]) -> list[UrlRule]:
    buckets: dict[tuple[object, ...], list[str]] = defaultdict(list)
    listed = sorted(set(keys), key=lambda key: (len(key), key))
    for key in listed:
        for bucket in _buckets_of(key):
            buckets[bucket].append(key)
    pairs: dict[tuple[str, Edit], dict[str, list[str]]] = defaultdict(dict)
    for first, *others in (each for each in buckets.values() if 1 < len(each) <= _SMALL_BUCKET):
        for other in others:
            for edits in edits_between(url_parts(first), url_parts(other), of_products=True):
                rule = UrlRule(shop_of(other), True, "", edits[0])
                if len(forms := {reduced(key, [rule])[0] for key in (first, other)}) == 1:
                    pairs[rule.shop, rule.edit].setdefault(forms.pop(), [first, other])
    rules: list[UrlRule] = []
    for (shop, edit), by_form in sorted(pairs.items(), key=lambda each: -len(each[1])):
        # What a likelier rule explains is no support for this one.
        own = [p for p in by_form.values() if len({reduced(key, rules)[0] for key in p}) > 1]
        rule = UrlRule(shop, True, "", edit, examples=own[:3], listed_pairs=len(own))
        if len(own) >= LEAST_SUPPORT and _is_plausible(rule, listed):
            rules.append(rule)
    return rules


def _is_plausible(rule: UrlRule, keys: list[str]) -> bool:
    """A product's number, a filter and a page number all look like noise in a few buckets."""
    if rule.edit.action == Action.SEGMENT or selects_pages(rule.edit.subject):
        return False
    sizes = Counter(form for form, lost in (reduced(key, [rule]) for key in keys) if lost).values()
    return 3 * sum(size for size in sizes if size > _SMALL_BUCKET) < sum(sizes)


def _buckets_of(key: str) -> Iterator[tuple[object, ...]]:
    _, path, parameters = url_parts(key)
    site = site_of(key)
    yield site, _ENDING.sub("", path).rpartition("/")[2], parameters
    # With every parameter too, so that an address meets its longer forms.
    for name in {None, *map(name_of, parameters)}:
        yield shop_of(key), path, tuple(each for each in parameters if name_of(each) != name)
