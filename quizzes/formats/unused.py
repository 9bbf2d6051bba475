"""Find and list the parts of a file that are in no question.

Readers declare every source text, and it is compared with the question that they produced. So
text is listed whichever rule dropped it.
"""

import html
import re
import unicodedata
from collections import defaultdict
from copy import replace

from msgspec import Struct

from quizzes.core.content import QuestionEntry
from quizzes.formats.markup.notation import STROKE
from quizzes.formats.result import UnusedContent

# Tags and image references are rewritten during conversion, which reports its own losses.
_MARKUP = re.compile(r"</?[A-Za-z][^<>]*+>|!\[[^\[\]\n]*+\]\([^()\n]*+\)")
_VARIABLE_PART = re.compile(r"\d+|: .*")
_WORD = re.compile(r"[^\W_]+")


class Fragment(Struct, frozen=True, gc=False):
    """Every text of a file becomes one, and a `Struct` is the fastest record to create."""

    line: int
    text: str
    label: str = ""  # Such as "Column “Notes”". Fragments with one label are listed together.
    part: str = ""  # The archive member or worksheet.


def find_unused_fragments(fragments: list[Fragment], entry: QuestionEntry) -> list[Fragment]:
    """Return the `fragments` whose words do not all occur, in order, in `entry`."""
    content = entry.content
    texts = [content.stem, *content.body.texts, content.explanation, entry.identifier]
    entry_text = "\n".join([*texts, entry.objective, *entry.tags, *content.source_texts])
    return [
        replace(fragment, text=text)
        for fragment in fragments
        if fragment.text not in entry_text
        and (text := _find_missing_text(fragment.text, entry_text))
    ]


def _find_missing_text(source: str, entry_text: str) -> str:
    """Return the span of `source` that `entry_text` lacks, or all of it if most is missing."""
    text, entry_text = html.unescape(_MARKUP.sub(" ", source)), _normalize_text(entry_text)
    words, missing, position = list(_WORD.finditer(text)), [], 0
    for word in words:
        if (index := entry_text.find(normalized_word := _normalize_text(word[0]), position)) < 0:
            missing.append(word)
        else:
            position = index + len(normalized_word)
    if missing and len(words) - len(missing) >= max(2, len(missing)):
        return text[missing[0].start() : missing[-1].end()]
    return text.strip() if missing else ""


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace(STROKE, "")


def group_fragments(fragments: list[Fragment]) -> list[UnusedContent]:
    """Group `fragments` by label, and unlabeled ones by like text or else by adjacent lines."""
    groups = defaultdict(list)
    for fragment in sorted(fragments, key=lambda fragment: (fragment.part, fragment.line)):
        pattern = "" if fragment.label else _VARIABLE_PART.sub("", fragment.text)
        groups[fragment.part, fragment.label, pattern].append(fragment)
    unused, runs = [], list[list[Fragment]]()
    for group in groups.values():
        first = group[0]
        if first.label or len(group) > 1:
            location = first.label or f"Line {first.line}"
            location += f", {len(group):,} times" * (len(group) > 1)
            unused.append(_describe_group(group, location))
        elif runs and first.part == runs[-1][-1].part and first.line <= runs[-1][-1].line + 2:
            runs[-1].append(first)
        else:
            runs.append(group)
    for run in runs:
        start, end = run[0].line, run[-1].line
        unused.append(
            _describe_group(run, f"Lines {start} to {end}" if end > start else f"Line {start}")
        )
    return sorted(unused, key=lambda content: content.line)


def _describe_group(group: list[Fragment], location: str) -> UnusedContent:
    first, texts = group[0], dict.fromkeys(fragment.text for fragment in group)
    location = f"{first.part}: {location}" if first.part else location
    return UnusedContent(first.line, location, "\n".join(texts))
