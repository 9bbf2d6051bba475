"""Recording answer keys that were shown outside a session."""

from collections.abc import Collection
from datetime import datetime
from random import Random

from django.db import transaction

from accounts.models import User
from quizzes.models import Attempt, Exam
from quizzes.study.queries.attempts import get_attempt_items
from quizzes.study.queries.exposure import get_exposure
from quizzes.study.services.attempts import (
    create_attempt,
    lock_exam_snapshot,
    lock_or_create_enrollment,
)
from quizzes.study.services.grading import record_answers


@transaction.atomic
def mark_keys_seen(
    learner: User, exam: Exam, question_ids: Collection[int], *, now: datetime
) -> None:
    """Log each unseen one of `question_ids` as unanswered, unless a pending mock has it."""
    snapshot, enrollment = lock_exam_snapshot(exam), lock_or_create_enrollment(learner, exam)
    exposure, live = get_exposure(enrollment, snapshot), snapshot.pool.candidates
    unseen_ids = (live.keys() & question_ids) - exposure.seen_ids - exposure.withheld_ids
    if not unseen_ids:
        return
    # Finished and discarded, so that neither the history nor a resume list includes it.
    attempt = create_attempt(
        enrollment,
        [live[question_id] for question_id in sorted(unseen_ids)],
        exposure,
        now=now,
        rng=Random(),
        mode=Attempt.Mode.PRACTICE,
        kind=Attempt.Kind.CHECK,
        title=Attempt.Kind.CHECK.label,
        finished_at=now,
        discarded=True,
    )
    record_answers(enrollment, get_attempt_items(attempt), now=now, day=learner.get_local_date(now))
