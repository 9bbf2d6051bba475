"""Texts that depend on the learner's state."""

import re
from datetime import timedelta
from random import Random

import pytest
from django.urls import reverse

from accounts.models import User
from quizzes.models import Attempt
from quizzes.study.services.attempts import finish_attempt
from quizzes.study.services.guest_merge import merge_guest
from quizzes.study.services.mocks import start_mock
from tests.support.builders import NOW, start_session

EXAM_URL = "/exams/demo/"


@pytest.fixture(autouse=True)
def frozen_clock(time_machine):
    time_machine.move_to(NOW, tick=False)


@pytest.fixture
def blank_mock(learner, exam):
    mock = start_mock(learner, exam, now=NOW, rng=Random(0))
    return finish_attempt(learner, mock.public_id, now=NOW)


@pytest.mark.parametrize("url", [EXAM_URL, f"{EXAM_URL}progress/"])
def test_same_sessions_after_guest_merge_share_notice_of_latest(
    client, signed_in, learner, exam, url
):
    client.post(f"{EXAM_URL}practice/")
    guest = User.objects.get(email=None)
    guest_session = guest.enrollment_set.get().attempts.get()
    own_session = start_session(learner, exam, now=NOW - timedelta(hours=2))
    merge_guest(guest, learner, now=NOW)

    html = signed_in.get(url).text
    assert re.findall(r'href="([^"]+)"[^>]*>Resume', html) == [guest_session.url]
    assert "Started on March 1 at 12:00 PM" in html
    assert f'Earlier ones are in <a href="{EXAM_URL}history/">' in html
    assert own_session.url in signed_in.get(f"{EXAM_URL}history/").text


def test_different_sessions_each_have_notice_that_describes_its_link(signed_in, learner, exam):
    signed_in.post(f"{EXAM_URL}practice/")
    start_mock(learner, exam, now=NOW, rng=Random(0))
    html = signed_in.get(EXAM_URL).text
    titles_by_id = dict(re.findall(r'<p id="([\w-]+)">\s*<strong>(.*?)<', html))
    element_ids = re.findall(r'aria-describedby="([\w-]+)">Resume', html)
    assert [titles_by_id[element_id] for element_id in element_ids] == ["Mock exam", "Practice"]
    assert "Earlier ones" not in html


def test_running_mock_notice_gives_deadline_in_twelve_hour_format(signed_in, learner, exam):
    start_mock(learner, exam, now=NOW, rng=Random(0))
    assert "The clock runs until 12:10 PM." in signed_in.get(EXAM_URL).text


def test_plan_form_says_no_account_is_needed_only_when_signed_out(client, signed_in, exam):
    assert "No account needed" in client.get(EXAM_URL).text
    html = signed_in.get(EXAM_URL).text
    assert "Make my plan" in html and "No account needed" not in html


def test_first_plan_is_confirmed_as_saved(client, exam):
    assert "Your plan is saved." in client.post(f"{EXAM_URL}goal/", follow=True).text


@pytest.mark.parametrize("days_left", [0, 1, 21])
def test_plan_until_exam_date_lists_exam_day_once(client, exam, days_left):
    client.post(f"{EXAM_URL}goal/", {"exam_date": NOW.date() + timedelta(days=days_left)})
    assert client.get(f"{EXAM_URL}plan/").text.count("<strong>Exam day</strong>") == 1


def test_result_with_blanks_mentions_running_mock_only_if_one_runs(
    signed_in, learner, exam, blank_mock
):
    html = signed_in.get(blank_mock.url).text
    assert "You left 5 blank" in html and "spoil a running mock" not in html
    start_mock(learner, exam, now=NOW, rng=Random(1))
    assert "spoil a running mock" in signed_in.get(blank_mock.url).text


@pytest.mark.parametrize(("item_seconds", "expected"), [(4, "under a minute"), (36, "3 min")])
def test_result_gives_total_time_that_is_never_zero(signed_in, blank_mock, item_seconds, expected):
    blank_mock.items.update(seconds=item_seconds)
    assert f"{expected} in all" in signed_in.get(blank_mock.url).text


@pytest.mark.parametrize(("days_left", "expected"), [(0, True), (-1, False)])
def test_ready_learner_is_sent_to_exam_day_page_only_until_exam_date(
    signed_in, learner, exam, days_left, expected
):
    exam.validity = "Two years."
    exam.save()
    for seed in range(2):
        mock = start_mock(learner, exam, now=NOW, rng=Random(seed))
        finish_attempt(learner, mock.public_id, now=NOW)
    Attempt.objects.update(score=5)
    learner.enrollment_set.update(exam_date=NOW.date() + timedelta(days=days_left))
    assert ("Get ready for exam day" in signed_in.get(EXAM_URL).text) is expected


def test_completed_lesson_is_listed_as_finished_today(signed_in, exam):
    signed_in.post(reverse("reading_progress", args=[exam.slug, "1.1"]), {"done": "true"})
    assert "Finished today" in signed_in.get(EXAM_URL).text
