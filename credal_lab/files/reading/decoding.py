"""Turn bytes into text."""

import re
import unicodedata
from collections.abc import Iterable

import chardet

from credal_lab.files.reading.source import SAVE_AS
from credal_lab.files.reading.table import ReadState, quoted
from evcore._utils.progress import report
from evcore.errors import InputError

# Thai and Baltic code pages would win Western files with few or late accents. "utf-8" covers "utf-8-sig".
NOT_GUESSED = ("cp874", "tis-620", "cp1257", "utf-8-sig")
DECODING = "Decoding the text"
NOT_ASCII = re.compile(r"[^\x00-\x7f]")
MARKUP = re.compile(r'\s*(<\?xml|<!doctype|<html|<table|%PDF-|\{\\rtf|\{\s*"|\[\s*[\[{])', re.IGNORECASE)

# The choices on screen. Any other name that Python's codecs know works too.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows, Western",
    "cp1250": "Windows, Central European",
    "cp1251": "Windows, Cyrillic",
    "cp1253": "Windows, Greek",
    "cp1254": "Windows, Turkish",
    "mac_roman": "Mac, Western",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "cp950": "Chinese, traditional (Big5)",
    "cp949": "Korean",
}


def is_encoding(name: object) -> bool:
    """Whether Python has a codec for text by this name."""
    try:
        return isinstance(name, str) and isinstance("".encode(name), bytes)
    except (LookupError, ValueError):
        return False


def decode(data: bytes, reading: ReadState) -> str:
    # DOS ends files with Ctrl-Z, and fixed-width exports pad with NUL.
    text = _decoded(data, reading).lstrip("\ufeff").rstrip("\x1a").replace("\0", "")
    if MARKUP.match(text):
        raise InputError(f"The file holds a document (such as HTML, XML, JSON or PDF), not rows. {SAVE_AS}")
    return unicodedata.normalize("NFC", text)


def decode_cells(cells: Iterable[str], reading: ReadState) -> dict[str, str]:
    """The true text of the cells that are not ASCII, given with one character for each byte."""
    distinct = [cell for cell in dict.fromkeys(cells) if not cell.isascii()]
    if not distinct:
        return {}
    # The cells are decoded together, so that one guess and one message serve for all.
    joined = "\n".join(cell.replace("\n", "\r") for cell in distinct)
    texts = _decoded(joined.encode("latin-1"), reading, has_place=False).split("\n")
    if len(texts) != len(distinct):
        raise InputError(f"The file's text cannot be in {reading.encoding}. Choose another.", "encoding")
    return {cell: text.replace("\r", "\n") for cell, text in zip(distinct, texts, strict=True)}


def _decoded(data: bytes, reading: ReadState, has_place: bool = True) -> str:
    report(DECODING, 0)
    encoding = reading.encoding or _detect(data)
    first_encoding = reading.in_first_table("encoding") or "utf-8"
    if not reading.encoding and not encoding.startswith("utf") and not first_encoding.startswith("utf"):
        encoding = first_encoding
    report(DECODING, 0.4)
    try:
        text = data.decode(encoding)
        if encoding != "utf-8":
            text.encode()  # Some codecs let through halves of surrogate pairs.
    except UnicodeError as error:
        place = f" at byte {error.start + 1:,}" if has_place and isinstance(error, UnicodeDecodeError) else ""
        raise InputError(
            f"The file is not valid in the encoding {quoted(encoding)}{place}. "
            "Choose another encoding, or save the file as UTF-8.",
            "encoding",
        ) from error
    report(DECODING, 0.8)
    if not reading.encoding and not encoding.startswith("utf") and not text.isascii():
        reading.notes.append(
            f"The file is not UTF-8 and was read as {encoding}, which gives {quoted(_example(text))}. "
            "If letters look wrong, choose another encoding."
        )
    reading.encoding = encoding
    return text


def _detect(data: bytes) -> str:
    encoding = chardet.detect(
        data.rstrip(b"\x1a"),
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=NOT_GUESSED,
        prefer_superset=False,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(
            f"The file is not a table in a known format or encoding. {SAVE_AS} "
            "If it is text, choose its encoding.",
            "encoding",
        )
    # The options of one file are often used for the next, which may have accents.
    return "utf-8" if encoding == "ascii" else encoding


def _example(text: str) -> str:
    """The first cell in which the encoding matters, so that the user can judge the guess."""
    first = next(NOT_ASCII.finditer(text)).start()
    cells = re.split(r'[,;|"\t\r\n]', text[max(first - 20, 0) : first + 20])
    return next(cell for cell in cells if not cell.isascii())
