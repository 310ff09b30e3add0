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

# Every code page that Python has on all systems, commonest first.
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
    "cp950": "Chinese, traditional (Windows)",
    "cp949": "Korean (Windows)",
    "cp1255": "Windows, Hebrew",
    "cp1256": "Windows, Arabic",
    "cp1257": "Windows, Baltic",
    "cp1258": "Windows, Vietnamese",
    "cp874": "Windows, Thai",
    "ascii": "ASCII",
    "utf-16-le": "UTF-16, little-endian",
    "utf-16-be": "UTF-16, big-endian",
    "utf-32": "UTF-32",
    "utf-32-le": "UTF-32, little-endian",
    "utf-32-be": "UTF-32, big-endian",
    "latin_1": "ISO 8859-1, Western",
    "iso8859_15": "ISO 8859-15, Western with €",
    "iso8859_2": "ISO 8859-2, Central European",
    "iso8859_3": "ISO 8859-3, South European",
    "iso8859_4": "ISO 8859-4, North European",
    "iso8859_5": "ISO 8859-5, Cyrillic",
    "iso8859_6": "ISO 8859-6, Arabic",
    "iso8859_7": "ISO 8859-7, Greek",
    "iso8859_8": "ISO 8859-8, Hebrew",
    "iso8859_9": "ISO 8859-9, Turkish",
    "iso8859_10": "ISO 8859-10, Nordic",
    "iso8859_11": "ISO 8859-11, Thai",
    "iso8859_13": "ISO 8859-13, Baltic",
    "iso8859_14": "ISO 8859-14, Celtic",
    "iso8859_16": "ISO 8859-16, South-Eastern European",
    "koi8_r": "Russian (KOI8-R)",
    "koi8_u": "Ukrainian (KOI8-U)",
    "koi8_t": "Tajik (KOI8-T)",
    "kz1048": "Kazakh (KZ-1048)",
    "ptcp154": "Kazakh (PTCP154)",
    "tis_620": "Thai (TIS-620)",
    "cp1006": "Urdu (IBM 1006)",
    "gbk": "Chinese (GBK)",
    "gb2312": "Chinese (GB 2312)",
    "hz": "Chinese (HZ)",
    "big5": "Chinese, traditional (Big5)",
    "big5hkscs": "Chinese, Hong Kong (Big5-HKSCS)",
    "euc_kr": "Korean (EUC-KR)",
    "johab": "Korean (Johab)",
    "iso2022_kr": "Korean (ISO-2022-KR)",
    "euc_jp": "Japanese (EUC-JP)",
    "euc_jis_2004": "Japanese (EUC-JIS-2004)",
    "euc_jisx0213": "Japanese (EUC-JISX0213)",
    "shift_jis": "Japanese (Shift JIS, strict)",
    "shift_jis_2004": "Japanese (Shift JIS-2004)",
    "shift_jisx0213": "Japanese (Shift JISX0213)",
    "iso2022_jp": "Japanese (ISO-2022-JP)",
    "iso2022_jp_1": "Japanese (ISO-2022-JP-1)",
    "iso2022_jp_2": "Japanese (ISO-2022-JP-2)",
    "iso2022_jp_3": "Japanese (ISO-2022-JP-3)",
    "iso2022_jp_2004": "Japanese (ISO-2022-JP-2004)",
    "iso2022_jp_ext": "Japanese (ISO-2022-JP-EXT)",
    "mac_latin2": "Mac, Central European",
    "mac_cyrillic": "Mac, Cyrillic",
    "mac_greek": "Mac, Greek",
    "mac_turkish": "Mac, Turkish",
    "mac_iceland": "Mac, Icelandic",
    "mac_croatian": "Mac, Croatian",
    "mac_romanian": "Mac, Romanian",
    "mac_arabic": "Mac, Arabic",
    "mac_farsi": "Mac, Persian",
    "cp437": "DOS, United States",
    "cp850": "DOS, Western",
    "cp858": "DOS, Western with €",
    "cp852": "DOS, Central European",
    "cp866": "DOS, Russian",
    "cp855": "DOS, Cyrillic",
    "cp1125": "DOS, Ukrainian",
    "cp737": "DOS, Greek (737)",
    "cp869": "DOS, Greek (869)",
    "cp775": "DOS, Baltic",
    "cp857": "DOS, Turkish",
    "cp860": "DOS, Portuguese",
    "cp861": "DOS, Icelandic",
    "cp863": "DOS, Canadian French",
    "cp865": "DOS, Nordic",
    "cp862": "DOS, Hebrew (862)",
    "cp856": "DOS, Hebrew (856)",
    "cp720": "DOS, Arabic (720)",
    "cp864": "DOS, Arabic (864)",
    "cp037": "EBCDIC, United States",
    "cp1140": "EBCDIC, United States with €",
    "cp500": "EBCDIC, Western",
    "cp273": "EBCDIC, German",
    "cp424": "EBCDIC, Hebrew",
    "cp875": "EBCDIC, Greek",
    "cp1026": "EBCDIC, Turkish",
    "hp_roman8": "HP Roman-8",
    "palmos": "Palm OS",
    "utf-7": "UTF-7",
}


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
