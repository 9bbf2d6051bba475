"""The admin's import URLs, and its pages for uploading a file and undoing an import."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils import timezone

from quizzes.authoring.admin.base import render_admin_page, require_permission
from quizzes.formats.result import Column
from quizzes.models import Exam, Import, Upload
from quizzes.transfer.admin.exports import download_export
from quizzes.transfer.admin.preview import CHANGELIST_URL_NAME, MAX_QUESTIONS, show_import_preview
from quizzes.transfer.forms import ExportForm, UploadForm
from quizzes.transfer.queries.past_imports import find_saved_column_roles, has_answered_questions
lazy from quizzes.transfer.services.imports.options import ImportOptions
lazy from quizzes.transfer.services.imports.preview import ImportRejectedError, read_import_file
lazy from quizzes.transfer.services.imports.undo import undo_import
lazy from quizzes.transfer.services.imports.uploads import save_upload_options, store_upload

HISTORY_PAGE_SIZE = 10
CANCELED_UPLOAD_KEY = "canceled_upload"
MAX_UUID_LENGTH = 36


@admin.register(Import)
class ImportAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    def get_urls(self) -> list[URLPattern]:
        views: list[tuple[str, Callable[..., HttpResponseBase], str]] = [
            ("", upload_file, "changelist"),
            ("<uuid:upload_id>/", show_import_preview, "preview"),
            ("<int:pk>/undo/", confirm_undo, "undo"),
            ("export/", download_export, "export"),
        ]
        return [
            path(route, self.admin_site.admin_view(view), name=f"quizzes_import_{name}")
            for route, view, name in views
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


def upload_file(request: HttpRequest) -> HttpResponse:
    require_permission(request, "view_import")
    if "upload" in request.GET:
        # recovery.js stores unsaved values by URL, so a canceled preview returns to the plain one.
        request.session[CANCELED_UPLOAD_KEY] = request.GET["upload"][:MAX_UUID_LENGTH]
        return redirect(CHANGELIST_URL_NAME)
    if request.method == "POST":
        require_permission(request, "add_import")
        form = UploadForm(request.POST, request.FILES)
    else:
        form = UploadForm(initial=_get_initial_form_values(request))
    if form.is_valid() and (upload := _store_readable_upload(form)):
        return redirect("admin:quizzes_import_preview", upload.pk)

    past_imports = Import.objects.filter(state__in=[Import.State.DONE, Import.State.UNDONE])
    paginator = Paginator(past_imports.select_related("exam").order_by("-pk"), HISTORY_PAGE_SIZE)
    page = paginator.get_page(request.GET.get("page"))
    context = {
        "form": form,
        "export_form": ExportForm(auto_id="export_%s"),
        "page": page,
        "runs": [
            (run, run.state == Import.State.DONE and has_answered_questions(run)) for run in page
        ],
        "max_questions": MAX_QUESTIONS,
    }
    return render_admin_page(request, "transfer/start.html", context)


def _get_initial_form_values(request: HttpRequest) -> dict[str, Any]:
    """Return the values of a canceled preview, so that pasted text is not lost."""
    values: dict[str, Any] = {"exam": request.GET.get("exam")}
    if upload_id := request.session.pop(CANCELED_UPLOAD_KEY, None):
        with suppress(Upload.DoesNotExist, ValidationError):
            upload = Upload.objects.get(pk=upload_id)
            values = {
                "text": upload.data.decode() if upload.is_pasted else "",
                "exam": Exam.objects.filter(slug=upload.slug).first(),
                "title": upload.title,
            }
    return values


def _store_readable_upload(form: UploadForm) -> Upload | None:
    """Parse the file now, so that an error is shown beside the submitted text."""
    data, name, exam = (form.cleaned_data[name] for name in ("data", "name", "exam"))
    options = ImportOptions(format=form.cleaned_data["format"])
    columns: Sequence[Column]
    is_pasted = not form.cleaned_data["file"]
    try:
        columns = read_import_file(data, exam, options, MAX_QUESTIONS).result.columns
    except ImportRejectedError as error:
        columns = error.columns
        if not columns:  # Otherwise the editor assigns the columns in the preview.
            form.add_error(None, str(error))
    if exam.pk is None:
        form.check_slug_is_unused(exam.slug)  # A package supplies its own.
    if form.errors:
        return None
    upload = store_upload(data, name, exam, now=timezone.now(), is_pasted=is_pasted)
    column_roles = find_saved_column_roles(columns, exam, name)
    save_upload_options(upload, replace(options, column_roles=column_roles), now=upload.created_at)
    return upload


def confirm_undo(request: HttpRequest, pk: int) -> HttpResponse:
    author, run = require_permission(request, "change_import"), get_object_or_404(Import, pk=pk)
    if request.method != "POST":
        return render_admin_page(request, "transfer/undo.html", {"run": run})
    try:
        undo_import(run, now=timezone.now(), author=author)
        messages.success(request, f"The import of {run} was undone.")
    except ImportRejectedError as error:
        messages.error(request, f"The import of {run} was not undone. {error}")
    return redirect(CHANGELIST_URL_NAME)
