"""Turns what a user typed into FTS5 match expressions.

Every term is quoted, so nothing that a user types is taken for query syntax.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from shopsift.errors import InputError
from shopsift.search.terms import CUT_MARK, MIN_PART, Token, Word, code_of, ending_term, tokenize

MAX_CHARACTERS, MAX_WORDS = 300, 40
# A stem or a code must have this many characters to match as a part of a longer term.
_MIN_STEM, _MIN_CODE = 5, 5


class Expressions(NamedTuple):
    """One query's expressions, from strict to loose. Each finds all that the one before it does."""

    as_typed: str
    in_any_form: str
    # A compound's last part says what the thing is (rukkileib is bread, and leibjuust is not), so
    # words that end in a query's word rank above those that begin with it.
    ending_words: str
    within_words: str

    @property
    def tiers(self) -> list[str]:
        """Return expressions for the tiers of results, best first. No row matches two of them."""
        steps = pairwise(dict.fromkeys(self))
        return [self.as_typed, *(f"({wider}) NOT ({narrower})" for narrower, wider in steps)]


class Query:
    """A parsed query. One that is too long raises `InputError`."""

    def __init__(self, typed: str) -> None:
        if len(typed) > MAX_CHARACTERS:
            raise InputError(f"a query has at most {MAX_CHARACTERS} characters")
        # Queries with the same normalised text have the same answer. The encoding replaces lone
        # surrogates, which SQLite refuses.
        self.text = " ".join(typed.encode(errors="replace").decode().casefold().split())
        self.tokens = tokenize(self.text)
        self.words = [word for token in self.tokens for word in token.words]
        if len(self.words) > MAX_WORDS:
            raise InputError(f"a query has at most {MAX_WORDS} words and numbers")
        self._terms = {term for word in self.words for term in word.query_terms}
        self._terms |= {code_of(self.text), *(token.code for token in self.tokens)}
        self._parts = tuple(filter(None, map(_compound_part, self.words)))

    def expressions(self) -> Expressions:
        def ending(word: Word) -> list[str]:
            ends = (word.text, *(term for term in word.query_terms if term.endswith(CUT_MARK)))
            compounds = [f'"{ending_term(end)}"*' for end in ends] if _compound_part(word) else []
            return [*_quoted(word.query_terms), *compounds]

        def within(word: Word) -> list[str]:
            return [*ending(word), f'"{part}"*'] if (part := _compound_part(word)) else ending(word)

        return Expressions(
            self._expression(lambda word: _quoted([word.text])),
            self._expression(lambda word: _quoted(word.query_terms)),
            self._expression(ending),
            self._expression(within, "*"),
        )

    def matches(self, text: str) -> bool:
        """Return whether the text has a word of the query, and so is highlighted in a result."""
        return any(
            not self._terms.isdisjoint(token.terms)
            or token.code.startswith(self._parts)
            or token.code.endswith(self._parts)
            for token in tokenize(text)
        )

    def _expression(self, forms: Callable[[Word], Iterable[str]], code_ending: str = "") -> str:
        """Return an expression that requires each token, as a whole code or as all its words.

        `forms` gives the phrases that a word may match. A `code_ending` of `*` lets a long code
        match as a prefix.
        """

        def code(text: str) -> str:
            may_be_prefix = len(text) >= _MIN_CODE and not text.isalpha()
            return f'"{text}"{code_ending * may_be_prefix}'

        def either(token: Token) -> str:
            words = " AND ".join(f"({' OR '.join(forms(word))})" for word in token.words)
            is_word = len(token.words) == 1 and token.code.isalpha()
            return words if is_word else f"({code(token.code)} OR {words})"

        # An empty phrase finds nothing.
        every = " AND ".join(map(either, self.tokens)) or '""'
        return f"{code(code_of(self.text))} OR {every}" if len(self.tokens) > 1 else every


def _compound_part(word: Word) -> str | None:
    """Return the form in which a word may be part of a longer one, or None if it may not."""
    if word.text.isalpha() and len(word.text) >= MIN_PART:
        is_long_stem = len(word.stem) >= _MIN_STEM and word.text.startswith(word.stem)
        return word.stem if is_long_stem else word.text
    return None


def _quoted(terms: Iterable[str]) -> Iterator[str]:
    """Quote the terms. They need no escapes, since they have only letters, digits, `.` and `_`."""
    return (f'"{term}"' for term in terms)
