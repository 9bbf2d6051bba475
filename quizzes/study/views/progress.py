from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe

from accounts.guests import ensure_learner
from accounts.http import Request
from quizzes.catalog.queries.enrollments import find_enrollment
from quizzes.catalog.queries.snapshot import ExamSnapshot, get_exam_snapshot
from quizzes.catalog.views.base import get_exam_or_404
from quizzes.core.scheduling.plan import compute_streak
from quizzes.models import Enrollment
from quizzes.study.forms.progress import GoalForm
from quizzes.study.queries.history import get_latest_mocks, get_latest_results
from quizzes.study.queries.mastery import MIN_FIRST_ANSWERS, get_mastery
from quizzes.study.queries.notifications import get_unread_notifications
from quizzes.study.queries.outcomes import has_passed_exam
from quizzes.study.queries.study_plan import get_recent_activity, get_recorded_forecasts
from quizzes.study.services.goals import update_goal
from quizzes.study.views.base import finalize_and_get_enrollment, get_active_attempts
from quizzes.study.views.charts import build_calendar_chart, build_score_chart, build_trend_chart


@require_safe
def show_progress(request: Request, slug: str) -> HttpResponse:
    exam = get_exam_or_404(request, slug)
    snapshot, enrollment = get_exam_snapshot(exam), finalize_and_get_enrollment(request, exam)
    if enrollment is None:
        missing_answer_count = min(MIN_FIRST_ANSWERS, len(snapshot.pool.family_representatives))
        return render(
            request,
            "study/progress/empty.html",
            {"exam": exam, "missing_answer_count": missing_answer_count},
        )
    context = _build_dashboard_context(enrollment, snapshot)
    context["notifications"] = get_unread_notifications(enrollment.user, exam)
    context["is_passed"] = has_passed_exam(enrollment, timezone.localdate())
    return render(request, "study/progress/dashboard.html", context)


@require_http_methods(["GET", "POST"])
def edit_goal(request: Request, slug: str) -> HttpResponse:
    exam = get_exam_or_404(request, slug)
    enrollment = find_enrollment(request.learner, exam) or Enrollment(target=exam.default_target)
    form = GoalForm(request.POST if request.method == "POST" else None, instance=enrollment)
    if form.is_valid():
        update_goal(ensure_learner(request), exam, today=timezone.localdate(), **form.get_changes())
        messages.success(request, "Your plan is saved.")
        return redirect(exam)
    return render(request, "study/progress/goal.html", {"exam": exam, "form": form})


def _build_dashboard_context(enrollment: Enrollment, snapshot: ExamSnapshot) -> dict[str, Any]:
    today = timezone.localdate()
    mastery = get_mastery(enrollment, snapshot)
    days, recent_attempts = get_recent_activity(enrollment), get_latest_results(enrollment.pk)
    mocks = get_latest_mocks(enrollment.pk)
    activity = {day.day: day.answers for day in days}
    forecasts = get_recorded_forecasts(enrollment)
    score = mastery.readiness.score
    return {
        "exam": snapshot.exam,
        "enrollment": enrollment,
        "mock_length": snapshot.mock_length,
        "mastery": mastery,
        "score": score,
        "open_attempts": get_active_attempts(enrollment),
        "recent_attempts": recent_attempts,
        "trend": score and build_trend_chart(forecasts | {today: score}, mocks, enrollment.target),
        "scores": build_score_chart(recent_attempts[::-1], enrollment.target),
        "calendar": build_calendar_chart(activity, today),
        "streak": compute_streak(activity, today),
    }
