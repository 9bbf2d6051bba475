from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe

from accounts.http import Request
from accounts.models import User
from quizzes.catalog.queries.enrollments import find_enrollment
from quizzes.catalog.queries.snapshot import get_exam_snapshot
from quizzes.catalog.views.base import is_partial_request, render_page_or_partial
from quizzes.models import Attempt, AttemptItem
from quizzes.study.queries.attempt_results import get_attempt_result
from quizzes.study.queries.attempts import get_item_summaries
from quizzes.study.queries.exposure import get_withheld_question_ids
from quizzes.study.queries.outcomes import get_corrected_mistakes, has_passed_exam, is_fresh_mock
from quizzes.study.queries.study_plan import get_study_plan
from quizzes.study.services import mocks
from quizzes.study.services.attempts import finalize_and_get_attempt, finish_attempt
from quizzes.study.views.base import get_unsent_count, require_attempt_owner, require_attempt_post
from quizzes.study.views.charts import build_pacing_chart
from quizzes.study.views.presenters import build_feedback

# Rendering takes time in proportion to length, so a longer question loads when it is opened.
MAX_INLINE_LENGTH = 3000
REVIEW_FILTERS: dict[str, Callable[[AttemptItem], bool]] = {
    "all": lambda item: True,
    "wrong": lambda item: not item.score and item.response is not None,
    "blank": lambda item: item.response is None,
    "flagged": lambda item: item.flagged,
}


@require_safe
@require_attempt_owner
def show_attempt(request: Request, learner: User, public_id: UUID) -> HttpResponse:
    """Resume an attempt, or show its result."""
    attempt = finalize_and_get_attempt(learner, public_id, now=timezone.now())
    snapshot = get_exam_snapshot(attempt.enrollment.exam)
    if attempt.is_open:
        return redirect(attempt.get_position_url(attempt.position))
    if attempt.discarded:
        reason = "mock exam was discarded" if attempt.is_mock else "session had no answers"
        messages.info(request, f"That {reason}, so it is not in your history.")
        return redirect(snapshot.exam)
    if attempt.withheld_until:
        return render(
            request, "study/results/withheld.html", {"exam": snapshot.exam, "attempt": attempt}
        )
    if attempt.accepts_late_answers:
        if get_unsent_count(request) and not request.GET:
            context: dict[str, Any] = {"exam": snapshot.exam, "attempt": attempt}
            return render(request, "study/mocks/sending.html", context)
        mocks.mark_report_opened(attempt)

    result = get_attempt_result(attempt, snapshot)
    filter_name = request.GET.get("show", "all")
    domain = next(
        (r.domain for r in result.domains if r.domain.code == request.GET.get("domain")), None
    )
    position = request.GET.get("question")
    reviewed_items = [
        item
        for item in filter(REVIEW_FILTERS.get(filter_name, REVIEW_FILTERS["all"]), result.items)
        if (domain is None or item.domain_id == domain.pk)
        and position in (None, str(item.position))
    ]
    withheld_ids = set[int]()
    if attempt.has_pending_mock or attempt.is_assigned:
        withheld_ids = get_withheld_question_ids(attempt.enrollment, now=timezone.now())
    context = {
        "exam": snapshot.exam,
        "withheld_ids": withheld_ids,
        "attempt": attempt,
        "result": result,
        "is_diagnostic": attempt.kind == Attempt.Kind.DIAGNOSTIC,
        "score_change": attempt.percent - result.previous.percent if result.previous else None,
        "pacing": build_pacing_chart(result.items, snapshot.exam) if attempt.is_mock else None,
        "filters": [
            (name, sum(map(predicate, result.items))) for name, predicate in REVIEW_FILTERS.items()
        ],
        "late_positions": {
            outcome: [item.position for item in result.items if item.late_delivery == outcome]
            for outcome in AttemptItem.LateDelivery.values
        },
        "filter_name": None if domain or position else filter_name,
        "domain": domain,
        "review": [
            (item, build_feedback(item, snapshot))
            if item.graded_at and (position or _is_short(item))
            else (item, None)
            for item in reviewed_items
        ],
    }
    if not is_partial_request(request):
        # `attempt.enrollment` defers the plan's fields, each of which would cost a query.
        enrollment = find_enrollment(learner, snapshot.exam) or attempt.enrollment
        today = timezone.localdate()
        is_passed = has_passed_exam(enrollment, today)
        context |= {
            "corrected_mistakes": get_corrected_mistakes(attempt, result.items, snapshot),
            "plan": None if is_passed else get_study_plan(enrollment, snapshot, today),
            "is_passed": is_passed,
            "is_good_fresh_mock": is_fresh_mock(attempt) and attempt.percent >= attempt.target,
        }
    return render_page_or_partial(
        request, "study/results/attempt.html", "study/results/attempt.html#review", context
    )


def _is_short(item: AttemptItem) -> bool:
    return sum(map(len, item.version.content.texts)) <= MAX_INLINE_LENGTH


@require_http_methods(["GET", "POST"])
@require_attempt_owner
def confirm_finish(request: Request, learner: User, public_id: UUID) -> HttpResponse:
    """Finish the attempt on POST. On GET, list the blank and flagged items of an open mock exam."""
    now = timezone.now()
    if request.method == "POST":
        return redirect(finish_attempt(learner, public_id, now=now))
    attempt = finalize_and_get_attempt(learner, public_id, now=now)
    if not (attempt.is_mock and attempt.is_open):
        return redirect(attempt)
    summaries = get_item_summaries(attempt)
    context = {
        "exam": get_exam_snapshot(attempt.enrollment.exam).exam,
        "attempt": attempt,
        "url": attempt.get_position_url(attempt.position),
        "remaining_seconds": attempt.get_remaining_seconds(now),
        "answered_count": sum(row.selected_count > 0 for row in summaries),
        "groups": {
            "Blank": [row for row in summaries if not row.selected_count],
            "Incomplete or invalid answers": [row for row in summaries if row.is_incomplete],
            "Flagged": [row for row in summaries if row.flagged],
        },
    }
    return render(request, "study/mocks/finish.html", context)


@require_attempt_post
def reveal_blank_answers(request: Request, learner: User, public_id: UUID) -> HttpResponse:
    attempt = mocks.reveal_blanks(learner, public_id, now=timezone.now())
    return redirect(f"{attempt.url}?show=blank#review")
