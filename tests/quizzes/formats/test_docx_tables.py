import pytest

from quizzes.formats.errors import UnmappedColumnsError
from quizzes.formats.reading import read_questions
from quizzes.formats.result import Role
from tests.quizzes.formats.builders import build_docx, build_paragraph, summarize_file


def build_table(*rows):
    cells = ("".join(f"<tc>{build_paragraph(text)}</tc>" for text in row) for row in rows)
    return f"<tbl>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbl>"


def test_data_table_becomes_markdown_table_in_stem():
    body = build_paragraph("1. Which has more memory?")
    body += build_table(["GPU", "GB"], ["L4", "24"], ["H100", "80"])
    body += "".join(map(build_paragraph, ["A. L4", "B. H100", "Answer: B"]))
    table = "| GPU | GB |\n| - | - |\n| L4 | 24 |\n| H100 | 80 |"
    assert summarize_file(build_docx(body)) == [
        [f"Which has more memory?\n\n{table}", "L4", "*H100"]
    ]


def test_layout_table_becomes_options():
    body = build_paragraph("1. Which is a color?")
    body += build_table(["A. Oak", "B. Elm"], ["C. Red", "D. Ash"]) + build_paragraph("Answer: C")
    assert summarize_file(build_docx(body)) == [["Which is a color?", "Oak", "Elm", "*Red", "Ash"]]


def test_table_with_label_column_becomes_options():
    body = build_paragraph("1. Port?") + build_table(["A.", "21"], ["B.", "22"])
    assert summarize_file(build_docx(body + build_paragraph("Answer: B"))) == [
        ["Port?", "21", "*22"]
    ]


def test_data_table_rows_are_not_options():
    body = build_paragraph("1. Port?") + build_table(["FTP", "21"], ["SSH", "22"])
    assert summarize_file(build_docx(body + build_paragraph("Answer: B"))) == []


def test_table_with_one_question_per_row_is_read_as_sheet():
    body = "".join(map(build_paragraph, ["Quiz", "1. Port?", "A. 21", "B. 22", "Answer: B"]))
    body += build_table(["Question", "A", "B", "Answer"], ["Color?", "Oak", "**Red**", "B"])
    assert summarize_file(build_docx(body)) == [["Port?", "21", "*22"], ["Color?", "Oak", "*Red"]]
    assert [content.text for content in read_questions(build_docx(body)).unused] == ["Quiz"]


def test_merged_cells_keep_their_columns_and_apply_to_each_row():
    body = build_table(
        ["Topic", "Question", "A", "B", "C", "Answer"],
        ["Ports", "SSH?", "21", "22", "23", "B"],
        ["merged", "DNS?", "52", "53", "B"],
    )
    body = body.replace(build_paragraph("merged"), "<tcPr><vMerge/></tcPr><p/>")
    wide_cell = build_paragraph("53")
    body = body.replace(wide_cell, f'<tcPr><gridSpan val="2"/></tcPr>{wide_cell}')
    entry = read_questions(build_docx(body)).entries[1]
    assert (entry.objective, *entry.content.body.answer_texts) == ("Ports", "53")


def test_table_with_unknown_headings_takes_column_roles():
    data = build_docx(build_table(["Kysymys", "A", "B", "Oikea"], ["Color?", "Oak", "Red", "B"]))
    with pytest.raises(UnmappedColumnsError):
        read_questions(data)
    roles = {"Kysymys": Role.STEM, "Oikea": Role.ANSWER}
    assert summarize_file(data, column_roles=roles) == [["Color?", "Oak", "*Red"]]


def test_table_in_stem_with_sheet_headings_stays_in_stem():
    body = build_paragraph("1. Which?") + build_table(["Statement", "A", "B"], ["Cost", "1", "2"])
    body += "".join(map(build_paragraph, ["A. First", "B. Second", "Answer: B"]))
    [[stem, *_]] = summarize_file(build_docx(body))
    assert "| Cost | 1 | 2 |" in stem
