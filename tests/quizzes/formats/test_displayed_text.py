"""Code, scripts, symbols, strikethrough and numbers read as the author's program displays them."""

import io

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from quizzes.formats.fields.number_formats import format_number
from quizzes.formats.markup.html import convert_html
from quizzes.formats.reading import read_questions
from tests.quizzes.formats.builders import build_docx, build_paragraph, summarize_file

OPTIONS = "A. one\nB. two\nAnswer: B"
STRUCK_TEXT = "o\u0336l\u0336d\u0336"


def build_question_docx(stem_xml):
    return build_docx(stem_xml + "".join(map(build_paragraph, OPTIONS.split("\n"))))


@pytest.mark.parametrize("code", ["if x:\n    f()\n# done", "# start\nif x:\n    f(a*b*c)"])
@pytest.mark.parametrize("number", ["1. ", ""])
def test_comment_in_unfenced_code_is_not_heading(code, number):
    assert summarize_file(f"{number}What prints?\n{code}\n\n{OPTIONS}") == [
        [f"What prints?\n```\n{code}\n```", "one", "*two"]
    ]


@pytest.mark.parametrize("template", ["1. {}\n" + OPTIONS, 'Question,A,B,Answer\n"{}",one,two,B'])
def test_unfenced_code_beside_bold_text_keeps_indentation(template):
    ((stem, *_),) = summarize_file(template.format("Pick **one** result\nif x:\n    f()"))
    assert stem == "Pick **one** result\n```\nif x:\n    f()\n```"


def test_hanging_indent_in_markdown_is_not_code():
    stem = "Pick **one** port\n  for SSH."
    assert summarize_file(f'Question,A,B,Answer\n"{stem}",21,22,B')[0][0] == stem


def test_indented_line_that_resembles_option_continues_option():
    text = "1. Which?\nA. a:\n     b: 1\nB. c:\n     d: 1\nAnswer: A"
    assert summarize_file(text) == [["Which?", "*```\na:\n  b: 1\n```", "```\nc:\n  d: 1\n```"]]


def test_markdown_script_tags_are_converted_except_in_code():
    text = f"### 1. Is 2<sup>10</sup> H<sub>2</sub>O or `<sup>2</sup>`?\n\n```\nx\n```\n{OPTIONS}"
    assert summarize_file(text)[0][0].startswith("Is 2¹⁰ H₂O or `<sup>2</sup>`?")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('10<span style="vertical-align: super">3</span>', "10³"),
        ('CO<span style="vertical-align:sub">2</span>', "CO₂"),
        ('a<span style="font-size: 0px">b</span><i style="opacity:0">c</i>', "a"),
        ('a<span style="font-size:0.8em; opacity:0.5">b</span>', "ab"),
        ('<div style="font-size:0"><span style="font-size:9pt">a</span></div>', "a"),
        ("<s><del>old</del></s>", STRUCK_TEXT),
        ('<p style="text-decoration: line-through">old</p>', STRUCK_TEXT),
    ],
)
def test_html_style_that_carries_meaning_is_applied(markup, expected):
    assert convert_html(markup) == expected


def test_json_numbers_keep_notation_and_float_key_is_index():
    text = '[{"question": "Which?", "options": [3.10, 2.0, 1e3], "answer": 0.0}]'
    assert summarize_file(text) == [["Which?", "*3.10", "2.0", "1e3"]]


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (1234, "00000\\-0000", "00000-1234"),
        (5551234567, "\\(###\\)\\ ###\\-####", "(555) 123-4567"),
        (123456, "00-00", "1234-56"),
    ],
)
def test_digit_mask_is_filled_from_right(value, number_format, expected):
    assert format_number(value, number_format) == expected


def test_xlsx_strikethrough_is_kept():
    workbook = Workbook()
    workbook.active.append(["Question", "A", "B", "Answer"])
    stem = CellRichText("Which ", TextBlock(InlineFont(strike=True), "old"))
    workbook.active.append([stem, "one", "two", "B"])
    workbook.save(data := io.BytesIO())
    assert summarize_file(data.getvalue()) == [[f"Which {STRUCK_TEXT}", "one", "*two"]]


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ('<rPr><rFonts ascii="Symbol"/></rPr><t>mW</t>', "μΩ"),
        ('<rPr><rFonts ascii="Symbol"/></rPr><sym font="Symbol" char="F0B3"/>', "≥"),
        ("<rPr><strike/></rPr><t>old</t>", STRUCK_TEXT),
    ],
)
def test_docx_run_reads_as_displayed(run, expected):
    data = build_question_docx(f"<p><r><t>1. Which </t></r><r>{run}</r></p>")
    assert summarize_file(data) == [[f"Which {expected}", "one", "*two"]]
    assert read_questions(data).problems == []


@pytest.mark.parametrize(
    ("font", "expected"), [("Consolas", "```\nif x:\n    f()\n```"), ("Arial", "if x:\nf()")]
)
def test_docx_paragraph_indentation_is_kept_only_in_monospace_font(font, expected):
    run = f'<r><rPr><rFonts ascii="{font}"/></rPr><t>f()</t></r>'
    stem = build_paragraph("1. What runs?") + build_paragraph("if x:")
    data = build_question_docx(f'{stem}<p><pPr><ind left="720"/></pPr>{run}</p>')
    assert summarize_file(data)[0][0] == f"What runs?\n{expected}"


def test_struck_text_is_not_listed_as_unused():
    result = read_questions(b"Question,A,B,Answer\n<p>Which <s>old</s> port?</p>,21,22,B")
    assert STRUCK_TEXT in result.entries[0].content.stem
    assert result.unused == []
