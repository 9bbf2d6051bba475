"""Studying from a download while the server is unreachable."""

import json
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from django.conf import settings
from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone
from playwright.sync_api import expect

from quizzes.catalog.queries.snapshot import get_exam_snapshot
from quizzes.models import (
    Attempt,
    AttemptItem,
    CardProgress,
    DownloadItem,
    Enrollment,
    ExamTerm,
    GlossaryTerm,
    LessonProgress,
    Note,
)
from quizzes.study.queries.exposure import get_exposure
from quizzes.study.queries.mastery import compute_readiness
from quizzes.study.services.attempts import create_attempt, lock_or_create_enrollment
from quizzes.study.services.practice import submit_answer
from quizzes.study.views.presenters import build_feedback
from tests.browser.actions import click_button, expect_position, get_option, submit_login
from tests.browser.test_question_types import enter_correct_answer, sort_by_keyboard
from tests.support.builders import add_questions, create_exam
from tests.support.chromium import CHROMIUM_ARGUMENTS, find_chromium
from tests.support.lessons import LESSON_URL, create_lesson_with_checks
from tests.support.link import Link
from tests.support.offline import Device
from tests.support.question_types import BODIES, build_typed_entry, get_wrong_values


@pytest.fixture
def link(live_server, transactional_db):
    with Link(live_server.thread.port) as started_link:
        yield started_link


@contextmanager
def open_profile(browser, directory, link):
    """Start a browser whose storage persists in `directory`. A script error fails the test."""
    context = browser.browser_type.launch_persistent_context(
        directory, executable_path=find_chromium(), args=CHROMIUM_ARGUMENTS, base_url=link.url
    )
    errors = []
    context.set_default_timeout(15_000)
    context.on("weberror", lambda error: errors.append(error.error))
    try:
        yield context.pages[0]
    finally:
        context.close()
    assert not errors


def download_exam(page):
    page.goto("/exams/demo/")
    click_button(page, "Download for offline")
    expect(page.get_by_text("Ready offline")).to_be_visible()


def answer_session(page, rng):
    """Answer ten questions by keyboard, and return the verdicts that the device showed."""
    verdicts = []
    for position in range(1, 11):
        expect_position(page, position)
        for key in (rng.choice("abcd"), rng.choice("sug"), "Enter"):
            page.keyboard.press(key)
        verdicts.append(page.locator(".verdict").inner_text() == "Correct")
        page.keyboard.press("Enter")
    expect(page.get_by_text(f"{sum(verdicts)} of 10 correct")).to_be_visible()
    return verdicts


def replay_online(source, learner):
    """Give the answers of the enrollment `source` as `learner`, through the online services."""
    snapshot, enrollment = (
        get_exam_snapshot(source.exam),
        lock_or_create_enrollment(learner, source.exam),
    )
    for original in source.attempts.order_by("started_at"):
        items = list(original.items.order_by("position"))
        candidates = [snapshot.questions[item.question_id] for item in items]
        fields = {"mode": "practice", "title": "Practice", "now": original.started_at}
        exposure = get_exposure(enrollment, snapshot)
        attempt = create_attempt(enrollment, candidates, exposure, rng=Random(0), **fields)
        for item in items:
            attempt.items.filter(position=item.position).update(instance=item.instance)
            values = item.body.format_response(item.instance, item.response)
            arguments = {"now": item.graded_at, "confidence": item.confidence}
            submit_answer(learner, attempt.public_id, item.position, values, **arguments)
    return enrollment


def summarize_study(enrollment):
    history = enrollment.attempts.order_by("started_at").values_list(
        "title", "kind", "finished_at", "question_count", "unseen_count", "score", "discarded"
    )
    reviews = enrollment.progress.order_by("question").values_list(
        "question", "first_at", "first_correct", "last_confidence", "stability", "due_on"
    )
    forecast = compute_readiness(enrollment, get_exam_snapshot(enrollment.exam)).score
    return list(history), list(reviews), list(enrollment.days.values("day", "answers")), forecast


