from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from quizzes.core.scheduling.plan import compute_streak, is_mock_day, plan_days
from quizzes.core.scheduling.reviews import compute_due_date, update_memory_state

TODAY = date(2027, 3, 1)


def get_date(offset):
    return TODAY + timedelta(days=offset)


def build_plan(last_mock_date=None, daily_capacity=30, **overrides):
    arguments = {"exam_date": get_date(21), "due": {}, "unseen_count": 500} | overrides
    dates = map(get_date, range(21))
    mock_dates = {day for day in dates if is_mock_day(day, arguments["exam_date"], last_mock_date)}
    return plan_days(today=TODAY, daily_capacity=daily_capacity, mock_dates=mock_dates, **arguments)


def test_plan_days_with_backlog_stays_within_capacity():
    days = build_plan(due={get_date(-n): 25 for n in range(5)})
    assert (days[0].review_count, days[0].new_count) == (23, 7)
    assert max(day.total for day in days) == 30
    assert build_plan(due={get_date(-1): 125}, unseen_count=0)[0].review_count == 30


def test_plan_days_schedules_mocks_before_exam_unless_recently_taken():
    assert [day.date for day in build_plan() if day.is_mock] == [
        get_date(7),
        get_date(14),
        get_date(19),
    ]
    assert [
        day.date
        for day in build_plan(exam_date=get_date(7), last_mock_date=get_date(-1))
        if day.is_mock
    ] == [get_date(5)]


def test_plan_days_without_future_exam_date_covers_one_week():
    assert len(build_plan(exam_date=None)) == len(build_plan(exam_date=get_date(-3))) == 7


def test_compute_streak_without_activity_today_counts_from_yesterday():
    assert compute_streak([get_date(-1), get_date(-2), get_date(-4)], TODAY) == 2
    assert compute_streak([get_date(0), get_date(-1)], TODAY) == 2
    assert compute_streak([get_date(-2)], TODAY) == 0


def test_update_memory_state_correct_guess_equals_mistake():
    wrong, guessed, unsure, sure = (
        update_memory_state(None, elapsed_days=0, correct=correct, confidence=confidence)
        for correct, confidence in [
            (False, ""),
            (True, "guessed"),
            (True, "unsure"),
            (True, "sure"),
        ]
    )
    assert wrong == guessed
    assert guessed.stability < unsure.stability < sure.stability


def test_update_memory_state_correct_answers_increase_interval():
    memory, intervals = None, []
    for _ in range(4):
        memory = update_memory_state(
            memory, elapsed_days=memory.interval if memory else 0, correct=True
        )
        intervals.append(memory.interval)
    assert intervals == [2, 11, 46, 163]


@given(st.integers(1, 400), st.integers(1, 100))
def test_compute_due_date_never_exceeds_exam_date(interval, days_left):
    assert TODAY < compute_due_date(TODAY, interval, get_date(days_left)) <= get_date(days_left)


def test_plan_days_with_backlog_and_small_capacity_keeps_one_new_question():
    days = [build_plan(due={get_date(-1): 50}, daily_capacity=size)[0] for size in (1, 2, 3)]
    assert [(day.review_count, day.new_count) for day in days] == [(1, 0), (1, 1), (2, 1)]
