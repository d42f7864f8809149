"""Grades kept on disk as they finish, so that a command which is run again repeats no work."""

import hashlib
import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..core.results import Result, Verdict
from .hosting.copies import Layout

FOLDER = Path(".regretcheck_cache")
# An installed package shows as a folder with its version in the name.
_INSTALLED = """
import os, sys
folders = [folder for folder in sys.path[1:] if os.path.isdir(folder)]
listings = [sorted(name for name in os.listdir(f) if name.endswith("-info")) for f in folders]
print(ascii((sys.version, listings)))
"""


class SavedGrades:
    """The grades that were given under the same `terms`, code and installed packages."""

    def __init__(self, terms: object, python: str | None) -> None:
        installed = [
            subprocess.run(
                [program, "-c", _INSTALLED], stdin=subprocess.DEVNULL, capture_output=True
            ).stdout
            for program in filter(None, (sys.executable, python))
        ]
        self._terms = ascii((terms, installed, _own_code()))

    def file_for(self, layout: Layout) -> Path | None:
        """Return where the grade of these files belongs, as they are now, if they can be read."""
        with suppress(OSError):
            key = ascii((self._terms, layout.file, list(map(str, layout.paths)), layout.digest()))
            return FOLDER / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
        return None


def _own_code() -> str:
    digest = hashlib.sha256()
    for marker in sorted(Path(__file__).parents[1].glob("*/__init__.py")):
        if marker.parent.name.isidentifier():
            for file in sorted(marker.parent.rglob("*")):
                if file.suffix in (".py", ".toml", ".lark"):
                    digest.update(file.read_bytes())
    return digest.hexdigest()


def load(file: Path) -> Result | None:
    """Return the saved grade. One whose writing was interrupted is no JSON, and counts as none."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        fields = json.loads(file.read_bytes())
        return Result(**fields | {"verdict": Verdict(fields["verdict"])})
    return None


def save(file: Path, result: Result) -> None:
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / ".gitignore").write_text("*\n")
    file.write_text(json.dumps(asdict(result), default=lambda array: array.tolist()))
