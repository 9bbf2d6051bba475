"""Write superscripts, subscripts, strikethrough and list numbers as plain characters."""

import re
from string import ascii_lowercase

_SCRIPTS = {
    "superscript": ("^", dict(zip("0123456789+-−=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ", strict=True))),
    "subscript": ("_", dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True))),
}
_TEXT_AFTER_LABEL = re.compile(r"^(\s*+(?:\(?\w{1,2}[.)]\s++)?+)(.*\S)", re.MULTILINE)
STROKE = "\N{COMBINING LONG STROKE OVERLAY}"
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def format_script(text: str, alignment: str | None) -> str:
    """Raise or lower `text` if `alignment` is "superscript" or "subscript"."""
    if alignment not in _SCRIPTS or (script := text.strip()) in {"st", "nd", "rd", "th", "®", "™"}:
        return text
    operator, characters = _SCRIPTS[alignment]
    if all(character in characters for character in script):
        return text.translate(str.maketrans(characters))
    return text.replace(script, f"{operator}({script})")


def format_strikethrough(text: str) -> str:
    """Strike out each line of `text` with combining strokes, except for a list label."""
    return _TEXT_AFTER_LABEL.sub(
        lambda line: line[1] + "".join(f"{character}{STROKE}" for character in line[2]),
        text.replace(STROKE, ""),  # Nested elements strike a text twice.
    )


def format_list_number(number: int, list_type: str) -> str:
    """Format `number` for a `list_type` as in HTML: "a", "A", "i", "I", or else decimal."""
    if list_type in {"a", "A"} and 1 <= number <= len(ascii_lowercase):
        label = ascii_lowercase[number - 1]
    elif list_type in {"i", "I"} and 1 <= number < 40:
        label = "x" * (number // 10) + _ROMAN_UNITS[number % 10]
    else:
        label = str(number)
    return label.upper() if list_type.isupper() else label
