"""Reclassify lines using their neighbors."""

import re
from collections import Counter
from itertools import groupby, pairwise, zip_longest
from string import ascii_lowercase

from quizzes.formats import words
from quizzes.formats.keys import split_labels
from quizzes.formats.text.answer_lines import merge_answer_lines
from quizzes.formats.text.blocks import SECTION_TITLE
from quizzes.formats.text.classify import IDENTIFIER
from quizzes.formats.text.inline_options import split_inline_options
from quizzes.formats.text.lines import Line, LineKind, strip_decoration
from quizzes.formats.text.metadata import demote_output_fields

_BARE_LETTER = re.compile(r"([A-Z])[ \t]+(\S.*)")
_TIGHT_NUMBER = re.compile(r"(\d{1,6})\.(\S.*)")
_SUBSECTION_NUMBER = re.compile(r"\d\d?\.? [A-Z]")
_QUESTION_WORD = re.compile(words.QUESTION, re.IGNORECASE)
_MARKER_PUNCTUATION = re.compile(r"(\W*+)\w(\W?)")
_LEADING_IDENTIFIER = re.compile(rf"[*|\s]*+({IDENTIFIER})(?:\*\*)?[.:)]?(?:\*\*)?\s++")
_LIST_KINDS = {LineKind.LETTER, LineKind.TASK, LineKind.BULLET}
_STEM_END_KINDS = {LineKind.LETTER, LineKind.TASK, LineKind.ANSWER, LineKind.BREAK}


def refine_lines(lines: list[Line]) -> list[Line]:
    lines = split_inline_options(lines)
    _mark_tight_numbers(lines)
    _mark_identified_stems(lines)
    _demote_stem_labels(lines)
    _join_lone_letters(lines)
    _mark_bare_letters(lines)
    merge_answer_lines(lines)
    _mark_repeated_letters(lines)
    _demote_nested_letters(lines)
    _mark_unbulleted_options(lines)
    _mark_numbered_lists(lines)
    _mark_matching_questions(lines)
    _mark_graded_feedback(lines)
    demote_output_fields(lines)
    return lines


def demote_section_numbers(lines: list[Line]) -> None:
    """Reclassify section and step numbers, whose style rarely precedes options or answers."""
    question_counts: Counter[str] = Counter()
    style = None
    for line in lines:
        if line.kind is LineKind.START:
            style = line.style
        elif style == "" and line.kind is LineKind.HEADING and line.text.endswith("?"):
            style = "heading"  # The options belong to the heading, not to the number above it.
        elif style is not None and line.kind in {LineKind.LETTER, LineKind.TASK, LineKind.ANSWER}:
            question_counts[style] += 1
            style = None
    for line in lines:
        if line.kind is not LineKind.START or not question_counts or line.style.strip("#*-"):
            continue
        if question_counts[line.style] <= (0 if line.style else question_counts.total() / 4):
            is_heading = line.style.startswith("#")
            line.kind = LineKind.HEADING if is_heading else LineKind.TEXT
            line.text = line.raw.strip().lstrip("# ")


def demote_code_comments(lines: list[Line]) -> list[Line]:
    """Reclassify and return the `# comment` lines of unfenced code in a stem.

    Unlike a heading, a comment has no blank line between it and the code.
    """
    comments, candidates = [], list[Line]()
    is_in_stem = False
    for index, line in enumerate(lines):
        if line.kind is LineKind.START:
            is_in_stem, candidates = True, []
        elif not is_in_stem:
            # An unnumbered stem is recognizable only from its prompt.
            if line.kind is LineKind.TEXT and line.text.endswith("?"):
                is_in_stem, candidates = True, []
        elif line.kind is LineKind.HEADING:
            is_in_stem = (
                line.raw.lstrip().startswith("# ")
                and not (line.text.endswith("?") or SECTION_TITLE.match(line.text))
                and any(other.kind is LineKind.TEXT for other in lines[index - 1 : index + 2])
            )
            candidates.append(line)
        elif line.kind in _STEM_END_KINDS:
            comments += candidates if line.kind in _LIST_KINDS else []
            is_in_stem = False
    for line in comments:
        line.kind, line.text = LineKind.TEXT, line.raw.strip()
    return comments


def _mark_identified_stems(lines: list[Line]) -> None:
    """Mark `NET-01. Stem` above option A as a question if a key list repeats its identifier."""
    nonblank_lines = [line for line in lines if line.kind is not LineKind.BLANK]
    matches = [
        (line, below, match)
        for line, below in zip_longest(nonblank_lines, nonblank_lines[1:])
        if line.kind is LineKind.TEXT and (match := _LEADING_IDENTIFIER.match(line.text))
    ]
    stems = [(line, match) for line, below, match in matches if below and below.label == "a"]
    listed = {match[1] for _, below, match in matches if not below or below.label != "a"}
    if len({match[1] for _, match in stems} & listed) < max(len(stems), 2):
        return
    for line, match in stems:
        line.kind, line.label, line.style = LineKind.START, match[1], "**-"
        line.text = line.text[match.end() :]
        if match[0].count("**") == 1:
            line.text = line.text.replace("**", "", 1)


