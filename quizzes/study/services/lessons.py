"""Saving a learner's progress through the lessons."""

from datetime import datetime

from django.db import transaction

from accounts.models import User
from quizzes.models import Enrollment, Exam, Lesson, LessonProgress
from quizzes.models.bulk_insert import upsert_instances
from quizzes.models.lessons import MAX_ANCHOR_LENGTH
from quizzes.study.services.attempts import lock_exam_snapshot, lock_or_create_enrollment


@transaction.atomic
def save_reading_position(learner: User, exam: Exam, lesson: Lesson, section_anchor: str) -> None:
    """Save `section_anchor`, unless it exceeds `MAX_ANCHOR_LENGTH`."""
    if len(section_anchor) > MAX_ANCHOR_LENGTH:
        return
    if enrollment := _lock_for_lesson(learner, exam, lesson):
        row = LessonProgress(enrollment=enrollment, lesson=lesson, section_anchor=section_anchor)
        upsert_instances([row], unique=("enrollment", "lesson"), update=("section_anchor",))


@transaction.atomic
def set_lesson_completion(
    learner: User, exam: Exam, lesson: Lesson, *, is_completed: bool, now: datetime
) -> None:
    """Mark `lesson` as done or not done. A repeated request keeps the first completion date."""
    if enrollment := _lock_for_lesson(learner, exam, lesson):
        row, _ = enrollment.lesson_progress.get_or_create(lesson_id=lesson.pk)
        row.completed_on = row.completed_on or learner.get_local_date(now) if is_completed else None
        row.section_anchor = ""
        row.save()


def merge_lesson_progress(source: Enrollment, destination: Enrollment) -> None:
    """Keep the earlier completion date, and the reading position of `source`, which is newer."""
    for row in source.lesson_progress.all():
        merged_row, _ = destination.lesson_progress.get_or_create(lesson_id=row.lesson_id)
        merged_row.section_anchor = row.section_anchor or merged_row.section_anchor
        completion_dates = filter(None, [merged_row.completed_on, row.completed_on])
        merged_row.completed_on = min(completion_dates, default=None)
        merged_row.save()


def _lock_for_lesson(learner: User, exam: Exam, lesson: Lesson) -> Enrollment | None:
    """Lock and return the enrollment, or return None if `lesson` was concurrently removed."""
    return (
        lock_or_create_enrollment(learner, exam)
        if lesson in lock_exam_snapshot(exam).lessons
        else None
    )
