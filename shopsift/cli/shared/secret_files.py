"""Reading a secret from a file or the environment, since other users can see a command line."""

import codecs
import os
from pathlib import Path

from shopsift.errors import InputError, first_line

_MAX_BYTES = 4096


def read_secret(path: Path | None, variable: str) -> bytes | None:
    """Return the secret in the file or, without one, in the environment variable, if it is set.

    The bytes are the same whichever editor or shell saved the file: UTF-16 becomes UTF-8, and a
    byte order mark and surrounding white space are removed.
    """
    if path is None:
        return os.environ.get(variable, "").encode(errors="surrogateescape").strip() or None
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except FileNotFoundError as error:
        # The message leaves the path out, since the user may have typed the secret in its place.
        raise InputError("the secret's or token's file is not there: give its name") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error
    if len(content) > _MAX_BYTES:
        raise InputError(f"{path} has over {_MAX_BYTES:,} bytes, and so is no secret's file")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", "backslashreplace").encode()
    if not (content := content.removeprefix(codecs.BOM_UTF8).strip()):
        raise InputError(f"{path} is empty")
    return content