@pytest.mark.slow
def test_study_after_browser_restart_without_server_equals_study_online(
    browser, link, tmp_path, learner, outsider
):
    exam = create_exam(per_objective=10)
    term = GlossaryTerm.objects.create(name="Topic", definition="A subject.")
    ExamTerm.objects.create(exam=exam, term=term)
    exam.invalidate_cache()
    with open_profile(browser, tmp_path, link) as page:
        page.goto("/accounts/login/")
        submit_login(page, learner)
        download_exam(page)
    link.stop()

    with open_profile(browser, tmp_path, link) as page:
        page.goto("/exams/demo/progress/")
        expect(page.get_by_text("This page needs a connection")).to_be_visible()
        page.get_by_role("link", name="Cards").click()
        page.get_by_text("Show answer").click()
        click_button(page, "Knew it")
        page.get_by_role("link", name="Back to Today").click()
        page.get_by_role("link", name="Topic 1.1").click()
        expect(page.get_by_text("On 1.1.")).to_be_visible()
        click_button(page, "Mark as done and continue")
        page.wait_for_url("**/1.2/")
        verdicts, rng = [], Random(0)
        for _ in range(3):
            page.goto("/exams/demo/")
            click_button(page, "Start practice")
            verdicts += answer_session(page, rng)
        expect(page.locator("#sync-status")).to_have_text("32 waiting")

        link.start()
        page.goto("/")
        # The session cookie ended with the first browser.
        page.get_by_role("link", name="32 waiting: sign in").click()
        submit_login(page, learner)
        page.wait_for_function("() => !findStoredKeys('event:').length")
        enrollment = Enrollment.objects.get()
        scores = AttemptItem.objects.order_by("graded_at").values_list("score", flat=True)
        assert list(scores) == verdicts
        with transaction.atomic():
            online_summary = summarize_study(replay_online(enrollment, outsider))
        assert summarize_study(enrollment) == online_summary and online_summary[-1]
        assert CardProgress.objects.get().review_count == 1
        assert LessonProgress.objects.filter(completed_on__isnull=False).count() == 1

        page.goto("/accounts/")
        with page.expect_navigation():
            click_button(page, "Sign out")
        assert page.evaluate("async () => [localStorage.length, await caches.keys()]") == [0, []]


@pytest.mark.slow
def test_every_type_and_note_on_hanging_connection_are_graded_and_sent(new_page, link):
    exam = create_exam(weights=(100,), per_objective=0, mock_questions=1)
    add_questions(exam, [build_typed_entry(name) for name in BODIES])
    page = new_page()
    page.goto(f"{link.url}/exams/demo/")
    click_button(page, "Download for offline")
    expect(page.get_by_text("5 questions")).to_be_visible()  # One is reserved for a mock exam.
    link.is_hanging = True
    page.reload()
    click_button(page, "Start practice")
    for position in range(1, 6):
        expect_position(page, position)
        click_button(page, "Check answer")
        expect(page.locator(".prompt")).to_be_visible()
        item = DownloadItem.objects.get(version__stem=page.locator(".stem").inner_text().strip())
        item.question, item.body = item.version.question, item.version.content.body
        if item.question.identifier == "choice":
            item.question.identifier = "select_all"  # Both are answered by letter.
        page.locator(".stem").focus()
        enter_correct_answer(page, item, sort_by_keyboard)
        click_button(page, "Check answer")
        expect(page.locator(".verdict")).to_have_text("Correct")
        if position < 5:
            page.get_by_role("link", name="Next question").click()
    click_button(page, "Bookmark")
    page.get_by_text("Private note").click()
    page.get_by_role("textbox", name="Private note").fill("On the train")
    click_button(page, "Save note")

    link.stop()
    link.is_hanging = False
    link.start()
    expect(page.locator("#sync-status")).to_be_hidden()
    page.get_by_role("link", name="See results").click()
    page.wait_for_url(f"**{Attempt.objects.get().url}")
    expect(page.get_by_text("5 of 5 correct")).to_be_visible()
    assert Note.objects.values_list("bookmarked", "text").get() == (True, "On the train")


@pytest.mark.slow
def test_download_refreshes_and_never_serves_another_account(new_page, link, learner, outsider):
    exam, page = create_exam(per_objective=4), new_page()

    def sign_in(user):
        page.context.clear_cookies()
        page.goto(f"{link.url}/accounts/login/")
        submit_login(page, user)

    sign_in(learner)
    page.goto(f"{link.url}/exams/demo/")
    click_button(page, "Download for offline")
    expect(page.get_by_text("4 lessons")).to_be_visible()
    exam.lessons.first().delete()
    exam.invalidate_cache()
    page.reload()
    expect(page.get_by_text("3 lessons")).to_be_visible()
    assert len(page.evaluate("caches.keys()")) == 1

    link.stop()
    click_button(page, "Start practice")
    click_button(page, "I don't know")
    expect(page.locator("#sync-status")).to_have_text("1 waiting")
    page.goto("about:blank")
    link.start()
    sign_in(outsider)
    expect(page.locator("#sync-status")).to_have_text("1 waiting: sign in")
    assert page.evaluate("caches.keys()") == [] and not AttemptItem.objects.exists()
    page.goto(f"{link.url}/accounts/")
    click_button(page, "Sign out")
    expect(page.get_by_text("have not been sent yet")).to_be_visible()
    sign_in(learner)
    page.wait_for_function("() => localStorage.length === 0")
    assert AttemptItem.objects.get().attempt.enrollment.user == learner


