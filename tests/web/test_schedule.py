"""When the nightly schedule is due, in Tallinn, whose clocks change at 03:00 and 04:00."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from shopsift.store.calendar import Calendar
from shopsift.web.jobs.schedule import Schedule

TALLINN = ZoneInfo("Europe/Tallinn")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=TALLINN).astimezone(UTC)


@pytest.fixture
def schedule(store):
    store.calendar = Calendar(TALLINN)
    return Schedule(store)


def nights(schedule, start, hours):
    """Return the local times at which a server that runs for so many hours starts a night."""
    found = []
    for now in (start + timedelta(minutes=30 * n) for n in range(2 * hours)):
        if schedule.is_due(now):
            schedule.note_start(now)
            found.append(f"{now.astimezone(TALLINN):%d %H:%M}")
    return found


@pytest.mark.parametrize(
    ("start", "clock", "expected"),
    [
        ("2026-03-27 12:00", time(3, 30), ["28 03:30", "29 04:30", "30 03:30"]),
        ("2026-10-23 12:00", time(3, 30), ["24 03:30", "25 03:30", "26 03:30"]),
        ("2026-10-23 12:00", time(0), ["24 00:00", "25 00:00", "26 00:00"]),
    ],
)
def test_each_night_runs_once_across_summer_time(schedule, start, clock, expected):
    schedule.set(clock, at(start))
    assert nights(schedule, at(start), 72) == expected


def test_missed_nights_run_once_after_a_restart(store, schedule):
    schedule.set(time(3), at("2026-06-01 12:00"))
    # Saving the same time again does not cancel what is owed.
    schedule.set(time(3), at("2026-06-09 08:00"))
    assert nights(Schedule(store), at("2026-06-09 09:00"), 24) == ["09 09:00", "10 03:00"]
    schedule.set(None, at("2026-06-10 09:00"))
    assert nights(schedule, at("2026-06-10 09:00"), 48) == []


def test_a_clock_that_was_ahead_does_not_hold_the_nights_back(schedule):
    schedule.set(time(3), at("2036-06-01 12:00"))
    assert nights(schedule, at("2026-06-01 12:00"), 24) == ["02 03:00"]


def test_the_api_sets_the_schedule(client):
    assert client.post("/api/schedule", json={"at": "4.15"}).json["at"] == "04:15"
    assert client.post("/api/schedule", json={"at": "24:00"}).status_code == 400
    assert client.get("/api/schedule").json["at"] == "04:15"
    assert client.post("/api/schedule", json={"at": None}).json["next_night"] is None
