"""Convert HTML that requires a full parse to Markdown."""

import re
from copy import copy
from itertools import accumulate
from urllib.parse import quote

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag
from markdownify import MarkdownConverter

from quizzes.formats.errors import InvalidQuestionError
from quizzes.formats.limits import MAX_HTML_TAGS
from quizzes.formats.markup.mathml import convert_mathml
from quizzes.formats.markup.notation import format_list_number, format_script, format_strikethrough
from quizzes.formats.markup.plain import escape_markdown, format_code_block, normalize_display_math

_HIDDEN_STYLE = re.compile(r"display:none|visibility:hidden|(?<![\w-])opacity:0(?![.\d])")
# The classes that the style sheets of Moodle and Canvas hide.
_HIDDEN_CLASSES = {
    "hidden",
    "d-none",
    "accesshide",
    "sr-only",
    "visually-hidden",
    "screenreader-only",
}
_RESPONSIVE_CLASS = re.compile(r"d-(?:sm|md|lg|xl)-")
_ZERO_FONT_SIZE = re.compile(r"font-size:0(?![.\d])")
_SCRIPT_STYLE = re.compile("vertical-align:(su[bp])")
_LIST_STYLES = {
    "lower-roman": "i",
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-roman": "I",
    "upper-alpha": "A",
    "upper-latin": "A",
}


def convert_html_tree(markup: str) -> str:
    if markup.count("<") > MAX_HTML_TAGS:
        raise InvalidQuestionError(f"A text holds more than {MAX_HTML_TAGS:,} HTML tags.")
    try:
        soup = BeautifulSoup(markup, "html.parser")
        _apply_styles(soup)
        for table in soup.find_all("table"):
            _expand_row_spans(table)
        markdown = _CONVERTER.convert_soup(soup)
    except (RecursionError, ParserRejectedMarkup, ValueError) as error:
        raise InvalidQuestionError("The HTML is malformed or nested too deeply.") from error
    return str(markdown).replace("\xa0", " ").strip()


def _apply_styles(soup: BeautifulSoup) -> None:
    """Remove hidden elements, and rewrite the styles that Markdown lacks but that carry meaning."""
    for element in soup.find_all():
        style = str(element.get("style", "")).replace(" ", "").lower()
        if element.attrs and (_has_hidden_attribute(element) or _HIDDEN_STYLE.search(style)):
            element.extract()
        elif _ZERO_FONT_SIZE.search(style) and not element.find(style=True):
            element.extract()  # A styled descendant may set its own size.
        elif element.name == "span" and (script := _SCRIPT_STYLE.search(style)):
            element.name = script[1]
        elif element.name in {"u", "mark"} or (element.name == "span" and "underline" in style):
            if not element.find_parent(["b", "strong"]) and not element.find(["b", "strong"]):
                element.name = "strong"
        elif element.name in {"s", "del", "strike"} or "line-through" in style:
            element.name = "span" if element.name in {"s", "del", "strike"} else element.name
            for string in element.find_all(string=True):
                string.replace_with(format_strikethrough(string))
        elif element.name == "ol":
            list_style = next((name for name in _LIST_STYLES if name in style), "")
            list_type = _LIST_STYLES.get(list_style, str(element.get("type")))
            if list_type in _LIST_STYLES.values():
                _write_list_labels(element, list_type)
            elif element.has_attr("reversed") or element.find("li", value=True):
                _write_list_labels(element, "1")


def _has_hidden_attribute(element: Tag) -> bool:
    classes = element.get_attribute_list("class")
    return element.has_attr("hidden") or not (
        _HIDDEN_CLASSES.isdisjoint(classes) or any(map(_RESPONSIVE_CLASS.match, classes))
    )


def _write_list_labels(element: Tag, list_type: str) -> None:
    """Convert the list `element` to lines that start with their label."""
    # The parser nests an unclosed item in the previous one.
    items = [item for item in element.find_all("li") if item.find_parent(["ol", "ul"]) is element]
    element.name = "div"
    step = -1 if element.has_attr("reversed") else 1
    number = _get_integer(element, "start", len(items) if step < 0 else 1)
    for item in items:
        item.name, number = "div", _get_integer(item, "value", number)
        # Markdown would renumber "3." and "7." consecutively.
        label = f"({number})" if list_type == "1" else f"{format_list_number(number, list_type)}."
        (item.find("p") or item).insert(0, f"{label} ")
        number += step


def _expand_row_spans(table: Tag) -> None:
    """Repeat each cell of `table` in the rows that it spans, so that no column shifts."""
    rows = table.find_all("tr")
    for row_index, row in enumerate(rows):
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            if (span := _get_integer(cell, "rowspan")) > 1 and row_index + 1 < len(rows):
                duplicate, below = copy(cell), rows[row_index + 1]
                duplicate["rowspan"] = str(span - 1)
                cells = below.find_all(["td", "th"], recursive=False)
                columns = accumulate((_get_integer(other, "colspan") for other in cells), initial=0)
                after = (other for other, at in zip(cells, columns, strict=False) if at >= column)
                following = next(after, None)
                below.insert(below.index(following) if following else len(below), duplicate)
            column += _get_integer(cell, "colspan")
        if len(rows) * column > MAX_HTML_TAGS:
            raise InvalidQuestionError(f"A table has more than {MAX_HTML_TAGS:,} cells.")


def _get_integer(element: Tag, attribute: str, default: int = 1) -> int:
    value = str(element.get(attribute, ""))
    return int(value) if value.isdecimal() and len(value) < 4 else default


class _HtmlConverter(MarkdownConverter):
    """A markdownify converter that preserves TeX, superscripts, MathML and images in tables."""

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return escape_markdown(normalize_display_math(text))

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return (" " if "_inline" in parent_tags else "\n") + text

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return format_script(text, "superscript")

    def convert_sub(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return format_script(text, "subscript")

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{format_code_block(text)}\n\n"

    def convert_math(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return rf"\({convert_mathml(el)}\)"

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if tex := el.get("data-equation-content"):  # Canvas draws formulas as remote images.
            return rf"\({tex}\)"
        alt = re.sub(r"[\s\[\]\\`]+", " ", str(el.get("alt", ""))).strip()
        source = quote(str(el.get("src") or el.get("data", "")), safe="%/:;,?&=+@$#")
        return f"![{alt}]({source})" if source else alt

    def convert_object(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if str(el.get("type", "")).startswith("image/"):
            return self.convert_img(el, text, parent_tags)
        return text

    def convert_audio(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        source = el.find("source") or el
        return self.convert_img(source, text, parent_tags)  # So that it is reported as missing.

    convert_video = convert_audio


_CONVERTER = _HtmlConverter(
    bullets="-", heading_style="atx", table_infer_header=True, wrap=True, wrap_width=None
)
