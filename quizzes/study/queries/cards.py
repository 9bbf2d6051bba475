"""The term cards that a learner studies on one day."""

from collections.abc import Collection
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet

from quizzes.catalog.queries.glossary import Glossary, GlossaryEntry, get_glossary
from quizzes.models import CardProgress, Enrollment, Exam
from quizzes.models.prepared import prepare_select
from quizzes.study.queries.lessons import get_completed_lesson_ids

NEW_CARDS_PER_DAY = 20


class CardQueue(NamedTuple):
    due_cards: list[tuple[int, int]]  # (term id, review count), most overdue first.
    new_count: int
    rated_count: int  # Today.
    introduced_count: int  # Today.
    started_ids: set[int]  # The terms started on any day.
    term_count: int
    entry: GlossaryEntry | None = None  # The next card, or None if the day's cards are done.
    review_count: int = 0  # Of `entry`. Zero for a new card.
    deferred_count: int = 0  # Due or new cards that `truncate` removed.

    @property
    def due_count(self) -> int:
        return len(self.due_cards)

    @property
    def started_count(self) -> int:
        return len(self.started_ids)

    @property
    def total_count(self) -> int:
        return self.rated_count + self.due_count + self.new_count

    def truncate(self, total_limit: int) -> CardQueue:
        """Return a copy with at most `total_limit` cards for the day, dropping new ones first."""
        remaining_count = max(0, total_limit - self.rated_count)
        due_cards = self.due_cards[:remaining_count]
        new_count = min(self.new_count, remaining_count - len(due_cards))
        deferred_count = self.due_count + self.new_count - len(due_cards) - new_count
        return self._replace(
            due_cards=due_cards, new_count=new_count, deferred_count=deferred_count
        )


class CardWorkload(NamedTuple):
    due_dates: list[date]  # One for each started card.
    rated_count: int  # Today.
    introduced_count: int  # Today.


def get_card_queue(
    exam: Exam,
    enrollment: Enrollment | None,
    today: date,
    *,
    new_limit: int = NEW_CARDS_PER_DAY,
    total_limit: int | None = None,
) -> CardQueue:
    """Return the due cards, then new ones until `new_limit` have been introduced on `today`."""
    glossary = get_glossary(exam)
    queue = count_cards(glossary.entries.keys(), enrollment, today, new_limit=new_limit)
    if total_limit:
        queue = queue.truncate(total_limit)
    if queue.due_cards:
        term_id, review_count = queue.due_cards[0]
        return queue._replace(entry=glossary.entries[term_id], review_count=review_count)
    if queue.new_count:
        completed_ids = get_completed_lesson_ids(enrollment)
        return queue._replace(entry=_select_new_entry(glossary, queue.started_ids, completed_ids))
    return queue


def count_cards(
    term_ids: Collection[int],
    enrollment: Enrollment | None,
    today: date,
    *,
    new_limit: int = NEW_CARDS_PER_DAY,
) -> CardQueue:
    """Return the queue of `term_ids` without its `entry`, which needs the glossary."""
    all_rows = _select_started_cards(enrollment.pk, today) if enrollment else []
    due_rows = _select_due_cards(enrollment.pk, today) if enrollment else []
    started_ids = {term_id for term_id, _, _ in all_rows if term_id in term_ids}
    introduced_count = sum(is_introduced for _, _, is_introduced in all_rows)
    return CardQueue(
        due_cards=[(term_id, count) for term_id, count in due_rows if term_id in term_ids],
        new_count=max(0, min(new_limit - introduced_count, len(term_ids) - len(started_ids))),
        rated_count=sum(is_rated for _, is_rated, _ in all_rows),
        introduced_count=introduced_count,
        started_ids=started_ids,
        term_count=len(term_ids),
    )


def find_next_due_cards(enrollment: Enrollment) -> tuple[date, int] | None:
    """Return the earliest due date of the cards in the glossary, and their count on that date."""
    cards = enrollment.card_progress.filter(term__exam_terms__exam=enrollment.exam_id)
    return cards.values_list("due_on").annotate(count=Count("*")).order_by("due_on").first()


def get_card_workload(
    term_ids: Collection[int], enrollment: Enrollment, today: date
) -> CardWorkload:
    rows = _select_card_dates(enrollment.pk)
    return CardWorkload(
        # A card is rated at most once a day.
        due_dates=[
            due_on if due_on > last_on else last_on + timedelta(days=1)
            for term_id, _, last_on, due_on in rows
            if term_id in term_ids
        ],
        rated_count=sum(last_on >= today for _, _, last_on, _ in rows),
        introduced_count=sum(first_on >= today for _, first_on, _, _ in rows),
    )


def find_card_progress(enrollment: Enrollment, term_id: int) -> CardProgress | None:
    return next(iter(_select_card(enrollment.pk, term_id)), None)


def _select_new_entry(
    glossary: Glossary, started_ids: set[int], completed_lesson_ids: set[int]
) -> GlossaryEntry:
    """Return the first unstarted entry in lesson order, preferring completed lessons."""
    unstarted = [entry for entry in glossary.in_lesson_order if entry.term.pk not in started_ids]
    preferred = (e for e in unstarted if e.lesson and e.lesson.pk in completed_lesson_ids)
    return next(preferred, unstarted[0])


@prepare_select
def _select_card(enrollment_id: int, term_id: int) -> QuerySet[CardProgress]:
    return CardProgress.objects.filter(enrollment=enrollment_id, term=term_id)


@prepare_select
def _select_due_cards(enrollment_id: int, today: date) -> QuerySet[Any, tuple[int, int]]:
    # On exam day a rated card is due again at once. `last_on` excludes it, so the queue can end.
    due = CardProgress.objects.filter(
        enrollment=enrollment_id, due_on__lte=today, last_on__lt=today
    )
    return due.order_by("due_on", "stability", "term_id").values_list("term", "review_count")


@prepare_select
def _select_started_cards(enrollment_id: int, today: date) -> QuerySet[Any, Any]:
    cards = CardProgress.objects.filter(enrollment=enrollment_id)
    cards = cards.annotate(is_rated=Q(last_on__gte=today), is_introduced=Q(first_on__gte=today))
    return cards.values_list("term", "is_rated", "is_introduced")


@prepare_select
def _select_card_dates(enrollment_id: int) -> QuerySet[Any, tuple[int, date, date, date]]:
    cards = CardProgress.objects.filter(enrollment=enrollment_id)
    return cards.values_list("term", "first_on", "last_on", "due_on")
