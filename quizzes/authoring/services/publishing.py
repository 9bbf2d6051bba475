"""The only write path for questions, shared by fixtures, the admin and imports."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from itertools import batched
from typing import Any, NamedTuple, Self

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import User
from quizzes.authoring.queries.editing import assign_part_ids
from quizzes.authoring.services.key_corrections import schedule_replay, void_answer_key
from quizzes.catalog.services.search_index import prepare_documents
from quizzes.core.content import QuestionContent, QuestionEntry
from quizzes.core.question_types.base import KeyChange
from quizzes.core.validation import get_validation_errors, get_validation_warnings
from quizzes.models import (
    ArchivedDraft,
    Exam,
    Import,
    ItemStatistics,
    Objective,
    Question,
    QuestionProgress,
    QuestionVersion,
    SearchDocument,
)
from quizzes.models.bulk_insert import (
    PreparedRow,
    insert_instances,
    insert_rows,
    prepare_rows,
    upsert_instances,
)
from quizzes.models.prepared import prepare_select

Status = QuestionVersion.Status
PublicationStatus = Question.PublicationStatus
BATCH_SIZE = 500
METADATA_FIELDS = ("objective_id", "family", "tags", "level")
DENORMALIZED_FIELDS = (
    "publication_status",
    "checked",
    "validation_codes",
    "near_duplicate_identifier",
    "normalized_text",
)


class PublishOutcome(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    UNCHANGED = "unchanged"


class UnpublishableQuestionError(Exception):
    pass


@transaction.atomic
def publish_questions(
    exam: Exam,
    entries: Sequence[QuestionEntry],
    *,
    origin: str,
    now: datetime,
    author: User | None = None,
    as_draft: bool = False,
) -> list[tuple[Question, PublishOutcome]]:
    """Add or update each of `entries` by identifier. Changed content becomes a new version."""
    exam.acquire_edit_lock()
    objective_ids, results = get_objective_ids(exam), []
    for entry_batch in batched(entries, BATCH_SIZE, strict=False):
        batch = PublicationBatch(exam, objective_ids, origin, now, author, as_draft)
        results += batch.write_entries(entry_batch)
    exam.record_change([question.pk for question, _ in results])
    return results


@transaction.atomic
def set_questions_retired(exam: Exam, question_ids: Sequence[int], *, retired: bool) -> None:
    _update_questions(exam, question_ids, retired=retired, near_duplicate_identifier=None)
    # A retired question leaves its family, which changes the answer that counts as the first.
    schedule_replay(_get_answered_family_members(exam, set(question_ids)))


@transaction.atomic
def move_questions(objective: Objective, question_ids: Sequence[int]) -> None:
    _update_questions(objective.exam, question_ids, objective=objective)


def get_objective_ids(exam: Exam) -> dict[str, int]:
    """Return the id of each objective of `exam`, by code."""
    return dict(_select_objective_ids(exam.pk))


@prepare_select
def _select_objective_ids(exam_id: int) -> QuerySet[Objective, tuple[str, int]]:
    return Objective.objects.filter(domain__exam=exam_id).values_list("code", "pk")


def _get_answered_family_members(exam: Exam, question_ids: set[int]) -> list[int]:
    """Return the answered questions of each family of `question_ids` that has more than one."""
    has_progress = Exists(QuestionProgress.objects.filter(question=OuterRef("pk")))
    ids_by_family = defaultdict(set)
    for batch in batched(question_ids, BATCH_SIZE, strict=False):
        families = Question.objects.filter(pk__in=batch).values("family")
        members = exam.questions.filter(has_progress, family__in=families)
        for question_id, family in members.values_list("pk", "family"):
            ids_by_family[family].add(question_id)
    return [
        question_id
        for member_ids in ids_by_family.values()
        if len(member_ids) > 1 and not question_ids.isdisjoint(member_ids)
        for question_id in member_ids
    ]


def _update_questions(exam: Exam, question_ids: Sequence[int], **fields: object) -> None:
    exam.record_change(question_ids)
    for batch in batched(question_ids, BATCH_SIZE, strict=False):
        exam.questions.filter(pk__in=batch).update(**fields)


class NewVersion(NamedTuple):
    content: QuestionContent
    number: int
    corrects_key: bool

    @classmethod
    def from_entry(cls, entry: QuestionEntry, live_version: QuestionVersion | None = None) -> Self:
        number = live_version.number + 1 if live_version else 1
        return cls(assign_part_ids(entry.content, live_version), number, entry.corrects_key)


class PreparedVersions(NamedTuple):
    """The rows of new versions and of their search documents, which lack their foreign keys."""

    versions: list[PreparedRow]
    documents: list[PreparedRow]

    def insert_rows(self, question_ids: Sequence[int]) -> None:
        version_ids = insert_rows(QuestionVersion, self.versions, question_id=question_ids)
        insert_rows(SearchDocument, self.documents, version_id=version_ids)


@dataclass
class PublicationBatch:
    """Plans the changes for each entry in memory, then writes them in a few statements."""

    exam: Exam
    objective_ids: dict[str, int]
    origin: str
    now: datetime
    author: User | None
    as_draft: bool
    new_versions: list[tuple[Question, NewVersion]] = field(default_factory=list)
    replaced_draft_ids: list[int] = field(default_factory=list)
    archived_drafts: list[ArchivedDraft] = field(default_factory=list)
    superseded_version_ids: list[int] = field(default_factory=list)
    versions_to_void: list[QuestionVersion] = field(default_factory=list)
    correcting_version_ids: list[int] = field(default_factory=list)
    stale_statistics_question_ids: list[int] = field(default_factory=list)

    def write_entries(
        self, entries: Sequence[QuestionEntry]
    ) -> list[tuple[Question, PublishOutcome]]:
        identifiers = [entry.identifier for entry in entries]
        existing_questions = {
            question.identifier: question
            for question in self.exam.questions.filter(identifier__in=identifiers)
        }
        if len(existing_questions) < len(identifiers):
            self.release_identifiers(identifiers)
        current = QuestionVersion.objects.filter(
            question__in=existing_questions.values()
        ).live_or_draft()
        versions = {(version.question_id, version.status): version for version in current}
        old_families = {question: question.family for question in existing_questions.values()}
        results = []
        for entry in entries:
            question = existing_questions.get(entry.identifier) or Question(
                exam_id=self.exam.pk, identifier=entry.identifier, origin=self.origin
            )
            live_version, draft = (
                versions.get((question.pk, status)) for status in (Status.LIVE, Status.DRAFT)
            )
            results.append((question, self.plan_entry(entry, question, live_version, draft)))

        # An upsert, which is many times faster than `bulk_update`.
        upsert_instances(
            existing_questions.values(),
            unique=("exam", "identifier"),
            update=METADATA_FIELDS + DENORMALIZED_FIELDS,
        )
        insert_instances(question for question, _ in results if question.pk is None)
        ArchivedDraft.objects.bulk_create(self.archived_drafts)
        QuestionVersion.objects.filter(pk__in=self.replaced_draft_ids).delete()
        QuestionVersion.objects.filter(pk__in=self.superseded_version_ids).update(
            status=Status.SUPERSEDED
        )
        QuestionVersion.objects.filter(pk__in=self.correcting_version_ids).update(corrects_key=True)
        for version in self.versions_to_void:
            void_answer_key(version)
        ItemStatistics.objects.filter(question__in=self.stale_statistics_question_ids).delete()
        prepared_versions = self.prepare_versions([version for _, version in self.new_versions])
        prepared_versions.insert_rows([question.pk for question, _ in self.new_versions])
        self.replay_changed_families(old_families)
        return results

    def prepare_versions(self, versions: Sequence[NewVersion]) -> PreparedVersions:
        shared_values = {
            "status": Status.DRAFT if self.as_draft else Status.LIVE,
            "origin": self.origin,
            "author_id": self.author.pk if self.author else None,
            "created_at": self.now,
        }
        rows = [
            QuestionVersion.serialize_content(content)
            | {"number": number, "corrects_key": corrects_key, **shared_values}
            for content, number, corrects_key in versions
        ]
        documents = prepare_documents(version.content for version in versions)
        return PreparedVersions(prepare_rows(QuestionVersion, rows), documents)

    def replay_changed_families(self, old_families: Mapping[Question, str]) -> None:
        """Replay the old and the new family, since only a family's first answer counts."""
        old_family_by_id = {
            question.pk: family
            for question, family in old_families.items()
            if question.family != family
        }
        if old_family_by_id:
            former_siblings = self.exam.questions.filter(family__in=old_family_by_id.values())
            schedule_replay({*old_family_by_id, *former_siblings.values_list("pk", flat=True)})

    def release_identifiers(self, identifiers: Sequence[str]) -> None:
        """Delete staged questions with these `identifiers`, and abandon their running imports."""
        staged_questions = Question.all_objects.filter(
            exam=self.exam, identifier__in=identifiers, added_by__in=Import.objects.unpublished()
        )
        if import_ids := set(staged_questions.values_list("added_by", flat=True)):
            running_imports = Import.objects.filter(pk__in=import_ids, state=Import.State.WRITING)
            running_imports.update(state=Import.State.ABANDONED)
            staged_questions.delete()

    def compute_question_values(self, entry: QuestionEntry) -> dict[str, Any]:
        """Validate `entry`, and return the `Question` values that follow from it alone."""
        content, errors = entry.content, get_validation_errors(entry.content)
        if entry.objective not in self.objective_ids:
            code = self.exam.code
            raise UnpublishableQuestionError(
                f"{entry.identifier}: {code} has no objective '{entry.objective}'."
            )
        if errors and not self.as_draft:
            raise UnpublishableQuestionError(f"{entry.identifier}: {errors[0].message}")
        issues = (*errors, *get_validation_warnings(content))
        return {
            "objective_id": self.objective_ids[entry.objective],
            "family": entry.family or entry.identifier,
            "tags": list(entry.tags),
            "level": entry.level,
            "publication_status": PublicationStatus.DRAFT
            if self.as_draft
            else PublicationStatus.LIVE,
            "checked": content.checked,
            "validation_codes": "".join([f" {issue.code} " for issue in issues]),
            "normalized_text": content.normalized_text,
        }

    def plan_entry(
        self,
        entry: QuestionEntry,
        question: Question,
        live_version: QuestionVersion | None,
        draft: QuestionVersion | None,
    ) -> PublishOutcome:
        """Update `question` in memory to match `entry`, and queue its version changes."""
        content, values = entry.content, self.compute_question_values(entry)
        is_changed = any(getattr(question, name) != values[name] for name in METADATA_FIELDS)
        for name, value in values.items():
            setattr(question, name, value)

        is_live = live_version is not None and live_version.content == content
        is_draft = draft and (draft.content, draft.corrects_key) == (content, entry.corrects_key)
        if not (self.as_draft and is_draft):
            if draft:
                self.replace_draft(draft, content)
            if not is_live:
                self.add_version(entry, question, live_version)
                is_changed = True
            elif live_version and entry.corrects_key and self.origin != Question.Origin.EDITOR:
                self.correcting_version_ids.append(live_version.pk)

        if self.as_draft and live_version:
            question.publication_status = (
                PublicationStatus.LIVE if is_live else PublicationStatus.REVISED
            )
        question.near_duplicate_identifier = (
            None if is_changed else question.near_duplicate_identifier
        )
        if question.pk is None:
            return PublishOutcome.ADDED
        return PublishOutcome.CHANGED if is_changed else PublishOutcome.UNCHANGED

    def replace_draft(self, draft: QuestionVersion, content: QuestionContent) -> None:
        self.replaced_draft_ids.append(draft.pk)
        if draft.content != content:
            self.archived_drafts.append(
                ArchivedDraft.from_content(
                    draft.content,
                    question_id=draft.question_id,
                    origin=draft.origin,
                    author_id=draft.author_id,
                    created_at=draft.created_at,
                )
            )

    def add_version(
        self, entry: QuestionEntry, question: Question, live_version: QuestionVersion | None
    ) -> None:
        version = NewVersion.from_entry(entry, live_version)
        self.new_versions.append((question, version))
        if live_version is None or self.as_draft:
            return
        self.superseded_version_ids.append(live_version.pk)
        is_correction = entry.corrects_key and self.changes_key(live_version, version.content)
        if is_correction:
            self.versions_to_void.append(live_version)
        if is_correction or not live_version.content.body.has_same_parts(version.content.body):
            self.stale_statistics_question_ids.append(question.pk)

    def changes_key(self, live_version: QuestionVersion, content: QuestionContent) -> bool:
        # `corrects_key` can remain in a file after its correction. Voiding then needs proof, since
        # no measure of similarity distinguishes a reworded key from a different one.
        if live_version.corrects_key and self.origin != Question.Origin.EDITOR:
            return content.disproves_key(live_version.content)
        return content.body.compare_keys(live_version.content.body) is not KeyChange.NONE
