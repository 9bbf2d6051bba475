"""What the editor reads about one question."""

import hashlib
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.db.models import QuerySet

from quizzes.core.content import QuestionContent, QuestionEntry
from quizzes.core.diff import FieldDiff, diff_content
from quizzes.core.question_types.base import KeyChange, QuestionBody
from quizzes.models import ArchivedDraft, ItemStatistics, Question, QuestionVersion
from quizzes.models.prepared import prepare_select

Status = QuestionVersion.Status


@dataclass(frozen=True)
class QuestionEditState:
    question: Question
    live_version: QuestionVersion | None
    latest_version: QuestionVersion  # The draft, if there is one.

    @property
    def entry(self) -> QuestionEntry:
        entry = self.question.to_entry(self.latest_version.content, self.question.objective.code)
        return replace(entry, corrects_key=self.has_draft and self.latest_version.corrects_key)

    @property
    def has_draft(self) -> bool:
        return self.latest_version != self.live_version

    @property
    def concurrency_token(self) -> str:
        """A digest that changes whenever any field of the editor's form is saved."""
        question = self.question
        state = (self.latest_version.pk, question.objective_id, question.family, question.level)
        return hashlib.sha256(repr(state).encode()).hexdigest()[:16]

    def conflicts_with(self, entry: QuestionEntry, concurrency_token: str) -> bool:
        """Return whether saving `entry` would overwrite a save made after `concurrency_token`.

        A double submission has a stale token but equals the stored question, so it is no conflict.
        """
        stored = self.entry
        submitted = (entry.content, entry.objective, entry.family or entry.identifier, entry.level)
        is_stored = submitted == (stored.content, stored.objective, stored.family, stored.level)
        return concurrency_token != self.concurrency_token and not is_stored


class VersionHistoryRow(NamedTuple):
    version: QuestionVersion
    diffs: list[FieldDiff]  # Against the previous version.
    can_be_voided: bool  # Its answer key was replaced, and its answers still count.


class WrongEntry(NamedTuple):
    text: str
    learner_count: int
    is_acceptable: bool


class OptionStatistics(NamedTuple):
    text: str
    correct: bool
    percent: int
    correlation: float
    is_suspected_key: bool


def get_edit_state(question: Question) -> QuestionEditState:
    versions = _select_current_versions(question.pk)
    live_version = next((version for version in versions if version.status == Status.LIVE), None)
    return QuestionEditState(question, live_version, versions[-1])


@prepare_select
def _select_current_versions(question_id: int) -> QuerySet[QuestionVersion]:
    current = QuestionVersion.objects.filter(question=question_id).live_or_draft()
    return current.select_related("author").order_by("number")


def assign_part_ids(content: QuestionContent, live: QuestionVersion | None) -> QuestionContent:
    """Return `content` with the part ids that it has as the successor of version `live`."""
    return content.assign_ids(live.content, live.number) if live else content.assign_ids(None, 0)


def compare_with_live_key(content: QuestionContent, live: QuestionVersion | None) -> KeyChange:
    """Return how publishing `content` would change the answer key of version `live`."""
    if live is None:
        return KeyChange.NONE
    return assign_part_ids(content, live).body.compare_keys(live.content.body)


def get_version_history(question: Question) -> list[VersionHistoryRow]:
    """Return a row for each version of `question`, newest first."""
    versions = list(question.versions.select_related("author").order_by("-number"))
    live = next((version.content for version in versions if version.status == Status.LIVE), None)
    return [
        VersionHistoryRow(
            version,
            diff_content(previous.content, version.content) if previous else [],
            can_be_voided=live is not None
            and version.status == Status.SUPERSEDED
            and version.content.body.key_texts != live.body.key_texts,
        )
        for version, previous in zip(versions, [*versions[1:], None], strict=True)
    ]


def list_archived_drafts(question: Question) -> list[tuple[ArchivedDraft, list[FieldDiff]]]:
    """Return each archived draft, newest first, with its diff against the latest version."""
    if not (drafts := question.archived_drafts.select_related("author").order_by("-pk")):
        return []
    latest_content = get_edit_state(question).latest_version.content
    return [(draft, diff_content(latest_content, draft.content)) for draft in drafts]


def get_option_statistics(
    statistics: ItemStatistics, live_version: QuestionVersion
) -> list[OptionStatistics]:
    """Return the stored statistics of each selectable part of `live_version` that has any."""
    values_by_id = {
        part_id: (round(100 * share), correlation)
        for part_id, share, correlation in statistics.options
    }
    suspected_id = statistics.suspected_key_option_id
    return [
        OptionStatistics(part.text, part.correct, *values_by_id[part.id], part.id == suspected_id)
        for part in live_version.content.body.selectable_parts
        if part.id in values_by_id
    ]


def get_wrong_entries(statistics: ItemStatistics, body: QuestionBody) -> list[WrongEntry]:
    """Return the most common wrong answers, and whether the edited `body` can accept each."""
    return [
        WrongEntry(text, learner_count, body.can_accept(text))
        for text, learner_count in statistics.wrong_entries
    ]


def get_last_version_id() -> int:
    """Return the highest version id. Every draft that is saved later gets a higher one."""
    return QuestionVersion.objects.order_by("-pk").values_list("pk", flat=True).first() or 0


def find_question(question_id: int) -> Question | None:
    return next(iter(_select_question(question_id)), None)


@prepare_select
def _select_question(question_id: int) -> QuerySet[Question]:
    return Question.objects.filter(pk=question_id).select_related("exam", "objective", "statistics")
