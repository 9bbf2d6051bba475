"""Undo an import: one transaction hides its questions, which are then deleted in batches."""

import time
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import batched

from django.db import transaction
from django.db.models import CharField, Exists, OuterRef, ProtectedError, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from accounts.models import User
from quizzes.authoring.services.key_corrections import reinstate_versions
from quizzes.authoring.services.publishing import (
    BATCH_SIZE,
    publish_questions,
    set_questions_retired,
)
from quizzes.catalog.services.exam_locks import acquire_exclusive_lock
from quizzes.formats.native import from_record
from quizzes.models import (
    ArchivedDraft,
    AttemptItem,
    Domain,
    DownloadItem,
    Enrollment,
    Exam,
    Import,
    Objective,
    Question,
    QuestionVersion,
)
from quizzes.transfer.queries.past_imports import get_added_question_ids, has_answered_questions
from quizzes.transfer.services.imports.material import undo_material
from quizzes.transfer.services.imports.preview import ImportRejectedError

State = Import.State
BATCH_DELAY_SECONDS = 0.05  # Blocked SQLite writers poll, so they need a gap between batches.
ABANDONED_IMPORT_TIMEOUT = timedelta(hours=1)
CLEARED_VALUES: dict[str, object] = {  # Of an `Import` whose rows have been deleted.
    "created_exam": False,
    "created_domain_ids": [],
    "created_objective_ids": [],
    "undo_records": [],
    "previous_bases": [],
    "material_records": [],
}


def undo_import(run: Import, *, now: datetime, author: User | None = None) -> None:
    if (exam := run.exam) is None:
        raise ImportRejectedError("Its exam is gone, so there is nothing to undo.")
    with transaction.atomic():
        # The lock ensures that `_retire_referenced_questions` sees every attempt that contains an
        # imported question.
        acquire_exclusive_lock(exam.pk)
        exam.record_change(get_added_question_ids(run), includes_material=True)
        if not Import.objects.filter(pk=run.pk, state=State.DONE).update(state=State.UNDONE):
            return
        _lock_affected_enrollments(run)
        if has_answered_questions(run):
            raise ImportRejectedError(
                "A learner has answered its questions. You can still retire them."
            )
        _restore_changed_questions(run, exam, now, author)
        undo_material(run, exam)
        _retire_referenced_questions(run)
        set_created_rows_hidden(run, hidden=True)
    _delete_created_rows(run)


def abandon_imports(runs: QuerySet[Import]) -> None:
    """Mark `WRITING` `runs` as `ABANDONED`, and delete the rows of abandoned and undone ones."""
    runs.filter(state=State.WRITING).update(state=State.ABANDONED)
    has_questions = Exists(Question.all_objects.filter(added_by=OuterRef("pk")))
    has_leftovers = has_questions | ~Q(**CLEARED_VALUES)
    for run in runs.filter(has_leftovers, state__in=[State.ABANDONED, State.UNDONE]):
        _delete_created_rows(run)


def delete_abandoned_imports(*, now: datetime) -> None:
    """Clean up after killed processes: unfinished imports past `ABANDONED_IMPORT_TIMEOUT`."""
    abandon_imports(Import.objects.filter(created_at__lt=now - ABANDONED_IMPORT_TIMEOUT))


def set_created_rows_hidden(run: Import, *, hidden: bool) -> None:
    """Set `hidden` on the exam, domains and objectives that `run` created.

    Those with other active questions stay visible, and those that an editor hid stay hidden.
    """
    active_questions = Question.objects.filter(exam=run.exam_id or 0, retired=False)
    for queryset, field in zip(
        _get_created_querysets(run), ("objective", "objective__domain", "exam"), strict=True
    ):
        unused_rows = queryset.filter(hidden=False).exclude(pk__in=active_questions.values(field))
        affected_rows = unused_rows if hidden else queryset.filter(hidden_by_import=True)
        affected_rows.update(hidden=hidden, hidden_by_import=hidden)


def _lock_affected_enrollments(run: Import) -> None:
    """Wait for in-flight answers, whose foreign key checks could deadlock with retiring."""
    items = AttemptItem.objects.filter(question__added_by=run)
    enrollments = Enrollment.objects.filter(pk__in=items.values("attempt__enrollment"))
    list(enrollments.select_for_update().order_by("pk").values_list("pk"))


