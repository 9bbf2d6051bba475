"""Give each option its own line, where several share one with each other or with the stem."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, zip_longest
from string import ascii_lowercase

from quizzes.formats.text.lines import Line, LineKind

_STEM_AND_FIRST_OPTION = re.compile(r"(.*[?:.])[\s-]*+(?<=\s)\(?[Aa][.)] ")
# After a space or a character of a script that is written without spaces.
_INLINE_LETTER = re.compile(r"(?<![!-~])[(（]?([A-Ha-h])(?:[.)](?: |(?=[^ -~]))|[、．）] ?)")
_INLINE_LETTER_END = re.compile(r"[.)、．）](?<=[A-Ha-h].)")


def split_inline_options(lines: list[Line]) -> list[Line]:
    lines = [part for line in lines for part in _split_stem_from_options(line)]
    return list(_split_shared_option_lines(list(_split_first_options(lines))))


def _find_inline_letters(text: str, start: int) -> Iterable[re.Match[str]]:
    # The first search is several times faster, and fails on most lines.
    return _INLINE_LETTER.finditer(text, start) if _INLINE_LETTER_END.search(text) else ()


def _split_stem_from_options(line: Line) -> Iterator[Line]:
    """Split `Question? A) one B) two C) three` into a stem line and one line per option."""
    markers: list[re.Match[str]] = []
    if line.kind in {LineKind.START, LineKind.TEXT}:
        for marker in _find_inline_letters(line.text, 0):
            if ord(marker[1].lower()) == ord("a") + len(markers):
                markers.append(marker)
    has_options = len(markers) >= 3 and line.text[: markers[0].start()].rstrip()[-1:] in set(
        "?:？："
    )
    yield from _split_at_markers(line, markers if has_options else [])


def _split_shared_option_lines(lines: list[Line]) -> Iterator[Line]:
    """Split the lines that hold several options, if that completes the sequence of letters."""
    for is_list, group in groupby(
        lines, lambda line: line.kind in {LineKind.LETTER, LineKind.BLANK}
    ):
        run = list(group)
        options = [line for line in run if line.kind is LineKind.LETTER] if is_list else []
        labels = [line.label for line in options]
        markers: dict[int, list[re.Match[str]]] = {}
        for line in options:
            markers[id(line)] = line_markers = []
            for marker in _find_inline_letters(line.text, 1):
                if (label := marker[1].lower()) > line.label and label not in labels:
                    labels.append(label)
                    line_markers.append(marker)
        new_markers = [marker for line_markers in markers.values() for marker in line_markers]
        is_complete = (
            bool(new_markers) and "".join(sorted(labels)) == ascii_lowercase[: len(labels)]
        )
        # A single further letter, as in "B. Vitamin C. It heals", needs more evidence.
        if not is_complete or not (
            len(new_markers) > 1
            or len(options) == 1
            or labels[-1] != max(labels)
            or new_markers[0].string[: new_markers[0].start()].endswith(("  ", "\t", "\u3000"))
        ):
            yield from run
            continue
        parts = [part for line in options for part in _split_at_markers(line, markers[id(line)])]
        yield from (line for line in run if line.number < options[0].number)
        yield from sorted(parts, key=lambda part: part.label)
        yield from (line for line in run if line.number > options[-1].number)


def _split_at_markers(line: Line, markers: list[re.Match[str]]) -> Iterator[Line]:
    if not markers:
        yield line
        return
    leading_text = line.text[: markers[0].start()].strip()
    yield replace(line, raw=leading_text, text=leading_text)
    ends = [marker.start() for marker in markers[1:]] + [len(line.text)]
    for marker, end in zip(markers, ends, strict=True):
        text = line.text[marker.end() : end].strip()
        yield Line(
            line.number, marker[0] + text, LineKind.LETTER, text, marker[1].lower(), line.style
        )


def _split_first_options(lines: list[Line]) -> Iterator[Line]:
    """Split option A from the end of a stem whose options start at B."""
    for line, below in zip_longest(lines, lines[1:]):
        is_above_b = below and below.kind is LineKind.LETTER and below.label == "b"
        is_stem = is_above_b and line.kind in {LineKind.START, LineKind.TEXT}
        if is_stem and (joined := _STEM_AND_FIRST_OPTION.match(line.text)):
            option = line.text[joined.end() :]
            yield replace(line, raw=joined[1], text=joined[1])
            yield Line(line.number, option, LineKind.LETTER, option, "a", below.style)
        else:
            yield line
