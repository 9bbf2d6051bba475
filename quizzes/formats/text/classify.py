"""Classify each line of a text quiz in isolation. `refinement` then applies context."""

import re
from collections.abc import Callable, Iterator

from quizzes.formats import words
from quizzes.formats.text.lines import EMOJI, Line, LineKind, strip_decoration

_FENCE = re.compile(r"\s*+(?:>\s*+)?(`{3,}(?=[^`]*$)|~{3,})")
_OPENS_FENCE = re.compile(r"[^`]*+(```)\w*")  # After an option's marker.
_BREAK = re.compile(
    r"(?:[-_*=~─—] ?){3,}+|~~|\^{3,}|</?quiz>|(?:END_)?GROUP|"
    r"(?:Quiz title|Quiz description|Title|Points|[Ss]huffle answers):.*"
)
_IGNORED = re.compile(
    r"<!--.*-->|\{[%:].*\}"
    r"|(?:show|hide|view|reveal) (?:the |suggested )?(?:answer|solution|explanation)s?"
    rf"|{words.OPTIONS}[:：]|difficulty: ?[\w -]{{1,25}}"
    r"|level: ?(?:easy|medium|hard|beginner|intermediate|advanced)[*_]?|points: ?\d++[*_]"
    r"|\[back to top\].*",
    re.IGNORECASE,
)
_LOCAL_LINKS = re.compile(
    r"(?:[^\w\[!+-]*+\[[^\[\]]*+\]\((?!https?:)[^()]*+\))++\W*+"
    r'|<(p|div) align=[^<>]*+>[^\w<]*+<a href="#[^<>]*+>[^<>]*+</a>[^\w<]*+</\1>'
)
_OPTIONS_HEADING = re.compile(rf"(?:#++ |\*\*){words.OPTIONS}\W*+", re.IGNORECASE)
_WRAPPER = re.compile(
    r"<summary[^<>]*+>.{0,300}?</summary>|</?(?:details|summary)\b[^<>]*+>"
    r"|^(?:</?(?:p|div|br)\b[^<>]*+>\s*+)++$"
)
_NUMBERED_SUMMARY = re.compile(r"<summary>(?:<\w+>| ){0,5}(Q?\d++[.):] [^<>]*\?)")
_ADMONITION = re.compile(r"(?:\?\?\?|!!!)\+? \w+")
_ANSWER = re.compile(
    r"(?:(?:the )?(?:correct|right|best|suggested|sample|model) (?:answer|option|choice|response)"
    r"|answer key"
    r"|answer|ans|correct|key(?=: ?[A-H](?:, ?[A-H])*+$)|solution(?=: ?[A-H]\b)"
    rf"|{words.CORRECT_ANSWER}|{words.ANSWER})(?:s|\(s\))?"
    r"(?: ?(?:[=-]>|→|[:：=]-?)|[-.)](?= ?\(?\w\)?(?:\W|$))| [-–—] | (?:is|are)\b:?|$"
    r"| (?=\(?\w\)?$))"
    r"[*_]?\s*+(.*)",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"(?:<!--|[(\[]) *((?i:(?:correct )?answer): ?[A-H, ]++)(?:-->|[)\]])")
