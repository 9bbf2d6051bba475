import base64
import json
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection

from quizzes.catalog.queries.questions import get_live_entries
from quizzes.catalog.queries.snapshot import get_exam_snapshot
from quizzes.core.selection.strategies import PracticeOptions
from quizzes.formats.native import write_yaml
from quizzes.models import Exam, Image, Import, Question, QuestionVersion
from quizzes.transfer.queries import existing_questions
from quizzes.transfer.services.imports import execution
from quizzes.transfer.services.imports.execution import run_import
from quizzes.transfer.services.imports.options import ImportOptions
from quizzes.transfer.services.imports.preview import (
    ImportRejectedError,
    build_unsaved_exam,
    preview_import,
)
from quizzes.transfer.services.imports.undo import delete_abandoned_imports, undo_import
from tests.support.builders import NOW, add_questions, answer_all_items, build_entry, start_session
from tests.support.editing import build_image

GIFT = "Which links GPUs? {=NVLink ~SATA}\n\nWhich compiles kernels? {=nvcc ~dcgmi}\n\n"
TEXT_WITHOUT_KEY = "1. Which is fastest?\nA. HBM\nB. Tape\n"
JSON_WITH_NUMERIC_KEY = json.dumps([{"question": "Pick", "options": ["x", "y", "z"], "answer": 1}])


def import_text(text, exam, **options):
    return run_import(
        preview_import(text.encode(), exam, ImportOptions(**options)), "file", now=NOW
    )


def get_row_statuses(text, exam):
    return [row.status for row in preview_import(text.encode(), exam).rows]


def get_visible_state(exam):
    exam.refresh_from_db()
    snapshot = get_exam_snapshot(exam)
    return (
        get_live_entries(exam),
        set(snapshot.visible_objectives),
        set(snapshot.pool.candidates),
        exam.questions.count(),
    )


def start_imported_practice(learner, exam):
    objective_id = exam.questions.latest("pk").objective_id
    return start_session(learner, exam, PracticeOptions(objectives=frozenset({objective_id})))


class SimulatedKill(BaseException):
    pass


def simulate_kill(count):
    raise SimulatedKill


def test_preview_classifies_each_row_and_writes_nothing(exam):
    copy = replace(build_entry("q1.1-2"), identifier="copy")
    entries = [
        build_entry("fresh"),
        build_entry("q1.1-0", stem="Reworded?"),
        build_entry("q1.1-1"),
        copy,
    ]
    entries += [
        build_entry("fresh"),
        build_entry("fresh", stem="Another?"),
        build_entry("long", stem="x" * 60_000),
    ]
    before = get_visible_state(exam)
    assert get_row_statuses(write_yaml(entries), exam) == [
        *("new", "changed", "unchanged", "duplicate", "duplicate", "faulty", "faulty")
    ]
    assert get_visible_state(exam) == before


def test_preview_reports_conflicting_duplicate_and_flags_near_duplicate(exam):
    stem = "Which of these technologies links several GPUs within one server"
    text = f"{stem}? {{=NVLink ~SATA}}\n\n{stem}? {{~NVLink =SATA}}\n\n{stem}s? {{=NVLink ~SATA}}"
    preview = preview_import(text.encode(), exam)
    assert [problem.line for problem in preview.problems] == [3]
    run_import(preview, "file", now=NOW)
    first, second = exam.questions.filter(origin="import").order_by("pk")
    assert first.near_duplicate_identifier == ""
    assert second.near_duplicate_identifier == first.identifier


IMAGE = f"![A chart](data:image/jpeg;base64,{base64.b64encode(build_image('JPEG')).decode()})"


@pytest.mark.parametrize(
    "text", [GIFT, TEXT_WITHOUT_KEY, f"1. What? {IMAGE}\nA. x\nB. y\nAnswer: A"]
)
def test_import_repeated_changes_nothing(exam, text):
    assert import_text(text, exam).added
    assert set(get_row_statuses(text, exam)) == {"unchanged"}
    assert import_text(text, exam) is None
    assert Image.objects.count() == ("![" in text)


