"""Find an answer key that an explanation states."""

import re
from collections.abc import Iterator, Sequence

from quizzes.core.question_types.choice import Option
from quizzes.formats import words
from quizzes.formats.keys import match_option_texts

# `re` scans quickly for a leading literal or character set, so the context is matched afterwards.
_STANDALONE_LETTERS = (
    re.compile(r"[A-H](?<!\w.)(?![\w+#/'-])", re.ASCII),
    re.compile(r"[ (][a-h](?=[.)](?!\w)|$)"),
)
_MAX_CONTEXT_LENGTH = 60
_BEFORE_KEY = re.compile(
    rf"(?<![a-z])(?<!wrong )(?<!incorrect )(?<!your )(?<!if the )(?<!if )"
    rf"(?:{words.CORRECT_ANSWER}|{words.ANSWER}|{words.CORRECTION}"
    rf"|(?:correct|right) {words.OPTION})"
    rf"\**(?: ?{words.IS}(?: actually| really| also)?[:：]?| ?[:：])[ *(]*+(?:{words.OPTION} )?$"
)
_CLAUSE_START = re.compile(r"(?:^|[.:;,!\n(]|\b(?:but|actually|option|answer|choice))[ *(]*+$")
_AFTER_KEY = re.compile(
    r"[)*]*+ is (?:also |actually )?(?:the )?(?:correct|right)(?: answer|\W*$|[.,])"
)
_ARTICLE = re.compile(r"A (?!because|since|and\b|not\b)\w")
_QUOTED_KEY = re.compile(r"answer (?:is|should be)(?: actually)?:? ([^\n]+?)(?:[.,;] |\.?$)", re.M)


def find_conflicting_key(explanation: str, options: Sequence[Option]) -> str:
    """Return a label or option text that `explanation` calls correct and `options` do not."""
    for value in _iterate_stated_keys(explanation):
        indexes = set(match_option_texts([value], [option.text for option in options]))
        if len(value) == 1 and 0 <= (index := ord(value.lower()) - ord("a")) < len(options):
            indexes.add(index)  # "C" may be either a label or an option's text.
        if indexes and not any(options[index].correct for index in indexes):
            return value
    return ""


def _iterate_stated_keys(text: str) -> Iterator[str]:
    for pattern in _STANDALONE_LETTERS:
        for letter in pattern.finditer(text):
            start = letter.end() - 1
            before = text[max(start - _MAX_CONTEXT_LENGTH, 0) : start].lower()
            if _AFTER_KEY.match(text, letter.end()):
                is_key = bool(_CLAUSE_START.search(before))
            else:
                is_key = not _ARTICLE.match(text, start) and bool(_BEFORE_KEY.search(before))
            if is_key:
                yield text[start]
    for quote in _QUOTED_KEY.finditer(text):
        if len(quote[1]) > 1 and text.endswith(("he ", "orrect "), 0, quote.start()):
            yield quote[1]
