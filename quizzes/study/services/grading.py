"""The only writer of the answer log."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from django.db.models import F, QuerySet
from django.db.models.lookups import In

from quizzes.catalog.queries.snapshot import get_exam_snapshot
from quizzes.models import AttemptItem, DailyProgress, Enrollment, QuestionProgress
from quizzes.models.bulk_insert import upsert_instances
from quizzes.models.prepared import prepare_select
from quizzes.study.services.progress import apply_answer, save_progress_rows

TIMESTAMP_RESOLUTION = timedelta(microseconds=1)
ANSWER_FIELDS = ("response", "confidence", "seconds", "score", "graded_at", "day")


def record_answers(
    enrollment: Enrollment,
    items: Sequence[AttemptItem],
    *,
    now: datetime,
    day: date,
    is_check: bool = False,
) -> set[int]:
    """Grade and save `items`, and add them to the question progress and the totals of `day`.

    An item without a response scores 0 and counts as seen, but not as answered. The caller holds
    the lock on `enrollment`. Return the ids of the questions that were shown for the first time.
    """
    if not items:
        return set()
    snapshot = get_exam_snapshot(enrollment.exam)
    question_ids = {item.question_id for item in items}
    rows = _select_progress(enrollment.pk, *snapshot.pool.expand_to_families(question_ids))
    progress_by_question = {row.question_id: row for row in rows}
    first_exposure_ids = question_ids - progress_by_question.keys()
    # A request that waited for the lock must be logged after the request that held it.
    graded_at = max([now, *(row.last_at + TIMESTAMP_RESOLUTION for row in rows)])
    for item in items:
        item.score = 0 if item.response is None else item.body.grade(item.response)
        item.graded_at, item.day = graded_at, day
        apply_answer(
            item, item.version.status, progress_by_question, enrollment, snapshot, is_check=is_check
        )
    # An upsert updates any number of existing rows in one statement.
    upsert_instances(items, unique=("attempt", "position"), update=ANSWER_FIELDS)
    save_progress_rows(progress_by_question.values())
    if first_exposure_ids:
        enrollment.invalidate_cache()

    if durations := [item.seconds for item in items if item.response is not None]:
        totals = DailyProgress(
            enrollment_id=enrollment.pk, day=day, answers=len(durations), seconds=sum(durations)
        )
        upsert_instances(
            [totals], unique=("enrollment", "day"), update=("answers", "seconds"), accumulate=True
        )
    return first_exposure_ids


def grade_backdated_item(item: AttemptItem, *, at: datetime, day: date) -> None:
    """Grade and save `item` as of `at`, which may precede other answers.

    An item without a response leaves the log. The caller holds the enrollment lock, and calls
    `rebuild_progress` afterwards.
    """
    if item.response is None:
        item.score, item.graded_at, item.day = 0, None, None
    else:
        item.score, item.graded_at, item.day = item.body.grade(item.response), at, day
    item.save()


@prepare_select
def _select_progress(enrollment_id: int, *question_ids: int) -> QuerySet[QuestionProgress]:
    is_requested = In(F("question"), question_ids)
    return QuestionProgress.objects.filter(is_requested, enrollment=enrollment_id)
