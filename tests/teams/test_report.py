import csv
from datetime import date, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from quizzes.catalog.queries.snapshot import get_exam_snapshot
from quizzes.core.selection.strategies import PracticeOptions
from quizzes.models import QuestionVersion
from quizzes.study.queries.mastery import PercentRange, compute_readiness
from teams.member_status import classify_forecast
from teams.models import ProgressSummary
from teams.services import reports
from teams.services.teams import add_exam
from tests.support.builders import (
    answer_all_items,
    create_exam,
    get_correct_values,
    get_incorrect_values,
    start_session,
)
from tests.support.teams import (
    add_member,
    complete_try,
    create_assignment,
    create_client,
    create_user,
    get_team_url,
)


def answer_questions(user, exam, count, get_values=get_correct_values, seed=0):
    attempt = start_session(user, exam, PracticeOptions(count), seed=seed)
    return answer_all_items(user, attempt, get_values)


def read_csv(client, team, query=""):
    text = client.get(get_team_url("team_csv", team) + query).content.decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize(
    ("forecast", "days_left", "expected"),
    [
        ((75, 82, 90), 1, "ready"),
        ((74, 82, 90), 1, "on-track"),
        ((60, 70, 75), 8, "on-track"),
        ((60, 70, 75), 7, "behind"),
        ((50, 69, 90), 60, "behind"),
    ],
)
def test_forecast_is_classified_by_range_and_days_left(forecast, days_left, expected):
    today = date(2027, 3, 1)
    exam_date = today + timedelta(days=days_left)
    status = classify_forecast(PercentRange(*forecast), target=75, exam_date=exam_date, today=today)
    assert status == expected


def test_report_follows_member_from_no_data_to_own_forecast(team, member, exam, lead_client):
    [row] = read_csv(lead_client, team)
    assert (row["status"], row["forecast"], row["last_mock"]) == ("Not started", "", "")
    answer_questions(member.user, exam, 5)
    [row] = read_csv(lead_client, team)
    assert (row["status"], row["forecast"], row["answers"]) == ("Too few answers", "", "5")
    assert ">0%" not in lead_client.get(team.get_absolute_url()).text

    answer_questions(member.user, exam, 20, get_incorrect_values)
    complete_try(create_assignment(team, kind="mock"), member)
    complete_try(create_assignment(team), member, get_incorrect_values)
    score = compute_readiness(member.user.enrollment_set.get(), get_exam_snapshot(exam)).score
    [row] = read_csv(lead_client, team)
    assert (row["status"], row["last_mock"], row["last_active"]) == ("Behind", "100", "2027-03-01")
    assert [int(row[name]) for name in ("forecast_low", "forecast", "forecast_high")] == [*score]
    assert f"{score.low}–{score.high}%" in lead_client.get(team.get_absolute_url()).text


def test_member_sees_same_row_as_lead(team, member, exam, lead_client, signed_in):
    answer_questions(member.user, exam, 20)
    own_rows = signed_in.get(team.get_absolute_url(), follow=True).context["rows"]
    assert "%" in own_rows
    assert own_rows == lead_client.get(team.get_absolute_url()).context["rows"]


def test_leaving_removes_member_from_every_figure(team, member, exam, lead_client, signed_in):
    answer_questions(member.user, exam, 20)
    complete_try(create_assignment(team), member)
    assert all(row["forecast"] for row in read_csv(lead_client, team, "?table=domains"))
    signed_in.post(get_team_url("remove_member", team, member.pk))
    assert not any(row["forecast"] for row in read_csv(lead_client, team, "?table=domains"))
    for name in ("team", "team_csv", "gradebook", "gradebook_csv", "team_people"):
        assert "learner@" not in lead_client.get(get_team_url(name, team)).text


def test_exam_added_later_is_private_until_member_shares_it(team, member, lead_client, signed_in):
    other_exam = create_exam("other", per_objective=6)
    answer_questions(member.user, other_exam, 20)
    team_exam = add_exam(team, other_exam, exam_date=None, target=75)
    row = read_csv(lead_client, team)[1]
    assert (row["status"], row["answers"], row["forecast"]) == ("Not shared yet", "", "")
    assert "asks to see your progress" in signed_in.get("/").text
    signed_in.post(get_team_url("share_exam", team, team_exam.pk))
    assert read_csv(lead_client, team)[1]["answers"] == "20"


def test_member_date_overrides_team_date_in_report_and_plan(team, member, lead_client):
    pk = team.exams.get().pk
    settings_data = {"action": f"exam-{pk}", f"exam-{pk}-exam_date": "2027-04-01"}
    lead_client.post(get_team_url("team_settings", team), settings_data | {f"exam-{pk}-target": 80})
    assert read_csv(lead_client, team)[0]["exam_date"] == "2027-04-01"
    data = {f"takes_{pk}": "on", f"date_{pk}": "2027-05-02", "time_allowed": 100}
    lead_client.post(member.get_absolute_url(), data)
    assert read_csv(lead_client, team)[0]["exam_date"] == "2027-05-02"
    assert member.user.enrollment_set.get().exam_date == date(2027, 5, 2)


def test_names_stay_text_in_page_and_csv(team, member, lead_client):
    member.user.name = '=HYPERLINK("<b>")'
    member.user.save()
    create_assignment(team, title="@SUM(1)")
    assert read_csv(lead_client, team)[0]["name"] == f"'{member.user.name}"
    assert ",'@SUM(1)" in lead_client.get(get_team_url("gradebook_csv", team)).text
    assert "&lt;b&gt;" in lead_client.get(team.get_absolute_url()).text
    assert "<b>" not in lead_client.get(team.get_absolute_url()).text


