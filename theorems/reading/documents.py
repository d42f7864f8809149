"""Following a document and its inputs in the order that TeX would, keeping track of its macros."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from ...core.errors import InputError
from ...formulas.notation.macros import Macro
from .comments import entry_of, ignored_inputs, with_formula
from .definitions import Cursor, Definition, Edge, Loop, Step, steps_of
from .entries import Entry
from .inputs import LOADERS, Input, find, holds_no_claim, in_other_case, loop_values
from .sources import Source, source_of

_MAX_DEPTH = 30
_MAX_FOLLOWED = 10_000
_COMMAND = re.compile(r"\\(?:begin|end)\{[^{}]*\}|\\[A-Za-z@]+")
_LOADER = re.compile(rf"\\(?:{LOADERS})(?![A-Za-z@])")


@dataclass(frozen=True)
class _Place:
    """Where a step is taken. A step in a macro's body is taken where the macro is used.

    `folders` are searched for inputs, and `open_files` are those that are being read.
    """

    source: Source
    offset: int
    folders: tuple[Path, ...]
    open_files: tuple[Path, ...]
    depth: int = 0


class Document:
    """Reads `root`. `entries` then hold its claims, and an error for each input that is unread.

    `chapter_entries` hold those of the file `chapter`, if the document inputs it.
    """

    def __init__(self, root: Source, chapter: Path | None = None) -> None:
        self.chapter, self.encoding = chapter, root.encoding
        self.chapter_entries: list[Entry] = []
        self.entries: list[Entry] = []
        self.macros: dict[str, Macro] = {}
        # The text of each definition, and whether using it inputs a file, where that is known.
        self.written: dict[str, str] = {}
        self.loads: dict[str, bool] = {}
        self.missing: list[str] = []
        self.ignored: list[str] = []
        self.packages: set[Path] = set()
        self.followed = 0
        # For each open group, the definitions that come back when it closes.
        self.outer: list[dict[str, Macro]] = []
        self._read(_Place(root, 0, (root.path.parent,), (root.path.resolve(),)))

    def _read(self, place: _Place) -> None:
        source = place.source
        steps = deque(steps_of(source))
        source.breaks += [offset for offset, step in steps if isinstance(step, Input)]
        keyed = [(comment, entry_of(source, comment)) for comment in source.comments]
        self.ignored += [name for _, entry in keyed for name in ignored_inputs(entry) or ()]

        def advance(end: int) -> None:
            while steps and steps[0][0] < end:
                offset, step = steps.popleft()
                if isinstance(step, Edge):
                    self._cross(step)
                elif not isinstance(step, str) or self._inputs_a_file(step):
                    self._take(step, source.visible, offset, replace(place, offset=offset))

        for comment, entry in keyed:
            advance(comment.start)
            if ignored_inputs(entry) is None:
                entry = with_formula(entry, source, comment, self.macros, advance)
                self.entries.append(
                    replace(entry, macros=dict(self.macros), missing=tuple(self.missing))
                )
        advance(len(source.text) + 1)

    def _take(self, step: Step, text: str, offset: int, place: _Place) -> None:
        if isinstance(step, Input):
            self._input(step, place)
        elif isinstance(step, Edge):
            self._cross(step)
        elif isinstance(step, Loop):
            self._loop(step, place)
        elif isinstance(step, str):
            if self._inputs_a_file(step):
                self._call(step, Cursor(text, offset), place)
        elif not (step.weak and step.name in self.macros):
            self._define(step)

    def _cross(self, edge: Edge) -> None:
        if edge.opens:
            self.outer.append({})
        elif self.outer and (restored := self.outer.pop()):
            self.macros |= restored
            self.loads.clear()

    def _define(self, definition: Definition) -> None:
        name, macro = definition.name, definition.macro
        if self.outer and name in self.macros:
            self.outer[-1].setdefault(name, self.macros[name])
        self.written[name] = f"{self.written.get(name, '')} {definition.text}"[-20_000:]
        self.loads.clear()
        if macro.primitive and macro.body == "\\relax":
            self.macros.pop(name, None)
        else:
            self.macros[name] = (
                self.macros.get(macro.body or "", macro) if macro.primitive else macro
            )

    def _inputs_a_file(self, name: str) -> bool:
        """Whether a macro has \\input or the like in its body, or in that of a macro it uses."""
        if name not in self.macros:
            return name in ("\\docsvlist", "\\dolistloop") and self._inputs_a_file("\\do")
        if name not in self.loads:
            reached, waiting, found = {name}, [name], False
            while waiting and not found:
                latest = waiting.pop()
                body = self.macros[latest].body
                text = self.written[latest] if body is None else body
                found = bool(_LOADER.search(text))
                used = (self.macros.keys() & _COMMAND.findall(text)) - reached
                reached |= used
                waiting += used
            self.loads[name] = found
        return self.loads[name]

    def _call(self, name: str, cursor: Cursor, place: _Place) -> None:
        macro = self.macros.get(name)
        if macro is None or macro.body is None:
            self._unread(name, "cannot work out which file this macro inputs", place)
        elif _LOADER.fullmatch(body := cursor.call(macro).strip()):
            # The macro is another name for the command, whose arguments follow it.
            arguments = cursor.take(r"(?:\{(?:[^{}]|\{[^{}]*\})*\}){1,2}|\S+") or ""
            self._run(name, f"{body} {arguments}", place)
        else:
            self._run(name, body, place)

    def _loop(self, loop: Loop, place: _Place) -> None:
        used = _COMMAND.findall(loop.body)
        if not (_LOADER.search(loop.body) or any(map(self._inputs_a_file, used))):
            return
        names = _COMMAND.findall(loop.variables.partition("[")[0])
        listed = self._written_out(loop.values, place)
        values = None if "\\" in listed else loop_values(listed)
        if values is None:
            self._unread(loop.values, "cannot work out which files this \\foreach inputs", place)
        for value in filter(None, values or ()):
            self._cross(Edge(opens=True))
            for name, part in zip(names, value.split("/", len(names) - 1), strict=False):
                self._define(Definition(name, Macro(part)))
            self._run("\\foreach", loop.body, place)
            self._cross(Edge(opens=False))
        # The body may be a display, whose own reader must not take the variables for macros.
        for name in names:
            if not self.written.get(name, "").strip():
                self.macros.pop(name, None)

    def _run(self, name: str, text: str, place: _Place) -> None:
        """Take the steps in the body of a macro or loop."""
        if self._may_follow(name, place):
            passage = Source(place.source.path, is_tex=True, text=text, visible=text)
            for offset, step in steps_of(passage):
                self._take(step, text, offset, replace(place, depth=place.depth + 1))

    def _may_follow(self, name: str, place: _Place) -> bool:
        self.followed += 1
        if place.depth >= _MAX_DEPTH:
            self._unread(name, f"inputs nest past the limit of {_MAX_DEPTH}", place)
        elif self.followed > _MAX_FOLLOWED:
            self._unread(name, f"the inputs are past the limit of {_MAX_FOLLOWED:,}", place)
        return place.depth < _MAX_DEPTH and self.followed <= _MAX_FOLLOWED

    def _written_out(self, text: str, place: _Place) -> str:
        """Replace the macros in a file's name. Those whose value is in doubt stay."""
        known: Mapping[str, Macro] = {
            "\\jobname": Macro(place.open_files[0].stem),
            "\\currfiledir": Macro(f"{place.source.path.parent.resolve().as_posix()}/"),
            "\\subfix": Macro("#1", (None,)),
        } | (self.macros if "\\" in text else {})
        for _ in range(_MAX_DEPTH):
            found = re.search(r"(\\[A-Za-z@]+)\s*", text)
            macro = known.get(found[1]) if found else None
            if not found or not macro or macro.body is None or self._is_set_elsewhere(found[1]):
                break
            cursor = Cursor(text, found.end())
            text = text[: found.start()] + cursor.call(macro) + text[cursor.position :][:10_000]
        return text

    def _is_set_elsewhere(self, name: str) -> bool:
        """Whether a macro that is not followed, as it inputs no file, can redefine this one."""
        sets = re.compile(rf"(?:def|let|command)\*?\s*\{{?{re.escape(name)}(?![A-Za-z@])")
        setters = (x for x, macro in self.macros.items() if sets.search(macro.body or ""))
        return not all(map(self._inputs_a_file, setters))

    def _input(self, step: Input, place: _Place) -> None:
        name = re.sub(r'[{}"]', "", self._written_out(step.name, place)).strip()
        searched = self.macros.get("\\input@path", Macro("")).body or ""
        folders = [*place.folders, place.source.path.parent]
        folders += [place.folders[-1] / x for x in re.findall(r"\{([^{}]+)\}", searched)]
        path = find(name, step.suffix, folders)
        if step.tested:
            # The author has provided for its absence, so a later \input of it is no fault.
            self.ignored += [] if path else [name]
        elif path:
            self._follow(path, step, place)
        elif step.is_package or holds_no_claim(name):
            return
        elif re.search(r"[\\#]", name):
            if place.source.path.resolve() not in self.packages:
                self._unread(step.name, "cannot work out which file this is", place)
        elif other := in_other_case(name, step.suffix, folders[0]):
            self._unread(name, f"there is no such file, but there is `{other}`", place)
        elif not step.optional:
            self._unread(name if step.suffix else step.name, "there is no such file", place)

    def _follow(self, path: Path, step: Input, place: _Place) -> None:
        file = path.resolve()
        if file in place.open_files or file in self.packages:
            return
        if not self._may_follow(step.name, place):
            return
        self.packages |= {file} if step.is_package else set()
        is_chapter = self.chapter is not None and file == self.chapter.resolve()
        path = self.chapter if self.chapter and is_chapter else path
        try:
            source = source_of(path, is_tex=bool(step.suffix), encoding=self.encoding)
        except InputError as error:
            self._unread(step.name, error.cause, place)
            return
        self.encoding = source.encoding if source.is_tex else self.encoding
        folders = (path.parent, *place.folders) if step.imported else place.folders
        count = len(self.entries)
        self._read(_Place(source, 0, folders, (*place.open_files, file), place.depth + 1))
        if is_chapter:
            self.chapter_entries += self.entries[count:]

    def _unread(self, name: str, cause: str, place: _Place) -> None:
        """Record an input that was not read, unless the author has said to ignore it."""
        self.missing += [] if name in self.missing else [name]
        stem = name.removesuffix(".tex")
        if any(x == name or fnmatchcase(stem, x.removesuffix(".tex")) for x in self.ignored):
            return
        comment = place.source.marker.replace("…", f"ignore_inputs = ['{name}']")
        fault = InputError(f"`{name}` was not read: {cause}. If it has no claim, add `{comment}`")
        file, lines = str(place.source.path), place.source.lines(place.offset, "")
        self.entries.append(Entry({"id": f"input:{name}"}, file, lines, fault=fault, unread=True))
