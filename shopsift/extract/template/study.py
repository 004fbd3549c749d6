"""The study of one shop's template during one crawl, in tables that the caller supplies."""

import json
from dataclasses import asdict
from typing import Any

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.kv_protocol import Tables
from shopsift.extract.template.evidence import PageEvidence
from shopsift.extract.template.learner import Template, learn
from shopsift.extract.template.number_format import add_examples, decimal_mark_of

# Pages with the same slots have one shape. Few of each are sampled, to leave room for rare ones.
_PAGES_OF_A_SHAPE, _MOST_PAGES = 8, 64
# The design is taken to be new after this many pages that have none of the earlier price slots.
_PAGES_TO_NOTICE = 5


class TemplateStudy:
    """Samples a shop's pages, and keeps the template that they give. Its size is bounded.

    It keeps nothing in memory, so it follows its tables when a transaction is rolled back.
    """

    def __init__(self, tables: Tables) -> None:
        self._state, self._sample = tables("template"), tables("template_sample")

    @property
    def has_begun(self) -> bool:
        return self._state.get("earlier") is not None

    def begin(self, earlier: Template) -> None:
        """Start from what earlier crawls have learned."""
        self._state.set("earlier", asdict(earlier))
        self._state.set("current", asdict(earlier))

    @property
    def template(self) -> Template:
        return Template(**self._state.get("current") or {})

    @property
    def is_redesigned(self) -> bool:
        """Whether the slots in which earlier crawls found prices have gone from the pages."""
        misses: int = self._state.get("misses") or 0
        return misses >= _PAGES_TO_NOTICE

    def add(self, page: PageEvidence) -> bool:
        """Learn from a page, and return whether the template has changed."""
        examples = self._state.get("numbers") or {}
        if has_numbers := add_examples(examples, page.numbers):
            self._state.set("numbers", examples)
        was_redesigned = self.is_redesigned
        earlier = Template(**self._state.get("earlier") or {})
        self._count_miss(page, earlier)
        if not (self._add_to_sample(page) or has_numbers or was_redesigned != self.is_redesigned):
            return False
        sample = [PageEvidence.from_row(row) for _, row in self._sample.items()]
        before = self.template
        template = learn(
            sample, decimal_mark_of(examples), Template() if self.is_redesigned else earlier
        )
        self._state.set("current", asdict(template))
        return template != before

    def _count_miss(self, page: PageEvidence, earlier: Template) -> None:
        """Count the pages without an earlier slot. One that has such a slot ends the count."""
        misses = self._state.get("misses") or 0
        if earlier.slots and page.amounts and misses >= 0:
            is_hit = any(each.slot in earlier.slots for each in page.amounts)
            self._state.set("misses", -1 if is_hit else misses + 1)

    def _add_to_sample(self, page: PageEvidence) -> bool:
        shapes: dict[str, list[Any]] = self._state.get("shapes") or {}
        size = sum(map(len, shapes.values()))
        if not page.amounts or size >= _MOST_PAGES:
            return False
        is_shown = any(each.value == page.marked_up for each in page.amounts)
        shape = _digest([sorted({each.slot for each in page.amounts}), bool(page.stated), is_shown])
        # A page with the same amounts as another teaches nothing, and may be its duplicate.
        values = _digest([each.value for each in page.amounts])
        alike = shapes.setdefault(shape, [])
        if values in alike or len(alike) >= _PAGES_OF_A_SHAPE:
            return False
        alike.append(values)
        self._state.set("shapes", shapes)
        self._sample.set(f"{size:03}", json.loads(json.dumps(page, default=str)))
        return True


def _digest(value: object) -> str:
    return xxh3_64_hexdigest(ascii(value).encode())
