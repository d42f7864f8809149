"""The errors that frontends put into words, in place of a traceback."""


class InputError(ValueError):
    """Unusable input. Frontends print it as one message and exit with status 2."""

    def __init__(self, cause: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause, self.file, self.line = cause, file, line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.cause}" if place else self.cause


class ClusterError(InputError):
    """The Dask cluster that was given cannot do the work."""


class WorkerDiedError(Exception):
    """A job's process died more than once, so the job is taken to be the cause."""
