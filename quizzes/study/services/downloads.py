"""Selecting the questions of an offline download, which includes their answer keys."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import chain
from random import Random
from uuid import UUID

from django.db import transaction

from accounts.models import User
from quizzes.catalog.queries.snapshot import ExamSnapshot, get_exam_snapshot
from quizzes.core.selection.pool import Candidate
from quizzes.core.selection.strategies import (
    PracticeOptions,
    select_mock_questions,
    select_practice_questions,
)
from quizzes.extensions import reserved_question_queries
from quizzes.models import Download, DownloadItem, Exam, QuestionVersion
from quizzes.models.downloads import HOLD_PERIOD
from quizzes.study.queries.downloads import get_downloaded_ids, get_unanswered_downloaded_ids
from quizzes.study.queries.exposure import get_exposure, get_missed_question_ids
from quizzes.study.queries.lessons import get_check_scores
from quizzes.study.services.attempt_creation import SelectionContext, select_daily_session
from quizzes.study.services.attempts import (
    finish_learner_overdue_attempts,
    lock_exam_snapshot,
    lock_or_create_enrollment,
)
from quizzes.study.services.checks import instantiate_check

PRACTICE_QUESTION_COUNT = 100  # In addition to today's session.


@dataclass(frozen=True)
class DownloadContents:
    download: Download
    daily_items: list[DownloadItem]
    practice_items: list[DownloadItem]
    check_items: list[DownloadItem]  # Quick checks. One can also be in another list.


def prepare_download(
    learner: User, exam: Exam, public_id: UUID | None, *, now: datetime, rng: Random
) -> DownloadContents:
    """Refresh the download with `public_id`, or create one if `learner` has no such download."""
    finish_learner_overdue_attempts(learner, now=now)
    _get_check_versions(get_exam_snapshot(exam))  # Fill the caches before any lock is held.
    with transaction.atomic():
        snapshot = lock_exam_snapshot(exam)
        enrollment = lock_or_create_enrollment(learner, exam)
        download = enrollment.downloads.filter(public_id=public_id).first() if public_id else None
        download = download or enrollment.downloads.create(created_at=now)
        context = SelectionContext(enrollment, snapshot, get_exposure(enrollment, snapshot))
        # Held quick checks would leave a later mock exam without unseen foundation questions.
        download.items.filter(version__in=_get_check_versions(snapshot)).update(held_until=None)
        groups = _select_questions(context, now=now, rng=rng)
        items = _replace_items(download, {row.version_id for row in chain(*groups)}, now=now)
    daily, practice, checks = ([items[row.version_id] for row in group] for group in groups)
    # A lesson shows `instantiate_check`, which a new SECRET_KEY changes.
    checks = [item for item in checks if item.instance == instantiate_check(item.version)]
    return DownloadContents(download, daily, practice, checks)


def release_download(download: Download) -> None:
    """Let mock exams select the questions of `download`. Its queued events are still accepted."""
    download.items.exclude(held_until=None).update(held_until=None)


def _select_questions(
    context: SelectionContext, *, now: datetime, rng: Random
) -> tuple[list[Candidate], list[Candidate], list[Candidate]]:
    """Return today's session, the further questions and the unanswered quick checks.

    Together they leave enough for a full mock exam.
    """
    enrollment, snapshot, exposure = context.enrollment, context.snapshot, context.exposure
    pool, downloaded_ids = snapshot.pool, get_downloaded_ids(enrollment, snapshot, now)
    check_versions = _get_check_versions(snapshot)
    check_scores = get_check_scores(enrollment, check_versions)
    check_ids = {
        version.question_id for version in check_versions if version.pk not in check_scores
    }
    check_ids &= pool.candidates.keys()
    next_mock = select_mock_questions(
        pool,
        exposure,
        snapshot.mock_length,
        rng,
        pending_ids=pool.expand_to_families(check_ids),  # Avoided unless the level mix needs them.
        excluded_ids=downloaded_ids,
    )
    excluded_ids = pool.expand_to_families({candidate.question_id for candidate in next_mock})
    excluded_ids |= exposure.withheld_ids
    for get_reserved_ids in reserved_question_queries:
        reserved_ids = get_reserved_ids(enrollment.user_id, enrollment.exam_id, now)
        excluded_ids |= pool.expand_to_families(set(reserved_ids))
    checks = [pool.candidates[question_id] for question_id in sorted(check_ids - excluded_ids)]
    exposure = replace(exposure, withheld_ids=excluded_ids)
    today = enrollment.user.get_local_date(now)
    daily = select_daily_session(replace(context, exposure=exposure), today, rng)
    excluded_ids = excluded_ids | {candidate.question_id for candidate in daily}

    # Reusing what is already on a device keeps refreshes from exposing the whole bank.
    unanswered_ids = get_unanswered_downloaded_ids(enrollment, now) & pool.candidates.keys()
    reusable_ids = sorted(unanswered_ids - excluded_ids - check_ids)
    kept_ids = rng.sample(reusable_ids, min(len(reusable_ids), PRACTICE_QUESTION_COUNT))
    added = select_practice_questions(
        pool,
        replace(exposure, withheld_ids=excluded_ids.union(kept_ids)),
        PracticeOptions(PRACTICE_QUESTION_COUNT - len(kept_ids)),
        mock_length=snapshot.mock_length,
        rng=rng,
        get_missed_ids=cache(lambda: get_missed_question_ids(enrollment)),
    )
    return daily, [*(pool.candidates[question_id] for question_id in kept_ids), *added], checks


def _get_check_versions(snapshot: ExamSnapshot) -> list[QuestionVersion]:
    lessons = snapshot.lesson_cache.by_code.values()
    return [version for parsed in lessons for version in parsed.checks.values()]


def _replace_items(
    download: Download, version_ids: set[int], *, now: datetime
) -> dict[int, DownloadItem]:
    """Hold exactly `version_ids` in `download`, and return their items by version id."""
    release_download(download)
    DownloadItem.objects.bulk_create(
        [
            DownloadItem(
                download=download,
                version=version,
                # The same for every learner, so that rendered fragments can be shared.
                instance=instantiate_check(version),
                held_until=now + HOLD_PERIOD,
            )
            for version in QuestionVersion.objects.filter(pk__in=version_ids).order_by("pk")
        ],
        # An existing item keeps its instance, to which a queued answer may refer.
        update_conflicts=True,
        update_fields=["held_until"],
        unique_fields=["download", "version"],
    )
    return {item.version_id: item for item in download.items.held(now).select_related("version")}
