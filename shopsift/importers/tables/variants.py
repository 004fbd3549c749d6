"""A variant's choices, such as its size and colour, and its whole name."""

from typing import Any

from shopsift.importers.tables.layout import Layout
from shopsift.importers.tables.values import read_text

OPTIONS = ("option1", "option2", "option3")


def options_of(cells: dict[str, Any], layout: Layout) -> dict[str, str]:
    """Return a variant's choices, each under its option's name or else its column's heading.

    A platform's export has them all in the one cell `options`.
    """
    if "options" in cells:
        return cells["options"] or {}
    choices = {field: read_text(cells[field]) for field in OPTIONS if field in cells}
    return {
        read_text(cells.get(f"{field}_name")) or layout.headings[layout.columns[field][0]]: choice
        for field, choice in choices.items()
        if choice and choice.lower() != "default title"
    }


def whole_name(name: str, options: dict[str, str]) -> str:
    """Return the name with the choices that it lacks added to it: "Shirt - S / Red"."""
    words = f" {name.casefold().replace(',', ' ')} "
    new = [
        each for each in options.values() if f" {each.casefold().replace(',', ' ')} " not in words
    ]
    return " - ".join(filter(None, [name, " / ".join(new)]))
