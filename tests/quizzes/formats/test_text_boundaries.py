"""Unlabeled prose between two text questions, with and without blank lines."""

import pytest

from quizzes.formats.reading import read_questions

SCENARIO = "Harbor Books keeps every invoice on one aging server."
QUESTIONS = [
    "Which protocol resolves names?\nA. DNS\nB. NTP",
    "What disk should the company buy?\nA. SSD\nB. Tape",
    "What port is secure?\nA. 443\nB. 80",
    "What layer routes?\nA. Network\nB. Session",
]
EXPLANATIONS = ["Explanation: The other sets clocks.\n", "The other sets clocks.\n", ""]


def read_quiz(insertion, explanation, *, is_numbered=True, gap="\n"):
    """Read `QUESTIONS` with `insertion` in place of the gap below the first."""
    first, *others = (
        f"{f'{number}. ' * is_numbered}{question}\nAnswer: A\n{explanation}"
        for number, question in enumerate(QUESTIONS, start=1)
    )
    result = read_questions(f"{first}{insertion}{gap.join(others)}".encode())
    assert len(result.entries) == len(QUESTIONS)
    return result


def find_scenario_indexes(result):
    return [index for index, entry in enumerate(result.entries) if SCENARIO in entry.content.stem]


@pytest.mark.parametrize("explanation", EXPLANATIONS)
@pytest.mark.parametrize("is_numbered", [True, False])
@pytest.mark.parametrize("below", ["", "\n"])
@pytest.mark.parametrize(
    "scenario",
    [
        SCENARIO,
        f"{SCENARIO}\nIt has no budget.",
        "Harbor Books keeps every invoice\non one aging server.",
        "Users of https://example.com see errors.",
    ],
)
def test_unlabeled_scenario_without_blank_line_above_is_reported(
    scenario, below, is_numbered, explanation
):
    result = read_quiz(f"{scenario}\n{below}", explanation, is_numbered=is_numbered)
    (problem,) = result.problems
    assert problem.line in {5, 5 + bool(explanation)}
    assert not problem.is_rejection


@pytest.mark.parametrize("explanation", EXPLANATIONS)
@pytest.mark.parametrize("is_numbered", [True, False])
@pytest.mark.parametrize("below", ["", "\n"])
def test_scenario_with_range_and_no_blank_line_above_precedes_its_questions(
    below, is_numbered, explanation
):
    insertion = f"Questions 2-3 refer to this. {SCENARIO}\n{below}"
    result = read_quiz(insertion, explanation, is_numbered=is_numbered)
    assert find_scenario_indexes(result) == [1, 2]
    assert result.entries[0].content.explanation == result.entries[3].content.explanation
    assert result.problems == []


def test_scenario_label_in_unnumbered_stem_ends_explanation_above():
    result = read_quiz(f"Scenario: {SCENARIO}\n", EXPLANATIONS[1], is_numbered=False)
    assert result.entries[0].content.explanation == "The other sets clocks."
    assert result.entries[1].content.stem.startswith(f"Scenario: {SCENARIO}")
    assert result.problems == []


def test_scenario_below_every_explanation_but_last_is_reported():
    text = f"{SCENARIO}\n".join(
        f"{number}. {question}\nAnswer: A\n{EXPLANATIONS[0]}"
        for number, question in enumerate(QUESTIONS, start=1)
    )
    assert [problem.line for problem in read_questions(text.encode()).problems] == [6, 12, 18]


def test_explanation_paragraph_above_unnumbered_stem_is_reported():
    result = read_quiz("\nThe other protocol sets clocks.\n\n", "", is_numbered=False)
    assert [(problem.line, "Explanation:" in problem.message) for problem in result.problems] == [
        (6, True)
    ]


@pytest.mark.parametrize(
    "continuation",
    ["Only one protocol resolves names.\n", "See https://example.com/dns\n", f"{SCENARIO}\n---\n"],
)
def test_line_that_belongs_to_explanation_is_not_reported(continuation):
    assert read_quiz(continuation, EXPLANATIONS[0]).problems == []


@pytest.mark.parametrize("explanation", [*EXPLANATIONS, "Explanation: One.\nTwo.\nThree.\n"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_uniform_explanations_are_not_reported(explanation, gap):
    assert read_quiz(gap, explanation, gap=gap).problems == []


def test_scenario_that_shares_terms_with_stem_above_is_reported():
    result = read_quiz("\nA shop resolves names on one aging server.\n\n", EXPLANATIONS[0])
    assert [(problem.line, "Scenario:" in problem.message) for problem in result.problems] == [
        (7, True)
    ]


def test_unrelated_paragraphs_below_every_explanation_share_one_report():
    (problem,) = read_quiz("\n", f"{EXPLANATIONS[0]}\n{SCENARIO}\n").problems
    assert "(lines 7, 15, 23)" in problem.message


def test_unlabeled_explanations_below_blank_lines_are_not_reported():
    assert read_quiz("\n", f"\n{EXPLANATIONS[1]}").problems == []
