"""Days in a store's time zone. The store keeps times in UTC, and people ask for days."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from shopsift.records import now

if TYPE_CHECKING:
    from numpy.typing import NDArray

_EPOCH = date(1970, 1, 1)
# Every zone's days begin on a quarter of an hour.
_QUARTER_HOUR_MS = 15 * 60 * 1000


@dataclass(frozen=True)
class Calendar:
    zone: ZoneInfo

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

    def today(self) -> date:
        return self.day_of(now())

    def cutoff(self) -> datetime:
        """Return the end of today. What is dated then or later does not count yet."""
        return self.start_of(self.today() + timedelta(days=1))

    def day_numbers(self, milliseconds: "NDArray[Any]") -> "NDArray[Any]":
        """Return the `day_number` of each time, which is in milliseconds since the epoch."""
        import numpy as np  # Every command opens a store, and `--help` must stay quick.

        # Arrow could do this, but it has no time zone database on Windows.
        quarters, places = np.unique(milliseconds // _QUARTER_HOUR_MS, return_inverse=True)
        epoch, quarter = datetime.fromtimestamp(0, UTC), timedelta(minutes=15)
        days = [day_number(self.day_of(epoch + each * quarter)) for each in quarters.tolist()]
        return np.array(days, np.int64)[places]


def day_number(day: date) -> int:
    """Return the day counted from 1970."""
    return (day - _EPOCH).days


def machine_zone() -> str:
    """Return the name of this machine's time zone, or UTC if it has no name that others know."""
    import tzlocal  # Only a new store needs it.

    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC").key
    except (LookupError, ValueError, OSError):
        return "UTC"
