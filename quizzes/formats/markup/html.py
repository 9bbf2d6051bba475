"""Convert HTML to Markdown."""

import html
import re

from quizzes.formats.markup.plain import convert_plain_text, normalize_display_math
lazy from quizzes.formats.markup.html_tree import (
    convert_html_tree,
)  # Slow to load, and often not needed.

_ONE_PARAGRAPH = re.compile(
    r"\s*+(?:<p(?: (?![^<>]*(?:none|hidden|line-through|opacity|size: ?0))[^<>]*+)?>)?"
    r"([^<]*+)(?:<br ?/?>)?(?:</p>)?\s*+"
)
_HTML_INDICATOR = re.compile(
    r"</(?:p|div|span|b|i|u|em|strong|code|pre|su[bp]|li|td|a|math)>"
    r"|\S ?<br ?/?>|<img [^<>]*src|&(?:lt|gt|amp|nbsp|quot|#\d+);",
    re.IGNORECASE,
)
_BLOCK_TAG = re.compile(r"<(?:p|div|br|pre|li|table)\b", re.IGNORECASE)


def convert_html(markup: str) -> str:
    # Most fields are one bare paragraph, and parsing those would take most of an import's time.
    if paragraph := _ONE_PARAGRAPH.fullmatch(markup):
        return convert_plain_text(
            normalize_display_math(" ".join(html.unescape(paragraph[1]).split()))
        )
    return convert_html_tree(markup)


def convert_html_or_plain(text: str) -> str:
    """Convert `text` as HTML or as plain text. A lone `<script>` or `a < b` is plain text."""
    if not (("<" in text or "&" in text) and _HTML_INDICATOR.search(text)):  # The search is slow.
        return convert_plain_text(text)
    return convert_html(text if _BLOCK_TAG.search(text) else text.strip().replace("\n", "<br>"))
