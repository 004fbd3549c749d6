"""Renders and writes self-contained HTML reports, with their styles and charts inline."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from shopsift.store.fs.atomic import replacing, writing_to


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def write_page(page: str, path: Path) -> None:
    """Write the page atomically. A character that UTF-8 cannot encode becomes `?`."""
    with writing_to(path), replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


@cache
def _environment() -> Environment:
    environment = Environment(
        extensions=["jinja2.ext.i18n"],
        loader=PackageLoader("shopsift.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Templates that the web page shares mark their text for it. Here the text stays English.
    environment.install_null_translations(newstyle=True)  # type: ignore[attr-defined]
    environment.policies["ext.i18n.trimmed"] = True
    return environment
