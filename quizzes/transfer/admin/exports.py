"""The admin view that exports an exam."""

from io import BytesIO

from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from quizzes.authoring.admin.base import render_admin_page, require_permission
from quizzes.transfer.admin.preview import CHANGELIST_URL_NAME
from quizzes.transfer.forms import ExportForm
lazy from quizzes.transfer.services.exports import export_exam, get_file_extension


def download_export(request: HttpRequest) -> HttpResponseBase:
    require_permission(request, "view_question")
    if not (form := ExportForm(request.GET)).is_valid():
        return redirect(CHANGELIST_URL_NAME)
    exam, format = form.cleaned_data["exam"], form.cleaned_data["format"]
    data, warnings = export_exam(exam, format)
    if warnings and "anyway" not in request.GET:
        context = {"exam": exam, "warnings": warnings}
        return render_admin_page(request, "transfer/export_warnings.html", context)
    file_name = f"{exam.slug}.{get_file_extension(format)}"
    return FileResponse(BytesIO(data), as_attachment=True, filename=file_name)
