"""Mock exams: answers are saved as they change, and nothing is graded before the finish."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from uuid import UUID

from django.db import transaction

from accounts.models import User
from quizzes.catalog.queries.snapshot import get_exam_snapshot
from quizzes.core.question_types.base import Response
from quizzes.core.selection.strategies import select_mock_questions
from quizzes.models import Attempt, AttemptItem, Exam
from quizzes.models.prepared import save_fields
from quizzes.study.queries.attempts import AttemptNotFoundError, get_attempt_item, get_open_attempts
from quizzes.study.queries.downloads import get_downloaded_ids
from quizzes.study.queries.exposure import get_exposure, get_pending_question_ids
from quizzes.study.services.attempts import (
    add_elapsed_time,
    close_attempt,
    create_attempt,
    lock_attempt,
    lock_exam_snapshot,
    lock_or_create_enrollment,
)
from quizzes.study.services.grading import grade_backdated_item, record_answers
from quizzes.study.services.progress import discard_forecasts, rebuild_progress


@dataclass(frozen=True)
class AnswerUpdate:
    """The complete state of one item, and the `save_count` that the client last saw."""

    save_count: int
    values: tuple[str, ...] = ()
    eliminated_values: tuple[str, ...] = ()
    flagged: bool = False
    by_arrow_key: bool = False  # Arrow keys select every radio button that they pass over.


@dataclass(frozen=True)
class SaveResult:
    attempt: Attempt
    accepted: bool
    save_count: int = 0
    is_in_report: bool = False  # The report explains the rejection.


def start_mock(
    learner: User, exam: Exam, *, now: datetime, rng: Random, time: int = Attempt.Time.STANDARD
) -> Attempt:
    """Create a mock exam or return the running one. `time` is a percent of the time limit."""
    get_exam_snapshot(exam)  # Fill the cache before any lock is held.
    with transaction.atomic():
        snapshot = lock_exam_snapshot(exam)
        enrollment = lock_or_create_enrollment(learner, exam)
        if open_mock := next((a for a in get_open_attempts(enrollment.pk) if a.is_mock), None):
            open_mock.enrollment = enrollment
            if not open_mock.is_overdue(now):
                return open_mock
            close_attempt(open_mock, now=now)
        exposure = get_exposure(enrollment, snapshot)
        pending_ids = get_pending_question_ids(enrollment, snapshot, Attempt.Mode.PRACTICE)
        return create_attempt(
            enrollment,
            select_mock_questions(
                snapshot.pool,
                exposure,
                exam.mock_questions,
                rng,
                pending_ids=pending_ids,
                excluded_ids=get_downloaded_ids(enrollment, snapshot, now),
            ),
            exposure,
            now=now,
            rng=rng,
            mode=Attempt.Mode.MOCK,
            kind=Attempt.Kind.MOCK,
            title=Attempt.Kind.MOCK.label,
            time_allowed=time,
            deadline=now + timedelta(minutes=snapshot.mock_minutes) * time / 100 if time else None,
        )


@transaction.atomic
def save_mock_answer(
    learner: User,
    public_id: UUID,
    position: int,
    update: AnswerUpdate | None,
    *,
    now: datetime,
    moving_to: int | None = None,
    chosen_at: datetime | None = None,
) -> SaveResult:
    """Apply `update` to the item at `position`, navigate to position `moving_to`, or both.

    `chosen_at` is when the learner acted, if the request was queued in the browser.
    """
    attempt = lock_attempt(learner, public_id, now=now)
    if not attempt.is_mock:
        raise AttemptNotFoundError
    item = get_attempt_item(attempt, position)
    chosen_at = min(chosen_at or now, now)
    stored_state = (item.response, item.eliminated_ids, item.flagged)
    # A duplicate update is accepted again, since its first response may have been lost.
    if update and (state := _parse_update(update, item)) != stored_state:
        is_late = attempt.has_timed_out and not attempt.is_past_deadline(chosen_at)
        if update.save_count != item.save_count or not (attempt.is_open or is_late):
            return SaveResult(attempt, accepted=False, save_count=item.save_count)
        if is_late and not attempt.accepts_late_answers:
            if state[0] != item.response:
                item.late_delivery = AttemptItem.LateDelivery.REJECTED
                save_fields(item, "late_delivery")
            return SaveResult(attempt, False, item.save_count, is_in_report=True)
        is_intermediate = update.by_arrow_key or item.body.is_answered_incrementally
        if state[0] != item.response and not is_intermediate:
            _record_first_response(item)
        item.response, item.eliminated_ids, item.flagged = state
        item.save_count += 1
        if is_late:
            _save_late_update(attempt, item, stored_state[0], chosen_at=chosen_at, now=now)
    if not attempt.is_open:
        return SaveResult(attempt, accepted=True, save_count=item.save_count)

    if update is None or moving_to:
        _record_first_response(item)
    add_elapsed_time(attempt, item, now=chosen_at)
    save_fields(
        item, "response", "eliminated_ids", "flagged", "save_count", "first_response", "seconds"
    )
    attempt.position = moving_to if moving_to and moving_to <= attempt.question_count else position
    save_fields(attempt, "position", "active_at")
    return SaveResult(attempt, accepted=True, save_count=item.save_count)


@transaction.atomic
def discard_mock(learner: User, public_id: UUID, *, now: datetime) -> Attempt:
    """Discard a running mock without grading it, or remove a timed-out one from the history."""
    attempt = lock_attempt(learner, public_id, now=now)
    if attempt.is_mock and not attempt.is_assigned and (attempt.is_open or attempt.has_timed_out):
        abandon_mock(attempt, now=now)
    return attempt


def abandon_mock(attempt: Attempt, *, now: datetime) -> None:
    """Discard `attempt`, or finish it as it is if it was assigned. The caller holds the lock."""
    if attempt.is_assigned:
        close_attempt(attempt, now=now)
    else:
        attempt.finished_at, attempt.discarded = attempt.finished_at or now, True
        attempt.save(update_fields=["finished_at", "discarded"])


@transaction.atomic
def reveal_blanks(learner: User, public_id: UUID, *, now: datetime) -> Attempt:
    """Log the unanswered items of a finished mock, which makes their answer keys visible.

    Items that would reveal an answer of a running mock are skipped.
    """
    attempt = lock_attempt(learner, public_id, now=now)
    snapshot = get_exam_snapshot(attempt.enrollment.exam)
    withheld_ids = get_pending_question_ids(attempt.enrollment, snapshot, Attempt.Mode.MOCK)
    blanks = attempt.items.filter(score=0, graded_at=None).exclude(question__in=withheld_ids)
    items = list(blanks.select_related("version").order_by("position"))
    record_answers(attempt.enrollment, items, now=now, day=learner.get_local_date(now))
    return attempt


def mark_report_opened(attempt: Attempt) -> None:
    """Stop `attempt` from accepting late answers, because its report shows the answer keys."""
    # The update waits for a concurrent late answer, whose score is then read.
    Attempt.objects.filter(pk=attempt.pk).update(is_report_opened=True)
    attempt.refresh_from_db(fields=["is_report_opened", "score"])


def _save_late_update(
    attempt: Attempt,
    item: AttemptItem,
    graded_response: Response | None,
    *,
    chosen_at: datetime,
    now: datetime,
) -> None:
    """Save `item` of the timed-out `attempt`, and regrade it unless it has `graded_response`."""
    if item.response != graded_response:
        assert attempt.finished_at
        enrollment, previous_score = attempt.enrollment, item.score or 0
        day = enrollment.user.get_local_date(attempt.finished_at)
        item.late_delivery = AttemptItem.LateDelivery.COUNTED
        add_elapsed_time(attempt, item, now=chosen_at)
        if item.graded_at:
            grade_backdated_item(item, at=item.graded_at, day=day)
            rebuild_progress(enrollment)
        else:
            record_answers(enrollment, [item], now=now, day=day)
        discard_forecasts(enrollment, since=day)
        attempt.score += (item.score or 0) - previous_score
        save_fields(attempt, "score", "active_at")
    save_fields(item, "eliminated_ids", "flagged", "save_count", "first_response", "late_delivery")


def _record_first_response(item: AttemptItem) -> None:
    """Set `item.first_response` once, when a complete response is replaced or navigated from."""
    if item.first_response is None and item.body.is_complete(item.response or []):
        item.first_response = item.response


def _parse_update(
    update: AnswerUpdate, item: AttemptItem
) -> tuple[Response | None, Response, bool]:
    return (
        item.parse_response(update.values) or None,
        item.parse_response(update.eliminated_values),
        update.flagged,
    )
