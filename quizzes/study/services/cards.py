"""Rating term cards, which share the scheduler of question reviews."""

from datetime import date

from django.db import transaction

from accounts.models import User
from quizzes.catalog.queries.glossary import get_glossary
from quizzes.core.scheduling.reviews import (
    Confidence,
    MemoryState,
    compute_due_date,
    update_memory_state,
)
from quizzes.models import CardProgress, Enrollment, Exam
from quizzes.models.bulk_insert import upsert_instances
from quizzes.study.queries.cards import find_card_progress
from quizzes.study.services.attempts import lock_or_create_enrollment

SCHEDULE_FIELDS = (
    *("last_on", "review_count"),
    *("stability", "memory_difficulty", "interval", "due_on"),
)


@transaction.atomic
def rate_card(
    learner: User, exam: Exam, term_id: int, *, review_count: int, rating: Confidence, today: date
) -> Enrollment:
    """Schedule the card of `term_id`, and return the enrollment.

    Does nothing if the request is stale: `review_count` differs from the stored count, the card
    was already rated on `today`, or the term is no longer in the glossary.
    """
    enrollment = lock_or_create_enrollment(learner, exam)
    if term_id not in get_glossary(exam).entries:
        return enrollment
    card = find_card_progress(enrollment, term_id)
    if review_count != (card.review_count if card else 0) or (card and card.last_on >= today):
        return enrollment
    memory = update_memory_state(
        MemoryState(card.stability, card.memory_difficulty, card.interval) if card else None,
        elapsed_days=(today - card.last_on).days if card else 0,
        correct=True,  # `Confidence.GUESSED` is scheduled as a lapse.
        confidence=rating,
    )
    updated_card = CardProgress(
        enrollment_id=enrollment.pk,
        term_id=term_id,
        first_on=today,
        last_on=today,
        review_count=review_count + 1,
        stability=memory.stability,
        memory_difficulty=memory.difficulty,
        interval=memory.interval,
        due_on=compute_due_date(today, memory.interval, enrollment.exam_date),
    )
    upsert_instances([updated_card], unique=("enrollment", "term"), update=SCHEDULE_FIELDS)
    return enrollment


def reschedule_cards(enrollment: Enrollment) -> None:
    """Recompute due dates after `enrollment.exam_date` has changed. The caller holds the lock."""
    changed_cards = []
    for card in enrollment.card_progress.all():
        due_on = compute_due_date(card.last_on, card.interval, enrollment.exam_date)
        if due_on != card.due_on:
            card.due_on = due_on
            changed_cards.append(card)
    upsert_instances(changed_cards, unique=("enrollment", "term"), update=("due_on",))


def merge_cards(source: Enrollment, destination: Enrollment) -> None:
    """Copy the cards of `source`. Of two cards for one term, the later rating is kept."""
    existing_cards = {card.term_id: card for card in destination.card_progress.all()}
    merged_cards = []
    for card in source.card_progress.all():
        pair = [existing_cards.get(card.term_id, card), card]
        merged_card = max(pair, key=lambda row: row.last_on)
        merged_card.first_on = min(row.first_on for row in pair)
        merged_card.enrollment = destination
        merged_cards.append(merged_card)
    upsert_instances(
        merged_cards, unique=("enrollment", "term"), update=("first_on", *SCHEDULE_FIELDS)
    )
    reschedule_cards(destination)
