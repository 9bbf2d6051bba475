"""What a lead deletes disappears from the team, and members keep their own work."""

import pytest

from quizzes.models import Attempt
from teams.models import Assignment
from tests.support.teams import complete_try, create_assignment, create_link, get_team_url


@pytest.mark.parametrize("url_name", ["delete_team", "remove_team_exam", "delete_assignment"])
def test_deletion_removes_assignment_and_keeps_member_result(
    url_name, team, member, lead_client, signed_in
):
    assignment = create_assignment(team)
    attempt = complete_try(assignment, member)
    ids = {"remove_team_exam": [assignment.team_exam_id], "delete_assignment": [assignment.pk]}
    response = lead_client.post(get_team_url(url_name, team, *ids.get(url_name, [])), follow=True)

    assert response.status_code == 200 and not Assignment.objects.exists()
    assert Attempt.objects.get().score == 4
    assert "4 of 4 correct" in signed_in.get(attempt.url).text


def test_revoked_link_admits_nobody(team, lead_client, signed_in):
    link = create_link(team)
    lead_client.post(get_team_url("revoke_invitation", team, link.pk))
    assert signed_in.get(link.get_absolute_url()).status_code in (404, 410)
    assert team.memberships.count() == 1
