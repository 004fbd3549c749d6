"""Tables that give each thing's forms, as `plain` spells them. `-` stands for any letters."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

Thing = TypeVar("Thing")


def finder(table: Mapping[Thing, str]) -> Callable[[str], Thing | None]:
    """From a word to the first thing that has it as a form."""
    patterns = {
        thing: re.compile(forms.replace(" ", "|").replace("-", "[a-z]*"))
        for thing, forms in table.items()
    }
    # Most words are none of them, which one match shows.
    any_form = re.compile("|".join(each.pattern for each in patterns.values()))

    def find(word: str) -> Thing | None:
        if not any_form.fullmatch(word):
            return None
        return next(thing for thing, pattern in patterns.items() if pattern.fullmatch(word))

    return find
