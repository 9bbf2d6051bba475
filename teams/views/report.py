"""The lead's page and its CSV."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from html import escape
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import dateformat, timezone
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST, require_safe

from accounts.http import Request
from accounts.models import User
from quizzes.catalog.queries.enrollments import find_enrollment
from quizzes.core.selection.pool import Exposure
from quizzes.study.queries.exposure import get_exposure
from quizzes.study.services.seen_keys import mark_keys_seen
from teams.member_status import MemberStatus
from teams.models import Membership, Team
from teams.queries.access import get_team_exams
from teams.queries.report import ExamReport, MemberRow, get_missed_facts
from teams.services.reports import build_exam_report, build_team_reports
from teams.views.base import create_csv_response, render_team_page, require_lead, require_member

MEMBER_COLUMNS = [
    *("name", "email", "exam", "exam_date", "status", "target"),
    *("forecast_low", "forecast", "forecast_high"),
    *("answers", "last_mock", "last_active", "real_result"),
]
DOMAIN_COLUMNS = ["exam", "domain", "weight", "forecast", "below_target", "members_with_forecast"]
FACT_COLUMNS = ["exam", "topic", "fact", "missed_by", "answered_by", "lesson"]
STATUS_LABELS = dict(MemberStatus.choices)
NO_VALUE = "–"


@require_member
@require_safe
def show_team(request: Request, viewer: Membership) -> HttpResponse:
    if not viewer.is_lead:
        return redirect(viewer)
    team, refresh_all = viewer.team, "update" in request.GET
    reports = build_team_reports(team, today=timezone.localdate(), refresh_all=refresh_all)
    counts = Counter(row.status for report in reports for row in report.rows)
    status_filter = request.GET.get("status") if request.GET.get("status") in counts else None
    context = {
        "status_counts": [(status, counts[status]) for status in MemberStatus if counts[status]],
        "row_count": counts.total(),
        "updating_count": counts[MemberStatus.UPDATING],
        "status_filter": status_filter,
        "rows": render_member_rows(team, reports, status_filter),
        "reports": [(r, r.domains, _present_facts(r, viewer.user)) for r in reports],
        "links": [] if counts else list(team.invitations.active(timezone.now()).links()[:1]),
    }
    return render_team_page(request, viewer, "teams/report.html", context)


@require_lead
@require_safe
def download_report(request: Request, lead: Membership) -> HttpResponse:
    reports = build_team_reports(lead.team, today=timezone.localdate(), refresh_all=True)
    table = request.GET.get("table")
    if table == "domains":
        return create_csv_response(lead.team, table, _iterate_domain_csv_rows(reports))
    if table == "facts":
        return create_csv_response(lead.team, table, _iterate_fact_csv_rows(reports, lead.user))
    return create_csv_response(lead.team, "progress", _iterate_member_csv_rows(reports))


@require_lead
@require_POST
def reveal_facts(request: Request, lead: Membership, team_exam_id: int) -> HttpResponse:
    """A fact states its question's answer, so showing it counts as seeing the answer key."""
    team_exam = get_object_or_404(get_team_exams(lead.team), pk=team_exam_id)
    facts = get_missed_facts(build_exam_report(team_exam, today=timezone.localdate()))
    question_ids = [fact.version.question_id for fact in facts]
    mark_keys_seen(lead.user, team_exam.exam, question_ids, now=timezone.now())
    return redirect(f"{lead.team.get_absolute_url()}#facts-{team_exam.pk}")


def render_member_rows(
    team: Team, reports: Sequence[ExamReport], status_filter: str | None = None
) -> SafeString:
    """Render the table's body. A template loop over 500 members would triple the page's cost."""
    url, today = team.get_absolute_url(), timezone.localdate()

    @cache
    def format_date(day: date | None) -> str:
        pattern = "M j" if day and day.year == today.year else "M j, Y"
        return dateformat.format(day, pattern) if day else NO_VALUE

    def render_row(code: str, row: MemberRow) -> str:
        """`row.name` and `code` are the only users' texts. Escaping every cell is twice as slow."""
        score, mock = row.forecast, row.last_mock_percent
        result = row.real_result if row.status != MemberStatus.PASSED else ""
        link = f'<a href="{url}members/{row.membership_id}/" dir="auto">{escape(row.name)}</a>'
        cells = (
            f'<span class="badge {row.status}">{STATUS_LABELS[row.status]}</span>'
            f" <small>{result}</small>",
            f"<strong>{score.expected}%</strong> <small>{score.low}–{score.high}%</small>"
            if score
            else NO_VALUE,
            NO_VALUE if mock is None else f"{mock}%",
            format_date(row.last_active_on),
            f"{escape(code)} <small>{format_date(row.exam_date) if row.exam_date else ''}</small>",
        )
        return f'<tr><th scope="row">{link}</th><td>{"</td><td>".join(cells)}</td></tr>'

    return SafeString(
        "".join(
            render_row(report.team_exam.exam.code, row)
            for report in reports
            for row in report.rows
            if status_filter in (None, row.status)
        )
    )


def _present_facts(report: ExamReport, lead: User) -> list[dict[str, Any]]:
    """`text` is empty unless `lead` has seen that answer key, and no running attempt needs it."""
    if not (facts := get_missed_facts(report)):
        return []
    enrollment = find_enrollment(lead, report.team_exam.exam)
    exposure = get_exposure(enrollment, report.snapshot) if enrollment else Exposure()
    rows = []
    for fact in facts:
        version = fact.version
        is_withheld = version.question_id in exposure.withheld_ids
        is_shown = version.question_id in exposure.seen_ids and not is_withheld
        text = (version.fact or version.stem) if is_shown else ""
        rows.append(fact._asdict() | {"text": text, "can_reveal": not (is_shown or is_withheld)})
    return rows


def _iterate_member_csv_rows(reports: Sequence[ExamReport]) -> Iterator[Sequence[Any]]:
    yield MEMBER_COLUMNS
    for report in reports:
        code, target = report.team_exam.exam.code, report.team_exam.target
        for row in report.rows:
            yield [
                *(row.name, row.email, code, row.exam_date, STATUS_LABELS[row.status], target),
                *(row.forecast or (None, None, None)),
                *(row.answer_count, row.last_mock_percent, row.last_active_on, row.real_result),
            ]


def _iterate_domain_csv_rows(reports: Sequence[ExamReport]) -> Iterator[Sequence[Any]]:
    yield DOMAIN_COLUMNS
    for report in reports:
        for domain, *figures in report.domains:
            yield [report.team_exam.exam.code, str(domain), *figures]


def _iterate_fact_csv_rows(reports: Sequence[ExamReport], lead: User) -> Iterator[Sequence[Any]]:
    yield FACT_COLUMNS
    for report in reports:
        for fact in _present_facts(report, lead):
            yield [
                *(report.team_exam.exam.code, str(fact["objective"]), fact["text"]),
                *(fact["missed_count"], fact["answered_count"], str(fact["lesson"] or "")),
            ]
