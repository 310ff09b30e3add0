"""Turn bytes into text."""

import codecs
import re
import unicodedata

import charset_normalizer

from evcore.data.reading.source import SAVE_AS
from evcore.data.reading.table import Reading, quoted
from evcore.errors import InputError

SAMPLE_SIZE = 65_536
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# Commonest first: a few words are often equally plausible in several code pages.
CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"]
CODE_PAGES += ["cp932", "cp949", "gb18030", "cp950", "mac_roman"]
# In cp1252 these would be signs such as ³ or ¿ in the middle of a word.
POLISH_LETTER = re.compile(rb"[a-z][\xb3\xb9\xbf][a-z]")
CONTROL_BYTES = re.compile(rb"[\x01-\x08\x0e-\x19]")
MARKUP = re.compile(r'\s*(<\?xml|<!doctype|<html|<table|%PDF-|\{\\rtf|\{\s*"|\[\s*[\[{])', re.IGNORECASE)


def decode(data: bytes, reading: Reading) -> str:
    encoding = reading.encoding = reading.encoding or _detect(data, reading)
    try:
        text = data.decode(encoding)
        if reading.encoding != "utf-8":
            text.encode()  # Some codecs let through halves of surrogate pairs.
    except (LookupError, ValueError) as error:
        raise InputError(
            f"The file cannot be read in the encoding {quoted(encoding)}. "
            "Choose another encoding, or save the file as UTF-8.",
            "encoding",
        ) from error
    # DOS ends files with Ctrl-Z, and fixed-width exports pad with NUL.
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\0", "")
    if MARKUP.match(text):
        raise InputError(f"The file holds a document (such as HTML, XML, JSON or PDF), not rows. {SAVE_AS}")
    return unicodedata.normalize("NFC", text)


def _detect(data: bytes, reading: Reading) -> str:
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    sample = data[:SAMPLE_SIZE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 8 + 4 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    if len(CONTROL_BYTES.findall(sample)) > len(sample) / 50:
        raise InputError(f"The file is not a table in a known format. {SAVE_AS}")
    try:
        data.decode()
    except UnicodeDecodeError as error:
        start = max(data.rfind(b"\n", 0, error.start) + 1, error.start - 1_000)
        encoding = _code_page(data[start : start + 16 * SAMPLE_SIZE])
        reading.notes.append(
            f"The file is not UTF-8 and was read as {encoding}. "
            "If letters look wrong, choose another encoding."
        )
        return encoding
    return "utf-8"


def _code_page(data: bytes) -> str:
    # Only words with unusual bytes are evidence; digits and repeats would drown them.
    words = dict.fromkeys(word for word in re.split(rb"[\x00-\x2f:;]+", data) if not word.isascii())
    sample = b" ".join(list(words)[:500])
    found = charset_normalizer.from_bytes(sample, cp_isolation=CODE_PAGES, preemptive_behaviour=False)
    # Accents and signs come one or two at a time; other scripts fill whole words.
    if not re.search(rb"[\x80-\xff]{4}", sample):
        latin = [match for match in found if match.encoding in ("cp1250", "cp1252", "cp1254", "cp1257")]
        western = [match for match in latin if "cp1252" in match.could_be_from_charset]
        if POLISH_LETTER.search(sample):
            return "cp1250"
        if latin and (not western or latin[0].chaos < western[0].chaos):
            return latin[0].encoding
        return "cp1252"
    best = found.best()
    return best.encoding if best else "cp1252"
