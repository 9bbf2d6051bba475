"""Decode a file's bytes to normalized text."""

import codecs
import re

lazy import chardet

from quizzes.formats.errors import UnreadableFileError
from quizzes.formats.limits import MAX_LINES, check_count

# The encodings that are detected, and that a form offers. An override may be any text codec.
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "gb18030": "Simplified Chinese (GBK)",
    "cp950": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
}
_DETECTED_ENCODINGS = [*ENCODINGS, "ascii", "utf-8-sig", "utf-16-le", "utf-16-be"]
_LINE_END = re.compile(r"\r\r?\n?")
# Includes whole terminal escape sequences: colors and cursor movements, links, character sets.
CONTROL_CHARACTERS = re.compile(
    r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufeff\ufffe\uffff]"
    r"(?:(?<=\x1b)(?:\[[\d;:?]*+[A-Za-z]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0B]))?"
)


def decode_text(data: bytes, encoding: str = "") -> tuple[str, str]:
    """Return `data` as text with LF line endings and no control characters, and its encoding."""
    encoding = encoding or _detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise _build_byte_error(data, error.start, encoding) from error
    except (LookupError, ValueError) as error:
        raise UnreadableFileError(f"“{encoding}” is not the name of a text encoding.") from error
    if "\x00" in text:
        raise UnreadableFileError(f"This is not text in the encoding {encoding}.")
    text = CONTROL_CHARACTERS.sub("", _LINE_END.sub("\n", text))
    check_count(text.count("\n"), MAX_LINES, "lines")
    return text, codecs.lookup(encoding).name.removesuffix("-sig")


def _detect_encoding(data: bytes) -> str:
    detected = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_DETECTED_ENCODINGS, compat_names=False
    )["encoding"]
    if detected is None:
        raise UnreadableFileError("This is not text.")
    if not detected.startswith(("utf", "ascii")):
        _reject_mixed_encodings(data)
    return "utf-8" if detected == "ascii" else detected


def _reject_mixed_encodings(data: bytes) -> None:
    """Raise if most non-ASCII characters of `data` are UTF-8, which a code page would garble."""
    text = data.decode(errors="replace")
    non_ascii_count = len(text) - len(text.encode("ascii", errors="ignore"))
    if 0 < 2 * text.count("\ufffd") <= non_ascii_count:
        raise _build_byte_error(data, len(text.partition("\ufffd")[0].encode()), "utf-8")


def _build_byte_error(data: bytes, index: int, encoding: str) -> UnreadableFileError:
    line = data.count(b"\n", 0, index) + 1
    return UnreadableFileError(
        f"Line {line} has a byte (0x{data[index]:02X}) that is not valid in the encoding "
        f"{encoding}. Retype that character, or choose another encoding."
    )
