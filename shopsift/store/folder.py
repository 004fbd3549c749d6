"""The store's folder: its format version, and where things lie in it."""

import hashlib
import uuid
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from shopsift.errors import StoreError
from shopsift.store.files import read_json, write_json, writing_to

FORMAT = 1
DEFAULT_STORE = "shopsift-data"


class Store:
    def __init__(self, root: Path | str, *, create: bool = False) -> None:
        if "://" in str(root):
            raise StoreError(f"the store must be a folder, not {root}")
        self.root = Path(root).expanduser().absolute()
        self.segments = self.root / "segments"
        self.verdicts = self.root / "verdicts"
        self.rules = self.root / "rules"
        self.addresses = self.root / "addresses"
        self.imports = self.root / "imports"
        self.runs = self.root / "runs"
        self.journals = self.root / "journals"
        description = self.root / "store.json"
        if create and not description.exists():
            self._create(description)
        if not description.exists():
            raise StoreError(f"there is no store at {root}: crawl first, or name one with --store")
        version = read_json(description, "format")["format"]
        if version != FORMAT:
            raise StoreError(
                f"the store at {root} has format {version!r}, and this shopsift reads format "
                f"{FORMAT}: upgrade shopsift"
            )

    def _create(self, description: Path) -> None:
        with writing_to(self.root):
            self.root.mkdir(parents=True, exist_ok=True)
            others = [path for path in self.root.iterdir() if not path.name.startswith(".")]
            # Another command may have made the store this very moment.
            if description.exists():
                return
            if any(path.name != "lost+found" for path in others):
                raise StoreError(f"{self.root} has other files in it: name a new or empty folder")
            write_json(description, {"format": FORMAT})


def file_name(text: str) -> str:
    """A shop's or a spider's name in a form that every file system takes."""
    name = quote(text.replace(":", "+"), safe="+").replace("%", "~")
    if len(name) > 100 or name.startswith(".") or name != name.lower():
        # Some file systems know no case, and none takes a name of any length.
        name = f"{name[:80].lstrip('.')}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    return name


def new_id() -> str:
    """A name for a crawl or a run that no other writer picks, and that sorts by time."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}Z-{uuid.uuid4().hex[:6]}"


def time_of(crawl_id: str) -> datetime:
    """When `new_id` made an id, to the second."""
    return datetime.strptime(crawl_id[:15], "%Y%m%dT%H%M%S").replace(tzinfo=UTC)
