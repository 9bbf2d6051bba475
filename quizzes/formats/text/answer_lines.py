"""Merge each multiline answer into one line, so that the whole answer key is read."""

import re
from itertools import pairwise, takewhile

from quizzes.core.question_types.choice import MAX_OPTIONS
from quizzes.formats import words
from quizzes.formats.text.lines import Line, LineKind, strip_decoration

_BARE_KEY = re.compile(r"(?i:true|false)\b|\(?[A-Ha-h](?:[):]|, ?[A-H]\b|\.(?!\w)| [-–—&]| and |$)")
_KEY_IN_HEADING = re.compile(r"[^:：]{1,30}[:：] ?([A-H])")
_FURTHER_LABELS = re.compile(rf"(?:(?:[,&] ?|,? ?{words.AND} )[A-H]\b ?)++\.?")
_LIST_KINDS = {LineKind.LETTER, LineKind.BULLET}


def merge_answer_lines(lines: list[Line]) -> None:
    _replace_quotes_with_labels(lines)
    _fill_empty_answers([line for line in lines if line.kind is not LineKind.BLANK])
    _merge_continuations([line for line in lines if line.kind is not LineKind.BLANK])


def _replace_quotes_with_labels(lines: list[Line]) -> None:
    """Resolve `^ C` above the options as quoted option text, even if it resembles a letter."""
    for index, line in enumerate(lines):
        if line.kind is LineKind.ANSWER and line.raw.startswith("^"):
            next_lines = lines[index + 1 : index + 1 + MAX_OPTIONS]
            options = takewhile(lambda option: option.kind is LineKind.LETTER, next_lines)
            if len(quoted := [option for option in options if option.text == line.text]) == 1:
                line.text = quoted[0].label


def _fill_empty_answers(lines: list[Line]) -> None:
    """Move the key below an empty `Answer:` or in a details block into an `ANSWER` line."""
    for index, line in enumerate(lines):
        following = lines[index + 1 : index + 1 + MAX_OPTIONS]
        if line.kind is LineKind.OPEN:
            _mark_hidden_key(following)
        elif _expects_key_below(line, following):
            if next_lines := _get_leading_items(following):
                line.kind = LineKind.ANSWER
                line.text = "\n".join(strip_decoration(part.raw) for part in next_lines)
                for part in next_lines:
                    part.clear()
            elif line.kind is LineKind.ANSWER:
                line.kind = LineKind.OPEN


def _expects_key_below(line: Line, following: list[Line]) -> bool:
    if line.kind is not LineKind.KEY_HEADING:
        return line.kind is LineKind.ANSWER and not line.text
    # "Answers:" may instead introduce the options, which start at A.
    starts_after_a = any(
        other.kind is LineKind.LETTER and other.label != "a" for other in following[:1]
    )
    return line.text.lower().startswith(("correct", "answers") if starts_after_a else "correct")


def _mark_hidden_key(hidden_lines: list[Line]) -> None:
    if not hidden_lines or [line.label for line in hidden_lines[:2]] == ["a", "b"]:
        return  # The block discusses each option in turn.
    first, text = hidden_lines[0], strip_decoration(hidden_lines[0].raw)
    if first.kind is LineKind.HEADING and (key := _KEY_IN_HEADING.fullmatch(text)):
        first.kind, first.text = LineKind.ANSWER, key[1]  # "Answer", in whatever language.
    elif len(_get_leading_items(hidden_lines)) == 1 and _BARE_KEY.match(text):
        first.kind, first.text = LineKind.ANSWER, text


def _get_leading_items(lines: list[Line]) -> list[Line]:
    if not lines or lines[0].kind not in _LIST_KINDS:
        return [line for line in lines[:1] if line.kind is LineKind.TEXT]
    items = lines[:1]
    for previous, line in pairwise(lines):
        if line.kind is not previous.kind or line.number > previous.number + 1:
            break
        items.append(line)
    return items


def _merge_continuations(lines: list[Line]) -> None:
    """Append to each answer the following `lines` that only reference another option."""
    options: dict[str, str] = {}  # Indexed by letter, or by text if unlettered.
    for index, line in enumerate(lines):
        if line.kind in _LIST_KINDS:
            options[line.label or strip_decoration(line.text)] = strip_decoration(line.text)
        elif line.kind is LineKind.ANSWER:
            end, texts = index + 1, set(options.values())
            while end < len(lines) and _references_option(lines[end], line, options, texts):
                end += 1
            # A later letter indicates an explanation that uses the options as headings.
            if not any(
                other.kind is LineKind.LETTER and other.label != "a"
                for other in lines[end + 1 : end + 2]
            ):
                for part in lines[index + 1 : end]:
                    text = strip_decoration(part.raw)
                    line.text += f" {text}" if _FURTHER_LABELS.fullmatch(text) else f"\n{text}"
                    part.clear()
            options = {}


def _references_option(line: Line, answer: Line, options: dict[str, str], texts: set[str]) -> bool:
    text = strip_decoration(line.text)
    if line.kind is LineKind.LETTER:
        is_later = answer.text[1:3] in {") ", ". "} and line.label > answer.text[0].lower()
        return is_later and options.get(line.label) == text
    if line.kind not in {LineKind.TEXT, LineKind.BULLET}:
        return False
    if len(text) == 1:
        return text.lower() in options
    return {text, answer.text} <= texts or bool(_FURTHER_LABELS.fullmatch(text))
