"""Applying the events that a device queued, each exactly once and as of when it occurred."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction

from quizzes.catalog.queries.snapshot import ExamSnapshot
from quizzes.core.notes import merge_note_text
from quizzes.core.scheduling.reviews import Confidence
from quizzes.models import Attempt, AttemptItem, Download, DownloadItem, SyncReceipt
from quizzes.study.queries.cards import find_card_progress
from quizzes.study.queries.lessons import find_check_item
from quizzes.study.services import progress
from quizzes.study.services.attempts import (
    MAX_ELAPSED_SECONDS,
    finish_learner_overdue_attempts,
    lock_exam_snapshot,
    lock_or_create_enrollment,
)
from quizzes.study.services.cards import rate_card
from quizzes.study.services.checks import create_check_item
from quizzes.study.services.grading import grade_backdated_item, record_answers
from quizzes.study.services.lessons import set_lesson_completion

CLOCK_TOLERANCE = timedelta(minutes=1)  # A smaller difference may be the request's latency.
MAX_SESSION_LENGTH = 1000


class EventRejectedError(Exception):
    """The event refers to something that its download never contained."""


@dataclass(frozen=True)
class Answer:
    version: int
    session: UUID  # Becomes the attempt's `public_id`.
    kind: str
    choice: Sequence[str]  # Empty for "I don't know".
    confidence: str
    seconds: int


@dataclass(frozen=True)
class CheckAnswer:
    version: int
    choice: Sequence[str]


@dataclass(frozen=True)
class CardRating:
    term: int
    rating: Confidence


@dataclass(frozen=True)
class NoteEdit:
    version: int
    text: str
    base_text: str


@dataclass(frozen=True)
class Bookmark:
    version: int
    bookmarked: bool


@dataclass(frozen=True)
class LessonCompletion:
    code: str
    done: bool


@dataclass(frozen=True)
class Event:
    id: UUID
    at: datetime  # By the device's clock.
    downloaded_at: datetime  # Of the copy that the device used, by the server's clock.
    action: Answer | CheckAnswer | CardRating | NoteEdit | Bookmark | LessonCompletion


@transaction.atomic
def apply_events(
    download: Download, events: Sequence[Event], *, sent_at: datetime, now: datetime
) -> dict[UUID, str]:
    """Apply the `events` that have no receipt. Return the reason for each rejected one, by id.

    `sent_at` is the device's clock at `now`. It corrects each event's time, which is then limited
    to the period between the download and `now`.
    """
    learner, exam = download.enrollment.user, download.enrollment.exam
    snapshot = lock_exam_snapshot(exam)
    download.enrollment = lock_or_create_enrollment(learner, exam)
    finish_learner_overdue_attempts(learner, now=now)
    receipts = download.receipts.filter(event_id__in=[event.id for event in events])
    applied_ids = set(receipts.values_list("event_id", flat=True))
    clock_offset = now - sent_at if abs(now - sent_at) > CLOCK_TOLERANCE else timedelta()

    batch, rejections = _EventBatch(download, snapshot), {}
    for event in events:
        if event.id in applied_ids:
            continue
        earliest = max(download.created_at, event.downloaded_at)
        # Clamp as a timedelta, since `event.at + clock_offset` can overflow a datetime.
        at = min(now, earliest + max(event.at - earliest + clock_offset, timedelta()))
        try:
            subject = batch.apply_event(event, at)
        except EventRejectedError as error:
            rejections[event.id] = str(error)
        else:
            download.receipts.create(event_id=event.id, subject=subject, occurred_at=at)
            applied_ids.add(event.id)
    batch.update_derived_rows(now)
    return rejections


class _EventBatch:
    """The events of one request. The caller holds the lock on the download's enrollment."""

    def __init__(self, download: Download, snapshot: ExamSnapshot) -> None:
        self.download, self.snapshot, self.enrollment = download, snapshot, download.enrollment
        self.learner = self.enrollment.user
        self.answer_times: list[datetime] = []
        self.needs_replay = False

    def apply_event(self, event: Event, at: datetime) -> str:
        """Apply `event` as of `at`, and return the `subject` of its receipt."""
        subject = ""
        match event.action:
            case Answer() as answer:
                self._record_answer(answer, at)
            case CheckAnswer() as check:
                self._record_check(check, at)
            case CardRating(term_id, rating):
                card = find_card_progress(self.enrollment, term_id)
                rate_card(
                    self.learner,
                    self.snapshot.exam,
                    term_id,
                    review_count=card.review_count if card else 0,
                    rating=rating,
                    today=self.learner.get_local_date(at),
                )
            case NoteEdit(version_id, text, base_text):
                question_id = self._get_download_item(version_id).version.question_id
                note, _ = self.enrollment.notes.get_or_create(question_id=question_id)
                # The merged text may exceed `MAX_NOTE_LENGTH`, as after a guest merge.
                stored = note.text.replace("\r\n", "\n")
                note.text = merge_note_text(base=base_text, stored=stored, submitted=text)
                note.save()
            case Bookmark(version_id, bookmarked):
                question_id = self._get_download_item(version_id).version.question_id
                if self._is_latest_event(subject := f"bookmark:{question_id}", at):
                    self.enrollment.notes.update_or_create(
                        question_id=question_id, defaults={"bookmarked": bookmarked}
                    )
            case LessonCompletion(code, done):
                parsed = self.snapshot.lesson_cache.by_code.get(code)
                if parsed and self._is_latest_event(subject := f"lesson:{parsed.lesson.pk}", at):
                    set_lesson_completion(
                        self.learner, self.snapshot.exam, parsed.lesson, is_completed=done, now=at
                    )
        return subject

    def update_derived_rows(self, now: datetime) -> None:
        if self.needs_replay:
            progress.rebuild_progress(self.enrollment)
        if self.answer_times:
            first_day = self.learner.get_local_date(min(self.answer_times))
            progress.discard_forecasts(self.enrollment, since=first_day)
            progress.record_forecasts(self.enrollment, now=now)

    def _get_download_item(self, version_id: int) -> DownloadItem:
        if item := self.download.items.select_related("version").filter(version=version_id).first():
            return item
        raise EventRejectedError(f"Question version {version_id} is not in this download.")

    def _is_latest_event(self, subject: str, at: datetime) -> bool:
        receipts = SyncReceipt.objects.filter(download__enrollment=self.enrollment, subject=subject)
        return not receipts.filter(occurred_at__gt=at).exists()

    def _record_answer(self, answer: Answer, at: datetime) -> None:
        """Append `answer` to its session's attempt. Ignores the verdict that the device showed."""
        downloaded = self._get_download_item(answer.version)
        version, seconds = downloaded.version, min(answer.seconds, MAX_ELAPSED_SECONDS)
        attempt = self._get_or_create_attempt(answer, at)
        response = version.content.body.parse_response(downloaded.instance, answer.choice)
        item = AttemptItem(
            attempt=attempt,
            position=attempt.question_count + 1,
            question_id=version.question_id,
            version=version,
            domain_id=self.snapshot.questions[version.question_id].domain_id,
            instance=downloaded.instance,
            response_length=version.content.body.response_length,
            response=response,
            confidence=answer.confidence if response else "",
            seconds=seconds,
        )
        is_unseen = self._grade_item(item, at)
        attempt.position = attempt.question_count = attempt.graded_count = item.position
        attempt.score += item.score or 0
        attempt.unseen_count += is_unseen
        attempt.started_at = min(attempt.started_at, at - timedelta(seconds=seconds))
        attempt.finished_at = attempt.active_at = max(attempt.active_at, at)
        attempt.save()

    def _record_check(self, check: CheckAnswer, at: datetime) -> None:
        """As online, a quick check keeps the first answer that the server receives."""
        downloaded = self._get_download_item(check.version)
        version, instance = downloaded.version, downloaded.instance
        if find_check_item(self.enrollment, version):
            return
        response = version.content.body.parse_response(instance, check.choice)
        domain_id = self.snapshot.questions[version.question_id].domain_id
        item = create_check_item(self.enrollment, version, domain_id, instance, response, now=at)
        self._grade_item(item, at, is_check=True)

    def _grade_item(self, item: AttemptItem, at: datetime, *, is_check: bool = False) -> bool:
        """Add `item` to the answer log as of `at`. Return whether its family was unseen then."""
        family_ids = self.snapshot.pool.expand_to_families({item.question_id})
        family = list(self.enrollment.progress.filter(question__in=family_ids))
        day = self.learner.get_local_date(at)
        if any(row.last_at > at for row in family):
            grade_backdated_item(item, at=at, day=day)
            self.needs_replay = True
        else:
            record_answers(self.enrollment, [item], now=at, day=day, is_check=is_check)
        self.answer_times.append(at)
        return not any(row.first_at <= at for row in family)

    def _get_or_create_attempt(self, answer: Answer, at: datetime) -> Attempt:
        """The attempt is always finished, because only the device can continue it."""
        idempotency_key = str(self.download.public_id)
        attempt = Attempt.objects.filter(public_id=answer.session).first() or Attempt(
            public_id=answer.session,
            enrollment=self.enrollment,
            mode=Attempt.Mode.PRACTICE,
            kind=answer.kind,
            title=Attempt.Kind(answer.kind).label,
            idempotency_key=idempotency_key,
            question_count=0,
            unseen_count=0,
            target=self.enrollment.target,
            started_at=at,
            active_at=at,
            finished_at=at,
        )
        if attempt.idempotency_key != idempotency_key:
            raise EventRejectedError(f"Session {answer.session} is not from this download.")
        if attempt.question_count >= MAX_SESSION_LENGTH:
            raise EventRejectedError(f"A session holds up to {MAX_SESSION_LENGTH} answers.")
        if attempt.pk is None:
            attempt.save()
        return attempt
