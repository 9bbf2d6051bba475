"""The classified lines of a text quiz."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto

EMOJI = r"[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?"
# A cross emoji is kept, because it negates the line.
_LEADING_DECORATION = re.compile(
    rf"(?:[\s>#•]|\*\*|[-=]>(?= \w)|[→⇒➤►]|[-*_](?=[ \w])|(?![❌✗✘]){EMOJI}(?!$))++"
)
_BOLD_MARKUP = re.compile(r"\*\*|__(?=\W|$)|</?(?:b|strong)>")
_BRACKETED_LABEL = re.compile(r"^【(\w+)】[:：]?")


class LineKind(IntEnum):  # `Enum` hashes slowly.
    BLANK = auto()
    TEXT = auto()
    CODE = auto()
    HEADING = auto()
    BREAK = auto()  # A horizontal rule or tag that ends the preceding section.
    OPEN = auto()  # The start of a collapsible block that hides the answer.
    CLOSE = auto()
    START = auto()  # A question's number.
    LETTER = auto()
    TASK = auto()
    BULLET = auto()
    ITEM = auto()  # A line of a numbered list.
    ANSWER = auto()
    EXPLANATION = auto()
    FEEDBACK = auto()  # Feedback on the preceding option, or else on the question.
    METADATA = auto()  # `label` is "id", "tags" or "category".
    KEY_HEADING = auto()


@dataclass(slots=True)
class Line:
    number: int
    raw: str
    kind: LineKind
    text: str = ""  # Without its marker.
    label: str = ""  # An option's letter or a question's number.
    style: str = ""  # The marker without its label, such as "### Q" or "- ".
    marked: bool = False  # A correct option, or a line that set the category.
    letter: str = ""  # An option's letter as written, if it is not Latin.

    def clear(self) -> None:
        self.kind, self.raw, self.text = LineKind.BLANK, "", ""


def strip_decoration(text: str) -> str:
    """Remove emphasis, leading emoji and heading, quotation and list markers from `text`."""
    if decoration := _LEADING_DECORATION.match(text):
        text = text[decoration.end() :]
    if "**" in text or "__" in text or "<" in text:
        text = _BOLD_MARKUP.sub("", text)
    text = text.strip()
    return _BRACKETED_LABEL.sub(r"\1: ", text).strip() if text[:1] == "【" else text
