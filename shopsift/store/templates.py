"""Each shop's learned template, in a file beside its URL rules."""

from dataclasses import asdict

from shopsift.errors import StoreError
from shopsift.extract.template.learner import Template
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import StorePath, read_json, write_json, writing_to

FILE_NAME = "template.json"


def read_template(store: Store, shop: str) -> Template:
    """Return a shop's template. A missing or damaged one is empty, and so is learned anew."""
    path = _path(store, shop)
    try:
        return read_file(path) if path.exists() else Template()
    except StoreError:
        return Template()


def write_template(store: Store, shop: str, template: Template) -> None:
    path = _path(store, shop)
    if template != Template() or path.exists():
        with writing_to(path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_json(path, {"shop": shop} | asdict(template))


def read_file(path: StorePath) -> Template:
    """Return the template in a file, or raise `StoreError` if the file is damaged."""
    content = read_json(path, "shop", *asdict(Template()))
    try:
        return Template(
            {None: None, ",": ",", ".": "."}[content["decimal_mark"]],
            list(map(str, content["price_slots"])),
            {slot: str(value) for slot, value in content["fixed_slots"].items()},
            {slot: float(ratio) for slot, ratio in content["markup_ratios"].items()},
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise StoreError(f"{path} is damaged: it is no template") from error


def _path(store: Store, shop: str) -> StorePath:
    return store.rules / file_name(shop) / FILE_NAME
