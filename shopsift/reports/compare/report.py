"""Formatting a comparison of signatures as text tables, as JSON and as an HTML page."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from shopsift.records import MEGABYTE, now
from shopsift.reports.compare.signatures import Comparison, Excerpt
from shopsift.reports.compare.url_stages import STAGE_LABELS
from shopsift.reports.html import render
from shopsift.text import plural

# This maps a signature's name to the `requests`, `seconds` and `offers` of its `--live` crawl.
LiveCrawls = Mapping[str, Mapping[str, float]]

_CONTEXT_WORDS, _MAX_CHANGES, _MAX_CHANGED_WORDS = 5, 8, 25


def as_rows(comparison: Comparison, live: LiveCrawls) -> dict[str, dict[str, Any]]:
    """Return each signature's figures, for JSON.

    The URL stages act before any signature does, so their figures are the same for each.
    """
    stages = comparison.stages.rows()
    return {
        name: {**each.row(), "url_stages": stages} | ({"live": live[name]} if live else {})
        for name, each in comparison.results.items()
    }


def tables(comparison: Comparison, live: LiveCrawls) -> list[list[list[str]]]:
    """Return the table of signatures and the table of URL stages, each with headings first."""
    headings = [
        "signature",
        "pages",
        "duplicates",
        "products lost",
        "CPU a page",
        "index",
        "bytes saved",
    ]
    signatures = [headings + ["requests", "crawl time"] * bool(live)]
    for name, result in comparison.results.items():
        row = result.row()
        cells = [name, *(f"{row[each]:,}" for each in ("pages", "duplicates", "products_lost"))]
        cells += [
            f"{row['cpu_ms_per_page']:.2f} ms",
            *map(_size, (row["index_bytes"], row["bytes_saved"])),
        ]
        cells += [f"{live[name]['requests']:,}", f"{live[name]['seconds']:.1f} s"] if live else []
        signatures.append(cells)
    stages = [["URL stage", "requests saved", "products lost"]]
    for stage, figures in comparison.stages.rows().items():
        stages.append([STAGE_LABELS[stage], *(f"{count:,}" for count in figures.values())])
    return [signatures, stages]


def summary(comparison: Comparison) -> str:
    return f"{plural(comparison.pages, 'page')} with {plural(comparison.offers, 'different offer')}"


def as_lines(comparison: Comparison, live: LiveCrawls) -> Iterator[str]:
    yield summary(comparison)
    for table in tables(comparison, live):
        first, *others = (max(map(len, column)) for column in zip(*table, strict=True))
        yield ""
        for name, *cells in table:
            yield "  ".join([name.ljust(first), *map(str.rjust, cells, others)])


def as_page(comparison: Comparison, live: LiveCrawls, source: str) -> str:
    return render(
        "comparison.html",
        source=source,
        day=now().date(),
        summary=summary(comparison),
        tables=tables(comparison, live),
        results=comparison.results,
        rows={name: each.row() for name, each in comparison.results.items()},
        sweep=[each.row() for each in comparison.sweep],
        differences=differences,
    )


def differences(one: Excerpt, other: Excerpt) -> list[tuple[str, str, str, str]]:
    """Return the first few places where two pages' texts differ.

    Each holds the words before the change, the words in `one`, those in `other`, and those after.
    """
    ours, theirs = one.text.split(), other.text.split()
    changes = [op for op in SequenceMatcher(None, ours, theirs).get_opcodes() if op[0] != "equal"]
    return [
        (
            " ".join(ours[max(start - _CONTEXT_WORDS, 0) : start]),
            _shortened(ours[start:end]),
            _shortened(theirs[other_start:other_end]),
            " ".join(ours[end : end + _CONTEXT_WORDS]),
        )
        for _, start, end, other_start, other_end in changes[:_MAX_CHANGES]
    ]


def _shortened(words: list[str]) -> str:
    return " ".join(words[:_MAX_CHANGED_WORDS]) + " …" * (len(words) > _MAX_CHANGED_WORDS)


def _size(count: float) -> str:
    return f"{count / MEGABYTE:.1f} MB" if count >= MEGABYTE else f"{count / 1024:.0f} KB"
