"""Creating each kind of practice session."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, partial
from random import Random
from zoneinfo import ZoneInfo

from django.db import transaction

from accounts.models import User
from quizzes.catalog.queries.snapshot import ExamSnapshot, get_exam_snapshot
from quizzes.core.scheduling.plan import WARM_UP_LENGTH
from quizzes.core.selection.pool import Candidate, Exposure
from quizzes.core.selection.strategies import (
    PracticeOptions,
    select_daily_questions,
    select_diagnostic_questions,
    select_practice_questions,
)
from quizzes.models import Attempt, Enrollment, Exam, Note
from quizzes.study.queries.attempts import get_resumable_attempts
from quizzes.study.queries.exposure import (
    get_exposure,
    get_missed_question_ids,
    get_saved_question_ids,
)
from quizzes.study.queries.mastery import get_mastery, get_readiness
from quizzes.study.queries.reviews import get_due_reviews
from quizzes.study.queries.sample_question import SampleQuestion
from quizzes.study.queries.study_plan import PACE_DAYS, build_study_plan, get_recent_activity
from quizzes.study.services.attempts import (
    create_attempt,
    finish_learner_overdue_attempts,
    lock_exam_snapshot,
    lock_or_create_enrollment,
)

RESUME_WINDOW = timedelta(hours=12)
EXTRA_QUESTION_COUNT = 10  # The session length once today's plan is complete.


@dataclass(frozen=True)
class SelectionContext:
    """The inputs of question selection, read under the enrollment lock."""

    enrollment: Enrollment
    snapshot: ExamSnapshot
    exposure: Exposure


def start_practice(
    learner: User,
    exam: Exam,
    options: PracticeOptions,
    *,
    title: str,
    now: datetime,
    rng: Random,
    filters: Mapping[str, list[str]] = {},
) -> Attempt:
    def select_questions(context: SelectionContext) -> list[Candidate]:
        saved_ids = None
        if options.kind in Note.KINDS:
            saved_ids = get_saved_question_ids(context.enrollment, options.kind)
        return select_practice_questions(
            context.snapshot.pool,
            context.exposure,
            options,
            mock_length=context.snapshot.mock_length,
            rng=rng,
            get_missed_ids=cache(lambda: get_missed_question_ids(context.enrollment)),
            allowed_ids=saved_ids,
        )

    parameters = (options.question_count, options.kind, sorted(options.objectives), options.level)
    return _create_or_resume_session(
        learner,
        exam,
        select_questions,
        kind=Attempt.Kind.CUSTOM,
        title=title,
        parameters=parameters,
        filters=filters,
        now=now,
        rng=rng,
    )


@transaction.atomic
def start_sample_session(
    learner: User, exam: Exam, sample: SampleQuestion, *, now: datetime, rng: Random
) -> Attempt:
    """Start a default practice session whose first item is `sample`, in the order shown."""

    def select_questions(context: SelectionContext) -> list[Candidate]:
        snapshot, options = context.snapshot, PracticeOptions()
        first = snapshot.pool.candidates.get(sample.version.question_id)
        if first is None or first.version_id != sample.version.pk:
            return []
        # A session never checks for answers withheld before it began, so it excludes them here.
        withheld_attempts = context.enrollment.attempts.pending().exclude(withheld_until=None)
        if first.question_id in context.exposure.withheld_ids and withheld_attempts.exists():
            return []
        candidates = select_practice_questions(
            snapshot.pool, context.exposure, options, mock_length=snapshot.mock_length, rng=rng
        )
        others = [candidate for candidate in candidates if candidate.family != first.family]
        return [first, *others[: options.question_count - 1]]

    attempt = _create_or_resume_session(
        learner,
        exam,
        select_questions,
        kind=Attempt.Kind.CUSTOM,
        title="Practice",
        parameters=("sample", sample.version.pk),
        now=now,
        rng=rng,
    )
    attempt.items.filter(position=1).update(instance=sample.instance)
    return attempt


def start_retry(attempt: Attempt, *, now: datetime, rng: Random) -> Attempt:
    """Start a session with the live versions of the questions that scored 0 in `attempt`."""

    def select_questions(context: SelectionContext) -> list[Candidate]:
        live, excluded_ids = context.snapshot.pool.candidates, context.exposure.withheld_ids
        missed_ids = attempt.items.filter(score=0).values_list("question", flat=True)
        candidates = [live[pk] for pk in missed_ids if pk in live and pk not in excluded_ids]
        return rng.sample(candidates, len(candidates))

    learner, exam = attempt.enrollment.user, get_exam_snapshot(attempt.enrollment.exam).exam
    return _create_or_resume_session(
        learner,
        exam,
        select_questions,
        kind=Attempt.Kind.RETRY,
        parameters=attempt.pk,
        filters=attempt.selection,
        now=now,
        rng=rng,
    )


def start_diagnostic(learner: User, exam: Exam, *, now: datetime, rng: Random) -> Attempt:
    def select_questions(context: SelectionContext) -> list[Candidate]:
        snapshot, exposure = context.snapshot, context.exposure
        readiness = get_readiness(context.enrollment, snapshot)
        return select_diagnostic_questions(
            snapshot.pool,
            exposure,
            readiness.missing_answer_count,
            rng,
            min_exam_level_count=readiness.missing_exam_level_count,
        )

    return _create_or_resume_session(
        learner, exam, select_questions, kind=Attempt.Kind.DIAGNOSTIC, now=now, rng=rng
    )


def start_daily_session(learner: User, exam: Exam, *, now: datetime, rng: Random) -> Attempt:
    select_questions = partial(select_daily_session, today=learner.get_local_date(now), rng=rng)
    return _create_or_resume_session(
        learner, exam, select_questions, kind=Attempt.Kind.DAILY, now=now, rng=rng
    )


def select_daily_session(context: SelectionContext, today: date, rng: Random) -> list[Candidate]:
    enrollment = context.enrollment
    mastery = get_mastery(enrollment, context.snapshot)
    days = get_recent_activity(enrollment, PACE_DAYS + 1)
    due = get_due_reviews(enrollment, today)
    plan = build_study_plan(enrollment, mastery, days, due={today: len(due)}, today=today)
    if plan.today.is_final:
        # A warm-up only repeats earlier questions.
        shown_ids = context.exposure.seen_ids - context.exposure.unseen_sibling_ids
        repeat_ids = set(due) if plan.today.total else shown_ids
        return select_practice_questions(
            context.snapshot.pool,
            context.exposure,
            PracticeOptions(plan.today.total or WARM_UP_LENGTH),
            mock_length=context.snapshot.mock_length,
            rng=rng,
            allowed_ids=repeat_ids,
        )
    objective_ids = plan.get_question_objective_ids()
    return select_daily_questions(
        context.snapshot.pool,
        context.exposure,
        due=due.items(),
        # Prioritize uncovered objectives, so that low-weight ones are reached too.
        gains={
            row.objective.pk: row.gain * (1 + row.uncovered_count)
            for row in mastery.objectives
            if row.objective.pk in objective_ids
        },
        review_count=plan.today.review_count if plan.today.total else EXTRA_QUESTION_COUNT,
        question_count=plan.today.total or EXTRA_QUESTION_COUNT,
        mock_length=context.snapshot.mock_length,
        rng=rng,
    )


def _create_or_resume_session(
    learner: User,
    exam: Exam,
    select_questions: Callable[[SelectionContext], Sequence[Candidate]],
    *,
    kind: Attempt.Kind,
    now: datetime,
    rng: Random,
    title: str = "",
    parameters: object = None,
    filters: Mapping[str, list[str]] = {},
) -> Attempt:
    """Create an attempt, or return an open one with the same `kind` and `parameters`.

    An open attempt qualifies if it was active today or within `RESUME_WINDOW`.
    """
    finish_learner_overdue_attempts(learner, now=now)
    midnight = datetime.combine(learner.get_local_date(now), time.min, ZoneInfo(learner.time_zone))
    active_since = min(midnight, now - RESUME_WINDOW)
    digest = hashlib.sha256(json.dumps(parameters).encode()).hexdigest() if parameters else ""
    get_exam_snapshot(exam)  # Fill the cache before any lock is held.
    with transaction.atomic():
        snapshot = lock_exam_snapshot(exam)
        enrollment = lock_or_create_enrollment(learner, exam)
        for attempt in get_resumable_attempts(enrollment.pk, kind.value, digest, active_since):
            return attempt
        exposure = get_exposure(enrollment, snapshot)
        candidates = select_questions(SelectionContext(enrollment, snapshot, exposure))
        return create_attempt(
            enrollment,
            candidates,
            exposure,
            now=now,
            rng=rng,
            mode=Attempt.Mode.PRACTICE,
            kind=kind,
            title=title or kind.label,
            idempotency_key=digest,
            selection=dict(filters),
        )
