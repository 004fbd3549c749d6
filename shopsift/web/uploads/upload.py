"""Keeps uploaded files, with the user's choices on how to read them, until they are imported."""

import os
import re
import shutil
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from shopsift.errors import InputError
from shopsift.importers.formats import is_html_name
from shopsift.records import MEGABYTE, as_row
from shopsift.store.folder import new_id
from shopsift.store.fs.atomic import read_json, write_json, writing_to
from shopsift.text import printable

MAX_UPLOAD_BYTES = 512 * MEGABYTE
# The files' folder has no valid module name, so that Python can never import an uploaded file.
FILES = "up-loaded"
_MAX_PARTS = 20
_SECONDS_KEPT = 24 * 3600
_ID = re.compile(r"\d{8}T\d{12}Z-[\da-f]{6}")


@dataclass(kw_only=True)
class Part:
    """Files that are read in one way, and the user's choices for them."""

    files: list[str]
    # This is the shop of the rows that name none or, with `overrides_shop`, of all the rows.
    shop: str | None = None
    overrides_shop: bool = False
    # This maps a field to its column's heading, or to "" for none.
    columns: dict[str, str] = field(default_factory=dict)
    currency: str | None = None
    date: str | None = None
    decimal: str | None = None
    no_prices: bool = False

    def command(self) -> list[str]:
        """Return the words of the command that imports the files."""
        shop = "shop" if self.overrides_shop else "default-shop"
        options = {shop: self.shop, "currency": self.currency}
        options |= {"date": self.date, "decimal": self.decimal}
        return [
            "import",
            *(f"--{name}={value}" for name, value in options.items() if value),
            *(f"--column={name}={heading}" for name, heading in self.columns.items()),
            *["--no-prices"] * self.no_prices,
            *(str(Path(FILES, name)) for name in self.files),
        ]


@dataclass
class Upload:
    folder: Path
    parts: list[Part]

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def files(self) -> Path:
        return self.folder / FILES

    @property
    def names(self) -> list[str]:
        return [name for part in self.parts for name in part.files]

    def save(self) -> None:
        with writing_to(self.folder):
            write_json(self.folder / "upload.json", {"parts": list(map(as_row, self.parts))})


class Uploads:
    """The uploads in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, files: Sequence[tuple[str, IO[bytes]]], choices: Mapping[str, Any]) -> Upload:
        """Keep the files, which are names with their content. The `choices` hold for them all."""
        names = [_file_name(name) for name, _ in files]
        if len({name.casefold() for name in names}) < len(names):
            raise InputError("two of the files have one name: rename one")
        parts = [replace(part, **choices) for part in _parts_of(names)]
        upload = Upload(self._folder / new_id(), parts)
        try:
            with writing_to(self._folder):
                upload.files.mkdir(parents=True)
                for name, (_, content) in zip(names, files, strict=True):
                    with (upload.files / name).open("wb") as file:
                        shutil.copyfileobj(content, file)
            upload.save()
        except BaseException:
            self.delete(upload.id)
            raise
        return upload

    def has(self, upload_id: str) -> bool:
        return (
            bool(_ID.fullmatch(upload_id)) and (self._folder / upload_id / "upload.json").exists()
        )

    def get(self, upload_id: str) -> Upload:
        folder = self._folder / upload_id
        parts = read_json(folder / "upload.json", "parts")["parts"]
        return Upload(folder, [Part(**each) for each in parts])

    def all(self) -> list[Upload]:
        """Return the uploads, newest first."""
        ids = sorted((each.name for each in self._folder.glob("*")), reverse=True)
        return [self.get(each) for each in ids if self.has(each)]

    def delete(self, upload_id: str) -> None:
        shutil.rmtree(self._folder / upload_id, ignore_errors=True)

    def delete_abandoned(self, needed: Collection[str | None]) -> None:
        """Delete the uploads that were last changed a day ago, except those that are `needed`."""
        for folder in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                is_old = time.time() - folder.stat().st_mtime > _SECONDS_KEPT
                if is_old and folder.name not in needed:
                    self.delete(folder.name)


def shown_name(text: str) -> str:
    """Return a command's text without the folder in which it found the uploaded files."""
    return text.replace(f"{FILES}{os.sep}", "")


def _parts_of(names: Sequence[str]) -> list[Part]:
    """Give each table choices of its own, unless they are many. Saved pages are one import."""
    pages = [name for name in names if is_html_name(Path(name))]
    others = [name for name in names if not is_html_name(Path(name))]
    groups = [[name] for name in others] if len(others) <= _MAX_PARTS else [others]
    # Saved pages that name no shop would otherwise be named after the folder that they lie in.
    of_pages = [Part(files=pages, shop=Path(pages[0]).stem)] if pages else []
    return [*(Part(files=group) for group in groups), *of_pages]


def _file_name(given: str) -> str:
    """Return a safe name for an uploaded file.

    As much of it as possible is kept, since its extension gives the format and its stem may name
    the shop.
    """
    name = re.sub(r'[<>:"|?*]', "_", printable(PureWindowsPath(given).name)).strip(". ")
    return name.encode()[-200:].decode(errors="ignore") or "file"
