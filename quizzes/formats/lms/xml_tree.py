"""Parse XML safely into a tree with normalized names."""

from collections.abc import Container, Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from quizzes.formats.collector import Collector
from quizzes.formats.decoding import decode_text
from quizzes.formats.errors import UnreadableFileError
from quizzes.formats.limits import MAX_ELEMENTS, MAX_NESTING, check_count, check_question_count

QUESTION_TAGS = {"question", "item", "assessmentitem"}
_LINE_ATTRIBUTE = "_line"  # Only on `QUESTION_TAGS`: attributes take most of a tree's memory.
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))


def parse_xml(
    data: bytes, encoding: str = "", *, max_question_elements: int = MAX_ELEMENTS
) -> tuple[Element, str]:
    """Return the root of `data` and its encoding: `encoding`, the declared or the detected one.

    `max_question_elements` limits the elements from the start of one question to the next.
    """
    builder = _LimitedTreeBuilder(max_question_elements)
    source: bytes | str
    if not encoding and data.startswith(b"<") and not data.isascii() and _is_utf8(data):
        encoding = "utf-8"  # Pasted text keeps the declaration of the file that it came from.
    if not encoding and data.startswith(b"<?xml") and b"encoding" in data[:60]:
        source = data.translate(None, _CONTROL_BYTES)
    else:
        text, builder.encoding = decode_text(data, encoding)
        source = text.lstrip()
    check_count(data.count(b"<") - data.count(b"</"), MAX_ELEMENTS, "XML elements")
    question_count = sum(map(data.count, (b"<question ", b"<item ", b"<assessmentItem ")))
    check_question_count(question_count - data.count(b'type="category"'))
    try:
        builder.parser.feed(source)
        builder.parser.close()
    except DefusedXmlException as error:
        raise UnreadableFileError("The XML declares entities, which are not allowed.") from error
    except ParseError as error:
        raise UnreadableFileError(
            f"The XML is damaged, cut short or not in the encoding {builder.encoding} ({error})."
        ) from error
    except (LookupError, ValueError) as error:  # Expat supports no multibyte code pages.
        raise UnreadableFileError(
            f"The XML declares the encoding {builder.encoding}. Choose the encoding to read it."
        ) from error
    return builder.close(), builder.encoding


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data


def declare_sources(question: Element, syntax_tags: Container[str], collector: Collector) -> None:
    """Declare the texts in `question`, except in `syntax_tags`, which the reader interprets."""
    for label, text in _iterate_texts(question, syntax_tags):
        collector.declare_source(text, label=label)


def report_other_elements(root: Element, collector: Collector) -> None:
    """Report the texts of `root` that are outside of all questions as unused."""
    if root.tag not in QUESTION_TAGS:
        for _, text in _iterate_texts(root, QUESTION_TAGS):
            collector.report_unused(text, 1, "Outside the questions")


def _iterate_texts(
    element: Element, skipped_tags: Container[str], label: str = ""
) -> Iterator[tuple[str, str]]:
    """Yield each text below `element`, labeled with the child of `element` that contains it."""
    if element.text and not element.text.isspace():
        yield label, element.text
    for child in element:
        if child.tag not in skipped_tags:
            yield from _iterate_texts(child, skipped_tags, label or f"Element <{child.tag}>")
        if child.tail and not child.tail.isspace():
            yield label, child.tail


def get_line_number(element: Element) -> int:
    return int(element.attrib[_LINE_ATTRIBUTE])


def get_element_text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


@lru_cache(maxsize=1024)
def _normalize_name(name: str) -> str:
    """Convert both `namespace}qti-simple-choice` and `simpleChoice` to `simplechoice`."""
    return name.rpartition("}")[2].lower().removeprefix("qti-").replace("-", "")


class _LimitedTreeBuilder:
    def __init__(self, max_question_elements: int) -> None:
        self._max_element_count, self._element_count = max_question_elements, 0
        tree = self._tree = TreeBuilder()
        self._depth = 0
        self.encoding = ""
        self.data, self.close = tree.data, tree.close
        self.parser = DefusedXMLParser(target=self)
        expat = self.parser.parser
        expat.XmlDeclHandler = self._record_encoding
        # Bypasses ElementTree's Python handlers, which double the time. The entity guards stay.
        expat.ordered_attributes = False
        expat.StartElementHandler, expat.EndElementHandler = self.start, self.end

    def _record_encoding(self, version: str, encoding: str | None, standalone: int) -> None:
        self.encoding = self.encoding or (encoding or "utf-8").lower()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise UnreadableFileError(f"The XML is nested more than {MAX_NESTING} deep.")
        if attributes:
            attributes = {_normalize_name(name): value for name, value in attributes.items()}
        if (tag := _normalize_name(tag)) in QUESTION_TAGS:
            attributes[_LINE_ATTRIBUTE] = str(self.parser.parser.CurrentLineNumber)
            self._element_count = 0
        self._element_count += 1
        if self._element_count > self._max_element_count:
            check_count(
                self._element_count,
                self._max_element_count,
                "XML elements in a question or between two",
            )
        self._tree.start(tag, attributes)

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._tree.end(_normalize_name(tag))
