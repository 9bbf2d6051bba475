import pytest

from quizzes.formats import reading
from quizzes.formats.errors import UnreadableFileError

QUESTION = (
    '<question type="truefalse"><questiontext><text>Is {} even?</text></questiontext>'
    '<answer fraction="100"><text>true</text></answer>'
    '<answer fraction="0"><text>false</text></answer>{}</question>'
)


def read_quiz(padding):
    questions = "".join(QUESTION.format(number, padding) for number in (2, 4, 6))
    return reading.read_questions(f"<quiz>{questions}</quiz>".encode())


def test_element_limit_applies_to_each_question(monkeypatch):
    monkeypatch.setattr(reading, "MAX_QUESTION_ELEMENTS", 10)
    assert len(read_quiz("<hint/>" * 3).entries) == 3
    with pytest.raises(UnreadableFileError, match="more than 10 XML elements in a question"):
        read_quiz("<hint/>" * 4)
