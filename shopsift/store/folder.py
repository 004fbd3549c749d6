"""Opening or creating a store, and naming the files and folders in it."""

import hashlib
import os
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote
from zoneinfo import ZoneInfo

from shopsift.errors import StoreError
from shopsift.store.calendar import Calendar, machine_zone
from shopsift.store.fs.atomic import StorePath, listing, read_json, write_json, writing_to
from shopsift.store.fs.s3 import S3Path

FORMAT = 2
_REMEDY = (
    f'restore it, or write {{"format": {FORMAT}, "time_zone": "Europe/Tallinn"}} in it, with your'
    " time zone, if this shopsift made the store"
)
DEFAULT_STORE = "shopsift-data"


class Store:
    """A store in a local folder or at `s3://bucket/prefix`, with the paths of its parts.

    Opening one raises `StoreError` if it is damaged, has a newer format, or is missing and `create`
    is not set.
    """

    def __init__(self, root: StorePath | str, *, create: bool = False) -> None:
        self.root = _path_of(str(root))
        self.segments = self.root / "segments"
        self.verdicts = self.root / "verdicts"
        self.rules = self.root / "rules"
        self.sources = self.root / "sources"
        self.addresses = self.root / "addresses"
        self.moves = self.root / "moves"
        self.imports = self.root / "imports"
        self.columns = self.root / "columns"
        self.decisions = self.root / "decisions"
        self.runs = self.root / "runs"
        self.receipts = self.root / "receipts"
        self.shops = self.root / "shops"
        self.remainders = self.root / "remainders"
        self._description = description = self.root / "store.json"
        if not description.exists():
            if isinstance(self.root, S3Path) and not S3Path(self.root.parts[0]).exists():
                raise StoreError(f"there is no bucket s3://{self.root.parts[0]}")
            if listing(self.segments, "*/*.commit.json"):
                raise StoreError(f"{description} is gone: {_REMEDY}")
            if not create:
                advice = "crawl or import first, or name another folder"
                raise StoreError(f"there is no store at {root}: {advice}")
            self._create(description)
        try:
            described = read_json(description, "format")
        except StoreError as error:
            if isinstance(error.__cause__, ValueError):
                raise StoreError(f"{description} is damaged: {_REMEDY}") from error
            raise
        self.id: str = described.get("id", "")
        if not isinstance(version := described["format"], int) or version < 1:
            raise StoreError(f"{description} is damaged: {_REMEDY}")
        if version > FORMAT:
            raise StoreError(
                f"the store at {root} has format {version}, and this shopsift reads format "
                f"{FORMAT}: upgrade shopsift"
            )
        self.format, zone = version, described.get("time_zone", "UTC")
        try:
            self.calendar = Calendar(ZoneInfo(zone))
        except (LookupError, OSError, TypeError, ValueError) as error:
            raise StoreError(f"{description} names an unknown time zone, {zone!r}") from error

    def set_format(self, version: int) -> None:
        """Record that the store has been migrated."""
        described = {"id": self.id, "time_zone": self.calendar.zone.key}
        write_json(self._description, {"format": version, **described})
        self.format = version

    @property
    def journals(self) -> Path:
        """The folder for journals. It is on this machine, since SQLite locks and rewrites files."""
        if isinstance(self.root, Path):
            return self.root / "journals"
        return self._local_state

    def import_lock(self, key: str) -> Path:
        """Return the file that is locked while the content of an import's key is imported."""
        return self.journals / f".{key.rpartition('-')[2]}.lock"

    @property
    def indexes(self) -> Path:
        """The folder on this machine for search's indexes and its query log."""
        is_ours = isinstance(self.root, Path) and os.access(self.root, os.W_OK)
        return Path(str(self.root) if is_ours else self._local_state, "search")

    @property
    def server(self) -> Path:
        """The folder on this machine for the web page's jobs, uploads and schedule."""
        return self.indexes.with_name("server")

    @property
    def secrets(self) -> Path:
        """The folder on this machine for shops' secrets. It is found even if the store is moved."""
        name = hashlib.sha256((self.id or str(self.root)).encode()).hexdigest()[:16]
        return _state_folder() / "secrets" / name

    @property
    def _local_state(self) -> Path:
        """The folder on this machine for what cannot be kept in the store itself."""
        # The id keeps a store that was deleted and created again from getting the old journals.
        digest = hashlib.sha256(f"{self.root} {self.id}".encode()).hexdigest()[:16]
        return _state_folder() / f"{file_name(self.root.name)}-{digest}"

    def _create(self, description: StorePath) -> None:
        with writing_to(self.root):
            self.root.mkdir(parents=True, exist_ok=True)
            others = listing(self.root)
            # Another command may have made the store this very moment.
            if description.exists():
                return
            if any(path.name != "lost+found" for path in others):
                raise StoreError(f"{self.root} has other files in it: name a new or empty folder")
            write_json(description, {"format": FORMAT, "id": new_id(), "time_zone": machine_zone()})


def is_store(root: str) -> bool:
    """Return whether there is a store at a place, be it whole or damaged."""
    return any((_path_of(root) / name).exists() for name in ("store.json", "segments"))


def _state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "shopsift")


def _path_of(root: str) -> StorePath:
    if root.lower().startswith("s3://"):
        bucket, *folders = root[len("s3://") :].rstrip("/").split("/")
        if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII) or {"", ".", ".."} & {bucket, *folders}:
            # The message does not repeat the URL, which may hold a password.
            raise StoreError("a store on S3 is written s3://bucket/prefix")
        return S3Path(bucket, *folders)
    if "://" in root:
        raise StoreError(f"the store must be a folder or s3://bucket/prefix, not {root}")
    return Path(root).expanduser().absolute()


def file_name(text: str) -> str:
    """Return a shop's or a spider's name in a form that every file system accepts."""
    name = quote(text.replace(":", "+"), safe="+").replace("%", "~")
    if len(name) > 100 or name.startswith(".") or name != name.lower():
        # Some file systems ignore case, and all limit a name's length.
        name = f"{name[:80].lstrip('.')}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    return name


def new_id(after: str = "") -> str:
    """Return an id for a crawl or a run that no other writer picks, and that sorts by time.

    It sorts later than the id `after` even if that was made by a clock that was ahead.
    """
    time = datetime.now(UTC)
    if after >= f"{time:%Y%m%dT%H%M%S%f}":
        time = time_of(after) + timedelta(seconds=1)
    return f"{time:%Y%m%dT%H%M%S%f}Z-{uuid.uuid4().hex[:6]}"


def origin_id(name: str) -> str:
    """Return the id of the crawl or import that a segment's stem or a row's `crawl_id` is from."""
    return "-".join(name.split("-", 2)[:2])


def time_of(crawl_id: str) -> datetime:
    """Return when `new_id` made an id, to the second."""
    return datetime.strptime(crawl_id[:15], "%Y%m%dT%H%M%S").replace(tzinfo=UTC)
