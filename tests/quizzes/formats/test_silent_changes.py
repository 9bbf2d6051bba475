"""Text, keys and order either survive an import or are reported."""

import json

import pytest

from quizzes.formats.reading import read_questions
from tests.quizzes.formats.builders import summarize_file

QUESTION = "1. Which is even?\nA. One\nB. Two\nC. Three\nAnswer: B\n"


def read_string(text, **read_options):
    return read_questions(text.encode(), **read_options)


def build_json(stem="Which?", options=("One", "Two", "Three"), **fields):
    return json.dumps([{"question": stem, "options": options, "answer": "B", **fields}])


def build_moodle(html):
    return (
        '<quiz><question type="multichoice"><questiontext format="html">'
        f"<text><![CDATA[{html}]]></text></questiontext>"
        '<answer fraction="100"><text>x</text></answer><answer fraction="0"><text>y</text></answer>'
        "</question></quiz>"
    )


@pytest.mark.parametrize(
    "statement",
    [
        "Correction: the answer is C",
        "Correction: C",
        "Edit: the correct answer should be (c).",
        "Explanation: Parity matters. The correct option is **C**.",
        "Actually, C is the correct answer.",
        "The answer is Three.",
        "Korrektur: Die richtige Antwort ist C.",
        "La respuesta correcta es la C",
        "解析：正确答案是C。",
    ],
)
def test_conflicting_key_statement_makes_reported_draft(statement):
    for text in (QUESTION + statement, build_json(explanation=statement)):
        result = read_string(text)
        assert not result.entries[0].content.body.answer_texts
        assert "draft" in result.problems[0].message


@pytest.mark.parametrize(
    "statement",
    [
        "The correct answer is B.",
        "The answer is Two.",
        "A common wrong answer is C.",
        "If the answer is C, count again.",
        "For odd numbers the answer would be C.",
        "Neither A nor C is correct.",
        "Short answer: A number is even if 2 divides it.",
        "The answer is C++ arithmetic.",
        "Option C is correct only for odd numbers.",
    ],
)
def test_agreeing_or_unrelated_statement_keeps_key(statement):
    result = read_string(f"{QUESTION}Explanation: {statement}")
    assert list(result.entries[0].content.body.answer_texts) == ["Two"]


@pytest.mark.parametrize(
    "stem",
    [
        "You see this:\nID: 4f2a\nTopic: orders\nWhat is it?",
        "What does this show?\n$ kafka describe\nTopic: orders",
        "You see this:\n$ kv get\nKey: B\nValue: 12\nWhat is it?",
        "What does this show?\nState: running\nID: 4f2a",
    ],
)
@pytest.mark.parametrize("number", ["1. ", "Question 1\n"])
def test_field_in_terminal_output_stays_in_stem(number, stem):
    [entry] = read_string(f"{number}{stem}\nA. x\nB. y\nAnswer: A").entries
    assert (entry.content.stem, entry.identifier, entry.objective) == (stem, "", "")


@pytest.mark.parametrize(
    "head",
    [
        "Question 1\nTopic: Disks\nWhich?",
        "Question 1\nWhich?\nTopic: Disks",
        "Question 1\n**Difficulty:** Easy | **Topic:** Disks\n\nWhich?",
        "Question 1\n*Points: 2*\nLevel: hard\nTopic: Disks\nWhich?",
        "## Pregunta 1\nTema: Disks\n### Enunciado\nWhich?\n\n**Posibles respuestas:**",
    ],
)
def test_field_beside_stem_is_metadata(head):
    [entry] = read_string(f"{head}\nA. x\nB. y\nAnswer: A").entries
    assert (entry.content.stem, entry.objective) == ("Which?", "Disks")


def test_ignored_field_in_shared_line_is_listed_as_unused():
    result = read_string("Question 1\nDifficulty: Easy | Topic: Disks\nWhich?\n*A. x\nB. y")
    assert [content.text for content in result.unused] == ["Difficulty: Easy"]


@pytest.mark.parametrize(
    "option",
    [
        "Same as A",
        "Same as A but cheaper",
        "Same as (a)",
        "Same as 1, but slower",
        "Like B but faster",
        "1 and 2",
        "Both 1 & 2",
        "1 und 2",
        "Option 2 only",
        "Same as above",
        "Aと同じ",
        "3) Three",
    ],
)
def test_option_that_references_another_pins_question(option):
    [entry] = read_string(build_json(options=["One", "Two", option]), shuffle=True).entries
    assert all(option.pinned for option in entry.content.body.options)


