"""Accumulate a reader's entries and problems, applying the rules common to all formats."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter

from quizzes.core.content import (
    ENTRY_FIELDS,
    FileProblem,
    QuestionContent,
    QuestionEntry,
    Source,
)
from quizzes.core.question_types.base import QuestionBody
from quizzes.core.question_types.choice import MAX_OPTIONS, ChoiceBody, Option
from quizzes.core.question_types.choice_wording import find_requested_count
from quizzes.core.records import MAX_NAME
from quizzes.formats import words
from quizzes.formats.errors import InvalidQuestionError, UnreadableFileError
from quizzes.formats.images import FindFile, embed_images, find_no_file
from quizzes.formats.keys import KeyBase
from quizzes.formats.limits import MAX_PROBLEMS, check_question_count
from quizzes.formats.result import Column, ParseResult, Role
from quizzes.formats.stated_keys import find_conflicting_key
from quizzes.formats.unused import Fragment, find_unused_fragments, group_fragments
lazy from quizzes.formats.option_order import depends_on_order  # Slow to compile.

NO_KEY_MESSAGE = "No option is marked as correct."

_SELECT_ALL = re.compile(words.SELECT_ALL)


def reject_surrogates(text: str) -> None:
    """Raise `InvalidQuestionError` if `text` contains a lone surrogate."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        surrogate = text[error.start]
        raise InvalidQuestionError(
            f"The text has half of a character, such as a cut-off emoji ({surrogate!a})."
        ) from error


def build_true_false_options(answer: bool | None = None) -> list[Option]:
    return [Option("True", answer is True), Option("False", answer is False)]


