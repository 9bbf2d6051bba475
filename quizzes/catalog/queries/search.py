"""Full-text search over lessons, glossary terms and questions, for learners and for the admin."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.lookups import In

from quizzes.catalog.queries.lesson_cache import ParsedLesson
from quizzes.catalog.queries.snapshot import get_exam_snapshot
from quizzes.core.markup.markdown import strip_markup
from quizzes.core.search import Term, compute_relevance, extract_excerpt, parse_query
from quizzes.models import (
    Enrollment,
    Exam,
    GlossaryTerm,
    Import,
    Lesson,
    Objective,
    Question,
    QuestionProgress,
    QuestionVersion,
    SearchDocument,
)
from quizzes.models.prepared import prepare_select
from quizzes.models.search import SearchDocumentQuerySet

type Document = tuple[int, str, int]  # The id of the indexed row, `tokens` and `title_length`.

Status = QuestionVersion.Status
MAX_MATCH_COUNT = 1000  # Bounds the time that ranking a common word takes in a large exam.


@dataclass(frozen=True)
class LessonHit:
    lesson: Lesson
    anchor: str  # Of the matching section. Empty if only the lesson's title matches.
    section_title: str
    excerpt: str


@dataclass(frozen=True)
class QuestionHit:
    question_id: int
    stem: str
    objective: Objective
    is_seen: bool


def search_lessons(exam: Exam, terms: Sequence[Term], *, limit: int) -> tuple[list[LessonHit], int]:
    """Return the `limit` most relevant visible lessons, and the match count."""
    snapshot = get_exam_snapshot(exam)
    lessons = {parsed.lesson.pk: parsed for parsed in snapshot.lesson_cache.by_code.values()}
    documents = _load_documents("lesson", "lesson__exam", exam.pk, snapshot.material_token)
    ids = _rank_documents((row for row in documents if row[0] in lessons), terms)
    return [_build_lesson_hit(lessons[pk], terms) for pk in ids[:limit]], len(ids)


def search_glossary(
    exam: Exam, terms: Sequence[Term], *, limit: int
) -> tuple[list[GlossaryTerm], int]:
    """Return the `limit` most relevant glossary terms, and the match count."""
    snapshot = get_exam_snapshot(exam)
    term_by_id = snapshot.terms
    documents = _load_documents("term", "term__exam_terms__exam", exam.pk, snapshot.material_token)
    ids = _rank_documents((row for row in documents if row[0] in term_by_id), terms)
    return [term_by_id[pk] for pk in ids[:limit]], len(ids)


def search_questions(
    exam: Exam, enrollment: Enrollment | None, terms: Sequence[Term], *, limit: int
) -> tuple[list[QuestionHit], int]:
    """Return the `limit` most relevant live questions, and the match count.

    The count is at most `MAX_MATCH_COUNT + 1`.
    """
    snapshot = get_exam_snapshot(exam)
    documents = _filter_live_documents(*snapshot.visible_objectives)

    def find_matches(query: Sequence[Term]) -> list[Document]:
        matches = documents.filter_by_terms(query).order_by("pk")
        return list(matches.values_list("version", "tokens", "title_length")[: MAX_MATCH_COUNT + 1])

    matches = find_matches(terms)
    match_count = len(matches)
    whole_word_count = sum(all(term.exact_pattern in row[1] for term in terms) for row in matches)
    # Prefix matches must not displace whole-word matches.
    if match_count > MAX_MATCH_COUNT and whole_word_count < limit:
        matches += find_matches([replace(term, is_prefix=False) for term in terms])
    if not (version_ids := _rank_documents(matches, terms)[:limit]):
        return [], match_count
    rows = _select_hits(enrollment.pk if enrollment else 0, *version_ids)
    hit_by_version = {
        version_id: QuestionHit(question_id, stem, snapshot.get_objective(question_id), is_seen)
        for version_id, question_id, stem, is_seen in rows
        if question_id in snapshot.questions  # Unless it was added during this request.
    }
    return [hit_by_version[pk] for pk in version_ids if pk in hit_by_version], match_count


def filter_questions(questions: QuerySet[Question], query: str) -> QuerySet[Question]:
    """Keep `questions` whose identifier is `query`, or whose newest version matches it."""
    is_newest = Q(version__status=Status.DRAFT) | Q(
        version__status=Status.LIVE,
        version__question__publication_status=Question.PublicationStatus.LIVE,
    )
    matches = SearchDocument.objects.filter_by_terms(parse_query(query)).filter(is_newest)
    return questions.filter(
        Q(pk__in=matches.values("version__question")) | Q(identifier=query.strip())
    )


def filter_lessons(lessons: QuerySet[Lesson], query: str) -> QuerySet[Lesson]:
    """Keep `lessons` whose code, title or text matches `query`."""
    matches = SearchDocument.objects.filter_by_terms(parse_query(query))
    return lessons.filter(pk__in=matches.values("lesson"))


@lru_cache(maxsize=16)
def _filter_live_documents(*objective_ids: int) -> SearchDocumentQuerySet:
    """Cached because it takes longer to build than to run. Callers evaluate only copies of it."""
    return (
        SearchDocument.objects
        # "+ 0" rules out the objective's index, so the plan starts from the full-text index.
        .alias(question_objective=F("version__question__objective") + 0)
        .filter(question_objective__in=objective_ids, version__question__retired=False)
        .filter(version__status=Status.LIVE)
        .exclude(version__question__added_by__in=Import.objects.unpublished())
    )


@lru_cache(maxsize=16)
def _load_documents(
    relation: str, exam_lookup: str, exam_id: int, material_token: UUID
) -> list[Document]:
    """Load an exam's lessons or terms, which are few enough that a scan is faster than a query."""
    documents = SearchDocument.objects.filter(**{exam_lookup: exam_id})
    return list(documents.values_list(relation, "tokens", "title_length"))


def _rank_documents(documents: Iterable[Document], terms: Sequence[Term]) -> list[int]:
    """Return the ids of the `documents` that contain all of `terms`, most relevant first."""
    for term in terms:
        documents = [row for row in documents if term.pattern in row[1]]
    relevance_by_id = {
        pk: compute_relevance(tokens, length, terms) for pk, tokens, length in documents
    }
    return sorted(sorted(relevance_by_id), key=relevance_by_id.__getitem__, reverse=True)


@prepare_select
def _select_hits(
    enrollment_id: int, *version_ids: int
) -> QuerySet[QuestionVersion, tuple[int, int, str, bool]]:
    progress = QuestionProgress.objects.filter(
        enrollment=enrollment_id, question=OuterRef("question")
    )
    versions = QuestionVersion.objects.filter(In(F("pk"), version_ids))
    return versions.values_list("pk", "question", "stem", Exists(progress))


def _build_lesson_hit(parsed: ParsedLesson, terms: Sequence[Term]) -> LessonHit:
    section = parsed.find_section(terms)
    markdown = re.sub(r"(?m)^##.*", "", section.text if section else parsed.lesson.text)
    anchor = section.anchor if section else ""
    excerpt = extract_excerpt(strip_markup(markdown), terms)
    return LessonHit(parsed.lesson, anchor, parsed.titles.get(anchor, ""), excerpt)
