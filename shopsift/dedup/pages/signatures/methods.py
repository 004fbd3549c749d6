"""The signatures that a user can choose from. docs/duplicate-pages.md describes each."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib import import_module
from typing import Protocol

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.pages.near_index import MAX_DISTANCE
from shopsift.dedup.pages.signatures.fingerprints import md5
from shopsift.dedup.pages.signatures.lookup3 import lookup3
from shopsift.dedup.pages.signatures.textprofile import text_profile
from shopsift.errors import InputError, first_line

DEFAULT_SIGNATURE, DEFAULT_DISTANCE = "auto", 3


class Content(Protocol):
    """The page that a signature is given. Only `url`, `body` and `text` are public."""

    url: str
    body: bytes

    @property
    def text(self) -> str: ...

    @property
    def md5(self) -> str: ...

    @property
    def simhash(self) -> str: ...


class Signature(ABC):
    """A way to detect duplicates: a page repeats an earlier one with the same fingerprint.

    Only pages of one shop are compared. With a `distance`, fingerprints are 64 bits, and may differ
    in that many of them.
    """

    distance: int = 0

    @abstractmethod
    def fingerprint(self, page: Content) -> str:
        """Return 64 bits in hexadecimal if there is a `distance`, and otherwise any short text."""

    @property
    def name(self) -> str:
        return type(self).__name__.lower()


class Md5(Signature):
    def fingerprint(self, page: Content) -> str:
        return page.md5


class Lookup3(Signature):
    def fingerprint(self, page: Content) -> str:
        return f"{lookup3(page.body):016x}"


class TextProfile(Signature):
    def fingerprint(self, page: Content) -> str:
        return text_profile(page.text) if page.text else md5(page.body)


class SimHash(Signature):
    def __init__(self, distance: int = DEFAULT_DISTANCE) -> None:
        self.distance = distance

    def fingerprint(self, page: Content) -> str:
        return page.simhash


class Auto(Signature):
    """The default signature, which stands for all the steps of `cascade.Cascade`.

    The fingerprint serves only the first step, and `distance` applies to a later step's SimHashes.
    """

    def __init__(self, distance: int = DEFAULT_DISTANCE) -> None:
        self.distance = distance

    def fingerprint(self, page: Content) -> str:
        return xxh3_64_hexdigest(page.body)


_BUILT_IN: dict[str, Callable[[int], Signature]] = {
    "md5": lambda _: Md5(),
    "lookup3": lambda _: Lookup3(),
    "textprofile": lambda _: TextProfile(),
    "simhash": SimHash,
    "auto": Auto,
}
NAMES = tuple(_BUILT_IN)


def signature_named(name: str | type, distance: int = DEFAULT_DISTANCE) -> Signature:
    """Return a signature by one of `NAMES`, or by a user's class or its import path."""
    if not 0 <= distance <= MAX_DISTANCE:
        raise InputError(f"the distance must be from 0 to {MAX_DISTANCE}, not {distance}")
    if isinstance(name, str) and (factory := _BUILT_IN.get(name.strip().lower())):
        return factory(distance)
    if isinstance(name, str) and "." not in name:
        choices = ", ".join(NAMES)
        raise InputError(f"there is no signature {name!r}: name {choices} or a module.Class")
    try:
        if isinstance(name, str):
            module, _, attribute = name.rpartition(".")
            signature = getattr(import_module(module), attribute)()
        else:
            signature = name()
    except Exception as error:
        raise InputError(f"cannot load the signature {name}: {first_line(error)}") from error
    if not isinstance(signature, Signature):
        raise InputError(f"{name} is no shopsift.Signature")
    if type(signature.distance) is not int or not 0 <= signature.distance <= MAX_DISTANCE:
        raise InputError(f"the distance of {name} must be a whole number from 0 to {MAX_DISTANCE}")
    if signature.name in NAMES:
        raise InputError(f"{name} has the name of a built-in signature: rename the class")
    return signature
