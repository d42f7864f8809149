"""Which files a command or pytest should open. It imports nothing else of regretcheck."""

import os
import re
from pathlib import Path

# What a file must hold before it is worth loading the reader. Near-misses of a claim count, so that
# the reader can report them. A notebook's text is JSON strings. Each mark of notes begins with
# fixed text, which keeps the search of a large notebook fast.
_GAP = rb"(?:[^\w]|\\[nrt]|\\u\w{4}){0,80}"
_NAME = rb"(?:regret[-_.]?c|(?:regret[-_. ]?[a-z]{2,7}|[a-z]{3,6}[rt][-_. ]?check)\W*[-:\n])"
_KEY = rb"(?:id|title|says|for_?all|integers|let|random|algorithm|expect|rewards|means)\W{0,3}[=:]"
_COMMENT = (
    rb"%" + _GAP + _NAME,
    rb"<[ !]*[-\x80-\xff\\]" + _GAP + _NAME,
    rb"regret[-_. ]?[a-z]{2,7}" + _GAP + _KEY,
    rb"check(?<=[egrt][-_. ]check|[egrt]{2}check)" + _GAP + _KEY,
    rb"for_all\s*=\s*\[",
    rb"says\s*=\s*[\\\"']",
)
_TABLE = (
    rb"(?s)\[\[\W*claim\W*\]\].*\n\s*(?:says|procedure)\s*=",
    rb"(?:^|[\n{,])\s*for_all\s*=",
    rb"""(?:^|[\n{,])\s*["']?says["']?\s*[=:][^\n]*[<>=\\\xe2]""",
    rb"(?s)\[\W*claims?\W*\].*\n\s*(?:say|formula|statement)\s*=[^\n]*[<>=\\]",
    rb"(?s)\[\W*claims?\W*\].*\n\s*says\s*=\s*(?:'{3}|\x22{3})",
)
CLAIM_MARKS = {
    ".toml": _TABLE,
    **dict.fromkeys((".tex", ".md", ".markdown", ".qmd", ".rmd", ".ipynb"), _COMMENT),
}
_INPUTS = (
    rb"\\(?:sub)?(?:input|include(?!graphics|pdf)|subfile|import)",
    rb"\{[{%<#\s-]*include",
    rb"child\s*[=:(]",
    rb"-8<-",
)
_LITTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages"}


def may_hold_claims(path: Path) -> bool:
    """Whether a file has something like a claim, even if only in a quotation."""
    marks = CLAIM_MARKS.get(path.suffix.lower(), ())
    text = _content(path) if marks else b""
    return any(re.search(mark, text) for mark in marks)


def may_input_files(path: Path) -> bool:
    """Whether a file is notes that may bring in other files, and so have their claims."""
    is_notes = CLAIM_MARKS.get(path.suffix.lower()) is _COMMENT
    text = _content(path) if is_notes else b""
    return any(re.search(mark, text) for mark in _INPUTS)


def _content(path: Path) -> bytes:
    """Return a file's bytes in lower case. Without the NULs, a claim shows in UTF-16 too."""
    try:
        return path.read_bytes().replace(b"\0", b"").lower()
    except OSError:
        return b""


def files_under(folder: Path) -> list[Path]:
    """Return a folder's files at any depth, without hidden ones and those that tools leave."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _LITTER]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files)
