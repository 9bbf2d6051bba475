"""Find the tables of a Word document that have one question in each row."""

import re
from dataclasses import dataclass

from quizzes.formats.fields.headings import detect_layout
from quizzes.formats.fields.sheets import Row, find_header
from quizzes.formats.limits import MAX_COLUMNS

LABEL = re.compile(r"\W*+(?:\w{1,3}[.):] |[A-Ha-h][.)]\**$)")
_BOLD_LINE = re.compile(r"^((?:\w[.)] )?)\*\*((?:(?!\*\*).)+)\*\*$", re.MULTILINE)
_MIN_UNRECOGNIZED_COLUMNS = 3


@dataclass(frozen=True, slots=True)
class Table:
    lines: range  # Its line numbers in the document's text.
    rows: list[list[str]]


def extract_sheets(text: str, tables: list[Table]) -> tuple[str, list[list[Row]]]:
    """Return `text` with blank lines in place of the `tables` of questions, and their rows."""
    if not tables:
        return text, []
    lines = text.split("\n")
    table_lines = {number for table in tables for number in table.lines}
    has_other_questions = any(
        LABEL.match(line) or line.rstrip("* ").endswith(("?", "？"))
        for number, line in enumerate(lines, start=1)
        if number not in table_lines
    )
    candidates = [(table, _build_rows(table)) for table in tables]
    sheets = [pair for pair in candidates if _has_question_header(pair[1], has_other_questions)]
    if not sheets and not has_other_questions and _is_unlabeled_grid(tables):
        sheets = [max(candidates, key=lambda pair: len(pair[1]))]  # The editor assigns its columns.
    for table, _ in sheets:
        lines[table.lines.start - 1 : table.lines.stop - 1] = [""] * len(table.lines)
    return "\n".join(lines), [rows for _, rows in sheets]


def _build_rows(table: Table) -> list[Row]:
    """Return the nonempty rows of `table`, without bold that spans a line and may reveal a key."""
    return [
        (line, [_BOLD_LINE.sub(r"\1\2", cell) for cell in cells])
        for line, cells in enumerate(table.rows, start=table.lines.start)
        if any(cells)
    ]


def _has_question_header(rows: list[Row], needs_key: bool) -> bool:
    """Return whether `rows` have option columns. A key column rules out a table in a stem."""
    header = find_header(rows, needs_options=True)
    return bool(header and (not needs_key or detect_layout(tuple(header[1][:MAX_COLUMNS])).keys))


def _is_unlabeled_grid(tables: list[Table]) -> bool:
    """Return whether `tables` hold data, rather than position the lines of lettered questions."""
    rows = [row for table in tables for row in table.rows]
    return max(map(len, rows), default=0) >= _MIN_UNRECOGNIZED_COLUMNS and not any(
        LABEL.match(line) for row in rows for cell in row for line in cell.split("\n")
    )
