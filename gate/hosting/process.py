"""A child process, held to limits on time and memory, which never outlives its parent."""

import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, cast

import psutil

from ...core.reaper import kill_tree, reaper
from .usage import Usage

POLL_SECONDS = 0.05
START_SECONDS = 60.0
GRACE_SECONDS = 0.5
GIGABYTE = 2**30
KEPT_OUTPUT = 2**14

# Loads the `child` folder as a package, which any interpreter can do without regretcheck.
_BOOTSTRAP = """
import sys
sys.path[:] = [entry for entry in sys.path if entry]
import importlib, types
package = sys.modules["_regretcheck_child"] = types.ModuleType("_regretcheck_child")
package.__path__ = [sys.argv[1]]
importlib.import_module("_regretcheck_child.serving").main()
"""
_ENVIRONMENT = {
    "MPLBACKEND": "Agg",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8:backslashreplace",
    "PYTHONUNBUFFERED": "",
}


def _environment(folder: Path | None) -> dict[str, str]:
    """Return the child's variables. In a folder of its own, it cannot import the user's files."""
    variables = os.environ | _ENVIRONMENT
    if folder:
        entries = variables.get("PYTHONPATH", "").split(os.pathsep)
        # Some systems install packages through PYTHONPATH, and the child cannot start without it.
        installed = [entry for entry in entries if Path(entry).name == "site-packages"]
        variables |= {"PYTHONPATH": os.pathsep.join(installed), "PWD": str(folder)}
    return variables


class LostError(Exception):
    """The child died or had to be killed. `reply` is what it said when it was interrupted."""

    def __init__(self, cause: str, reply: tuple[Any, ...] | None = None) -> None:
        super().__init__(cause)
        self.cause, self.reply = cause, reply


class Process:
    """One child, with whatever it starts. Given a `folder`, it works there and not in ours."""

    def __init__(self, python: str | None, memory: float, folder: Path | None = None) -> None:
        self.memory = memory
        program = Path(shutil.which(python) or python).absolute() if python else sys.executable
        self.child = psutil.Popen(
            [program, "-c", _BOOTSTRAP, str(Path(__file__).parents[1] / "child")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=_environment(folder),
            start_new_session=True,
        )
        self._cleanup = ExitStack()
        self._cleanup.enter_context(reaper("process", self.child.pid))
        self._cleanup.callback(kill_tree, self.child.pid)
        self._usage, self._interpreter = Usage(self.child), self.child.pid
        self._replies: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self._printed: deque[bytes] = deque(maxlen=8)
        self._readers = [
            threading.Thread(target=task, daemon=True) for task in (self._listen, self._drain)
        ]
        for reader in self._readers:
            reader.start()

    @property
    def used(self) -> float:
        """The seconds that the child has spent on requests."""
        return self._usage.seconds

    def start(self) -> None:
        """Wait until the interpreter is up. Behind a launcher, it is not the child itself."""
        (self._interpreter,) = self.receive()
        if self._interpreter != self.child.pid:
            self._usage.list_tree()

    def _listen(self) -> None:
        with suppress(Exception), cast(IO[bytes], self.child.stdout) as stream:
            while True:
                self._replies.put(pickle.load(stream))
        self._replies.put(("gone",))

    def _drain(self) -> None:
        with cast(IO[bytes], self.child.stderr) as stream:
            while chunk := os.read(stream.fileno(), 2**16):
                self._printed.append(chunk[-KEPT_OUTPUT:])

    def printed(self) -> str:
        """Return the end of what the child wrote to its standard output and error."""
        return b"".join(self._printed.copy()).decode(errors="replace")[-KEPT_OUTPUT:].strip()

    def send(self, *request: object) -> None:
        with suppress(OSError, ValueError):  # A dead child shows in `receive`.
            pickle.dump(request, self.child.stdin, protocol=4)
            self.child.stdin.flush()

    def receive(
        self, patience: float = START_SECONDS, enough: Callable[[], bool] = lambda: False
    ) -> tuple[Any, ...]:
        """Wait for a reply, while calls return within `patience`. Ask for it once `enough()`."""
        last_pulse, asked = self.used, False
        while True:
            kind, *reply = self._watch()
            if kind == "done":
                return tuple(reply)
            if kind == "pulse":
                last_pulse = self.used
            elif self.used - last_pulse > patience:
                raise LostError(f"did not return within {patience:g} s", self._interrupt())
            if not asked and (asked := enough()):
                self.send("stop")

    def _watch(self) -> tuple[Any, ...]:
        """Wait one interval for a message, and account for the time and memory used in it."""
        start = time.monotonic()
        try:
            message = self._replies.get(timeout=POLL_SECONDS)
        except queue.Empty:
            # A process that the child forked may hold the pipe open after the child has died.
            message = ("silence",) if self.child.poll() is None else ("gone",)
        if message[0] == "gone":
            raise LostError(self._cause_of_death())
        self._usage.add(time.monotonic() - start, answered=message[0] == "done")
        if self._usage.resident > self.memory * GIGABYTE:
            raise LostError(f"used more than {self.memory:g} GB of memory")
        return message

    def _interrupt(self) -> tuple[Any, ...] | None:
        """Raise KeyboardInterrupt in the stuck call, so that the reply tells where it was."""
        start = self.used
        with suppress(LostError, psutil.Error, ValueError):
            for process in self._usage.tree:
                if process.pid == self._interpreter:
                    process.send_signal(signal.SIGINT)
            while self.used - start < GRACE_SECONDS:
                kind, *reply = self._watch()
                if kind == "done":
                    return tuple(reply)
        return None

    def _cause_of_death(self) -> str:
        with suppress(psutil.TimeoutExpired):
            self.child.wait(GRACE_SECONDS)
        self.close()
        status = int(self.child.returncode)
        if status < 0:
            return f"ended its process with a signal ({signal.strsignal(-status)})"
        return f"ended its process with exit status {status}"

    def close(self) -> None:
        """Kill the child and whatever it started."""
        self._cleanup.close()
        self.child.wait()
        with suppress(OSError):
            self.child.stdin.close()
        for reader in self._readers:
            reader.join(GRACE_SECONDS)