@pytest.mark.slow
def test_quick_check_and_reloaded_mock_work_without_server(new_page, link):
    create_lesson_with_checks(create_exam())
    page = new_page()
    page.goto(f"{link.url}/exams/demo/")
    click_button(page, "Download for offline")
    expect(page.get_by_text("Ready offline")).to_be_visible()
    click_button(page, "Start mock exam")
    page.wait_for_function("() => Object.values(localStorage).join().includes('isComplete')")
    get_option(page, "A").check()
    expect(page.locator("#save-status")).to_have_text("Saved")
    link.stop()
    click_button(page, "Next question")
    get_option(page, "B").check()
    page.reload()
    expect_position(page, 2)
    expect(get_option(page, "B")).to_be_checked()

    page.goto(f"{link.url}{LESSON_URL}")
    resume_link = page.get_by_role("link", name="Resume your mock exam")
    expect(resume_link).to_be_visible()
    page.wait_for_load_state("networkidle")
    page.get_by_role("button", name="I don't know").first.click()
    expect(page.locator(".verdict")).to_contain_text("Not answered")
    resume_link.click()
    expect_position(page, 2)
    click_button(page, "Previous")
    expect(get_option(page, "A")).to_be_checked()
    get_option(page, "C").check()

    link.start()
    expect(page.locator("#save-status")).to_have_text("Saved")
    mock = Attempt.objects.mocks().get()
    items = mock.items.order_by("position")[:2]
    assert [item.body.format_response(item.instance, item.response) for item in items] == [
        ["C"],
        ["B"],
    ]
    Attempt.objects.filter(pk=mock.pk).update(deadline=timezone.now())
    page.goto(f"{link.url}/")
    page.wait_for_function("() => !['mock-copy:', 'event:'].flatMap(findStoredKeys).length")
    assert len(page.evaluate("caches.keys()")) == 1
    assert Attempt.objects.filter(kind="check").count() == 1


def test_composed_feedback_equals_server_feedback_for_every_type(page, client):
    exam = create_exam(weights=(100,), per_objective=0, mock_questions=1)
    # Two of each type, since one question is reserved for a mock exam.
    entries = [build_typed_entry(name) for name in BODIES]
    add_questions(exam, [*entries, *(replace(e, identifier=f"{e.identifier}-2") for e in entries)])
    exam.refresh_from_db()
    page.add_script_tag(path=Path(settings.ASSETS_DIR, "static/js/offline/feedback.js"))
    script = """([lines, question, values, score, expectedHtml]) => {
      const parse = (html) => new Range().createContextualFragment(html);
      const data = { createFragment: (indexes) => parse(indexes.map((i) => lines[i]).join("\\n")) };
      const describe = (fragment) => [...fragment.querySelectorAll(".verdict, .option")]
        .map((element) => element.outerHTML);
      const composed = offlineFeedback.createFeedback(data, question, values, score);
      const expected = parse(expectedHtml);
      // The server normalizes a number, which the device shows as it was typed.
      expected.querySelector("[data-entry]")?.replaceChildren(values[0]);
      return [describe(composed), describe(expected)];
    }"""
    device = Device(client)
    data = device.bundle["data"]
    assert len(device.items) == 2 * len(BODIES) - 1
    for downloaded, question in zip(device.items, data["questions"], strict=True):
        version, instance = downloaded.version, downloaded.instance
        item = AttemptItem(version=version, question_id=version.question_id, instance=instance)
        correct = item.body.format_response(instance, item.body.correct_response)
        swapped = [*correct[1::-1], *correct[2:]]
        is_typed = not question["rowInputs"]
        for values in ([], get_wrong_values(item), *([] if is_typed else [correct, swapped])):
            item.response = item.body.parse_response(instance, values)
            item.score, item.graded_at = item.body.grade(item.response), timezone.now()
            context = {"exam": exam, "feedback": build_feedback(item, get_exam_snapshot(exam))}
            html = render_to_string("study/questions/_feedback.html", context)
            arguments = json.dumps([data["lines"], question, values, item.score, html])
            composed, expected = page.evaluate(f"(json) => ({script})(JSON.parse(json))", arguments)
            assert composed == expected and len(expected) > 1


def test_provisional_grading_agrees_with_server_for_every_type(page):
    entries = ["1024", "1,024", "1.024", "1.024e3", "1 030 MiB", "1034.24", "1034,25", "-1024"]
    entries += ["1234,567", "x", "", " ", "Trace Route", "TRACERT", "tracer"]
    page.add_script_tag(path=Path(settings.ASSETS_DIR, "static/js/offline/grading.js"))
    rng, cases, expected = Random(0), [], []
    for name, body in BODIES.items():
        body = body.assign_ids(None, 1)
        instance = body.instantiate(rng)
        correct = body.format_response(instance, body.correct_response)
        candidates = [correct, *([entry] for entry in entries)]
        if name in ("choice", "select_all"):
            candidates = [correct, [], ["A"], ["A", "D"], ["B", "C"], ["A", "B", "C"]]
        elif name in ("ordering", "matching"):
            candidates = [correct, correct[::-1], ["", *correct[1:]]]
        for values in candidates:
            response = body.parse_response(instance, values)
            cases.append([body.get_offline_key(instance).rule, values])
            expected.append(body.grade(response) if body.is_complete(response) else None)
    script = "(json) => JSON.parse(json).map((values) => gradeProvisionally(...values))"
    assert page.evaluate(script, json.dumps(cases)) == expected
