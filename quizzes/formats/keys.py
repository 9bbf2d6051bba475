"""Resolve an answer key such as `B`, `1,3` or `Paris` to option indexes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from string import ascii_lowercase
from typing import Literal

from quizzes.formats import words
from quizzes.formats.errors import UnsupportedTypeError

AnswerKey = frozenset[int]
KeyBase = Literal[0, 1, "answer"]  # The first option's number, or "answer" for option text.
KEY_BASES: dict[str, KeyBase] = {"0": 0, "1": 1, "answer": "answer"}

# "e", "i" and "y" are also labels, so a conjunction must stand between two others.
_CONJUNCTION = re.compile(rf"(?<=[\w)]),? {words.AND} (?=[\w(])|(?=[^ -~]){words.AND}")
_SEPARATOR = re.compile(r"[,;|/&+、\s]+")
_ID_SEPARATOR = re.compile(r"[,;、] ?")
_LABEL = re.compile(
    r"(?:option|opt|choice|answer)?_?[(\[]?(?:([a-z])|(\d{1,3})(?:[.,]0+)?)[)\].:]?", re.ASCII
)
_LABEL_WORD = re.compile(rf"\b(?:{words.OPTION}|{words.OPTIONS}|{words.ANSWER}) ")
_TEXT_SEPARATORS = [
    re.compile(pattern) for pattern in (r"\Z.", r"\|", "\n", ";", ",", rf",? {words.AND} |[,、，]")
]
_ANY_TEXT_SEPARATOR = re.compile(r"[|\n;,、， ]")  # Each of the above needs one of these.
_ORDERING = re.compile(words.ORDERING)
_BITS = {"1": True, "0": False}
_MAX_LABELS_LENGTH = 200
# The ratio tolerates an isolated typo among the keys of a long file.
_MAJORITY_RATIO = 5


def normalize_option_text(text: str) -> str:
    """Normalize `text` so that an option and an answer key that quotes it compare equal."""
    return " ".join(text.replace("**", "").replace("`", "").split()).casefold().rstrip(".")


def split_labels(value: str) -> list[str]:
    """Split `A, C`, `AC` or `Option 2` into labels. Return [] for any other `value`."""
    value = unicodedata.normalize("NFKC", value).strip().rstrip("。")
    return [*_parse_labels(value)] if len(value) <= _MAX_LABELS_LENGTH else []


@lru_cache(maxsize=256)  # A file repeats a few keys.
def _parse_labels(value: str) -> Sequence[str]:
    if re.fullmatch("[A-H]{2,8}", value) and list(value) == sorted(set(value)):
        return list(value.lower())
    value = _CONJUNCTION.sub(",", _LABEL_WORD.sub("", value.lower().strip("[] ,;")))
    labels = [_LABEL.fullmatch(word.strip("'\"")) for word in _SEPARATOR.split(value)]
    return [label[1] or str(int(label[2])) for label in labels if label] if all(labels) else []


def reject_ordering(labels: Sequence[str], option_count: int, stem: str) -> None:
    """Raise `UnsupportedTypeError` if the key `labels` are a sequence rather than a set.

    That needs two of three signs: they are unsorted, name every option, or `stem` asks for order.
    """
    if len(labels) < 3 or len(set(labels)) < len(labels):
        return
    is_unsorted, is_complete = list(labels) != sorted(labels), len(labels) == option_count
    if is_unsorted + is_complete + bool(_ORDERING.search(stem.lower())) >= 2:
        raise UnsupportedTypeError("ordering, without a type that says so")


def is_true_or_false(texts: Sequence[str]) -> bool:
    return len(texts) == 2 and set(map(words.parse_boolean, texts)) == {True, False}


def implies_true_or_false(stem: str, answer: str) -> bool:
    """Return whether `answer` makes `stem` true/false. After a question, `F` may be a symbol."""
    is_symbol = len(answer) == 1 and answer.isascii() and stem.endswith("?")
    return words.parse_boolean(answer) is not None and not is_symbol


def match_answer_texts(expected: Sequence[str], candidates: Sequence[str]) -> AnswerKey:
    """Return the indexes of `expected` in `candidates`, or none unless each occurs exactly once."""
    if all(item and candidates.count(item) == 1 for item in expected):
        return frozenset(candidates.index(item) for item in expected)
    return frozenset()


def match_option_texts(values: Sequence[str], texts: Sequence[str]) -> AnswerKey:
    """Return the indexes of the `texts` that `values` quote, whole or as a delimited list."""
    if exact_match := match_answer_texts(
        [value.strip() for value in values], [text.strip() for text in texts]
    ):
        return exact_match
    answer = _BITS.get(joined := "".join(values), words.parse_boolean(joined))
    if answer is not None and is_true_or_false(texts):
        return frozenset({list(map(words.parse_boolean, texts)).index(answer)})
    if len(joined) == 1 and not any(0 < len(text) <= len("**B**.") for text in texts):
        return frozenset()  # Most keys are one letter, and normalizing each option is slow.
    normalized_texts = [normalize_option_text(text) for text in texts]
    has_separator = _ANY_TEXT_SEPARATOR.search(" ".join(values))
    for separator in _TEXT_SEPARATORS if has_separator else _TEXT_SEPARATORS[:1]:
        parts = [normalize_option_text(part) for value in values for part in separator.split(value)]
        if key := match_answer_texts(parts, normalized_texts):
            return key
    return frozenset()


def _match_labeled_texts(values: Sequence[str], texts: Sequence[str]) -> AnswerKey:
    """Return the indexes of the `texts` that `values` quote with their letter, as `B) Paris`."""
    return match_option_texts(
        [re.sub(r"^\(?(\w)(?:[):]| [-–—])", r"\1.", value) for value in values],
        [f"{name}. {text}" for name, text in zip(ascii_lowercase, texts, strict=False)],
    )


@lru_cache(maxsize=256)  # A file repeats a few keys.
def _match_labels(
    values: tuple[str, ...], has_texts: tuple[bool, ...], labels: tuple[str, ...]
) -> tuple[AnswerKey, AnswerKey, AnswerKey]:
    """Return the options that `values` name by label or letter, counting from 0, and from 1."""
    key_labels, count = split_labels(",".join(values)), len(has_texts)

    # An empty option keeps its index, but no key can match it.
    def match_names(names: Iterable[object]) -> AnswerKey:
        pairs = zip(names, has_texts, strict=False)
        return match_answer_texts(key_labels, [str(n) if has_text else "" for n, has_text in pairs])

    ids = [label.lower() for label in labels]
    id_match = match_names(ids) or match_answer_texts(
        [name for value in values for name in _ID_SEPARATOR.split(value.lower())], ids
    )
    has_letter_ids = any(name in ascii_lowercase or name in words.LATIN_LABELS for name in ids)
    letter_match = id_match or match_names(() if has_letter_ids else ascii_lowercase)
    return letter_match, match_names(range(count)), match_names(range(1, count + 1))


class KeyAmbiguity(Enum):
    """Why an answer key cannot be resolved. Each value is a message template."""

    UNMATCHED = "The key “{}” does not name exactly one option or set of options."
    BASE = "The key “{}” could count from 0 or from 1. Say which, and import the file again."
    BASE_OR_TEXT = (
        "The key “{}” could be the answer itself, or count from 0 or from 1. "
        "Say which, and import the file again."
    )
    TEXT_OR_POSITION = "The key “{}” is both the text of one option and the position of another."


@dataclass(frozen=True, slots=True)
class KeyInterpretations:
    """The options that one answer key selects under each convention; empty if it does not match."""

    text: AnswerKey
    letter: AnswerKey
    from_zero: AnswerKey
    from_one: AnswerKey

    @classmethod
    def from_values(
        cls, values: Sequence[str], texts: Sequence[str], labels: Sequence[str]
    ) -> KeyInterpretations:
        letter, from_zero, from_one = _match_labels(
            tuple(values), tuple(map(bool, texts)), tuple(labels)
        )
        if not (letter or split_labels(",".join(values))):
            letter = _match_labeled_texts(values, texts)
        return cls(match_option_texts(values, texts), letter, from_zero, from_one)

    @property
    def is_position(self) -> bool:
        return bool(self.letter or self.from_zero or self.from_one)


class KeyConvention:
    """How a column of answer keys identifies options, inferred from its unambiguous keys."""

    def __init__(
        self, column: Sequence[KeyInterpretations], base: KeyBase | None, default_base: int | None
    ):
        counts: Counter[str] = Counter()
        for interpretations in column:
            if interpretations.text:
                counts["text"] += not interpretations.is_position
            elif interpretations.is_position:
                counts["position"] += 1
                counts["zero"] += bool(interpretations.from_zero and not interpretations.from_one)
                counts["one"] += bool(interpretations.from_one and not interpretations.from_zero)

        def has_majority(first_kind: str, second_kind: str) -> bool:
            return counts[first_kind] > _MAJORITY_RATIO * counts[second_kind]

        has_base = base is not None or default_base is not None
        self.fits_text = all(interpretations.text for interpretations in column)
        self._prefers_text = base == "answer" or has_majority("text", "position")
        self._prefers_position = has_majority("position", "text") or (
            has_base and not self._prefers_text
        )
        inferred_base = (
            0 if has_majority("zero", "one") else 1 if has_majority("one", "zero") else None
        )
        selected_base = base if isinstance(base, int) else inferred_base
        self._base = default_base if selected_base is None and not counts["zero"] else selected_base

    def resolve(self, interpretations: KeyInterpretations) -> AnswerKey | KeyAmbiguity:
        index_keys = [interpretations.from_zero, interpretations.from_one]
        if self._prefers_text:
            return interpretations.text or interpretations.letter or KeyAmbiguity.UNMATCHED
        if interpretations.letter:
            position = interpretations.letter
        elif self._base is not None:
            position = index_keys[self._base]
        elif any(index_keys):
            return KeyAmbiguity.BASE_OR_TEXT if self.fits_text else KeyAmbiguity.BASE
        else:
            return interpretations.text or KeyAmbiguity.UNMATCHED
        if (
            position
            and interpretations.text not in (position, frozenset())
            and not self._prefers_position
        ):
            return KeyAmbiguity.TEXT_OR_POSITION
        return position or interpretations.text or KeyAmbiguity.UNMATCHED