class Collector:
    def __init__(
        self,
        key_base: KeyBase | None = None,
        encoding: str | None = None,
        column_roles: Mapping[str, Role] | None = None,
        *,
        shuffle: bool = False,
    ) -> None:
        self.key_base = key_base
        self.encoding = encoding or ""
        self.column_roles = frozenset((column_roles or {}).items())  # Hashable, for caching.
        self.shuffle = shuffle
        self.needs_key_base = False
        self.keys_fit_text = False
        self.entries: list[QuestionEntry] = []
        self.problems: list[FileProblem] = []
        self.images: dict[str, bytes] = {}
        self.columns: dict[str, Column] = {}
        self.present_fields: set[str] = set()  # The `ENTRY_FIELDS` that have a column or a value.
        self.part = ""  # The archive member or worksheet being read.
        self._has_parts = False  # Line numbers restart in each part.
        self._line = 0
        self._third_party_indexes: set[int] = set()  # In `entries`.
        self._sources: list[Fragment] = []  # Of the question being read.
        self._categories: list[Fragment] = []
        self._unused: list[Fragment] = []

    @contextmanager
    def read_question_at(self, line: int) -> Iterator[None]:
        """Scope the reading of the question at `line`, reporting any `InvalidQuestionError`."""
        self._line, self._sources = line, []
        try:
            yield
        except InvalidQuestionError as error:
            self.report_problem(str(error), is_rejection=True)
        else:
            if self._sources:
                self._unused += find_unused_fragments(self._sources, self.entries[-1])

    def declare_source(self, text: str, line: int | None = None, label: str = "") -> None:
        """Register `text` as input of the current question, to report any part left unused."""
        if text := text.strip():
            self._sources.append(Fragment(line or self._line, text, label, self.part))

    def declare_category(self, name: str, line: int) -> None:
        """Declare the category of a section. It is unused unless a question gets it."""
        self._categories.append(Fragment(line, name, "Categories", self.part))

    def report_unused(self, text: str, line: int, label: str = "") -> None:
        if text := text.strip():
            self._unused.append(Fragment(line, text, label, self.part))

    def report_problem(
        self, message: str, line: int | None = None, *, is_rejection: bool = False
    ) -> None:
        if len(self.problems) >= MAX_PROBLEMS:
            raise UnreadableFileError(
                f"The file has over {MAX_PROBLEMS:,} problems, such as: {message}"
            )
        self._has_parts |= bool(self.part)
        message = f"{self.part}: {message}" if self.part else message
        self.problems.append(
            FileProblem(self._line if line is None else line, message, is_rejection)
        )

    def add_question(
        self,
        stem: str,
        answers: Sequence[Option] | QuestionBody,
        explanation: str = "",
        *,
        identifier: str = "",
        objective: str = "",
        tags: Sequence[str] = (),
        sources: Sequence[Source] = (),
        shuffle: bool | None = None,
        allows_any_count: bool = False,
        find_file: FindFile = find_no_file,
        no_key_reason: str = NO_KEY_MESSAGE,
    ) -> None:
        """Add a question from a third-party format. All texts must already be Markdown.

        `answers` is the options of a choice question, or the body of another type. `shuffle` is
        the file's own setting, or None if it has none. `allows_any_count` means that the file lets
        a learner select any number of options.
        """

        def convert_text(text: str) -> str:
            return text and embed_images(text, find_file, self.images, self.report_problem).strip()

        if isinstance(answers, QuestionBody):
            if (count := len(answers.to_editor_rows())) > (maximum := answers.row_schema.max_count):
                raise InvalidQuestionError(f"It has {count:,} answers, and the limit is {maximum}.")
            body = answers.map_texts(convert_text)
        else:
            stated_key = explanation and find_conflicting_key(explanation, answers)
            if stated_key and any(option.correct for option in answers):
                answers = [replace(option, correct=False) for option in answers]
                no_key_reason = f"The explanation gives the answer “{stated_key}”, unlike the key."
            options = self._convert_options(stem, answers, explanation, shuffle, convert_text)
            hides_count = allows_any_count or _SELECT_ALL.search(" ".join(stem.lower().split()))
            requested_count = find_requested_count(stem)
            body = ChoiceBody(options, bool(hides_count and not requested_count))
            if requested_count and 0 < (key_count := len(body.answer_texts)) < requested_count:
                self.report_problem(
                    f"The question asks for {requested_count} options, but its key has "
                    f"{key_count}. Check the key."
                )
        content = QuestionContent(
            convert_text(stem), body, convert_text(explanation), tuple(sources)
        )
        if len(identifier) > MAX_NAME or not identifier.isprintable():
            identifier = ""
        entry = QuestionEntry(content, identifier, objective, tags=tuple(tags), line=self._line)
        self.add_entry(entry, no_key_reason)
        self._third_party_indexes.add(len(self.entries) - 1)

    def _convert_options(
        self,
        stem: str,
        options: Sequence[Option],
        explanation: str,
        shuffle: bool | None,
        convert_text: Callable[[str], str],
    ) -> tuple[Option, ...]:
        """Return the nonempty `options`, pinned unless they may be shuffled."""
        if any(option.correct and not option.text.strip() for option in options):
            raise InvalidQuestionError("The correct option is empty.")
        if shuffle is not None or self.shuffle:
            self.present_fields.add("pinned")
        keeps_order = not (shuffle or self.shuffle) or depends_on_order(stem, options, explanation)
        return tuple(
            Option(
                convert_text(option.text),
                option.correct,
                convert_text(option.rationale),
                option.pinned or keeps_order,
            )
            for option in options
            if option.text.strip()
        )

    def add_entry(self, entry: QuestionEntry, no_key_reason: str = NO_KEY_MESSAGE) -> None:
        """Validate `entry` and add it unmodified."""
        body = entry.content.body
        reject_surrogates("".join(entry.texts))
        if not entry.content.stem.strip():
            raise InvalidQuestionError("The text of the question is missing.")
        if isinstance(body, ChoiceBody):
            if not 2 <= (count := len(body.options)) <= MAX_OPTIONS:
                raise InvalidQuestionError(
                    f"A question needs 2 to {MAX_OPTIONS} options, and this has {count}."
                )
            if any(option.rationale for option in body.options):
                self.present_fields.add("rationale")
        check_question_count(len(self.entries) + 1)
        self.entries.append(entry)
        self.present_fields |= entry.nonempty_fields
        if body.answer_texts:
            self.present_fields.add("correct")
        else:
            reason = no_key_reason if isinstance(body, ChoiceBody) else "It has no usable answer."
            self.report_problem(f"{reason} The question is a draft that needs a key.")

    def build_result(self, format: str) -> ParseResult:
        absent_fields = ENTRY_FIELDS - self.present_fields
        objectives = {"", *(entry.objective for entry in self.entries)}
        unused_categories = [name for name in self._categories if name.text not in objectives]
        return ParseResult(
            [
                replace(entry, absent_fields=absent_fields)
                if index in self._third_party_indexes
                else entry
                for index, entry in enumerate(self.entries)
            ],
            self.problems if self._has_parts else sorted(self.problems, key=attrgetter("line")),
            self.images,
            format,
            self.needs_key_base,
            self.keys_fit_text,
            self.encoding,
            group_fragments(self._unused + unused_categories),
            list(self.columns.values()),
        )