_EXPLANATION = re.compile(
    rf"(?:(?:overall |general |detailed )?{words.EXPLANATION}|solution)"
    r"(?: ?[:：]-?|$| [-–—] )[*_]?\s*+(.*)",
    re.IGNORECASE,
)
_KEY_HEADING = re.compile(
    r"(?:[\w ]{0,20} )?(?:answer (?:keys?|sheet)|answers|solutions)"
    r"(?: (?:and|&|with) [\w ]{1,25}| ?[(:–—-][^\d]{8,40})?:?|key:?"
    r"|respuestas|respostas|gabarito|réponses|corrigé|antworten|lösungen|risposte|ответы|参考答案",
    re.IGNORECASE,
)
_KEYS_IN_LINE = re.compile(r"answer(?:s| key): ?1[-.):] ?[a-h]\b", re.IGNORECASE)
# Capitalized, unlike the fields of a configuration file in a stem.
_METADATA = re.compile(
    rf"(?![a-z])(?i:(?P<id>(?:question )?id)|(?P<tags>tags)|domain|objective|{words.CATEGORY})"
    r"[:：] ?(?P<value>.{1,120})"
)
IDENTIFIER = r"[A-Z][A-Z\d]*+(?:[-_][A-Z\d]++)*[-_]\d{2,}+"
_IDENTIFIER_START = re.compile(rf"(?P<style>#++ |\*\*)(?P<label>{IDENTIFIER})(?:\*\*)?[.:]?")
_START = re.compile(
    rf"(?P<style>(?P<heading>##++ *+|# ++)?(?:\*\*)?(?:{EMOJI} )?"
    rf"(?P<word>(?:question|ques|qn|q|{words.QUESTION}|第|problem"
    r"|(?(heading)[a-z](?=\d)|(?!)))(?: no)?[ .:#]{0,3})?)"
    rf"\(?(?P<label>\d{{1,6}})(?(word)(?:[.-]\d+)?(?: {words.OF} \d+|/\d+)?)"
    r"(?P<end>(?:\*\*)?(?:\\?[.):](?!\d)|[、。．）]|[题題問][.:：、]?| [-–—·] )"
    r"|(?(word)(?=[\s*]|$)|(?!)))",
    re.IGNORECASE,
)
# Unlike "Question 1-2", which is one question's number, a range has a plural.
QUESTION_RANGE = re.compile(
    rf"{words.QUESTION}(?<=[snы])(?<!question) (?P<first>\d{{1,6}})(?:, \d+)*+,?"
    rf" ?(?:[-–—]|{words.TO}|{words.AND}) ?(?P<last>\d{{1,6}})\b",
    re.IGNORECASE,
)
_UNNUMBERED_START = re.compile(
    rf"#Q |(?:#{{1,6}} )?(?:\*\*)?(?i:{words.QUESTION}(?<!s)|q)(?:\*\*)?(?:[:：]|\. )"
    r"|#{1,6} (?i:question)$"
)
_POOL_HEADER = re.compile(r"([A-Z]+\d[\w-]*) \(([A-H])\)(?: ?[\[{].*)?")
_BULLET = r"(?:[-*+] ++|[•◦▪●○·–] *+)"
_TASK = re.compile(rf"(?:{_BULLET}|\d+[.)] )?(?:\[([ xX*✓]?)\]|\(([ xX*])\) |[☐]|([☑☒]))(?!\() *")
_LETTER = re.compile(
    rf"(?P<style>{_BULLET}?)(?P<mark>[*+=✓✔✅]\ufe0f? ?)??(?P<bold>\*\*)?(?:[Oo]ption )?"
    rf"[(\[（]?(?P<label>[A-Za-zＡ-Ｚ]|(?i:[{''.join(words.LATIN_LABELS)}]))(?:\*\*(?=[.):]))?"
    r"(?:\\?\.\)?|[)\]:、．）：]| [-–)] |(?<=[ア-カ])\s|(?<=[①-⑥]))"
)
# Most lines of a quiz. No other pattern changes their classification, so they skip the others.
_PLAIN_OPTION = re.compile(r"([A-Ha-h])[.)] ([^\s`<][^`<]*+)")
_PLAIN_ANSWER = re.compile(r"(?:Answer|ANSWER|Correct [Aa]nswer): ([A-H](?:, [A-H])*+)")
_ABBREVIATION = re.compile(r"(?:e\.g|i\.e|a\.k\.a|[A-Z]\.[A-Z])\.|[A-Z]:\\")
_NUMBERED_OPTION = re.compile(r"(?:option|choice) (?=\d\d?[.):] )", re.IGNORECASE)
_PLAIN_BULLET = re.compile(_BULLET)
_HEADING = re.compile(r"#{1,6} +")