def test_reimport_preserves_editor_changes(exam):
    import_text(TEXT_WITHOUT_KEY, exam)
    draft = exam.questions.get(publication_status="draft")
    add_questions(exam, [build_entry(draft.identifier, "2.1")])
    assert import_text(TEXT_WITHOUT_KEY + "Answer: B", exam) is None


def test_reimport_without_explanation_preserves_explanation(exam):
    import_text(TEXT_WITHOUT_KEY + "Answer: A\nExplanation: It is stacked.", exam)
    assert import_text(TEXT_WITHOUT_KEY + "Answer: A", exam) is None
    assert import_text(TEXT_WITHOUT_KEY + "Answer: B", exam).changed == 1


def test_import_unicode_variant_is_not_new_question(exam):
    import_text("A caf\xe9? {T}", exam)
    assert "new" not in get_row_statuses("A\xa0cafe\u0301? {T}", exam)


def test_reimport_with_key_base_publishes_drafts_and_is_undoable(exam):
    import_text(JSON_WITH_NUMERIC_KEY, exam)
    run = import_text(JSON_WITH_NUMERIC_KEY, exam, key_base=0)
    options = get_live_entries(exam)[-1].content.body.options
    assert [option.correct for option in options] == [False, True, False]
    undo_import(run, now=NOW)
    assert exam.questions.get(origin="import").publication_status == "draft"


@pytest.mark.parametrize(
    ("category", "code"),
    [
        ("2.1", "2.1"),
        ("$course$/top/topic 2.2", "2.2"),
        ("Domain 2", "2.imported"),
        ("Domain 2: Plumbing", "imported"),
    ],
)
def test_import_categories_map_to_objectives_and_preserve_weights(exam, category, code):
    import_text(f"$CATEGORY: {category}\n\n{GIFT}", exam)
    assert exam.questions.latest("pk").objective.code == code
    exam.refresh_from_db()
    assert list(get_exam_snapshot(exam).weights.values()) == [60, 40]


def test_import_unmapped_questions_use_default_objective(exam):
    import_text(GIFT, exam, objective="2.2")
    assert exam.questions.latest("pk").objective.code == "2.2"
    with pytest.raises(ImportRejectedError, match="no objective '9'"):
        import_text(GIFT, exam, objective="9")


def test_import_into_new_exam_creates_domains_and_undo_deletes_exam(db):
    text = f"Loose? {{T}}\n\n$CATEGORY: Tools\n\n{GIFT}"
    run = import_text(text, build_unsaved_exam("mine", "Mine"))
    exam = Exam.objects.visible().get()
    outline = get_exam_snapshot(exam).outline
    assert [(domain.title, domain.weight) for domain in outline] == [("Tools", 2), ("General", 1)]
    assert get_exam_snapshot(exam).mock_length == 3
    assert import_text(text, exam) is None
    undo_import(run, now=NOW)
    assert not Exam.objects.exists()


@pytest.mark.parametrize("next_action", ["import again", "maintain", "publish its key"])
def test_killed_import_is_invisible_and_blocks_no_later_write(exam, next_action):
    text = write_yaml([build_entry("fresh", ""), build_entry("q1.1-0", stem="Reworded?")])
    before = get_visible_state(exam)
    with pytest.raises(SimulatedKill):
        run_import(preview_import(text.encode(), exam), "file", now=NOW, on_progress=simulate_kill)
    exam.invalidate_cache()
    assert Question.all_objects.count() == 61
    assert get_visible_state(exam) == before

    if next_action == "import again":
        import_text(text, exam)
    elif next_action == "maintain":
        delete_abandoned_imports(now=NOW + timedelta(hours=2))
    else:
        add_questions(exam, [build_entry("fresh")])
    assert (
        len(get_live_entries(exam))
        == Question.all_objects.count()
        == 60 + (next_action != "maintain")
    )


