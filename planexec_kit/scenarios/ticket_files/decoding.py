"""Bytes to text. Excel saves CSV in the local code page, and nothing in the file says which."""

import codecs
import logging
import re
from collections.abc import Callable
from itertools import islice

from planexec_kit.errors import KitError

ADVICE = 'Save it as "CSV UTF-8", or name the encoding with --encoding (in Python, encoding=).'
MARKS = {  # UTF-32's marks come first, as one of them starts with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
SAMPLE_WORDS = 2000
PLAUSIBLE = 0.7
PUNCTUATION = "‘’“”„«»–—…•€°§©®™№\xa0"


def decode(data: bytes, encoding: str | None = None) -> str:
    """The file's text, without byte-order marks (joined exports have one for each part)."""
    encoding = encoding or _unicode_encoding(data)
    try:
        text = data.decode(encoding) if encoding else _decode_unmarked(data)
    except LookupError:
        raise KitError(f"There is no text encoding called {encoding!r}. Try cp1252.") from None
    except UnicodeError:
        raise KitError(f"It is cut short, or is not {encoding} text. {ADVICE}") from None
    text = text.replace("\ufeff", "").rstrip("\0\x1a")  # Padding, and DOS's end-of-file mark.
    if text.count("\0") > len(text) / 100 + 1:
        raise KitError("It is not a text file. Export the tickets as CSV, JSON or xlsx.")
    return text


def _unicode_encoding(data: bytes) -> str | None:
    for mark, encoding in MARKS.items():
        if data.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows as a zero byte beside each Latin letter, digit and comma.
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if abs(even - odd) > len(data[:4096]) / 20 + 1:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode_unmarked(data: bytes) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        text = data.decode("utf-8", "surrogateescape")
    if b"\0" in data[:4096]:
        return text  # Not text at all, as the caller will say.
    # Rows pasted from a code page into a UTF-8 file: each line is in one or the other.
    lines = data.splitlines(keepends=True)
    legacy = [line for line in lines if not _is_utf8(line)]
    code_page = _guess_code_page(b"".join(legacy))
    if len(legacy) * 2 <= sum(not line.isascii() for line in lines) or code_page == "cp1252":
        return "".join(
            _decode_line(line, "utf-8" if _is_utf8(line) else code_page) for line in lines
        )
    return "".join(_decode_line(line, code_page) for line in lines)


def _is_utf8(line: bytes) -> bool:
    return line.decode("utf-8", "ignore").encode("utf-8") == line


def _decode_line(line: bytes, encoding: str) -> str:
    try:
        return line.decode(encoding)
    except UnicodeDecodeError:
        raise KitError(f"It mixes encodings, at {line[:40]!r}. {ADVICE}") from None


def _guess_code_page(data: bytes) -> str:
    """The code page in which the text looks most like writing.

    Statistical detectors need more text than a short export has, so each is judged by its script.
    """
    words = (match[0] for match in re.finditer(rb"[^\x00-\x2f:;]+", data))
    sample = b" ".join(islice((word for word in words if not word.isascii()), SAMPLE_WORDS))
    scores = {name: _score(sample, name, judge) for name, judge in JUDGES.items()}
    best = max(scores, key=lambda name: scores[name])
    rivals = [name for name in scores if scores[name] == scores[best]]
    if scores[best] < PLAUSIBLE or (len(rivals) > 1 and best != "cp1252"):
        from charset_normalizer import from_bytes

        match = from_bytes(data[:100_000]).best()
        hints = rivals if scores[best] >= PLAUSIBLE else [match.encoding] if match else []
        hint = f" It may be {' or '.join(hints)}." if hints else ""
        raise KitError(f"It is not UTF-8, and its encoding is unclear.{hint} {ADVICE}")
    logging.getLogger(__name__).warning(
        "The file is not UTF-8, so it was read as %s. If names look wrong, use --encoding.", best
    )
    return best


def _score(sample: bytes, code_page: str, judge: Callable[[str], float]) -> float:
    """From 0 to 1: how natural the sample's non-ASCII words are when read in this code page."""
    try:
        text = sample.decode(code_page)
    except UnicodeDecodeError:
        return 0
    words = [word for word in text.split(" ") if not word.isascii()]
    return sum(map(judge, words)) / len(words)


def _as_western(word: str) -> float:
    """Accents come one or two at a time, among plain letters."""
    if re.search(r"[^\x00-\x7f]{3}", word.strip(PUNCTUATION)):
        return 0
    odd = re.sub(f"[ -~{PUNCTUATION}£¥¿¡ºª´À-ÏÑ-ÜßŒœà-ïñ-ü]", "", word)
    has_no_plain_letter = re.fullmatch(r"[À-ÿ]{2,}", word)
    misplaced_mark = re.search(r"^[”’•]\w|.[‘„•]|\w[“”]\w|[‘’“”„•–—]{3}|^[‘’“”„•–—…]{2}", word)
    return PLAUSIBLE if odd or has_no_plain_letter or misplaced_mark else 1


def _as_cyrillic(word: str) -> float:
    """Words are all Cyrillic, with capitals in the usual places."""
    parts = [part for part in re.split(f"[{PUNCTUATION}0-9_?|]", word) if not part.isascii()]
    if not parts:
        return _as_western(word)  # Only punctuation, which the two code pages share.
    letters = all(re.fullmatch("[А-яЁёІіЇїЄєҐґЎў]+", part) for part in parts)
    if not letters or not all(p.islower() or p.istitle() or p.isupper() for p in parts):
        return 0
    # Common hanzi read as capitals too, but seldom as a word that could be pronounced.
    unpronounceable = re.search("^[ЪЫЬ]|[АЕИОУЫЭЮЯ][ЪЫЬ]|[БВГДЖЗЙКЛМНПРСТФХЦЧШЩ]{4}|Ъ$", word)
    stray_mark = re.search(f"[§©®°•]|[{PUNCTUATION}][^ -~»]", word.lstrip("«“„"))
    return PLAUSIBLE if unpronounceable or stray_mark else 1


def _as_japanese(word: str) -> float:
    """Kana, punctuation and the common kanji, which Shift JIS puts first."""
    codes = [char.encode("cp932", "replace") for char in word if not char.isascii()]
    return sum(1 if b"\x81" <= code < b"\x98\x9f" else 0.4 for code in codes) / len(codes)


def _as_chinese(word: str) -> float:
    """Punctuation and the common hanzi, which GB 2312 puts first."""
    codes = [char.encode("gb2312", "replace") for char in word if not char.isascii()]
    common = [b"\xa1" <= code < b"\xa4" or b"\xb0" <= code < b"\xd8" for code in codes]
    return sum(1 if is_common else 0.3 for is_common in common) / len(codes)


JUDGES = {
    "cp1252": _as_western,
    "cp1251": _as_cyrillic,
    "cp932": _as_japanese,
    "cp936": _as_chinese,
}