def classify_lines(text: str, report_problem: Callable[[str, int], None]) -> Iterator[Line]:
    fence, fence_line = "", 0
    start = None
    for line_number, raw in enumerate(text.split("\n"), start=1):
        raw = raw.rstrip()
        if fence and start and _is_next_question(raw, start):
            report_problem("This code block is not closed before the next question.", fence_line)
            fence = ""
        if fence:
            yield Line(line_number, raw, LineKind.CODE, raw)
            fence = "" if raw.endswith(fence) else fence
        elif not raw:
            yield Line(line_number, raw, LineKind.BLANK)
        elif option := _PLAIN_OPTION.fullmatch(raw):
            yield Line(line_number, raw, LineKind.LETTER, option[2], option[1].lower())
        elif answer := _PLAIN_ANSWER.fullmatch(raw):
            yield Line(line_number, raw, LineKind.ANSWER, answer[1])
        elif fence_match := _FENCE.match(raw):
            yield Line(line_number, raw, LineKind.CODE, raw)
            fence, fence_line = fence_match[1], line_number
        elif _ADMONITION.match(raw):
            yield Line(line_number, "", LineKind.OPEN)
        else:
            lines = list(_unwrap_details(line_number, raw))
            yield from lines
            start = next(
                (line for line in lines if line.kind is LineKind.START and line.style), start
            )
            is_option = lines and lines[0].kind in {LineKind.LETTER, LineKind.TASK}
            if is_option and (fence_match := _OPENS_FENCE.fullmatch(raw)):
                fence, fence_line = fence_match[1], line_number
    if fence:
        report_problem("This code block is never closed, so nothing below it was read.", fence_line)


def _is_next_question(raw: str, previous: Line) -> bool:
    """Return whether `raw` has a later number than `previous`, in the same marker style.

    The style `#` is excluded, because code has comments such as `# 2. Step`.
    """
    line = _parse_option_or_start(0, raw, raw)
    if not line or line.style != previous.style or line.style == "#":
        return False
    is_numbered = (
        line.kind is LineKind.START and line.label.isdecimal() and previous.label.isdecimal()
    )
    return is_numbered and int(line.label) > int(previous.label)


def _unwrap_details(number: int, raw: str) -> Iterator[Line]:
    """Classify `raw` without its details tags. Tags within a sentence are content and are kept."""
    starts_with_tag = raw.lstrip("> \t").startswith("<")
    closes_details = raw.endswith("</details>") and (starts_with_tag or "<details" not in raw)
    if starts_with_tag and "<details" in raw:
        yield Line(number, "", LineKind.OPEN)
    if starts_with_tag and (question_match := _NUMBERED_SUMMARY.search(raw)):
        raw = question_match[1]
    inner = _WRAPPER.sub("", raw.lstrip()) if starts_with_tag or closes_details else raw
    if inner.strip():
        yield from _classify_line(number, raw if inner == raw.lstrip() else inner)
    if closes_details:
        yield Line(number, "", LineKind.CLOSE)


def _classify_line(number: int, raw: str) -> Iterator[Line]:
    stripped = aside[1].strip() if (aside := _ASIDE.fullmatch(raw.strip())) else raw.strip()
    if pool := _POOL_HEADER.fullmatch(stripped):
        yield Line(number, raw, LineKind.START, style="pool")
        yield Line(number, raw, LineKind.METADATA, pool[1], "id")
        yield Line(number, raw, LineKind.ANSWER, pool[2])
        yield Line(number, raw, LineKind.METADATA, stripped[pool.end(2) + 1 :])
    elif " | " in stripped and all(map(_is_field, fields := stripped.split(" | "))):
        for field in fields:
            is_ignored = _IGNORED.fullmatch(plain := strip_decoration(field))
            ignored_field = Line(number, raw, LineKind.METADATA, plain)  # To list it as unused.
            yield from [ignored_field] if is_ignored else _classify_line(number, field)
    elif not (
        _IGNORED.fullmatch(plain := strip_decoration(stripped))
        or _OPTIONS_HEADING.fullmatch(stripped)
        or _LOCAL_LINKS.fullmatch(stripped)
    ):
        yield _parse_option_or_start(number, raw, stripped) or _classify_prose(
            number, raw, stripped, plain
        )


