"""How every computing command ends: print, write the outputs, and exit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import typer

from ..core.errors import InputError
from ..core.results import Result, exit_status
from ..core.settings import Settings
from ..reports.files import write_files
from .terminal import print_error, print_results


def finish(
    results: Sequence[Result],
    settings: Settings,
    json: Path | None = None,
    report: Path | None = None,
    show: Callable[[Sequence[Result]], None] = print_results,
) -> NoReturn:
    """Show the results, write the outputs that were asked for, and exit with their status.

    An output that cannot be written costs none of the others, and makes the status 2.
    """
    failures: list[InputError] = []
    page = None
    try:
        show(results)
    finally:  # A closed pipe, as after `| head`, must not cost the files.
        if json is not None:
            from ..reports.records import to_json

            with _noted_in(failures):
                write_files({json: to_json(results, settings)})
        if report is not None:
            from ..reports.folder import write_report

            with _noted_in(failures):
                page = write_report(report, results, settings)
        for failure in failures:
            print_error(str(failure))
    if page is not None:
        typer.echo(f"Report: {page}")
    raise typer.Exit(2 if failures else exit_status(results))


@contextmanager
def _noted_in(failures: list[InputError]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        failures.append(error)
