"""Creating, changing and starting assignments."""

from collections.abc import Iterable, Set
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain
from random import Random

from django.db import transaction

from quizzes.catalog.queries.snapshot import ExamSnapshot, get_exam_snapshot
from quizzes.core.selection.pool import Candidate, Exposure
from quizzes.core.selection.strategies import (
    PracticeOptions,
    select_mock_questions,
    select_practice_questions,
)
from quizzes.models import Attempt, DownloadItem, Enrollment, Lesson
from quizzes.study.queries.downloads import get_downloaded_ids
from quizzes.study.queries.exposure import get_exposure, get_pending_question_ids
from quizzes.study.services.attempt_creation import SelectionContext
from quizzes.study.services.attempts import (
    create_attempt,
    finish_learner_overdue_attempts,
    lock_exam_snapshot,
    lock_or_create_enrollment,
)
from teams.models import Assignment, Membership, TeamExam
from teams.queries.report import get_shared_enrollments
from teams.services.teams import TeamError, lock_team

MAX_ASSIGNMENTS_PER_EXAM = 200


@transaction.atomic
def create_assignment(
    assignment: Assignment,
    *,
    lessons: Iterable[Lesson] = (),
    has_fixed_questions: bool = False,
    now: datetime,
    rng: Random,
) -> Assignment:
    """Save the new `assignment`. Its questions are drawn now if all members get the same ones."""
    team_exam = assignment.team_exam
    lock_team(team_exam.team_id)
    if team_exam.assignments.count() >= MAX_ASSIGNMENTS_PER_EXAM:
        raise TeamError(f"An exam can have up to {MAX_ASSIGNMENTS_PER_EXAM} assignments.")
    snapshot = get_exam_snapshot(team_exam.exam)
    if assignment.kind == Assignment.Kind.MOCK:
        assignment.question_count, assignment.minutes = snapshot.mock_length, snapshot.mock_minutes
    if assignment.has_questions:
        # Results of one assignment must not show the answers that another one withholds.
        running = team_exam.assignments.filter(due_at__gt=now, withholds_answers=True)
        withheld_ids = set(chain.from_iterable(running.values_list("question_ids", flat=True)))
        exposure = Exposure(withheld_ids=snapshot.pool.expand_to_families(withheld_ids))
        downloaded_ids = _get_team_downloaded_ids(team_exam, snapshot, now)
        candidates = _select_questions(
            assignment, assignment.question_count, snapshot, exposure, downloaded_ids, rng
        )
        if len(candidates) < assignment.question_count or not candidates:
            raise TeamError(
                f"Questions available for this selection: {len(candidates)}. "
                "Choose more topics or fewer questions."
            )
        if has_fixed_questions:
            assignment.question_ids = [candidate.question_id for candidate in candidates]
    assignment.save()
    assignment.lessons.set(lessons)
    return assignment


@transaction.atomic
def update_assignment(
    assignment: Assignment,
    *,
    title: str,
    due_at: datetime,
    time_zone: str,
    max_tries: int,
    now: datetime,
) -> None:
    """Change `assignment`, and move the deadlines of its tries to the new `due_at`."""
    assignment = _lock_assignment(assignment.pk)
    if assignment.withholds_answers and assignment.due_at <= now < due_at:
        raise TeamError("Its answers have been shown, so it cannot be reopened. Create a new one.")
    assignment.title, assignment.max_tries = title, max_tries
    assignment.due_at, assignment.time_zone = due_at, time_zone
    assignment.save()
    attempts = Attempt.objects.filter(submission__assignment=assignment)
    enrollments = Enrollment.objects.filter(pk__in=attempts.values("enrollment"))
    list(enrollments.select_for_update().order_by("pk").values_list("pk"))
    attempts.update(title=title)
    attempts.filter(withheld_until__gt=now).update(withheld_until=due_at)
    for attempt in attempts.unfinished().filter(deadline__gt=now):
        attempt.deadline = _compute_deadline(assignment, attempt.started_at, attempt.time_allowed)
        attempt.save(update_fields=["deadline"])


