import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from accounts import middleware
from accounts.models import User
from accounts.services import delete_account
from quizzes.authoring.services.problem_reports import report_question
from quizzes.models import Attempt, Enrollment, QuestionReport
from quizzes.study.services.attempts import lock_or_create_enrollment
from quizzes.study.services.guest_merge import merge_guest
from tests.accounts.helpers import sign_in
from tests.conftest import PASSWORD
from tests.security.history import create_history
from tests.support.builders import answer_all_items, create_exam, start_session
from tests.support.waiting import wait_until

pytestmark = pytest.mark.django_db(transaction=True)
requires_postgresql = pytest.mark.skipif(
    connection.vendor != "postgresql", reason="SQLite has no row locks"
)


def test_deletion_removes_only_that_users_sessions(learner, outsider):
    client, _, outsider_client = (
        sign_in(Client(), user.email).client for user in (learner, learner, outsider)
    )
    client.post("/accounts/delete/", {"password": PASSWORD})
    assert Session.objects.get().pk == outsider_client.session.session_key


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Reads SQLite's files")
def test_deletion_leaves_no_email_or_note_in_sqlite_files(client, exam, learner):
    create_history(learner, exam, "A private note")
    sign_in(client, learner.email)
    database_path = Path(connection.settings_dict["NAME"])

    def find_personal_data():
        # In a subprocess: closing the file here would release this process's POSIX locks on it.
        paths = [database_path, f"{database_path}-wal"]
        content = subprocess.run(["cat", *paths], capture_output=True, check=True).stdout
        return [text for text in (learner.email, "A private note") if text.encode() in content]

    assert len(find_personal_data()) == 2
    client.post("/accounts/delete/", {"password": PASSWORD})
    assert find_personal_data() == []


def test_request_of_user_deleted_meanwhile_redirects_home(exam, signed_in, monkeypatch):
    monkeypatch.setattr(middleware, "_record_visit", lambda user, zone: delete_account(user))
    assert signed_in.post("/exams/demo/practice/").url == "/"
    assert not Enrollment.objects.exists()


def submit_and_wait_for_lock(executor, function):
    """Run `function` on another connection, and return its future once it waits for a lock."""

    def run_function():
        try:
            function()
        finally:
            connection.close()

    def is_blocked():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT 1 FROM pg_locks"
                " WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            )
            return cursor.fetchone()

    future = executor.submit(run_function)
    wait_until(is_blocked)
    return future


@requires_postgresql
@pytest.mark.parametrize("operation", ["delete", "merge"])
@pytest.mark.parametrize("is_enrolled", [True, False])
def test_deletion_and_merge_wait_for_concurrent_write(exam, learner, operation, is_enrolled):
    guest = User.objects.create(guest_token="hash")
    start_session(guest, exam if is_enrolled else create_exam("other"))
    start_session(learner, exam)
    operations = {
        "delete": lambda: delete_account(guest),
        "merge": lambda: merge_guest(guest, learner, now=timezone.now()),
    }
    with ThreadPoolExecutor(1) as executor:
        with transaction.atomic():
            lock_or_create_enrollment(guest, exam)
            future = submit_and_wait_for_lock(executor, operations[operation])
            attempt = answer_all_items(guest, start_session(guest, exam, seed=1))
            report_question(
                guest, attempt.items.first(), reason="typo", text="", now=timezone.now()
            )
        future.result()
    assert User.objects.get() == learner
    expected_count = int(operation == "merge")
    assert Attempt.objects.filter(pk=attempt.pk).count() == expected_count
    assert QuestionReport.objects.count() == expected_count
