"""Recording a real exam result, and sharing it with a team's leads."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from accounts.models import User
from quizzes.models import Exam
from quizzes.study.services.attempts import lock_or_create_enrollment
from quizzes.study.services.progress import record_forecasts
from teams.models import ExamResult, MemberExam
from teams.queries.real_results import find_latest_result


@transaction.atomic
def record_result(
    learner: User, exam: Exam, *, outcome: str, difficulty: str, is_shared: bool, now: datetime
) -> None:
    """Store the first reply for the learner's exam date. Does nothing unless it has passed."""
    enrollment = lock_or_create_enrollment(learner, exam)
    exam_date = enrollment.exam_date
    if exam_date is None or exam_date >= learner.get_local_date(now):
        return
    record_forecasts(enrollment, now=now)
    last_day = enrollment.days.filter(day__lte=exam_date).order_by("-day").first()
    forecast = last_day.forecast[1] if last_day and last_day.forecast else None
    result, is_new = learner.exam_results.get_or_create(
        exam=exam,
        exam_date=exam_date,
        defaults={"outcome": outcome, "difficulty": difficulty, "forecast": forecast},
    )
    if is_new and is_shared and outcome != ExamResult.Outcome.DECLINED:
        MemberExam.objects.filter(
            membership__user=learner, team_exam__exam=exam, is_shared=True
        ).update(shared_result=result)


def set_result_sharing(member_exam: MemberExam, *, is_shared: bool) -> None:
    member_exam.shared_result = find_latest_result(member_exam) if is_shared else None
    member_exam.save(update_fields=["shared_result"])


def merge_results(guest: User, account: User, **kwargs: Any) -> None:
    """Receive `guest_merging`: move the results of `guest` for dates that `account` lacks."""
    duplicates = account.exam_results.filter(exam=OuterRef("exam"), exam_date=OuterRef("exam_date"))
    guest.exam_results.filter(~Exists(duplicates)).update(user=account)
