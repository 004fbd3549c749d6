"""Failures that a user can act on. Each message is one line that names the cause."""

# A command names at most this many of a file's bad rows.
MAX_COMPLAINTS = 100


class ShopsiftError(Exception):
    """The base of every error that shopsift raises on purpose."""


class AddressError(ShopsiftError, ValueError):
    """Text that is not a web address."""


class InputError(ShopsiftError):
    """A file or a setting that cannot be used."""


class PageError(ShopsiftError):
    """A fetched document that cannot be read. It never ends a run."""


class TooLargeError(PageError):
    """A document past a stated limit of size."""


class StoreError(ShopsiftError):
    """A store that cannot be read or written."""


class BusyError(StoreError):
    """Another command is crawling this shop into this store."""


class EngineError(ShopsiftError):
    """The nightly job's engine did not start, or failed."""


class ExportError(ShopsiftError):
    """An export that cannot be written."""


def first_line(error: BaseException) -> str:
    """The cause of another library's error, short enough for a one-line message."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0][:300]
