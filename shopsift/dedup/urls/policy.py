"""One site's guide through a crawl: what to fetch first, what to skip, what to take up again.

It is shown each `LinkSummary` at its turn, and each fetched page as a `PageSummary`.
`dust` learns URL rules from
the looks, and skips a link whose *stand-in*, a page that the rules make equal, has been fetched.
`harvest` follows which pages are *fruitful*; `trails` tells which *traps* a link is in; and `traps`
gives up those that are *barren*. What one night leaves for the next is its `LearnedRules`.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.dust.learner import DustLearner
from shopsift.dedup.urls.dust.representatives import Fetched
from shopsift.dedup.urls.dust.rule import UrlRule
from shopsift.dedup.urls.summaries import LinkSummary, PageSummary
from shopsift.dedup.urls.traps.detector import LearnedTrap, TrapDetector
from shopsift.dedup.urls.traps.priority import PatternYield

REPEATS, BARREN = "by URL rules", "in barren patterns"


class Skip(NamedTuple):
    reason: str
    # The rules' ids and then the page that stands in, apart by spaces; or the trap's name.
    cause: str

    @property
    def stand_in(self) -> str | None:
        return self.cause.rpartition(" ")[2] if self.reason == REPEATS else None

    def culprits(self) -> list["Skip"]:
        """One for each rule that it took, or for its pattern."""
        causes = self.cause.split(" ")[:-1] if self.reason == REPEATS else [self.cause]
        return [Skip(self.reason, cause) for cause in causes]


@dataclass
class LearnedRules:
    """What is kept of a shop for the next night."""

    rules: list[UrlRule] = field(default_factory=list)
    # By the traps' names.
    traps: dict[str, LearnedTrap] = field(default_factory=dict)


class CrawlPolicy:
    def __init__(self, tables: Tables, today: date, *, learns: bool, gives_up: bool) -> None:
        self._learns, self._gives_up = learns, gives_up
        self._doubts: set[str] = set()
        self._shops = tables("shops")
        self._dust = DustLearner(tables, today, lambda: self._doubts.add(REPEATS))
        self._streaks = TrapDetector(tables, lambda: self._doubts.add(BARREN))
        self._harvest = PatternYield(tables, self._page_at, self._streaks, today.toordinal())
        self.first_rank, self.rank = self._harvest.first_rank, self._harvest.rank

    def remember(self, shop: str, learned_rules: LearnedRules) -> None:
        """Start from an earlier night. Where a crawl goes on, only the user's choices are news."""
        self._streaks.remember(shop, learned_rules.traps)
        if self._shops.add(shop):
            self._dust.remember(learned_rules.rules)
            return
        chosen = {rule.id: rule for rule in learned_rules.rules if rule.choice}
        rules = chosen | {name: r for name, r in self._dust.rules.items() if r.shop == shop}
        for rule in rules.values():
            rule.choice = chosen[rule.id].choice if rule.id in chosen else None
        self._dust.remember(rules.values())
        self._doubts |= {REPEATS, BARREN}

    def learned_rules(self, shop: str, skips: Counter[Skip]) -> LearnedRules:
        """`skips` counts the links that were left unfetched, by `Skip.culprits`."""
        rules = [
            replace(
                rule,
                nights=rule.nights + rule.is_in_use,
                saved=rule.saved + skips[Skip(REPEATS, rule.id)],
            )
            for rule in self._dust.rules.values()
            if rule.shop == shop
        ]
        traps = {
            trap.name: LearnedTrap(skips[Skip(BARREN, trap.name)] if is_barren else None, fruitful)
            for trap, is_barren, fruitful in self._streaks.learned_rules(shop)
        }
        return LearnedRules(rules, traps)

    def reason_to_skip(self, link: LinkSummary) -> Skip | None:
        """To be asked when a link's turn comes, so that it meets all that is known by then."""
        if self._learns and (found := self._dust.reason_to_skip(link)):
            self._harvest.resolved(link, found.page)
            return Skip(REPEATS, " ".join([*(rule.id for rule, _ in found.rules), found.page.key]))
        trap = self._gives_up and self._harvest.reason_to_skip(link)
        return Skip(BARREN, trap.name) if trap else None

    def unseen_forms(self, key: str) -> set[str]:
        """What the rules leave of a key that has no stand-in yet. Its twins have one of these."""
        pages = self._dust.pages
        return set() if pages.find(key) else {pages.form_of(key, kind) for kind in (True, False)}

    def saw(self, link: LinkSummary, summary: PageSummary) -> None:
        if self._learns:
            self._dust.saw(link, summary)
        else:
            self._dust.pages.add(Fetched.of(link, summary))
        self._harvest.saw(link, summary)

    def saw_finds(self, link: LinkSummary, item_digests: Iterable[str]) -> None:
        """For a response that is no page, such as an API's: the page that led to it gains."""
        self._harvest.saw_finds(link, item_digests)

    def saw_redirect(self, link: LinkSummary, target: str) -> None:
        if self._learns:
            self._dust.saw_redirect(link, target)
        self._harvest.redirected(link, target)

    def invalidated(self) -> set[str]:
        """The reasons that have failed since the last call. What they skipped is to be queued."""
        invalidated, self._doubts = self._doubts, set()
        return invalidated

    def _page_at(self, key: str) -> Fetched | None:
        pages = self._dust.pages
        return pages.get(key) or ((found := pages.find(key)) and found.page)