def _get_created_querysets(
    run: Import,
) -> tuple[QuerySet[Objective], QuerySet[Domain], QuerySet[Exam]]:
    return (
        Objective.objects.filter(pk__in=run.created_objective_ids),
        Domain.objects.filter(pk__in=run.created_domain_ids),
        Exam.objects.filter(pk=run.exam_id or 0) if run.created_exam else Exam.objects.none(),
    )


def _restore_changed_questions(run: Import, exam: Exam, now: datetime, author: User | None) -> None:
    """Republish the entries that `run` replaced, except for questions changed since."""
    origin = Question.Origin.IMPORT
    codes = set(Objective.objects.filter(domain__exam=exam).values_list("code", flat=True))
    previous_bases = {question_id: values for question_id, *values in run.previous_bases}
    for batch in batched(run.undo_records, BATCH_SIZE, strict=False):
        replaced = {pk: (from_record(record), was_draft) for pk, record, was_draft in batch}
        identifiers = [entry.identifier for entry, _ in replaced.values()]
        questions = exam.questions.filter(identifier__in=identifiers)
        versions = QuestionVersion.objects.filter(question__in=questions).order_by("number")
        newest_version_ids = dict(versions.values_list("question", "pk"))
        restorable = {
            pk: replaced[pk]
            for pk in newest_version_ids.values()
            if pk in replaced and replaced[pk][0].objective in codes
        }

        question_ids = [
            question_id for question_id, pk in newest_version_ids.items() if pk in restorable
        ]
        for question_id in previous_bases.keys() & question_ids:
            import_base, import_hash = previous_bases[question_id]
            questions.filter(pk=question_id).update(
                import_base=import_base, import_hash=import_hash
            )
        reinstate_versions(
            versions.filter(question__in=question_ids, pk__in=run.voided_version_ids)
        )

        draft_successor_ids = [pk for pk, (_, was_draft) in restorable.items() if was_draft]
        versions.filter(pk__in=draft_successor_ids, attemptitem=None, downloaditem=None).delete()
        served_ids = versions.filter(pk__in=draft_successor_ids).values_list("question", flat=True)
        set_questions_retired(exam, list(served_ids), retired=True)
        for as_draft in (False, True):
            entries = [entry for entry, was_draft in restorable.values() if was_draft == as_draft]
            publish_questions(
                exam, entries, origin=origin, now=now, author=author, as_draft=as_draft
            )


def _retire_referenced_questions(run: Import) -> int:
    """Retire and detach the questions of `run` that were served, downloaded or edited."""
    imported_questions = Question.all_objects.filter(added_by=run)
    by_editor = Q(question__added_by=run, origin=Question.Origin.EDITOR)
    is_edited = Q(pk__in=QuestionVersion.objects.filter(by_editor).values("question"))
    is_edited |= Q(pk__in=ArchivedDraft.objects.filter(by_editor).values("question"))
    # Releases the original identifier for a later import.
    identifier = Concat(Value("undone-"), Cast("pk", CharField()))
    served_ids = AttemptItem.objects.filter(question__added_by=run).values("question")
    downloads = DownloadItem.objects.filter(version__question__added_by=run)
    is_served = Q(pk__in=served_ids) | Q(pk__in=downloads.values("version__question"))
    return imported_questions.filter(is_served | is_edited).update(
        added_by=None, retired=True, identifier=identifier, import_hash=None
    )


def _delete_created_rows(run: Import) -> None:
    imported_questions = Question.all_objects.filter(
        added_by=run, added_by__in=Import.objects.unpublished()
    )
    while batch := list(imported_questions.values_list("pk", flat=True)[:BATCH_SIZE]):
        try:
            with transaction.atomic():
                Question.all_objects.filter(pk__in=batch).only("pk").delete()
        # Versions without the exam lock could leave a referencing attempt.
        except ProtectedError:
            if not (_retire_referenced_questions(run) and run.exam):
                raise
            run.exam.invalidate_cache()
        if len(batch) == BATCH_SIZE:
            time.sleep(BATCH_DELAY_SECONDS)

    objectives, domains, exams = _get_created_querysets(run)
    empty_querysets = (
        objectives.filter(lesson=None),
        domains.filter(objectives=None),
        exams.filter(domains=None, lessons=None, exam_terms=None),
    )
    for queryset in empty_querysets:
        for row in queryset.filter(hidden=True):
            # `ProtectedError` means that the row has retired questions or enrollments.
            with suppress(ProtectedError), transaction.atomic():
                acquire_exclusive_lock(run.exam_id or 0)
                row.delete()
    Import.objects.filter(pk=run.pk).update(**CLEARED_VALUES)
