"""Turns the commands' advice, which names flags and commands, into what one can do on the page."""

import re

from shopsift.web.language import translated

# Each pattern is replaced in turn. Advice that none of them knows is left out.
_REWORDINGS = [
    (re.compile(pattern), words)
    for pattern, words in (
        (r"run the same command (later|then) to go on", r"refresh it \1 to go on"),
        (r"run the same command later, with a longer --delay", "refresh it later to go on"),
        (r"run the same command to go on", "refresh it to go on"),
        (r"^Error: the crawl was stopped: .*", "The crawl was stopped"),
        (r"to render them, run: .*", "reading it needs Chromium on the server"),
        (r"it comes first in the next crawl with --max-time", "it comes first in the next crawl"),
        (r"with --only, name products' pages or listings", "no product is at its addresses"),
        (r"name a file of addresses with --file", "paste the addresses that it holds"),
        (r"download it and try `shopsift import` on it.*", "download it and upload it here"),
        (r"download it, and `shopsift import` lists each", "download it and upload it here"),
        (r"`shopsift restore` brings", "restoring it brings"),
        (r"[Rr]un `shopsift dedup`", "update the catalogue"),
        (r"with --column \w+=HEADING", "in the preview"),
        (r"give --column net_price=HEADING", "choose the price without VAT in the preview"),
        (r"give --no-prices for a list that has none", "say there that the list has none"),
        (r"read with --column .*, as last time", "its columns were chosen as last time"),
        (r"name the mark with --decimal", "choose the decimal mark in the preview"),
        (r"for another day, give --date", "for another day, give a date in the preview"),
        (r"(say whose (?:they are|offers it has)) with --shop", r"\1 in the preview"),
    )
]
_ADVICE = re.compile(
    r"(?<![^\s(`])(?:--[a-z]+(?:-[a-z]+)*(?![\w./-])|-s [A-Z_]+=|-o FILE)|`shopsift [a-z]"
)
_BRACKETS = re.compile(r" \(([^()]*)\)")
_CLAUSE = re.compile(r"(?=; |: )")
_SEPARATORS = ("; ", ": ", ", ")


def without_commands(text: str) -> str:
    """Return a command's message without the advice that cannot be followed on the page."""
    for pattern, words in _REWORDINGS:
        text = pattern.sub(words, text)
    if not _ADVICE.search(text):
        return text
    text = _BRACKETS.sub(lambda it: f" ({rest})" if (rest := _kept(it[1])) else "", text)
    return _kept(text) or "this cannot be done on the page"


def for_page(text: str | None) -> str:
    """Return a command's message for the page: without flags, and in the reader's language."""
    return _in_language(without_commands(text or ""), _SEPARATORS)


def _kept(text: str) -> str:
    clauses = (each for each in _CLAUSE.split(text) if not _ADVICE.search(each))
    return "".join(clauses).removeprefix("; ").removeprefix(": ")


def _in_language(text: str, separators: tuple[str, ...]) -> str:
    """Translate a sentence, and then its clauses, as messages are put together from many."""
    text = translated(text)
    if not separators:
        return text
    first, others = separators[0], separators[1:]
    return first.join(_in_language(clause, others) for clause in text.split(first))
