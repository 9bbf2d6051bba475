"""Detect the format of a question file and dispatch to its reader."""

import re
from collections.abc import Callable, Mapping
from xml.etree.ElementTree import Element

from quizzes.formats import native, words
from quizzes.formats.archive import Archive
from quizzes.formats.collector import Collector
from quizzes.formats.decoding import decode_text
from quizzes.formats.errors import UnreadableFileError
from quizzes.formats.fences import remove_data_fence
from quizzes.formats.fields.csv_file import find_delimiter, find_uniform_delimiter, read_csv
from quizzes.formats.fields.json_file import read_json, read_yaml
from quizzes.formats.fields.xlsx_file import read_xlsx
from quizzes.formats.keys import KEY_BASES, KeyBase
from quizzes.formats.limits import (
    MAX_FILE_BYTES,
    MAX_LINE_CHARACTERS,
    MAX_QUESTION_ELEMENTS,
    MEGABYTE,
    check_count,
    check_question_count,
)
from quizzes.formats.lms.blackboard import QUESTION_START, is_blackboard_text, read_blackboard
from quizzes.formats.lms.gift import read_gift
from quizzes.formats.lms.moodle import read_moodle
from quizzes.formats.lms.qti import read_package, read_qti
from quizzes.formats.lms.xml_tree import parse_xml
from quizzes.formats.result import ParseResult, Role
lazy from quizzes.formats.docx_file import DOCUMENT_NAME, read_docx
lazy from quizzes.formats.text.reader import read_text  # Its patterns are slow to compile.

__all__ = ["FORMATS", "ParseResult", "UnreadableFileError", "read_questions"]

FORMATS = {
    "text": "Text or Markdown",
    "csv": "CSV or TSV",
    "xlsx": "Excel workbook",
    "docx": "Word document",
    "gift": "GIFT",
    "blackboard": "Blackboard text",
    "moodle": "Moodle XML",
    "qti": "QTI",
    "yaml": "YAML",
    "json": "JSON",
}
_ALIASES = {"aiken": "text", "markdown": "text", "text2qti": "text", "tsv": "csv"}

_UNSUPPORTED_SIGNATURES = {
    b"%PDF": "a PDF. Copy its text and paste that",
    b"{\\rtf": "an RTF document. Copy its text and paste that",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx, docx or text",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"\x1f\x8b": "a gzip archive, such as a Moodle backup. Export the questions as Moodle XML",
}
_UNSUPPORTED_ARCHIVE_MEMBERS = {
    "ppt/presentation.xml": "a presentation. Copy its text and paste that",
    "content.xml": "an OpenDocument file. Save it as xlsx, docx or text",
    "collection.anki2": "an Anki deck, which has no options to choose from",
}

_JSON = re.compile(r'(?:\s++|//.*+)*+(?:\{\s*+["}]|\[\s*+[{\["\]])')
_PROLOG = r"(?:\s*+(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\])?\s*>))*+\s*+"
_ROOT = re.compile(rf"{_PROLOG}<(?:[\w.-]+:)?([\w-]+)[^<>]*+>?\s*+(<question\b|<!--)?", re.DOTALL)
_YAML_STEM = re.compile(rf"^[ \t-]++(?:stem|prompt|text|q|{words.QUESTION}):", re.M | re.I)
_YAML_ANSWERS = re.compile(
    rf"^[ \t-]++(?:type: \w+$|(?<=  )(?-i:answer|correct\w*+):"
    rf"|(?:{words.OPTIONS}|(?:\w+_)?answers|pairs|items):[ \t]*+[\[{{\n])",
    re.MULTILINE | re.IGNORECASE,
)
_FRONT_MATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)
_YAML_START = re.compile(r"(?:(?:#.*+|---|[ \t]*+)\n)*+[ \t]*+(?:-\s++)?[\w-]++:\s")
_YAML_QUESTION = re.compile(r"^[ -]++(?:stem|question):", re.MULTILINE)
_NATIVE_YAML_STEM = re.compile(r"^[- ] stem:", re.MULTILINE | re.IGNORECASE)
_THIRD_PARTY_YAML_FIELD = re.compile(r"^(?:[- ] (?:choices|correct(?:_answer)?|answer)|\w+):", re.M)
_GIFT_MARKER = re.compile(
    r"\{\s*+(?:[=~]|#\s*+[=\d.+-]|>\d+\s|(?:T|F|TRUE|FALSE)\s*+[#}])"
    r"|^[ \t]*+(?:::[^\n:]|\$CATEGORY:)",
    re.MULTILINE | re.IGNORECASE,
)
_TEXT_MARKER = re.compile(r"^[ \t*•-]*+(?:[Aa][.):] |\[[xX*]\] |(?i:answer)\W*:)", re.MULTILINE)
_XML_READERS: dict[str, Callable[[Element, Collector], None]] = {
    "moodle": read_moodle,
    "qti": read_qti,
}
_LINE_READERS: dict[str, Callable[[str, Collector], None]] = {
    "csv": read_csv,
    "gift": read_gift,
    "blackboard": read_blackboard,
}
_HEAD_CHARACTERS = 100_000
_TEXT_HINT = " A question needs options below it, and a sheet needs a “Question” heading."


