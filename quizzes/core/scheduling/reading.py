"""The distribution of unread lessons over the days of a study plan."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from operator import attrgetter
from typing import NamedTuple

# Of a day's minutes: a lesson is added below the minimum, but a second never beyond the maximum.
MIN_READING_SHARE = 1 / 3
MAX_READING_SHARE = 0.85


class Reading(NamedTuple):
    """A lesson, or one day's part of a lesson that is longer than a day's minutes."""

    lesson_id: int
    minutes: int
    unseen_count: int = 0  # New questions that become available once it is read.
    priority: float = 0
    is_partial: bool = False


@dataclass(frozen=True)
class ReadingSchedule:
    by_date: dict[date, list[Reading]]
    omitted: list[Reading]


def schedule_readings(
    readings: Sequence[Reading],
    dates: Sequence[date],
    *,
    daily_minutes: int,
    has_deadline: bool,
    first_day_minutes_read: int = 0,
) -> ReadingSchedule:
    """Distribute `readings` over `dates` in order, within `daily_minutes`.

    With `has_deadline`, omit the readings of lowest priority until the others fit.
    """
    kept, omitted = list(readings), list[Reading]()
    while True:
        total_minutes = sum(reading.minutes for reading in kept)
        if not has_deadline or total_minutes <= len(dates) * daily_minutes:  # Else some must go.
            queue, by_date = deque(kept), {}
            for index, day in enumerate(dates):
                minutes_read = 0 if index else first_day_minutes_read
                target_minutes = MIN_READING_SHARE * daily_minutes
                if has_deadline:
                    even_minutes = (minutes_read + total_minutes) / (len(dates) - index)
                    target_minutes = max(target_minutes, even_minutes)
                by_date[day] = _pop_day_readings(queue, minutes_read, target_minutes, daily_minutes)
                total_minutes -= sum([reading.minutes for reading in by_date[day]])
            if not (queue and has_deadline):
                return ReadingSchedule(by_date, omitted)
        omitted.append(min(reversed(kept), key=attrgetter("priority")))
        kept.remove(omitted[-1])


def _pop_day_readings(
    queue: deque[Reading], minutes_read: int, target_minutes: float, daily_minutes: int
) -> list[Reading]:
    readings = []
    while queue and minutes_read < target_minutes:
        reading = queue[0]
        if minutes_read and minutes_read + reading.minutes > MAX_READING_SHARE * daily_minutes:
            break
        if reading.minutes > daily_minutes:
            queue[0] = reading._replace(minutes=reading.minutes - daily_minutes, is_partial=True)
            return [reading._replace(minutes=daily_minutes, unseen_count=0, is_partial=True)]
        readings.append(queue.popleft())
        minutes_read += reading.minutes
    return readings