def test_missed_facts_are_shown_only_once_they_count_as_seen(team, exam, lead, lead_client):
    QuestionVersion.objects.update(fact="The secret fact.")
    assignment = create_assignment(team)
    for name, get_values in [
        ("ann", get_incorrect_values),
        ("ben", get_incorrect_values),
        ("cy", get_correct_values),
    ]:
        complete_try(assignment, add_member(team, create_user(name)), get_values)
    page = lead_client.get(team.get_absolute_url()).text
    assert page.count("Missed by 2 of 3") == 4 and "/exams/demo/guides/" in page
    assert "secret" not in page + str(read_csv(lead_client, team, "?table=facts"))

    response = lead_client.post(get_team_url("reveal_facts", team, assignment.team_exam_id))
    assert lead_client.get(response.url).text.count("The secret fact.") == 4
    seen = lead.enrollment_set.get().progress.values_list("question", "first_correct")
    assert set(seen) == {(pk, None) for pk in assignment.question_ids}


def test_lead_page_query_count_does_not_depend_on_member_count(team, exam, lead_client):
    def count_queries(url):
        with CaptureQueriesContext(connection) as queries:
            assert lead_client.get(url).status_code == 200
        return len(queries)

    assignment, counts = create_assignment(team), []
    lead_client.get(team.get_absolute_url())  # Loads the exam snapshot.
    for names in ("ab", "cdefgh"):
        for name in names:
            complete_try(assignment, add_member(team, create_user(name)), get_incorrect_values)
        url_names = ["team", "team", "team_csv", "gradebook", "gradebook_csv", "team_people"]
        counts.append([count_queries(get_team_url(name, team)) for name in url_names])
    assert counts[0] == counts[1]
    assert ProgressSummary.objects.count() == 8


def test_answer_costs_member_no_extra_query(team, member, exam, outsider):
    exam.is_restricted = True
    exam.save()
    team.restricted_exams.add(exam)
    complete_try(create_assignment(team, withholds_answers=True), member)
    counts = []
    for user, user_exam in [(member.user, exam), (outsider, create_exam("other", per_objective=2))]:
        attempt = start_session(user, user_exam, now=timezone.now())
        client = create_client(user)
        client.post(attempt.get_position_url(1), {"choice": "A"})
        with CaptureQueriesContext(connection) as queries:
            client.post(attempt.get_position_url(2), {"choice": "A"}, HTTP_HX_REQUEST="true")
        attempt.refresh_from_db()
        counts.append((attempt.graded_count, len(queries)))
    assert counts[0] == counts[1] and counts[0][0] == 2


@pytest.fixture
def large_team_members(team, exam, monkeypatch):
    """Three members with a stored forecast, in a team whose page recomputes one summary."""
    monkeypatch.setattr(reports, "MAX_SMALL_TEAM_ROWS", 2)
    monkeypatch.setattr(reports, "MAX_REFRESH_COUNT", 1)
    users = [add_member(team, create_user(name)).user for name in "abc"]
    for user in users:
        answer_questions(user, exam, 20)
    reports.refresh_large_team_summaries()
    return users


def get_page_rows(client, team, query=""):
    [(report, _, _)] = client.get(team.get_absolute_url() + query).context["reports"]
    return report.rows


@pytest.mark.parametrize("trigger", ["scheduler", "button", "csv"])
def test_large_team_page_omits_forecasts_that_lack_answers_until_refreshed(
    trigger, large_team_members, team, exam, lead_client
):
    for user in large_team_members:
        answer_questions(user, exam, 10, get_incorrect_values)
    enrollments = [user.enrollment_set.get() for user in large_team_members]
    expected = [compute_readiness(row, get_exam_snapshot(exam)).score for row in enrollments]
    rows = get_page_rows(lead_client, team)
    assert [row.forecast for row in rows if row.status == "updating"] == [None, None]
    assert sum(row.forecast == score for row, score in zip(rows, expected, strict=True)) == 1

    if trigger == "scheduler":
        reports.refresh_large_team_summaries()
    elif trigger == "csv":
        assert all(row["forecast"] for row in read_csv(lead_client, team))
    rows = get_page_rows(lead_client, team, "?update" if trigger == "button" else "")
    assert [row.forecast for row in rows] == expected


def test_large_team_page_after_exam_edit_refreshes_only_member_who_answered(
    large_team_members, team, exam, lead_client
):
    exam.invalidate_cache()
    answer_questions(large_team_members[-1], exam, 10, get_incorrect_values)
    assert all(row.forecast for row in get_page_rows(lead_client, team))
    current = ProgressSummary.objects.filter(cache_token=exam.cache_token)
    assert current.get().enrollment.user == large_team_members[-1]
    reports.refresh_large_team_summaries()
    assert current.count() == 3


def test_joining_team_without_date_lists_its_exam_on_home_page(team, member, signed_in):
    [row] = signed_in.get("/").context["enrolled_exams"]
    assert row["exam"] == team.exams.get().exam


def test_report_row_without_exam_date_shows_only_exam_code(lead_client, team, member, exam):
    assert f"<td>{exam.code} <small></small></td>" in lead_client.get(team.get_absolute_url()).text
