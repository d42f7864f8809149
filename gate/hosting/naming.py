"""What the name of a submitted file says: whose it is, and what its author called it."""

import re
from pathlib import Path

# How Moodle, Blackboard, Canvas and Gradescope name a student's files or folder in an export.
_EXPORTS = (
    r"(?P<student>.+_\d+)_assignsubmission_[a-z]+_?(?P<name>.*)",
    r"(?P<student>.+)_attempt_\d{4}(-\d\d){5}(_(?P<name>.+)|\.txt)",
    r"(?P<student>[^\s_]+(_[^\s\d_]+)*_\d+)_(\d+_(?P<name>.+)|(text|link)\.html)",
    r"(?P<student>submission_\d+)(?P<name>)",
)
# A browser or a mail program may add `.txt` or `.json` to the name.
_CODE = re.compile(r"(.+)\.(py|ipynb)(\.txt|\.json)?", re.IGNORECASE | re.DOTALL)


def _in_export(path: Path) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(export, path.name) for export in _EXPORTS)), None)


def student_of(path: Path) -> str | None:
    """Return the student, if a course export gave this file or folder its name."""
    found = _in_export(path)
    return re.sub("_(LATE|late)(?=_)", "", found["student"]) if found else None


def is_code(path: Path) -> bool:
    return bool(_CODE.fullmatch(path.name)) and not path.name.startswith(".")


def plain_name(path: Path) -> str:
    """Return the name with the ending that Python expects: `AGENT.py` for `AGENT.PY.txt`."""
    found = _CODE.fullmatch(path.name)
    return f"{found[1]}.{found[2].lower()}" if found else path.name


def original_name(path: Path) -> str:
    """Return the name as it was uploaded, without what the export put around it."""
    found = _in_export(path)
    uploaded = found["name"] if found else None
    return plain_name(Path(uploaded) if uploaded and uploaded.strip(".") else path)


def unnumbered_name(path: Path) -> str:
    """Return the original name without the number that Canvas adds on a new upload: `a-1.py`."""
    name = original_name(path)
    return re.sub(r"-\d{1,2}(?=\.\w+$)", "", name) if student_of(path) else name
