"""A builder of the history that the revision sheet shows."""

from dataclasses import replace
from random import Random

from django.db import transaction
from django.utils import timezone

from quizzes.catalog.queries.snapshot import get_exam_snapshot
from quizzes.study.queries.exposure import get_exposure
from quizzes.study.services.attempts import create_attempt, lock_or_create_enrollment
from quizzes.study.services.notes import save_note
from tests.support.builders import (
    add_questions,
    answer_all_items,
    build_entry,
    get_correct_values,
    get_incorrect_values,
)


@transaction.atomic
def add_answered_questions(
    exam, learner, facts, objective="1.1", *, is_correct=False, confidence="", note=""
):
    """Publish a question for each of `facts`, and answer it as `learner`."""
    existing_ids, now = set(get_exam_snapshot(exam).questions), timezone.now()
    entries = [build_entry(f"q{len(existing_ids) + i}", objective) for i in range(len(facts))]
    add_questions(
        exam,
        [
            replace(entry, content=replace(entry.content, fact=fact))
            for entry, fact in zip(entries, facts, strict=True)
        ],
    )
    exam.refresh_from_db()
    snapshot, enrollment = get_exam_snapshot(exam), lock_or_create_enrollment(learner, exam)
    candidates = [row for pk, row in snapshot.questions.items() if pk not in existing_ids]
    exposure = get_exposure(enrollment, snapshot)
    attempt = create_attempt(
        enrollment, candidates, exposure, now=now, rng=Random(0), mode="practice", title="Practice"
    )
    get_values = get_correct_values if is_correct else get_incorrect_values
    answer_all_items(learner, attempt, get_values, now=now, confidence=confidence)
    for question_id in snapshot.questions.keys() - existing_ids if note else ():
        save_note(learner, exam, question_id, text=note)