def _is_field(text: str) -> bool:
    plain = strip_decoration(text)
    return bool(_METADATA.fullmatch(plain) or _IGNORED.fullmatch(plain))


def _parse_option_or_start(number: int, raw: str, stripped: str) -> Line | None:
    if task := _TASK.match(stripped):
        marked = bool("".join(task.groups("")).strip())
        return Line(number, raw, LineKind.TASK, stripped[task.end() :], marked=marked)
    if start := _START.match(stripped):
        if start["word"] and QUESTION_RANGE.match(strip_decoration(stripped)):
            return None
        style = re.sub(r"[^#*a-z]", "", start["style"].lower())
        return Line(
            number, raw, LineKind.START, _get_text_after(start), str(int(start["label"])), style
        )
    if start := _IDENTIFIER_START.fullmatch(stripped):
        return Line(number, raw, LineKind.START, "", start["label"], start["style"].strip() + "-")
    if start := _UNNUMBERED_START.match(stripped):
        return Line(number, raw, LineKind.START, _get_text_after(start), style="q")
    if (letter := _LETTER.match(stripped)) and not _ABBREVIATION.match(stripped):
        text = stripped[letter.end() :].strip()
        if letter["bold"] and letter[0].count("**") == 1:
            # Either the letter alone is bold, or the whole option is.
            text = text[2:].strip() if text.startswith("**") else f"**{text}"
        label, style = words.normalize_option_letter(letter["label"]), letter["style"].strip()
        written = letter["label"].lower() if letter["label"].lower() in words.LATIN_LABELS else ""
        return Line(number, raw, LineKind.LETTER, text, label, style, bool(letter["mark"]), written)
    if option := _NUMBERED_OPTION.match(stripped):
        return Line(number, raw, LineKind.BULLET, stripped[option.end() :])
    return None


def _get_text_after(marker: re.Match[str]) -> str:
    text = marker.string[marker.end() :]
    if marker[0].count("**") == 1:
        text = text.replace("**", "", 1)
    return text.lstrip(" \t:").strip()


def _classify_prose(number: int, raw: str, stripped: str, plain: str) -> Line:
    if _BREAK.fullmatch(stripped):
        return Line(number, raw, LineKind.BREAK)
    answer = _ANSWER.match(plain)
    if _KEYS_IN_LINE.match(plain) or (_KEY_HEADING.fullmatch(plain) and not (answer and answer[1])):
        return Line(number, raw, LineKind.KEY_HEADING, plain)
    is_bullet = _PLAIN_BULLET.match(stripped)
    if answer and (answer[1] or not is_bullet):
        return Line(number, raw, LineKind.ANSWER, answer[1])
    if stripped.startswith("^ "):
        return Line(number, raw, LineKind.ANSWER, stripped[2:])
    if (explanation := _EXPLANATION.match(plain)) and (explanation[1] or not is_bullet):
        # The text comes from the raw line, to keep its emphasis.
        text = (
            re.split(r"[:：]-?|】[:：]?| [-–—] ", stripped, maxsplit=1)[-1]
            if explanation[1]
            else ""
        )
        if text.count("**") % 2:
            text = text.replace("**", "", 1)
        return Line(
            number, raw, LineKind.EXPLANATION, re.sub(r"^(?:[*_] |</\w+>)", "", text).strip()
        )
    if stripped.startswith("... "):
        return Line(number, raw, LineKind.FEEDBACK, stripped[4:].strip())
    if heading := _HEADING.match(stripped):
        return Line(number, raw, LineKind.HEADING, stripped[heading.end() :])
    if metadata := _METADATA.fullmatch(plain):
        label = "id" if metadata["id"] else "tags" if metadata["tags"] else "category"
        return Line(number, raw, LineKind.METADATA, metadata["value"].strip(), label)
    if is_bullet:
        return Line(number, raw, LineKind.BULLET, stripped[is_bullet.end() :], style=stripped[0])
    return Line(number, raw, LineKind.TEXT, stripped)
