"""Validation of URL rules: which links are fetched as a check, although a rule would skip them."""

import re
from collections import Counter
from datetime import date

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.dust.representatives import (
    FetchedPage,
    Representative,
    RepresentativeIndex,
)
from shopsift.dedup.urls.dust.rule import UrlRule
from shopsift.dedup.urls.patterns import looks_like_token, pattern_of
from shopsift.dedup.urls.summaries import LinkSummary

# Each new value that a rule removes is checked, until the rule has held for this many.
_VALUES_TO_GENERALISE = 8
_MAX_SKIPS_BETWEEN_CHECKS = 500
# One check is too few: it may hit the variant that the product's plain URL shows anyway.
_CHECKS_PER_PRODUCT = 2
_WORD = re.compile(r"\w+")
# Menus end their anchor texts with a count, as in "Kannud (12)".
_ITEM_COUNT = re.compile(r"\(\d+\)\s*$")


class RuleValidator:
    def __init__(self, tables: Tables, pages: RepresentativeIndex, today: date) -> None:
        self._pages, self._day = pages, today.toordinal()
        # This records the checks that `_may_be_a_variant` has asked for, so that none is repeated.
        self._variant_checks = tables("checks")
        # For each rule that has been checked in this crawl, these hold the number of links skipped
        # since its last check, and the features of the link that was checked.
        self._skips = Counter[str]()
        self._being_checked: dict[str, set[str]] = {}

    def mark_checked(self, rule: UrlRule) -> None:
        """Note that the rule has held in this crawl, so that its first link needs no check."""
        self._being_checked.setdefault(rule.id, set())

    def should_check(self, link: LinkSummary, found: Representative) -> bool:
        """Return whether to fetch a link that has a representative, and count the check or skip.

        Pinned rules are never checked.
        """
        page, rules = found.page, [each for each in found.rules if each[0].choice != "pinned"]
        features = [(rule, link_features(link, page, rule, value)) for rule, value in rules]
        is_due = any(self._is_due(*each) for each in features)
        if not is_due and not any(self._may_be_a_variant(link, page, *each) for each in rules):
            self._skips.update(rule.id for rule, _ in rules)
            return False
        for rule, its_features in features:
            # While this check is in flight, other links with its features need none.
            self._skips[rule.id], self._being_checked[rule.id] = 0, its_features
        return True

    def _is_due(self, rule: UrlRule, features: set[str]) -> bool:
        """Return whether a check is due: as the first, after enough skips, or for a new feature."""
        # The more pages have confirmed a rule, the rarer its checks, and more so after a crawl.
        gap = min(rule.support**2 // (1 if rule.nights else 4), _MAX_SKIPS_BETWEEN_CHECKS)
        # The gap's length varies by the day, so that each night checks other links.
        gap += self._day * 7 % (gap // 4 + 1)
        if rule.id not in self._being_checked or self._skips[rule.id] >= gap:
            return True
        return bool(features - self._being_checked[rule.id] - rule.proofs.keys())

    def _may_be_a_variant(
        self, link: LinkSummary, page: FetchedPage, rule: UrlRule, value: str
    ) -> bool:
        """Return whether the link may give a variant of the product, and use up a check if so.

        Sampling would miss a parameter that matters on few products, so two signs are always
        followed: the link is shown beside another price, or is on the product's own page.
        """
        is_repriced = (
            link.prices and page.prices and set(link.prices.split()).isdisjoint(page.prices)
        )
        source = self._pages.get(link.source) if page.is_product else None
        is_option = value and source and source.digest == page.digest
        # An earlier crawl has checked a known product's options. A session token is no option.
        if (page.is_old and rule.nights) or looks_like_token(value):
            is_option = False
        checks = [f"{rule.id} {page.digest} {n}" for n in range(_CHECKS_PER_PRODUCT) if is_option]
        checks += [f"{page.digest} {link.prices}"] if is_repriced else []
        return any(map(self._variant_checks.add, checks))


def link_features(link: LinkSummary, page: FetchedPage, rule: UrlRule, value: str) -> set[str]:
    """Return the features in which a link may differ from those that a rule has been proved on.

    They are its URL pattern, the value that the rule removes, and any disagreement between its
    anchor text and the name of its representative, `page`. A new feature causes a check.
    """
    patterns = (pattern_of(key, by_folder=not page.is_product) for key in (link.key, page.key))
    features = {"pattern " + " = ".join(patterns)}
    if value and rule.value_count < _VALUES_TO_GENERALISE:
        features.add(f"value {value[:100]}")
    words = _WORD.findall(_ITEM_COUNT.sub("", link.label).lower())
    # An anchor text that is cut short may end in half a word.
    whole = words[:-1] if link.label.endswith(("..", "…")) else words
    name_words = _WORD.findall(page.name.lower())
    # A link "Shirt, red" may not lead to the page "Shirt".
    if not set(name_words).issuperset(whole):
        features.add(f"label {' '.join(words)}")
    # Nor may a link "Shirt" lead to the page "Shirt, red", if that was fetched first.
    elif page.is_product and words and whole == words and (more := set(name_words) - set(words)):
        features.add(f"label without {' '.join(sorted(more))}")
    return features
