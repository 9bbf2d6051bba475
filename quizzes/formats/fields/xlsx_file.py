"""Read Excel workbooks as they are displayed."""

import io
import re
import warnings
from collections import defaultdict
from datetime import date, time, timedelta
from typing import Any

lazy from openpyxl.worksheet.cell_range import CellRange

from quizzes.formats.archive import Archive
from quizzes.formats.collector import Collector
from quizzes.formats.decoding import CONTROL_CHARACTERS
from quizzes.formats.errors import UnreadableFileError
from quizzes.formats.fields import native_sheet
from quizzes.formats.fields.headings import build_unique_names, detect_layout
from quizzes.formats.fields.number_formats import format_date, format_number
from quizzes.formats.fields.sheets import NO_HEADER_MESSAGE, Row, find_header, read_sheet
from quizzes.formats.limits import MAX_CELLS, MAX_COLUMNS, check_count, check_question_count
from quizzes.formats.markup.notation import format_script, format_strikethrough
from quizzes.formats.result import Role
lazy from quizzes.formats.fields.xlsx_loading import load_workbook

_NONEMPTY_ROW_END = re.compile(rb"</(?:v|is)></c>(?:<c [^>]*+>)*+</row>")
# openpyxl creates every cell of these ranges.
_RANGES = [  # `re` scans quickly for a leading literal.
    re.compile(tag + rb"""\s[^>]*?\bref=["']([^"']*+)""") for tag in (b"mergeCell", b"hyperlink")
]
_FORMULA = re.compile(rb"f(?<=[<:]f)[ >]")
_ESCAPED_CHARACTER = re.compile(r"_x(00[01][\dA-F])_")


def read_xlsx(data: bytes, archive: Archive, collector: Collector) -> None:
    workbook, formulas = _load_workbook(data, archive)
    sheets = {sheet: rows for sheet in workbook.worksheets if (rows := _read_rows(sheet))}
    visible_sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    if not visible_sheets:
        raise UnreadableFileError(NO_HEADER_MESSAGE)
    headers: dict[Any, Row | None] = {
        sheet: header for sheet in visible_sheets if (header := find_header(sheets[sheet]))
    } or {max(visible_sheets, key=lambda sheet: len(sheets[sheet])): None}
    for sheet, rows in sheets.items():
        if sheet in headers:
            continue
        if sheet in visible_sheets:
            message = f"The worksheet “{sheet.title}” was skipped. {NO_HEADER_MESSAGE}"
            collector.report_problem(message, rows[0][0])
        for line, cells in rows:
            collector.report_unused(" ".join(cells), line, f"Worksheet “{sheet.title}”")
    for sheet, header in headers.items():
        collector.part = sheet.title if len(headers) > 1 else ""
        errors = _find_errors(sheet, formulas and formulas[sheet.title], header, collector)
        rows = []
        for line, cells in sheets[sheet]:
            if line in sheet.row_dimensions and sheet.row_dimensions[line].hidden:
                collector.report_unused(" ".join(cells), line, "Hidden rows")
            elif line in errors:
                collector.report_problem(errors[line], line, is_rejection=True)
            else:
                rows.append((line, cells))
        _report_attachments(sheet, header[0] if header else 0, collector)
        sheet._cells.clear()  # Frees them now: each has a reference cycle with `sheet`.
        if rows:
            read_sheet(rows, header, collector)


def _load_workbook(data: bytes, archive: Archive) -> tuple[Any, Any]:
    """Return the workbook with its saved results and, if it has formulas, a copy with those."""
    sources = [archive.read(name) for name in archive.names if "worksheets/" in name]
    # Each worksheet has a header.
    check_question_count(sum(len(_NONEMPTY_ROW_END.findall(xml)) - 1 for xml in sources))
    try:
        ranges = (ref for xml in sources for pattern in _RANGES for ref in pattern.findall(xml))
        sizes = (CellRange(ref.decode()).size for ref in ranges)
        cell_count = sum(size["rows"] * size["columns"] for size in sizes)
        cell_count += sum(xml.count(b"<c ") + xml.count(b"<c>") for xml in sources)
        check_count(cell_count, MAX_CELLS, "cells")
        # openpyxl warns about styles and extensions, which are not read.
        with warnings.catch_warnings(action="ignore"):
            # The faster read-only mode omits merged ranges, hidden rows and pictures.
            workbook = load_workbook(io.BytesIO(data), data_only=True, rich_text=True)
            has_formulas = any(map(_FORMULA.search, sources))
            return workbook, load_workbook(io.BytesIO(data)) if has_formulas else None
    except ImportError, UnreadableFileError:  # Neither means that the file is damaged.
        raise
    except Exception as error:  # openpyxl has no specific exception for malformed input.
        raise UnreadableFileError("The workbook is damaged. Open it and save it again.") from error