def read_questions(
    data: bytes,
    *,
    format: str | None = None,
    key_base: KeyBase | None = None,
    encoding: str | None = None,
    column_roles: Mapping[str, Role] | None = None,
    shuffle: bool = False,
) -> ParseResult:
    """Return the readable questions in `data` and a problem for each unreadable one.

    `key_base` states whether numeric answer keys are 0-based, 1-based or the answer text.
    `encoding` overrides the detected encoding, and `column_roles` the detected roles, by
    `Column.name`. `shuffle` unpins third-party questions that name no option's position.
    Raises `UnreadableFileError` if nothing can be read.
    """
    format = _ALIASES.get(format or "", format)
    if format and format not in FORMATS:
        raise UnreadableFileError(f"“{format}” is not a format. Choose from {', '.join(FORMATS)}.")
    if key_base not in (None, *KEY_BASES.values()):
        raise UnreadableFileError("Keys count from 0 or from 1, or are the answer itself.")
    if len(data) > MAX_FILE_BYTES:
        raise UnreadableFileError(
            f"The file is larger than {MAX_FILE_BYTES // MEGABYTE} MB. Split it."
        )
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if data.startswith(signature):
            raise UnreadableFileError(f"This is {description}.")

    collector = Collector(key_base, encoding, column_roles, shuffle=shuffle)
    read_file = (
        _read_archive if data.startswith((b"PK\x03\x04", b"PK\x05\x06")) else _read_text_format
    )
    format = read_file(data, format, collector)
    if not collector.entries and not collector.problems:
        hint = _TEXT_HINT if format in {"text", "docx"} else ""
        raise UnreadableFileError(
            f"No questions were found, reading it as {FORMATS[format]}.{hint}"
        )
    return collector.build_result(format)


def _read_archive(data: bytes, requested_format: str | None, collector: Collector) -> str:
    archive = Archive(data)
    for member, description in _UNSUPPORTED_ARCHIVE_MEMBERS.items():
        if member in archive:
            raise UnreadableFileError(f"This is {description}.")
    format = (
        "xlsx" if "xl/workbook.xml" in archive else "docx" if DOCUMENT_NAME in archive else "qti"
    )
    if requested_format and requested_format != format:
        raise UnreadableFileError(
            f"This is a zip file, workbook or Word document, not {FORMATS[requested_format]}."
        )
    if format == "xlsx":
        read_xlsx(data, archive, collector)
    elif format == "docx":
        read_docx(archive, collector)
    else:
        read_package(archive, collector)
    return format


def _read_text_format(data: bytes, requested_format: str | None, collector: Collector) -> str:
    # An XML declaration names the encoding, which only the XML parser may apply.
    if data.startswith(b"<?xml") and requested_format in {None, "", "moodle", "qti"}:
        format = requested_format or _detect_format(data[:_HEAD_CHARACTERS].decode("latin-1"))
        if format in _XML_READERS:
            root, collector.encoding = parse_xml(
                data, collector.encoding, max_question_elements=MAX_QUESTION_ELEMENTS
            )
            _XML_READERS[format](root, collector)
            return format
    text, collector.encoding = decode_text(data, collector.encoding)
    text = remove_data_fence(text)
    if not text or text.isspace():
        raise UnreadableFileError("The file is empty.")
    format = requested_format or _detect_format(text[:_HEAD_CHARACTERS])
    if format in _XML_READERS:
        root, _ = parse_xml(text.encode(), "utf-8", max_question_elements=MAX_QUESTION_ELEMENTS)
        _XML_READERS[format](root, collector)
    elif format == "json":
        read_json(text, collector)
    elif format == "yaml":
        _read_yaml(text, collector)
    elif format == "text" or format in _LINE_READERS:
        longest_line = max(map(len, text.split("\n")))
        check_count(longest_line, MAX_LINE_CHARACTERS, "characters in one line")
        (read_text if format == "text" else _LINE_READERS[format])(text, collector)
    else:
        raise UnreadableFileError(f"This is text, and “{format}” is not a format of text files.")
    return format


def _detect_format(head: str) -> str:
    if _JSON.match(head):
        return "json"
    if root := _ROOT.match(head):
        root_tag, has_declaration = root[1].lower(), head.lstrip().startswith("<?xml")
        if root_tag == "html":
            raise UnreadableFileError("This is a web page. Copy its text and paste that.")
        if root_tag == "quiz" and (has_declaration or root[2]):  # Markdown quizzes use <quiz> too.
            return "moodle"
        if has_declaration or root_tag == "questestinterop" or "assessment" in root_tag:
            return "qti"
    has_yaml_start = _YAML_START.match(head) and not _FRONT_MATTER.match(head)
    if has_yaml_start and _YAML_STEM.search(head) and _YAML_ANSWERS.search(head):
        return "yaml"
    if QUESTION_START.match(head):
        return "blackboard"
    if find_delimiter(head):
        return "csv"
    if is_blackboard_text(head):
        return "blackboard"
    text_marker_count = len(_TEXT_MARKER.findall(head))
    if len(_GIFT_MARKER.findall(head)) > text_marker_count:
        return "gift"
    return "csv" if not text_marker_count and find_uniform_delimiter(head) else "text"


def _read_yaml(text: str, collector: Collector) -> None:
    check_question_count(len(_YAML_QUESTION.findall(text)))
    if not _NATIVE_YAML_STEM.search(text) or _THIRD_PARTY_YAML_FIELD.search(text):
        read_yaml(text, collector)
        return
    entries, problems = native.read_yaml(text)
    for problem in problems:
        collector.report_problem(problem.message, problem.line, is_rejection=True)
    for entry in entries:
        with collector.read_question_at(entry.line):
            collector.add_entry(entry)