def _demote_nested_letters(lines: list[Line]) -> None:
    """Reclassify as text a line such as `b: 1`, indented below an option of another style."""
    option = None
    for line in lines:
        if line.kind is not LineKind.LETTER:
            option = option if line.kind is LineKind.TEXT else None
        elif option and line.raw.startswith((" ", "\t")) and _is_nested(line, option):
            line.kind, line.label, line.text = LineKind.TEXT, "", line.raw.strip()
        else:
            option = line


def _is_nested(line: Line, option: Line) -> bool:
    inner, outer = (_MARKER_PUNCTUATION.match(other.raw.expandtabs(4)) for other in (line, option))
    return bool(inner and outer and len(inner[1]) > len(outer[1]) + 1 and inner[2] != outer[2])


def _mark_tight_numbers(lines: list[Line]) -> None:
    """Mark `2.2020 was…` as question 2 if question 1 or 3 has no space after its number either."""
    numbered = [(line, match) for line in lines if (match := _TIGHT_NUMBER.fullmatch(line.raw))]
    numbers = {int(match[1]) for line, match in numbered if line.kind is LineKind.START}
    for line, match in numbered:
        number = int(match[1])
        if (
            line.kind is LineKind.TEXT
            and number not in numbers
            and {number - 1, number + 1} & numbers
        ):
            line.kind, line.label, line.text = LineKind.START, str(number), match[2]
            numbers.add(number)
    if any(line.kind is LineKind.TEXT for line, _ in numbered):
        _mark_sequential_stems(lines)


def _mark_sequential_stems(lines: list[Line]) -> None:
    """Mark `1.5G uses…` above option A as question 1 if that fills a gap in the numbering."""
    nonblank_lines = [line for line in lines if line.kind is not LineKind.BLANK]
    stems = [
        (line, match)
        for line, below in pairwise(nonblank_lines)
        if below.label == "a" and line.kind is LineKind.TEXT
        if (match := _TIGHT_NUMBER.fullmatch(line.raw)) and not _SUBSECTION_NUMBER.match(match[2])
    ]
    labels = [line.label for line in lines if line.kind is LineKind.START]
    labels += [match[1] for _, match in stems]
    if len(labels) > 1 and set(labels) == set(map(str, range(1, len(labels) + 1))):
        for line, match in stems:
            line.kind, line.label, line.text = LineKind.START, match[1], match[2]


def _demote_stem_labels(lines: list[Line]) -> None:
    """Reclassify `Question:` as stem text if it is in the stem of a numbered question."""
    is_in_stem = False
    for line in lines:
        if line.kind is LineKind.START and is_in_stem and line.style == "q" and not line.label:
            line.kind, line.raw = LineKind.TEXT if line.text else LineKind.BLANK, line.text
            is_in_stem = False
        elif line.kind is LineKind.START:
            is_in_stem = bool(line.label) and ("q" in line.style or not line.text)
        elif is_in_stem and line.kind is LineKind.HEADING and _QUESTION_WORD.fullmatch(line.text):
            line.clear()
        elif line.kind in _STEM_END_KINDS:
            is_in_stem = False


def _mark_repeated_letters(lines: list[Line]) -> None:
    """Mark as the answer a line below the options that repeats an option or restyles a letter."""
    nonblank_lines = [line for line in lines if line.kind is not LineKind.BLANK]
    runs = [list(run) for _, run in groupby(nonblank_lines, key=lambda line: line.kind)]
    for (*options, last), below in zip_longest(runs, runs[1:]):
        if last.kind is not LineKind.LETTER or len(options) < 2:
            continue
        has_key = any(line.marked for line in options) or (
            below and below[0].kind is LineKind.ANSWER
        )
        if has_key or [line.label for line in options].count(last.label) != 1:
            continue
        styles = [_MARKER_PUNCTUATION.match(line.raw) for line in (*options, last)]
        *option_styles, last_style = (style and style.groups() for style in styles)
        repeated = next(line for line in options if line.label == last.label)
        if last_style not in option_styles or last.text.startswith(f"{repeated.text} - "):
            last.kind, last.text = LineKind.ANSWER, strip_decoration(last.raw)


def _join_lone_letters(lines: list[Line]) -> None:
    """Join `A`, `red`, `B`, `green` lines, as pasted from a page with separate label elements."""
    nonblank_lines = [line for line in lines if line.kind is not LineKind.BLANK]
    for first in range(len(nonblank_lines)):
        pairs: list[list[Line]] = []
        label_indexes = range(first, len(nonblank_lines) - 1, 2)
        for index, letter in zip(label_indexes, "ABCDEFGH", strict=False):
            pair = nonblank_lines[index : index + 2]
            if pair[0].text != letter or any(line.kind is not LineKind.TEXT for line in pair):
                break
            pairs.append(pair)
        for label, option in pairs if len(pairs) > 1 else []:
            option.kind, option.label = LineKind.LETTER, label.text.lower()
            label.clear()


