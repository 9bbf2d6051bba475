"""Study planning: objective priorities, and the workload of each day until the exam."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from quizzes.core.scheduling.reading import Reading

DEFAULT_SECONDS_PER_QUESTION = 60  # Includes reading the feedback.
MIN_SECONDS_PER_QUESTION = 15
PACE_PRIOR = 10  # The weight of the default pace, in answers.
COVERAGE_THRESHOLD = 5  # First answers after which an objective counts as covered.
DOMAIN_PRIOR = 4  # The weight of the domain's score in an objective's estimate, in answers.
MOCK_OFFSET_DAYS = (14, 7, 2)  # Before the exam date.
FIRST_REVIEW_DELAY = timedelta(days=2)
# Of a day's capacity, so that a backlog cannot stall coverage and the forecast.
MIN_NEW_SHARE = 0.25
MAX_SESSION_LENGTH = 200
WARM_UP_LENGTH = 10  # Maximum number of reviews on exam day and the day before.
KNOWN_SCORE = 0.75  # The estimated score on an objective from which its lesson is skipped.
DAYS_WITHOUT_DATE = 7


class PlannedDay(NamedTuple):
    date: date
    review_count: int = 0
    new_count: int = 0
    is_mock: bool = False
    is_final: bool = False  # Only the revision sheet and a warm-up.
    readings: Sequence[Reading] = ()

    @property
    def total(self) -> int:
        return self.review_count + self.new_count


def estimate_objective_score(
    *, correct_count: int, answered_count: int, domain_score: float
) -> float:
    return (correct_count + DOMAIN_PRIOR * domain_score) / (answered_count + DOMAIN_PRIOR)


def compute_gain(
    share: float, *, correct_count: int, answered_count: int, domain_score: float
) -> float:
    """Return the expected score gain from mastering an objective: `share` times its error rate."""
    score = estimate_objective_score(
        correct_count=correct_count, answered_count=answered_count, domain_score=domain_score
    )
    return share * (1 - score)


def is_objective_known(*, correct_count: int, answered_count: int, domain_score: float) -> bool:
    """One correct answer may be a guess, so it suffices only if `domain_score` is high too."""
    score = estimate_objective_score(
        correct_count=correct_count, answered_count=answered_count, domain_score=domain_score
    )
    return correct_count > 0 and score >= KNOWN_SCORE


def estimate_seconds_per_question(*, answer_count: int, seconds: int) -> float:
    return max(
        MIN_SECONDS_PER_QUESTION,
        (seconds + PACE_PRIOR * DEFAULT_SECONDS_PER_QUESTION) / (answer_count + PACE_PRIOR),
    )


def compute_daily_capacity(minutes: int, seconds_per_question: float) -> int:
    return min(MAX_SESSION_LENGTH, max(1, int(60 * minutes / seconds_per_question)))


def is_mock_day(day: date, exam_date: date | None, last_mock_date: date | None) -> bool:
    has_recent_mock = last_mock_date is not None and (day - last_mock_date).days < 2
    return (
        exam_date is not None and (exam_date - day).days in MOCK_OFFSET_DAYS and not has_recent_mock
    )


def list_plan_dates(today: date, exam_date: date | None) -> list[date]:
    """Return the dates before `exam_date`, only `today` on exam day, or else one week."""
    is_upcoming = exam_date is not None and exam_date >= today
    day_count = (exam_date - today).days if exam_date and is_upcoming else DAYS_WITHOUT_DATE
    start = today.toordinal()
    return list(map(date.fromordinal, range(start, start + max(1, day_count))))


def is_final_day(day: date, exam_date: date | None) -> bool:
    return exam_date is not None and 0 <= (exam_date - day).days <= 1


def plan_days(
    *,
    today: date,
    exam_date: date | None,
    due: Mapping[date, int],
    unseen_count: int,
    daily_capacity: int,
    answered_today: int = 0,
    minutes_read_today: int = 0,
    seconds_per_question: float = DEFAULT_SECONDS_PER_QUESTION,
    mock_dates: Collection[date] = (),
    readings: Mapping[date, Sequence[Reading]] = {},
    card_minutes: Mapping[date, int] = {},
) -> list[PlannedDay]:
    """Fill the capacity that `readings` and `card_minutes` leave. Reviews beyond it carry over.

    `unseen_count` is the new questions available now; each reading adds its own.
    """
    due_by_date = Counter(due)
    backlog = sum(count for day, count in due.items() if day < today)
    days = []
    for day in list_plan_dates(today, exam_date):
        backlog += due_by_date[day]
        answered_count, minutes = (answered_today, minutes_read_today) if day == today else (0, 0)
        available = daily_capacity - ceil(60 * card_minutes.get(day, 0) / seconds_per_question)
        if is_final_day(day, exam_date):
            capacity = max(0, min(available, WARM_UP_LENGTH) - answered_count)
            days.append(PlannedDay(day, min(backlog, capacity), is_final=True))
            continue
        if day in mock_dates:
            days.append(PlannedDay(day, is_mock=True))
            continue
        day_readings = readings.get(day, ())
        minutes += sum(reading.minutes for reading in day_readings)
        unseen_count += sum(reading.unseen_count for reading in day_readings)
        reading_cost = ceil(60 * minutes / seconds_per_question)
        capacity = max(0, available - answered_count - reading_cost)
        min_new_count = max(1, int(capacity * MIN_NEW_SHARE)) if capacity > 1 else 0
        new_count = min(unseen_count, max(capacity - backlog, min_new_count))
        review_count = min(backlog, capacity - new_count)
        backlog, unseen_count = backlog - review_count, unseen_count - new_count
        due_by_date[day + FIRST_REVIEW_DELAY] += new_count
        days.append(PlannedDay(day, review_count, new_count, readings=day_readings))
    return days


def count_uncovered_families(*, family_count: int, seen_count: int) -> int:
    """Return how many more families must be seen before the objective counts as covered."""
    return max(0, min(COVERAGE_THRESHOLD, family_count) - seen_count)


def compute_streak(active_dates: Iterable[date], today: date) -> int:
    """Count consecutive `active_dates` that end `today` or yesterday."""
    days = set(active_dates)
    day = today if today in days else today - timedelta(days=1)
    day_count = 0
    while day - timedelta(days=day_count) in days:
        day_count += 1
    return day_count
