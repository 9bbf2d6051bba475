"""Size limits for question files. All far exceed realistic use.

Readers check a cheap count against them before parsing, so that a refusal is fast.
"""

from quizzes.formats.errors import UnreadableFileError

MEGABYTE = 1024 * 1024

MAX_FILE_BYTES = 50 * MEGABYTE
MAX_QUESTIONS = 50_000
MAX_PROBLEMS = 100_000
MAX_LINES = 2_000_000
MAX_LINE_CHARACTERS = 1_000_000  # In text, GIFT and CSV.
MAX_UNPACKED_BYTES = 250 * MEGABYTE
MAX_ARCHIVE_MEMBERS = 100_000
MAX_NESTING = 100
MAX_ELEMENTS = 1_000_000  # Of one XML document.
MAX_QUESTION_ELEMENTS = 100_000
MAX_CELLS = 2_000_000  # Of a workbook.
MAX_OBJECTS = 600_000  # The objects and lists of a JSON file.
MAX_VALUES = 4_000_000  # Of a JSON file.
MAX_COLUMNS = 200
MAX_HTML_TAGS = 5_000  # In one stem, option or explanation.


def check_count(count: int, maximum: int, unit: str) -> None:
    if count > maximum:
        raise UnreadableFileError(f"The file has more than {maximum:,} {unit}. Split it.")


def check_question_count(count: int) -> None:
    check_count(count, MAX_QUESTIONS, "questions")
