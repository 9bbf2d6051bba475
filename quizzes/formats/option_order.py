"""Detect the choice questions whose options cannot be shuffled."""

import re
from collections.abc import Sequence

from quizzes.core.question_types.choice import ChoiceBody, Option
from quizzes.formats import words
from quizzes.formats.keys import is_true_or_false, split_labels

_OTHER_OPTIONS = re.compile(words.OTHER_OPTIONS)
_MAY_NAME_LETTER = re.compile(r"[A-H](?![A-Za-z])|answer")  # Much faster than the next.
_NAMED_LETTER = re.compile(
    rf"(?<![A-Za-z])[A-H] ?(?:{words.AND}|[,、]) ?[A-H](?![A-Za-z])"
    rf"|(?i:{words.OPTION}|{words.ANSWER}) ?[A-H](?![A-Za-z])"
    r"|(?:^|[.;] )[B-H](?:[:)]| (?:is|are)\b)|\b(?:first|second|third|fourth|last) answers?\b"
)
# Both searches for labels are slow. This one fails on most options, even with the article "a".
_MAY_HAVE_LABEL = re.compile(
    r"(?<![A-Za-z])(?!(?:^A|a) [a-z]{3})[A-Za-z](?![A-Za-z])|[\dА-ЕＡ-Ｈ]|^[A-H]++$"
)
_OPTION_LABEL = re.compile(
    # Two labels with a conjunction of any language between them, as in "Sia A che B".
    r"(?<![\w'])(?:[A-G]\)?(?: [a-z]+){1,2} \(?[B-H]|[a-g]\)?(?: [a-z]+){1,2} \(?[b-h]"
    r"|[А-Д]\)?(?:,| \w+) [Б-Е]"
    # One label that is called an option or is compared with.
    rf"|(?i:{words.OPTION}|{words.ANSWER}|{words.SAME_AS}) [(#]?(?:[1-8b-hA-H]|a(?! \w))"
    r"(?![.,]\d))(?![\w'+#-])"
    # Little else than a list of numbers, as in "Both 1 and 2".
    rf"|^(?:[^\W\d]++ ){{0,2}}\(?[1-7]\)?(?:(?:, | ?& ?|,? ?{words.AND} ?| n?or )\(?[2-8]\)?)++"
    r"(?: [^\W\d]++){0,2}\.?$"
    # A capital letter after a word of any language. "Vitamin C" is pinned too, which is harmless.
    r"|[^\W\d] \(?[A-H]\)?(?:[,;]|\.?$| (?:but|except|only)\b)|^[A-H](?:, |[^\x00-\u2e7f])"
    r"|^\d\\?[.)] "
)


def depends_on_order(stem: str, options: Sequence[Option], explanation: str) -> bool:
    """Return whether the question is true/false or refers to its options, in any language."""
    body = ChoiceBody(tuple(options))
    return (
        is_true_or_false(body.prompt_texts)
        or body.depends_on_order(stem, explanation)
        or any(_OTHER_OPTIONS.search(text.lower()) for text in body.prompt_texts)
        or any(map(_names_labels, body.prompt_texts))
        or any(
            map(_NAMED_LETTER.search, filter(_MAY_NAME_LETTER.search, [explanation, *body.texts]))
        )
    )


def _names_labels(text: str) -> bool:
    return bool(_MAY_HAVE_LABEL.search(text)) and (
        (len(split_labels(text)) > 1 and not text[0].isdigit()) or bool(_OPTION_LABEL.search(text))
    )
