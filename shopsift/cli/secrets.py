"""Secrets come from a file or the environment, since other users can see a command line."""

import codecs
import os
from pathlib import Path

from shopsift.errors import InputError, first_line

_MOST_BYTES = 4096


def read_secret(path: Path | None, variable: str) -> bytes | None:
    """The same bytes whichever editor or shell saved it, and with no space around them."""
    if path is None:
        return os.environ.get(variable, "").encode(errors="surrogateescape").strip() or None
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except FileNotFoundError as error:
        # Not named: it may be the secret itself.
        raise InputError("the secret's or token's file is not there: give its name") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error
    if len(content) > _MOST_BYTES:
        raise InputError(f"{path} has over {_MOST_BYTES:,} bytes, and so is no secret's file")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", "backslashreplace").encode()
    if not (content := content.removeprefix(codecs.BOM_UTF8).strip()):
        raise InputError(f"{path} is empty")
    return content
