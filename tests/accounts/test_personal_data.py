import gzip
import json
from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.apps import apps
from django.core.management import call_command
from django.db.models import CASCADE
from django.utils import timezone

from accounts.models import User
from quizzes.models import Attempt
from quizzes.study.queries.personal_data import get_user_owned_models
from tests.conftest import PASSWORD
from tests.security.history import create_history
from tests.support.builders import answer_all_items, start_session


def download_personal_data(client):
    return b"".join(client.get("/accounts/data.json").streaming_content).decode()


def get_row_counts():
    return {model: model._base_manager.count() for model in get_user_owned_models()}


def test_foreign_keys_to_user_data_cascade_except_authors():
    owned_models = get_user_owned_models()
    non_cascading_fields = {
        f"{model._meta.label}.{field.name}"
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.related_model in owned_models and field.remote_field.on_delete is not CASCADE
    }
    # An editor's questions are kept, without the author. Review any addition to this set.
    assert non_cascading_fields == {
        "quizzes.ArchivedDraft.author",
        "quizzes.QuestionVersion.author",
        "teams.Invitation.created_by",  # The team's other leads keep the invitation.
        "teams.MemberExam.shared_result",  # The row itself cascades through its membership.
    }


def test_download_contains_only_own_data(exam, learner, signed_in, outsider):
    create_history(outsider, exam, "Their note")
    before = get_row_counts()
    create_history(learner, exam, "My note")
    text = download_personal_data(signed_in)
    data = json.loads(text)

    assert [user["email"] for user in data["users"]] == [learner.email]
    assert "Their note" not in text and learner.password not in text
    assert [note["text"] for note in data["notes"]] == ["My note"]
    assert len(data["attempts"]) == get_row_counts()[Attempt] - before[Attempt] == 4
    first = data["attempt_items"][0]
    assert first["version_stem"] == f"Stem of {first['question_identifier']}?"
    assert first["response"] == [f"Pick north of {first['question_identifier']}"]


def test_download_omits_answer_keys_of_ungraded_items(exam, learner, signed_in):
    start_session(learner, exam)
    question = signed_in.post("/exams/demo/mock/").url
    signed_in.post(question, {"choice": "A", "revision": 0})
    text = download_personal_data(signed_in)
    [item] = json.loads(text)["attempt_items"]
    assert item["score"] is None and item["response"] == item["instance"][:1]
    assert item["flagged"] is False and item["graded_at"] is None and item["eliminated_ids"] == []
    assert json.loads(text)["users"][0]["is_active"] is True
    assert "correct" not in text and "Rationale" not in text


def test_deletion_requires_password_and_keeps_other_users_data(exam, outsider, client):
    create_history(outsider, exam)
    before = get_row_counts()
    client.post("/accounts/signup/", {"email": "leaver@example.com", "password1": PASSWORD})
    create_history(User.objects.get(email="leaver@example.com"), exam)

    assert "not your password" in client.post("/accounts/delete/", {"password": "no"}).text
    assert "deleted" in client.post("/accounts/delete/", {"password": PASSWORD}, follow=True).text
    assert get_row_counts() == before


def test_last_administrator_deletion_is_rejected(learner, signed_in):
    User.objects.update(is_superuser=True)
    page = signed_in.post("/accounts/delete/", {"password": PASSWORD}, follow=True)
    assert "only administrator" in page.text and User.objects.exists()


def test_guest_can_download_and_delete_data(client, exam):
    client.post(client.post("/exams/demo/practice/").url, {"choice": "A"})
    assert 'href="/accounts/"' in client.get("/exams/demo/progress/").text
    text = download_personal_data(client)
    assert len(json.loads(text)["attempt_items"]) == 1 and client.cookies["guest"].value not in text
    client.post("/accounts/delete/")
    assert not any(get_row_counts().values()) and not client.cookies["guest"].value


@pytest.mark.parametrize(
    ("guest_days", "inactive_days", "expected_user_count"),
    [(30, 30, 2), (30, 31, 1), (None, 9999, 2)],
)
def test_guest_is_deleted_only_after_guest_days(
    client, exam, learner, settings, guest_days, inactive_days, expected_user_count
):
    settings.GUEST_DAYS = guest_days
    answer_all_items(learner, start_session(learner, exam))
    client.post("/exams/demo/practice/")
    assert ("kept for 30 days" in client.get("/exams/demo/progress/").text) == bool(guest_days)
    with time_machine.travel(timezone.now() + timedelta(days=inactive_days)):
        call_command("maintain", stdout=StringIO())
    assert User.objects.count() == expected_user_count and learner in User.objects.all()


def test_compressed_download_equals_plain_one(signed_in):
    plain = signed_in.get("/accounts/data.json")
    compressed = signed_in.get("/accounts/data.json", headers={"Accept-Encoding": "br, gzip"})
    assert compressed["Content-Encoding"] == "gzip"
    assert gzip.decompress(compressed.getvalue()) == plain.getvalue()


def test_download_names_progress_sections_without_plural_suffix(signed_in):
    data = json.loads(signed_in.get("/accounts/data.json").getvalue())
    assert {"question_progress", "daily_progress"} <= data.keys()
