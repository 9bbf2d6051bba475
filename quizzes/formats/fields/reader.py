"""Convert records to questions, inferring the answer key convention from the whole file."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from quizzes.core.question_types.choice import MAX_OPTIONS, Option
from quizzes.formats.collector import NO_KEY_MESSAGE, Collector, build_true_false_options
from quizzes.formats.errors import InvalidQuestionError, UnsupportedTypeError
from quizzes.formats.fields.headings import normalize_heading
from quizzes.formats.fields.options import (
    OPTION_SYNTAX_FIELDS,
    build_shuffled_options,
    extract_correct_flags,
    extract_key_texts,
    extract_options,
    parse_flag,
    starts_with_initial,
    strip_letter_prefix,
)
from quizzes.formats.fields.record import Record, iterate_leaves, update_columns
from quizzes.formats.fields.sources import parse_sources
from quizzes.formats.fields.typed_records import detect_type, read_body
from quizzes.formats.keys import (
    AnswerKey,
    KeyAmbiguity,
    KeyConvention,
    KeyInterpretations,
    implies_true_or_false,
    is_true_or_false,
    reject_ordering,
    split_labels,
)
from quizzes.formats.markup.html import convert_html, convert_html_or_plain
from quizzes.formats.markup.plain import convert_plain_or_markdown, format_code_block
from quizzes.formats.result import Role

_FIELD_BY_ROLE = {
    Role.EXPLANATION: "explanation",
    Role.RATIONALE: "rationale",
    Role.TAGS: "tags",
    Role.SOURCES: "sources",
}
_TYPED_SYNTAX = {Role.KIND, Role.ANSWER, Role.TOLERANCE, "range"}  # Roles and field names.
# One cell may hold several options or distractors, which the entry may reorder.
_LIST_ROLES = {Role.OPTION_LIST, Role.DISTRACTOR, Role.ANSWER}
_UNSUPPORTED_TYPE = re.compile(
    r"essay|match|open|poll|draw|order|sort|slide|word.?cloud",
    re.IGNORECASE,
)
_CHOICE_TYPE = re.compile(r"choice|multi|single|select|checkbox|radio|^m[acr]q?$", re.IGNORECASE)
_ANY_COUNT_TYPE = re.compile(
    r"(?:multi(?:ple)?|many).?(?:select|answer|response)|many.?choice|checkbox|select.?all"
    r"|^(?:m[ar]q?|msq|sata)$",
    re.IGNORECASE,
)
_TRUE_FALSE_TYPE = re.compile(r"true.{0,4}false|bool|^t/?f$", re.IGNORECASE)
_COLUMN_REFERENCE = re.compile(r"(?:option|choice|answer)[ _]?\d", re.IGNORECASE)
_LIST_SEPARATOR = re.compile(r"[\n|;,]|\s(?=\(?[B-H][.)] )")
_TAG_SEPARATOR = re.compile("[,\n]")
# Tags in use, unlike the `<b>` that a question about HTML names.
_INLINE_HTML = re.compile(
    r"\w<su[bp]>[^<>]++</su|[.?:]<br ?/?>\w|\w <code>[^<>]++</code>"
    r"|<code>[^<>&]*+&(?:lt|gt|amp);[^<>]*+</code>|</[a-z]++>&nbsp;"
)
_WRAPPED_IN_HTML = re.compile(r"\s*<(p|div)\b.*</\1>", re.DOTALL)


@dataclass(slots=True)
class _PendingQuestion:
    """A record's raw options and answer keys, before the file's key convention is known."""

    record: Record
    options: list[Option]
    type_name: str = field(default="", kw_only=True)  # Empty for a choice question.
    keys: dict[str, tuple[str, KeyInterpretations]] = field(default_factory=dict)  # By field name.


def read_records(records: Sequence[Record], collector: Collector) -> None:
    questions: list[_PendingQuestion] = []
    for record in records:
        update_columns(collector.columns, record)
        with collector.read_question_at(record.line):
            questions.append(_parse_record(record))
    _report_possible_initials([question.record for question in questions], collector)
    roles = {column.role for column in collector.columns.values()}
    collector.present_fields |= {name for role, name in _FIELD_BY_ROLE.items() if role in roles}

    columns = defaultdict(list)
    for question in questions:
        for name, (_, interpretations) in question.keys.items():
            columns[name].append(interpretations)
    default_base = questions[0].record.layout.default_base if questions else None
    conventions = {
        name: KeyConvention(column, collector.key_base, default_base)
        for name, column in columns.items()
    }
    collector.keys_fit_text |= any(convention.fits_text for convention in conventions.values())
    for question in questions:
        with collector.read_question_at(question.record.line):
            _add_question(question, conventions, collector)


def _parse_record(record: Record) -> _PendingQuestion:
    layout = record.layout
    if type_name := detect_type(record):
        return _PendingQuestion(record, [], type_name=type_name)
    if _UNSUPPORTED_TYPE.search(question_type := record.get_role_text(Role.KIND)):
        raise UnsupportedTypeError(question_type)
    keys = {}
    for group in layout.keys:
        values = [text for index in group for text in extract_key_texts(record.get_value(index))]
        if values:
            keys[record.names[group[0]]] = values
    first_key = next(iter(keys.values()), [])
    if _has_distractors_only(record):
        return _PendingQuestion(record, build_shuffled_options(first_key, record))

    labels, options = extract_options(record)
    if not any(option.text for option in options):
        # With no options to index, 1 and 0 are true and false.
        is_declared, answer = _is_true_false_type(question_type), "".join(first_key)
        if is_declared or implies_true_or_false(record.get_role_text(Role.STEM), answer):
            if len(keys) == 1 and (flag := parse_flag(answer)) is not None:
                return _PendingQuestion(record, build_true_false_options(flag))
            labels, options = [], build_true_false_options()
        elif keys:
            raise UnsupportedTypeError("an answer without options")
    if len(key_labels := split_labels(",".join(first_key))) > 1:
        option_count = sum(bool(option.text) for option in options)
        reject_ordering(key_labels, option_count, record.get_role_text(Role.STEM))
    if len(options) > 4 * MAX_OPTIONS:
        raise InvalidQuestionError(f"A question can have at most {MAX_OPTIONS} options.")
    for group in layout.keys:
        if flags := extract_correct_flags(record, group, len(options)):
            options = [
                replace(option, correct=flag) for option, flag in zip(options, flags, strict=True)
            ]
            keys.pop(record.names[group[0]], None)
    texts = [option.text for option in options]
    parsed_keys = {
        name: (
            ", ".join(values),
            KeyInterpretations.from_values(values, texts, _get_option_ids(labels, name, values)),
        )
        for name, values in keys.items()
    }
    return _PendingQuestion(record, options, parsed_keys)


def _is_true_false_type(type_name: str) -> bool:
    return bool(_TRUE_FALSE_TYPE.search(type_name)) or is_true_or_false(type_name.split("/"))


def _report_possible_initials(records: Sequence[Record], collector: Collector) -> None:
    """Report the `records` whose options lose `A.` and `B.`, if most have no such labels."""
    lettered = [record for record in records if starts_with_initial(record)]
    for record in lettered if 2 * len(lettered) <= len(records) else []:
        if not any(option.text.startswith("B. ") for option in extract_options(record)[1]):
            collector.report_problem(
                "“A.” and “B.” were removed from the options as labels. "
                "If they are initials, restore them.",
                record.line,
            )


def _has_distractors_only(record: Record) -> bool:
    """Return whether `record` lists its wrong answers apart from the key, and so has no order."""
    roles = record.layout.indexes
    return Role.DISTRACTOR in roles and Role.OPTION not in roles and Role.OPTION_LIST not in roles


def _get_option_ids(labels: list[str], key_field: str, values: list[str]) -> list[str]:
    """Return `labels`, or [] if they are merely 1, 2, 3: a numeric key may still be 0-based."""
    if not all(label == str(number) for number, label in enumerate(labels, start=1)):
        return labels
    refers_to_labels = key_field.lower().endswith(("id", "ids")) or _COLUMN_REFERENCE.match(
        values[0]
    )
    return labels if refers_to_labels else []


def _add_question(
    question: _PendingQuestion, conventions: dict[str, KeyConvention], collector: Collector
) -> None:
    record, layout = question.record, question.record.layout
    key, no_key_reason = _resolve_answer_key(question, conventions, collector)
    is_html = _WRAPPED_IN_HTML.match(record.get_role_text(Role.STEM))

    def get_converter(index: int | None) -> Callable[[str], str]:
        if index is not None and _WRAPPED_IN_HTML.match(record.get_text(index)) and is_html:
            return convert_html
        is_markup = is_html or index in layout.html
        return convert_html_or_plain if is_markup else _convert_untyped_text

    def convert_fields(*roles: Role) -> str:
        indexes = [index for role in roles for index in layout.get_indexes(role)]
        texts = [get_converter(index)(record.get_text(index)) for index in indexes]
        return "\n\n".join(filter(None, texts))

    stem = convert_fields(Role.CONTEXT, Role.STEM)
    if code := record.get_role_text(Role.CODE):
        stem += f"\n\n{format_code_block(code)}"
    if image := record.get_role_text(Role.IMAGE):
        stem += f"\n\n![]({quote(image, safe='%/:;,?&=+')})"
    convert = get_converter(layout.get_index(Role.OPTION_LIST))
    _declare_sources(question, collector)
    options = [
        Option(convert(option.text), index in key, option.rationale and convert(option.rationale))
        for index, option in enumerate(question.options)
    ]
    warn = collector.report_problem
    collector.add_question(
        stem,
        read_body(record, question.type_name, convert, warn) if question.type_name else options,
        convert_fields(Role.EXPLANATION),
        identifier=record.get_role_text(Role.IDENTIFIER),
        objective=record.get_role_text(Role.CATEGORY) or record.category,
        tags=list(
            filter(None, map(str.strip, _TAG_SEPARATOR.split(record.get_role_text(Role.TAGS))))
        ),
        sources=parse_sources(record.get_role_text(Role.SOURCES)),
        shuffle=_has_distractors_only(record) or None,
        allows_any_count=bool(_ANY_COUNT_TYPE.search(record.get_role_text(Role.KIND))),
        no_key_reason=no_key_reason,
    )


def _convert_untyped_text(text: str) -> str:
    is_html = "<" in text and _INLINE_HTML.search(text)
    return (convert_html_or_plain if is_html else convert_plain_or_markdown)(text)


def _declare_sources(question: _PendingQuestion, collector: Collector) -> None:
    record = question.record
    for name, role, value in zip(record.names, record.layout.roles, record.values, strict=False):
        for field_name, text in iterate_leaves(value):
            label = f"Field “{field_name}” of “{name}”" if field_name else f"Column “{name}”"
            if role is Role.UNUSED:
                collector.report_unused(text, record.line, label)
            elif question.type_name and (field_name or role) in _TYPED_SYNTAX:
                continue  # `read_body` interprets it.
            elif not _is_syntax(role, field_name, text):
                for part in _LIST_SEPARATOR.split(text) if role in _LIST_ROLES else [text]:
                    collector.declare_source(strip_letter_prefix(part.strip()), label=label)


def _is_syntax(role: Role, field_name: str, text: str) -> bool:
    """Return whether `text` is interpreted, as a label or a flag is, rather than displayed."""
    if role is Role.KIND:
        is_choice = _CHOICE_TYPE.search(text) or _ANY_COUNT_TYPE.search(text)
        return bool(is_choice) or _is_true_false_type(text)
    if role is Role.ANSWER or (
        field_name and normalize_heading(field_name) in OPTION_SYNTAX_FIELDS
    ):
        return bool(split_labels(text)) or parse_flag(text) is not None
    return role is Role.IMAGE and not field_name


def _resolve_answer_key(
    question: _PendingQuestion, conventions: dict[str, KeyConvention], collector: Collector
) -> tuple[AnswerKey, str]:
    """Return the answer key on which all fields agree, or an empty key and the reason."""
    keys = {frozenset(index for index, option in enumerate(question.options) if option.correct)}
    ambiguities = {}
    for name, (value, interpretations) in question.keys.items():
        match conventions[name].resolve(interpretations):
            case KeyAmbiguity() as ambiguity:
                ambiguities[ambiguity] = ambiguity.value.format(value[:80])
                if ambiguity is KeyAmbiguity.UNMATCHED and split_labels(value):
                    return frozenset(), ambiguities[ambiguity]
            case key:
                keys.add(key)
    keys.discard(frozenset())
    if len(keys) == 1:
        return keys.pop(), ""
    if keys:
        return frozenset(), "The key is given twice, and the two disagree."
    collector.needs_key_base |= (
        KeyAmbiguity.BASE in ambiguities or KeyAmbiguity.BASE_OR_TEXT in ambiguities
    )
    return frozenset(), next(iter(ambiguities.values()), NO_KEY_MESSAGE)
