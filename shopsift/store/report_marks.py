"""How far the last report, and the news of each destination, have come."""

import hashlib
from datetime import datetime
from typing import Any, NamedTuple

from shopsift.errors import StoreError
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, listing, read_json, write_json, writing_to

# The waiting offers are kept beside the shops' times, under a name that no shop can have.
_WAITING = ""


class Mark(NamedTuple):
    """What was known of the shops at one moment."""

    # This has, for each shop, the time up to which its prices were known. Shops are crawled at
    # their own pace, so one time for them all would hide what a slow shop's crawl stores later.
    times: dict[str, datetime]
    # These new offers had no product yet, so they count as having come after the mark.
    waiting: frozenset[str] = frozenset()


class ReportMarks(NamedTuple):
    """The two moments that the last report compared."""

    since: Mark
    until: Mark


class NewsMarks(NamedTuple):
    """What one destination has been told."""

    until: Mark
    # This maps each shop that it knows to give no prices to a name for that spell.
    silent: dict[str, str]


def read_marks(store: Store, mine: str | None) -> ReportMarks:
    path = _path(store, "last", mine)
    content = _read(path, ReportMarks._fields)
    return ReportMarks(_mark(content["since"], path), _mark(content["until"], path))


def write_marks(store: Store, mine: str | None, marks: ReportMarks) -> None:
    _write(_path(store, "last", mine), {"since": _texts(marks.since), "until": _texts(marks.until)})


def read_news_marks(store: Store, mine: str | None, destination: str) -> NewsMarks:
    """`destination` is a digest that does not give away the destination's secrets."""
    content = _read(path := _path(store, f"news-{destination}", mine), NewsMarks._fields)
    return NewsMarks(_mark(content["until"], path), content["silent"])


def write_news_marks(store: Store, mine: str | None, destination: str, marks: NewsMarks) -> None:
    content = {"until": _texts(marks.until), "silent": marks.silent}
    _write(_path(store, f"news-{destination}", mine), content)


def forget_marks_of(store: Store, shop: str) -> None:
    """Delete the marks of the shop's own reports, and take it out of all the others."""
    for path in listing(_folder(store), "*.json"):
        if path.stem.endswith(_digest(shop)):
            path.unlink()
            continue
        content = read_json(path)
        for part in content.values():
            part.pop(shop, None)
        write_json(path, content)


def _path(store: Store, kind: str, mine: str | None) -> StorePath:
    return _folder(store) / f"{kind}-{_digest(mine)}.json"


def _folder(store: Store) -> StorePath:
    return store.root / "report" / "marks"


def _digest(mine: str | None) -> str:
    return hashlib.sha256((mine or "").casefold().encode()).hexdigest()[:16]


def _read(path: StorePath, names: tuple[str, ...]) -> dict[str, Any]:
    return read_json(path, *names) if path.exists() else {name: {} for name in names}


def _write(path: StorePath, content: dict[str, Any]) -> None:
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, content)


def _texts(mark: Mark) -> dict[str, Any]:
    times = {shop: time.isoformat() for shop, time in mark.times.items()}
    return times | {_WAITING: sorted(mark.waiting)} if mark.waiting else times


def _mark(texts: Any, path: StorePath) -> Mark:
    try:
        waiting = frozenset(texts.pop(_WAITING, ()))
        return Mark({shop: datetime.fromisoformat(text) for shop, text in texts.items()}, waiting)
    except (AttributeError, TypeError, ValueError) as error:
        raise StoreError(f"{path} is damaged: delete it") from error
