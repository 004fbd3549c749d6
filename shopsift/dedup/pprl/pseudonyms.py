"""Pseudonyms, which stand for a table's ids in the file that is handed over."""

import hashlib
import hmac
from base64 import b32encode


def pseudonyms_of(records: list[tuple[str, bytes]]) -> dict[str, str]:
    """Map each record's id to its pseudonym.

    They are keyed by all of the table's ids and encodings. So encoding the same table again gives
    the same pseudonyms, while the other owner, who has the secret, cannot try out ids against them.
    """
    table = hashlib.sha256()
    for name, bits in sorted(records):
        table.update(ascii(name).encode() + bits)
    key = table.digest()
    digests = {name: hmac.digest(key, ascii(name).encode(), "sha256") for name, _ in records}
    # The prefix keeps a spreadsheet from taking one for a number.
    return {name: f"id-{b32encode(each[:10]).decode().lower()}" for name, each in digests.items()}
