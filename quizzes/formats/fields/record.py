"""One row of a sheet, or one object of a JSON or YAML file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from quizzes.formats.fields.headings import Layout
from quizzes.formats.result import Column, Role

_MAX_SAMPLE_LENGTH = 80


class FloatLiteral(float):
    """A JSON number that keeps its notation, so that `3.10` is not displayed as `3.1`."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    names: tuple[str, ...]
    values: Sequence[object]
    layout: Layout
    category: str = ""  # The category of the enclosing object.

    def get_value(self, index: int | None) -> object:
        return None if index is None or index >= len(self.values) else self.values[index]

    def get_text(self, index: int | None) -> str:
        if (value := self.get_value(index)) is None:
            return ""
        if isinstance(value, dict) and index in self.layout.get_indexes(Role.EXPLANATION):
            return convert_to_text(value) or _join_sentences(value)
        return convert_to_text(value)

    def get_role_text(self, role: Role) -> str:
        indexes = self.layout.indexes.get(role)
        return self.get_text(indexes[0]) if indexes else ""


def update_columns(columns: dict[str, Column], record: Record) -> dict[str, Column]:
    """Add to `columns` each field of `record` that has no sample yet, and return `columns`."""
    for index, name in enumerate(record.names):
        if name not in columns or not columns[name].sample:
            sample = ", ".join(text for _, text in iterate_leaves(record.get_value(index)))
            columns[name] = Column(name, record.layout.roles[index], sample[:_MAX_SAMPLE_LENGTH])
    return columns


def describe_columns(records: Iterable[Record]) -> list[Column]:
    columns: dict[str, Column] = {}
    for record in records:
        update_columns(columns, record)
    return list(columns.values())


def iterate_leaves(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Yield the field name and text of each nonempty scalar at any depth in `value`."""
    if isinstance(value, dict):
        for child_name, child in value.items():
            yield from iterate_leaves(child, child_name)
    elif isinstance(value, list):
        for child in value:
            yield from iterate_leaves(child, name)
    elif text := convert_to_text(value):
        yield name, text


def _join_sentences(value: object) -> str:
    """Join the prose at any depth in `value`. A one-letter field name is an option's label."""
    return "\n\n".join(
        f"({name.upper()}) {text}" if len(name) == 1 else text
        for name, text in iterate_leaves(value)
        if len(name) == 1 or " " in text or not text.isascii()
    )


def convert_to_text(value: object) -> str:
    match value:
        case str():
            return value.strip()
        # Data frames write integer ids and keys as `2.0`.
        case FloatLiteral(text=text) if not text.endswith(".0"):
            return text
        case float() if value.is_integer():
            return str(int(value))
        case int() | float():
            return str(value)
        case {"text": str(text)} | {"stem": str(text)} | {"name": str(text)}:
            return text.strip()
        case list(lines):
            return "\n".join(line for line in lines if isinstance(line, str)).strip()
    return ""
