"""Read JSON and YAML in the native schema or in common third-party schemas."""

import base64
import html
import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

import yaml

from quizzes.core.question_types import DEFAULT_TYPE, QUESTION_TYPES
from quizzes.formats import native
from quizzes.formats.collector import Collector, reject_surrogates
from quizzes.formats.decoding import CONTROL_CHARACTERS
from quizzes.formats.errors import InvalidQuestionError, UnmappedColumnsError, UnreadableFileError
from quizzes.formats.fields.headings import Layout, build_unique_names, detect_layout
from quizzes.formats.fields.reader import read_records
from quizzes.formats.fields.record import FloatLiteral, Record, convert_to_text, describe_columns
from quizzes.formats.limits import (
    MAX_NESTING,
    MAX_OBJECTS,
    MAX_VALUES,
    check_count,
    check_question_count,
)
from quizzes.formats.result import Role
from quizzes.formats.yaml_file import YamlError, parse_yaml

_UP_TO_BRACKET = re.compile(r'(?:[^{}\[\]"]++|"(?:[^"\\]++|\\.?)*+"?)*+(.|\Z)')
_NULLABLE_ROLES = {Role.EXPLANATION, Role.CONTEXT, Role.CATEGORY, Role.IMAGE, Role.SOURCES}
_SPACE = re.compile(r"(?:\s++|//.*+)*+")  # Includes comment lines outside a document.
_NATIVE_FIELDS = {"key", "objective", "family", "tags", "stem", "options", "explanation", "sources"}
_NATIVE_OPTION_FIELDS = {"text", "correct", "rationale", "pinned"}


class _JsonObject(dict[str, Any]):
    __slots__ = ("line",)

    def __init__(self, pairs: list[tuple[str, Any]], line: int) -> None:
        super().__init__(pairs)
        self.line = line
        if len(self) < len(pairs):  # Keep each value of a repeated name.
            self.clear()
            names = build_unique_names(name for name, _ in pairs)
            self.update(zip(names, (value for _, value in pairs), strict=True))


def read_json(text: str, collector: Collector) -> None:
    check_count(text.count("{") + text.count("["), MAX_OBJECTS, "objects and lists")
    check_count(text.count(","), MAX_VALUES, "values")
    _read_objects(_parse_documents(text), collector)


def read_yaml(text: str, collector: Collector) -> None:
    try:
        root = parse_yaml(text)
    except YamlError as error:
        collector.report_problem(str(error), error.line)
    else:
        _read_objects(root and _convert_yaml_node(root), collector)


def _convert_yaml_node(node: yaml.Node) -> object:
    if isinstance(node, yaml.MappingNode):
        pairs = [(str(name.value), _convert_yaml_node(value)) for name, value in node.value]
        # Elsewhere, "null" may be the text of an option.
        roles = detect_layout(tuple(name for name, _ in pairs)).roles
        pairs = [
            (name, None if role in _NULLABLE_ROLES and value in ("null", "~") else value)
            for (name, value), role in zip(pairs, roles, strict=True)
        ]
        return _JsonObject(pairs, node.start_mark.line + 1)
    if isinstance(node, yaml.SequenceNode):
        return list(map(_convert_yaml_node, node.value))
    return node.value


def _read_objects(root: object, collector: Collector) -> None:
    finder = _QuestionFinder(collector)
    questions = list(finder.find_questions(root, ""))
    check_question_count(len(questions))
    if not questions and finder.longest_list:
        items = finder.longest_list[:100]
        raise UnmappedColumnsError(
            "No questions were found with fields such as “question”, “options” and “answer”.",
            describe_columns(finder.build_record(item, "") for item in items),
        )
    records = []
    for item, category in questions:
        with collector.read_question_at(item.line):
            # Before an error message can quote a surrogate.
            reject_surrogates(json.dumps([item, category], ensure_ascii=False))
            if _is_native_record(item):
                try:
                    collector.add_entry(native.from_record(dict(item), item.line))
                except ValueError as error:
                    raise InvalidQuestionError(str(error)) from error
            else:
                records.append(finder.build_record(item, category))
    read_records(records, collector)


def _parse_documents(text: str) -> list[object]:
    """Parse `text` as one JSON document, or as consecutive documents as in JSON Lines."""
    line_numbers = iter(_find_object_lines(text))

    def build_object(pairs: list[tuple[str, Any]]) -> _JsonObject:
        return _JsonObject(pairs, next(line_numbers, 0))

    decoder = json.JSONDecoder(
        object_pairs_hook=build_object, parse_float=FloatLiteral, strict=False
    )
    documents, position = [], 0
    try:
        while (whitespace := _SPACE.match(text, position)) and whitespace.end() < len(text):
            document, position = decoder.raw_decode(text, whitespace.end())
            documents.append(document)
    except ValueError as error:
        raise UnreadableFileError(f"The JSON is damaged or cut short ({error}).") from error
    return documents


def _find_object_lines(text: str) -> list[int]:
    """Return each object's starting line number, in the order of the closing braces."""
    line, open_lines, line_numbers = 1, list[int](), []
    child_counts = [0] * (MAX_NESTING + 1)  # Of the open object or list at each depth.
    for match in _UP_TO_BRACKET.finditer(text):
        line += match[0].count("\n")
        if match[1] in {"{", "["}:
            child_counts[len(open_lines)] += 1
            check_question_count(child_counts[len(open_lines)])
            open_lines.append(line)
            if len(open_lines) > MAX_NESTING:
                raise UnreadableFileError(f"The JSON is nested more than {MAX_NESTING} deep.")
            child_counts[len(open_lines)] = 0
        elif open_lines:
            start_line = open_lines.pop()
            if match[1] == "}":
                line_numbers.append(start_line)
    return line_numbers


