"""The structure of a lesson: its sections, and which of them teaches a fact."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from sys import intern
from typing import NamedTuple

from markdown_it import MarkdownIt

WORDS_PER_MINUTE = 150  # For unfamiliar technical text.
QUICK_REFERENCE_ANCHOR = "quick-reference"
# The documented headings of the sections that summarize a lesson instead of teaching.
CLOSING_ANCHORS = {QUICK_REFERENCE_ANCHOR, "worked-example", "common-mistakes", "sources"}
STEM_LENGTH = 6  # Words with this many equal first characters match, as inflected forms do.

_WORD = re.compile(r"\w+")
_block_parser = MarkdownIt("commonmark", {"html": False}).disable("inline")


class Section(NamedTuple):
    anchor: str  # Unique in the lesson.
    heading: str  # Markdown. Empty for text before the first heading.
    text: str  # Markdown.

    @property
    def is_closing(self) -> bool:
        return self.anchor in CLOSING_ANCHORS


def estimate_reading_minutes(text: str) -> int:
    return math.ceil(len(text.split()) / WORDS_PER_MINUTE)


def split_sections(text: str) -> list[Section]:
    """Split Markdown `text` at its top-level `##` headings."""
    lines = re.split(r"\r\n?|\n", text)
    headings = [("", 0, 0)]  # (heading, its first line, the line after it)
    for opening, inline in pairwise(_block_parser.parse(text)):
        if (opening.type, opening.tag, opening.level) == ("heading_open", "h2", 0) and opening.map:
            headings.append((inline.content, opening.map[0], opening.map[1]))
    ends = [start for _, start, _ in headings[1:]] + [len(lines)]

    sections: dict[str, Section] = {}
    for (heading, _, start), end in zip(headings, ends, strict=True):
        body = "\n".join(lines[start:end]).strip("\n")
        if heading or body.strip():
            anchor = "-".join(_WORD.findall(heading.casefold())) or "introduction"
            if anchor in sections:
                anchor = f"{anchor}--{len(sections)}"
            sections[anchor] = Section(anchor, heading, body)
    return list(sections.values())


class SectionMatcher:
    """Finds the teaching section that shares the most distinctive words with a fact."""

    def __init__(self, sections: Sequence[Section]) -> None:
        counts_by_anchor = {
            section.anchor: Counter(_extract_stems(f"{section.heading} {section.text}"))
            for section in sections
            if not section.is_closing
        }
        self._anchors, counters = list(counts_by_anchor), counts_by_anchor.values()
        # Each worker holds a matcher for every lesson, so equal stems and scores are shared.
        compute_scores = cache(_compute_scores)
        self._scores_by_stem = {
            intern(stem): compute_scores(tuple(counts[stem] for counts in counters))
            for stem in set[str]().union(*counters)
        }

    def find_anchor(self, fact: str) -> str | None:
        """Return the best section's anchor, or None if no section shares a word with `fact`."""
        stems = sorted(self._scores_by_stem.keys() & _extract_stems(fact))
        scores = list(map(sum, zip(*map(self._scores_by_stem.__getitem__, stems), strict=True)))
        return self._anchors[scores.index(max(scores))] if stems else None


def _compute_scores(counts: tuple[int, ...]) -> tuple[float, ...]:
    """Return the score of a stem in each section, given its count in each."""
    weight = math.log(1 + len(counts) / sum(map(bool, counts)))
    # Repeats add less and less, so that one frequent word cannot decide the match.
    return tuple(count and weight * count / (count + 0.5) for count in counts)


def _extract_stems(text: str) -> list[str]:
    return [word.removesuffix("s")[:STEM_LENGTH] for word in _WORD.findall(text.casefold())]
