"""Creating, locking and finishing attempts of either mode."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from random import Random
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.lookups import In

from accounts.models import User
from quizzes.catalog.queries.enrollments import find_enrollment
from quizzes.catalog.queries.snapshot import ExamSnapshot, get_exam_snapshot
from quizzes.catalog.services.exam_locks import acquire_shared_lock
from quizzes.core.question_types import deserialize_body
from quizzes.core.selection.pool import Candidate, Exposure
from quizzes.fault_isolation import FailureCollector
from quizzes.models import Attempt, AttemptItem, Enrollment, Exam, QuestionVersion
from quizzes.models.attempts import AttemptQuerySet
from quizzes.models.bulk_insert import insert_instances, insert_rows, prepare_rows
from quizzes.models.prepared import prepare_select
from quizzes.study.queries.attempts import (
    get_attempt_items,
    get_overdue_attempt_ids,
    get_owned_attempt,
)
from quizzes.study.services import progress
from quizzes.study.services.grading import record_answers

MAX_ELAPSED_SECONDS = 600  # A longer gap between requests is treated as a break.


class NoQuestionsAvailableError(Exception):
    """No question matches the selection, or the exam was deleted."""


def lock_exam_snapshot(exam: Exam) -> ExamSnapshot:
    """Return the current snapshot, whose questions cannot be deleted until the transaction ends."""
    if (current_exam := acquire_shared_lock(exam.pk)) is None:
        raise NoQuestionsAvailableError
    return get_exam_snapshot(current_exam)


def lock_or_create_enrollment(learner: User, exam: Exam) -> Enrollment:
    if enrollment := find_enrollment(learner, exam, lock=True):
        return enrollment
    # Wait for a concurrent deletion or merge of `learner`, which raises User.DoesNotExist here.
    User.objects.select_for_update(no_key=True).get(pk=learner.pk)
    enrollment, _ = Enrollment.objects.select_for_update().get_or_create(
        user=learner, exam=exam, defaults={"target": exam.default_target}
    )
    enrollment.user, enrollment.exam = learner, exam
    return enrollment


def lock_attempt(learner: User, public_id: UUID, *, now: datetime) -> Attempt:
    """Lock and return the attempt. An overdue one is closed first, so it accepts no late write."""
    attempt = get_owned_attempt(learner, public_id, lock=True)
    if attempt.is_overdue(now):
        close_attempt(attempt, now=now)
    return attempt


def finalize_and_get_attempt(learner: User, public_id: UUID, *, now: datetime) -> Attempt:
    """Return the attempt for reading. Lock and finish it only if it is overdue."""
    attempt = get_owned_attempt(learner, public_id)
    return finish_attempt(learner, public_id, now=now) if attempt.is_overdue(now) else attempt


def create_attempt(
    enrollment: Enrollment,
    candidates: Sequence[Candidate],
    exposure: Exposure,
    *,
    now: datetime,
    rng: Random,
    **fields: Any,
) -> Attempt:
    if not candidates:
        raise NoQuestionsAvailableError
    progress.record_forecasts(enrollment, now=now)
    attempt = Attempt(
        enrollment=enrollment,
        question_count=len(candidates),
        unseen_count=sum(
            candidate.question_id not in exposure.seen_ids for candidate in candidates
        ),
        target=enrollment.target,
        started_at=now,
        active_at=now,
        **fields,
    )
    insert_instances([attempt])
    version_ids = [candidate.version_id for candidate in candidates]
    bodies = {
        version_id: deserialize_body(type_name, data)
        for version_id, type_name, data in _select_serialized_bodies(*version_ids)
    }
    items = [
        {
            "attempt_id": attempt.pk,
            "position": position,
            "question_id": candidate.question_id,
            "version_id": candidate.version_id,
            "domain_id": candidate.domain_id,
            "instance": bodies[candidate.version_id].instantiate(rng),
            "response_length": bodies[candidate.version_id].response_length,
        }
        for position, candidate in enumerate(candidates, start=1)
    ]
    insert_rows(AttemptItem, prepare_rows(AttemptItem, items))
    return attempt


@prepare_select
def _select_serialized_bodies(*version_ids: int) -> QuerySet[QuestionVersion, tuple[int, str, Any]]:
    return QuestionVersion.objects.filter(In(F("pk"), version_ids)).values_list(
        "pk", "type", "body"
    )


def add_elapsed_time(attempt: Attempt, item: AttemptItem, *, now: datetime) -> None:
    """Add the time since `attempt.active_at` to `item.seconds`, and set `active_at` to `now`.

    The increment is capped at `MAX_ELAPSED_SECONDS`. Saves neither object.
    """
    # Subtract truncated timestamps, so that rounding errors do not accumulate over many saves.
    elapsed = int(now.timestamp()) - int(attempt.active_at.timestamp())
    item.seconds += min(max(elapsed, 0), MAX_ELAPSED_SECONDS)
    attempt.active_at = max(now, attempt.active_at)


@transaction.atomic
def finish_attempt(learner: User, public_id: UUID, *, now: datetime) -> Attempt:
    attempt = lock_attempt(learner, public_id, now=now)
    if attempt.is_open:
        close_attempt(attempt, now=now)
    return attempt


def finish_overdue_attempts(*, now: datetime, attempts: AttemptQuerySet | None = None) -> int:
    """Finish the overdue ones of `attempts`, by default of all, and return their count."""
    candidates = Attempt.objects.all() if attempts is None else attempts
    overdue = list(candidates.overdue(now).select_related("enrollment__user"))
    with FailureCollector() as failures:
        for attempt in overdue:
            with (
                failures.isolate(f"grading attempt {attempt.pk}"),
                suppress(Attempt.DoesNotExist),  # The learner's account was deleted concurrently.
            ):
                _finish_if_overdue(attempt.enrollment.user, attempt.public_id, now)
    return len(overdue)


def finish_learner_overdue_attempts(learner: User, *, now: datetime) -> None:
    for (public_id,) in get_overdue_attempt_ids(learner.pk, now):
        _finish_if_overdue(learner, public_id, now)


@transaction.atomic
def _finish_if_overdue(learner: User, public_id: UUID, now: datetime) -> None:
    # A deadline also applies after the learner has lost access to the exam.
    attempt = get_owned_attempt(learner, public_id, lock=True, check_exam_access=False)
    if attempt.is_overdue(now):
        close_attempt(attempt, now=now)


def close_attempt(attempt: Attempt, *, now: datetime) -> None:
    """Finish `attempt`, which is open or overdue, and grade a mock. The caller holds the lock.

    Before `withheld_until` only the total is stored, so that nothing derived from the answer log
    can reveal which responses were correct. The attempt is closed again after that time.
    """
    if attempt.finished_at is None:
        attempt.finished_at = min(now, attempt.deadline or now)
        attempt.target = attempt.enrollment.target
    if attempt.withheld_until and now < attempt.withheld_until:
        items = get_attempt_items(attempt)
        scores = [item.body.grade(item.response) for item in items if item.response is not None]
        attempt.graded_count, attempt.score = len(items), sum(scores)
    elif attempt.is_mock:
        attempt.withheld_until = None
        _grade_mock(attempt, attempt.finished_at, now)
    attempt.discarded = attempt.graded_count == 0  # The history omits sessions without answers.
    attempt.save(
        update_fields=[
            "finished_at",
            "target",
            "graded_count",
            "score",
            "discarded",
            "withheld_until",
        ]
    )


def _grade_mock(attempt: Attempt, finished_at: datetime, now: datetime) -> None:
    items = get_attempt_items(attempt)
    answered = [item for item in items if item.response is not None]
    day = attempt.enrollment.user.get_local_date(finished_at)
    record_answers(attempt.enrollment, answered, now=now, day=day)
    # Blanks are scored but not logged: their keys stay unseen until `reveal_blanks`.
    if len(answered) < len(items):
        attempt.items.filter(score=None).update(score=0)
    attempt.graded_count, attempt.score = len(items), sum(item.score or 0 for item in answered)
