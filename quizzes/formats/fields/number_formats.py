"""Format a number or date as a workbook cell displays it."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

_LITERAL = r'(?:"[^"]*"|\[[^\]]*\]|[\\_*].|[^#0?"\[\\_*@.,])*+'
_NUMBER = re.compile(
    rf"(?P<prefix>{_LITERAL})(?:(?P<whole>#\\? )?\?+/(?P<denominator>\?+|[1-9]\d*)"
    r"|(?P<integer>[#,0]*[#0])(?:\.(?P<decimals>0*#*))?(?P<scale>,*)(?P<exponent>E\+0+)?)"
    rf"(?P<suffix>{_LITERAL})"
)
# Quoted text, currencies and escaped characters are displayed; colors and padding are not.
_MARKUP = re.compile(r'"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\\(.)|\[[^\]]*\]|[_*].')
# Digit placeholders among literals, as in a postal code or a telephone number.
_DIGIT_MASK = re.compile(r'(?:[0#() :-]|\\[^0#]|"[^"0#]*")++')
_DATE_TOKEN = re.compile(rf"(\[h+\]|AM/PM|y+|m+|d+|h+|s+)|{_MARKUP.pattern}", re.IGNORECASE)
# These built-in formats display differently in each locale.
_SYSTEM_DATE_FORMATS = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}


def format_number(value: float, number_format: str) -> str:
    """Apply `number_format`. An unsupported one yields up to 15 significant digits."""
    unformatted, sections = f"{value:.15g}", number_format.split(";")
    has_own_sign = value < 0 and len(sections) > 1
    section = sections[has_own_sign]
    if not (parts := _NUMBER.fullmatch(section)):
        template = _MARKUP.sub(r"\1\2\3", section)
        if _DIGIT_MASK.fullmatch(section) and unformatted.isdecimal():
            return _fill_digit_mask(unformatted, template)
        return template.replace("General", unformatted) if "General" in template else unformatted
    number = abs(Decimal(unformatted)) * 100 ** ("%" in _MARKUP.sub("", section))
    digits = (
        _format_fraction(number, parts) if parts["denominator"] else _format_decimal(number, parts)
    )
    prefix, suffix = (_MARKUP.sub(r"\1\2\3", parts[name]) for name in ("prefix", "suffix"))
    sign = "-" if value < 0 and not has_own_sign else ""
    return f"{sign}{prefix}{digits}{suffix}".strip()


def _fill_digit_mask(digits: str, mask: str) -> str:
    """Fill the placeholders of `mask` from the right. The first takes all remaining `digits`."""
    parts = re.split("([0#])", mask)
    for index in reversed(range(1, len(parts), 2)):
        digits, filling = ("", digits) if index == 1 else (digits[:-1], digits[-1:])
        parts[index] = filling or parts[index].strip("#")
    return "".join(parts)


def _format_decimal(number: Decimal, parts: re.Match[str]) -> str:
    integer, decimals = parts["integer"], parts["decimals"] or ""
    if parts["exponent"]:
        return f"{float(number):.{len(decimals)}E}"
    with localcontext(rounding=ROUND_HALF_UP):
        digits = f"{number / 1000 ** len(parts['scale']):{',' * (',' in integer)}.{len(decimals)}f}"
    whole, _, fraction = digits.partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{whole.zfill(integer.count('0'))}.{fraction}".removesuffix(".")


def _format_fraction(number: Decimal, parts: re.Match[str]) -> str:
    if parts["denominator"].isdecimal():
        denominator = int(parts["denominator"])
    else:
        maximum = 10 ** len(parts["denominator"]) - 1
        denominator = Fraction(number).limit_denominator(maximum).denominator
    numerator, whole = round(number * denominator), 0
    if parts["whole"]:
        whole, numerator = divmod(numerator, denominator)
    return f"{whole or ''} {numerator}/{denominator}".strip() if numerator else str(whole)


def format_date(value: date | time | timedelta, number_format: str) -> str:
    """Apply the date or time `number_format`, with English month and day names."""
    pattern = _SYSTEM_DATE_FORMATS.get(number_format, number_format).split(";")[0]
    if isinstance(value, timedelta):
        moment, day_count = datetime.min + abs(value), abs(value).days  # noqa: DTZ901
    elif isinstance(value, time):
        moment, day_count = datetime.combine(date.min, value), 0
    else:
        moment, day_count = datetime.fromisoformat(value.isoformat()), 0
    hour = (moment.hour % 12 or 12) if "am/pm" in pattern.lower() else moment.hour

    def format_token(match: re.Match[str]) -> str:
        if not (token := (match[1] or "").lower()):
            return match.expand(r"\2\3\4")
        before, after = pattern[: match.start()].lower(), pattern[match.end() :].lower()
        is_minute = token[0] == "m" and (re.search(r"h\W*$", before) or re.match(r"\W*s", after))
        names = {"mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "yy": "%y", "am/pm": "%p"}
        numbers = {
            "y": moment.year,
            "m": moment.minute if is_minute else moment.month,
            "d": moment.day,
            "h": hour,
            "s": moment.second,
            "[": 24 * day_count + hour,
        }
        if token in names:
            return moment.strftime(names[token])
        return str(numbers[token[0]]).zfill(len(token.strip("[]")))

    return _DATE_TOKEN.sub(format_token, pattern)
