"""Quick checks: the questions between a lesson's sections."""

from collections.abc import Sequence
from datetime import datetime
from random import Random

from django.db import transaction
from django.utils.crypto import salted_hmac

from accounts.models import User
from quizzes.core.question_types.base import Instance, Response
from quizzes.models import Attempt, AttemptItem, Enrollment, Exam, QuestionVersion
from quizzes.study.queries.exposure import get_withheld_question_ids
from quizzes.study.queries.lessons import find_check_item
from quizzes.study.services.attempts import (
    finish_learner_overdue_attempts,
    lock_exam_snapshot,
    lock_or_create_enrollment,
)
from quizzes.study.services.grading import record_answers
from quizzes.study.services.progress import record_forecasts

CHECK_SECONDS = 30  # Nominal, because the time on a lesson's page is mostly reading.


class CheckUnavailableError(Exception):
    """The version is no longer live, or its key would reveal an answer of the running mock."""


def instantiate_check(version: QuestionVersion) -> Instance:
    """Return the same instance on every call, so that showing a check writes nothing.

    The seed is secret, because the authored order of the options can hint at the key.
    """
    seed = salted_hmac("quick-check", str(version.pk), algorithm="sha256").digest()
    return version.content.body.instantiate(Random(seed))


@transaction.atomic
def submit_check(
    learner: User,
    exam: Exam,
    version: QuestionVersion,
    values: Sequence[str] | None,
    *,
    now: datetime,
) -> AttemptItem | None:
    """Grade `values`, which is None for "I don't know", and return the item.

    Return the stored item if `version` was already answered as a check, and None if the response
    is incomplete.
    """
    snapshot = lock_exam_snapshot(exam)
    enrollment = lock_or_create_enrollment(learner, exam)
    finish_learner_overdue_attempts(learner, now=now)
    candidate = snapshot.pool.candidates.get(version.question_id)
    if candidate is None or candidate.version_id != version.pk:
        raise CheckUnavailableError
    if version.question_id in get_withheld_question_ids(enrollment, now=now):
        raise CheckUnavailableError
    if item := find_check_item(enrollment, version):
        return item
    body, instance = version.content.body, instantiate_check(version)
    response = body.parse_response(instance, values or ())
    if values is not None and not body.is_complete(response):
        return None

    record_forecasts(enrollment, now=now)
    item = create_check_item(enrollment, version, candidate.domain_id, instance, response, now=now)
    record_answers(enrollment, [item], now=now, day=learner.get_local_date(now), is_check=True)
    return item


def create_check_item(
    enrollment: Enrollment,
    version: QuestionVersion,
    domain_id: int,
    instance: Instance,
    response: Response,
    *,
    now: datetime,
) -> AttemptItem:
    """Create a check's attempt and its item, which the caller grades under the enrollment lock."""
    body = version.content.body
    # Finished and discarded, so that neither the history nor a resume list includes it.
    attempt = enrollment.attempts.create(
        mode=Attempt.Mode.PRACTICE,
        kind=Attempt.Kind.CHECK,
        title=Attempt.Kind.CHECK.label,
        idempotency_key=str(version.pk),
        question_count=1,
        unseen_count=0,
        graded_count=1,
        score=body.grade(response),
        target=enrollment.target,
        started_at=now,
        active_at=now,
        finished_at=now,
        discarded=True,
    )
    return attempt.items.create(
        position=1,
        question_id=version.question_id,
        version=version,
        domain_id=domain_id,
        instance=instance,
        response_length=body.response_length,
        response=response,
        seconds=CHECK_SECONDS,
    )
