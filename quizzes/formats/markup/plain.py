"""Convert plain text to Markdown that renders identically.

Code, TeX, web links and lists are assumed to be intentional and are not escaped. Indented lines
become a code block, because a paragraph would lose their indentation.
"""

import re

from markdown_it import MarkdownIt

from quizzes.formats.markup.notation import format_script

CODE = r"(?<!`)(?:```(?s:.+?)```|``[^\n]+?``|`[^`\n]++`)|(?m:^~~~\w*+\n(?s:.+?)\n~~~$)"
_TEX = r"(?<!\\)\\\((?s:(?!\\\().)+?\\\)|\$\$(?s:.+?)\$\$"
_LINK = r"!\[[^\[\]\n]*+\]\([^()\s]++\)|\[[^\[\]\n]*+\]\(https?://[^()\s]++\)"
_VERBATIM = re.compile(f"({CODE}|{_TEX}|{_LINK})")
_VERBATIM_EXCEPT_TEX = re.compile(f"({CODE}|{_LINK})")
# In a shell command or a pattern with a backreference, `\( \)` is a group and `$$` is a variable.
_SHELL = re.compile(r"\b(?:sed|e?grep|awk|echo|kill)\b|\\\( -[a-z]{2}|(?<!\\)\\[1-9]")
# The lookbehind follows the literal, which lets `re` scan for the literal alone.
BOLD = r"\*\*(?<![^\s(]\*\*)\w[^*\n]*+(?<! )\*\*"
_BOLD = re.compile(BOLD)
_INDENTED = re.compile(r"\n(?:\t|  )[ \t]*+\S")
_UNFENCEABLE = re.compile(rf"```|~~~|!\[|{_TEX}")
_LIST_ITEM = re.compile(r"^[ \t]*+(?:[-+*•]|\w{1,2}[.)]) ", re.MULTILINE)
_WRAPPED_PROSE = re.compile(r"[\w\s,.]*?(?: [^\W\d_A-Z]++,?){5}")
_PROSE = re.compile(rf"[^\W\d_a-z][^=(){{}};]*[.:]|.*[?？]|.*?{BOLD}.*")

_NO_MARKUP = re.compile(r"(?![-+#>~]|\d+[.)])[^\\*_&<\]\n]*+")
_INLINE_MARKUP = re.compile(
    r"""
      \\(?=[!-/:-@\[-`{-~\n])                      # an escape
    | &(?=\#?\w+;)                                 # an entity
    | \](?=\()                                     # a link
    | <(?=[\w.+-]++[:@][^\s<>]*+>)                 # an autolink
    """,
    re.VERBOSE,
)
_BLOCK_MARKUP = re.compile(
    r"""^(?=
      \#{1,6}(?:\s|$) | > | ~~~                    # a heading, a quotation, a fence
    | [-=]++[ ]*$ | (?:[-*_][ ]*+){3,}$            # an underline, a rule
    | \[[^\[\]\n]++\]:                             # a link definition
    )""",
    re.VERBOSE | re.MULTILINE,
)
_LIST_MARKER = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=[-+*](?: |$)))")
_EMPHASIS_MARK = re.compile(r"(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_DISPLAY_TEX = re.compile(r"\\\[((?:(?!\\\[).)+?)\\\]")
_SCRIPT_TAG = re.compile(r"<(su[bp])>([^<>\n]++)</\1>")
_PARSER = MarkdownIt("zero").enable("emphasis")


def convert_plain_text(text: str) -> str:
    text = text.strip()
    if _NO_MARKUP.fullmatch(text):
        return text
    if _INDENTED.search(text) and not _UNFENCEABLE.search(text):
        text = _fence_indented_lines(text)
    text = escape_markdown(text)
    # A single line is not a list: "1984." and "- 5" are answers.
    return text if "\n" in text else _LIST_MARKER.sub(r"\g<0>\\", text)


def convert_plain_or_markdown(text: str) -> str:
    """Convert `text` as plain text, unless a bold span shows that it is Markdown already."""
    is_markdown = "**" in text and _BOLD.search(text)
    return preserve_indentation(text.strip()) if is_markdown else convert_plain_text(text)


def preserve_indentation(markdown: str) -> str:
    """Fence indented lines that continue a paragraph of `markdown`, which would unindent them."""
    first = _INDENTED.search(markdown)
    # Without an opening bracket or colon above it, the line may be prose with a hanging indent.
    opens_block = first and markdown[: first.start()].endswith(tuple(":{([>"))
    if not opens_block or _UNFENCEABLE.search(markdown):
        return markdown
    return _fence_indented_lines(markdown)


def _fence_indented_lines(text: str) -> str:
    """Fence the indented lines of `text` with their neighbors, up to the nearest prose."""
    lines = text.split("\n")
    indented = [index for index, line in enumerate(lines) if _INDENTED.match(f"\n{line}")]
    is_list = any(map(_LIST_ITEM.match, lines[indented[0] - 1 : indented[0] + 1]))
    if is_list or any(_WRAPPED_PROSE.match(lines[index]) for index in indented):
        return text
    start, end = indented[0], indented[-1] + 1
    while start and not _PROSE.fullmatch(lines[start - 1].strip()):
        start -= 1
    while end < len(lines) and not _PROSE.fullmatch(lines[end].strip()):
        end += 1
    return "\n".join([*lines[:start], format_code_block("\n".join(lines[start:end])), *lines[end:]])


def escape_markdown(text: str) -> str:
    """Backslash-escape the characters of `text` that Markdown would interpret."""
    is_shell = ("\\(" in text or "$$" in text) and _SHELL.search(text)
    parts = (_VERBATIM_EXCEPT_TEX if is_shell else _VERBATIM).split(text)
    has_emphasis = _has_emphasis("`".join(parts[::2]))
    for index in range(0, len(parts), 2):
        # Dots replace adjacent verbatim parts, so that a part boundary is not a line boundary.
        prefix, suffix = "." * (index > 0), "." * (index < len(parts) - 1)
        part = _INLINE_MARKUP.sub(r"\\\g<0>", prefix + parts[index] + suffix)
        if is_shell:
            part = part.replace("$$", r"\$\$")
        if has_emphasis:
            part = _EMPHASIS_MARK.sub(r"\\\g<0>", part)
        parts[index] = _BLOCK_MARKUP.sub(r"\\", part).removeprefix(prefix).removesuffix(suffix)
    return "".join(parts)


def unescape_markdown(text: str) -> str:
    """Reverse `escape_markdown`. Unlike rendering, this preserves lines, code and images."""
    parts = _VERBATIM.split(text)
    parts[::2] = [_ESCAPED.sub(r"\1", part) for part in parts[::2]]
    return "".join(parts)


def convert_script_tags(text: str) -> str:
    """Convert the `<sup>` and `<sub>` elements of Markdown `text`, except in code."""
    if "<su" not in text:
        return text
    parts = _VERBATIM.split(text)
    parts[::2] = [
        _SCRIPT_TAG.sub(
            lambda tag: format_script(tag[2], "superscript" if tag[1] == "sup" else "subscript"),
            part,
        )
        for part in parts[::2]
    ]
    return "".join(parts)


def normalize_display_math(text: str) -> str:
    return _DISPLAY_TEX.sub(r"$$\1$$", text)


def format_code_block(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    body = code.strip("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def _has_emphasis(text: str) -> bool:
    if len(_EMPHASIS_MARK.findall(text)) < 2:
        return False
    return any(token.nesting for token in _PARSER.parseInline(text)[0].children or [])
