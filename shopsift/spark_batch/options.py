"""How the user wants offers matched."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str = "default"
    key_length: int = 30
    window: int = 3
    # None is the shipped one.
    model: Path | None = None
    extra_passes: tuple[str, ...] = ()