@pytest.mark.parametrize("option", ["A switch", "1.5 and 2.5", "C++", "12 or 24", "See a doctor"])
def test_independent_option_shuffles(option):
    [entry] = read_string(build_json(options=["One", "Two", option]), shuffle=True).entries
    assert not any(option.pinned for option in entry.content.body.options)


def test_terminal_links_and_character_sets_are_removed():
    stem = "\x1b(B\x1b[?25lWhich \x1b]8;;https://x.example\x1b\\disk\x1b]8;;\x07?"
    assert summarize_file(build_json(stem))[0][0] == "Which disk?"


@pytest.mark.parametrize(
    ("stems", "expected"),
    [
        (["1.5G uses what?", "2.802.11ax is what?"], ["5G uses what?", "802.11ax is what?"]),
        (["1.5 liters is what?", "7.5 kg is what?"], ["1.5 liters is what?", "7.5 kg is what?"]),
        (["1.1 Which?", "2.1 What?"], ["1.1 Which?", "2.1 What?"]),
    ],
)
def test_number_joined_to_digit_is_removed_only_in_sequence(stems, expected):
    text = "".join(f"{stem}\nA. x\nB. y\nAnswer: A\n\n" for stem in stems)
    assert [question[0] for question in summarize_file(text)] == expected


def test_gap_in_option_letters_is_reported():
    [problem] = read_string("1. Which?\na) HTTP\nb) OSPFc) SMTP\nd) FTP\nAnswer: b").problems
    assert "Option C is missing" in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "1. Which?\nA. x\nB. y\nC z\nD. w\nAnswer: B",
        "1. Which?\nA. x\nB. y\nC. z\nD w\nAnswer: B",
        "1. Which?\nA. x\nB. y (Your answer)\nC. z\nD. w\nAnswer: B",
        "1. Which?\nA) x\nB) y\nC) z\nD) w\nB) y - as the manual says.",
        "1. Which?\nA. x\nB. y\nC. z\nD. w\n=> Đáp án đúng: B",
    ],
)
def test_irregular_option_or_key_line_is_read(text):
    assert summarize_file(text) == [["Which?", "x", "*y", "z", "w"]]


def test_key_in_lenticular_brackets_leaves_stem():
    assert summarize_file("1、水是【B】\nA、CO2\nB、H2O") == [["水是【 】", "CO2", "*H2O"]]


def test_html_link_to_top_is_not_an_explanation():
    [entry] = read_string(f'{QUESTION}\n<p align="right"><a href="#top">Oben</a></p>').entries
    assert entry.content.explanation == ""


@pytest.mark.parametrize(("other_row", "lines"), [("x,y", [2]), ("A. x,B. y", [])])
def test_removed_letters_are_reported_if_other_rows_have_none(other_row, lines):
    text = f"Question,A,B,Answer\nPlant?,A. thaliana,B. subtilis,A\nWhich?,{other_row},A"
    assert [problem.line for problem in read_string(text).problems] == lines


def test_translated_type_column_makes_digit_key_true_or_false():
    text = "Frage;Typ;Antwort\nMars ist rot.;Wahr/Falsch;1"
    assert summarize_file(text) == [["Mars ist rot.", "*True", "False"]]


def test_element_with_entity_is_read_as_html():
    text = build_json("<b>Which?</b>&nbsp;", ["<code>&lt;p&gt;</code>", "<b>"])
    assert summarize_file(text) == [["**Which?**", "`<p>`", "*<b>"]]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('Which?<span class="d-none"> x</span>', "Which?"),
        ('Which?<span class="d-none d-md-inline"> x</span>', "Which? x"),
        ('<ol type="a"><li>x</li><li value="5">y</li></ol>', "a. x\n\ne. y"),
        ("<ol reversed><li>x</li><li>y</li></ol>", "(2) x\n\n(1) y"),
    ],
)
def test_html_stem_matches_what_browser_displays(html, expected):
    assert summarize_file(build_moodle(html))[0][0] == expected


def test_qti1_section_passage_precedes_each_stem():
    material = "<material><mattext>{}</mattext></material>".format
    labels = "".join(f'<response_label ident="{x}">{material(x)}</response_label>' for x in "xy")
    item = (
        f"<item><presentation>{material('Speed?')}<response_lid><render_choice>{labels}"
        "</render_choice></response_lid></presentation></item>"
    )
    result = read_string(
        f"<questestinterop><section><presentation_material>{material('A train.')}"
        f"</presentation_material>{item * 2}</section></questestinterop>"
    )
    assert [entry.content.stem for entry in result.entries] == ["A train.\n\nSpeed?"] * 2
    assert not result.unused