def start_assignment(
    assignment: Assignment, membership: Membership, *, now: datetime, rng: Random
) -> Attempt:
    """Start the member's next try, or return the one that is running."""
    learner, exam = membership.user, assignment.team_exam.exam
    finish_learner_overdue_attempts(learner, now=now)
    get_exam_snapshot(exam)  # Fill the cache before any lock is held.
    with transaction.atomic():
        # Waits for `update_assignment`, so that the try gets the current due date.
        assignment = _lock_assignment(assignment.pk)
        snapshot, enrollment = lock_exam_snapshot(exam), lock_or_create_enrollment(learner, exam)
        tries = list(enrollment.attempts.filter(submission__assignment=assignment))
        if running_try := next((attempt for attempt in tries if attempt.is_open), None):
            return running_try
        if assignment.due_at <= now:
            raise TeamError("This assignment is past its due date.")
        if len(tries) >= assignment.max_tries:
            raise TeamError("You have used all your tries.")
        if running := enrollment.attempts.mocks().unfinished().first():
            raise TeamError(f"Finish “{running.title}” first. You can resume it from {exam.code}.")

        exposure = get_exposure(enrollment, snapshot)
        context = SelectionContext(enrollment, snapshot, exposure)
        candidates = _select_try_questions(assignment, context, now, rng)
        if not candidates:
            raise TeamError("None of its questions is available now. Please tell your lead.")
        time_allowed = membership.time_allowed if assignment.minutes else Attempt.Time.UNLIMITED
        attempt = create_attempt(
            enrollment,
            candidates,
            exposure,
            now=now,
            rng=rng,
            mode=Attempt.Mode.MOCK,
            kind=Attempt.Kind(assignment.kind),
            title=assignment.title,
            time_allowed=time_allowed,
            deadline=_compute_deadline(assignment, now, time_allowed),
            is_assigned=True,
            withheld_until=assignment.due_at if assignment.withholds_answers else None,
        )
        assignment.submissions.create(attempt=attempt)
        return attempt


def _lock_assignment(assignment_id: int) -> Assignment:
    rows = Assignment.objects.select_for_update(no_key=True).filter(pk=assignment_id)
    if assignment := rows.first():
        return assignment
    raise TeamError("This assignment has been deleted.")


def _compute_deadline(assignment: Assignment, started_at: datetime, time_allowed: int) -> datetime:
    if not (assignment.minutes and time_allowed):
        return assignment.due_at
    time_limit = timedelta(minutes=assignment.minutes) * time_allowed / 100
    return min(assignment.due_at, started_at + time_limit)


def _get_team_downloaded_ids(
    team_exam: TeamExam, snapshot: ExamSnapshot, now: datetime
) -> set[int]:
    enrollments = get_shared_enrollments(team_exam.member_exams.all(), team_exam.exam_id)
    items = DownloadItem.objects.held(now).filter(download__enrollment__in=enrollments)
    question_ids = items.values_list("version__question", flat=True).distinct()
    return snapshot.pool.expand_to_families(set(question_ids))


def _select_try_questions(
    assignment: Assignment, context: SelectionContext, now: datetime, rng: Random
) -> list[Candidate]:
    """A downloaded question is never selected, since its answer key is on the member's device."""
    enrollment, snapshot, exposure = context.enrollment, context.snapshot, context.exposure
    downloaded_ids, pool = get_downloaded_ids(enrollment, snapshot, now), snapshot.pool
    pending_ids = get_pending_question_ids(enrollment, snapshot, Attempt.Mode.PRACTICE)
    fixed_ids = [pk for pk in assignment.question_ids if pk not in downloaded_ids]
    candidates = [pool.candidates[pk] for pk in fixed_ids if pk in pool.candidates]
    exclusions = [exposure.withheld_ids]
    if assignment.withholds_answers:  # Repeating an earlier try's questions then reveals nothing.
        exclusions.append(frozenset())
    for withheld_ids in exclusions:
        if (missing_count := assignment.question_count - len(candidates)) > 0:
            selected_ids = pool.expand_to_families({row.question_id for row in candidates})
            excluded = replace(exposure, withheld_ids=withheld_ids | downloaded_ids | selected_ids)
            candidates += _select_questions(
                assignment, missing_count, snapshot, excluded, pending_ids, rng
            )
    return rng.sample(candidates, len(candidates))


def _select_questions(
    assignment: Assignment,
    count: int,
    snapshot: ExamSnapshot,
    exposure: Exposure,
    pending_ids: Set[int],
    rng: Random,
) -> list[Candidate]:
    """Select up to `count` questions, from `pending_ids` only if too few others are left."""
    pool = snapshot.pool
    if assignment.kind == Assignment.Kind.MOCK:
        return select_mock_questions(pool, exposure, count, rng, pending_ids=pending_ids)
    options = PracticeOptions(
        count, objectives=frozenset(assignment.objective_ids), level=assignment.level
    )
    for excluded_ids in (exposure.withheld_ids | pending_ids, exposure.withheld_ids):
        candidates = select_practice_questions(
            pool, replace(exposure, withheld_ids=excluded_ids), options, mock_length=0, rng=rng
        )
        if len(candidates) == count:
            break
    return candidates
