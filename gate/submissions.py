"""Finding each student's submission in files, folders and course exports."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, takewhile
from os.path import commonprefix
from pathlib import Path

from ..core.wording import show_value
from .hosting.archives import SUBMISSION, Tree
from .hosting.copies import fits
from .hosting.naming import is_code, original_name, student_of

_OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")
_GRADESCOPE_INDEX = "submission_metadata.yml"


@dataclass(frozen=True)
class Submission:
    """A row of the table: the file `id` with the paths that are its `own`, or else a `problem`.

    `was_named` says that the command gave this very path, so that it is unusable input if it cannot
    be read. `left_out` says which of the student's files could not be taken.
    """

    id: str
    student: str
    own: tuple[Path, ...] = ()
    problem: str | None = None
    was_named: bool = False
    left_out: tuple[str, ...] = ()


class Roster:
    """The `submissions` that some arguments stand for, and the `others`: files that got no row.

    A student is an entry of a course export, a folder or zip with one author's definitions of
    `name`, or a file that lies among other students' files.
    """

    def __init__(self, tree: Tree, arguments: Sequence[str], name: str) -> None:
        self.tree, self.name = tree, name.partition(".")[0]
        self.others: list[Path] = []
        self._texts: dict[Path, str] = {}
        self._defines = cache(self._search_for_definition)
        self._given = {Path(argument) for argument in arguments}
        self._given_below = Counter(folder for path in self._given for folder in path.parents)
        found = [row for argument in arguments for row in self._of_argument(argument)]
        self.others = sorted(set(self.others))
        self.submissions = list({submission.id: submission for submission in found}.values())

    def _of_argument(self, argument: str) -> list[Submission]:
        tree, path = self.tree, Path(argument)
        holds_files = tree.is_folder(path) or tree.is_zip(path)
        student = None if holds_files and len(self._given) == 1 else self._student_of(path)
        if student and path in tree.children(path.parent):
            own = [entry for entry in tree.children(path.parent) if student_of(entry) == student]
            return self._of_student(student, own, [entry for entry in own if entry in self._given])
        if holds_files:
            rows = self._of_class(path, is_top=True)
            problem = f"{argument}: {tree.problems.get(path, 'holds no .py or .ipynb file')}"
            return rows or [Submission(argument, path.name, problem=problem, was_named=True)]
        packages = takewhile(lambda parent: (parent / "__init__.py").exists(), path.parents)
        folder = [path.parent, *packages][-1]
        if self._is_own_folder(folder, path):
            row = self._in_own(argument, student_of(folder) or folder.name, [folder])
        else:
            row = self._among_others(argument, self._given)
        return [replace(row, was_named=True)]

    def _is_own_folder(self, folder: Path, file: Path) -> bool:
        """Whether a file that was named has its folder to itself, as in `class/*/agent.py`."""
        if self._given_below[folder] > 1 or Path.cwd().is_relative_to(folder.resolve()):
            return False
        return len(self._given) > 1 or bool(student_of(folder)) or (folder / "__init__.py").exists()

    def _of_class(self, folder: Path, is_top: bool) -> list[Submission]:
        """Return the rows of a folder or zip whose entries belong to different students."""
        tree, students = self.tree, dict[str, list[Path]]()
        entries = [entry for entry in tree.children(folder) if not entry.name.startswith(".")]
        is_export = any(map(self._shows_an_export, entries))
        for entry in entries:
            student = self._student_of(entry) if is_export else None
            if folder / _GRADESCOPE_INDEX in entries and entry.name != _GRADESCOPE_INDEX:
                student = entry.name
            students.setdefault(student or "", []).append(entry)
        rest = students.pop("", [])
        rows = {own[0]: self._of_student(student, own, own) for student, own in students.items()}
        loose = [entry for entry in rest if is_code(entry) and not tree.is_folder(entry)]
        defining = set(filter(self._defines, loose))
        helpers = {helper for file in defining for helper in self._named_by(file, defining)}
        # Where every student has one file, a folder with no code holds data or figures.
        is_flat = bool(defining) and not any(map(self._holds_definition, rest))
        for entry in rest:
            if entry in helpers or entry.name == "__init__.py":
                self.others.append(entry)
            elif entry in loose:
                rows[entry] = [self._among_others(str(entry), defining if is_top else ())]
            elif tree.is_folder(entry) or tree.is_zip(entry):
                rows[entry] = self._of_entry(entry, is_top and len(entries) == 1, is_flat)
            elif entry.suffix.lower() in _OTHER_ARCHIVES or entry in tree.problems:
                rows[entry] = self._of_student(entry.name, [entry], [entry])
            else:
                self.others.append(entry)
        return [row for entry in sorted(rows) for row in rows[entry]]

    def _of_entry(self, entry: Path, is_alone: bool, is_flat: bool) -> list[Submission]:
        """Return the rows of a folder or zip in a class: one student's, or a class in its turn."""
        tree, inside = self.tree, list(self.tree.walk(entry))
        if tree.on_disk(entry).is_symlink() and entry.parent.resolve().is_relative_to(
            entry.resolve()
        ):
            return []
        defining = list(filter(self._defines, inside))
        is_wrapper = is_alone and not any(file.parent == entry for file in defining)
        if is_wrapper or _have_several_authors(defining) or any(map(self._shows_an_export, inside)):
            return self._of_class(entry, is_alone) or self._of_student(entry.name, [entry], [entry])
        if is_flat and not any(is_code(path) or tree.is_zip(path) for path in inside):
            self.others.append(entry)
            return []
        return self._of_student(entry.name, [entry], [entry])

    def _student_of(self, path: Path) -> str | None:
        """A whole export may have a name like a student's, as `gradebook_2026_101_hw.zip` has."""
        student = student_of(path)
        inside = islice(self.tree.walk(path), 1, None) if student else ()
        return None if any(map(self._shows_an_export, inside)) else student

    def _shows_an_export(self, path: Path) -> bool:
        """A figure named `regret_10_500_ucb.png` looks like Canvas's, so only code is believed."""
        if student_of(path):
            return any(map(is_code, self.tree.walk(path)))
        return path.name == _GRADESCOPE_INDEX

    def _of_student(self, student: str, own: list[Path], among: list[Path]) -> list[Submission]:
        """Return a row for each file `among` its own that defines the name, or else one row."""
        tree = self.tree
        files = [path for top in among for path in tree.walk(top) if not tree.is_folder(path)]
        code = [file for file in files if is_code(file) and file not in tree.problems]
        chosen = list(filter(self._defines, code)) or list(filter(self._imports_name, code))
        problems = [f"{path} {tree.problems[path]}" for path in files if path in tree.problems]
        if len(chosen) > 1:  # Names that only look like an export's may have joined two students.
            self.others += [file for file in code if file in among and file not in chosen]
        if chosen or (len(code) == 1 and not problems):
            return [self._in_own(str(file), student, own) for file in chosen or code]
        lack = f"no file defines `{self.name}`" if code else "no .py or .ipynb file was handed in"
        if files:
            lack += f", only {show_value([file.name for file in files])}"
        return [Submission(str(among[0]), student, problem="; ".join(problems) or lack)]

    def _in_own(self, file: str, student: str, own: list[Path]) -> Submission:
        """Return a file with all its student's files or, if those are too large, what it names."""
        path = Path(file)
        # Of a student's several attempts, the files of this one come first, and so win.
        own = sorted(own, key=lambda top: -len(commonprefix([str(top), file])))  # noqa: RUF071
        large = [top for top in own if not fits(self.tree, top, path)]
        kept = [top for top in own if top not in large]
        if any(top in path.parents for top in large):
            kept += self._among_others(file, ()).own
        left_out = tuple(f"{top} is over {SUBMISSION}" for top in large)
        return Submission(file, student, tuple(kept) or (path,), left_out=left_out)

    def _among_others(self, file: str, classmates: Iterable[Path]) -> Submission:
        """Return a file that shares its folder. Its own are the neighbours that its code names."""
        path = Path(file)
        named = self._named_by(path, classmates)
        large = [entry for entry in named if not fits(self.tree, entry, path)]
        own = (path, *(entry for entry in named if entry not in large))
        left_out = tuple(f"{entry} is over {SUBMISSION}" for entry in large)
        return Submission(file, path.name, own, left_out=left_out)

    def _named_by(self, file: Path, classmates: Iterable[Path]) -> list[Path]:
        """Return the neighbours that a file imports or names in a string, and theirs in turn."""
        taken = {file, *filter(self._defines, classmates)}
        neighbours = [entry for entry in self.tree.children(file.parent) if entry not in taken]
        found, waiting = [], [file]
        while waiting:
            text = self._text(waiting.pop())
            imported = _words(*re.findall(r"(?m)(?:^|[;:])\s*(?:import|from) ([^#\n]+)", text))
            imported |= _words(*re.findall(r"(?:%run|import_module\(|__import__\()(.+)", text))
            quoted = _words(*(match[1] for match in re.findall(r"""(["'])(.*?)\1""", text)))
            for entry in [entry for entry in neighbours if entry not in found]:
                name = Path(original_name(entry))
                is_data = not (is_code(entry) or name.suffix.lower() in (".zip", *_OTHER_ARCHIVES))
                is_quoted = _words(name.stem if is_data else name.name) <= quoted
                if name.name.partition(".")[0] in imported or (
                    is_quoted and not self._holds_definition(entry)
                ):
                    found.append(entry)
                    is_package = entry.name in imported and fits(self.tree, entry, file)
                    waiting += filter(is_code, self.tree.walk(entry, ()) if is_package else [entry])
        return sorted(found)

    def _holds_definition(self, entry: Path) -> bool:
        """Whether a folder or zip has a file that defines the name, and so is some student's."""
        inside = islice(self.tree.walk(entry), 1, SUBMISSION.files)
        return any(map(self._defines, inside))

    def _search_for_definition(self, file: Path) -> bool:
        pattern = rf"(?m)^[ \t]*((class|def)\s+{self.name}\b|{self.name}\s*=[^=])"
        return bool(re.search(pattern, self._text(file)))

    def _imports_name(self, file: Path) -> bool:
        return bool(re.search(rf"\bimport\b.*\b{self.name}\b", self._text(file)))

    def _text(self, file: Path) -> str:
        """Return a file's code, to be searched. Whatever is wrong with it shows when it is run."""
        if file not in self._texts:
            self._texts[file], source = "", self.tree.on_disk(file)
            with suppress(OSError, ValueError, KeyError, TypeError):
                if is_code(file) and source.is_file() and fits(self.tree, file, file):
                    self._texts[file] = text = source.read_text("utf-8-sig", errors="replace")
                    if original_name(file).endswith(".ipynb"):
                        code = [c for c in json.loads(text)["cells"] if c["cell_type"] == "code"]
                        self._texts[file] = "\n".join("".join(cell["source"]) for cell in code)
        return self._texts[file]


def _have_several_authors(files: list[Path]) -> bool:
    """One student's versions are named alike, as `agent.py`, `agent.ipynb` and `old/agent_2.py`."""
    if not files:
        return False
    first = min(files, key=lambda file: (len(file.parts), len(file.stem)))
    return not all(
        first.parent in file.parents and file.stem.startswith(first.stem) for file in files
    )


def _words(*texts: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(texts)))
