"""Extract options and their correctness flags from the supported record schemas."""

import re
import zlib
from dataclasses import replace
from string import ascii_lowercase

from quizzes.core.question_types.choice import MAX_OPTIONS, Option
from quizzes.formats import words
from quizzes.formats.fields.headings import normalize_heading
from quizzes.formats.fields.record import Record, convert_to_text
from quizzes.formats.keys import is_true_or_false
from quizzes.formats.markup.plain import format_code_block
from quizzes.formats.result import Role

_FLAGS = dict.fromkeys(("y", "1", "x", "correct"), True) | dict.fromkeys(
    ("n", "0", "", "incorrect", "wrong"), False
)
_PERCENT_FIELDS = ("weight", "answerweight", "fraction")
_LETTER = re.compile(r"\(?([A-Za-z])(?:[.):] +| [-–—] +|[、．] *)(?=\S)")
_TEXT_FIELDS = ("text", "answertext", "optiontext", "choicetext", "answer", "option", "choice")
_FALLBACK_TEXT_FIELDS = ("content", "body", "title", "description", "name", "value", "label")
_CORRECT_FIELDS = ("correct", "iscorrect", "isanswer", "isright", "right", "correctanswer")
# The fields of an option object that are interpreted, not displayed.
OPTION_SYNTAX_FIELDS = {*_PERCENT_FIELDS, *_CORRECT_FIELDS, "letter", "key", "id", "label"}


def parse_flag(text: str) -> bool | None:
    return _FLAGS.get(text.casefold(), words.parse_boolean(text))


def extract_options(record: Record) -> tuple[list[str], list[Option]]:
    """Return the option labels of `record` (empty if unlabeled) and its options."""
    if (layout := record.layout).options:
        options = [
            Option(record.get_text(index), rationale=record.get_text(layout.rationales.get(label)))
            for label, index in layout.options.items()
        ]
        letters, stripped_options = _strip_letter_prefixes(options)
        return list(layout.options), stripped_options if letters == sorted(letters) else options
    match record.get_value(layout.get_index(Role.OPTION_LIST)):
        case dict(flags) if all(isinstance(flag, bool) for flag in flags.values()):
            return [], [Option(text, correct) for text, correct in flags.items()]
        case {"text": list(texts), "label": list(labels)} if len(texts) == len(labels):
            return [convert_to_text(label) for label in labels], [
                _parse_option(text) for text in texts
            ]
        case dict(by_label):
            labels = [re.sub(r"(?i)^(answer|option|choice)[_ ]?", "", name) for name in by_label]
            return labels, [_parse_option(value) for value in by_label.values()]
        case list(items):
            items = [_expand_shorthand(item) for item in items]
            labels = [_get_label(item) for item in items]
            letters, options = _strip_letter_prefixes([_parse_option(item) for item in items])
            rationales = record.get_value(layout.get_index(Role.RATIONALE))
            if isinstance(rationales, list) and len(rationales) == len(options):
                options = [
                    replace(option, rationale=option.rationale or convert_to_text(rationale))
                    for option, rationale in zip(options, rationales, strict=True)
                ]
            return letters or (labels if all(labels) else []), options
        case cell:
            return _strip_letter_prefixes(
                [Option(text) for text in _split_cell(convert_to_text(cell))]
            )


def extract_correct_flags(record: Record, indexes: list[int], option_count: int) -> list[bool]:
    """Return one boolean per option from the fields at `indexes`, or [] if they are not flags."""
    values = [record.get_value(index) for index in indexes]
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
        if values in ([0, 1], [1, 0]) and not isinstance(values[0], bool):
            return []  # These may be option indexes.
    if not len(values) == option_count > 1:
        return []
    flags = [parse_flag(convert_to_text(value)) for value in values]
    return [] if None in flags else list(map(bool, flags))


def _expand_shorthand(item: object) -> object:
    """Convert shorthand such as `["red", true]` or `{"A": "red"}` to named fields."""
    match list(item.items()) if isinstance(item, dict) else [item]:
        case [[str(text), bool(correct)]]:
            return {"text": text, "correct": correct}
        case [(str(label), str(text))] if len(label) == 1 and isinstance(item, dict):
            return {"label": label, "text": text}
    match item:
        case {"option": str(label), "value": str(text), **others} if len(label) == 1:
            return {"label": label, "text": text, **others}
    return item


