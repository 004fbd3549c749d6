"""A URL rule, with the evidence for and against it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self
from urllib.parse import unquote

from xxhash import xxh32_hexdigest

from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.dust.edits import Action, Edit
from shopsift.dedup.urls.patterns import section_of, url_parts

Choice = Literal["pinned", "banned"]

_EXAMPLES = 3
_MOST_TRAITS = 1000
_MOST_PAGES_TOLD_APART = 50


@dataclass
class UrlRule:
    shop: str
    # Its context: product pages or the others, in one section of the shop or in all.
    on_products: bool
    section: str
    edit: Edit
    # How often a page other than the last few has borne it out; their digests; some of the pairs.
    support: int = 0
    pages: list[str] = field(default_factory=list)
    examples: list[list[str]] = field(default_factory=list)
    # For each trait that a link can have, how many such links proved to be duplicates.
    proofs: dict[str, int] = field(default_factory=dict)
    is_proved: bool = False
    # The pairs of addresses that suggested it, where it comes from a list without pages.
    listed_pairs: int = 0
    # Two addresses that it would merge, though their pages differ; and the day that showed it.
    counter_example: list[str] | None = None
    withdrawn_on: str | None = None
    # Whether those were two products. Then no narrower form of the rule is tried either.
    merged_products: bool = False
    # The crawls that it has lasted through, and the requests that it saved them.
    nights: int = 0
    saved: int = 0
    # The user's word, which outranks the evidence.
    choice: Choice | None = None

    @cached_property
    def id(self) -> str:
        return xxh32_hexdigest(
            repr((self.shop, self.on_products, self.section, *map(str, self.edit))).encode()
        )

    @property
    def is_ruled_out(self) -> bool:
        return self.choice == "banned" or (self.counter_example is not None and not self.choice)

    @property
    def is_in_use(self) -> bool:
        return (self.is_proved or self.choice == "pinned") and not self.is_ruled_out

    @property
    def status(self) -> str:
        if self.counter_example and not self.choice:
            return "withdrawn" if self.is_proved else "refuted"
        return self.choice or ("in use" if self.is_proved else "suspected")

    @property
    def value_count(self) -> int:
        return sum(trait.startswith("value ") for trait in self.proofs)

    def add_support(self, digest: str, pair: list[str], traits: Iterable[str]) -> None:
        if digest not in self.pages:
            self.support += 1
            self.pages = [*self.pages, digest][-_MOST_PAGES_TOLD_APART:]
            self.examples = [*(self.examples if self.support > 1 else ()), pair][:_EXAMPLES]
        for trait in traits:
            self.proofs[trait] = self.proofs.pop(trait, 0) + 1
        if len(self.proofs) > _MOST_TRAITS:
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
    """As they are applied: by their action, and the wide before the narrow."""
    actions = list(Action)
    return sorted(
        rules, key=lambda r: (actions.index(r.edit.action), bool(r.section), r.edit, r.section)
    )


def reduced(key: str, rules: Iterable[UrlRule]) -> tuple[str, dict[str, str]]:
    """What is left of a key under the rules, and for each rule's id the value that it took away."""
    address, shop, lost = url_parts(key), shop_of(key), {}
    for rule in rules:
        if rule.shop != shop or (rule.section and rule.section != section_of(key)):
            continue
        if edited := rule.edit.apply(address):
            address, lost[rule.id] = edited
            shop = shop_of(f"{address.origin}/")
    return (address.key if lost else key), lost
