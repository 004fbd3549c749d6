"""Which of the links that a rule would skip are fetched all the same, to check the rule."""

import re
from collections import Counter
from datetime import date

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.dust.representatives import Fetched, Representative, RepresentativeIndex
from shopsift.dedup.urls.dust.rule import UrlRule
from shopsift.dedup.urls.patterns import masked, pattern_of
from shopsift.dedup.urls.summaries import LinkSummary

# Each new value is checked until a rule has held for this many.
_VALUES_TO_GENERALISE = 8
_LONGEST_GAP = 500
# One may be the variant that the product's own address shows anyway.
_CHECKS_OF_A_PRODUCT = 2
_WORD = re.compile(r"\w+")
_COUNT = re.compile(r"\(\d+\)\s*$")


class RuleValidator:
    def __init__(self, tables: Tables, pages: RepresentativeIndex, today: date) -> None:
        self._pages, self._day = pages, today.toordinal()
        self._of_products = tables("checks")
        # For each rule that has been checked tonight: the skips since, and that link's traits.
        self._skips = Counter[str]()
        self._on_trial: dict[str, set[str]] = {}

    def passed(self, rule: UrlRule) -> None:
        self._on_trial.setdefault(rule.id, set())

    def wants(self, link: LinkSummary, found: Representative) -> bool:
        """Whether to fetch the link. Either way it is counted."""
        page, rules = found.page, [each for each in found.rules if each[0].choice != "pinned"]
        traits = [(rule, traits_of(link, page, rule, value)) for rule, value in rules]
        is_due = any(self._is_due(*each) for each in traits)
        if not is_due and not any(self._may_be_a_variant(link, page, *each) for each in rules):
            self._skips.update(rule.id for rule, _ in rules)
            return False
        for rule, its_traits in traits:
            # What the last check is trying needs no second one while that is in flight.
            self._skips[rule.id], self._on_trial[rule.id] = 0, its_traits
        return True

    def _is_due(self, rule: UrlRule, traits: set[str]) -> bool:
        # The more pages and nights have borne a rule out, the rarer the checks.
        gap = min(rule.support**2 // (1 if rule.nights else 4), _LONGEST_GAP)
        # The gap's length varies by the day, so that each night checks other links.
        gap += self._day * 7 % (gap // 4 + 1)
        if rule.id not in self._on_trial or self._skips[rule.id] >= gap:
            return True
        return bool(traits - self._on_trial[rule.id] - rule.proofs.keys())

    def _may_be_a_variant(
        self, link: LinkSummary, page: Fetched, rule: UrlRule, value: str
    ) -> bool:
        """Sampling would miss a parameter that matters on few products, so each sign is followed.

        The signs: the link is shown with another price, or is offered by the product's own page.
        """
        is_repriced = (
            link.prices and page.prices and set(link.prices.split()).isdisjoint(page.prices)
        )
        source = self._pages.get(link.source) if page.is_product else None
        is_choice = value and source and source.digest == page.digest
        # An earlier night has tried an old product's choices. A session's token is none.
        if (page.is_old and rule.nights) or masked(f"http://x/{value}") != f"http://x/{value}":
            is_choice = False
        names = [f"{rule.id} {page.digest} {n}" for n in range(_CHECKS_OF_A_PRODUCT) if is_choice]
        names += [f"{page.digest} {link.prices}"] if is_repriced else []
        return any(map(self._of_products.add, names))


def traits_of(link: LinkSummary, page: Fetched, rule: UrlRule, value: str) -> set[str]:
    """What sets a link apart. A rule is not trusted with a trait that it has not been tried on."""
    patterns = (pattern_of(key, by_folder=not page.is_product) for key in (link.key, page.key))
    traits = {"pattern " + " = ".join(patterns)}
    if value and rule.value_count < _VALUES_TO_GENERALISE:
        traits.add(f"value {value[:100]}")
    words = _WORD.findall(_COUNT.sub("", link.label).lower())
    # "Särk, punane" may not be the page "Särk". A label that is cut short ends in half a word.
    whole = words[:-1] if link.label.endswith(("..", "…")) else words
    named = _WORD.findall(page.name.lower())
    if not set(named).issuperset(whole):
        traits.add(f"label {' '.join(words)}")
    # Nor "Särk" the page "Särk, punane", if that happened to be fetched first.
    elif page.is_product and words and whole == words and (more := set(named) - set(words)):
        traits.add(f"label without {' '.join(sorted(more))}")
    return traits
