"""Convert a Word document to the text that it displays, one line for each paragraph."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from xml.etree.ElementTree import Element

from quizzes.formats.archive import Archive
from quizzes.formats.collector import Collector
from quizzes.formats.docx_tables import LABEL, Table, extract_sheets
from quizzes.formats.fields.sheets import find_header, read_sheet
from quizzes.formats.limits import MAX_COLUMNS
from quizzes.formats.lms.xml_tree import get_element_text, parse_xml
from quizzes.formats.markup.notation import format_list_number, format_script, format_strikethrough
from quizzes.formats.text.blocks import SECTION_TITLE
from quizzes.formats.text.reader import read_text

DOCUMENT_NAME = "word/document.xml"
_OTHER_PARTS = re.compile(r"word/(?:(header|footer)\d*|(footnotes|endnotes|comments))\.xml")
_LIST_TYPES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "nobreakhyphen": "-"}
# Paragraph properties, deleted revisions, and the duplicate of each shape for old versions of Word.
_SKIPPED_TAGS = {"ppr", "del", "movefrom", "fallback"}
_MAX_SHIFTED_SCRIPT_LENGTH = 4  # Longer text is shifted for layout.
_MONOSPACE_FONT = re.compile(r"courier|consol|menlo|monaco|\bmono\b|\bcode\b", re.IGNORECASE)
_TWIPS_PER_SPACE = 180  # Word's default indentation step becomes four spaces.
_MAX_INDENTATION = 80
_UNKNOWN_SYMBOL_MESSAGE = "A symbol-font character was left out."
# The Symbol font displays these in place of Latin-1 characters, or of the same codes plus 0xF000.
_SYMBOLS = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyzCDFGJLPQRSVWXYABEHIKMNOTUZ£¥¬\xad®¯³´¸¹º»ÖÛÞ",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΧΔΦΓϑΛΠΘΡΣςΩΞΨΑΒΕΗΙΚΜΝΟΤΥΖ≤∞←↑→↓≥×÷≠≡≈√⇔⇒",
        strict=True,
    )
) | {character: character for character in " !#%&()+,-./0123456789:;<=>?[]{|}°±"}


def read_docx(archive: Archive, collector: Collector) -> None:
    converter = _Converter(archive, collector)
    blocks = converter.convert_blocks(_parse_xml_member(archive, DOCUMENT_NAME))
    text, sheets = extract_sheets("\n".join(blocks), converter.tables)
    read_text(text, collector, is_markdown=False, find_file=partial(_find_media, archive))
    for rows in sheets:
        read_sheet(rows, find_header(rows), collector)
    for name in archive.names:
        if part := _OTHER_PARTS.fullmatch(name):
            for paragraph in _parse_xml_member(archive, name).iter("p"):
                collector.report_unused(
                    get_element_text(paragraph), 0, (part[1] or part[2]).title()
                )


def _parse_xml_member(archive: Archive, name: str) -> Element:
    return parse_xml(archive.read(name))[0] if name in archive else Element("")


def _find_media(archive: Archive, path: str) -> bytes | None:
    return archive.find(path.lstrip("/"), "word", "")


def _get_value(element: Element, path: str) -> str:
    """Return the `val` attribute at `path`: "on" if only it is absent, and "" if it is off."""
    child = element.find(path)
    value = "" if child is None else child.get("val", "on")
    return "" if value in {"0", "false", "none"} else value


def _get_font(element: Element) -> str:
    fonts = element.find("rpr/rfonts")
    return "" if fonts is None else fonts.get("ascii", "")


class _Converter:
    def __init__(self, archive: Archive, collector: Collector) -> None:
        self._collector = collector
        self._line = 1
        self.tables: list[Table] = []
        relationships = _parse_xml_member(archive, "word/_rels/document.xml.rels")
        self._targets = {link.get("id"): link.get("target", "") for link in relationships}
        self._styles = {
            style.get("styleid"): style for style in _parse_xml_member(archive, "word/styles.xml")
        }
        numbering = _parse_xml_member(archive, "word/numbering.xml")
        self._definitions = {item.get("abstractnumid"): item for item in numbering}
        self._lists = {item.get("numid"): item for item in numbering.findall("num")}
        self._counters: dict[str, dict[int, int]] = defaultdict(dict)  # By definition and level.
        self._started_lists: set[tuple[str, int]] = set()

    def convert_blocks(self, element: Element) -> Iterator[str]:
        for child in element:
            if child.tag == "p":
                prefix = self._advance_list_numbering(child) or self._format_indentation(child)
                text = prefix + self._convert_paragraph(child)
                # Other headings stay plain, since authors also give this style to stems.
                if SECTION_TITLE.match(text) and self._is_heading(child):
                    text = f"# {text}"
                self._line += text.count("\n") + 1
                yield text
            elif child.tag == "tbl":
                yield from self._convert_table(child)
            elif child.tag not in _SKIPPED_TAGS:
                yield from self.convert_blocks(child)

    def _is_heading(self, paragraph: Element) -> bool:
        """Whether `paragraph` has a heading style. Style ids are localized, but names are not."""
        style_id = _get_value(paragraph, "ppr/pstyle")
        name = _get_value(self._styles.get(style_id, paragraph), "name") or style_id
        return name.lower().startswith("heading")

    def _format_indentation(self, paragraph: Element) -> str:
        """Return the indentation of `paragraph` as spaces if it is code, in a monospace font."""
        if (indentation := paragraph.find("ppr/ind")) is None:
            return ""
        style = self._styles.get(_get_value(paragraph, "ppr/pstyle"), paragraph)
        runs = paragraph.findall("r")
        if not all(_MONOSPACE_FONT.search(_get_font(run) or _get_font(style)) for run in runs):
            return ""
        twips = sum(
            _parse_integer(indentation.get(name, "")) for name in ("left", "start", "firstline")
        )
        return " " * min(round(twips / _TWIPS_PER_SPACE), _MAX_INDENTATION)

    def _convert_table(self, table: Element) -> list[str]:
        """Return a Markdown table, or the paragraphs of one that only positions the options."""
        first_line, table_count = self._line, len(self.tables)
        rows = [
            ["\n".join(self.convert_blocks(cell)).strip() for cell in row.findall("tc")]
            for row in table.findall("tr")
        ]
        grid = _align_merged_cells(table, rows)
        cells = [cell for row in rows for cell in row]
        if len(cells) <= len(rows) or any("\n" in cell or LABEL.match(cell) for cell in cells):
            lines = ["\t".join(row) if "\n" not in "".join(row) else "\n".join(row) for row in rows]
        else:
            rows.insert(1, ["-"] * len(rows[0]))
            lines = ["", *(f"| {' | '.join(row)} |" for row in rows), ""]
        self._line = first_line + sum(line.count("\n") + 1 for line in lines)
        self.tables[table_count:] = [Table(range(first_line, self._line), grid)]  # No nested ones.
        return lines

    def _convert_paragraph(self, paragraph: Element) -> str:
        parts = []
        for is_marked, runs in groupby(self._iterate_runs(paragraph), key=lambda run: run[1]):
            text = "".join(text for text, _ in runs)
            parts.append(re.sub(r"\S(?:.*\S)?", r"**\g<0>**", text) if is_marked else text)
        return "".join(parts)

    def _iterate_runs(self, element: Element) -> Iterator[tuple[str, bool]]:
        """Yield the text of each run in `element`, and whether it is bold or otherwise marked."""
        for child in element:
            if child.tag == "omath":
                self._collector.report_problem("An equation lost its layout. Check it.", self._line)
            if child.tag != "r":
                yield from () if child.tag in _SKIPPED_TAGS else self._iterate_runs(child)
            elif self._get_format(child, "vanish"):
                self._collector.report_unused(get_element_text(child), self._line, "Hidden text")
            elif text := "".join(self._iterate_texts(child)):
                if _get_font(child) == "Symbol" and child.find("t") is not None:
                    text = "".join(map(self._convert_symbol, text))
                is_marked = any(self._get_format(child, tag) for tag in ("b", "u", "highlight"))
                alignment, offset = (
                    self._get_format(child, tag) for tag in ("vertalign", "position")
                )
                if offset and not alignment and len(text) <= _MAX_SHIFTED_SCRIPT_LENGTH:
                    alignment = "subscript" if offset.startswith("-") else "superscript"
                text = format_script(text, alignment)
                is_struck = self._get_format(child, "strike") and not text.startswith("![")
                yield format_strikethrough(text) if is_struck else text, is_marked

    def _convert_symbol(self, character: str) -> str:
        """Return what the Symbol font displays for `character`, and report an unknown one."""
        code = ord(character)
        if 0xF000 <= code <= 0xF0FF:
            code -= 0xF000
        elif code > 0xFF or character.isspace():
            return character  # Word displays it in another font.
        if not (symbol := _SYMBOLS.get(chr(code), "")):
            self._collector.report_problem(_UNKNOWN_SYMBOL_MESSAGE, self._line)
        return symbol

    def _get_format(self, run: Element, tag: str) -> str:
        """Return the property `tag` of `run`, or else of its character style."""
        style = self._styles.get(_get_value(run, "rpr/rstyle"), run)
        return _get_value(style if run.find(f"rpr/{tag}") is None else run, f"rpr/{tag}")

    def _iterate_texts(self, element: Element) -> Iterator[str]:
        for child in element:
            if child.tag == "t":
                yield child.text or ""
            elif child.tag in {"blip", "imagedata"}:
                yield f"![]({self._targets.get(child.get('embed') or child.get('id'), 'unknown')})"
            elif child.tag == "sym":
                code = child.get("char", "")
                if child.get("font") == "Symbol" and re.fullmatch(r"(?i)[F0]0[\dA-F]{2}", code):
                    yield self._convert_symbol(chr(int(code, 16)))
                else:
                    self._collector.report_problem(_UNKNOWN_SYMBOL_MESSAGE, self._line)
            elif child.tag not in _SKIPPED_TAGS:
                yield _CHARACTERS.get(child.tag, "\n" if child.tag == "p" else "")
                yield from self._iterate_texts(child)

    def _advance_list_numbering(self, paragraph: Element) -> str:
        """Advance the automatic numbering of `paragraph` and return its label, such as "B. "."""
        style = self._styles.get(_get_value(paragraph, "ppr/pstyle"), paragraph)
        source = style if paragraph.find("ppr/numpr") is None else paragraph
        list_id, depth = (_get_value(source, f"ppr/numpr/{tag}") for tag in ("numid", "ilvl"))
        if list_id not in self._lists:
            return ""
        definition_id, index = (
            _get_value(self._lists[list_id], "abstractnumid") or "0",
            _parse_integer(depth),
        )
        levels = self._definitions.get(definition_id, Element("")).findall("lvl")
        if index >= len(levels) or _get_value(levels[index], "numfmt") == "bullet":
            return "• "
        # Lists with one definition share their counters, unless one overrides the start.
        counters = self._counters[definition_id]
        start = _get_value(self._lists[list_id], f"lvloverride[@ilvl='{index}']/startoverride")
        if index not in counters or (start and (list_id, index) not in self._started_lists):
            counters[index] = _parse_integer(start or _get_value(levels[index], "start") or "1") - 1
        self._started_lists.add((list_id, index))
        counters[index] += 1
        for deeper_index in range(index + 1, len(levels)):
            counters.pop(deeper_index, None)
        label = _get_value(levels[index], "lvltext")
        for at, level in enumerate(levels):
            list_type = _LIST_TYPES.get(_get_value(level, "numfmt"), "1")
            label = label.replace(f"%{at + 1}", format_list_number(counters.get(at, 1), list_type))
        return f"{label} "


def _align_merged_cells(table: Element, rows: list[list[str]]) -> list[list[str]]:
    """Return `rows` with one text for each column, and each merged cell in all of its rows."""
    grid: list[list[str]] = [[]]
    for row, texts in zip(table.findall("tr"), rows, strict=True):
        cells = [""] * min(_parse_integer(_get_value(row, "trpr/gridbefore")), MAX_COLUMNS)
        for cell, text in zip(row.findall("tc"), texts, strict=True):
            is_continued = _get_value(cell, "tcpr/vmerge") in {"on", "continue"}
            cells.append("".join(grid[-1][len(cells) : len(cells) + 1]) if is_continued else text)
            span = _parse_integer(_get_value(cell, "tcpr/gridspan"))
            cells += [""] * min(span - 1, MAX_COLUMNS - len(cells))
        grid.append(cells)
    return grid[1:]


def _parse_integer(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 7 else 0
