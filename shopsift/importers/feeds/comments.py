"""Passes over the comments that a script may write before the data that it saves."""

import re

_COMMENTS = re.compile(r"(?:\s*(?:(?:#|//)[^\r\n]*|/\*.*?\*/))*\s*", re.DOTALL)


def after_comments(text: str) -> str:
    """Return a text from its first character that is neither white space nor in a comment."""
    return _COMMENTS.sub("", text, count=1)
