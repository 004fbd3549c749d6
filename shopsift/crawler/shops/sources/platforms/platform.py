"""What the module of a shop platform must provide, so that its public catalogue can be read."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from shopsift.crawler.http.call import Call
from shopsift.extract.apis.listed import Listed
from shopsift.extract.html.document import Document


class Answer(NamedTuple):
    listed: Sequence[Listed] = ()
    # These fetch the rest of the catalogue. A call that has been made is not made again.
    calls: Sequence[Call] = ()
    # This is true if the catalogue is known to have more than the calls can reach.
    is_cut_short: bool = False


class Platform(Protocol):
    """A module that reads one platform's catalogue. Its functions are pure."""

    # This is the name that verdicts show, such as "WooCommerce".
    NAME: str

    def recognise(self, document: Document, headers: Mapping[str, str]) -> list[Call]:
        """Return the first calls if a page is the platform's. Headers' names are in lower case."""

    def read(self, call: Call, data: Any, headers: Mapping[str, str]) -> Answer:
        """Read the JSON that a call gave. Raise `PageError` if it is no part of a catalogue."""

    def fallback(self, call: Call) -> Call | None:
        """Return the call to try in place of one that has failed or was forbidden, if any."""
