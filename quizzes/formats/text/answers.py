"""Parse the value after `Answer:`, which may give labels, option text or both."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_lowercase

from quizzes.formats import words
from quizzes.formats.keys import (
    AnswerKey,
    is_true_or_false,
    match_answer_texts,
    match_option_texts,
    normalize_option_text,
    reject_ordering,
    split_labels,
)
from quizzes.formats.text.marks import ParsedOption

_LABEL = r"\(?(?:[A-Za-z]|\d\d?)\)?"
_JOINER = rf"(?:,? {words.AND} |(?=[^ -~]){words.AND}|[,;、，] ?| ?& ?)"
_LEADING_LABELS = re.compile(
    rf"(?i:options? )?({_LABEL}(?:(?:{_JOINER}| ?[/+] ?){_LABEL}(?![\w']))*+)"
    r"(?:(?<=\))[.:]?|[.:,](?![A-Za-z\d])|[。，、．]| ?[–—]| -"
    r"|(?= \(| because| is | are |\n| \W+$)|$)\s*+(.*)",
    re.DOTALL,
)
_LATER_LABEL = re.compile(rf"(?:\n|{_JOINER})\(?([A-Za-z])(?:[.):]| [-–—]| \() ?")
_SPACED_LABEL = re.compile(r"\s\(?([A-Za-z])[.)] ")
_AMBIGUOUS_SUFFIX = re.compile(
    r"(?:\W*+(?:(?:and|or|also) )*+[A-H]\b)++\W*+$|(?:is|are) (?:wrong|incorrect|not correct)\b"
)
_CAPITAL = re.compile(r"(?<![\w/+-])[A-H](?![\w/+#-])(?<![À-ɏ].)(?![À-ɏ])", re.ASCII)
# A label that ends the key's own sentence, or that is called correct.
_FURTHER_KEY = re.compile(
    r"^(?!because|since|not\b)[a-z][^.,;\n]* ([A-H])\W*$|\b([A-H]) is (?:also )?(?:correct|right)\b"
)
_LEADING_JOINER = re.compile(rf"^\W*?(?:{_JOINER}|{words.AND} )(?:also )?")
_MAX_SHORT_REMARK_WORDS = 4
_EMPTY_KEY: AnswerKey = frozenset()


def read_answer(value: str, options: Sequence[ParsedOption], stem: str) -> tuple[AnswerKey, str]:
    """Return the `options` that `value` selects, and any trailing explanation."""
    value = value.strip().strip("_✅✓✔ ")
    texts = [option.text for option in options]
    labels = [option.label for option in options]
    is_labeled = all(labels)
    if latin_labels := {option.letter: option.label for option in options if option.letter}:
        # A Latin B may stand for the second letter or for the Cyrillic letter of the same shape.
        if value[:1].lower() in latin_labels.values() and not value[1:2].isalpha():
            return _EMPTY_KEY, value
        value = _transliterate_labels(value, latin_labels)
    reject_ordering(split_labels(value), len(options), stem)

    def find_by_labels(key_labels: Sequence[str]) -> AnswerKey:
        if is_labeled and (key := match_answer_texts(key_labels, labels)):
            return key
        # Letters can index unlettered options. Digits cannot: they might be 0-based.
        is_lettered = is_labeled and not labels[0].isdigit()
        return (
            _EMPTY_KEY
            if is_lettered
            else match_answer_texts(key_labels, list(ascii_lowercase[: len(options)]))
        )

    # `AC` names two options, unless one of them is "AC".
    if len(value) > 1 and value.isalpha() and (key := match_option_texts([value], texts)):
        return key, ""
    if is_labeled and (key := match_answer_texts(split_labels(value.strip("`*")), labels)):
        return key, ""
    if key := match_option_texts([value], texts):
        return key, ""
    if key := find_by_labels(split_labels(value.strip("`*"))):
        return key, ""
    if leading := _LEADING_LABELS.match(value):
        return _reconcile_trailing_text(
            find_by_labels(split_labels(leading[1])), leading[2], options
        )
    label, _, rest = value.partition(" ")
    if (key := find_by_labels([label.lower()])) and key == match_option_texts([rest], texts):
        return key, ""
    sentence, *remainder = re.split(r"[.,;:!] | [-–—] | (?=\(|because)|\n", value, maxsplit=1)
    key = match_option_texts([sentence], texts)
    # In "Paris, Rome and others" the first name may be only part of the key.
    is_complete = is_true_or_false(texts) or not _mentions_other_option(remainder, texts, key)
    return (key, "".join(remainder)) if key and is_complete else (_EMPTY_KEY, "")


def _transliterate_labels(value: str, latin_labels: dict[str, str]) -> str:
    """Replace the list of non-Latin labels at the start of `value`. `1` stands for `①`."""
    latin_labels = latin_labels | {
        unicodedata.normalize("NFKC", letter): label for letter, label in latin_labels.items()
    }
    letter = f"[{''.join(latin_labels)}]"
    leading = re.match(rf"\(?{letter}(?:(?:{_JOINER}| ){letter})*(?!\w)", value, re.IGNORECASE)
    if not leading:
        return value
    return leading[0].lower().translate(str.maketrans(latin_labels)) + value[leading.end() :]


def _reconcile_trailing_text(
    key: AnswerKey, rest: str, options: Sequence[ParsedOption]
) -> tuple[AnswerKey, str]:
    """Check `key` against `rest`, the text after its labels, which may quote or add options."""
    if not key or not re.search(r"\w", rest):
        return key, ""
    texts = [option.text for option in options]
    if quoted_key := match_option_texts([rest], texts) or match_option_texts(
        [rest.strip("()")], texts
    ):
        return (key if quoted_key == key else _EMPTY_KEY), ""
    if _AMBIGUOUS_SUFFIX.match(rest):
        return _EMPTY_KEY, ""

    labels = [option.label for option in options]
    has_further_key = False
    for pattern in (_SPACED_LABEL, _LATER_LABEL):
        first_part, *later_parts = pattern.split(rest)
        combined_key = key | match_answer_texts(
            [label.lower() for label in later_parts[::2]], labels
        )
        if combined_key == match_option_texts(
            [part.strip(" ()") for part in (first_part, *later_parts[1::2])], texts
        ):
            return combined_key, ""
        is_near = len(first_part) < 2 * max(map(len, texts)) + 10 and ". " not in first_part
        has_further_key |= combined_key != key and is_near
    if combined_key != key and "\n" in rest:
        return combined_key, ""
    if has_further_key or _names_other_option(rest, key, options):
        return _EMPTY_KEY, ""  # Ambiguous: paraphrased keys or remarks on distractors.
    option_text = texts[min(key)]
    if (
        rest.startswith(option_text)
        and not rest[len(option_text) : len(option_text) + 2].strip()[:1].isalnum()
    ):
        rest = rest[len(option_text) :].lstrip(" .:–—-")
    return key, rest.lstrip("-–— ")


def _names_other_option(rest: str, key: AnswerKey, options: Sequence[ParsedOption]) -> bool:
    """Return whether `rest`, the text after `key`, adds little but another option to it."""
    for index in key:
        rest = rest.removeprefix(options[index].text)
    others = [option for index, option in enumerate(options) if index not in key]
    letters = ["".join(groups) for groups in _FURTHER_KEY.findall(rest)]
    if len(rest.split()) <= _MAX_SHORT_REMARK_WORDS and not re.match(r"\W*A [a-z]", rest):
        letters += _CAPITAL.findall(rest)
    if any(option.label.upper() in letters for option in others):
        return True
    rest = normalize_option_text(_LEADING_JOINER.sub("", rest)).rstrip(")")
    return any(normalize_option_text(option.text).rstrip(")") == rest for option in others)


def _mentions_other_option(remainder: list[str], texts: list[str], key: AnswerKey) -> bool:
    rest = normalize_option_text("".join(remainder))
    return any(
        rest.startswith(normalize_option_text(text))
        for index, text in enumerate(texts)
        if index not in key
    )
