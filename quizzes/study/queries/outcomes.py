"""What finished attempts show: corrected mistakes and readiness to book; and the real result."""

from collections.abc import Sequence
from datetime import date

from django.db.models import QuerySet

from quizzes.catalog.queries.snapshot import ExamSnapshot
from quizzes.extensions import passed_exam_queries
from quizzes.models import Attempt, AttemptItem, Enrollment, QuestionVersion
from quizzes.models.prepared import prepare_select
from quizzes.study.queries.history import MAX_LATEST_ATTEMPTS, get_released_mocks

MIN_FRESH_SHARE = 0.8  # Of a mock exam's questions that were unseen, for its score to count.
READY_MOCK_COUNT = 2
# Bounds the search for a previous answer. A mistake is due again the next day, so it is recent.
MAX_SEARCHED_ATTEMPTS = 300


def is_fresh_mock(attempt: Attempt) -> bool:
    return (
        attempt.kind == Attempt.Kind.MOCK
        and attempt.unseen_count >= MIN_FRESH_SHARE * attempt.question_count
    )


def get_fresh_mocks(enrollment: Enrollment) -> list[Attempt]:
    """Return the latest `READY_MOCK_COUNT` fresh mock exams, newest first."""
    return list(filter(is_fresh_mock, _select_mock_scores(enrollment.pk)))[:READY_MOCK_COUNT]


@prepare_select
def _select_mock_scores(enrollment_id: int) -> QuerySet[Attempt]:
    fields = ("kind", "question_count", "unseen_count", "graded_count", "score")
    return get_released_mocks(enrollment_id).only(*fields)[:MAX_LATEST_ATTEMPTS]


def is_ready_to_book(fresh_mocks: Sequence[Attempt], target: int) -> bool:
    return sum(mock.percent >= target for mock in fresh_mocks) == READY_MOCK_COUNT


def has_passed_exam(enrollment: Enrollment, today: date) -> bool:
    """Return whether the learner has reported a pass and has not changed `exam_date` to renew."""
    if enrollment.exam_date is None or enrollment.exam_date >= today:
        return False
    return any(enrollment.exam_id in query(enrollment.user_id) for query in passed_exam_queries)


def get_corrected_mistakes(
    attempt: Attempt, items: Sequence[AttemptItem], snapshot: ExamSnapshot
) -> list[AttemptItem]:
    """Return the correct `items` whose family's previous answer was wrong."""
    correct_items = [item for item in items if item.score]
    if attempt.unseen_count == attempt.question_count or not correct_items:
        return []
    family_ids = {
        item.question_id: snapshot.pool.expand_to_families({item.question_id})
        for item in correct_items
    }
    history = Attempt.objects.filter(
        enrollment=attempt.enrollment_id, started_at__lte=attempt.started_at
    )
    earlier_items = AttemptItem.objects.filter(
        attempt__in=history.order_by("-started_at")[:MAX_SEARCHED_ATTEMPTS],
        question__in=set[int]().union(*family_ids.values()),
        graded_at__lte=attempt.started_at,
    ).exclude(attempt=attempt)
    answers = earlier_items.exclude(version__status=QuestionVersion.Status.VOIDED)
    log = list(answers.order_by("-graded_at", "-pk").values_list("question", "score"))
    return [
        item
        for item in correct_items
        if next((score for pk, score in log if pk in family_ids[item.question_id]), None) == 0
    ]
