"""Answer keys, orderings and references to other options, in several languages and layouts."""

import pytest

from quizzes.formats.reading import read_questions
from tests.quizzes.formats.builders import summarize_file

QUESTION = "1. Which?\nA. Tin\nB. Oak\nC. Lead\n"


@pytest.mark.parametrize(
    "answer",
    [
        "Answer: A\nand C",
        "Answer: A\n& C.",
        "Answer: A as well as C",
        "Answer: A (Tin), C (Lead)",
        "Réponse : A ainsi que C",
        "Antwort: A sowie C",
        "Svar: A och C",
    ],
)
def test_answer_with_second_label_selects_both_and_leaves_nothing_unused(answer):
    assert summarize_file(QUESTION + answer) == [["Which?", "*Tin", "Oak", "*Lead"]]
    assert read_questions((QUESTION + answer).encode()).unused == []


@pytest.mark.parametrize(
    ("answer", "has_key"),
    [
        ("A. Tin is a metal. C is correct too.", False),
        ("A (and also Lead)", False),
        ("A, bem como a alternativa C", False),
        ("A，还有C", False),
        ("A, because it melts sooner than C", True),
        ("A. It has no use as a source of vitamin C", True),
    ],
)
def test_remark_that_adds_option_to_key_makes_draft(answer, has_key):
    assert summarize_file(f"{QUESTION}Answer: {answer}") == [
        ["Which?", "*" * has_key + "Tin", "Oak", "Lead"]
    ]


@pytest.mark.parametrize("explanation", ["B is wood.", "A: yes. B: no.", "The third answer sinks."])
def test_shuffle_pins_question_whose_explanation_names_position(explanation):
    text = f"{QUESTION}Answer: A\nExplanation: {explanation}"
    (entry,) = read_questions(text.encode(), shuffle=True).entries
    assert all(option.pinned for option in entry.content.body.options)


@pytest.mark.parametrize(("answer", "problem_count"), [("A", 1), ("A, C", 0)])
def test_key_with_fewer_options_than_stem_requests_is_reported(answer, problem_count):
    text = f"{QUESTION.replace('?', '? (Choose two.)')}Answer: {answer}"
    messages = [problem.message for problem in read_questions(text.encode()).problems]
    expected = "The question asks for 2 options, but its key has 1. Check the key."
    assert messages == [expected] * problem_count


def test_digits_select_options_with_circled_numbers():
    text = "1. 액체는?\n① 물\n② 철\n③ 기름\n정답: 1, 3"
    assert summarize_file(text) == [["액체는?", "*물", "철", "*기름"]]


@pytest.mark.parametrize(
    ("correct", "wrong"),
    [("(richtig)", "(falsch)"), ("(correcta)", "(incorrecta)"), ("（正解）", "（不正解）")],
)
def test_translated_mark_sets_key_and_is_removed(correct, wrong):
    text = f"1. Which?\nA. Oak {wrong}\nB. Tin {correct}"
    assert summarize_file(text) == [["Which?", "Oak", "*Tin"]]


@pytest.mark.parametrize("sections", [(1, 2), (2, 1)])
def test_key_list_with_repeated_numbers_matches_by_section(sections):
    text = "".join(f"## Part {number}\n\n{QUESTION}\n" for number in (1, 2)) + "## Answers\n\n"
    text += "".join(f"### Part {number}\n1. {'AC'[number - 1]}\n\n" for number in sections)
    assert summarize_file(text) == [
        ["Which?", "*Tin", "Oak", "Lead"],
        ["Which?", "Tin", "Oak", "*Lead"],
    ]


@pytest.mark.parametrize("start", ["**{}**\n\n", "**{}.** ", "{}: "])
@pytest.mark.parametrize("keys", ["| NET-02 | A |\n| NET-01 | B |", "NET-02: A\nNET-01: B"])
def test_key_list_matches_by_identifier(start, keys):
    text = "".join(f"{start.format(f'NET-0{n}')}Port {n}?\n\nA. 21\nB. 22\n\n" for n in (1, 2))
    assert summarize_file(f"{text}## Answer key\n\n{keys}") == [
        ["Port 1?", "21", "*22"],
        ["Port 2?", "*21", "22"],
    ]


def test_leading_term_that_resembles_identifier_stays_in_stem():
    text = "".join(f"SHA-{n} is what?\nA. Hash\nB. Key\nAnswer: A\n\n" for n in (256, 512))
    assert [stem for stem, *_ in summarize_file(text)] == ["SHA-256 is what?", "SHA-512 is what?"]


@pytest.mark.parametrize(
    "template",
    [
        "1. {}\nA. kB\nB. MB\nC. GB\nD. TB\nAnswer: {}",
        'Question,A,B,C,D,Answer\n{},kB,MB,GB,TB,"{}"',
    ],
)
@pytest.mark.parametrize(
    ("stem", "key", "is_ordering"),
    [
        ("Arrange by size.", "A, B, C, D", True),
        ("Which three come in order?", "B, D, A", True),
        ("Welche Reihenfolge stimmt?", "A, B, C, D", True),
        ("Which are units?", "A, B, C, D", False),
        ("Which are needed in order to count?", "B, D, A", False),
    ],
)
def test_key_is_ordering_only_if_stem_asks_for_order(template, stem, key, is_ordering):
    result = read_questions(template.format(stem, key).encode())
    assert len(result.entries) == (not is_ordering)
    assert any("ordering" in problem.message for problem in result.problems) == is_ordering


@pytest.mark.parametrize(
    ("option", "is_pinned"),
    [
        ("Both of these", True),
        ("All these choices are correct", True),
        ("None of the options listed", True),
        ("none of the mentioned", True),
        ("Either the first or the second", True),
        ("Only the first two", True),
        ("Sia A che B", True),
        ("Sowohl a) als auch b)", True),
        ("Верны А и Б", True),
        ("A fan in a rack", False),
        ("All GPUs in the node", False),
    ],
)
def test_shuffle_pins_question_whose_option_refers_to_others(option, is_pinned):
    (entry,) = read_questions(f"{QUESTION}D. {option}\nAnswer: A".encode(), shuffle=True).entries
    assert {option.pinned for option in entry.content.body.options} == {is_pinned}
