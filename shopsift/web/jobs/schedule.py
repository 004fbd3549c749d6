"""The nightly schedule: at which time the server refreshes the shops, and whether that is due."""

from datetime import UTC, datetime, time, timedelta

from shopsift.errors import StoreError
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import read_json, write_json, writing_to

_DAY = timedelta(days=1)


class Schedule:
    """A time of day on the clocks of the store's time zone, which is kept in a file."""

    def __init__(self, store: Store) -> None:
        self._path, self._calendar = store.server / "schedule.json", store.calendar

    @property
    def at(self) -> time | None:
        """The time of day, or None if the schedule is off."""
        saved = self._read()
        return saved[0] if saved else None

    def set(self, at: time | None, now: datetime) -> None:
        """Run from now on at this time, or never."""
        if at is None:
            with writing_to(self._path):
                self._path.unlink(missing_ok=True)
        elif at != self.at:
            self._write(at, now)

    def next_night(self, now: datetime) -> datetime | None:
        """Return when the next night is due. One that has been missed is in the past."""
        if not (saved := self._read()):
            return None
        at, since = saved
        if since > now + _DAY:
            # The clock was ahead, and must not hold the nights back until that day comes.
            self._write(at, since := now)
        day = self._calendar.day_of(since)
        # A time that summer time skips comes an hour later, and one that it repeats comes once.
        nights = (datetime.combine(day + n * _DAY, at, self._calendar.zone) for n in (-1, 0, 1, 2))
        return next(it for it in (night.astimezone(UTC) for night in nights) if it > since)

    def is_due(self, now: datetime) -> bool:
        return (night := self.next_night(now)) is not None and night <= now

    def note_start(self, now: datetime) -> None:
        """Record that a night has begun. It stands for all that were missed before it."""
        if (at := self.at) is not None:
            self._write(at, now)

    def _read(self) -> tuple[time, datetime] | None:
        """Return the time of day and the moment up to which no night is owed, if both are whole."""
        try:
            saved = read_json(self._path, "at", "since")
            return time.fromisoformat(saved["at"]), datetime.fromtimestamp(saved["since"], UTC)
        except (StoreError, TypeError, ValueError, OverflowError):
            return None

    def _write(self, at: time, since: datetime) -> None:
        with writing_to(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_json(self._path, {"at": f"{at:%H:%M}", "since": since.timestamp()})
