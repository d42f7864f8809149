"""A policy that lives in a child process and plays the episodes it is sent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.errors import InputError
from ..games.episodes import Episode, Run
from .cells import NotebookError
from .process import LostError, Process
from .target import Options, Target


@dataclass
class MishapError(Exception):
    """A call crashed, hung, or returned no arm. `run` is the history up to it, where known.

    `fatal` says that the process was lost, and `missing` that there was no policy to load.
    """

    call: str
    cause: str
    location: str | None = None
    run: Run | None = None
    printed: str = ""
    fatal: bool = False
    missing: bool = False


class OutOfTimeError(Exception):
    """The check has used its time, and the policy may play no more in it."""


class Host:
    """Starts the child at once, so that it loads while the parent prepares.

    `doubt` says why the part of a notebook that was run may not be the policy that its author had.
    """

    def __init__(self, target: Target, options: Options) -> None:
        self.target, self.options = target, options
        self._arguments: str | None = None
        self._fatal: dict[str, Any] | None = None
        self.doubt: str | None = None
        try:
            message = target.message()
        except (NotebookError, OSError) as error:
            message, self._fatal = None, {"cause": str(error), "location": None}
        folder = target.copy.file.parent if target.copy else None
        self.process = Process(options.python, options.memory, folder)
        if message:
            self.process.send("load", message, options.calls())
        self._started, self._allowed_from = False, 0.0
        self.rounds, self.cut_short = 0, False
        self.allowance = options.check_seconds

    def start(self) -> None:
        """Wait until the interpreter is up. The policy's time counts from then."""
        if not self._started:
            try:
                self.process.start()
            except LostError as lost:
                reason = self.process.printed().rpartition("\n")[2] or lost.cause
                raise InputError(f"the policy's interpreter did not start: {reason}") from None
            self._started = True

    def load(self) -> str:
        """Wait until the policy is imported, and return the arguments that it is built with."""
        if self._arguments is None:
            self.start()
            loaded, mishap = self._reply(loading=True)
            if mishap:
                words = self._last_words(mishap["location"])
                raise self._error({"call": "loading"} | mishap | words)
            self._arguments, self.doubt = loaded
        return str(self._arguments)

    def begin_check(self) -> None:
        """Start counting the rounds, and the seconds of the `allowance`, afresh."""
        self.load()
        self.rounds, self.cut_short = 0, False
        self.extend()

    def extend(self) -> None:
        """Give the policy its allowance again, as for confirming a suspect."""
        self._allowed_from = self.process.used

    def wind_up(self) -> None:
        """Allow one timeout more at most, for improving the witness of a settled failure."""
        self.allowance = min(self.allowance, self.options.timeout)
        self.extend()

    def _out_of_time(self) -> bool:
        return self.process.used - self._allowed_from > self.allowance

    def _reply(self, loading: bool = False) -> tuple[Any, dict[str, Any] | None]:
        if self._fatal:
            return None, self._fatal
        try:
            value, mishap = self.process.receive(
                self.options.timeout * (1 + loading), lambda: not loading and self._out_of_time()
            )
        except LostError as lost:
            value, mishap = lost.reply or (None, None)
            mishap = {"location": None, **(mishap or {}), "cause": lost.cause, "fatal": True}
            self._fatal = mishap = mishap | self._last_words(mishap["location"])
        return value, mishap

    def _error(self, mishap: dict[str, Any]) -> MishapError:
        for key in {"cause", "location", "printed"} & mishap.keys():
            mishap[key] = mishap[key] and self.target.with_own_paths(mishap[key])
        return MishapError(**mishap)

    def _last_words(self, location: str | None) -> dict[str, Any]:
        """End the child, and return its output and, after a fatal signal, its line."""
        self.process.close()
        printed, _, dump = self.process.printed().partition("Fatal Python error")
        line = re.search(r'File "(.*)", line (\d+)', dump)
        return {
            "printed": printed.strip(),
            "location": f"{line[1]}:{line[2]}" if line else location,
        }

    def play(self, episodes: Sequence[Episode]) -> list[Run]:
        """Return a run per episode, or as much as was played when the time ran out."""
        if self._out_of_time():
            self.cut_short = True
            raise OutOfTimeError
        tables = {id(episode.table): episode.table for episode in episodes}
        packed = {key: table.astype(np.float64).tobytes() for key, table in tables.items()}
        self.process.send(
            "play", [vars(e) | {"n_arms": e.n_arms, "table": packed[id(e.table)]} for e in episodes]
        )
        histories, mishap = self._reply()
        runs = [
            Run(episode, np.frombuffer(arms, np.int64), np.frombuffer(rewards))
            for episode, (arms, rewards) in zip(episodes, histories or (), strict=False)
        ]
        if mishap:
            known: dict[str, Any] = {"call": "the policy", "run": runs[-1] if runs else None}
            raise self._error(known | mishap)
        self.rounds += sum(map(len, runs))
        self.cut_short |= not _complete(runs, episodes)
        return runs

    def play_all(self, episodes: Sequence[Episode]) -> list[Run]:
        """Return a complete run per episode, or none."""
        runs = self.play(episodes)
        if not _complete(runs, episodes):
            raise OutOfTimeError
        return runs


def _complete(runs: list[Run], episodes: Sequence[Episode]) -> bool:
    return [len(run) for run in runs] == [episode.rounds for episode in episodes]
