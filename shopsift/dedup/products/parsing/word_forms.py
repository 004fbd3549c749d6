"""Looking words up in tables of word forms.

A table's value lists forms as `plain` spells them, with spaces between. In a form, `-` stands for
any letters.
"""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

Thing = TypeVar("Thing")


def form_matcher(table: Mapping[Thing, str]) -> Callable[[str], Thing | None]:
    """Return a function that maps a word to the first key that has it as a form, or to None."""
    patterns = {
        thing: re.compile(forms.replace(" ", "|").replace("-", "[a-z]*"))
        for thing, forms in table.items()
    }
    # Most words are in no table, and one combined pattern shows that quickly.
    any_form = re.compile("|".join(each.pattern for each in patterns.values()))

    def find(word: str) -> Thing | None:
        if not any_form.fullmatch(word):
            return None
        return next(thing for thing, pattern in patterns.items() if pattern.fullmatch(word))

    return find
