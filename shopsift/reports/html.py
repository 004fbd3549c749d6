"""Web pages that stand alone: their styles and charts are in them, and shops' text stays text."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from shopsift.store.fs.atomic import replacing, writing_to


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def write_page(page: str, path: Path) -> None:
    with writing_to(path), replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("shopsift.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
