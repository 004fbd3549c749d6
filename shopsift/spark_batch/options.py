"""The options with which the user chooses how offers are matched."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str = "default"
    # Sorted neighbourhood sorts on this many characters of the name, and its window holds this many
    # records.
    key_length: int = 30
    window: int = 3
    # None stands for the model that comes with shopsift.
    model: Path | None = None
    # These blocking passes, named as in `PASSES`, run beside the default ones.
    extra_passes: tuple[str, ...] = ()
