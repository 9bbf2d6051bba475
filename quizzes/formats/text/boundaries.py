"""Report unlabeled prose between two questions that may belong to the other one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain, pairwise

from quizzes.formats.text.blocks import SEPARATOR_KINDS, Block, find_paragraph_starts, is_adjacent
from quizzes.formats.text.explanations import get_explanation_lines
from quizzes.formats.text.lines import Line, LineKind
from quizzes.formats.text.passages import is_passage_start

# A paragraph's index in its explanation, and whether a blank line precedes it.
type Layout = tuple[int, bool]

_MAX_LISTED_LINES = 20
_TERM = re.compile(r"\w{4,}")


def report_ambiguous_boundaries(
    blocks: list[Block], report_problem: Callable[[str, int], None]
) -> None:
    questions = [block for block in blocks if block.options]
    explanations = [_get_final_paragraphs(block) for block in questions]
    # A scenario never follows the last question, so a layout that only it lacks is suspect too.
    suspect_layouts = {
        layout
        for layout, count in Counter(chain.from_iterable(explanations)).items()
        if 2 * count <= len(questions)
        or (count == len(questions) - 1 and layout not in explanations[-1])
    }
    detached_lines = []
    for paragraphs, (block, following) in zip(explanations, pairwise(questions), strict=False):
        if line := _find_possible_scenario(paragraphs, suspect_layouts, block, following):
            report_problem(
                "This paragraph was added to the explanation of the question above. "
                "If it introduces the questions below, start it with “Scenario:”.",
                line.number,
            )
        elif line := _find_detached_paragraph(paragraphs, suspect_layouts, block, following):
            detached_lines.append(line.number)
        if line := _find_possible_explanation(block, following):
            report_problem(
                "This paragraph was added to the question below. "
                "If it explains the question above, start it with “Explanation:”.",
                line.number,
            )
    if detached_lines:  # Most are part of the explanation, so they share one report.
        numbers = ", ".join(map(str, detached_lines[:_MAX_LISTED_LINES]))
        if len(detached_lines) > _MAX_LISTED_LINES:
            numbers += f" and {len(detached_lines) - _MAX_LISTED_LINES:,} more"
        report_problem(
            "A separate paragraph was added to the explanation above it "
            f"({'lines' if len(detached_lines) > 1 else 'line'} {numbers}). "
            "If it introduces the questions below, start it with “Scenario:”.",
            detached_lines[0],
        )


def _get_last_line(block: Block) -> Line | None:
    return next((line for line in reversed(block.tail) if line.kind is not LineKind.BLANK), None)


def _get_final_paragraphs(block: Block) -> dict[Layout, list[Line]]:
    """Return the unlabeled paragraphs that end the explanation of `block`."""
    lines = get_explanation_lines(block.tail)
    last = _get_last_line(block)
    # A separator, a field or a source's address below them marks the end of the question.
    if not last or last not in lines or "://" in last.text.rpartition(" ")[2]:
        return {}
    labels = (index for index, line in enumerate(lines) if line.kind is LineKind.EXPLANATION)
    lines = lines[max(labels, default=0) :]
    return {
        (index, start > 0 and lines[start - 1].kind is LineKind.BLANK): lines[start:end]
        for index, (start, end) in enumerate(pairwise([*find_paragraph_starts(lines), len(lines)]))
    }


def _find_possible_scenario(
    paragraphs: dict[Layout, list[Line]],
    suspect_layouts: set[Layout],
    block: Block,
    following: Block,
) -> Line | None:
    """Return the line from which `paragraphs` fit `following` best, if better than `block`.

    They must share many more terms with `following`, or as many if their layout is suspect.
    """
    if not paragraphs:
        return None
    own_terms, next_terms = _extract_question_terms(block), _extract_question_terms(following)
    own_matches: set[str] = set()
    next_matches: set[str] = set()
    best_line, best_margin = None, 0
    for layout, paragraph in reversed(paragraphs.items()):
        terms = _extract_terms(paragraph)
        own_matches |= terms & own_terms
        next_matches |= terms & next_terms
        margin = len(next_matches) - len(own_matches)
        if margin >= best_margin and (layout in suspect_layouts or margin > len(own_matches) + 1):
            best_line, best_margin = paragraph[0], margin
    return best_line


def _find_detached_paragraph(
    paragraphs: dict[Layout, list[Line]],
    suspect_layouts: set[Layout],
    block: Block,
    following: Block,
) -> Line | None:
    """Return the last of `paragraphs` that follows a blank line, unless it clearly fits `block`.

    It must share more terms with `block` than with `following`. If its layout is suspect, only
    the options of `block` count, since a scenario may well share the topic of its stem.
    """
    layout = max((layout for layout in paragraphs if layout[1]), default=None)
    if layout is None:
        return None
    first, terms = paragraphs[layout][0], _extract_terms(paragraphs[layout])
    if layout in suspect_layouts:
        own_terms = _extract_terms(chain(*block.options))
    elif first is next(line for line in get_explanation_lines(block.tail) if line.text):
        return None  # Most questions of this file start their explanation so.
    else:
        own_terms = _extract_question_terms(block)
    is_own = len(terms & own_terms) > len(terms & _extract_question_terms(following))
    return None if is_own else first


def _find_possible_explanation(block: Block, following: Block) -> Line | None:
    """Return the first line of an unnumbered stem, if its first paragraph may explain `block`.

    It must be adjacent to `block`, or stand alone and share more terms with it than with the rest.
    """
    if following.start or following.passage not in ([], block.passage):
        return None
    starts = find_paragraph_starts(head := following.head)
    if len(starts) < 2 or any(line.text for line in head[: starts[0]]):
        return None
    first, last = head[starts[0]], _get_last_line(block)
    if is_passage_start(first, following) or (last and last.kind in SEPARATOR_KINDS):
        return None
    if is_adjacent(block, following):
        return first
    end = next((start for start in starts[1:] if head[start - 1].kind is LineKind.BLANK), 0)
    terms = _extract_terms(head[:end])
    own_count = len(terms & _extract_terms(chain(head[end:], *following.options)))
    return first if len(terms & _extract_question_terms(block)) > own_count else None


def _extract_question_terms(block: Block) -> set[str]:
    return _extract_terms(chain(block.passage, block.head, *block.options))


def _extract_terms(lines: Iterable[Line]) -> set[str]:
    return {term for line in lines for term in _TERM.findall(line.text.casefold())}
