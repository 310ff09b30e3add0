"""Turn bytes into text."""

import re
import unicodedata

import chardet

from credal_lab.files.reading.source import SAVE_AS
from credal_lab.files.reading.table import Reading, quoted
from evcore._utils.progress import report
from evcore.errors import InputError

# Thai and Baltic code pages would win Western files with few or late accents. "utf-8" covers "utf-8-sig".
NOT_GUESSED = ("cp874", "tis-620", "cp1257", "utf-8-sig")
DECODING = "Decoding the text"
NOT_ASCII = re.compile(r"[^\x00-\x7f]")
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
    report(DECODING, 0)
    encoding = reading.encoding or _detect(data)
    report(DECODING, 0.4)
    try:
        text = data.decode(encoding)
        report(DECODING, 0.6)
        if encoding != "utf-8":
            text.encode()  # Some codecs let through halves of surrogate pairs.
    except LookupError as error:
        raise InputError(
            f"There is no encoding named {quoted(encoding)}. Choose one such as utf-8 or cp1252.", "encoding"
        ) from error
    except ValueError as error:
        place = f" at byte {error.start + 1:,}" if isinstance(error, UnicodeDecodeError) else ""
        raise InputError(
            f"The file is not valid in the encoding {quoted(encoding)}{place}. "
            "Choose another encoding, or save the file as UTF-8.",
            "encoding",
        ) from error
    report(DECODING, 0.8)
    # DOS ends files with Ctrl-Z, and fixed-width exports pad with NUL.
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\0", "")
    if MARKUP.match(text):
        raise InputError(f"The file holds a document (such as HTML, XML, JSON or PDF), not rows. {SAVE_AS}")
    if not reading.encoding and not encoding.startswith("utf") and not text.isascii():
        reading.notes.append(
            f"The file is not UTF-8 and was read as {encoding}, which gives {quoted(_example(text))}. "
            "If letters look wrong, choose another encoding."
        )
    reading.encoding = encoding
    return unicodedata.normalize("NFC", text)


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
