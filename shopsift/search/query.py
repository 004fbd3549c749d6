"""What a user typed, as FTS5 expressions. Every term is quoted, so nothing is syntax."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from shopsift.errors import InputError
from shopsift.search.terms import CUT, Chunk, Word, chunks_of, code_of

MAX_CHARACTERS, MAX_WORDS = 300, 40
_SHORTEST_PART, _SHORTEST_STEM, _SHORTEST_CODE, _MOST_COMPOUNDS = 3, 5, 5, 40
# Words backwards, so that the compounds which end in one lie together.
_ENDINGS = """
    CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab(main, words, row);
    CREATE TABLE endings (backwards TEXT PRIMARY KEY, uses INT) WITHOUT ROWID;
    INSERT INTO endings SELECT backwards(term), doc FROM vocabulary
    WHERE length(term) > 5 AND term NOT GLOB '*[0-9.]*' ORDER BY 1"""
_COMPOUNDS = """
    SELECT backwards FROM endings
    WHERE backwards > ?1 AND backwards < ?1 || '~' AND length(backwards) >= length(?1) + 3
    ORDER BY uses DESC, backwards LIMIT ?2"""


class Expressions(NamedTuple):
    """Each finds all that the one before it does."""

    as_typed: str
    in_any_form: str
    # The last part of a compound says what the thing is: rukkileib is bread, and leibjuust not.
    ending_words: str
    within_words: str

    @property
    def tiers(self) -> list[str]:
        """No row is in two of them."""
        steps = pairwise(dict.fromkeys(self))
        return [self.as_typed, *(f"({wider}) NOT ({narrower})" for narrower, wider in steps)]


class Query:
    def __init__(self, typed: str) -> None:
        if len(typed) > MAX_CHARACTERS:
            raise InputError(f"a query has at most {MAX_CHARACTERS} characters")
        # Queries that are the same here have the same answer.
        self.text = " ".join(typed.encode(errors="replace").decode().casefold().split())
        self.chunks = chunks_of(self.text)
        self.words = [word for chunk in self.chunks for word in chunk.words]
        if len(self.words) > MAX_WORDS:
            raise InputError(f"a query has at most {MAX_WORDS} words and numbers")
        self._sought = {term for word in self.words for term in word.sought}
        self._sought |= {code_of(self.text), *(chunk.code for chunk in self.chunks)}
        self._parts = tuple(filter(None, map(_part, self.words)))

    def expressions(self, index: sqlite3.Connection) -> Expressions:
        @cache
        def ending(word: Word) -> list[str]:
            ends = (word.text, *(term for term in word.sought if term.endswith(CUT)))
            found = (index.execute(_COMPOUNDS, (end[::-1], _MOST_COMPOUNDS)) for end in ends)
            compounds = (each[::-1] for rows in found for (each,) in rows) if _part(word) else ()
            return list(_quoted([*word.sought, *compounds]))

        def within(word: Word) -> list[str]:
            return [*ending(word), f'"{part}"*'] if (part := _part(word)) else ending(word)

        return Expressions(
            self._expression(lambda word: _quoted([word.text])),
            self._expression(lambda word: _quoted(word.sought)),
            self._expression(ending),
            self._expression(within, "*"),
        )

    def matches(self, text: str) -> bool:
        """Return whether the text has a word of the query, and so is highlighted in a result."""
        return any(
            not self._sought.isdisjoint(chunk.terms)
            or chunk.code.startswith(self._parts)
            or chunk.code.endswith(self._parts)
            for chunk in chunks_of(text)
        )

    def _expression(self, forms: Callable[[Word], Iterable[str]], code_ending: str = "") -> str:
        def code(text: str) -> str:
            may_go_on = len(text) >= _SHORTEST_CODE and not text.isalpha()
            return f'"{text}"{code_ending * may_go_on}'

        def either(chunk: Chunk) -> str:
            words = " AND ".join(f"({' OR '.join(forms(word))})" for word in chunk.words)
            is_word = len(chunk.words) == 1 and chunk.code.isalpha()
            return words if is_word else f"({code(chunk.code)} OR {words})"

        # An empty phrase finds nothing.
        every = " AND ".join(map(either, self.chunks)) or '""'
        return f"{code(code_of(self.text))} OR {every}" if len(self.chunks) > 1 else every


def index_endings(index: sqlite3.Connection) -> None:
    """What `Query.expressions` needs beside the FTS5 table `words`."""
    index.create_function("backwards", 1, lambda term: term[::-1], deterministic=True)
    index.executescript(_ENDINGS)


def _part(word: Word) -> str | None:
    if word.text.isalpha() and len(word.text) >= _SHORTEST_PART:
        is_telling = len(word.stem) >= _SHORTEST_STEM and word.text.startswith(word.stem)
        return word.stem if is_telling else word.text
    return None


def _quoted(terms: Iterable[str]) -> Iterator[str]:
    """Terms have only letters, digits, `.` and `_`."""
    return (f'"{term}"' for term in terms)
