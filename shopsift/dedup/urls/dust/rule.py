"""A URL rule with the evidence for and against it, and the normal form of a URL under rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self
from urllib.parse import unquote

from xxhash import xxh32_hexdigest

from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.dust.edits import Action, Edit
from shopsift.dedup.urls.patterns import section_of, url_parts

Choice = Literal["pinned", "banned"]

_MAX_EXAMPLES = 3
_MAX_FEATURES = 1000
_RECENT_PAGES = 50


@dataclass
class UrlRule:
    """An edit that does not change which page a URL gives. Rule files store these fields."""

    shop: str
    # The rule holds either on product pages or on the others, and either in one section of the shop
    # (see `patterns.section_of`) or, if `section` is empty, in all of it.
    on_products: bool
    section: str
    edit: Edit
    # `support` counts the pages that have confirmed the rule. `pages` has the digests of the latest
    # ones, so that those do not count twice, and `examples` has a few of the URL pairs.
    support: int = 0
    pages: list[str] = field(default_factory=list)
    examples: list[list[str]] = field(default_factory=list)
    # This counts the links that proved to be duplicates, by each of their features (see
    # `validation.link_features`).
    proofs: dict[str, int] = field(default_factory=dict)
    # This is set when the rule is put in use, and stays set if it is withdrawn later.
    is_proved: bool = False
    # For a rule that was mined from a list of URLs, this counts the pairs that suggested it.
    listed_pairs: int = 0
    # These are two URLs that the rule would merge although their pages differ, and the ISO date on
    # which that was found.
    counter_example: list[str] | None = None
    withdrawn_on: str | None = None
    # If both of those pages were product pages, no narrower form of the rule is tried either.
    merged_products: bool = False
    # These count the crawls that ended with the rule in use, and the requests that it saved them.
    nights: int = 0
    saved: int = 0
    # The user's choice outranks the evidence.
    choice: Choice | None = None

    @cached_property
    def id(self) -> str:
        return xxh32_hexdigest(
            repr((self.shop, self.on_products, self.section, *map(str, self.edit))).encode()
        )

    @property
    def is_ruled_out(self) -> bool:
        """Whether the user has banned the rule, or it has a counter-example and is not pinned."""
        return self.choice == "banned" or (self.counter_example is not None and not self.choice)

    @property
    def is_in_use(self) -> bool:
        return (self.is_proved or self.choice == "pinned") and not self.is_ruled_out

    @property
    def status(self) -> str:
        """The word by which `shopsift rules` shows the rule's state."""
        if self.counter_example and not self.choice:
            return "withdrawn" if self.is_proved else "refuted"
        return self.choice or ("in use" if self.is_proved else "suspected")

    @property
    def value_count(self) -> int:
        """The number of different removed values for which the rule has proved right."""
        return sum(feature.startswith("value ") for feature in self.proofs)

    def add_support(self, digest: str, pair: list[str], features: Iterable[str]) -> None:
        """Record that both URLs gave the page with this digest. `features` are the link's."""
        if digest not in self.pages:
            self.support += 1
            self.pages = [*self.pages, digest][-_RECENT_PAGES:]
            self.examples = [*(self.examples if self.support > 1 else ()), pair][:_MAX_EXAMPLES]
        # Inserting a feature anew keeps the least recently proved one first, to be dropped.
        for feature in features:
            self.proofs[feature] = self.proofs.pop(feature, 0) + 1
        while len(self.proofs) > _MAX_FEATURES:
            del self.proofs[next(iter(self.proofs))]

    def in_words(self) -> str:
        pages = "product pages" if self.on_products else "pages without an offer"
        where = f" under {unquote(self.section)}" if self.section else ""
        return f"On {pages}{where}, {self.edit.in_words()}."

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        action, *rest = row["edit"]
        fields: dict[str, Any] = row | {"edit": Edit(Action(action), *rest)}
        return cls(**fields)


def in_order(rules: Iterable[UrlRule]) -> list[UrlRule]:
    """Sort rules as they are applied: by action, and those of the whole shop first."""
    actions = list(Action)
    return sorted(
        rules, key=lambda r: (actions.index(r.edit.action), bool(r.section), r.edit, r.section)
    )


def apply_rules(key: str, rules: Iterable[UrlRule]) -> tuple[str, dict[str, str]]:
    """Return a key's normal form, and by rule id the value that each applied rule removed.

    The rules are applied in the order given.
    """
    parts, shop, removed = url_parts(key), shop_of(key), {}
    for rule in rules:
        if rule.shop != shop or (rule.section and rule.section != section_of(key)):
            continue
        if edited := rule.edit.apply(parts):
            parts, removed[rule.id] = edited
            shop = shop_of(f"{parts.origin}/")
    return (parts.key if removed else key), removed


def merges(rules: Sequence[UrlRule], keys: Iterable[str]) -> bool:
    """Return whether the rules give all the keys one normal form."""
    return len({apply_rules(key, rules)[0] for key in keys}) == 1
