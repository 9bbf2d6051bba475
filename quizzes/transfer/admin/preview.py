"""The admin page on which an editor previews, adjusts and confirms an import."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from accounts.models import User
from quizzes.authoring.admin.base import render_admin_page, require_permission
from quizzes.formats.result import ROLE_LABELS
from quizzes.models import Exam, Import, Upload
from quizzes.transfer.forms import ImportOptionsForm, get_decision_inputs, get_format_choices
lazy from quizzes.formats import decoding
lazy from quizzes.transfer.services.imports.execution import check_change_limit, run_import
lazy from quizzes.transfer.services.imports.options import DECISION_VALUES, ImportOptions
lazy from quizzes.transfer.services.imports.preview import (
    ImportPreview,
    ImportRejectedError,
    build_unsaved_exam,
    preview_import,
)
lazy from quizzes.transfer.services.imports.rows import ImportRowStatus
lazy from quizzes.transfer.services.imports.uploads import (
    delete_upload,
    get_upload_options,
    is_locked_or_deleted,
    lock_upload,
    move_upload,
    save_upload_images,
    save_upload_options,
)

MAX_QUESTIONS = 10_000
PAGE_SIZE = 25
CHANGELIST_URL_NAME = "admin:quizzes_import_changelist"
DUPLICATE_CONFIRMATION_MESSAGE = (
    "The import of {name} was confirmed twice, and runs once. "
    "If it is not under Past imports yet, reload this page."
)


def show_import_preview(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    author = require_permission(request, "add_import")
    if not (upload := Upload.objects.filter(pk=upload_id).first()):
        messages.info(request, "That file has been imported already, or its preview has expired.")
        return redirect(CHANGELIST_URL_NAME)
    existing_exam = Exam.objects.filter(slug=upload.slug).first()
    exam = existing_exam or build_unsaved_exam(upload.slug, upload.title)
    if exam.pk is None:
        require_permission(request, "add_exam")
    options = get_upload_options(upload)
    preview, error = None, None
    try:
        preview = _build_preview(upload, exam, options)
        check_change_limit(preview)
    except ImportRejectedError as rejection:
        error = rejection
    columns = preview.result.columns if preview else error.columns if error else ()
    form = ImportOptionsForm(request.POST or None, exam, options)

    if form.is_valid():
        action, new_options = request.POST.get("do"), form.build_options(columns)
        save_upload_options(upload, new_options, now=timezone.now())
        if action == "move" and preview and preview.suggested_exam:
            move_upload(upload, preview.suggested_exam, now=timezone.now())
        elif action == "import" and preview:
            try:
                return _confirm_import(request, upload, preview, options, author)
            except ImportRejectedError as rejection:
                if is_locked_or_deleted(upload, now=timezone.now()):
                    return _report_duplicate_confirmation(request, upload)
                messages.warning(request, str(rejection))
        query = QueryDict(request.POST.get("go", "")).urlencode()
        return redirect(f"{request.path}?{query}".removesuffix("?"))

    context = {
        "upload": upload,
        "exam": exam,
        "form": form,
        "visible_fields": form.select_relevant_fields(preview),
        "error": error,
        "columns": columns,
        "role_labels": ROLE_LABELS.items(),
    }
    if preview:
        context |= _build_preview_context(request, preview)
    return render_admin_page(request, "transfer/preview.html", context)


def _build_preview(upload: Upload, exam: Exam, options: ImportOptions) -> ImportPreview:
    preview = preview_import(
        upload.data,
        exam,
        options,
        file_name=upload.name,
        max_questions=MAX_QUESTIONS,
        image_urls=upload.image_urls,
    )
    save_upload_images(upload, preview.image_collector)
    return preview


def _confirm_import(
    request: HttpRequest,
    upload: Upload,
    shown_preview: ImportPreview,
    shown_options: ImportOptions,
    author: User,
) -> HttpResponse:
    """Run the import, or raise `ImportRejectedError` if it differs from `shown_preview`."""
    if request.POST.get("plan") != shown_preview.compute_digest():
        raise ImportRejectedError(
            "Nothing was imported, because the exam or this preview has changed. Check it again."
        )
    preview, options = shown_preview, get_upload_options(upload)
    if options != shown_options:
        preview = _build_preview(upload, preview.exam, options)
        # A decision selects between outcomes that the page showed. Other options change them.
        defaults: dict[str, Any] = {
            kind: getattr(shown_options, kind) for kind in DECISION_VALUES if kind != "skip"
        }
        has_same_rows = (
            replace(options, decisions=shown_options.decisions, **defaults) == shown_options
        )
        if not has_same_rows or not _get_row_numbers_with_diff(
            preview
        ) <= _get_row_numbers_with_diff(shown_preview):
            raise ImportRejectedError(
                "The preview now follows your changes. Check it, then import."
            )
    if count := len(preview.undecided_key_rows):
        raise ImportRejectedError(
            f"Nothing was imported yet. Say whether the old key was wrong: {count:,} to answer."
        )
    with lock_upload(upload, now=timezone.now()) as is_acquired:
        if not is_acquired:
            return _report_duplicate_confirmation(request, upload)
        run = run_import(preview, upload.name, now=timezone.now(), author=author)
        delete_upload(upload)
    messages.success(request, _format_result_message(preview, run))
    return redirect(CHANGELIST_URL_NAME)


def _report_duplicate_confirmation(request: HttpRequest, upload: Upload) -> HttpResponse:
    messages.info(request, DUPLICATE_CONFIRMATION_MESSAGE.format(name=upload.name))
    return redirect(CHANGELIST_URL_NAME)


def _get_row_numbers_with_diff(preview: ImportPreview) -> set[int]:
    """Return the numbers of the rows that are displayed with a diff."""
    return {row.number for row in preview.rows if row.previous}


def _format_result_message(preview: ImportPreview, run: Import | None) -> str:
    exam, draft_count, rejected_count = preview.exam, preview.draft_count, len(preview.rejections)
    message = "There was nothing new to import."
    if run:
        message = f"Imported into {exam.title}: {run.added:,} new, {run.changed:,} changed."
    if preview.rows and preview.material_to_write:
        message += f" Lessons and terms: {len(preview.material_to_write):,}."
    if rejected_count:
        message += f" Faulty and left out: {rejected_count:,}."
    if preview.conflict_count:
        message += f" Conflicts, in which this site's version stays: {preview.conflict_count:,}."
    if hidden_count := preview.count_hidden_questions():
        message += f" In a hidden objective or domain, unseen by learners: {hidden_count:,}."
    if draft_count:
        query = {"exam": exam.pk, "status": "draft"}
        url = reverse("admin:quizzes_question_changelist", query=query)
        message = format_html(
            '{} <a href="{}">Drafts to fix: {}</a>.', message, url, f"{draft_count:,}"
        )
    if preview.is_exam_hidden:
        url = reverse("admin:quizzes_exam_change", args=[exam.pk])
        template = '{} The exam is hidden from learners until you <a href="{}">show it</a>.'
        message = format_html(template, message, url)
    return message


def _build_preview_context(request: HttpRequest, preview: ImportPreview) -> dict[str, Any]:
    """Return the context for one page of the list that the `show` parameter names."""
    result, rows = preview.result, preview.all_rows
    lists: dict[str, list[Any]] = {"decisions": [row for row in rows if row.decisions]}
    lists |= {
        status: [row for row in preview.rows or rows if row.status is status]
        for status in ImportRowStatus
        if status is not ImportRowStatus.CONFLICT
    }
    lists[ImportRowStatus.INVALID] = preview.rejections
    lists["material"] = preview.material_rows if preview.rows else []
    lists |= {"problems": preview.problems, "unused": result.unused}
    labels = {
        "decisions": "To decide",
        "skipped": "Left out",
        "material": "Lessons and terms",
        "problems": "All problems",
        "unused": "Not used",
    }
    tabs = [
        (name, labels.get(name, name.capitalize()), len(items))
        for name, items in lists.items()
        if items or name in (ImportRowStatus.NEW, ImportRowStatus.CHANGED)
    ]
    selected_tab = request.GET.get("show", "")
    if selected_tab not in lists:
        selected_tab = next((name for name, _, count in tabs if count), ImportRowStatus.NEW)
    encoding = result.encoding.replace("_", "-")
    page = Paginator(lists[selected_tab], PAGE_SIZE).get_page(request.GET.get("page"))
    return {
        "preview": preview,
        "page": page,
        "items": [(item, get_decision_inputs(getattr(item, "decisions", {}))) for item in page],
        "tabs": tabs,
        "selected_tab": selected_tab,
        "format": dict(get_format_choices()).get(result.format, result.format),
        "encoding": decoding.ENCODINGS.get(encoding, encoding),
        "objective_counts": preview.objective_counts.most_common(),
        "has_decisions": bool(lists["decisions"]),
    }
