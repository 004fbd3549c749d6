"""Mining likely URL rules from a list of URLs, without any pages to validate them.

This is DustBuster's first phase. URLs that differ in one place fall into a bucket, and a rule is
likely if it explains many small buckets. A large bucket is taken for a list of different pages.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.dust.edits import Action, Edit, edits_between
from shopsift.dedup.urls.dust.learner import MIN_SUPPORT
from shopsift.dedup.urls.dust.rule import UrlRule, apply_rules, merges
from shopsift.dedup.urls.patterns import name_of, selects_pages, site_of, url_parts

_SMALL_BUCKET = 8
_ENDING = re.compile(r"(?:/index)?\.(?:html?|php|aspx?)$|/$")


def candidate_rules(keys: Iterable[str]) -> list[UrlRule]:
    """Return the rules that the canonical keys suggest, the likeliest first. None is in use yet."""
    buckets: dict[tuple[object, ...], list[str]] = defaultdict(list)
    listed = sorted(set(keys), key=lambda key: (len(key), key))
    for key in listed:
        for bucket in _buckets_of(key):
            buckets[bucket].append(key)
    # For each shop and edit, this holds one supporting pair of keys for each normal form.
    pairs: dict[tuple[str, Edit], dict[str, list[str]]] = defaultdict(dict)
    for first, *others in (each for each in buckets.values() if 1 < len(each) <= _SMALL_BUCKET):
        for other in others:
            for edits in edits_between(url_parts(first), url_parts(other), of_products=True):
                rule = UrlRule(shop_of(other), True, "", edits[0])
                if len(forms := {apply_rules(key, [rule])[0] for key in (first, other)}) == 1:
                    pairs[rule.shop, rule.edit].setdefault(forms.pop(), [first, other])
    rules: list[UrlRule] = []
    for (shop, edit), by_form in sorted(pairs.items(), key=lambda each: -len(each[1])):
        # A pair that a likelier rule explains is no support for this one.
        unexplained = [pair for pair in by_form.values() if not merges(rules, pair)]
        rule = UrlRule(
            shop, True, "", edit, examples=unexplained[:3], listed_pairs=len(unexplained)
        )
        if len(unexplained) >= MIN_SUPPORT and _is_plausible(rule, listed):
            rules.append(rule)
    return rules


def _is_plausible(rule: UrlRule, keys: list[str]) -> bool:
    """Return whether under a third of the keys that the rule changes fall into large buckets.

    A product's number, a filter and a page number all look irrelevant in a few small buckets.
    """
    if rule.edit.action == Action.SEGMENT or selects_pages(rule.edit.subject):
        return False
    sizes = Counter(
        form for form, removed in (apply_rules(key, [rule]) for key in keys) if removed
    ).values()
    return 3 * sum(size for size in sizes if size > _SMALL_BUCKET) < sum(sizes)


def _buckets_of(key: str) -> Iterator[tuple[object, ...]]:
    """Yield a bucket for each place in which another URL may differ from this one."""
    _, path, parameters = url_parts(key)
    site = site_of(key)
    # URLs in this bucket differ in their origin, their folders or their file ending.
    yield site, _ENDING.sub("", path).rpartition("/")[2], parameters
    # URLs in these differ in one parameter. None leaves out no parameter, so that a URL shares a
    # bucket with those that add one to it.
    for name in {None, *map(name_of, parameters)}:
        yield shop_of(key), path, tuple(each for each in parameters if name_of(each) != name)
