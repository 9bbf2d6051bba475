from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.browser.actions import submit_login
from tests.support.builders import answer_all_items, start_session
from tests.support.teams import (
    add_member,
    create_assignment,
    create_team,
    create_user,
    get_team_url,
)


@pytest.fixture
def narrow_page(new_page, exam, learner):
    page = new_page(viewport={"width": 320, "height": 844})
    page.goto("/accounts/login/")
    submit_login(page, learner)
    return page


@pytest.fixture
def team(narrow_page, exam, learner):
    team = create_team(learner, exam, exam_date=timezone.localdate() + timedelta(days=21))
    member = add_member(team, create_user("ada"))
    answer_all_items(member.user, start_session(member.user, exam))
    return team


def test_team_report_with_longest_status_fits_without_scrolling(narrow_page, team):
    narrow_page.goto(team.get_absolute_url())
    table = narrow_page.get_by_role("region", name="Progress")
    expect(table).to_contain_text("Too few answers")
    assert table.evaluate("table => table.scrollWidth - table.clientWidth") == 0


def test_gradebook_scrolled_to_last_assignment_keeps_names_visible(narrow_page, team):
    for week in range(4):
        create_assignment(team, title=f"Week {week}")
    narrow_page.goto(f"{team.get_absolute_url()}assignments/")
    table = narrow_page.get_by_role("region", name="Gradebook")
    assert table.evaluate("table => (table.scrollLeft = table.scrollWidth, table.scrollLeft)") > 0
    expect(table.get_by_role("link", name="Ada")).to_be_in_viewport(ratio=1)


def test_team_settings_show_whole_exam_date(narrow_page, team):
    narrow_page.goto(get_team_url("team_settings", team))
    date_input = narrow_page.locator(".filters [type=date]")
    rendered_width = date_input.bounding_box()["width"]
    date_input.evaluate("input => Object.assign(input.style, {width: 'auto', maxWidth: 'none'})")
    assert rendered_width >= date_input.bounding_box()["width"]


def test_progress_keeps_plan_link_beside_its_heading(narrow_page, exam, learner):
    start_session(learner, exam)
    narrow_page.goto("/exams/demo/progress/")
    heading = narrow_page.get_by_role("heading", name="Where you stand").bounding_box()
    link = narrow_page.get_by_role("link", name="Set exam date").bounding_box()
    assert link["x"] >= heading["x"] + heading["width"] - 1


def test_history_keeps_each_start_time_on_one_line(narrow_page, exam, learner):
    answer_all_items(learner, start_session(learner, exam))
    narrow_page.goto("/exams/demo/history/")
    expect(narrow_page.locator(".rows .when")).to_have_count(1)
    assert narrow_page.locator(".rows .when").bounding_box()["height"] < 30
