"""Parse the list or table of answer keys that follows the questions."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from quizzes.formats import words
from quizzes.formats.keys import split_labels
from quizzes.formats.text.blocks import Block
from quizzes.formats.text.classify import IDENTIFIER
from quizzes.formats.text.lines import Line, LineKind, strip_decoration

_LETTERS = r"\(?[A-Ha-h]\)?(?: ?(?:,|&|/|and) ?[A-Ha-h]\b)*+|[A-H]{2,5}|(?i:true|false)|[TF]"
_PAIR = re.compile(
    rf"(?:Q(?:uestion)? ?)?(\d{{1,6}})[\s.):=–—-]{{0,5}}({_LETTERS})(?!\w)[\s,;.|·•/]*+"
)
_NUMBER = re.compile(r"(?:Q(?:uestion)? ?)?(\d{1,6})[.):]?", re.IGNORECASE)
_NUMBERED = re.compile(rf"{_NUMBER.pattern}(?![\d%]|[-–]\d)[\s:–—-]*+(.*)", re.IGNORECASE)
_IDENTIFIED = re.compile(rf"({IDENTIFIER})[\s.:–—-]*+(.*)")
_ANSWER_LABEL = re.compile(rf"(?:{words.CORRECT_ANSWER}|{words.ANSWER})\s*[:：]\s*", re.IGNORECASE)
_STARTS_WITH_KEY = re.compile(rf"(?:{_LETTERS})(?! \w)\b")
_OPTION_KINDS = {LineKind.LETTER, LineKind.TASK}
_OTHER_LIST_KINDS = {LineKind.BULLET, LineKind.ITEM}


@dataclass(slots=True)
class ListedKey:
    line: int
    number: str
    value: str
    explanation: list[Line] = field(default_factory=list)
    section: str = ""  # The heading above it in the list.


def split_at_keys(lines: list[Line]) -> Iterator[tuple[list[Line], list[ListedKey]]]:
    """Yield each section of `lines` with the answer keys listed after it."""
    last_option = max(
        (
            index
            for index, line in enumerate(lines)
            if line.kind in {*_OPTION_KINDS, LineKind.ANSWER}
        ),
        default=0,
    )
    identifiers = {line.label for line in lines if line.kind is LineKind.START}
    start = index = 0
    while index < len(lines):
        line = lines[index]
        if line.kind is LineKind.KEY_HEADING or (index > last_option and _parse_key_pairs(line)):
            end = _find_list_end(lines, index)
            if index > start and (keys := _read_keys(lines[index:end], identifiers)):
                yield lines[start:index], keys
                start = end
            index = end
        else:
            index += 1
    yield lines[start:], []


def match_keys(questions: list[Block], keys: list[ListedKey]) -> list[list[ListedKey]]:
    """Pair `questions` and `keys` by number. A repeated number must occur equally often in both."""
    numbers = [block.start.label if block.start else "" for block in questions]
    if not any(numbers) and len(keys) == len(questions):
        numbers = [str(position) for position in range(1, len(questions) + 1)]
    keys_by_number, indexes_by_number = defaultdict(list), defaultdict(list)
    for key in keys:
        keys_by_number[key.number].append(key)
    for index, number in enumerate(numbers):
        indexes_by_number[number].append(index)
    matched: list[list[ListedKey]] = [[] for _ in questions]
    for number, indexes in indexes_by_number.items():
        if len(indexes) == 1:
            matched[indexes[0]] = keys_by_number[number]
        elif len(indexes) == len(keys_by_number[number]):
            keys_by_section = {key.section: key for key in keys_by_number[number]}
            sections = [questions[index].category for index in indexes]
            has_same_sections = sorted(sections) == sorted(keys_by_section)
            for index, section, key in zip(indexes, sections, keys_by_number[number], strict=True):
                matched[index] = [keys_by_section[section] if has_same_sections else key]
    return matched


def extract_key_sequence(questions: list[Block]) -> list[ListedKey]:
    """Remove a final `Answers: B, C, A` line and return one key for each of `questions`."""
    lines = [line for block in questions for line in (*block.head, *block.tail)]
    answers = [line for line in lines if line.kind is LineKind.ANSWER]
    is_marked = any(option[0].marked for block in questions for option in block.options)
    if len(answers) != 1 or is_marked or len(questions) < 2 or answers[0] not in questions[-1].tail:
        return []
    [answer] = answers
    letters = split_labels(answer.text)
    if len(letters) != len(questions) or not re.search("answers|key", answer.raw, re.IGNORECASE):
        return []
    if len(questions) == 2:  # Two letters may as well be the key of the second question alone.
        answer.kind = LineKind.BREAK
        return []
    answer.clear()
    return [
        ListedKey(answer.number, block.start.label if block.start else str(position), letter)
        for position, (block, letter) in enumerate(zip(questions, letters, strict=True), start=1)
    ]


def _find_list_end(lines: list[Line], heading_index: int) -> int:
    """Return the index at which the key list ends: the first number with options and no key."""
    question_index, has_key, has_prompt = None, False, False
    for index in range(heading_index + 1, len(lines)):
        line = lines[index]
        if line.kind is LineKind.START:
            question_index, has_prompt = index, False
            has_key = bool(_STARTS_WITH_KEY.match(strip_decoration(line.text)))
        elif line.kind is LineKind.ANSWER:
            has_key = True
        elif not has_key and (
            line.kind in _OPTION_KINDS or (has_prompt and line.kind in _OTHER_LIST_KINDS)
        ):
            is_list = any(below.kind is line.kind for below in lines[index + 1 : index + 3])
            if is_list:
                return question_index or index
        has_prompt |= line.text.endswith(("?", ":"))
    return len(lines)


def _read_keys(lines: list[Line], identifiers: Container[str]) -> list[ListedKey]:
    keys: list[ListedKey] = []
    in_explanation = awaiting_answer = False
    section = ""
    for line in lines:
        key_count = len(keys)
        is_numbered = line.kind in {LineKind.START, LineKind.ITEM, LineKind.BULLET}
        identified = _IDENTIFIED.match(text := strip_decoration(line.raw))
        if pairs := _parse_key_pairs(line):
            keys += pairs
            in_explanation, awaiting_answer = len(pairs) == 1 and "|" not in line.raw, False
        elif numbered := (is_numbered and _NUMBERED.match(text)) or (
            identified and identified[1] in identifiers and identified
        ):
            value = _ANSWER_LABEL.sub("", numbered[2], count=1)
            keys.append(ListedKey(line.number, numbered[1].lstrip("0") or "0", value))
            in_explanation = awaiting_answer = True
        elif awaiting_answer and (
            line.kind is LineKind.ANSWER or (line.text and not keys[-1].value)
        ):
            keys[-1].line = line.number
            keys[-1].value = (
                line.text if line.kind is LineKind.ANSWER else strip_decoration(line.raw)
            )
            awaiting_answer = False
        elif line.kind in {LineKind.HEADING, LineKind.KEY_HEADING, LineKind.BREAK, LineKind.CLOSE}:
            in_explanation = awaiting_answer = False
            section = text if line.kind is LineKind.HEADING else section
        elif in_explanation:
            keys[-1].explanation.append(line)
        for key in keys[key_count:]:
            key.section = section
    return keys


def _parse_key_pairs(line: Line) -> list[ListedKey]:
    """Parse a `line` that contains only keys: `1. B  2. C`, or a table row."""
    if line.kind is LineKind.CODE and line.raw.lstrip().startswith("`"):
        return []
    text = strip_decoration(line.raw)
    if text.startswith("|"):
        return _parse_table_row(
            line.number, [strip_decoration(cell) for cell in text.strip("|").split("|")]
        )
    if line.kind is LineKind.KEY_HEADING:
        text = text.partition(":")[2].strip()
    if not _PAIR.match(text) or _PAIR.sub("", text):
        return []
    return [
        ListedKey(line.number, str(int(number)), value) for number, value in _PAIR.findall(text)
    ]


def _parse_table_row(line: int, cells: list[str]) -> list[ListedKey]:
    keys: list[ListedKey] = []
    index = 0
    while index < len(cells):
        number = _NUMBER.fullmatch(cells[index]) or re.fullmatch(f"({IDENTIFIER})", cells[index])
        value = "".join(cells[index + 1 : index + 2])
        if number and re.match(rf"(?:{_LETTERS})(?!\w)", value):
            keys.append(ListedKey(line, number[1].lstrip("0") or "0", value))
            index += 1
        elif keys and " " in cells[index]:
            keys[-1].explanation.append(Line(line, cells[index], LineKind.TEXT, cells[index]))
        index += 1
    return keys