def _get_cells(sheet: Any) -> list[Any]:
    """Return the stored cells. `iter_rows` would create all cells up to the last formatted one."""
    return list(sheet._cells.values())


def _read_rows(sheet: Any) -> list[Row]:
    """Return the nonempty rows of `sheet`. A merged cell repeats in each row that it spans."""
    cells = [cell for cell in _get_cells(sheet) if cell.value is not None]
    is_native = native_sheet.is_native_header([str(cell.value) for cell in cells[:MAX_COLUMNS]])
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    for cell in cells:
        texts[cell.row][cell.column] = _format_cell(cell, is_native=is_native)
    for merged in sheet.merged_cells.ranges:
        if text := texts[merged.min_row].get(merged.min_col):
            for line in range(merged.min_row, merged.max_row + 1):
                texts[line][merged.min_col] = text
    rows = [(line, row) for line, row in sorted(texts.items()) if any(row.values())]
    check_count(sum(max(row) for _, row in rows), MAX_CELLS, "cells")
    return [(line, [row.get(at + 1, "") for at in range(max(row))]) for line, row in rows]


def _find_errors(
    sheet: Any, formulas: Any, header: Row | None, collector: Collector
) -> dict[int, str]:
    """Return a message for each row with an error value or a missing result in a used column."""
    header_line, headings = header or (0, [])
    roles = detect_layout(build_unique_names(headings), collector.column_roles).roles
    unused_columns = {at for at, role in enumerate(roles, start=1) if role is Role.UNUSED}
    # A formula whose result is empty text has the type "str".
    causes = [
        (cell, f"The formula in {cell.coordinate} has no saved result")
        for cell in (_get_cells(formulas) if formulas else [])
        if cell.data_type == "f"
        and (result := sheet[cell.coordinate]).value is None
        and result.data_type != "str"
    ] + [
        (cell, f"The cell {cell.coordinate} shows the error {cell.value}")
        for cell in _get_cells(sheet)
        if cell.data_type == "e"
    ]
    return {
        cell.row: f"{cause}, so the row was left out. Correct the workbook and save it again."
        for cell, cause in causes
        if cell.row > header_line and cell.column not in unused_columns
    }


def _report_attachments(sheet: Any, header_line: int, collector: Collector) -> None:
    for cell in _get_cells(sheet):
        if cell.comment:
            collector.report_unused(cell.comment.text, cell.row, "Cell comments")
    for image in sheet._images:
        corner = getattr(image.anchor, "_from", None)  # An absolute anchor has no cell.
        if (line := corner.row + 1 if corner else 0) > header_line:
            message = "The picture on this row was not imported. Add it in the editor."
            collector.report_problem(message, line)
        else:
            collector.report_unused("A picture", line, "Above the header")


def _format_run(run: Any) -> str:
    text = format_script(run.text, run.font.vertAlign)
    return format_strikethrough(text) if run.font.strike else text


def _format_cell(cell: Any, *, is_native: bool) -> str:
    match value := cell.value:
        case str() if value.isprintable() and "_x" not in value:  # Most cells.
            return value
        case bool():
            return str(value)
        case int() | float():
            return format_number(value, cell.number_format)
        case date() if is_native:
            return value.isoformat()[:10]
        case date() | time() | timedelta():
            return format_date(value, cell.number_format)
        case list():  # Rich text: strings, and blocks that have a font.
            value = "".join(run if isinstance(run, str) else _format_run(run) for run in value)
    text = _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), str(value))
    return CONTROL_CHARACTERS.sub("", text)
