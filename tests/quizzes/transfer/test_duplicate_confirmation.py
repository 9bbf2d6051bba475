"""Two requests confirm one preview, after a double click or from two tabs."""

import pytest
from django.utils import timezone

from quizzes.models import Import, Upload
from quizzes.transfer.admin import preview
from quizzes.transfer.services.imports import execution
from quizzes.transfer.services.imports.uploads import LOCK_TIMEOUT, lock_upload
from tests.support.imports import read_preview_form, submit_preview, upload_file

GIFT = "Which links GPUs? {=NVLink ~SATA}"


def run_before_first_call(monkeypatch, module, function_name, callback):
    function = getattr(module, function_name)

    def call_after_callback(*args, **kwargs):
        monkeypatch.setattr(module, function_name, function)
        callback()
        return function(*args, **kwargs)

    monkeypatch.setattr(module, function_name, call_after_callback)


@pytest.mark.parametrize(
    ("module", "function_name"),
    [
        (preview, "preview_import"),
        (preview, "lock_upload"),
        (preview, "run_import"),
        (execution, "stage_import_rows"),
        (execution, "_finish_import"),
        (preview, "delete_upload"),
    ],
)
@pytest.mark.parametrize("is_new_exam", [False, True])
def test_concurrent_confirmation_imports_once_and_reports_no_failure(
    editor, exam, monkeypatch, module, function_name, is_new_exam
):
    url = upload_file(editor, GIFT, None if is_new_exam else exam)
    values = read_preview_form(editor, url) | {"do": "import"}
    pages = []

    def confirm_preview():
        pages.append(editor.post(url, values, follow=True).text)

    run_before_first_call(monkeypatch, module, function_name, confirm_preview)
    confirm_preview()
    text = "".join(pages)
    assert text.count("confirmed twice") == text.count("Imported into") == 1
    assert "othing was imported" not in text
    assert list(Import.objects.values_list("state", "added")) == [(Import.State.DONE, 1)]


def test_request_abandoned_by_other_upload_with_same_name_reports_failure_and_can_retry(
    editor, exam, monkeypatch
):
    def start_concurrent_import():
        exam.imports.update(state=Import.State.ABANDONED)
        exam.imports.create(name="file.csv", created_at=timezone.now())

    url = upload_file(editor, GIFT, exam)
    run_before_first_call(monkeypatch, execution, "stage_import_rows", start_concurrent_import)
    assert "so nothing was imported" in submit_preview(editor, url).text
    assert "Imported into" in submit_preview(editor, url).text


def test_lock_of_killed_process_expires_after_timeout(editor, exam):
    url = upload_file(editor, GIFT, exam)
    with lock_upload(Upload.objects.get(), now=timezone.now() - LOCK_TIMEOUT) as is_acquired:
        assert is_acquired
        assert "Imported into" in submit_preview(editor, url).text
