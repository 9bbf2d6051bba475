"""Setting a learner's target, exam date and daily minutes."""

from datetime import date
from typing import TypedDict, Unpack

from django.db import transaction

from accounts.models import User
from quizzes.models import Exam
from quizzes.models.prepared import save_fields
from quizzes.study.services.attempts import lock_or_create_enrollment
from quizzes.study.services.cards import reschedule_cards
from quizzes.study.services.progress import reschedule_reviews


class GoalChanges(TypedDict, total=False):
    target: int
    exam_date: date | None
    minutes_per_day: int
    is_beginner: bool | None


@transaction.atomic
def update_goal(learner: User, exam: Exam, *, today: date, **changes: Unpack[GoalChanges]) -> None:
    """Apply `changes` to the stored goal, and clear a stored exam date that is before `today`."""
    enrollment = lock_or_create_enrollment(learner, exam)
    previous_date = enrollment.exam_date
    if previous_date and previous_date < today:
        changes.setdefault("exam_date", None)
    for name, value in changes.items():
        setattr(enrollment, name, value)
    save_fields(enrollment, "target", "exam_date", "minutes_per_day", "is_beginner")
    if enrollment.exam_date != previous_date:
        reschedule_reviews(enrollment)
        reschedule_cards(enrollment)