def _mark_bare_letters(lines: list[Line]) -> None:
    """Mark `A text` as an option if `B text` follows it, or if it continues a lettered list."""
    for index, (above, line) in enumerate(pairwise(lines)):
        option = _BARE_LETTER.fullmatch(line.text) if line.kind is LineKind.TEXT else None
        if not option:
            continue
        if option[1] == "B" and above.kind is LineKind.TEXT and re.match(r"A\s", above.text):
            above.kind, above.label, above.text = LineKind.LETTER, "a", above.text[2:].strip()
            above.style = "bare"
        label = option[1].lower()
        if above.kind is not LineKind.LETTER or ord(label) != ord(above.label) + 1:
            continue
        if above.style == "bare" or any(
            below.kind is LineKind.ANSWER or below.label == chr(ord(label) + 1)
            for below in lines[index + 2 : index + 3]
        ):
            line.kind, line.label, line.text = LineKind.LETTER, label, option[2]
            line.style = above.style


def _mark_unbulleted_options(lines: list[Line]) -> None:
    """Mark the plain lines between a stem and its answer as options: pasting can drop markers.

    It can drop the answer too, if that was a color. Then the explanation ends the options.
    """
    candidates: list[Line] = []
    has_options = False
    for line in lines:
        if line.kind in {LineKind.TEXT, LineKind.START}:
            if line.kind is LineKind.START:
                candidates, has_options = [], False
            candidates.append(line)
        elif line.kind is not LineKind.BLANK:
            if line.kind in {LineKind.ANSWER, LineKind.EXPLANATION} and not has_options:
                for option in _find_unbulleted_options(candidates, line):
                    option.kind = LineKind.BULLET
            has_options = line.kind in _LIST_KINDS or (
                has_options and line.kind is not LineKind.ANSWER
            )
            candidates = []


def _find_unbulleted_options(lines: list[Line], answer: Line) -> list[Line]:
    """Return the `lines` after the last prompt or paragraph break, if `answer` can select one."""
    prompts = [at + 1 for at, line in enumerate(lines) if line.text.endswith(("?", ":", "？"))]
    breaks = [at for at in range(1, len(lines)) if lines[at].number > lines[at - 1].number + 1]
    # Options that are paragraphs of their own begin after the prompt.
    start = max(
        prompts[-1:] + [at for at in breaks[-1:] if at < len(lines) - 1], default=len(lines)
    )
    options = lines[start:]
    if any(option.text.startswith("|") and option.text.count("|") > 2 for option in options):
        return []  # The rows of a table.
    if answer.kind is LineKind.EXPLANATION:
        is_numbered = len(options) > 1 and lines[0].kind is LineKind.START
        return options if is_numbered and any("?" in line.text for line in lines[:start]) else []
    letters = split_labels(answer.text)
    is_selected = any(option.text == answer.text for option in options) or (
        letters and set(letters) <= set(ascii_lowercase[: min(len(options), 8)])
    )
    return options if is_selected and len(options) > 1 else []


def _mark_graded_feedback(lines: list[Line]) -> None:
    """Mark text2qti's `+ if right` and `- if wrong` lines above the options as feedback."""
    for above, last, option in zip(lines, lines[1:], lines[2:], strict=False):
        if last.kind is LineKind.BULLET and option.kind in {LineKind.LETTER, LineKind.TASK}:
            bullets = [above, last] if above.kind is LineKind.BULLET else [last]
            styles = "".join(line.style for line in bullets)
            if styles in {"+", "+-"} or above.kind is LineKind.FEEDBACK:
                for line in bullets:
                    line.kind = LineKind.FEEDBACK


def _mark_matching_questions(lines: list[Line]) -> None:
    """Mark unnumbered matching questions, which would otherwise be read as an explanation."""
    nonblank_lines = [line for line in lines if line.kind is not LineKind.BLANK]
    for above, line, below in zip(
        nonblank_lines, nonblank_lines[1:], nonblank_lines[2:], strict=False
    ):
        is_between_lists = (
            above.kind in {LineKind.LETTER, LineKind.TASK, LineKind.ANSWER}
            and below.kind is LineKind.ITEM
        )
        if (
            is_between_lists
            and line.kind is LineKind.TEXT
            and re.match(r"Match(?:ing)?\b", line.text)
        ):
            line.kind, line.style = LineKind.START, "q"


def _mark_numbered_lists(lines: list[Line]) -> None:
    """Mark adjacent lines numbered consecutively from 1 as list items rather than questions."""

    def is_bare_number(line: Line, label: int) -> bool:
        return line.kind is LineKind.START and not line.style and line.label == str(label)

    for first in range(len(lines)):
        end = first
        while end < len(lines) and is_bare_number(lines[end], end - first + 1):
            end += 1
        if first < end < len(lines) and is_bare_number(lines[end], 1):
            end -= 1  # The last is the next question, with a list of its own.
        if end - first >= 2:
            for line in lines[first:end]:
                line.kind = LineKind.ITEM
