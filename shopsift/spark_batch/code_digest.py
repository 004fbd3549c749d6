"""A digest of shopsift's own code, since a checkout's version number seldom changes."""

import hashlib
from importlib import resources
from importlib.resources.abc import Traversable


def source_digest(folder: Traversable | None = None) -> str:
    digest = hashlib.sha256()
    entries = (folder or resources.files("shopsift")).iterdir()
    for each in sorted(entries, key=lambda each: each.name):
        if each.is_dir() and each.joinpath("__init__.py").is_file():
            digest.update(source_digest(each).encode())
        elif each.name.endswith((".py", ".json")):
            digest.update(each.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
