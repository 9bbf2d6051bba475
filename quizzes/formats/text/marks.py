"""Parse options and the markers that flag the correct ones."""

import re
from dataclasses import dataclass
from itertools import chain
from textwrap import dedent

from quizzes.formats import words
from quizzes.formats.keys import AnswerKey
from quizzes.formats.text.lines import Line, LineKind

CORRECT_MARK = re.compile(
    rf"(?:\*\*)?(?:[(\[（【]{words.CORRECT_MARK}!?[)\]）】]|[(\[]answer[)\]]"
    r"|(?:<-+| [-–—]|←|⬅\ufe0f?) ?correct(?: answer)?"
    r"|[✓✔✅☑]\ufe0f?(?: ?correct(?: answer)?)?)(?:\*\*)?$"
    r"|^[✓✔✅☑]\ufe0f?",
    re.IGNORECASE,
)
_WRONG_MARK = re.compile(
    rf"(?:[(\[（【]{words.WRONG_MARK}[)\]）】]|[❌✗✘])$|^[❌✗✘]", re.IGNORECASE
)
# A vote or a past response is not an answer key, but would reveal one if it stayed in the option.
_VOTE_MARK = re.compile(
    r" (?:[(\[]?(?:Most|Highly) Voted[)\]]?|[(\[](?i:your (?:answer|choice)|selected)[)\]])$"
)
_MAY_HAVE_MARK = re.compile(r"[])）】✓✔✅☑❌✗✘VCc](?:(?<![Cc])|orrect|ORRECT)")
_BOLD = re.compile(r"\*\*((?:(?!\*\*).)+)\*\*")
_STEM_KEY = re.compile(r"[(（【]\s*+([A-H](?:[,、，]? ?[A-H])*+|[√×])\s*+[)）】]")
_CJK = re.compile(r"[\u3040-\u9fff]")
_STARRED = re.compile(r"[^*]+\*|\*[^*]+")
_LETTER = re.compile(r"\(?([A-Za-z]|\d)[.):] +")


@dataclass(slots=True)
class ParsedOption:
    label: str
    text: str
    rationale: str
    marked: bool
    letter: str = ""  # As in `Line`.


def read_options(groups: list[list[Line]]) -> list[ParsedOption]:
    # An asterisk among unbulleted options marks a correct option; it is not a bullet.
    starred = [group[0].style in {"*", "+"} for group in groups]
    options = []
    for (first, *rest), has_star in zip(groups, starred, strict=True):
        if not rest and not _MAY_HAVE_MARK.search(first.text):  # Most options, and much faster.
            marked = first.marked or (has_star and not all(starred))
            options.append(ParsedOption(first.label, first.text.strip(), "", marked, first.letter))
            continue
        text, mark_count = CORRECT_MARK.subn("", _VOTE_MARK.sub("", first.text))
        if mark_count and first.text.startswith("**") and text.count("**") == 1:
            text = f"{text.strip()}**"
        rationale_lines = [
            line
            for line in rest
            if line.kind in {LineKind.FEEDBACK, LineKind.EXPLANATION} or _is_quote(line)
        ]
        # The body of a code block stays indented relative to its first line.
        margin = [" " * first.raw.find(first.text) + "."] * first.text.endswith(
            (":", "{", "(", "[")
        )
        other_lines = [line.raw for line in rest if line not in rationale_lines]
        continuation = "\n".join(dedent("\n".join(margin + other_lines)).split("\n")[len(margin) :])
        options.append(
            ParsedOption(
                label=first.label,
                text=f"{_WRONG_MARK.sub('', text).strip()}\n{continuation}".strip(),
                rationale="\n".join(line.text.lstrip("> ") for line in rationale_lines),
                marked=first.marked or bool(mark_count) or (has_star and not all(starred)),
                letter=first.letter,
            )
        )
    _extract_labels(options)
    return options


def extract_bold_key(options: list[ParsedOption], key: AnswerKey) -> AnswerKey:
    """Return `key` or, if it is empty, the indexes of the bold `options`.

    In both cases, remove bold formatting that would reveal the answer key.
    """
    bold_texts = {
        index: match[1]
        for index, option in enumerate(options)
        if (match := _BOLD.fullmatch(option.text))
    }
    others_are_plain = not any(
        "**" in option.text for index, option in enumerate(options) if index not in bold_texts
    )
    if not key and others_are_plain and len(bold_texts) < len(options):
        key = frozenset(bold_texts)
    if key == bold_texts.keys():
        for index, text in bold_texts.items():
            options[index].text = text
    return key


def mark_starred_options(questions: list[list[Line]]) -> None:
    """Treat an asterisk as a correctness marker if most `questions` have one, unlike `int *`."""
    starred = [[line for line in lines if _STARRED.fullmatch(line.text)] for lines in questions]
    if sum(map(bool, starred)) >= max(2, 0.75 * len(questions)):
        for line in chain.from_iterable(starred):
            line.text, line.marked = line.text.strip("* "), True


def extract_stem_keys(stems: list[list[Line]], *, has_other_keys: bool) -> None:
    """Move the key out of `stems`, as in `Which are metals? (AC)`, if most of them have one."""
    matches = []
    for stem in stems:
        stem_matches = [(line, key) for line in stem for key in _STEM_KEY.finditer(line.text)]
        if len(stem_matches) == 1:
            line, key = stem_matches[0]
            # In Latin script, "(A)" may as well be a unit or name a figure.
            is_final = line.text.endswith((f"? {key[0]}", f". {key[0]}", f": {key[0]}"))
            if _CJK.search(line.text) or (is_final and len(stems) > 1 and not has_other_keys):
                matches.append((stem, line, key))
    for stem, line, key in matches if len(matches) >= 0.75 * len(stems) else []:
        blank = f"{key[0][0]} {key[0][-1]}"
        line.raw, line.text = (text.replace(key[0], blank) for text in (line.raw, line.text))
        stem.append(Line(line.number, "", LineKind.ANSWER, key[1]))


def strip_marks(text: str) -> str:
    """Return an option's `text` without its label and its correctness markers."""
    if _MAY_HAVE_MARK.search(text):
        text = _WRONG_MARK.sub("", CORRECT_MARK.sub("", text))
    return text[label.end() :] if (label := _LETTER.match(text)) else text


def _is_quote(line: Line) -> bool:
    return line.kind is LineKind.TEXT and line.text.startswith("> ")


def _extract_labels(options: list[ParsedOption]) -> None:
    """Move letter or number prefixes of bulleted and task list `options` into their labels."""
    letters = [_LETTER.match(option.text) for option in options if not option.label]
    labels = "".join(letter[1].lower() for letter in letters if letter)
    if len(labels) == len(options) and any(
        sequence.startswith(labels) for sequence in ("abcdefghijkl", "123456789")
    ):
        for option, label in zip(options, labels, strict=True):
            option.label, option.text = label, _LETTER.sub("", option.text, count=1)
