"""Tell a question's `ID:`, `Topic:` and `Key:` fields from the same lines in terminal output."""

import re
from itertools import takewhile

from quizzes.formats.text.lines import Line, LineKind

_SHELL_PROMPT = re.compile(r"(?:[\w.@:~/\[\]-]*+\$|[\w.-]++@\S*#|(?:PS )?[A-Z]:\\\S*>) ?[a-z./]")
_SENTENCE_ENDS = tuple(".?!:。？：")
_OPTION_KINDS = {LineKind.LETTER, LineKind.TASK, LineKind.BULLET}
_STEM_KINDS = {LineKind.TEXT, LineKind.BLANK, LineKind.CODE, LineKind.METADATA}
_MAX_STEM_LINES = 60


def demote_output_fields(lines: list[Line]) -> None:
    """Reclassify as text each field that follows a shell command, or is in the middle of a stem."""
    for index in [index for index, line in enumerate(lines) if _is_output_candidate(line)]:
        if index and lines[index - 1].number == lines[index].number:
            continue  # The line has several fields, or is a question's header.
        if _is_output(lines, index):
            line = lines[index]
            line.kind, line.label, line.text = LineKind.TEXT, "", line.raw.strip()


def _is_output_candidate(line: Line) -> bool:
    if line.kind is LineKind.ANSWER:
        return line.raw.lstrip()[:4].lower() == "key:"
    return line.kind is LineKind.METADATA and bool(line.label)


def _collect_stem_lines(lines: list[Line], index: int, step: int) -> list[Line]:
    """Return the lines next to `index`, nearest first, through the first that no stem contains."""
    neighbors = []
    for at in range(index + step, index + step * _MAX_STEM_LINES, step):
        if not 0 <= at < len(lines):
            break
        neighbors.append(lines[at])
        if lines[at].kind not in _STEM_KINDS:
            break
    return neighbors


def _is_output(lines: list[Line], index: int) -> bool:
    above = _collect_stem_lines(lines, index, -1)
    texts = [line for line in above if line.kind in {LineKind.TEXT, LineKind.START} and line.text]
    if not texts:
        return False
    paragraph = takewhile(lambda line: line.kind is not LineKind.BLANK, above)
    follows_command = any(_SHELL_PROMPT.match(line.text) for line in paragraph)
    below = _collect_stem_lines(lines, index, 1)
    precedes_options = bool(below) and below[-1].kind in _OPTION_KINDS
    if lines[index].kind is LineKind.ANSWER:
        return follows_command and precedes_options and above[-1].kind not in _OPTION_KINDS
    if follows_command or not precedes_options:
        return follows_command
    # Without a number, the text above may be the previous explanation, unless it introduces this.
    ends = _SENTENCE_ENDS if above[-1].kind is LineKind.START else (":", "：")
    if not any(line.text.rstrip("*").endswith(ends) for line in texts):
        return False  # It is a title.
    follows_output = texts[0] is above[0] and not texts[0].text.rstrip("*)").endswith(
        _SENTENCE_ENDS
    )
    return (follows_output and ":" in texts[0].text) or any(
        line.kind is LineKind.TEXT for line in below
    )
