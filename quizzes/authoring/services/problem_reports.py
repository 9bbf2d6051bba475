"""Creating and resolving learners' problem reports."""

from datetime import datetime, timedelta

from django.db import transaction

from accounts.models import User
from quizzes.models import AttemptItem, QuestionReport
from quizzes.models.problem_reports import MAX_MESSAGE
from quizzes.study.services.attempts import lock_or_create_enrollment

MAX_REPORTS_PER_HOUR = 30


class ReportRateLimitError(Exception):
    pass


@transaction.atomic
def report_question(
    learner: User, item: AttemptItem, *, reason: str, text: str, now: datetime
) -> None:
    """Append to the learner's open report on the question, or create one if none has room."""
    lock_or_create_enrollment(learner, item.question.exam)
    report = learner.reports.filter(question=item.question_id, resolved_at=None).last()
    merged_text = _merge_text(report, reason, text) if report else text
    if report is None or len(merged_text) > MAX_MESSAGE:
        recent_reports = learner.reports.filter(created_at__gt=now - timedelta(hours=1))
        if recent_reports.count() >= MAX_REPORTS_PER_HOUR:
            raise ReportRateLimitError
        report = QuestionReport(user=learner, question_id=item.question_id, reason=reason)
        merged_text = text
    elif (merged_text, item.version_id) == (report.text, report.version_id):
        return  # A repeated submission must not look like a change to `resolve_reports`.
    report.text, report.version_id, report.created_at = merged_text, item.version_id, now
    report.save()


def _merge_text(report: QuestionReport, reason: str, text: str) -> str:
    """Return `report.text` followed by whichever of `reason` and `text` the report lacks."""
    label = "" if reason == report.reason else f"{QuestionReport.Reason(reason).label}."
    addition = " ".join(part for part in (label, text) if part not in report.text)
    return f"{report.text}\n\n{addition}".strip()


def resolve_reports(question_id: int, *, reply: str, read_at: datetime, now: datetime) -> int:
    """Resolve the open reports last changed by `read_at`, and return their count."""
    open_reports = QuestionReport.objects.filter(question=question_id, resolved_at=None)
    return open_reports.filter(created_at__lte=read_at).update(reply=reply, resolved_at=now)
