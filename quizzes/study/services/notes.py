"""Bookmarks and private notes."""

from django.db import transaction

from accounts.models import User
from quizzes.core.notes import merge_note_text
from quizzes.models import Exam, Note, QuestionProgress
from quizzes.models.progress import MAX_NOTE_LENGTH
from quizzes.study.queries.notes import find_note
from quizzes.study.services.attempts import lock_or_create_enrollment


class NoteTooLongError(Exception):
    """`text`, the result of merging with `base_text`, exceeds `MAX_NOTE_LENGTH`."""

    def __init__(self, text: str, base_text: str) -> None:
        limit = f"a note holds up to {MAX_NOTE_LENGTH:,} characters"
        super().__init__(f"Not saved: {limit}, and this has {len(text):,}.")
        self.text, self.base_text = text, base_text


@transaction.atomic
def save_note(
    learner: User,
    exam: Exam,
    question_id: int,
    *,
    bookmarked: bool | None = None,
    text: str | None = None,
    base_text: str | None = None,
) -> Note:
    """Update the fields that are not None, on a question whose key `learner` has been shown.

    `base_text` is the text that `text` was edited from. Without it, `text` overwrites the note.
    """
    enrollment = lock_or_create_enrollment(learner, exam)
    if not enrollment.progress.filter(question=question_id).exists():
        raise QuestionProgress.DoesNotExist
    note = find_note(enrollment, question_id) or Note(
        enrollment=enrollment, question_id=question_id
    )
    if bookmarked is not None:
        note.bookmarked = bookmarked
    if text is not None:
        stored = note.text.replace("\r\n", "\n")
        base = stored if base_text is None else base_text
        # A guest merge can exceed the limit, so an unchanged text is always accepted.
        if text != base and len(text) > MAX_NOTE_LENGTH:
            raise NoteTooLongError(text, base)
        note.text = merge_note_text(base=base, stored=stored, submitted=text)
        if note.text != stored and len(note.text) > MAX_NOTE_LENGTH:
            raise NoteTooLongError(note.text, stored)
    note.save()
    return note
