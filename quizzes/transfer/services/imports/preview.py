"""Compute the effect of importing a file, without writing to the database."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from django.core.exceptions import ValidationError

from quizzes.authoring.services.images import ImageCollector
from quizzes.core.blueprint import DomainDefinition
from quizzes.core.category_mapping import (
    ObjectiveRef,
    build_objective_ref,
    find_objective,
    get_default_objective,
    map_categories_to_new_objectives,
)
from quizzes.core.content import FileProblem
from quizzes.core.identity import generate_identifier
from quizzes.formats.errors import UnmappedColumnsError, UnreadableFileError
from quizzes.formats.native import to_record
from quizzes.formats.package import Package
from quizzes.formats.result import Column, ParseResult
from quizzes.models import Exam, Objective
from quizzes.transfer.queries.blueprint import (
    get_blueprint,
    get_blueprint_codes,
    get_exam_detail_fields,
)
from quizzes.transfer.queries.existing_questions import find_exam_with_questions
from quizzes.transfer.services.imports.classification import RowClassifier
from quizzes.transfer.services.imports.material import MaterialRow, classify_material
from quizzes.transfer.services.imports.options import ImportOptions
from quizzes.transfer.services.imports.rows import ImportRow, ImportRowStatus, validate_row
lazy from quizzes.transfer.services.imports import parsing

WRITTEN_STATUSES = (ImportRowStatus.NEW, ImportRowStatus.CHANGED)
OPTIONAL_STATUSES = (ImportRowStatus.CONFLICT, ImportRowStatus.SKIPPED)
SUGGESTION_SAMPLE_SIZE = 200


class ImportRejectedError(Exception):
    """The import or undo was rejected and changed nothing. The message gives the reason."""

    columns: Sequence[Column] = ()  # Set if assigning roles to them can make the file readable.


@dataclass(frozen=True)
class ImportPreview:
    exam: Exam  # Unsaved if the import will create it.
    package: Package
    rows: list[ImportRow]  # Every question that was read.
    material_rows: list[MaterialRow]
    problems: list[FileProblem]
    image_collector: ImageCollector

    @property
    def result(self) -> ParseResult:
        return self.package.result

    @property
    def all_rows(self) -> list[ImportRow | MaterialRow]:
        return [*self.rows, *self.material_rows]

    def filter_rows(self, status: ImportRowStatus) -> list[ImportRow]:
        return [row for row in self.rows if row.status is status]

    @property
    def rows_to_write(self) -> list[ImportRow]:
        return [row for status in WRITTEN_STATUSES for row in self.filter_rows(status)]

    @property
    def material_to_write(self) -> list[MaterialRow]:
        return [row for row in self.material_rows if row.status in WRITTEN_STATUSES]

    @property
    def has_writes(self) -> bool:
        has_new_blueprint = bool(self.package.domains) and self.exam.pk is None
        return bool(self.rows_to_write or self.material_to_write or has_new_blueprint)

    @property
    def counts(self) -> dict[ImportRowStatus, int]:
        """The row count of each status. A file with questions counts only those."""
        counts = Counter(row.status for row in self.rows or self.material_rows)
        counts[ImportRowStatus.INVALID] = len(self.rejections)
        return {
            status: counts[status]
            for status in ImportRowStatus
            if counts[status] or status not in OPTIONAL_STATUSES
        }

    @property
    def rejections(self) -> list[FileProblem]:
        """The problems of rejected questions, including those that could not be parsed."""
        return [problem for problem in self.problems if problem.is_rejection]

    @property
    def draft_count(self) -> int:
        return sum(row.is_draft for row in self.rows_to_write)

    @property
    def conflict_count(self) -> int:
        return sum(row.status is ImportRowStatus.CONFLICT for row in self.all_rows)

    @property
    def undecided_key_rows(self) -> list[ImportRow]:
        return [row for row in self.rows_to_write if row.decisions.get("old_keys") == ""]

    @property
    def is_exam_hidden(self) -> bool:
        """Queried on each access, because running the import may unhide the exam."""
        return Exam.objects.filter(slug=self.exam.slug, hidden=True).exists()

    def count_hidden_questions(self) -> int:
        """Count the rows to write whose objective or domain is hidden now."""
        hidden_objectives = Objective.objects.hidden().filter(domain__exam__slug=self.exam.slug)
        hidden_codes = set(hidden_objectives.values_list("code", flat=True))
        return sum(row.entry.objective in hidden_codes for row in self.rows_to_write)

    @property
    def near_duplicate_count(self) -> int:
        return sum(bool(row.near_duplicate_identifier) for row in self.rows)

    @property
    def objective_counts(self) -> Counter[ObjectiveRef]:
        return Counter(row.objective for row in self.filter_rows(ImportRowStatus.NEW))

    @property
    def unknown_categories(self) -> list[str]:
        """The categories of new questions that match no objective, in file order."""
        rows = self.filter_rows(ImportRowStatus.NEW)
        return [*{row.category: 0 for row in rows if row.category and not row.has_mapped_category}]

    @cached_property
    def suggested_exam(self) -> Exam | None:
        """Another exam that has these questions, if all of them are new to `exam`."""
        if any(row.previous or row.status is ImportRowStatus.UNCHANGED for row in self.rows):
            return None
        rows = self.rows[:SUGGESTION_SAMPLE_SIZE]
        identifiers = [row.entry.identifier if row.is_native else row.content_hash for row in rows]
        exam = find_exam_with_questions(identifiers)
        return exam if exam and exam.pk != self.exam.pk else None

    def compute_digest(self) -> str:
        """Return a digest of everything that the import would write or overwrite."""
        plan = [
            (row.status, row.decisions, row.objective, to_record(row.entry), row.previous)
            for row in self.rows
            if row.decisions or row.status in WRITTEN_STATUSES
        ]
        material = [(row.status, row.previous) for row in self.material_rows]
        return hashlib.sha256(ascii([self.exam.slug, plan, material]).encode()).hexdigest()


def build_unsaved_exam(slug: str, title: str) -> Exam:
    return Exam(slug=slug, code=slug.upper()[:20], title=title)


def preview_import(
    data: bytes,
    exam: Exam,
    options: ImportOptions | None = None,
    *,
    file_name: str = "",
    max_questions: int | None = None,
    image_urls: dict[str, str] | None = None,
) -> ImportPreview:
    """Parse `data` and classify its content against `exam`.

    `image_urls` is the `url_by_digest` of an earlier preview whose images were saved.
    """
    options = options or ImportOptions()
    package = read_import_file(data, exam, options, max_questions)
    result = package.result
    image_collector = ImageCollector(result.images, image_urls)
    rows = _build_rows(package, exam, options, image_collector)
    lessons, terms = (
        [record | {name: image_collector.extract_from_text(record[name])} for record in records]
        for records, name in ((package.lessons, "text"), (package.terms, "definition"))
    )
    problems = [*result.problems, *image_collector.problems]
    for row in rows:
        problems += validate_row(row)
    problems += RowClassifier(rows, exam, options, file_name).classify_rows()
    material_rows = classify_material(lessons, terms, exam, options, len(rows) + 1)
    return ImportPreview(exam, package, rows, material_rows, problems, image_collector)


def read_import_file(
    data: bytes, exam: Exam, options: ImportOptions, max_questions: int | None
) -> Package:
    """Parse `data`, or raise `ImportRejectedError`. A package completes an unsaved `exam`."""
    try:
        package = parsing.parse_file(data, options)
    except UnreadableFileError as error:
        rejection = ImportRejectedError(error)
        rejection.columns = error.columns if isinstance(error, UnmappedColumnsError) else ()
        raise rejection from error
    if package.details and exam.pk is None:
        _apply_exam_details(package, exam)
    if max_questions and (question_count := len(package.result.entries)) > max_questions:
        raise ImportRejectedError(
            f"The file has {question_count:,} questions, and this page takes "
            f"{max_questions:,} at a time. On the server, run: "
            f"certprep import_questions FILE --exam {exam.slug}"
        )
    return package


def _apply_exam_details(package: Package, exam: Exam) -> None:
    """Set the fields of the unsaved `exam` from `package`. A slug or title that it has stays."""
    names = [name for name in get_exam_detail_fields() if name in package.details]
    title = exam.title
    for name in names:
        # Validation skips empty values, so null must not reach a column that forbids it.
        value = package.details[name]
        if isinstance(value, list | dict) or (value is None and getattr(exam, name) is not None):
            raise ImportRejectedError(f"The package's '{name}' must be text or a number.")
        setattr(exam, name, value)
    exam.slug, exam.title = exam.slug or package.slug, title or exam.title
    try:
        exam.clean_fields(exclude=["fixture_digests"])
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        raise ImportRejectedError(f"The package's '{name}' is not valid. {messages[0]}") from error
    except TypeError as error:
        raise ImportRejectedError("The package's 'details' are not valid.") from error


def _build_rows(
    package: Package, exam: Exam, options: ImportOptions, image_collector: ImageCollector
) -> list[ImportRow]:
    result = package.result
    domains = [*get_blueprint(exam), *package.blueprint]
    objectives_by_category = _map_categories(
        [entry.objective for entry in result.entries], domains, exam, options
    )
    default_objective = _get_default_objective(domains, exam, options.objective)
    rows, is_sheet = [], result.format in ("csv", "xlsx")
    for number, file_entry in enumerate(result.entries, start=1):
        entry = image_collector.extract_images(file_entry)
        mapped_objective = objectives_by_category.get(entry.objective)
        objective, content_hash = (
            mapped_objective or default_objective,
            generate_identifier(entry.content),
        )
        identifier = entry.identifier or content_hash
        family = entry.family or identifier
        is_native = parsing.is_native(entry, result)
        row = ImportRow(
            number,
            replace(entry, identifier=identifier, objective=objective.code, family=family),
            objective,
            category=entry.objective,
            has_mapped_category=mapped_objective is not None,
            content_hash=content_hash,
            is_native=is_native,
            is_unescaped_sheet=is_native and is_sheet and not entry.revision,
            clearable_fields=parsing.get_clearable_fields(entry, result),
        )
        rows.append(row)
    return rows


def _map_categories(
    categories: Sequence[str],
    domains: Sequence[DomainDefinition],
    exam: Exam,
    options: ImportOptions,
) -> dict[str, ObjectiveRef]:
    objectives = {name: ref for name in set(categories) if (ref := find_objective(name, domains))}
    if options.new_domains or not domains:
        unknown_categories = [name for name in categories if name not in objectives]
        used_codes = get_blueprint_codes(exam) if exam.pk else ()
        objectives |= map_categories_to_new_objectives(unknown_categories, used_codes)
    return objectives


def _get_default_objective(
    domains: Sequence[DomainDefinition], exam: Exam, code: str
) -> ObjectiveRef:
    objectives_by_code = {
        objective.code: build_objective_ref(domain, objective)
        for domain in domains
        for objective in domain.objectives
    }
    if code and code not in objectives_by_code:
        codes = ", ".join(objectives_by_code) or "none"
        raise ImportRejectedError(f"{exam.code} has no objective '{code}'. It has: {codes}.")
    return objectives_by_code.get(code) or get_default_objective(domains)