def _parse_option(item: object) -> Option:
    if not isinstance(item, dict):
        return Option(convert_to_text(item))
    fields = {normalize_heading(name): convert_to_text(value) for name, value in item.items()}

    def get_first_value(*names: str) -> str:
        return next((fields[name] for name in names if fields.get(name)), "")

    text = get_first_value(*_TEXT_FIELDS, *_FALLBACK_TEXT_FIELDS)
    if code := get_first_value("code"):
        text = f"{text}\n\n{format_code_block(code)}".strip()
    correct = (
        parse_flag(get_first_value(*_CORRECT_FIELDS)) or get_first_value(*_PERCENT_FIELDS) == "100"
    )
    return Option(text, correct, get_first_value("rationale", "feedback", "explanation"))


def _get_label(item: object) -> str:
    fields = item if isinstance(item, dict) else {}
    names = ("letter", "key", "id", "label")
    return next((convert_to_text(fields[name]) for name in names if name in fields), "")


def _strip_letter_prefixes(options: list[Option]) -> tuple[list[str], list[Option]]:
    """Remove `A. `, `B. ` prefixes from `options`: letters are assigned after shuffling."""
    if options and options[0].text and not _LETTER.match(options[0].text):  # Most questions.
        return [], options
    letters = [match[1].lower() for option in options if (match := _LETTER.match(option.text))]
    count = sum(bool(option.text) for option in options)
    if not 1 < count <= MAX_OPTIONS or sorted(letters) != list(ascii_lowercase[:count]):
        return [], options
    return letters, [replace(option, text=strip_letter_prefix(option.text)) for option in options]


def starts_with_initial(record: Record) -> bool:
    """Return whether the first two options of `record` start with `A. ` and `B. `."""
    if indexes := record.layout.indexes.get(Role.OPTION):
        values: object = record.values[indexes[0] : indexes[0] + 2]
    else:
        values = record.get_value(record.layout.get_index(Role.OPTION_LIST))
    match values:
        case [str(first), str(second), *_]:
            return first.startswith("A. ") and second.startswith("B. ")
    return False


def strip_letter_prefix(text: str) -> str:
    return text[prefix.end() :] if (prefix := _LETTER.match(text)) else text


def build_shuffled_options(correct_texts: list[str], record: Record) -> list[Option]:
    """Combine `correct_texts` with the distractors of `record`, in a deterministic shuffle."""
    indexes = record.layout.get_indexes(Role.DISTRACTOR)
    distractor_texts = [
        text for index in indexes for text in extract_key_texts(record.get_value(index))
    ]
    if len(indexes) == 1 and isinstance(cell := record.get_value(indexes[0]), str):
        distractor_texts = _split_cell(cell)
    options = [Option(text, True) for text in correct_texts] + [
        Option(text) for text in distractor_texts
    ]
    if is_true_or_false([option.text for option in options]):
        return sorted(options, key=lambda option: not words.parse_boolean(option.text))
    stem = record.get_role_text(Role.STEM)
    return sorted(options, key=lambda option: zlib.crc32(f"{option.text}{stem}".encode()))


def _split_cell(cell: str) -> list[str]:
    if cell.startswith(("['", '["')):  # A list, as pandas writes one.
        return [
            single or double
            for single, double in re.findall(r"""'((?:[^'\\]|\\.)*+)'|"([^"]*+)\"""", cell)
        ]
    lettered = re.split(r"[,;|]?\s(?=\(?[B-H][.)] )", cell)
    if len(lettered) > 1 and _strip_letter_prefixes([Option(text) for text in lettered])[0]:
        return [text.strip() for text in lettered]
    separator = next((candidate for candidate in ("\n", "|", ";", ", ") if candidate in cell), ",")
    return [text.strip() for text in cell.split(separator)]


def extract_key_texts(value: object) -> list[str]:
    match value:
        case dict(flags) if "text" not in flags:  # {"answer_a_correct": "true"}
            return [
                name.removesuffix("_correct")
                for name in flags
                if parse_flag(convert_to_text(flags[name]))
            ]
        case list(items):
            return [text for item in items if (text := convert_to_text(item))]
    return [text] if (text := convert_to_text(value)) else []