def test_killed_import_into_new_exam_can_be_retried(db):
    with pytest.raises(SimulatedKill):
        run_import(
            preview_import(GIFT.encode(), build_unsaved_exam("x", "X")),
            "f",
            now=NOW,
            on_progress=simulate_kill,
        )
    assert not Exam.objects.visible()
    import_text(GIFT, Exam.objects.get())
    assert len(get_exam_snapshot(Exam.objects.visible().get()).pool.candidates) == 2


def test_conflicting_import_is_rejected_and_leaves_no_rows(exam):
    preview = preview_import(GIFT.encode(), exam)
    with pytest.raises(ImportRejectedError, match="meanwhile"):
        run_import(preview, "slow", now=NOW, on_progress=lambda count: import_text(GIFT, exam))
    with pytest.raises(ImportRejectedError, match="meanwhile"):
        run_import(preview, "stale", now=NOW)
    assert len(get_live_entries(exam)) == Question.all_objects.count() == 62


def test_import_over_change_limit_on_sqlite_requires_may_block(exam, monkeypatch):
    monkeypatch.setattr(execution, "MAX_CHANGES", 1)
    text = write_yaml(
        [build_entry(f"q1.1-{index}", stem=f"Reworded {index}?") for index in range(2)]
    )
    preview, is_sqlite = preview_import(text.encode(), exam), connection.vendor == "sqlite"
    if is_sqlite:
        with pytest.raises(ImportRejectedError, match="--may-block"):
            run_import(preview, "file", now=NOW)
    assert run_import(preview, "file", now=NOW, may_block=is_sqlite).changed == 2


def test_undo_deletes_new_and_restores_changed_questions(exam):
    before = get_live_entries(exam), get_visible_state(exam)[1]
    run = import_text(
        write_yaml([build_entry("fresh", ""), build_entry("q1.1-0", "2.1", stem="Reworded?")]), exam
    )
    for _ in range(2):
        undo_import(run, now=NOW)
        assert get_visible_state(exam)[:2] == before
    assert Question.all_objects.count() == 60


def test_undo_with_active_attempt_allows_completion_and_reimport(exam, learner):
    run = import_text(GIFT, exam)
    attempt = start_imported_practice(learner, exam)
    undo_import(run, now=NOW)
    assert len(get_live_entries(exam)) == 60
    assert answer_all_items(learner, attempt).score == 2
    assert import_text(GIFT, exam).added == 2
    assert len(get_visible_state(exam)[2]) == 62


def test_undo_after_answer_is_rejected(exam, learner):
    run = import_text(GIFT, exam)
    answer_all_items(learner, start_imported_practice(learner, exam))
    with pytest.raises(ImportRejectedError, match="answered"):
        undo_import(run, now=NOW)
    assert Import.objects.get().state == "done"
    assert QuestionVersion.objects.count() == len(get_live_entries(exam)) == 62


def test_near_duplicate_note_quotes_existing_question(exam):
    stem = "Which of these technologies links several GPUs within one server"
    import_text(f"{stem}? {{=NVLink ~SATA}}", exam)
    [row] = preview_import(f"{stem}s? {{=NVLink ~SATA}}".encode(), exam).rows
    assert row.note == f"It is much like “{stem}?”."


@pytest.mark.parametrize("absent_count", [1, 100])
def test_lookup_of_many_identifiers_finds_stored_ones(exam, monkeypatch, absent_count):
    monkeypatch.setattr(existing_questions, "BATCH_SIZE", 2)
    stored = set(exam.questions.order_by("-pk").values_list("identifier", flat=True)[:2])
    requested = stored | {f"absent-{index}" for index in range(absent_count)}
    assert existing_questions.get_existing_questions(exam, requested).keys() == stored


def test_cleanup_query_count_does_not_grow_with_undone_imports(exam, django_assert_num_queries):
    for _ in range(3):
        undo_import(import_text(GIFT, exam), now=NOW)
    with django_assert_num_queries(2):
        delete_abandoned_imports(now=NOW + timedelta(days=1))
