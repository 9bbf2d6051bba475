"""Read a free-form text quiz."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice
from string import ascii_lowercase
from textwrap import dedent

from quizzes.core.question_types.choice import MAX_OPTIONS, Option
from quizzes.formats import words
from quizzes.formats.bodies import build_matching_body
from quizzes.formats.collector import NO_KEY_MESSAGE, Collector
from quizzes.formats.errors import InvalidQuestionError, UnsupportedTypeError
from quizzes.formats.images import FindFile, find_no_file
from quizzes.formats.keys import AnswerKey, KeyAmbiguity, implies_true_or_false, split_labels
from quizzes.formats.limits import MAX_QUESTIONS, check_question_count
from quizzes.formats.markup.plain import (
    BOLD,
    convert_plain_or_markdown,
    convert_script_tags,
    preserve_indentation,
)
from quizzes.formats.text.answers import read_answer
from quizzes.formats.text.blocks import Block, find_blocks
from quizzes.formats.text.boundaries import report_ambiguous_boundaries
from quizzes.formats.text.classify import IDENTIFIER, classify_lines
from quizzes.formats.text.explanations import get_explanation_lines, trim_page_boilerplate
from quizzes.formats.text.key_list import ListedKey, extract_key_sequence, match_keys, split_at_keys
from quizzes.formats.text.lines import Line, LineKind, strip_decoration
from quizzes.formats.text.marks import (
    ParsedOption,
    extract_bold_key,
    extract_stem_keys,
    mark_starred_options,
    read_options,
    strip_marks,
)
from quizzes.formats.text.matching import extract_matching_blocks
from quizzes.formats.text.passages import assign_passages
from quizzes.formats.text.refinement import (
    demote_code_comments,
    demote_section_numbers,
    refine_lines,
)

_FRONT_MATTER = re.compile(r"\s*+---\n[\w-]+:.*\n(?:(?:[\w-]++:|[ \t]|- ).*+\n|\n)*+---\n")
_QUESTION_FIELD = re.compile(r"""^question: *(["']?)(.*)\1 *$""", re.MULTILINE)
_MARKDOWN = re.compile(rf"\n(?:#{{1,6}} \w| *+```| *+[-*] \[[ xX]\])|{BOLD}|<details")
_IMAGE_TAG = re.compile(r"""^ *<img [^<>]*?src=["']([^"'\s()]+)["'][^<>]*>$""", re.MULTILINE)
_TRUE_OR_FALSE = re.compile(r"(?:true|false)\b", re.IGNORECASE)
_ONCE_PER_QUESTION = [
    re.compile(rf"\n{pattern}")
    for pattern in (r"[-* (]{0,4}[Bb][.)]", r"[-*# ]{0,6}(?i:answer)\W{0,2}:", r"#++ .*\?\n")
]
_KEY_SYNTAX = re.compile(
    rf"^\W*+\w\b(?!')|\b\w(?=[.):]| [-–(])|(?i:\boptions? \w\b)| {words.AND} (?:\w\b)?"
)
_LEADING_LABEL = re.compile(r"\W*+[A-Z](?:[^\w ']|$| (?![a-z]{3}))")
_TABLE_KEY = re.compile(rf"\b(?:{IDENTIFIER}|Q?\d+|[A-H]{{1,5}}|(?i:true|false)|[TF])\b")
_ANSWER_TITLE = re.compile(rf"(?:\w+ )?{words.ANSWER}\W*+", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]")
_TAG = re.compile(r"</?(?:details|summary|quiz|p|div|br)\b[^<>]*+>")
_SYNTAX_KINDS = {LineKind.OPEN, LineKind.CLOSE, LineKind.BREAK, LineKind.KEY_HEADING}
_ASKS_TRUE_OR_FALSE = re.compile(r"\btrue ?(?:/|or) ?false\b|\bT/F\b", re.IGNORECASE)
_ANSWER_LABEL = re.compile(r"\W*+(?:correct )?answers?\W*:", re.IGNORECASE)
_NO_QUESTION = "Here is an answer, but its question and options are missing."
_NON_STEM_KINDS = {
    LineKind.ANSWER,
    LineKind.FEEDBACK,
    LineKind.BREAK,
    LineKind.OPEN,
    LineKind.CLOSE,
    LineKind.METADATA,
    LineKind.KEY_HEADING,
}


def read_text(
    text: str,
    collector: Collector,
    *,
    is_markdown: bool | None = None,
    find_file: FindFile = find_no_file,
) -> None:
    """Read `text`, detecting whether it is Markdown if `is_markdown` is None."""
    if text.count("\n") > MAX_QUESTIONS:
        for pattern in _ONCE_PER_QUESTION:
            check_question_count(len(pattern.findall(f"\n{text}")))
    text = text.replace("\xa0", " ").replace("\u200b", "")
    source_lines = text.split("\n")
    unread_lines = dict(enumerate(source_lines, start=1))
    text, matching_blocks = extract_matching_blocks(_strip_front_matter(text))
    check_question_count(len(matching_blocks))
    all_lines = refine_lines(list(classify_lines(text, collector.report_problem)))
    comments = {line.raw for line in demote_code_comments(all_lines)}
    if is_markdown is None:
        if comments:
            text = "\n".join(line for line in text.split("\n") if line.rstrip() not in comments)
        is_markdown = bool(_MARKDOWN.search(f"\n{text}"))
    convert_text = _normalize_markdown if is_markdown else convert_plain_or_markdown

    def add_matching_questions(before_line: int) -> None:
        while matching_blocks and matching_blocks[0].lines.start < before_line:
            lines, stem, pairs = matching_blocks.pop(0)
            with collector.read_question_at(lines.start):
                body = build_matching_body([(convert_text(p.strip()), a.strip()) for p, a in pairs])
                collector.add_question(convert_text(stem), body, find_file=find_file)
                for number in lines:
                    unread_lines.pop(number, None)

    for lines, keys in split_at_keys(all_lines):
        demote_section_numbers(lines)
        blocks = find_blocks(lines)
        check_question_count(sum(bool(block.options) for block in blocks))
        extract_stem_keys(
            [block.head for block in blocks if block.options or block.start],
            has_other_keys=bool(keys) or any(line.kind is LineKind.ANSWER for line in lines),
        )
        questions = _filter_questions(blocks)
        for block in blocks:
            if not block.options and not block.start:
                _report_orphan_answers(block.tail, collector)
        keys = keys or extract_key_sequence(questions)
        assign_passages(blocks, collector.report_problem)
        report_ambiguous_boundaries(questions, collector.report_problem)
        trim_page_boilerplate(questions)
        mark_starred_options([[option[0] for option in block.options] for block in questions])
        if keys and not questions:
            collector.report_problem(
                "Here is a list of keys, but the questions are missing.", keys[0].line
            )
        for block, listed_keys in zip(questions, match_keys(questions, keys), strict=True):
            add_matching_questions(block.line)
            with collector.read_question_at(block.line):
                _read_question(block, listed_keys, convert_text, find_file, collector)
                for number, source in _iterate_sources(block, listed_keys, source_lines):
                    collector.declare_source(source, number)
                    unread_lines.pop(number, None)
    add_matching_questions(len(source_lines) + 1)
    for line in filter(_sets_category, all_lines):
        unread_lines.pop(line.number, None)
        collector.declare_category(line.text, line.number)
    for number, source in unread_lines.items():
        if _WORD.search(_TAG.sub("", source)):
            collector.report_unused(source, number)


def _sets_category(line: Line) -> bool:
    return line.marked and line.kind in {LineKind.HEADING, LineKind.METADATA}


def _iterate_sources(
    block: Block, listed_keys: list[ListedKey], source_lines: list[str]
) -> Iterator[tuple[int, str]]:
    """Yield the number of each line of a question, and its text without the markers."""
    for key in listed_keys:
        source = source_lines[key.line - 1]
        yield (
            key.line,
            _TABLE_KEY.sub("", source) if "|" in source else _strip_key_syntax(key.value),
        )
    yield from ((line.number, line.text) for line in block.passage)
    for line in block.lines + [line for key in listed_keys for line in key.explanation]:
        if line.kind is LineKind.ANSWER:
            yield line.number, _strip_key_syntax(line.text)
        elif line.kind in {LineKind.LETTER, LineKind.TASK, LineKind.BULLET, LineKind.ITEM}:
            yield line.number, strip_marks(line.text)
        elif line.kind in _SYNTAX_KINDS:
            source = strip_decoration(_TAG.sub("", source_lines[line.number - 1]))
            yield line.number, "" if _ANSWER_TITLE.fullmatch(source) else source
        else:
            yield line.number, "" if _sets_category(line) else line.text


def _strip_key_syntax(answer: str) -> str:
    is_key = split_labels(answer.strip("`*")) or words.parse_boolean(answer) is not None
    return "" if is_key else _KEY_SYNTAX.sub(" ", answer)


def _strip_front_matter(text: str) -> str:
    """Replace the front matter of `text` with its `question` field, preserving line numbers."""
    front_matter = _FRONT_MATTER.match(text)
    if not front_matter:
        return text
    field = _QUESTION_FIELD.search(front_matter[0])
    question = "Question: " + field[2].replace('\\"', '"') if field else ""
    return question + "\n" * front_matter[0].count("\n") + text[front_matter.end() :]


def _normalize_markdown(text: str) -> str:
    return preserve_indentation(convert_script_tags(_IMAGE_TAG.sub(r"![](\1)", text)).strip())


def _filter_questions(blocks: list[Block]) -> list[Block]:
    """Return the `blocks` that are questions, not numbered instructions or scoring guides."""
    choice_indexes = [index for index, block in enumerate(blocks) if block.options]
    question_range = range(choice_indexes[0], choice_indexes[-1]) if choice_indexes else range(0)
    return [
        block
        for index, block in enumerate(blocks)
        if block.options or (block.start and (index in question_range or _has_prompt(block)))
    ]


def _has_prompt(block: Block) -> bool:
    stem = " ".join(line.raw for line in block.head)
    return (
        "?" in stem
        or "q" in block.head[0].style
        or bool(_ASKS_TRUE_OR_FALSE.search(stem))
        or block.head[-1].kind is LineKind.ANSWER
        or any(
            line.kind in {LineKind.ANSWER, LineKind.FEEDBACK} or "___" in line.raw
            for line in block.tail
        )
    )


def _report_orphan_answers(lines: list[Line], collector: Collector) -> None:
    for line in lines:
        if line.kind is LineKind.ANSWER:
            collector.report_problem(_NO_QUESTION, line.number)


def _read_question(
    block: Block,
    listed_keys: list[ListedKey],
    convert_text: Callable[[str], str],
    find_file: FindFile,
    collector: Collector,
) -> None:
    answers = _extract_answers(block, collector) + [key.value for key in listed_keys]
    feedback = [line for line in block.head if line.kind is LineKind.FEEDBACK]
    stem = _join_lines(
        # Above the options, "Solution:" and "Reason:" are part of what is asked.
        replace(line, kind=LineKind.TEXT) if line.kind is LineKind.EXPLANATION else line
        for line in block.head
        if line.kind not in _NON_STEM_KINDS
    )
    if len(block.options) > MAX_OPTIONS:
        raise InvalidQuestionError(f"A question can have at most {MAX_OPTIONS} options.")
    if block.options:
        options = read_options(block.options)
        _report_missing_letter(options, collector)
    elif _ASKS_TRUE_OR_FALSE.search(stem) or any(
        _TRUE_OR_FALSE.match(answer) or implies_true_or_false(stem, answer) for answer in answers
    ):
        options = [ParsedOption("", text, "", False) for text in ("True", "False")]
    else:
        raise UnsupportedTypeError("no options were found")

    is_task_list = any(option[0].kind is LineKind.TASK for option in block.options)
    if is_task_list and any(line.kind is LineKind.TASK and line.marked for line in block.tail):
        collector.report_problem(
            "A ticked option stands apart from the rest and was left out. Check the key."
        )

    key, remarks, no_key_reason = _resolve_answer_key(options, answers, stem)
    explanations = [
        _join_lines(feedback),
        *remarks,
        _join_lines(get_explanation_lines(block.tail)),
        *(_join_lines(key.explanation) for key in listed_keys),
    ]
    collector.add_question(
        f"{convert_text(_join_lines(block.passage))}\n\n{convert_text(stem)}"
        if block.passage
        else convert_text(stem),
        [
            Option(convert_text(option.text), index in key, convert_text(option.rationale))
            for index, option in enumerate(options)
        ],
        convert_text("\n\n".join(filter(None, explanations))),
        identifier=block.get_metadata("id")
        or (block.start.label if block.start and block.start.style.endswith("-") else ""),
        objective=block.category,
        tags=[tag for text in block.get_metadata("tags").split(",") if (tag := text.strip())],
        find_file=find_file,
        no_key_reason=no_key_reason,
    )


def _report_missing_letter(options: list[ParsedOption], collector: Collector) -> None:
    """Report a gap in the letters of `options`, since another option may contain that one."""
    last_label = options[-1].label
    if last_label.isalpha() and last_label > (letters := ascii_lowercase[: len(options)])[-1]:
        missing_letter = min(set(letters) - {option.label for option in options}, default="")
        if missing_letter > "a" or (missing_letter and options[0].label == "b"):
            collector.report_problem(
                f"Option {missing_letter.upper()} is missing, or is part of another text. Check it."
            )


def _extract_answers(block: Block, collector: Collector) -> list[str]:
    """Return the answers of `block`, and report those that belong to a missing question."""
    answers = [line.text for line in block.head if line.kind is LineKind.ANSWER]
    has_later_prompt = False
    for index, line in enumerate(block.tail):
        if line.kind is LineKind.OPEN:
            has_later_prompt = False
        elif line.kind is LineKind.TEXT and strip_decoration(line.text).endswith("?"):
            has_later_prompt = True
        elif line.kind is LineKind.ANSWER:
            is_labeled = _ANSWER_LABEL.match(line.raw)
            if is_labeled and (has_later_prompt or (answers and not block.start)):
                collector.report_problem(_NO_QUESTION, line.number)
                block.tail = block.tail[:index]
            elif not has_later_prompt and (is_labeled or not answers):
                answers.append(line.text)
    return answers


def _resolve_answer_key(
    options: list[ParsedOption], answers: list[str], stem: str
) -> tuple[AnswerKey, list[str], str]:
    """Return the key on which markers and `answers` agree, remarks, and the reason if none."""
    parsed_answers = [read_answer(answer[:5000], options, stem) for answer in answers]
    marked = frozenset(index for index, option in enumerate(options) if option.marked)
    keys = {key for key in (marked, *(key for key, _ in parsed_answers)) if key}
    remarks = [remark for _, remark in parsed_answers]
    if len(keys) > 1:
        return frozenset(), remarks, "The key is given twice, and the two disagree."
    for answer, (key, _) in zip(answers, parsed_answers, strict=True):
        # Beside another key, prose may be an explanation, but a label must agree.
        if not key and (not keys or _LEADING_LABEL.match(answer)):
            return frozenset(), remarks, KeyAmbiguity.UNMATCHED.value.format(answer[:80])
    return extract_bold_key(options, keys.pop() if keys else frozenset()), remarks, NO_KEY_MESSAGE


def _join_lines(lines: Iterable[Line]) -> str:
    """Join `lines` without their labels or common indentation."""
    labeled_kinds = {LineKind.START, LineKind.EXPLANATION, LineKind.FEEDBACK, LineKind.HEADING}
    lines = list(lines)
    if len(lines) < 2:
        return "".join(
            line.text if line.kind in labeled_kinds else line.raw for line in lines
        ).strip()
    lines = [
        line
        for is_blank, run in groupby(lines, key=lambda line: line.kind is LineKind.BLANK)
        for line in islice(run, 1 if is_blank else None)
    ]
    bodies = dedent("\n".join("" if line.kind in labeled_kinds else line.raw for line in lines))
    parts = zip(lines, bodies.split("\n"), strict=False)
    text = "\n".join(line.text if line.kind in labeled_kinds else body for line, body in parts)
    return text.strip()