class _QuestionFinder:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self.longest_list: list[_JsonObject] = []  # For the editor to map if nothing is found.

    def find_questions(
        self, value: object, category: str, name: str = "", line: int = 1
    ) -> Iterator[tuple[_JsonObject, str]]:
        """Yield each question nested in `value` with its category. Report the rest as unused."""
        if self._is_question(value) and isinstance(value, _JsonObject):
            yield value, category
            return
        if isinstance(value, list):
            children = [(name, item) for item in value]
            objects = [item for item in value if isinstance(item, _JsonObject)]
            self.longest_list = max(objects, self.longest_list, key=_get_size)
        elif isinstance(value, _JsonObject):
            children, line = list(value.items()), value.line
            index = self._detect_layout(value).get_index(Role.CATEGORY)
            if index is not None and isinstance(children[index][1], str):
                category = _remove_control_characters(children.pop(index)[1])
                self._collector.declare_category(category, line)
        else:
            label = _remove_control_characters(
                f"Field “{name}”" if name else "Outside the questions"
            )
            self._collector.report_unused(
                _remove_control_characters(convert_to_text(value)), line, label
            )
            return
        has_questions = any(self._is_question(child) for _, child in children)
        for child_name, child in children:
            if has_questions and self._is_invalid_question(child, in_list=isinstance(value, list)):
                yield child, category
            else:
                yield from self.find_questions(child, category, child_name, line)

    def build_record(self, item: _JsonObject, category: str) -> Record:
        fields = _map_strings(_flatten_question(item), _detect_string_decoder(item))
        layout, values = self._detect_layout(fields), list(fields.values())
        options = next((values[index] for index in layout.get_indexes(Role.OPTION_LIST)), None)
        if isinstance(options, list) and FloatLiteral in map(type, options):
            values = list(map(_format_floats, values))  # The key must be written as the options.
        return Record(item.line, tuple(fields), values, layout, category)

    def _detect_layout(self, fields: dict[str, Any]) -> Layout:
        return detect_layout(tuple(fields), self._collector.column_roles)

    def _is_question(self, value: object) -> bool:
        if not isinstance(value, _JsonObject):
            return False
        if not (self._detect_layout(value).is_complete or self._has_options(value)):
            return _is_native_record(value)
        return not self._contains_questions(value)

    def _is_invalid_question(self, value: object, *, in_list: bool) -> bool:
        """Return whether `value`, which stands beside a question, is to be read as one too."""
        is_candidate = isinstance(value, _JsonObject) and (in_list or "question" in value)
        return is_candidate and not self._contains_questions(value)

    def _contains_questions(self, value: Any) -> bool:
        """A quiz object also has a title and "options", but contains a list of questions."""
        lists = (item for item in value.values() if isinstance(item, list))
        return isinstance(value.get("questions"), list) or any(
            self._has_options(item) for items in lists for item in items
        )

    def _has_options(self, value: object) -> bool:
        if not isinstance(value, _JsonObject):
            return False
        layout = self._detect_layout(_flatten_question(value))
        return layout.has_stem and layout.has_options


def _format_floats(value: object) -> object:
    """Replace each float in `value` with its literal text, even `2.0`."""
    if isinstance(value, list):
        return list(map(_format_floats, value))
    return value.text if isinstance(value, FloatLiteral) else value


def _get_size(objects: list[_JsonObject]) -> int:
    return sum(len(item) for item in objects if len(item) > 1)


def _remove_control_characters(text: str) -> str:
    return CONTROL_CHARACTERS.sub("", text)


def _flatten_question(item: _JsonObject) -> dict[str, Any]:
    """Merge into `item` a nested field that holds the stem and options, as some programs write."""
    for name in ("question", "prompt"):
        if isinstance(nested := item.get(name), dict) and detect_layout(tuple(nested)).has_options:
            return {
                field_name: value for field_name, value in item.items() if field_name != name
            } | nested
    return item


def _is_native_record(item: _JsonObject) -> bool:
    options, type_name = item.get("options"), str(item.get("type", DEFAULT_TYPE))
    if "stem" in item and type_name != DEFAULT_TYPE and type_name in QUESTION_TYPES:
        return item.keys().isdisjoint({"answer", "correct", "correct_answer", "options"})
    return (
        "stem" in item
        and not {"answer", "correct"} & item.keys()
        and ("key" in item or item.keys() <= _NATIVE_FIELDS | {"checked"})
        and isinstance(options, list)
        and all(
            isinstance(option, dict)
            and ("pinned" in option or option.keys() <= _NATIVE_OPTION_FIELDS)
            for option in options
        )
    )


def _detect_string_decoder(item: _JsonObject) -> Callable[[str], str]:
    """Return the decoder for `item`. Open Trivia DB uses one of three undeclared encodings."""
    if "incorrect_answers" not in item:
        return str
    if item.get("type") in ("bXVsdGlwbGU=", "Ym9vbGVhbg=="):  # "multiple", "boolean"
        return _decode_base64_text
    question = str(item.get("question"))
    return unquote if "%20" in question and " " not in question else html.unescape


def _decode_base64_text(text: str) -> str:
    try:
        return base64.b64decode(text).decode()
    except ValueError:
        return text


def _map_strings(value: Any, decode_string: Callable[[str], str]) -> Any:
    match value:
        case str():
            return _remove_control_characters(decode_string(value))
        case list():
            return [_map_strings(item, decode_string) for item in value]
        case dict():
            return {
                _map_strings(name, str): _map_strings(item, decode_string)
                for name, item in value.items()
            }
    return value
